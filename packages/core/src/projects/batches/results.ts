import type { BatchResult } from '@a2a-hub/contracts/batches';
import type { TaskCheck } from '@a2a-hub/contracts/checks';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { Task, TaskError } from '@a2a-hub/contracts/tasks';
import { type Actor, requireScope } from '../../platform/actor.ts';
import { toCsv } from '../../platform/csv.ts';
import type { Hub } from '../../platform/hub.ts';
import { pageOfTasks } from '../../tasks/index.ts';
import { type BatchRecord, type RowEnd, rowEnds, visibleBatch } from './store.ts';

export const RESULT_MEDIA_TYPES = { jsonl: 'application/x-ndjson', csv: 'text/csv' };

const ROWS_PER_READ = 200;

function checkOf({ status, reason, tries, cost }: TaskCheck): BatchResult['check'] {
  return { status, reason, tries, cost };
}

/** A spreadsheet has no column for the check, so it shows there why a delivered row did not pass. */
function faultOf({ error, check }: BatchResult): string | null | undefined {
  return error?.message ?? (check?.status === 'passed' ? undefined : check?.reason);
}

function resultOf({ stop }: BatchRecord, { index, task_id, error }: RowEnd, task: Task | undefined): BatchResult {
  if (task)
    return {
      index,
      task_id,
      status: task.status,
      output: task.output,
      error: task.error,
      amount: task.settlement!.amount,
      check: task.check && checkOf(task.check),
    };
  const status = error ? 'failed' : stop ? 'skipped' : 'waiting';
  return { index, task_id, status, output: null, error: error ?? (stop as TaskError | null), amount: formatAmount(0n) };
}

/** A page of large outputs is short. */
async function* resultPages(hub: Hub, actor: Actor, batch: BatchRecord): AsyncGenerator<BatchResult[]> {
  for (let from = 0; from < batch.total;) {
    const rows = await rowEnds(hub, batch.id, from, from + ROWS_PER_READ);
    const ids = rows.flatMap(({ task_id: id }) => (id === null ? [] : { id }));
    const { items } = await pageOfTasks(hub, actor, ids, ids.length, () => null);
    const tasks = new Map(items.map((task) => [task.task_id, task]));
    const unread = rows.findIndex(({ task_id }) => task_id !== null && !tasks.has(task_id));
    const read = unread === -1 ? rows : rows.slice(0, unread);
    if (read.length === 0) throw new Error(`row ${from} of ${batch.id} or its task is missing`);
    yield read.map((row) => resultOf(batch, row, tasks.get(row.task_id ?? '')));
    from += read.length;
  }
}

function asCsv(results: BatchResult[]): string {
  const cellOf = (output: unknown): unknown =>
    output === null || typeof output === 'string' || typeof output === 'number' ? output : JSON.stringify(output);
  const rows = results.map((result) => ({ ...result, output: cellOf(result.output), error: faultOf(result) }));
  return toCsv(rows, ['index', 'task_id', 'status', 'output', 'error', 'amount'], results[0]?.index === 0);
}

/** A line for each row, in the order of the inputs, read as it is sent. Access is checked before this returns. */
export async function batchResults(
  hub: Hub,
  actor: Actor,
  id: string,
  format: 'jsonl' | 'csv',
): Promise<AsyncIterable<string>> {
  requireScope(actor, 'read', 'tasks:send');
  const batch = await visibleBatch(hub.db, actor, id);
  async function* text(): AsyncGenerator<string> {
    for await (const results of resultPages(hub, actor, batch)) {
      yield format === 'csv' ? asCsv(results) : results.map((result) => `${JSON.stringify(result)}\n`).join('');
    }
  }
  return text();
}
