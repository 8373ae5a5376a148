/** What depends on the operator's Stripe account, and on the terms that the operator sets. */
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { openTerminal } from '../support/cli.ts';
import { bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';
import {
  becomes,
  expectRefusal,
  expectSoundBooks,
  hire,
  listAt,
  onboard,
  startTopUp,
  walletOf,
} from '../support/money.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';

let hub: TestHub;
let agent: TestAgent;
let stripe: FakeStripe;

beforeAll(async () => {
  [stripe, agent] = await Promise.all([startStripe(), startAgent()]);
  const terms = { HUB_TOP_UP_MINIMUM: '5', HUB_TOP_UP_FEE_BPS: '300', HUB_TOP_UP_FEE_FIXED: '0.35' };
  hub = await startTestHub({ ...stripe.env, ...terms, HUB_PAYOUT_DELAY_DAYS: '0' });
});
afterEach(async () => {
  Object.assign(stripe, { isNewPlatform: false, isLive: false, forbidden: undefined, balance: { card: 10 ** 12 } });
  await stripe.deliver(hub.url);
  await expectSoundBooks(hub);
});
afterAll(() => Promise.all([hub.close(), agent.close(), stripe.close()]));

async function toppedUp(amount: string) {
  const tenant = await hub.newTenant();
  const topUp = await startTopUp(tenant, amount);
  stripe.pay(topUp.url);
  await stripe.deliver(hub.url);
  return { tenant, ...topUp };
}

const sheetBecomes = (figures: object) => becomes(hub.operator, '/admin/balances', { items: [figures] });

describe("the hub's fee and Stripe's", () => {
  test('are both booked, and leave the margin; the fee is shown first, and is no part of the volume', async () => {
    expect(bodyOf(await hub.anonymous.get('/hub')).top_up).toEqual({
      minimum: '5.00',
      fee_bps: 300,
      fee_fixed: '0.35',
    });
    const { tenant, id, url } = await toppedUp('10.01');
    expect(stripe.session(url).amount_total).toBe(1067);
    expect(bodyOf(await tenant.get(`/top-ups/${id}`))).toMatchObject({ amount: '10.01', fee: '0.66' });
    expect(bodyOf(await tenant.get('/statement')).items).toMatchObject([{ amount: '10.01', fee: '0.66' }]);
    await sheetBecomes({ cash: '10.67', owed: '10.01', fees: '0.66', stripe_fees: '0.61', margin: '0.05' });
    expect(bodyOf(await hub.operator.get('/admin/volume')).total).toMatchObject({ volume: '0.00', fees: '0.66' });

    stripe.chargeAccountFee(200);
    for (let run = 0; run < 2; run++) bodyOf(await hub.operator.post('/admin/stripe/reconcile'));
    await sheetBecomes({ stripe_fees: '2.61', margin: '-1.95' });
  });

  test('a refund of the whole payment returns the fee too, and leaves no debt', async () => {
    const { tenant, url } = await toppedUp('10');
    stripe.refund(url, 600);
    await stripe.deliver(hub.url);
    const rest = stripe.refund(url, 465);
    await stripe.deliver(hub.url);
    expect(await walletOf(tenant)).toMatchObject({ available: '0.00', debt: '0.00' });
    await sheetBecomes({ fees: '0.66' });
    stripe.failRefund(rest);
    await stripe.deliver(hub.url);
    expect((await walletOf(tenant)).available).toBe('4.00');
    await sheetBecomes({ fees: '1.31' });
  });

  test('a dispute that was won takes the money again when its appeal is lost', async () => {
    const { tenant, url } = await toppedUp('10');
    const dispute = stripe.dispute(url);
    for (const [status, available] of [
      ['needs_response', '0.00'],
      ['won', '10.00'],
      ['appeal_under_review', '0.00'],
      ['lost', '0.00'],
    ]) {
      stripe.updateDispute(dispute, status!);
      await Promise.all([stripe.deliver(hub.url), stripe.deliver(hub.url)]);
      expect(await walletOf(tenant)).toMatchObject({ available, debt: '0.00' });
    }
    await sheetBecomes({ stripe_fees: '18.83' });
  });
});

test('a top-up is refused below the minimum, and in a currency that Stripe would convert', async () => {
  const tenant = await hub.newTenant();
  const refusals = {
    'amount: The smallest top-up is 5.00 USD.': ['4.99', 'USD'],
    'currency: This hub takes top-ups in USD.': ['10', 'EUR'],
  };
  for (const [detail, [amount, currency]] of Object.entries(refusals)) {
    expectRefusal(await tenant.post('/top-ups', { amount, currency }), 422, 'validation_failed', { detail });
  }
});

describe("a seller's account", () => {
  test('gets the agreement of its country, and can be replaced', async () => {
    const tenant = await hub.newTenant();
    for (const country of ['TH', 'DE', 'US']) {
      stripe.onboard(bodyOf(await tenant.post('/payout-account', { country })).url);
      expect(stripe.accounts().at(-1)).toMatchObject({ country });
      expect((await tenant.delete('/payout-account')).status).toBe(204);
      expect(bodyOf(await tenant.get('/billing')).payout_account).toBe('none');
    }
  });

  test('that an older platform opened goes on working once the platform opens only new ones', async () => {
    const [older, newer] = [await hub.newTenant(), await hub.newTenant()];
    bodyOf(await older.post('/payout-account', {}));
    stripe.isNewPlatform = true;
    await onboard(older, stripe);
    expectRefusal(await newer.post('/payout-account', {}), 422, 'validation_failed', { errors: [{ path: 'email' }] });
    stripe.onboard(bodyOf(await newer.post('/payout-account', { email: 'seller@example.com' })).url);
    for (const tenant of [older, newer]) expect(bodyOf(await tenant.get('/billing')).payout_account).toBe('ready');
  });

  test('is paid from the part of the balance that has the money', async () => {
    const tenant = await hub.newTenant();
    await onboard(tenant, stripe);
    bodyOf(await hire(await hub.newTenant({ credit: 4 }), await listAt(tenant, agent, '4')));
    stripe.balance = { card: 100, bank_account: 1000 };
    await becomes(tenant, `/payouts/${bodyOf(await tenant.post('/payouts', { currency: 'USD' })).payout_id}`, {
      status: 'paid',
    });
    expect(stripe.transfers()).toMatchObject([{ amount: 390 }]);
  });
});

describe('the checkup', () => {
  const checkup = async ({ operator }: Pick<TestHub, 'operator'> = hub) => {
    const { findings } = bodyOf(await operator.get('/admin/stripe/checkup'));
    return Object.fromEntries(
      findings.filter(({ status }: any) => status !== 'ok').map(({ check, why }: any) => [check, why.code]),
    );
  };

  test('names each problem of the account, until it is cured', async () => {
    Object.assign(stripe, { isLive: true, currencies: ['eur'], balance: { card: 1 } });
    const margin = 'stripe_fees_exceed';
    expect(await checkup()).toEqual({
      webhook: 'stripe_webhook_missing',
      payouts: 'stripe_payouts_automatic',
      currencies: 'stripe_currency_lacking',
      balance: 'stripe_balance_short',
      margin,
    });
    const endpoint = { url: `${hub.url}/a2a/v1/stripe/events`, status: 'enabled', enabled_events: ['charge.refunded'] };
    Object.assign(stripe, {
      currencies: ['usd'],
      balance: { card: 10 ** 6 },
      payoutInterval: 'manual',
      endpoints: [endpoint],
    });
    expect(await checkup()).toEqual({ webhook: 'stripe_events_missing', margin });
    endpoint.enabled_events = ['*'];
    stripe.forbidden = /^accounts/;
    expect(await checkup()).toEqual({ connect: 'stripe_check_refused', margin });
  });

  test('finds a wrong key, which is a lasting fault that leaves billing readable', async () => {
    const tenant = await hub.newTenant();
    await onboard(tenant, stripe);
    bodyOf(await tenant.get('/billing'));
    const wrong = await hub.startAnother(
      { STRIPE_SECRET_KEY: 'sk_test_wrong', HUB_LOG_LEVEL: 'silent' },
      { worker: false },
    );
    const client = wrong.client(tenant.apiKey);
    expect(await checkup(wrong)).toEqual({ key: 'stripe_key_wrong' });
    expectRefusal(await client.post('/top-ups', { amount: 5, currency: 'USD' }), 409, 'not_configured');
    expect(bodyOf(await client.get('/billing'))).toMatchObject({
      payout_account: 'ready',
      stripe_problem_why: { code: 'stripe_locked_out' },
    });
    await wrong.close();
  });
});

test('a seller whose account was deleted at Stripe is told so, and starts over', async () => {
  const seller = await hub.newTenant();
  await onboard(seller, stripe);
  stripe.deleteAccount(stripe.accounts().at(-1)!.id);
  expect(bodyOf(await seller.get('/billing')).stripe_problem_why.code).toBe('payout_account_gone');
  for (const path of ['/payouts', '/payout-account']) {
    expectRefusal(await seller.post(path, { currency: path === '/payouts' ? 'USD' : undefined }), 409, 'invalid_state');
  }
  bodyOf(await seller.delete('/payout-account'));
  await onboard(seller, stripe);
  expect(bodyOf(await seller.get('/billing')).payout_account).toBe('ready');
});

test('the command checks a new account, and goes through its four steps, but never with a live key', async () => {
  const terminal = await openTerminal({ A2A_HUB_URL: hub.url, HUB_OPERATOR_KEY: hub.hub.settings.HUB_OPERATOR_KEY });
  const args = ['stripe-test', '--email', 'seller@example.com'];
  Object.assign(stripe, { isNewPlatform: true, isLive: true });
  const [doctor, refused] = await Promise.all([terminal.run(['doctor', '--operator']), terminal.run(args)]);
  expect(doctor.stdout).toMatch(/warning +Stripe margin +Stripe has charged/);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('live key') });

  stripe.isLive = false;
  const { match, output } = await terminal.start(args, /at (\S+\/pay\/\S+)\n/);
  stripe.pay(match[1]!);
  await stripe.deliver(hub.url);
  stripe.onboard(await eventually(() => /\S+\/onboard\/\S+(?=\n)/.exec(output())?.[0] ?? null));
  await eventually(() => expect(output()).toMatch(/paid 4.87 USD.*All four steps worked/s));
  await terminal.close();
});

test("one tenant cannot use up the calls that Stripe allows the hub's account", async () => {
  const limited = await startTestHub({ ...stripe.env, HUB_RATE_LIMIT: '6000' }, { worker: false });
  onTestFinished(() => limited.close());
  const [greedy, other] = [await limited.newTenant(), await limited.newTenant()];
  const topUp = (tenant = greedy) => tenant.post('/top-ups', { amount: '10', currency: 'USD' });
  for (let count = 0; count < 100; count++) expect((await topUp()).status).toBe(201);
  for (let count = 100; count < 120; count++) expectRefusal(await topUp(), 422, 'limit_reached');
  expectRefusal(await topUp(), 429, 'rate_limited');
  expect((await topUp(other)).status).toBe(201);
});
