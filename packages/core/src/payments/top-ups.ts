import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { RefundInput, TopUp, TopUpInput, TopUpQuery } from '@a2a-hub/contracts/payments';
import { say } from '@a2a-hub/contracts/reasons';
import type { ResolutionInput } from '@a2a-hub/contracts/x402';
import { type JobHandler, recordAudit, scheduleJobs } from '../events/index.ts';
import { billedTenant, tooLittle, walletIdOf } from '../ledger/index.ts';
import { type Actor, requireOperator, requireTenant } from '../platform/actor.ts';
import { HOUR_MS, later, MINUTE_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, invalidField, notFound } from '../platform/errors.ts';
import type { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { countProviderCall } from '../tenants/index.ts';
import { requireWholeSteps, toStripeAmount } from './stripe/amounts.ts';
import { CHECK_TOP_UP_JOB, syncSession } from './stripe/book-payments.ts';
import { bookReversal } from './stripe/book-reversals.ts';
import { openCheckout, topUpFee } from './stripe/checkout.ts';
import { askStripe } from './stripe/client.ts';
import { creditPayment, failPayment, paymentView } from './x402/records.ts';

const include = { reversals: { where: { undone: false } }, x402: true } as const;
type TopUpRow = Prisma.TopUpGetPayload<{ include: typeof include }>;

function reversedMicros({ reversals }: TopUpRow, kind?: string): bigint {
  return reversals.reduce((sum, each) => (each.kind === (kind ?? each.kind) ? sum + each.amount_micros : sum), 0n);
}

function topUpView(row: TopUpRow): TopUp {
  return {
    top_up_id: row.id,
    tenant_id: row.tenant_id,
    method: row.method as TopUp['method'],
    status: row.status as TopUp['status'],
    amount: formatAmount(row.amount_micros),
    fee: formatAmount(row.fee_micros),
    currency: row.currency,
    refunded: formatAmount(reversedMicros(row, 'top_up_refund')),
    charged_back: formatAmount(reversedMicros(row, 'chargeback')),
    checkout_url: row.checkout_url,
    ...(row.x402 && { x402: paymentView(row.x402) }),
    created_at: row.created_at.toISOString(),
    paid_at: row.paid_at?.toISOString() ?? null,
  };
}

/** Stripe is asked about each of them every hour. */
const OPEN_CHECKOUTS = 100;

async function requireFewCheckouts(hub: Hub, tenantId: string): Promise<void> {
  const open = await hub.db.topUp.count({ where: { method: 'stripe', status: 'pending', tenant_id: tenantId } });
  if (open >= OPEN_CHECKOUTS) throw new HubError('limit_reached', say('too_many_top_ups', { limit: OPEN_CHECKOUTS }));
}

/** Opens a Checkout Session. The wallet is credited once Stripe says that it was paid. */
export async function startTopUp(hub: Hub, actor: Actor, input: TopUpInput): Promise<TopUp> {
  const tenantId = requireTenant(actor, 'billing');
  const { amount: micros, currency } = input;
  await countProviderCall(hub, 'stripe', tenantId);
  await requireFewCheckouts(hub, tenantId);
  const id = newId('top');
  const session = await openCheckout(hub, tenantId, id, input);
  return transact(hub, actor, async (tx) => {
    const now = hub.clock.now();
    const facts = {
      id,
      tenant_id: tenantId,
      currency,
      amount_micros: micros,
      fee_micros: topUpFee(hub, input),
      created_at: now,
    };
    const data = { ...facts, status: 'pending', session_id: session.id, checkout_url: session.url };
    await tx.topUp.createMany({ data, skipDuplicates: true });
    await scheduleJobs(hub, tx, [
      { kind: CHECK_TOP_UP_JOB, subject_id: id, tenant_id: tenantId, due_at: later(now, 5 * MINUTE_MS) },
    ]);
    return topUpView(await findTopUp(tx, id));
  });
}

/** Asks about a pending top-up, so that a payment is credited even if Stripe's event or the facilitator's answer never comes. */
export const checkTopUp: JobHandler = async (hub, id) => {
  const topUp = await hub.db.topUp.findUnique({ where: { id } });
  if (topUp?.method === 'x402') return (await import('./x402/settle.ts')).settlePayment(hub, id);
  if (topUp?.status !== 'pending') return null;
  await syncSession(hub, topUp.session_id!);
  return (await findTopUp(hub.db, id)).status === 'pending' ? later(hub.clock.now(), HOUR_MS) : null;
};

async function findTopUp(db: Transaction, id: string, tenantId?: string): Promise<TopUpRow> {
  const row = await db.topUp.findFirst({ where: { id, tenant_id: tenantId }, include });
  if (!row) throw notFound('top-up');
  return row;
}

export async function getTopUp(hub: Hub, actor: Actor, id: string): Promise<TopUp> {
  return topUpView(await findTopUp(hub.db, id, billedTenant(actor, {})));
}

export async function listTopUps(hub: Hub, actor: Actor, query: TopUpQuery): Promise<Page<TopUp>> {
  const filter = { tenant_id: billedTenant(actor, query), status: query.status, method: query.method };
  return newestFirst(
    query,
    (window) => hub.db.topUp.findMany({ ...window, where: { ...window.where, ...filter }, include }),
    topUpView,
  );
}

/** Returns unspent paid-in money to the card that it came from. */
export async function refundTopUp(hub: Hub, actor: Actor, id: string, input: RefundInput): Promise<TopUp> {
  requireOperator(actor);
  const topUp = await findTopUp(hub.db, id);
  if (topUp.x402) throw new HubError('invalid_state', say('x402_not_refundable'));
  const { currency, tenant_id: tenantId } = topUp;
  const left = topUp.status === 'paid' ? topUp.amount_micros - reversedMicros(topUp) : 0n;
  if (left <= 0n) throw new HubError('invalid_state', say('top_up_not_refundable'));
  const micros = input.amount ?? left;
  if (micros > left) throw invalidField('amount', say('refund_too_large', { limit: formatAmount(left), currency }));
  requireWholeSteps(micros, currency, 'in');
  const wallet = await hub.db.wallet.findUniqueOrThrow({ where: { id: walletIdOf(tenantId, currency) } });
  if (wallet.paid_in_micros < micros) throw tooLittle(say('paid_in_money'), currency, micros, wallet.paid_in_micros);

  const request = { payment_intent: topUp.payment_id!, amount: toStripeAmount(micros, currency) };
  const idempotencyKey = actor.idempotency && `${actor.idempotency.key}:${actor.idempotency.fingerprint}`;
  const refund = await askStripe(hub, (stripe) => stripe.refunds.create(request, { idempotencyKey }));
  await bookReversal(hub, refund);
  return transact(hub, actor, async (tx) => {
    const details = { refund: refund.id, amount: formatAmount(micros), currency };
    await recordAudit(hub, tx, actor, { action: 'top_up.refunded', subject_id: id, tenant_id: tenantId, details });
    return topUpView(await findTopUp(tx, id));
  });
}

/** The operator's word on an x402 payment whose outcome the hub could not learn, or learned wrongly to be a failure. */
export async function resolveTopUp(hub: Hub, actor: Actor, id: string, input: ResolutionInput): Promise<TopUp> {
  requireOperator(actor);
  return transact(hub, actor, async (tx) => {
    await tx.$executeRaw`SELECT FROM top_ups WHERE id = ${id} FOR NO KEY UPDATE`;
    const { x402, status, tenant_id } = await findTopUp(tx, id);
    if (!x402 || status === 'paid') throw new HubError('invalid_state', say('top_up_not_in_doubt'));
    await (input.paid
      ? creditPayment(hub, tx, actor, id, 'operator', input.transaction ?? null)
      : failPayment(tx, id, null));
    await recordAudit(hub, tx, actor, { action: 'top_up.resolved', subject_id: id, tenant_id, details: input });
    return topUpView(await findTopUp(tx, id));
  });
}
