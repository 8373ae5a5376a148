// Makes the books agree with what Stripe says of a payment. Every step only moves forward, under a row lock,
// so the same or an older answer from Stripe changes nothing.
import type { TopUpStatus } from '@a2a-hub/contracts/payments';
import type Stripe from 'stripe';
import { scheduleJobs } from '../../events/index.ts';
import { depositInto, lockWallet, postAndTell } from '../../ledger/index.ts';
import { SYSTEM } from '../../platform/actor.ts';
import { HOUR_MS, later } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { transact } from '../../platform/transaction.ts';
import { fromStripeAmount } from './amounts.ts';
import { bookReversal } from './book-reversals.ts';
import { idOf, ownLabel, stripeOf } from './client.ts';
import { costsJob } from './costs.ts';

export const CHECK_TOP_UP_JOB = 'top_up.check';
/** A session's metadata names the hub's fee, in Stripe's units, so that a restored hub credits the same amount. */
export const FEE_LABEL = 'a2a_hub_fee';

function statusOf({ status, payment_status: payment, payment_intent: intent }: Stripe.Checkout.Session): TopUpStatus {
  if (payment === 'paid') return 'paid';
  if (status === 'expired') return 'expired';
  const declined = typeof intent === 'object' && ['requires_payment_method', 'canceled'].includes(intent?.status ?? '');
  return status === 'complete' && declined ? 'failed' : 'pending';
}

/** Credits a paid Checkout Session once. Its `payment_intent` must be expanded to tell failed from pending. */
export async function bookSession(hub: Hub, session: Stripe.Checkout.Session): Promise<void> {
  const label = await ownLabel(hub, session);
  if (!label || !session.currency || !session.amount_total) return;
  const { id, tenantId } = label;
  const currency = session.currency.toUpperCase();
  const fee = fromStripeAmount(Number(session.metadata?.[FEE_LABEL] ?? 0), currency);
  const micros = fromStripeAmount(session.amount_total, currency) - fee;
  const status = statusOf(session);
  const now = hub.clock.now();
  const facts = { tenant_id: tenantId, currency, amount_micros: micros, fee_micros: fee, session_id: session.id };
  await transact(hub, SYSTEM, async (tx) => {
    const created_at = new Date(session.created * 1000);
    await tx.topUp.createMany({ data: { ...facts, id, status: 'pending', created_at }, skipDuplicates: true });
    const { count } = await tx.topUp.updateMany({
      where: { id, session_id: session.id, status: status === 'paid' ? { not: 'paid' } : 'pending' },
      data: {
        ...facts,
        status,
        payment_id: idOf(session.payment_intent),
        checkout_url: session.url,
        paid_at: status === 'paid' ? now : null,
        cost_due_at: status === 'paid' ? now : null,
      },
    });
    if (count === 0) return;
    const dueAt = status === 'pending' ? later(now, HOUR_MS) : null;
    await scheduleJobs(hub, tx, [{ kind: CHECK_TOP_UP_JOB, subject_id: id, due_at: dueAt }]);
    if (status !== 'paid') return;
    const wallet = await lockWallet(hub, tx, tenantId, currency);
    const legs = { outside: -micros - fee, fees: fee, ...depositInto(wallet, 'paid_in', micros) };
    await postAndTell(hub, tx, SYSTEM, wallet, { kind: 'top_up', reference: `top_up:${id}` }, legs);
    await scheduleJobs(hub, tx, [costsJob(hub)]);
  });
}

export async function syncSession(hub: Hub, sessionId: string): Promise<void> {
  await bookSession(hub, await stripeOf(hub).checkout.sessions.retrieve(sessionId, { expand: ['payment_intent'] }));
}

/** Books a payment and all that has happened to it, since its refund can be heard of before the payment itself. */
export async function syncPayment(hub: Hub, paymentId: string): Promise<void> {
  const stripe = stripeOf(hub);
  const ofPayment = { payment_intent: paymentId, limit: 100 };
  const [session] = (await stripe.checkout.sessions.list({ ...ofPayment, expand: ['data.payment_intent'] })).data;
  if (!session) return;
  await bookSession(hub, session);
  for await (const refund of stripe.refunds.list(ofPayment)) await bookReversal(hub, refund);
  for await (const dispute of stripe.disputes.list(ofPayment)) await bookReversal(hub, dispute);
}
