import { IS_LAPSED_COUNTER } from '../books/index.ts';
import { DAY_MS, HOUR_MS, later } from '../platform/clock.ts';
import { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { eraseTasks, TURN_MS } from './erase-tasks.ts';
import { SUBJECTS_WITH_WAITING_EVENTS } from '../events/index.ts';

const ROWS_PER_BATCH = 2000;

/** Ids begin with their time, so this sorts after every id made by then, and an index on ids serves as one on times. */
function lastIdAt(prefix: string, time: Date): string {
  return `${prefix}_${Math.max(time.getTime(), 0).toString(16).padStart(12, '0')}g`;
}

/** Deletes the rows of `table` that match, in short transactions. False when its turn ended before the work did. */
export async function deleteInBatches(hub: Hub, table: string, condition: Prisma.Sql): Promise<boolean> {
  const from = Prisma.raw(table);
  for (const endMs = performance.now() + TURN_MS; performance.now() < endMs;) {
    const deleted = await hub.db.$executeRaw`
      DELETE FROM ${from} WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM ${from} AS old WHERE ${condition} LIMIT ${ROWS_PER_BATCH} FOR UPDATE SKIP LOCKED))`;
    if (deleted < ROWS_PER_BATCH) return true;
  }
  return false;
}

function nextRun(hub: Hub, finished: boolean[]): Date {
  return later(hub.clock.now(), finished.every(Boolean) ? HOUR_MS : 0);
}

/** Applies `HUB_RETENTION_DAYS`. */
export async function applyRetention(hub: Hub): Promise<Date> {
  const days = hub.settings.HUB_RETENTION_DAYS;
  if (days === 0) return nextRun(hub, []);
  const cutoff = later(hub.clock.now(), -days * DAY_MS);
  const oldDeliveries = Prisma.sql`id < ${lastIdAt('dlv', cutoff)} AND created_at <= ${cutoff} AND status <> 'pending'`;
  // An agent's events are its history. A subject's last event numbers its next.
  const oldEvents = Prisma.sql`type <> 'agent.status_changed'
    AND created_at <= ${cutoff} AND subject_id NOT IN ${SUBJECTS_WITH_WAITING_EVENTS}
    AND EXISTS (SELECT FROM events WHERE subject_id = old.subject_id AND seq > old.seq)`;
  return nextRun(hub, [
    await eraseTasks(hub, { sentBy: cutoff, settledBy: cutoff }),
    await deleteInBatches(hub, 'deliveries', oldDeliveries),
    await deleteInBatches(hub, 'events', oldEvents),
    await deleteInBatches(hub, 'agent_reports', Prisma.sql`resolved_at <= ${cutoff}`),
  ]);
}

/** Deletes what has no effect any more, whatever the retention. A missing counter reads as zero. */
export async function sweepExpired(hub: Hub): Promise<Date> {
  return nextRun(hub, [
    await deleteInBatches(hub, 'reservations', Prisma.sql`expires_at <= ${hub.clock.now()}`),
    await deleteInBatches(hub, 'counters', Prisma.raw(`value = 0 OR ${IS_LAPSED_COUNTER}`)),
  ]);
}
