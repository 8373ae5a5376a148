/** Subscription periods that are refunded. Retiring the agent is the one way to end a period before its 30 days. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Market } from './market.ts';
import { seeded } from './random.ts';
import { SUBSCRIPTION_PRICE, toAmount, toMicros } from './records.ts';

const PAUSE_MS = 2000;

async function subscribeAndRetire({ client, records, seed, buyers, sellers }: Market, name: string) {
  const random = seeded(seed, name);
  const [buyer, seller] = [random.pick(buyers), random.pick(sellers)];
  const rate = toAmount(SUBSCRIPTION_PRICE);
  const { agent_id } = await client.ok(seller.apiKey, '/agents', {
    agent_name: name,
    description: 'Is retired once it has a subscriber.',
    skills: ['short-lived'],
    delivery: 'pull',
    input_schema: {},
    output_schema: {},
    pricing: { model: 'subscription', rate, currency: 'USD' },
  });
  const { settlement_id } = await client.ok(buyer.apiKey, `/agents/${agent_id}/subscriptions`, { budget: rate });
  records.refundedPeriods.push({ party: buyer, settlementId: settlement_id });
  await client.ok(seller.apiKey, `/agents/${agent_id}`, undefined, 'DELETE');
}

/** Lists an agent, subscribes to it and retires it, again and again until told to stop. */
export async function refundPeriods(market: Market, done: () => boolean) {
  for (let number = 1; !done(); number++) {
    await market.client.attempt(() => subscribeAndRetire(market, `short-lived-${number}`));
    await sleep(PAUSE_MS);
  }
}

/** No period had a whole day of access, so none may cost anything. */
export async function unrefundedPeriods({ client, records }: Market) {
  const problems: string[] = [];
  for (const { party, settlementId } of records.refundedPeriods) {
    const { status, amount } = await client.ok(party.apiKey, `/settlements/${settlementId}`);
    if (status !== 'refunded' || toMicros(amount) !== 0n) problems.push(`${settlementId} is ${status} at ${amount}`);
  }
  return problems;
}
