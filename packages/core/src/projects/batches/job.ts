import { BATCH_LIMITS } from '@a2a-hub/contracts/batches';
import { SYSTEM } from '../../platform/actor.ts';
import { DAY_MS, later, SECOND_MS } from '../../platform/clock.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import { transact } from '../../platform/transaction.ts';
import { batchTopic, type Watch, watchTopic } from '../../tasks/index.ts';
import { type Place, stepBatch } from './steps.ts';
import { deleteRows, eraseInputs, loadStanding, scheduleBatch, type Standing } from './store.ts';
import { batchView } from './view.ts';

/** A job gives way after this long, so that a worker can stop. */
const TURN_MS = 2 * SECOND_MS;
/** A batch whose tasks are slower than this does not keep its job running. */
const PATIENCE_MS = 300;
/** It is looked at this often even so, in case the process that watches it dies. */
const LOOK_AGAIN_MS = 10 * SECOND_MS;

const dozersOf = perHub(() => new Map<string, AbortController>());

export function startWatching(hub: Hub): () => Promise<void> {
  return async () => dozersOf(hub).forEach((dozer) => dozer.abort());
}

/** Makes the job due as soon as one of the batch's tasks changes. */
async function doze(hub: Hub, batch: Standing, watch: Watch, dozer: AbortController): Promise<void> {
  const { id, tenant_id } = batch;
  dozersOf(hub).set(id, dozer);
  await watch.changed();
  watch.stop();
  if (dozersOf(hub).get(id) === dozer) dozersOf(hub).delete(id);
  if (!watch.isOver()) await transact(hub, SYSTEM, (tx) => scheduleBatch(hub, tx, { id, tenant_id }));
}

/** The inputs are kept for a retry, for as long as there is something to retry and retention allows. */
async function tidy(hub: Hub, batch: Standing, endedAt: Date): Promise<Date | null> {
  if (batch.kept_bytes === 0) return null;
  const days = Math.min(BATCH_LIMITS.retryDays, hub.settings.HUB_RETENTION_DAYS || Infinity);
  const keptUntil = later(endedAt, days * DAY_MS);
  const isNeeded = batch.terms !== null && (await batchView(hub.db, batch.id)).completed < batch.total;
  if (isNeeded && keptUntil > hub.clock.now()) return keptUntil;
  await eraseInputs(hub, batch);
  return null;
}

async function runTurn(hub: Hub, id: string, watch: Watch): Promise<Date | null | Standing> {
  const endMs = performance.now() + TURN_MS;
  let place: Place | undefined;
  for (let isIdle = false; ;) {
    const batch = await loadStanding(hub, id);
    if (!batch) return deleteRows(hub, id).then(() => null);
    if (batch.ended_at) return tidy(hub, batch, batch.ended_at);
    place ??= { row: batch.next_row, isShort: false };
    const next = await stepBatch(hub, batch, place);
    const dozes = isIdle && next === 'wait';
    if (dozes || performance.now() > endMs) {
      if (place.row !== batch.next_row) await hub.db.batch.update({ where: { id }, data: { next_row: place.row } });
      return dozes ? batch : hub.clock.now();
    }
    const waitedFromMs = performance.now();
    if (next === 'wait') await watch.changed(PATIENCE_MS);
    isIdle = performance.now() - waitedFromMs > PATIENCE_MS * 0.9;
  }
}

/** Keeps a batch's share of tasks open, until it has ended. */
export async function runBatch(hub: Hub, id: string): Promise<Date | null> {
  dozersOf(hub).get(id)?.abort();
  const dozer = new AbortController();
  const watch = watchTopic(hub, batchTopic(id), dozer.signal, TURN_MS + LOOK_AGAIN_MS);
  const outcome = await runTurn(hub, id, watch).catch((error: unknown) => {
    watch.stop();
    throw error;
  });
  if (outcome === null || outcome instanceof Date) {
    watch.stop();
    return outcome;
  }
  doze(hub, outcome, watch, dozer).catch((error: unknown) => hub.log.debug({ err: error }, 'could not wake a batch'));
  return later(hub.clock.now(), LOOK_AGAIN_MS);
}
