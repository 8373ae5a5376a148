import { SYSTEM } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import type { LoggedEvent } from './log.ts';

/**
 * Sees every event exactly once, in batches, in each subject's order. What it writes through `tx` commits together
 * with the batch's removal from the outbox. It runs for every task, so it spends a few statements on a whole batch.
 */
export type EventConsumer = (hub: Hub, tx: Transaction, events: LoggedEvent[]) => Promise<void>;

const COMMITS_PER_BATCH = 500;
/** One process at a time feeds the consumers, which keeps the order and spares them deadlocks. */
const CONSUMER_LOCK = 72_707_370;

/** Feeds one batch to the consumers. Returns how full it was, from 0 to 1. */
export async function feedConsumers(hub: Hub, consumers: EventConsumer[]): Promise<number> {
  if (!(await hub.db.eventOutbox.findFirst({ select: { id: true }, orderBy: { id: 'asc' } }))) return 0;
  return transact(hub, SYSTEM, async (tx) => {
    const [lock] = await tx.$queryRaw<{ won: boolean }[]>`SELECT pg_try_advisory_xact_lock(${CONSUMER_LOCK}) AS won`;
    if (!lock?.won) return 0;
    const [batch] = await tx.$queryRaw<{ commits: number; events: string | null }[]>`
      WITH taken AS (
        DELETE FROM event_outbox WHERE id = ANY (ARRAY(SELECT id FROM event_outbox ORDER BY id LIMIT ${COMMITS_PER_BATCH}))
        RETURNING *)
      SELECT (SELECT count(*)::integer FROM taken) AS commits, json_agg(event ORDER BY taken.id, event.seq)::text AS events
      FROM taken, LATERAL (
        SELECT * FROM events
        WHERE subject_id = taken.subject_id AND seq BETWEEN taken.first_seq AND taken.last_seq OFFSET 0) AS event`;
    const events = JSON.parse(batch?.events ?? '[]') as LoggedEvent[];
    for (const event of events) event.created_at = new Date(event.created_at);
    for (const consume of consumers) await consume(hub, tx, events);
    return (batch?.commits ?? 0) / COMMITS_PER_BATCH;
  });
}
