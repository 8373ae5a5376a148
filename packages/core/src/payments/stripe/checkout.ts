import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { TopUpInput } from '@a2a-hub/contracts/payments';
import { say } from '@a2a-hub/contracts/reasons';
import type Stripe from 'stripe';
import { invalidField } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { requireWholeSteps, stepMicros, toStripeAmount } from './amounts.ts';
import { FEE_LABEL } from './book-payments.ts';
import { askStripe, labelFor } from './client.ts';
import { topUpCurrencies } from './platform-account.ts';

const BPS = 10_000n;

/** The hub converts no currencies, so the fixed part applies only in its own. The fee is rounded up to Stripe's step. */
export function topUpFee({ settings }: Hub, { amount, currency }: TopUpInput): bigint {
  const fixed = currency === settings.HUB_CURRENCY ? settings.HUB_TOP_UP_FEE_FIXED : 0n;
  const step = stepMicros(currency, 'in');
  return ((amount * BigInt(settings.HUB_TOP_UP_FEE_BPS) + (fixed + step) * BPS - 1n) / (step * BPS)) * step;
}

async function requireAcceptable(hub: Hub, { amount, currency }: TopUpInput): Promise<void> {
  requireWholeSteps(amount, currency, 'in');
  const { HUB_CURRENCY, HUB_TOP_UP_MINIMUM: minimum } = hub.settings;
  if (currency === HUB_CURRENCY && amount < minimum) {
    throw invalidField('amount', say('top_up_too_small', { minimum: formatAmount(minimum), currency }));
  }
  const currencies = await askStripe(hub, () => topUpCurrencies(hub));
  if (currencies && !currencies.includes(currency)) {
    throw invalidField('currency', say('top_up_currency', { currencies: currencies.join(', ') }));
  }
}

/** Opens Stripe's payment page, which shows the fee on a line of its own. */
export async function openCheckout(
  hub: Hub,
  tenantId: string,
  id: string,
  input: TopUpInput,
): Promise<Stripe.Checkout.Session> {
  await requireAcceptable(hub, input);
  const { currency, return_url: back = `${hub.settings.HUB_PUBLIC_URL}/` } = input;
  const fee = toStripeAmount(topUpFee(hub, input), currency);
  const line = (name: string, amount: number): Stripe.Checkout.SessionCreateParams.LineItem => ({
    quantity: 1,
    price_data: { currency: currency.toLowerCase(), unit_amount: amount, product_data: { name } },
  });
  return askStripe(hub, (stripe) =>
    stripe.checkout.sessions.create({
      mode: 'payment',
      line_items: [
        line(`${hub.settings.HUB_NAME} wallet top-up`, toStripeAmount(input.amount, currency)),
        ...(fee > 0 ? [line('Top-up fee', fee)] : []),
      ],
      // The wallet is in one currency, so the payment, its refunds and its disputes must be too.
      adaptive_pricing: { enabled: false },
      // Some new accounts have it on. It wants a tax code and adds tax to the total, which the wallet would be credited with.
      managed_payments: { enabled: false },
      success_url: back,
      cancel_url: back,
      client_reference_id: id,
      metadata: { ...labelFor(tenantId, id), ...(fee > 0 && { [FEE_LABEL]: String(fee) }) },
    }),
  );
}
