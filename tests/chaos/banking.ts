import { setTimeout as sleep } from 'node:timers/promises';
import type { FakeStripe } from '../support/stripe.ts';
import type { Market } from './market.ts';
import { seeded } from './random.ts';
import { type Party, SUBSCRIPTION_PRICE, toAmount } from './records.ts';

/** Asking again within a period, also twice at once, pays nothing more. */
export async function subscribe({ client, listed }: Market, { apiKey }: Party) {
  const ask = () =>
    client.ok(apiKey, `/agents/${listed.get('club')!.id}/subscriptions`, { budget: toAmount(SUBSCRIPTION_PRICE) });
  await Promise.all([ask(), ask()]);
}

/** Subscribes the buyers, connects the sellers to Stripe, and has Stripe lose some of its answers to a transfer. */
export async function openBanking(market: Market) {
  const { stripe } = market;
  await Promise.all(market.buyers.map((buyer) => subscribe(market, buyer)));
  market.records.subscribers.push(...market.buyers);
  for (const { apiKey } of market.sellers) stripe.onboard((await market.client.ok(apiKey, '/payout-account', {})).url);
  const random = seeded(market.seed, 'stripe');
  stripe.intercept = ({ httpMethod, path }) =>
    httpMethod === 'POST' && path === '/v1/transfers' && random.chance(0.3) ? 'lose' : undefined;
}

/** Sends each of Stripe's events to both API processes, and keeps it until one has taken it. */
export async function forwardStripeEvents(stripe: FakeStripe, urls: string[]) {
  for (const event of stripe.events.splice(0)) {
    const statuses = await Promise.all(urls.map((url) => stripe.send(url, event).catch(() => 0)));
    if (!statuses.includes(200)) stripe.events.push(event);
  }
}

/** About once a second until told to stop: a top-up, a payout, and a subscription asked for again. */
export async function bank(market: Market, urls: string[], done: () => boolean) {
  const { client, records, stripe } = market;
  const random = seeded(market.seed, 'banking');
  while (!done()) {
    const [buyer, seller] = [random.pick(market.buyers), random.pick(market.sellers)];
    const [paidIn, paidOut] = [BigInt(random.between(100, 900)) * 10_000n, BigInt(random.between(1, 20)) * 10_000n];
    const subscribing = client.attempt(() => subscribe(market, buyer));
    const payingIn = client.attempt(async () => {
      stripe.pay(
        (await client.ok(buyer.apiKey, '/top-ups', { amount: toAmount(paidIn), currency: 'USD' })).checkout_url,
      );
      records.topUps.push({ party: buyer, micros: paidIn });
    });
    const payingOut = client.attempt(async () => {
      const { status, body } = await client.call(seller.apiKey, '/payouts', {
        amount: toAmount(paidOut),
        currency: 'USD',
      });
      if (status < 300) records.payouts.push({ party: seller, id: body.payout_id, micros: paidOut });
      else if (status !== 402) throw new Error(`a payout answered ${status}: ${body.detail}`);
    });
    await Promise.all([subscribing, payingIn, payingOut, forwardStripeEvents(stripe, urls), sleep(1000)]);
  }
}
