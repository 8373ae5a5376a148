import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import type { ReplaySetAside, SetAsideItem } from '@a2a-hub/contracts/operations';
import type { Replayed } from '@a2a-hub/contracts/webhooks';
import { recordAudit, replayEvents } from '../events/index.ts';
import { type Actor, requireOperator } from '../platform/actor.ts';
import { notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { UNPAID } from '../platform/unpaid.ts';

type Row = Omit<SetAsideItem, 'item_id' | 'set_aside_at'> & { id: string; set_aside_at: Date };

const AFTER_EVERY_ID = 'asd_g';
/** One request replays at most this many events and as many jobs, oldest first. */
const REPLAYS_PER_REQUEST = 10_000;

/** The events and jobs that kept failing, newest first. */
export function listSetAside(hub: Hub, actor: Actor, page: PageQuery): Promise<Page<SetAsideItem>> {
  requireOperator(actor);
  return newestFirst(
    page,
    ({ where, take }) => hub.db.$queryRaw<Row[]>`
      SELECT * FROM (
        SELECT id, 'event' AS kind, type, subject_id, seq AS event_id, nullif(tenant_id, '') AS tenant_id, error, set_aside_at
        FROM set_aside_events
        UNION ALL
        SELECT set_aside_id, 'job', kind, subject_id, NULL, nullif(tenant_id, ${UNPAID}), error, set_aside_at FROM outbox) AS items
      WHERE id < ${where.id?.lt ?? AFTER_EVERY_ID} ORDER BY id DESC LIMIT ${take}`,
    ({ id, set_aside_at, ...item }) => ({ item_id: id, ...item, set_aside_at: set_aside_at.toISOString() }),
  );
}

/** Puts events back in the feed, and makes jobs due with a fresh count of failures. What fails again returns to the list. */
export function replaySetAside(hub: Hub, actor: Actor, { item_id: id }: ReplaySetAside): Promise<Replayed> {
  requireOperator(actor);
  const [first, last] = id === undefined ? ['', AFTER_EVERY_ID] : [id, id];
  return transact(hub, actor, async (tx) => {
    const events = await replayEvents(tx, first, last, REPLAYS_PER_REQUEST);
    const jobs = await tx.$executeRaw`
      UPDATE outbox SET due_at = ${hub.clock.now()}, revision = DEFAULT, failures = 0,
        set_aside_id = NULL, set_aside_at = NULL, error = NULL
      WHERE set_aside_id = ANY (ARRAY(
        SELECT set_aside_id FROM outbox WHERE set_aside_id BETWEEN ${first} AND ${last}
        ORDER BY set_aside_id LIMIT ${REPLAYS_PER_REQUEST}))`;
    if (events + jobs === 0 && id !== undefined) throw notFound('item');
    if (events + jobs > 0) {
      const details = { events, jobs };
      await recordAudit(hub, tx, actor, {
        action: 'queue.replayed',
        subject_id: id ?? 'hub',
        tenant_id: null,
        details,
      });
    }
    return { replayed: events + jobs };
  });
}
