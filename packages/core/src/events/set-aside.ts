import { postgresError, type Transaction } from '../platform/database.ts';
import type { EventOutbox } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { storableText } from '../platform/json.ts';
import { afterCommit } from '../platform/transaction.ts';
import type { LoggedEvent } from './log.ts';

const ERROR_CHARACTERS = 500;

/** What the operator is told of an event or a job that is set aside. */
export function setAsideMark(hub: Hub, error: unknown): { id: string; error: string; set_aside_at: Date } {
  const message = postgresError(error).message || String(error);
  return { id: newId('asd'), error: storableText(message.trim(), ERROR_CHARACTERS), set_aside_at: hub.clock.now() };
}

type NamedEvent = Pick<LoggedEvent, 'subject_id' | 'seq' | 'audience'> & { type: LoggedEvent['type'] | 'unreadable' };

/** Keeps an event that no consumer has seen until the operator replays it. */
export async function setEventAside(hub: Hub, tx: Transaction, event: NamedEvent, error: unknown): Promise<void> {
  const { subject_id, seq, type, audience } = event;
  const data = { ...setAsideMark(hub, error), tenant_id: audience[0] ?? '', subject_id, seq, type };
  await tx.setAsideEvent.createMany({ data });
  afterCommit(tx, () =>
    hub.log.error({ err: error, subject_id, seq, type }, 'an event kept failing, and is set aside'),
  );
}

/** The same for the first event of a waiting commit, when it cannot be read. The caller holds the feed's lock. */
export async function setUnreadAside(hub: Hub, tx: Transaction, commit: EventOutbox, error: unknown): Promise<void> {
  const { id, tenant_id, subject_id, first_seq: seq, last_seq } = commit;
  const where = { id, tenant_id, first_seq: seq };
  const { count } = await (seq < last_seq
    ? tx.eventOutbox.updateMany({ where, data: { first_seq: seq + 1 } })
    : tx.eventOutbox.deleteMany({ where }));
  if (count > 0) await setEventAside(hub, tx, { subject_id, seq, type: 'unreadable', audience: [tenant_id] }, error);
}
