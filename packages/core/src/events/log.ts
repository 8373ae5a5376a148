import type { EventType } from '@a2a-hub/contracts/events';
import { type Actor, actorLabel } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { rowsJson } from '../platform/json.ts';

export interface LoggedEvent<Data = Record<string, unknown>> {
  subject_id: string;
  seq: number;
  type: EventType;
  /** Ids, statuses and amounts. Content is referred to and never copied. */
  data: Data;
  actor: string;
  /** The tenants that may be told. */
  audience: string[];
  created_at: Date;
}

/** Logs an event of any subject but a task, whose events are numbered by its own commit. */
export async function logEvent(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  event: Pick<LoggedEvent, 'subject_id' | 'type' | 'data' | 'audience'>,
): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${event.subject_id}, 0))`;
  const { _max: last } = await tx.event.aggregate({ where: { subject_id: event.subject_id }, _max: { seq: true } });
  const logged: LoggedEvent = {
    ...event,
    seq: (last.seq ?? 0) + 1,
    actor: actorLabel(actor),
    created_at: hub.clock.now(),
  };
  await tx.$executeRaw`SELECT log_events(${rowsJson([logged])}::jsonb)`;
}
