import type { Reconciliation } from '@a2a-hub/contracts/payments';
import type Stripe from 'stripe';
import { recordAudit, scheduleJobs } from '../../events/index.ts';
import { type Actor, requireOperator } from '../../platform/actor.ts';
import type { Hub } from '../../platform/hub.ts';
import { transact } from '../../platform/transaction.ts';
import { resumePayouts } from '../payout-permit.ts';
import { SEND_PAYOUT_JOB } from '../payout-records.ts';
import { bookSession } from './book-payments.ts';
import { bookReversal } from './book-reversals.ts';
import { bookTransfer } from './book-transfers.ts';
import { askStripe, labelOf, ownLabel } from './client.ts';
import { costsJob } from './costs.ts';

/** Reads the whole history, since an old payment can be disputed and an old transfer reversed at any time. */
async function bookEverything(hub: Hub, stripe: Stripe): Promise<Omit<Reconciliation, 'payouts_paused'>> {
  const found = { checked: 0, unmatched: [] as string[] };
  async function bookAll<Item extends { id: string; metadata: Stripe.Metadata | null }>(
    items: AsyncIterable<Item>,
    book: (hub: Hub, item: Item) => Promise<void>,
  ): Promise<void> {
    for await (const item of items) {
      found.checked++;
      if (labelOf(item) && !(await ownLabel(hub, item))) found.unmatched.push(item.id);
      else await book(hub, item);
    }
  }
  const page = { limit: 100 };
  await bookAll(stripe.checkout.sessions.list({ ...page, expand: ['data.payment_intent'] }), bookSession);
  await bookAll(stripe.transfers.list(page), bookTransfer);
  await bookAll(stripe.refunds.list(page), bookReversal);
  await bookAll(stripe.disputes.list(page), bookReversal);
  return found;
}

/** Books whatever Stripe did that the hub lacks, and then turns payouts on. It is safe to run at any time. */
export async function reconcileWithStripe(hub: Hub, actor: Actor): Promise<Reconciliation> {
  requireOperator(actor);
  const found = await askStripe(hub, (stripe) => bookEverything(hub, stripe));
  return transact(hub, actor, async (tx) => {
    await resumePayouts(tx);
    const pending = await tx.payout.findMany({ where: { status: 'pending' }, select: { id: true } });
    const jobs = pending.map(({ id }) => ({ kind: SEND_PAYOUT_JOB, subject_id: id, due_at: hub.clock.now() }));
    await scheduleJobs(hub, tx, [...jobs, costsJob(hub)]);
    await recordAudit(hub, tx, actor, {
      action: 'stripe.reconciled',
      subject_id: 'stripe',
      tenant_id: null,
      details: found,
    });
    return { ...found, payouts_paused: false };
  });
}
