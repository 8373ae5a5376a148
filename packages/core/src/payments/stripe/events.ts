import type Stripe from 'stripe';
import { HubError } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { syncPayment, syncSession } from './book-payments.ts';
import { bookTransfer } from './book-transfers.ts';
import { askStripe, idOf, stripeOf } from './client.ts';

function verified(hub: Hub, body: Buffer, signature: string): Stripe.Event {
  const { webhooks } = stripeOf(hub);
  try {
    return webhooks.constructEvent(body, signature, hub.settings.STRIPE_WEBHOOK_SECRET!);
  } catch {
    throw new HubError('bad_request', "The Stripe-Signature is wrong or too old. Check the endpoint's signing secret.");
  }
}

/**
 * Events come twice and out of order, so an event only says where to look. The object is read from Stripe as it is
 * now, and booked. After a failure Stripe sends the event again.
 */
export async function receiveStripeEvent(hub: Hub, body: Buffer, signature: string): Promise<{ received: true }> {
  const { type, data, account } = verified(hub, body, signature);
  const object = data.object as { id: string; payment_intent?: string | null };
  const paymentId = idOf(object.payment_intent ?? null);
  await askStripe(hub, async (stripe) => {
    if (account) return;
    if (type.startsWith('checkout.session.')) await syncSession(hub, object.id);
    else if (type.startsWith('transfer.')) await bookTransfer(hub, await stripe.transfers.retrieve(object.id));
    else if (paymentId && /^(charge\.refund|charge\.dispute\.|refund\.)/.test(type)) await syncPayment(hub, paymentId);
  });
  return { received: true };
}
