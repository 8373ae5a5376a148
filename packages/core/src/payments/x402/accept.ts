// Takes the payment that came with a request: who it belongs to, whether it fits, and its settlement while the caller waits.
import { setTimeout as sleep } from 'node:timers/promises';
import { runJob, scheduleJobs } from '../../events/index.ts';
import { SYSTEM } from '../../platform/actor.ts';
import { DAY_MS, HOUR_MS, later, MINUTE_MS, SECOND_MS } from '../../platform/clock.ts';
import type { Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { newId } from '../../platform/ids.ts';
import { sha256Hex } from '../../platform/json.ts';
import { fillReservation, findReservation, tryReserve } from '../../platform/reservations.ts';
import { transact } from '../../platform/transaction.ts';
import { CHECK_TOP_UP_JOB } from '../stripe/book-payments.ts';
import { latestBlock } from './chain.ts';
import type { Payment, Submission } from './payload.ts';
import { type PaymentRecord, WITH_TOP_UP } from './records.ts';
import { settlePayment } from './settle.ts';

/** A worker takes over this long after the request began, unless the request's process is still at it. */
const TAKE_OVER_MS = 2 * SECOND_MS;
/** A transfer that was sent in an authorization's last moment has shown by then. */
const GRACE_MS = 2 * MINUTE_MS;
const WAITING = { tries: 3, pauseMs: 200, longestMs: 25 * SECOND_MS };

function identityOf({ accepted, payload }: Payment): Pick<PaymentRecord, 'network' | 'asset' | 'payer' | 'nonce'> {
  const { from, nonce } = payload.authorization;
  return {
    network: accepted.network,
    asset: accepted.asset.toLowerCase(),
    payer: from.toLowerCase(),
    nonce: nonce.toLowerCase(),
  };
}

export function findPayment(hub: Hub, payment: Payment): Promise<PaymentRecord | null> {
  return hub.db.x402Payment.findUnique({
    where: { network_asset_payer_nonce: identityOf(payment) },
    include: WITH_TOP_UP,
  });
}

/** The first tenant to show this signature, which has it even before it is verified. A forgery reserves only itself. */
export async function firstPresenter(hub: Hub, tenantId: string, { payload }: Payment): Promise<string> {
  const key = `x402:${sha256Hex(JSON.stringify(payload).toLowerCase())}`;
  await tryReserve(hub, key, later(hub.clock.now(), DAY_MS));
  await fillReservation(hub, key, tenantId);
  return (await findReservation(hub, key))?.value ?? tenantId;
}

function givingUpTime(now: Date, { payload }: Submission): Date {
  const lifeMs = Number(payload.authorization.validBefore) * SECOND_MS - now.getTime();
  return later(now, Math.min(Math.max(lifeMs, 0), HOUR_MS) + GRACE_MS);
}

/** Commits a verified payment with the job that settles it. One that failed before is taken up again by its own tenant. */
export async function recordPayment(
  hub: Hub,
  topUp: { tenant_id: string; currency: string; amount_micros: bigint },
  payment: Submission,
): Promise<void> {
  const identity = identityOf(payment as Payment);
  const firstBlock = await latestBlock(hub);
  await transact(hub, SYSTEM, async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${identity.payer + identity.nonce}))`;
    const now = hub.clock.now();
    const known = await tx.x402Payment.findUnique({ where: { network_asset_payer_nonce: identity } });
    const id = known?.top_up_id ?? newId('top');
    const terms = { payload: payment as unknown as Prisma.InputJsonObject, give_up_at: givingUpTime(now, payment) };
    if (known) {
      const where = { id, tenant_id: topUp.tenant_id, status: 'failed' };
      if ((await tx.topUp.updateMany({ where, data: { ...topUp, status: 'pending' } })).count === 0) return;
      await tx.x402Payment.update({ where: { top_up_id: id }, data: { ...terms, tries: 0, failure: null } });
    } else {
      await tx.topUp.createMany({ data: { ...topUp, id, method: 'x402', status: 'pending', created_at: now } });
      await tx.x402Payment.createMany({ data: { ...identity, ...terms, top_up_id: id, first_block: firstBlock } });
    }
    const job = { kind: CHECK_TOP_UP_JOB, subject_id: id, tenant_id: topUp.tenant_id };
    await scheduleJobs(hub, tx, [{ ...job, due_at: later(now, TAKE_OVER_MS) }]);
  });
}

/** Runs the top-up's job here, or waits for the process that has it. What is still pending afterwards is left to the workers. */
export async function awaitSettlement(hub: Hub, pending: PaymentRecord): Promise<PaymentRecord> {
  const { top_up_id: id } = pending;
  const endMs = performance.now() + WAITING.longestMs;
  for (;;) {
    await runJob(hub, { kind: CHECK_TOP_UP_JOB, subject_id: id }, settlePayment);
    const row = await hub.db.x402Payment.findUniqueOrThrow({ where: { top_up_id: id }, include: WITH_TOP_UP });
    const isWorthWaiting = row.tries < pending.tries + WAITING.tries && performance.now() < endMs;
    if (row.top_up.status !== 'pending' || row.needs_review || !isWorthWaiting) return row;
    await sleep(WAITING.pauseMs);
  }
}
