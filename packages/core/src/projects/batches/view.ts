import type { Batch, BatchQuery } from '@a2a-hub/contracts/batches';
import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { TaskError } from '@a2a-hub/contracts/tasks';
import { type Actor, readingHirer } from '../../platform/actor.ts';
import type { Transaction } from '../../platform/database.ts';
import { Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { newestFirst } from '../../platform/pages.ts';
import { approvalView, type BatchTally, loadStates, tallyOfBatch, watchTopic } from '../../tasks/index.ts';
import { READERS } from '../access.ts';
import { type BatchRecord, visibleBatch } from './store.ts';

export function endedTopic(batchId: string): string {
  return `batch-ended:${batchId}`;
}

/** Each batch is read in one snapshot with its tasks, so that its counts add up. */
export async function batchViews(db: Transaction, ids: string[]): Promise<Batch[]> {
  const rows = await db.$queryRaw<(BatchRecord & BatchTally)[]>`
    SELECT b.*, tally.* FROM batches b, LATERAL ${Prisma.raw(tallyOfBatch('b.id'))} AS tally
    WHERE b.id = ANY (${ids}) ORDER BY b.id DESC`;
  const askerIds = rows.flatMap((row) => row.approval_task_id ?? []);
  const askers = askerIds.length === 0 ? [] : await loadStates(db, askerIds);
  return rows.map(({ total, taken, completed, running, ...row }) => {
    const asker = askers.find(({ task }) => task.id === row.approval_task_id)?.task;
    const skipped = row.stop === null ? 0 : total - taken;
    return {
      batch_id: row.id,
      project_id: row.project_id,
      status: row.ended_at ? 'ended' : 'running',
      total,
      completed,
      failed: taken - completed - running,
      skipped,
      running,
      needs_input: row.needs_input,
      error: skipped > 0 ? (row.stop as TaskError) : null,
      agent_id: row.agent_id,
      type: row.type,
      concurrency: row.concurrency,
      max_cost: { amount: formatAmount(row.row_micros * BigInt(total)), currency: row.currency },
      amount: formatAmount(row.micros),
      ...(asker && { approval: { ...approvalView(asker)!, task_id: asker.id } }),
      created_at: row.created_at.toISOString(),
      ended_at: row.ended_at?.toISOString() ?? null,
    };
  });
}

export async function batchView(db: Transaction, id: string): Promise<Batch> {
  return (await batchViews(db, [id]))[0]!;
}

/** With `wait`, it answers once the batch has ended or the time is up. */
export async function getBatch(
  hub: Hub,
  actor: Actor,
  id: string,
  wait?: { signal: AbortSignal; ms: number },
): Promise<Batch> {
  const watch = wait && watchTopic(hub, endedTopic(id), wait.signal, wait.ms);
  try {
    while (!(await visibleBatch(hub.db, actor, id)).ended_at && watch && !watch.isOver()) await watch.changed();
  } finally {
    watch?.stop();
  }
  return batchView(hub.db, id);
}

export async function listBatches(hub: Hub, actor: Actor, query: BatchQuery): Promise<Page<Batch>> {
  const filters = [
    { tenant_id: readingHirer(actor, ...READERS), project_id: actor.projectId },
    { project_id: query.project_id },
  ];
  const page = await newestFirst(
    query,
    (window) => hub.db.batch.findMany({ ...window, where: { AND: [window.where, ...filters] }, select: { id: true } }),
    ({ id }) => id,
  );
  return { ...page, items: await batchViews(hub.db, page.items) };
}
