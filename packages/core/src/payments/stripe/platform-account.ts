// What the hub needs to know of the operator's own Stripe account.
import type Stripe from 'stripe';
import { sharedCache } from '../../platform/cache.ts';
import type { Hub } from '../../platform/hub.ts';
import { ifReadable, stripeOf } from './client.ts';

/** Stripe converts a payment in any other currency, so that no balance would exist to pay it out from. */
export function settlementCurrencies(account: Stripe.Account, { available, pending }: Stripe.Balance): string[] {
  const currencies = [account.default_currency, ...[...available, ...pending].map(({ currency }) => currency)];
  return [...new Set(currencies.flatMap((currency) => currency?.toUpperCase() ?? []))];
}

const currenciesAtStripe = sharedCache<string[]>('stripe_currencies', async (hub) => {
  const stripe = stripeOf(hub);
  const both = await ifReadable(Promise.all([stripe.accounts.retrieveCurrent(), stripe.balance.retrieve()]));
  return both && settlementCurrencies(...both);
});

/** The currencies that a top-up may have. Null when the key may not read them. */
export async function topUpCurrencies(hub: Hub): Promise<string[] | null> {
  return hub.settings.STRIPE_CURRENCIES ?? currenciesAtStripe.get(hub, 'all');
}

/** Stripe keeps what came by card apart from what came by bank debit, and a transfer draws on only one of them. */
export async function sourceTypeFor(hub: Hub, amount: number, currency: string): Promise<string> {
  const balance = await ifReadable(stripeOf(hub).balance.retrieve());
  const sources = balance?.available.find((each) => each.currency === currency)?.source_types ?? {};
  const [richest] = Object.entries(sources).sort(([, first], [, second]) => second - first);
  return richest && richest[1] >= amount ? richest[0] : 'card';
}
