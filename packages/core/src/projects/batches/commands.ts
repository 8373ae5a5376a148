import type { ApproveTerms, DeclineTerms } from '@a2a-hub/contracts/approvals';
import {
  type Batch,
  BATCH_LIMITS,
  type BatchInput,
  type BatchQuote,
  type BatchQuoteRequest,
  type BatchRetry,
  type BatchTerms,
} from '@a2a-hub/contracts/batches';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import { approveTask, declineTask } from '../../hiring/index.ts';
import { checkOrder } from '../../orders/index.ts';
import { type Actor, actorLabel, keyIdOf, requireHirer, SYSTEM } from '../../platform/actor.ts';
import { HOUR_MS, later } from '../../platform/clock.ts';
import type { Transaction } from '../../platform/database.ts';
import { HubError, invalidField } from '../../platform/errors.ts';
import { Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { newId } from '../../platform/ids.ts';
import { refusalIn } from '../../platform/refusals.ts';
import { transact } from '../../platform/transaction.ts';
import { approvalNeeded } from '../../pricing/index.ts';
import { invalidState } from '../../tasks/index.ts';
import { requireApprover } from '../../tenants/index.ts';
import { stopTasks } from '../each-task.ts';
import { takeIn } from './intake.ts';
import { finishBatch, followAsker, stepBatch } from './steps.ts';
import { insertRows, loadStanding, lockBatch, reopenRows, scheduleBatch, stopBatches, visibleBatch } from './store.ts';
import { openTerms, priceRow, type RowPrice, sealTerms } from './terms.ts';
import { batchView } from './view.ts';

/** A batch's job deletes the rows of one that has not been made by then. */
const INTAKE_MS = HOUR_MS;

async function checkedPrice(
  hub: Hub,
  actor: Actor,
  terms: BatchTerms,
  projectId: string | undefined,
): Promise<RowPrice> {
  const price = await priceRow(hub, actor, terms, projectId);
  if (terms.type === undefined && terms.agent_id === undefined) throw invalidField('type', say('batch_needs_agent'));
  checkOrder(hub, { ...terms, message: { parts: [] } });
  return price;
}

/** Checks every row, and says the most that they can cost. Nothing is stored. */
export async function quoteBatch(hub: Hub, actor: Actor, request: BatchQuoteRequest): Promise<BatchQuote> {
  const { inputs, file_id, concurrency: _concurrency, project_id, ...terms } = request;
  const price = await checkedPrice(hub, actor, terms, project_id);
  const { total } = await takeIn(hub, actor, { inputs, file_id }, price);
  const micros = price.micros * BigInt(total);
  return {
    total,
    max_cost: { amount: formatAmount(micros), currency: price.need.budget.currency },
    needs_approval: await approvalNeeded(hub, price.need.payer, micros),
  };
}

async function requireRoomForBatch(db: Transaction, tenant_id: string, bytes: number): Promise<void> {
  const { runningPerTenant: limit, keptBytesPerTenant } = BATCH_LIMITS;
  if ((await db.batch.count({ where: { tenant_id, ended_at: null } })) >= limit) {
    throw new HubError('limit_reached', say('too_many_batches', { limit }));
  }
  const [{ kept }] = await db.$queryRaw<[{ kept: number }]>`
    SELECT coalesce(sum(kept_bytes), 0)::float8 AS kept FROM batches WHERE tenant_id = ${tenant_id}`;
  if (kept + bytes > keptBytesPerTenant) {
    throw new HubError('limit_reached', say('batch_storage_full', { mib: keptBytesPerTenant / 2 ** 20 }));
  }
}

async function takeTenantsTurn(tx: Transaction, tenantId: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`batches:${tenantId}`}, 0))`;
}

/** Checks and stores every row, and only then makes the batch. A refusal spends nothing. Returns its id. */
export async function createBatch(hub: Hub, actor: Actor, projectId: string, request: BatchInput): Promise<string> {
  const { inputs, file_id, concurrency = BATCH_LIMITS.defaultConcurrency, ...terms } = request;
  const price = await checkedPrice(hub, actor, terms, projectId);
  const { budget } = price;
  const batch = { id: newId('bat'), tenant_id: price.need.payer.tenantId };
  await requireRoomForBatch(hub.db, batch.tenant_id, 0);
  const cleanUp = (dueAt?: Date): Promise<void> => transact(hub, SYSTEM, (tx) => scheduleBatch(hub, tx, batch, dueAt));
  let isStaged = false;
  try {
    const { total, bytes } = await takeIn(hub, actor, { inputs, file_id }, price, async (firstIndex, slice) => {
      if (!isStaged) await cleanUp(later(hub.clock.now(), INTAKE_MS));
      isStaged = true;
      await insertRows(hub, batch.id, firstIndex, slice);
    });
    const data = {
      ...batch,
      project_id: projectId,
      sender: actorLabel(actor),
      terms: sealTerms(hub, batch.id, { ...terms, budget }),
      agent_id: terms.agent_id,
      type: terms.type,
      concurrency,
      total,
      run_rows: total,
      kept_bytes: bytes,
      currency: budget.currency,
      row_micros: price.micros,
      created_at: hub.clock.now(),
    };
    return await transact(hub, actor, async (tx) => {
      await takeTenantsTurn(tx, batch.tenant_id);
      await requireRoomForBatch(tx, batch.tenant_id, bytes);
      await tx.batch.create({ data });
      await scheduleBatch(hub, tx, batch);
      return batch.id;
    });
  } catch (error) {
    // After any other error the batch may yet have been made, and the job is due later anyway.
    const isRefusal = error instanceof HubError ? error.status < 500 : refusalIn(error) !== null;
    if (isStaged && isRefusal) await cleanUp();
    throw error;
  }
}

/** The batch, for the answer to a request that started it. One that needs approval has asked for it by then. */
export async function startedBatch(hub: Hub, actor: Actor, id: string): Promise<Batch> {
  const { row_micros, project_id: projectId, run_rows } = await visibleBatch(hub.db, actor, id);
  const payer = { keyId: keyIdOf(actor), projectId };
  const batch = (await loadStanding(hub, id))!;
  const isFresh = !batch.ended_at && !batch.asking && batch.open === 0 && BigInt(batch.approved_micros) < row_micros;
  if (isFresh && (await approvalNeeded(hub, payer, row_micros * BigInt(run_rows)))) {
    // The job takes the same step, so a fault here loses nothing.
    await stepBatch(hub, batch, { row: 0, isShort: true }).catch(() => {});
  }
  return batchView(hub.db, id);
}

/** Runs again the rows that did not complete, as the actor and within its limits. Returns the batch's id. */
export async function retryBatch(hub: Hub, actor: Actor, id: string, changes: BatchRetry): Promise<string> {
  const tenantId = requireHirer(actor, 'tasks:send');
  const seen = await visibleBatch(hub.db, actor, id);
  if (!seen.ended_at) throw invalidState(say('batch_running'));
  if ((await batchView(hub.db, id)).completed === seen.total) return id;
  const erased = (): HubError => new HubError('content_erased', say('batch_rows_erased'));
  if (seen.terms === null) throw erased();
  const terms = { ...openTerms(hub, id, seen.terms), ...changes };
  await checkedPrice(hub, actor, terms, seen.project_id);
  return transact(hub, actor, async (tx) => {
    await takeTenantsTurn(tx, tenantId);
    const batch = await lockBatch(tx, id);
    if (!batch.ended_at) throw invalidState(say('batch_running'));
    if (batch.terms === null) throw erased();
    await requireRoomForBatch(tx, tenantId, 0);
    const { count, charged } = await reopenRows(tx, id);
    const taken = batch.taken - count;
    // An approval is for one charge of each row, by its agent and by its judge.
    const unapproved = (charged || batch.approved_micros === 0n) && { approved_micros: 0n, approval_task_id: null };
    const run = {
      taken,
      next_row: 0,
      run_rows: batch.total - taken,
      stop: Prisma.DbNull,
      ended_at: null,
      ...unapproved,
    };
    await tx.batch.update({
      where: { id },
      data: { ...run, sender: actorLabel(actor), terms: sealTerms(hub, id, terms) },
    });
    await scheduleBatch(hub, tx, batch);
    return id;
  });
}

/** Skips the rows that wait, and cancels the open tasks. Doing it again changes nothing. */
export async function cancelBatch(hub: Hub, actor: Actor, id: string): Promise<Batch> {
  requireHirer(actor, 'tasks:send');
  await visibleBatch(hub.db, actor, id);
  const error = { code: 'batch_canceled', ...say('batch_canceled') };
  await stopBatches(hub.db, { id }, error);
  await stopTasks(hub, actor, { batchId: id }, error);
  await finishBatch(hub, id);
  return batchView(hub.db, id);
}

async function decideBatch(
  hub: Hub,
  actor: Actor,
  id: string,
  decide: (taskId: string) => Promise<unknown>,
): Promise<Batch> {
  await requireApprover(hub, actor);
  const { approval_task_id: taskId } = await visibleBatch(hub.db, actor, id);
  if (taskId === null) throw invalidState(say('no_approval_pending'));
  await decide(taskId);
  return batchView(hub.db, id);
}

export function approveBatch(hub: Hub, actor: Actor, id: string, terms: ApproveTerms): Promise<Batch> {
  return decideBatch(hub, actor, id, (taskId) => approveTask(hub, { ...actor, idempotency: undefined }, taskId, terms));
}

export function declineBatch(hub: Hub, actor: Actor, id: string, terms: DeclineTerms): Promise<Batch> {
  return decideBatch(hub, actor, id, async (taskId) => {
    await declineTask(hub, { ...actor, idempotency: undefined }, taskId, terms);
    // The job takes the same steps, but the answer is to show the batch as ended.
    const batch = (await loadStanding(hub, id))!;
    if (batch.asking) await followAsker(hub, batch);
    await finishBatch(hub, id);
  });
}
