import type { Hub } from '../../platform/hub.ts';
import { eraseInputs, waitingRows } from './store.ts';

const ROWS_PER_READ = 500;

/** Erases the inputs of the batches that the tenant had sent by then. False while one of them runs. */
export async function eraseBatches(hub: Hub, tenant_id: string, until: Date): Promise<boolean> {
  const where = { tenant_id, created_at: { lte: until }, kept_bytes: { gt: 0 } };
  for (const batch of await hub.db.batch.findMany({ where, select: { id: true, total: true } }))
    await eraseInputs(hub, batch);
  return (await hub.db.batch.count({ where })) === 0;
}

/** The inputs that the hub keeps and that no task holds yet, for a tenant's export. */
export async function* unsentRows(hub: Hub, tenant_id: string): AsyncGenerator<object> {
  for (const { id } of await hub.db.batch.findMany({
    where: { tenant_id, terms: { not: null } },
    select: { id: true },
  })) {
    let rows = await waitingRows(hub, id, 0, ROWS_PER_READ);
    while (rows.length > 0) {
      for (const { index, input } of rows) yield { batch_id: id, index, input: JSON.parse(input) as unknown };
      rows = await waitingRows(hub, id, rows.at(-1)!.index + 1, ROWS_PER_READ);
    }
  }
}
