import { SUBJECTS_WITH_WAITING_EVENTS } from '../events/index.ts';
import { finishRemoval, releaseFiles } from '../files/index.ts';
import { SYSTEM } from '../platform/actor.ts';
import { SECOND_MS } from '../platform/clock.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { type Erasable, eraseContent, findErasable } from '../tasks/index.ts';
import { Prisma } from '../platform/generated/client.ts';

const TASKS_PER_BATCH = 200;
/** One transaction erases tasks up to about this many events, since each event can have content and deliveries. */
const EVENTS_PER_TRANSACTION = 5000;
/** A job gives way after this long, so that a worker can stop. */
export const TURN_MS = 3 * SECOND_MS;

/** Every webhook about the task has been delivered or given up, so none goes out without its content. */
const isTold = (taskId: Prisma.Sql): Prisma.Sql => Prisma.sql`${taskId} NOT IN ${SUBJECTS_WITH_WAITING_EVENTS}
  AND NOT EXISTS (SELECT FROM deliveries WHERE subject_id = ${taskId} AND status = 'pending' OFFSET 0)`;

/** One transaction, so that a reader sees a task whole or erased. */
async function eraseAll(hub: Hub, ids: string[]): Promise<void> {
  const removedFiles = await transact(hub, SYSTEM, async (tx) => {
    await eraseContent(tx, ids, hub.clock.now());
    await tx.$executeRaw`
      WITH deliveries AS (DELETE FROM deliveries WHERE subject_id = ANY (${ids})),
      set_aside AS (DELETE FROM set_aside_events WHERE subject_id = ANY (${ids}))
      DELETE FROM push_configs WHERE task_id = ANY (${ids})`;
    return releaseFiles(hub, tx, ids);
  });
  await finishRemoval(hub, removedFiles);
}

/** Erases the content of such tasks. It leaves settlements and the ledger alone. False when its turn ended before the work did. */
export async function eraseTasks(hub: Hub, which: Omit<Erasable, 'isReady'>): Promise<boolean> {
  const endMs = performance.now() + TURN_MS;
  for (let after = ''; performance.now() < endMs;) {
    const rows = await findErasable(hub.db, { ...which, isReady: isTold }, after, TASKS_PER_BATCH);
    const ids: string[] = [];
    let events = 0;
    for (const row of rows) {
      if (events >= EVENTS_PER_TRANSACTION) break;
      ids.push(row.id);
      events += row.events;
    }
    if (ids.length > 0) await eraseAll(hub, ids);
    if (ids.length === rows.length && rows.length < TASKS_PER_BATCH) return true;
    after = ids.at(-1)!;
  }
  return false;
}
