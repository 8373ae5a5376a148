// Books what Stripe charges the operator, from Stripe's balance transactions. Each counts once, under its own id.
import type Stripe from 'stripe';
import type { JobHandler, ScheduledJob } from '../../events/index.ts';
import { DAY_MS, HOUR_MS, later, SECOND_MS } from '../../platform/clock.ts';
import type { Transaction } from '../../platform/database.ts';
import type { Hub } from '../../platform/hub.ts';
import { fromStripeAmount } from './amounts.ts';
import { hasStripe, ifReadable, stripeOf } from './client.ts';

export const BOOK_COSTS_JOB = 'stripe.book_costs';
const PAYMENTS_PER_RUN = 50;
/** Stripe dates some fees back, so each look reaches this far behind the latest one that is known. */
const OVERLAP_MS = 7 * DAY_MS;

export function costsJob(hub: Hub): ScheduledJob {
  return { kind: BOOK_COSTS_JOB, subject_id: 'stripe', due_at: hub.clock.now() };
}

/** A fee of the account is a transaction of its own. Any other is a part of the payment's or the dispute's. */
export async function bookCosts(
  db: Transaction,
  kind: 'payment' | 'dispute' | 'account',
  moves: Stripe.BalanceTransaction[],
): Promise<void> {
  const data = moves.map(({ id, currency, created, net, fee }) => ({
    id,
    kind,
    currency: currency.toUpperCase(),
    amount_micros: fromStripeAmount(kind === 'account' ? -net : fee, currency),
    created_at: new Date(created * SECOND_MS),
  }));
  if (data.length > 0) await db.stripeCost.createMany({ data, skipDuplicates: true });
}

/** Stripe can make a payment's balance transaction some time after the payment. */
async function bookPaymentCost(hub: Hub, { id, payment_id }: { id: string; payment_id: string | null }): Promise<void> {
  const expand = ['latest_charge.balance_transaction'];
  const payment = payment_id && (await ifReadable(stripeOf(hub).paymentIntents.retrieve(payment_id, { expand })));
  const charge = payment ? (payment.latest_charge as Stripe.Charge | null) : null;
  const move = charge?.balance_transaction as Stripe.BalanceTransaction | null | undefined;
  if (move) await bookCosts(hub.db, 'payment', [move]);
  const dueAt = move ? null : later(hub.clock.now(), charge ? HOUR_MS : DAY_MS);
  await hub.db.topUp.update({ where: { id }, data: { cost_due_at: dueAt } });
}

/** Such as Connect's monthly fees. Those from before the hub's first top-up are not the hub's. */
async function bookAccountCosts(hub: Hub): Promise<void> {
  const first = await hub.db.topUp.findFirst({ where: { method: 'stripe' }, orderBy: { id: 'asc' } });
  if (!first) return;
  const last = await hub.db.stripeCost.findFirst({ where: { kind: 'account' }, orderBy: { created_at: 'desc' } });
  const sinceMs = Math.max(first.created_at.getTime(), (last?.created_at.getTime() ?? 0) - OVERLAP_MS);
  const query = { type: 'stripe_fee', created: { gte: Math.floor(sinceMs / SECOND_MS) }, limit: 100 };
  const fees = await ifReadable(stripeOf(hub).balanceTransactions.list(query).autoPagingToArray({ limit: 10_000 }));
  await bookCosts(hub.db, 'account', fees ?? []);
}

/** Runs after each payment, and then daily. */
export const bookStripeCosts: JobHandler = async (hub) => {
  if (!hasStripe(hub)) return null;
  const now = hub.clock.now();
  const due = await hub.db.topUp.findMany({ where: { cost_due_at: { lte: now } }, take: PAYMENTS_PER_RUN });
  for (const topUp of due) await bookPaymentCost(hub, topUp);
  if (due.length < PAYMENTS_PER_RUN) await bookAccountCosts(hub);
  const { _min: next } = await hub.db.topUp.aggregate({ _min: { cost_due_at: true } });
  return next.cost_due_at ?? later(now, DAY_MS);
};
