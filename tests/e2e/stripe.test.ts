import { sendPayout } from '../../packages/core/src/payments/stripe/send-payout.ts';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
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

const DAY_MS = 86_400_000;

let hub: TestHub;
let agent: TestAgent;
let stripe: FakeStripe;

beforeAll(async () => {
  [stripe, agent] = await Promise.all([startStripe(), startAgent()]);
  hub = await startTestHub({ ...stripe.env, HUB_FEE_BPS: '0' });
  stripe.pageSize = 3;
  stripe.currencies.push('jpy', 'isk', 'ugx', 'huf', 'kwd');
});
afterEach(async () => {
  Object.assign(stripe, { intercept: undefined, outOfFunds: false });
  await stripe.deliver(hub.url);
  await expectSoundBooks(hub);
});
afterAll(() => Promise.all([hub.close(), agent.close(), stripe.close()]));

async function toppedUp(amount: number, tenant?: TestTenant) {
  tenant ??= await hub.newTenant();
  const topUp = await startTopUp(tenant, amount);
  stripe.pay(topUp.url);
  await stripe.deliver(hub.url);
  return { tenant, ...topUp };
}

/** A tenant that has finished onboarding and has just earned this much. */
async function earner(amount: string) {
  const tenant = await hub.newTenant();
  await onboard(tenant, stripe);
  const agentId = await listAt(tenant, agent, amount);
  bodyOf(await hire(await hub.newTenant({ credit: amount }), agentId));
  return tenant;
}

async function askPayout(tenant: TestTenant, amount?: string) {
  const id: string = bodyOf(await tenant.post('/payouts', { currency: 'USD', amount })).payout_id;
  return { id, path: `/payouts/${id}` };
}

describe('top-ups', () => {
  test('an event that comes many times, late or forged credits once', async () => {
    const tenant = await hub.newTenant();
    const { id, url } = await startTopUp(tenant, '12.34');
    const unpaid = {
      type: 'checkout.session.completed',
      data: { object: { ...stripe.session(url), payment_status: 'paid' } },
    };
    expect(await stripe.send(hub.url, unpaid, { secret: 'whsec_other' })).toBe(400);
    expect(await stripe.send(hub.url, unpaid, { timestamp: 1_000_000 })).toBe(400);
    expect((await hub.anonymous.post('/stripe/events', unpaid)).status).toBe(400);
    expect(await stripe.send(hub.url, unpaid)).toBe(200);
    expect(await walletOf(tenant)).toBeUndefined();

    stripe.pay(url);
    const statuses = await Promise.all(Array.from({ length: 6 }, () => stripe.send(hub.url, stripe.events[0])));
    expect(statuses).toEqual(Array(6).fill(200));
    await stripe.send(hub.url, { ...unpaid, type: 'checkout.session.expired' });
    expect(bodyOf(await tenant.get(`/top-ups/${id}`))).toMatchObject({ status: 'paid', checkout_url: null });
    expect(await walletOf(tenant)).toMatchObject({ available: '12.34', paid_in: '12.34' });
  });

  test('a bank debit counts once it has cleared, and a failed or expired checkout never', async () => {
    const tenant = await hub.newTenant();
    const [cleared, failed, expired] = [
      await startTopUp(tenant, 1),
      await startTopUp(tenant, 2),
      await startTopUp(tenant, 4),
    ];
    for (const { url } of [cleared, failed]) stripe.pay(url, { delayed: true });
    await stripe.deliver(hub.url);
    expect(await walletOf(tenant)).toBeUndefined();
    stripe.clear(cleared.url, 'succeeded');
    stripe.clear(failed.url, 'failed');
    stripe.expire(expired.url);
    await stripe.deliver(hub.url);
    expect(bodyOf(await tenant.get('/top-ups')).items.map((item: any) => item.status)).toEqual([
      'expired',
      'failed',
      'paid',
    ]);
    expect((await walletOf(tenant)).available).toBe('1.00');
  });

  test('a payment whose event never comes is credited all the same', async () => {
    const tenant = await hub.newTenant();
    const { id, url } = await startTopUp(tenant, 3);
    stripe.pay(url);
    hub.clock.advance(6 * 60_000);
    await becomes(tenant, `/top-ups/${id}`, { status: 'paid' });
    expect((await walletOf(tenant)).available).toBe('3.00');
  });

  test.each([
    ['JPY', '500.00', 500],
    ['ISK', '500.00', 50_000],
    ['UGX', '500.00', 50_000],
    ['HUF', '500.50', 50_050],
    ['KWD', '5.12', 5120],
  ])('%s %s is %i at Stripe', async (currency, amount, atStripe) => {
    const tenant = await hub.newTenant();
    const { url } = await startTopUp(tenant, amount, currency);
    expect(stripe.session(url).amount_total).toBe(atStripe);
    stripe.pay(url);
    await stripe.deliver(hub.url);
    expect((await walletOf(tenant, currency)).available).toBe(amount);
  });

  test('what Stripe cannot take is refused with the reason, and an outage is a 503', async () => {
    const tenant = await hub.newTenant();
    const topUp = (amount: string, currency = 'USD') => tenant.post('/top-ups', { amount, currency });
    expectRefusal(await topUp('100.5', 'JPY'), 422, 'validation_failed', {
      detail: 'amount: Use a multiple of 1.00 JPY.',
    });
    expectRefusal(await topUp('0.10'), 422, 'validation_failed', {
      detail: expect.stringContaining('at least 50 cents'),
    });
    stripe.intercept = () => 'fail';
    expectRefusal(await topUp('5'), 503, 'provider_unavailable');
    expect(bodyOf(await tenant.get('/top-ups')).items).toEqual([]);
  });
});

describe('refunds and chargebacks', () => {
  test('a refund that is heard of before its payment is booked once, and returns if it fails', async () => {
    const tenant = await hub.newTenant();
    const { url } = await startTopUp(tenant, 10);
    stripe.pay(url);
    const refund = stripe.refund(url, 400);
    await stripe.send(hub.url, stripe.events.at(-1));
    expect((await walletOf(tenant)).available).toBe('6.00');
    stripe.failRefund(refund);
    stripe.events.reverse();
    await stripe.deliver(hub.url);
    expect((await walletOf(tenant)).available).toBe('10.00');
  });

  test('the operator refunds what is unspent, and no more', async () => {
    const { tenant, id } = await toppedUp(10);
    await hire(tenant, await listAt(await hub.newTenant(), agent, '3'));
    const refund = (body: object) => hub.operator.post(`/top-ups/${id}/refund`, body);
    expectRefusal(await refund({}), 402, 'insufficient_funds', { available: '7.00' });
    expect(bodyOf(await refund({ amount: 7 })).refunded).toBe('7.00');
    expectRefusal(await refund({ amount: 4 }), 422, 'validation_failed');
    await stripe.deliver(hub.url);
    expect(await walletOf(tenant)).toMatchObject({ available: '0.00', debt: '0.00' });
  });

  test('a chargeback of spent money is a debt, which stops spending until later money repays it', async () => {
    const { tenant, url, id } = await toppedUp(10);
    const dear = await listAt(await hub.newTenant(), agent, '9');
    const cheap = await listAt(await hub.newTenant(), agent, '1');
    await hire(tenant, dear);
    await hub.operator.post(`/tenants/${tenant.tenantId}/credits`, { amount: 5, currency: 'USD', promotional: true });
    const dispute = stripe.dispute(url, 'warning_needs_response');
    await stripe.deliver(hub.url);
    expect((await walletOf(tenant)).available).toBe('6.00');
    stripe.updateDispute(dispute, 'needs_response');
    await stripe.deliver(hub.url);
    expect(await walletOf(tenant)).toMatchObject({ available: '0.00', promotional: '5.00', debt: '9.00' });
    expect(bodyOf(await tenant.get(`/top-ups/${id}`)).charged_back).toBe('10.00');
    expectRefusal(await hire(tenant, cheap), 402, 'insufficient_funds', { available: '0.00' });

    await hire(await hub.newTenant({ credit: 4 }), await listAt(tenant, agent, '4'));
    await becomes(tenant, '/wallets', { items: [{ debt: '5.00', earned: '0.00' }] });
    await toppedUp(6, tenant);
    expect(await walletOf(tenant)).toMatchObject({ available: '6.00', debt: '0.00' });
    expect((await hire(tenant, cheap)).status).toBe(201);

    stripe.updateDispute(dispute, 'won');
    await Promise.all([stripe.deliver(hub.url), stripe.deliver(hub.url)]);
    expect((await walletOf(tenant)).available).toBe('15.00');
  });
});

describe('payouts', () => {
  test('earnings wait seven days and for onboarding, leave once, and keep what is below a cent', async () => {
    const newcomer = await hub.newTenant({ credit: 5 });
    await newcomer.post('/payout-account', { country: 'us' });
    expect(bodyOf(await newcomer.get('/billing')).payout_account).toBe('onboarding');
    expectRefusal(await newcomer.post('/payouts', { currency: 'USD' }), 409, 'invalid_state');
    await onboard(newcomer, stripe);

    const tenant = await earner('10.005');
    hub.clock.advance(6.9 * DAY_MS);
    expect(bodyOf(await tenant.get('/billing')).earnings).toEqual([
      { currency: 'USD', withdrawable: '0.00', waiting: '10.005' },
    ]);
    expectRefusal(await tenant.post('/payouts', { currency: 'USD' }), 402, 'insufficient_funds');
    hub.clock.advance(0.1 * DAY_MS);
    expectRefusal(await newcomer.post('/payouts', { currency: 'USD', amount: 5 }), 402, 'insufficient_funds');
    const answers = await Promise.all(Array.from({ length: 5 }, () => tenant.post('/payouts', { currency: 'USD' })));
    expect(answers.filter(({ status }) => status === 402)).toHaveLength(4);
    const { payout_id: id } = answers.find(({ status }) => status === 201)!.body;
    const { reference } = await becomes(tenant, `/payouts/${id}`, { status: 'paid', amount: '10.00' });
    expect(stripe.transfers(id)).toMatchObject([{ id: reference, amount: 1000, currency: 'usd' }]);
    expect((await walletOf(tenant)).available).toBe('0.005');

    stripe.reverseTransfer(reference, 300);
    stripe.reverseTransfer(reference, 700);
    stripe.events.reverse();
    await stripe.deliver(hub.url);
    expect(bodyOf(await tenant.get(`/payouts/${id}`))).toMatchObject({ status: 'reversed', reversed: '10.00' });
    expect((await walletOf(tenant)).earned).toBe('10.005');
  });

  test('one that Stripe refuses returns to the wallet', async () => {
    const tenant = await earner('5');
    hub.clock.advance(7 * DAY_MS);
    stripe.outOfFunds = true;
    await becomes(tenant, (await askPayout(tenant)).path, {
      status: 'failed',
      failure: expect.stringContaining('balance_insufficient'),
    });
    expect((await walletOf(tenant)).earned).toBe('5.00');
  });

  test('a crash between calling Stripe and recording its answer pays once, even after Stripe forgot the key', async () => {
    const tenant = await earner('5');
    hub.clock.advance(7 * DAY_MS);
    const before = stripe.transfers().length;
    stripe.intercept = ({ httpMethod }) => {
      if (httpMethod === 'POST') return 'lose';
      return stripe.transfers().length > before ? 'fail' : undefined;
    };
    const { id, path } = await askPayout(tenant);
    await eventually(
      async () => (await hub.hub.db.outbox.count({ where: { subject_id: id, failures: { gt: 0 } } })) > 0,
    );
    expect(bodyOf(await tenant.get(path)).status).toBe('pending');
    await expectSoundBooks(hub);

    stripe.forgetIdempotencyKeys();
    stripe.intercept = undefined;
    hub.clock.advance(2 * DAY_MS);
    await becomes(tenant, path, { status: 'paid' });
    expect(stripe.transfers(id)).toHaveLength(1);
    expect((await walletOf(tenant)).available).toBe('0.00');
  });

  test('workers that run one payout at the same time pay once', async () => {
    const tenant = await earner('5');
    hub.clock.advance(7 * DAY_MS);
    let creating = 0;
    stripe.intercept = async ({ httpMethod }) => {
      if (httpMethod === 'POST' && ++creating < 3) await eventually(() => creating >= 3);
    };
    const { id, path } = await askPayout(tenant);
    await Promise.all([sendPayout(hub.hub, id), sendPayout(hub.hub, id)]);
    await becomes(tenant, path, { status: 'paid' });
    expect(stripe.transfers(id)).toHaveLength(1);
  });
});
