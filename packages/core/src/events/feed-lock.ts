/** One process at a time feeds the consumers, which keeps the order and spares them deadlocks. */
import { MINUTE_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';

const FEED_LOCK = 72_707_370;
const STATEMENT_TIMEOUT = '10s';
/** How long the holder may say nothing. It doubles with each takeover, so two slow processes do not stop each other for ever. */
const FIRST_PATIENCE_MS = 250;
const LOOK_EVERY_MS = 150;

/** Takes the lock until the transaction ends, or returns false. */
export type FeedLock = (tx: Transaction) => Promise<boolean>;

/** Its batch stays in the outbox, as after any failure. True when there was such a holder. */
async function endSilentHolder(tx: Transaction, silentMs: number): Promise<boolean> {
  const ended = await tx.$queryRaw<unknown[]>`
    SELECT pg_terminate_backend(pid) AS ended FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND (classid, objid::bigint, objsubid) = (0, ${FEED_LOCK}, 1) AND granted
      AND datname = current_database() AND usename = current_user AND state = 'idle in transaction'
      AND state_change < clock_timestamp() - ${silentMs} * interval '1 ms'`;
  return ended.length > 0;
}

/** Every webhook waits for the holder, so one that has frozen is not given Postgres's usual time. */
export function newFeedLock(): FeedLock {
  let takeovers = { count: 0, lastMs: 0 };
  let lookAtMs = 0;
  return async (tx) => {
    const [lock] = await tx.$queryRaw<{ won: boolean }[]>`
      SELECT pg_try_advisory_xact_lock(${FEED_LOCK}) AS won, set_config('statement_timeout', ${STATEMENT_TIMEOUT}, true)`;
    const nowMs = performance.now();
    if (lock?.won || nowMs < lookAtMs) return lock?.won ?? false;
    lookAtMs = nowMs + LOOK_EVERY_MS;
    const count = nowMs - takeovers.lastMs < MINUTE_MS ? takeovers.count : 0;
    if (await endSilentHolder(tx, FIRST_PATIENCE_MS * 2 ** count)) takeovers = { count: count + 1, lastMs: nowMs };
    return false;
  };
}
