import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { bodyOf, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { becomes, expectRefusal, expectSoundBooks, hire, listAt, walletOf } from '../support/money.ts';

const DAY_MS = 86_400_000;

let hub: TestHub;
let agent: TestAgent;
let seller: TestTenant;
let agentId: string;

beforeAll(async () => {
  hub = await startTestHub();
  agent = await startAgent(({ params: { input } }) =>
    input === 'fail'
      ? { status: 'failed', message: 'No.' }
      : { status: 'completed', output: 'x'.repeat(200), usage: { tokens: 100 } },
  );
  // Noon on the first of a month, so that no test meets the end of a day or a month by chance.
  const now = hub.clock.now();
  hub.clock.advance(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1, 1, 12) - now.getTime());
  seller = await hub.newTenant();
  agentId = await listAt(seller, agent, '1.00', 'per_task', { skills: ['echo', 'shout'] });
});
afterAll(async () => {
  await expectSoundBooks(hub).finally(() => Promise.all([hub.close(), agent.close()]));
});

async function keyWith(limits: object, credit = 100) {
  const tenant = await hub.newTenant({ credit });
  const { api_key: apiKey, key_id: keyId } = bodyOf(await tenant.post('/keys', { name: 'Agent', limits }));
  return { tenant, key: hub.client(apiKey), keyId };
}

describe("a key's limits", () => {
  const expectLimit = (response: any, limit: string) => expectRefusal(response, 402, 'spend_limit_reached', { limit });

  test('thirty sends at once against a day that allows seven admit seven', async () => {
    const { tenant, key } = await keyWith({ per_day: 7 });
    const answers = await Promise.all(Array.from({ length: 30 }, () => hire(key, agentId)));
    const refused = answers.filter(({ status }) => status !== 201);
    expect(refused).toHaveLength(23);
    for (const answer of refused) expectLimit(answer, 'per_day');
    expect((await walletOf(tenant)).available).toBe('93.00');
    expect((await hire(tenant, agentId)).status).toBe(201);
  });

  test('a limit counts what the key spent before it was set, and starts afresh with the day or the month', async () => {
    const { tenant, key, keyId } = await keyWith({});
    bodyOf(await hire(key, agentId));
    bodyOf(await hire(key, agentId));
    bodyOf(await tenant.patch(`/keys/${keyId}`, { limits: { per_day: 2, per_month: 3 } }));
    expectLimit(await hire(key, agentId), 'per_day');
    hub.clock.advance(DAY_MS);
    bodyOf(await hire(key, agentId));
    expectLimit(await hire(key, agentId), 'per_month');
    hub.clock.advance(31 * DAY_MS);
    expect((await hire(key, agentId)).status).toBe(201);
  });

  test('a key with limits cannot take earnings out', async () => {
    const { key } = await keyWith({ per_day: 7 });
    for (const [path, body] of [
      ['/payout-account', {}],
      ['/payouts', { currency: 'USD' }],
    ] as const)
      expectRefusal(await key.post(path, body), 403, 'forbidden', { detail: expect.stringContaining('limits') });
  });

  test('what is not charged is given back to the limit', async () => {
    const { key } = await keyWith({ per_day: 1.1 });
    const metered = await listAt(seller, agent, '0.001', 'per_token');
    expect(bodyOf(await hire(key, agentId, { input: 'fail' })).status).toBe('failed');
    expect(bodyOf(await hire(key, metered, { budget: 1.1 })).settlement.amount).toBe('0.10');
    bodyOf(await hire(key, agentId));
    expectLimit(await hire(key, metered, { budget: 0.01 }), 'per_day');
  });

  test('one task, the currency, the agents and the skills', async () => {
    const other = await listAt(seller, agent, '0', 'per_task', { skills: ['echo'] });
    expectLimit(await hire((await keyWith({ per_task: 0.99 })).key, agentId), 'per_task');
    expectLimit(await hire((await keyWith({ per_day: 50, currency: 'EUR' })).key, agentId), 'currency');
    const { key } = await keyWith({ per_task: 1, allowed_agents: [agentId], allowed_skills: [' Shout'] });
    expectLimit(await hire(key, other), 'allowed_agents');
    expectLimit(await hire(key, agentId), 'allowed_skills');
    expect((await hire(key, agentId, { type: 'shout' })).status).toBe(201);
  });
});

describe('subscriptions', () => {
  async function subscribed(limits = {}, credit = 100) {
    const [owner, payer] = [await hub.newTenant(), await keyWith(limits, credit)];
    const id = await listAt(owner, agent, '30', 'subscription');
    const subscription = bodyOf(await payer.key.post(`/agents/${id}/subscriptions`, { budget: 35 }));
    return { ...payer, owner, id, subscription, path: `/subscriptions/${subscription.subscription_id}` };
  }
  const priceAt = (rate: string, model = 'subscription') => ({ pricing: { model, rate, currency: 'USD' } });

  test('a period is paid once however often it is asked for, and its tasks cost nothing more', async () => {
    const tenant = await hub.newTenant({ credit: 100 });
    const id = await listAt(seller, agent, '30', 'subscription');
    const subscribe = (body: object) => tenant.post(`/agents/${id}/subscriptions`, body);
    expectRefusal(await hire(tenant, id), 402, 'subscription_required');
    expectRefusal(await subscribe({}), 422, 'budget_too_low');
    expectRefusal(await subscribe({ budget: { amount: 99, currency: 'EUR' } }), 422, 'budget_too_low');
    expectRefusal(await tenant.post(`/agents/${agentId}/subscriptions`, { budget: 30 }), 409, 'conflict');

    const answers = await Promise.all(Array.from({ length: 5 }, () => subscribe({ budget: 30 })));
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 200, 200, 200, 201]);
    const { subscription_id, settlement_id } = answers[0]!.body;
    expect(bodyOf(await tenant.get(`/settlements/${settlement_id}`))).toMatchObject({
      task_id: null,
      status: 'held',
      amount: '30.00',
    });
    const free = { status: 'settled', amount: '0.00', subscription_id };
    expect(bodyOf(await hire(tenant, id, { acceptance: 'review' })).settlement).toMatchObject(free);
    bodyOf(await seller.patch(`/agents/${id}`, priceAt('5', 'per_task')));
    expect(bodyOf(await hire(tenant, id)).settlement).toMatchObject(free);
    expect(await walletOf(tenant)).toMatchObject({ available: '70.00', held: '30.00' });
    expect(bodyOf(await seller.get('/subscriptions?role=executor')).items).toMatchObject([
      { subscription_id, budget: null },
    ]);
  });

  test('one that the wallet or the key cannot pay leaves nothing behind', async () => {
    const id = await listAt(seller, agent, '30', 'subscription');
    for (const [limits, credit, code] of [
      [{}, 29, 'insufficient_funds'],
      [{ per_month: 29 }, 99, 'spend_limit_reached'],
    ] as const) {
      const { key } = await keyWith(limits, credit);
      expectRefusal(await key.post(`/agents/${id}/subscriptions`, { budget: 30 }), 402, code);
      expect(bodyOf(await key.get('/subscriptions')).items).toEqual([]);
      expect((await walletOf(key)).held).toBe('0.00');
    }
  });

  test('it renews at the new price with no gap, and days on which the agent was paused are refunded', async () => {
    const { tenant, owner, id, path, subscription } = await subscribed();
    hub.clock.advance(3.5 * DAY_MS);
    bodyOf(await owner.patch(`/agents/${id}`, { status: 'paused' }));
    hub.clock.advance(2 * DAY_MS);
    bodyOf(await owner.patch(`/agents/${id}`, { status: 'active', ...priceAt('35') }));
    hub.clock.advance(24.5 * DAY_MS);
    expect((await hire(tenant, id)).status).toBe(201);
    await becomes(tenant, path, { status: 'active', price: '35.00', period_start: subscription.period_end });
    const first = bodyOf(await tenant.get(`/settlements/${subscription.settlement_id}`));
    expect(first).toMatchObject({ status: 'settled', amount: '27.00', fee: '0.675', receipt: expect.any(String) });
    expect(await walletOf(tenant)).toMatchObject({ available: '38.00', held: '35.00' });
    expect((await walletOf(owner)).earned).toBe('26.325');
  });

  test('it ends in a state that says why, and the last period is still paid', async () => {
    const ends = {
      canceled: await subscribed(),
      insufficient_funds: await subscribed({}, 59),
      over_budget: await subscribed(),
      pricing_changed: await subscribed(),
      spend_limit_reached: await subscribed(),
      key_revoked: await subscribed(),
    };
    const {
      canceled,
      over_budget: dear,
      pricing_changed: changed,
      spend_limit_reached: limited,
      key_revoked: revoked,
    } = ends;
    expect((await canceled.owner.post(`${canceled.path}/cancel`)).status).toBe(404);
    expect(bodyOf(await canceled.key.post(`${canceled.path}/cancel`))).toMatchObject({
      status: 'active',
      renews: false,
    });
    expect((await hire(canceled.key, canceled.id)).status).toBe(201);
    bodyOf(await dear.owner.patch(`/agents/${dear.id}`, priceAt('35.01')));
    bodyOf(await changed.owner.patch(`/agents/${changed.id}`, priceAt('1', 'per_task')));
    bodyOf(await limited.tenant.patch(`/keys/${limited.keyId}`, { limits: { per_day: 10 } }));
    bodyOf(await revoked.tenant.delete(`/keys/${revoked.keyId}`));
    hub.clock.advance(30 * DAY_MS);

    for (const [reason, { tenant, owner, path }] of Object.entries(ends)) {
      const lapse =
        reason === 'canceled' ? { status: reason, lapse_reason: null } : { status: 'lapsed', lapse_reason: reason };
      await becomes(tenant, path, lapse);
      expect([(await walletOf(tenant)).held, (await walletOf(owner)).earned]).toEqual(['0.00', '29.25']);
    }
    expectRefusal(await hire(canceled.key, canceled.id), 402, 'subscription_required');
    expectRefusal(await canceled.key.patch(canceled.path, { renews: true }), 409, 'invalid_state');
    expect((await canceled.key.post(`/agents/${canceled.id}/subscriptions`, { budget: 30 })).status).toBe(201);
  });

  test("a key that takes back a cancellation renews within its own limits, and not another key's", async () => {
    const { tenant, path } = await subscribed();
    const small = hub.client(bodyOf(await tenant.post('/keys', { name: 'Small', limits: { per_day: 1 } })).api_key);
    bodyOf(await tenant.post(`${path}/cancel`));
    expect(bodyOf(await small.patch(path, { renews: true })).renews).toBe(true);
    hub.clock.advance(30 * DAY_MS);
    await becomes(tenant, path, { lapse_reason: 'spend_limit_reached' });
  });
});
