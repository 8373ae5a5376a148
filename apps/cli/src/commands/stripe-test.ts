import { setTimeout as sleep } from 'node:timers/promises';
import type { Billing, Onboarding, Payout, StripeCheckup, TopUp } from '@a2a-hub/contracts/payments';
import type { HubClient } from '@a2a-hub/sdk/client';
import { HubError } from '@a2a-hub/sdk/errors';
import { sell } from '@a2a-hub/sdk/selling/sell';
import { Command } from 'commander';
import { show, withExamples } from '../options.ts';
import { clientWith, hubOf } from '../session.ts';

const POLL_MS = 500;
const PATIENCE_MINUTES = 30;
/** Its payments can be transferred at once, where those of Stripe's other test cards are pending for days. */
const TEST_CARD = '4000 0000 0000 0077';

interface Options {
  amount: string;
  email: string;
  country?: string;
}

const tell = (line: string): void => void process.stderr.write(`${line}\n`);

async function waitFor<Value>(
  what: string,
  read: () => Promise<Value>,
  isOver: (value: Value) => boolean,
): Promise<Value> {
  for (const endMs = Date.now() + PATIENCE_MINUTES * 60_000; Date.now() < endMs; await sleep(POLL_MS)) {
    const value = await read();
    if (isOver(value)) return value;
  }
  throw new HubError(`${what} did not finish within ${PATIENCE_MINUTES} minutes.`);
}

async function requireTestMode(operator: HubClient): Promise<void> {
  const { mode, findings } = await operator.request<StripeCheckup>('GET', '/admin/stripe/checkup');
  if (mode === null) throw new HubError(findings[0]!.detail);
  if (mode === 'live') throw new HubError('This hub has a live key. Run the test against a hub with a test-mode key.');
  if ((await operator.request<Billing>('GET', '/billing')).payout_delay_days > 0) {
    throw new HubError('The test cannot wait days for its payout. Start the hub with HUB_PAYOUT_DELAY_DAYS=0.');
  }
}

async function topUp(buyer: HubClient, body: object): Promise<TopUp> {
  const { top_up_id, checkout_url } = await buyer.request<TopUp>('POST', '/top-ups', { body });
  tell(`1. Pay with the card ${TEST_CARD} at ${checkout_url}`);
  tell(
    "   If the hub does not notice within seconds, Stripe's events are not reaching it. It then asks after five minutes.",
  );
  const read = (): Promise<TopUp> => buyer.request('GET', `/top-ups/${top_up_id}`);
  const ended = await waitFor('The payment', read, ({ status }) => status !== 'pending');
  if (ended.status !== 'paid') throw new HubError(`The top-up ended as ${ended.status}.`);
  return ended;
}

async function onboard(seller: HubClient, body: object): Promise<void> {
  const { url } = await seller.request<Onboarding>('POST', '/payout-account', { body });
  tell(`3. Fill in the seller's form with Stripe's test values at ${url}`);
  const read = (): Promise<Billing> => seller.request('GET', '/billing');
  await waitFor('The onboarding', read, ({ payout_account }) => payout_account === 'ready');
}

async function earn(
  seller: HubClient,
  buyer: HubClient,
  buyerId: string,
  rate: string,
  currency: string,
): Promise<void> {
  const card = { agent_name: 'Stripe test', description: 'Earns money to pay out.', skills: ['stripe-test'] };
  const terms = {
    pricing: { model: 'per_task' as const, rate, currency },
    visibility: 'private' as const,
    shared_with: [buyerId],
  };
  const selling = await sell({ ...card, ...terms }, () => 'done', { hub: seller });
  const { agent_id } = selling.agent;
  try {
    await buyer.hire({ agent_id, input: 'test', acceptance: 'instant', budget: { amount: rate, currency } });
  } finally {
    await selling.close();
    await seller.agents.retire(agent_id);
  }
}

async function payOut(seller: HubClient, currency: string): Promise<Payout> {
  const { payout_id } = await seller.request<Payout>('POST', '/payouts', { body: { currency } });
  const read = (): Promise<Payout> => seller.request('GET', `/payouts/${payout_id}`);
  const payout = await waitFor('The payout', read, ({ status }) => status !== 'pending');
  if (payout.status !== 'paid') throw new HubError(payout.failure ?? `The payout ended as ${payout.status}.`);
  return payout;
}

export const stripeTestCommand: Command = withExamples(
  new Command('stripe-test')
    .description("for the operator: go through a top-up, a refund, onboarding and a payout in Stripe's test mode")
    .requiredOption('--email <address>', "the test seller's email address")
    .option('--country <code>', "the test seller's country (default: the Stripe account's)")
    .option('--amount <amount>', "the top-up, in the hub's currency", '20'),
  'stripe-test --email you@example.com',
).action(async ({ amount, email, country }: Options, command: Command) => {
  const operator = hubOf(command, 'operator');
  await requireTestMode(operator);
  const { currency } = await operator.info();
  const buying = await operator.tenants.create('Stripe test buyer');
  const selling = await operator.tenants.create('Stripe test seller');
  const [buyer, seller] = [clientWith(command, buying.api_key), clientWith(command, selling.api_key)];

  const paid = await topUp(buyer, { amount, currency });
  const quarter = String(Math.max(1, Math.floor(Number(paid.amount) / 4)));
  const refunded = await operator.request<TopUp>('POST', `/top-ups/${paid.top_up_id}/refund`, {
    body: { amount: quarter },
  });
  tell(`2. The wallet got ${paid.amount} ${currency}, and ${refunded.refunded} ${currency} of it was refunded.`);
  await onboard(seller, { email, country });
  await earn(seller, buyer, buying.tenant_id, quarter, currency);
  const payout = await payOut(seller, currency);
  tell(`4. The seller was paid ${payout.amount} ${currency}, as ${payout.reference}.`);
  if (!(await operator.audit()).ok) throw new HubError('The books do not balance. Run `a2a-hub audit --operator`.');
  show(command, { top_up: refunded, payout }, 'All four steps worked, and the books balance.');
});
