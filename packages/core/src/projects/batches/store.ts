/** The statements on batches and their rows. A row gets its task in that task's own commit. */
import { saidOf, say } from '@a2a-hub/contracts/reasons';
import type { TaskError } from '@a2a-hub/contracts/tasks';
import { scheduleJobs } from '../../events/index.ts';
import { type Actor, reaches, readingHirer } from '../../platform/actor.ts';
import { prepared, type Transaction } from '../../platform/database.ts';
import { type HubError, notFound } from '../../platform/errors.ts';
import { type Batch as BatchRecord, Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { BATCH_TASKS, loadStates, openTasksOfBatch } from '../../tasks/index.ts';
import { READERS } from '../access.ts';

export type { BatchRecord };

/** Its subject is the batch. It starts the rows, ends the batch, and at last erases the inputs. */
export const BATCH_JOB = 'batch.run';

const BYTES_PER_STEP = 4 * 1024 * 1024;
const ROWS_PER_STATEMENT = 2000;

export function scheduleBatch(
  hub: Hub,
  tx: Transaction,
  batch: { id: string; tenant_id: string },
  dueAt?: Date,
): Promise<void> {
  const job = { kind: BATCH_JOB, subject_id: batch.id, tenant_id: batch.tenant_id, due_at: dueAt ?? hub.clock.now() };
  return scheduleJobs(hub, tx, [job]);
}

export async function visibleBatch(db: Transaction, actor: Actor, id: string): Promise<BatchRecord> {
  const batch = await db.batch.findFirst({ where: { id, tenant_id: readingHirer(actor, ...READERS) } });
  if (!batch || !reaches(actor, batch.project_id)) throw notFound('batch');
  return batch;
}

export async function lockBatch(tx: Transaction, id: string): Promise<BatchRecord> {
  await tx.$executeRaw`SELECT FROM batches WHERE id = ${id} FOR NO KEY UPDATE`;
  return tx.batch.findUniqueOrThrow({ where: { id } });
}

/** A batch as one step sees it. */
export interface Standing extends Omit<BatchRecord, 'approved_micros' | 'row_micros'> {
  approved_micros: string;
  open: number;
  /** The tenant's running batches, this one included. */
  batches: number;
}

const selectStanding = prepared<Standing>(
  'batch_standing',
  `SELECT b.*, ${openTasksOfBatch('b.id')} AS open,
     (SELECT count(*)::int FROM batches WHERE tenant_id = b.tenant_id AND ended_at IS NULL AND NOT asking) AS batches
   FROM batches b WHERE id = $1`,
);

export async function loadStanding(hub: Hub, id: string): Promise<Standing | undefined> {
  return (await selectStanding(hub, id))[0];
}

export const insertRows = prepared(
  'insert_batch_rows',
  `INSERT INTO batch_rows (batch_id, index, input)
   SELECT uuid_of($1), $2::int + place - 1, input FROM unnest($3::text[]) WITH ORDINALITY AS given(input, place)`,
);

export interface WaitingRow {
  index: number;
  input: string;
}

/** The first rows from an index on that wait: at most a count of them, and a few megabytes. */
export const waitingRows = prepared<WaitingRow>(
  'waiting_batch_rows',
  `SELECT index, input FROM (
     SELECT *, sum(octet_length(input)) OVER (ORDER BY index) AS bytes FROM (
       SELECT index, input FROM batch_rows
       WHERE batch_id = uuid_of($1) AND index >= $2 AND task_id IS NULL AND error IS NULL ORDER BY index LIMIT $3) AS next) AS sized
   WHERE bytes <= ${BYTES_PER_STEP} ORDER BY index`,
);

export interface RowEnd {
  index: number;
  task_id: string | null;
  error: TaskError | null;
}

export const rowEnds = prepared<RowEnd>(
  'batch_row_ends',
  `SELECT index, id_of('task', task_id) AS task_id, error FROM batch_rows
   WHERE batch_id = uuid_of($1) AND index >= $2 AND index < $3 ORDER BY index`,
);

export function taskErrorOf(refusal: HubError): TaskError {
  return { code: refusal.code, ...saidOf(refusal) };
}

export async function failRow(tx: Transaction, id: string, index: number, error: TaskError): Promise<void> {
  await lockBatch(tx, id);
  const increment = await tx.$executeRaw`
    UPDATE batch_rows SET error = ${JSON.stringify(error)}::jsonb
    WHERE batch_id = uuid_of(${id}) AND index = ${index} AND task_id IS NULL AND error IS NULL`;
  await tx.batch.update({ where: { id }, data: { taken: { increment } } });
}

/** Skips the rows that still wait. The first reason stays. */
export async function stopBatches(
  db: Transaction,
  which: { id: string } | { project_id: string },
  stop: TaskError,
): Promise<void> {
  await db.batch.updateMany({ where: { ...which, ended_at: null, stop: { equals: Prisma.DbNull } }, data: { stop } });
}

/** The row whose task asked in vain for the batch's approval was never hired, so it is skipped like the others. */
export async function skipUnapprovedRow(tx: Transaction, { id, approval_task_id }: BatchRecord): Promise<void> {
  if (approval_task_id === null) return;
  const { approval, completed_at, batch_row } = (await loadStates(tx, [approval_task_id]))[0]!.task;
  if (!completed_at || approval?.rows === undefined || approval.status === 'approved') return;
  const decrement = await tx.$executeRaw`
    UPDATE batch_rows SET task_id = NULL
    WHERE batch_id = uuid_of(${id}) AND index = ${batch_row} AND task_id = uuid_of(${approval_task_id})`;
  await tx.batch.update({ where: { id }, data: { taken: { decrement } } });
}

/** Lets the rows that did not complete wait again. Says how many they are, and whether any cost something. */
export async function reopenRows(tx: Transaction, id: string): Promise<{ count: number; charged: boolean }> {
  const refused =
    await tx.$executeRaw`UPDATE batch_rows SET error = NULL WHERE batch_id = uuid_of(${id}) AND error IS NOT NULL`;
  const [ended] = await tx.$queryRaw<[{ count: number; charged: boolean }]>`
    WITH reopened AS (
      UPDATE batch_rows r SET task_id = NULL FROM ${Prisma.raw(BATCH_TASKS)} AS task
      WHERE task.batch_id = uuid_of(${id}) AND task.status > 'completed'
        AND (r.batch_id, r.index, r.task_id) = (task.batch_id, task.batch_row, task.id)
      RETURNING cost_micros)
    SELECT count(*)::int AS count, coalesce(bool_or(cost_micros > 0), false) AS charged FROM reopened`;
  return { count: refused + ended.count, charged: ended.charged };
}

/** Runs a statement on each range of indexes, so that none is long. */
async function inRanges(total: number, run: (range: Prisma.Sql) => Promise<number>): Promise<void> {
  for (let from = 0; from < total; from += ROWS_PER_STATEMENT) {
    const changed = await run(Prisma.sql`index >= ${from} AND index < ${from + ROWS_PER_STATEMENT}`);
    if (changed === 0) return;
  }
}

/** For the rows of a batch that was refused, or whose request was cut off. */
export async function deleteRows(hub: Hub, id: string): Promise<void> {
  for (let deleted = 1; deleted > 0;) {
    deleted = await hub.db.$executeRaw`
      DELETE FROM batch_rows WHERE batch_id = uuid_of(${id}) AND index = ANY (ARRAY(
        SELECT index FROM batch_rows WHERE batch_id = uuid_of(${id}) ORDER BY index LIMIT ${ROWS_PER_STATEMENT}))`;
  }
}

/** Erases the terms and the inputs of a batch, unless it runs again. Its tasks keep their own content. */
export async function eraseInputs(hub: Hub, { id, total }: Pick<BatchRecord, 'id' | 'total'>): Promise<void> {
  const erased = JSON.stringify(say('erased'));
  const marked = await hub.db.$executeRaw`
    UPDATE batches SET terms = NULL, stop = CASE WHEN stop ->> 'code' = 'approval_declined' THEN stop || ${erased}::jsonb ELSE stop END
    WHERE id = ${id} AND ended_at IS NOT NULL`;
  if (marked === 0) return;
  await inRanges(
    total,
    (range) => hub.db.$executeRaw`
      UPDATE batch_rows SET input = NULL, error = error || ${erased}::jsonb WHERE batch_id = uuid_of(${id}) AND ${range}`,
  );
  await hub.db.batch.update({ where: { id }, data: { kept_bytes: 0 } });
}
