/** One look at a running batch. Any number of processes may take one at once, since a row gets only one task. */
import { BATCH_LIMITS, type BatchTerms } from '@a2a-hub/contracts/batches';
import { toParts } from '@a2a-hub/contracts/content';
import { say } from '@a2a-hub/contracts/reasons';
import { logEvent } from '../../events/index.ts';
import { placeOrder } from '../../orders/index.ts';
import { type Actor, SYSTEM } from '../../platform/actor.ts';
import { HubError } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { afterCommit, transact } from '../../platform/transaction.ts';
import { approvalNeeded } from '../../pricing/index.ts';
import { approvedMicros, awaitsApproval, loadState } from '../../tasks/index.ts';
import { standingActor } from '../../tenants/index.ts';
import {
  failRow,
  lockBatch,
  scheduleBatch,
  skipUnapprovedRow,
  type Standing,
  stopBatches,
  taskErrorOf,
  type WaitingRow,
  waitingRows,
} from './store.ts';
import { openTerms, priceRow, sealTerms } from './terms.ts';
import { batchView, endedTopic } from './view.ts';

/** More would hold up the rest of the process for too long at a time. */
const ROWS_PER_STEP = 64;

/** What a worker remembers from one step to the next. */
export interface Place {
  /** No row before this one waits. */
  row: number;
  /** The last try found no money, so the next is made with one row. */
  isShort: boolean;
}

/** Look again at once, or once one of the batch's tasks has changed. */
export type Next = 'again' | 'wait';

/** Ends a batch that has no row left to start, once its tasks have ended. */
export async function finishBatch(hub: Hub, id: string): Promise<void> {
  await transact(hub, SYSTEM, async (tx) => {
    const batch = await lockBatch(tx, id);
    if (batch.ended_at || (batch.stop === null && batch.taken < batch.total)) return;
    if (batch.stop !== null) await skipUnapprovedRow(tx, batch);
    const { project_id, total, completed, failed, skipped, running } = await batchView(tx, id);
    if (running > 0) return;
    // A requester's credentials are kept only while they are in use.
    const terms = sealTerms(hub, id, { ...openTerms(hub, id, batch.terms!), credentials: undefined });
    await tx.batch.update({ where: { id }, data: { ended_at: hub.clock.now(), asking: false, terms } });
    const data = { batch_id: id, project_id, total, completed, failed, skipped };
    await logEvent(hub, tx, SYSTEM, { subject_id: id, type: 'batch.ended', data, audience: [batch.tenant_id] });
    await scheduleBatch(hub, tx, batch);
    afterCommit(tx, () => hub.bus.publish(endedTopic(id)));
  });
}

/** Acts on what became of the task that asked for the batch's approval. */
export async function followAsker(hub: Hub, { id, approval_task_id }: Standing): Promise<Next> {
  const { task } = (await loadState(hub, approval_task_id!))!;
  // Once it asks for itself, as for an offer, the batch was approved.
  const askedForBatch = task.approval?.rows !== undefined;
  if (askedForBatch && awaitsApproval(task)) return 'wait';
  if (askedForBatch && task.approval?.status !== 'approved') {
    await stopBatches(hub.db, { id }, task.error ?? { code: 'batch_canceled', ...say('batch_canceled') });
  }
  const data = { asking: false, approved_micros: askedForBatch ? approvedMicros(task) : undefined };
  await hub.db.batch.updateMany({ where: { id, approval_task_id, asking: true }, data });
  return 'again';
}

function senderOf(hub: Hub, { tenant_id, sender }: Standing): Promise<Actor> {
  return standingActor(hub, tenant_id, sender).catch((error: unknown) => {
    if (error instanceof HubError && error.code === 'unauthenticated')
      throw new HubError(error.code, say('batch_key_ended'));
    throw error;
  });
}

function isAboutInput({ members }: HubError): boolean {
  return /^input\b/.test(members.errors?.[0]?.path ?? '');
}

type Send = (row: WaitingRow) => Promise<unknown>;

/** What became of the row. After an error it still waits. */
async function startRow(hub: Hub, { id }: Standing, row: WaitingRow, send: Send): Promise<'sent' | 'failed' | Error> {
  try {
    await send(row);
    return 'sent';
  } catch (error) {
    if (!(error instanceof HubError && isAboutInput(error))) return error as Error;
    await transact(hub, SYSTEM, (tx) => failRow(tx, id, row.index, taskErrorOf(error)));
    return 'failed';
  }
}

/** Starts as many rows as there is room for, or one that asks for approval. Throws what refuses a row for all of them. */
async function startRows(hub: Hub, batch: Standing, terms: BatchTerms, place: Place): Promise<Next> {
  const { id, project_id } = batch;
  const actor = await senderOf(hub, batch);
  const { need, listing, micros } = await priceRow(hub, actor, terms, project_id);
  const approved = BigInt(batch.approved_micros);
  const asks = micros > approved && (await approvalNeeded(hub, need.payer, micros * BigInt(batch.run_rows)));

  // With few rows in its line, an agent soon gets to a single task, and a tenant's batches leave seats for those.
  const share = Math.max(1, Math.floor(BATCH_LIMITS.concurrency / batch.batches));
  const room = Math.min(batch.concurrency, share, listing?.version.maxConcurrency ?? Infinity) - batch.open;
  if (room <= 0) return 'wait';
  const rows = await waitingRows(hub, id, place.row, asks || place.isShort ? 1 : Math.min(room, ROWS_PER_STEP));
  const ask = asks ? { micros, rows: batch.total - batch.taken } : undefined;
  const send: Send = ({ index, input }) =>
    placeOrder(hub, actor, {
      ...terms,
      project_id,
      message: { parts: toParts(JSON.parse(input)) },
      approvedMicros: asks ? 0n : approved,
      batch: { id, row: index, ask },
    });
  const ends = await Promise.all(rows.map((row) => startRow(hub, batch, row, send)));
  const sent = ends.filter((end) => end === 'sent').length;
  const stuck = ends.findIndex((end) => typeof end !== 'string');
  // Where no row is found, the search begins anew, as it must after a retry.
  place.row = rows[stuck]?.index ?? (rows.at(-1)?.index ?? -1) + 1;
  place.isShort = false;
  batch.open += sent;
  if (stuck !== -1) throw ends[stuck] as Error;
  return sent === room ? 'wait' : 'again';
}

export async function stepBatch(hub: Hub, batch: Standing, place: Place): Promise<Next> {
  const { id } = batch;
  if (batch.asking && batch.stop === null) return followAsker(hub, batch);
  if (batch.stop !== null || batch.taken === batch.total) {
    if (batch.open > 0) return 'wait';
    await finishBatch(hub, id);
    return 'again';
  }
  try {
    return await startRows(hub, batch, openTerms(hub, id, batch.terms!), place);
  } catch (error) {
    if (!(error instanceof HubError) || error.status >= 500) throw error;
    // Another process took the row, or stopped the batch.
    if (error.code === 'conflict') return 'again';
    // A task that ends may give back some of what it holds.
    place.isShort = error.status === 402 && batch.open > 0;
    if (place.isShort) return 'wait';
    await stopBatches(hub.db, { id }, taskErrorOf(error));
    return 'again';
  }
}
