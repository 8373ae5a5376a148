/** The one change to a settlement after its end. */
import type { Transaction } from '../../platform/database.ts';
import { uuidOf } from './columns.ts';
import type { AnySettlement } from './settlements.ts';

/** Keeps other refunds of the settlement waiting until the commit, and returns what has been refunded so far. */
export async function lockSettlement(tx: Transaction, { id, task_id }: AnySettlement): Promise<bigint> {
  const [row] = await (task_id === null
    ? tx.$queryRaw<{ micros: bigint | null }[]>`
        SELECT refunded_micros AS micros FROM period_settlements WHERE id = ${id} FOR NO KEY UPDATE`
    : tx.$queryRaw<{ micros: bigint | null }[]>`
        SELECT refunded_micros AS micros FROM tasks WHERE id = ${uuidOf('task', task_id)}::uuid FOR NO KEY UPDATE`);
  return row?.micros ?? 0n;
}

export async function markRefunded(tx: Transaction, { id, task_id }: AnySettlement, micros: bigint): Promise<void> {
  await (task_id === null
    ? tx.periodSettlement.update({ where: { id }, data: { refunded_micros: micros } })
    : tx.$executeRaw`
        UPDATE tasks SET refunded_micros = ${micros}, version = version + 1 WHERE id = ${uuidOf('task', task_id)}::uuid`);
}
