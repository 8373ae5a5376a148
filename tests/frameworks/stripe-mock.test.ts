/** Stripe's own mock checks the shape of each request against Stripe's API description. It has only version 1 of the API. */
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type RecordedRequest, startAgent } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub } from '../support/hub.ts';
import { becomes, hire, listAt, startTopUp } from '../support/money.ts';
import { endProcess, waitForOutput } from '../support/processes.ts';
import { startStripe } from '../support/stripe.ts';
import { cached, run } from './install.ts';

const MOCK = 'github.com/stripe/stripe-mock@v0.203.0';

const routeOf = ({ httpMethod, path }: RecordedRequest) =>
  `${httpMethod} ${path.split('?')[0]!.replace(/[a-z]+_[\da-f]{32}/, '{id}')}`;

/** Takes a hub through everything that it does with Stripe, and returns what it sent. */
async function requestsOfAHub() {
  const [stripe, agent] = await Promise.all([startStripe(), startAgent()]);
  const hub = await startTestHub({ ...stripe.env, HUB_PAYOUT_DELAY_DAYS: '0', HUB_TOP_UP_FEE_BPS: '300' });
  onTestFinished(async () => {
    await Promise.all([hub.close(), stripe.close(), agent.close()]);
  });
  Object.assign(stripe, { pageSize: 1, balance: { card: 0, bank_account: 10_000 } });
  const [buyer, seller] = [await hub.newTenant(), await hub.newTenant()];
  const [first, second] = [await startTopUp(buyer, 20), await startTopUp(buyer, 10)];
  for (const { url } of [first, second]) stripe.pay(url);
  stripe.dispute(second.url);
  await stripe.deliver(hub.url);
  bodyOf(await hub.operator.post(`/top-ups/${first.id}/refund`, { amount: 1 }));
  stripe.onboard(bodyOf(await seller.post('/payout-account', { country: 'TH', email: 'seller@example.com' })).url);
  bodyOf(await hire(buyer, await listAt(seller, agent, '5')));
  await becomes(seller, `/payouts/${bodyOf(await seller.post('/payouts', { currency: 'USD' })).payout_id}`, {
    status: 'paid',
  });
  await stripe.deliver(hub.url);
  bodyOf(await hub.operator.post('/admin/stripe/reconcile'));
  bodyOf(await hub.operator.get('/admin/stripe/checkup'));
  await eventually(() => stripe.requests.some(({ path }) => path.includes('balance_transactions')));
  return stripe.requests;
}

test("stripe-mock takes each of the hub's requests", { timeout: 600_000 }, async () => {
  const folder = await cached('stripe-mock', MOCK, (draft) => run('env', [`GOBIN=${draft}`, 'go', 'install', MOCK]));
  const mock = spawn(join(folder, 'stripe-mock'), ['-http-addr', '127.0.0.1:0']);
  onTestFinished(async () => {
    await endProcess(mock, 'SIGKILL');
  });
  const [{ match }, requests] = await Promise.all([waitForOutput(mock, /HTTP at address: (\S+)\n/), requestsOfAHub()]);
  async function refusalOf({ httpMethod: method, path, text }: RecordedRequest) {
    const headers = { authorization: 'Bearer sk_test_123', 'content-type': 'application/x-www-form-urlencoded' };
    const response = await fetch(`http://${match[1]}${path}`, { method, headers, ...(text && { body: text }) });
    const answer = await response.text();
    return response.ok ? [] : [`${method} ${path}: ${answer}`];
  }

  expect((await Promise.all(requests.map(refusalOf))).flat()).toEqual([]);
  const read =
    'account accounts accounts/{id} balance balance_transactions checkout/sessions checkout/sessions/{id} disputes payment_intents/{id} refunds transfers transfers/{id} webhook_endpoints';
  const written = 'account_links accounts checkout/sessions refunds transfers';
  const routes = (method: string, names: string) => names.split(' ').map((name) => `${method} /v1/${name}`);
  expect(new Set(requests.map(routeOf))).toEqual(new Set([...routes('GET', read), ...routes('POST', written)]));
  const checkout = requests.find(({ httpMethod }) => httpMethod === 'POST')!;
  expect(await refusalOf({ ...checkout, text: checkout.text.replace('managed_payments', 'managed') })).toHaveLength(1);
});
