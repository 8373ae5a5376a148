import { hash } from 'node:crypto';
import { createLocalJWKSet, jwtVerify } from 'jose';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { bodyOf, startTestHub, type TestHub, type TestResponse, type TestTenant } from '../support/hub.ts';
import { approve, delegate, newSigner, type Signer } from '../support/mandates.ts';
import { expectRefusal, expectSoundBooks, listAt, walletOf } from '../support/money.ts';

const DAY_MS = 86_400_000;
const onDemand = { type: 'payment.agent_recurrence', frequency: 'ON_DEMAND' };

let hub: TestHub;
let agent: TestAgent;
let seller: TestTenant;
let buyer: TestTenant;
let surface: Signer;
let agentId: string;

beforeAll(async () => {
  hub = await startTestHub();
  agent = await startAgent(({ params }) =>
    params.input === 'fail'
      ? { status: 'failed', message: 'No.' }
      : { status: 'completed', output: 'done', usage: { tokens: 2 } },
  );
  [seller, buyer, surface] = [await hub.newTenant(), await hub.newTenant({ credit: 100 }), await newSigner('phone')];
  agentId = await listAt(seller, agent, '1.00', 'per_task', { skills: ['echo', 'shout'] });
  bodyOf(await buyer.post('/mandate-keys', { name: 'Phone', jwk: surface.jwk }));
});
afterAll(async () => {
  await expectSoundBooks(hub).finally(() => Promise.all([hub.close(), agent.close()]));
});

const quote = async (terms = {}, tenant = buyer) =>
  bodyOf(await tenant.post('/tasks/quote', { type: 'echo', agent_id: agentId, ...terms })).checkout;
const send = (mandate: object, terms = {}, tenant = buyer) =>
  tenant.post('/tasks/send?wait=30', { input: 'hello', acceptance: 'instant', mandate, ...terms });
const settlementOf = async (sent: TestResponse, tenant = buyer) =>
  bodyOf(await tenant.get(`/settlements/${bodyOf(sent).settlement.settlement_id}`));

function expectRefused(response: TestResponse, constraint: string, error = 'invalid_mandate') {
  expectRefusal(response, 402, 'mandate_refused', { constraint, error });
}

async function claimsOf(jwt: string) {
  const keys = createLocalJWKSet(bodyOf(await hub.anonymous.get(`${hub.url}/.well-known/jwks.json`)));
  return (await jwtVerify(jwt, keys, { issuer: hub.url })).payload;
}

test('a direct mandate pays once, stays with the settlement, and gets both receipts', async () => {
  const mandate = await approve(surface, await quote());
  const answers = await Promise.all([send(mandate), send(mandate), send(mandate)]);
  const [sent, ...replays] = answers.sort((a, b) => a.status - b.status);
  for (const replay of [...replays, await send(mandate)]) expectRefused(replay, 'nonce');

  const settlement = await settlementOf(sent!);
  expect(settlement).toMatchObject({
    status: 'settled',
    executor_id: agentId,
    mandate: { mode: 'direct', ...mandate },
  });
  expect(await claimsOf(settlement.payment_receipt)).toMatchObject({
    status: 'Success',
    reference: hash('sha256', mandate.payment.split('~')[0]!, 'base64url'),
    payment_id: settlement.settlement_id,
    captured_amount: '1.00',
  });
  expect(await claimsOf(settlement.mandate.checkout_receipt)).toMatchObject({
    status: 'Success',
    order_id: expect.any(String),
  });
  expect(await settlementOf(sent!, seller)).toMatchObject({ mandate: null, payment_receipt: null });
  expect(JSON.stringify([agent.calls, bodyOf(await seller.get(`/tasks/${sent!.body.task_id}`))])).not.toContain(
    mandate.payment,
  );
});

test.each([
  ['payment.budget', [onDemand, { type: 'payment.budget', currency: 'USD', max: 3.99 }]],
  ['payment.agent_recurrence', [{ ...onDemand, max_occurrences: 3 }]],
])('%s admits three of ten sends at once', async (constraint, constraints) => {
  const close = await delegate(surface, constraints);
  const mandates = await Promise.all(Array.from({ length: 10 }, async () => close(await quote())));
  const refused = (await Promise.all(mandates.map((mandate) => send(mandate)))).filter(({ status }) => status !== 201);
  expect(refused).toHaveLength(7);
  for (const answer of refused) expectRefused(answer, constraint);
  expect(await claimsOf(refused[0]!.body.payment_receipt)).toMatchObject({ status: 'Error', error: 'invalid_mandate' });
});

test('a refund, and the unspent part of a ceiling, return to the budget', async () => {
  const close = await delegate(surface, [onDemand, { type: 'payment.budget', currency: 'USD', max: 1.002 }]);
  const failed = await settlementOf(await send(await close(await quote()), { input: 'fail' }));
  expect(await claimsOf(failed.payment_receipt)).toMatchObject({ status: 'Error', captured_amount: '0.00' });
  const metered = await quote({ agent_id: await listAt(seller, agent, '0.001', 'per_token'), budget: '0.501' });
  expect(metered.payment_amount).toEqual({ amount: 51, currency: 'USD' });
  expect((await settlementOf(await send(await close(metered)))).amount).toBe('0.002');
  bodyOf(await send(await close(await quote())));
  expectRefused(await send(await close(await quote())), 'payment.budget');
});

test('without recurrence a mandate pays once, and a daily one once a day', async () => {
  const [once, daily] = [await delegate(surface, []), await delegate(surface, [{ ...onDemand, frequency: 'DAILY' }])];
  for (const close of [once, daily]) {
    const mandates = [await close(await quote()), await close(await quote())];
    const [first, second] = (await Promise.all(mandates.map((each) => send(each)))).sort((a, b) => a.status - b.status);
    expect(first!.status).toBe(201);
    expectRefused(second!, 'payment.agent_recurrence');
  }
  const stale = await approve(surface, await quote());
  hub.clock.advance(DAY_MS);
  expect((await send(await daily(await quote()))).status).toBe(201);
  expectRefused(await send(await once(await quote())), 'payment.agent_recurrence');
  expectRefused(await send(stale), 'checkout_jwt');
});

test.each<[string, string, object[], object?]>([
  ['payment.amount_range', 'invalid_mandate', [{ type: 'payment.amount_range', currency: 'USD', max: 99 }]],
  ['payment.allowed_payees', 'invalid_mandate', [{ type: 'payment.allowed_payees', allowed: [{ id: 'agt_other' }] }]],
  [
    'payment.allowed_payment_instruments',
    'invalid_mandate',
    [{ type: 'payment.allowed_payment_instruments', allowed: [] }],
  ],
  ['payment.allowed_pisps', 'invalid_mandate', [{ type: 'payment.allowed_pisps', allowed: [] }]],
  ['payment.execution_date', 'invalid_mandate', [{ type: 'payment.execution_date', not_after: '2020-01-01' }]],
  ['payment.weather', 'unresolved_constraint', [{ type: 'payment.weather' }]],
  ['payment.budget', 'unresolved_constraint', [{ type: 'payment.budget', currency: 'USD', max: 9, per: 'week' }]],
  ['payment.agent_recurrence', 'unresolved_constraint', [{ ...onDemand, frequency: 'HOURLY' }]],
  ['disclosure', 'unresolved_constraint', [{ '...': 'a-withheld-constraint' }]],
  ['disclosure', 'unresolved_constraint', [], { _sd: ['a-withheld-expiry'] }],
  ['exp', 'invalid_credential', [], { exp: 1_000_000 }],
])('a refusal names %s (%s), and holds nothing', async (constraint, error, constraints, claims) => {
  const before = await walletOf(buyer);
  expectRefused(await send(await (await delegate(surface, constraints, claims))(await quote())), constraint, error);
  expect(await walletOf(buyer)).toEqual(before);
});

test('a mandate covers only its own skill, amount, wallet, tenant and price', async () => {
  expectRefused(await send(await (await delegate(surface, []))(await quote({ type: 'shout' }))), 'checkout.line_items');
  const changed = async (changes: object) => send(await approve(surface, await quote(), changes));
  expectRefused(await changed({ payment_amount: { amount: 1, currency: 'USD' } }), 'payment_amount');
  expectRefused(
    await changed({ payment_instrument: { id: 'wal_other', type: 'a2a_hub.wallet' } }),
    'payment_instrument',
  );
  expectRefused(await changed({ execution_date: '2999-01-01' }), 'execution_date', 'unresolved_constraint');
  expectRefused(await send(await approve(surface, await quote()), {}, seller), 'checkout_jwt', 'invalid_credential');
  expectRefused(await send({ payment: 'x', checkout: '~~~' }), 'format', 'invalid_credential');

  const rising = await listAt(seller, agent, '0.50');
  const mandate = await approve(surface, await quote({ agent_id: rising }));
  bodyOf(await seller.patch(`/agents/${rising}`, { pricing: { model: 'per_task', rate: '0.51', currency: 'USD' } }));
  expectRefusal(await send(mandate, { budget: 5 }), 422, 'budget_too_low');
});

test('a task stays with its quoted agent, skill and currency', async () => {
  const [quoted, other] = [await listAt(seller, agent, '1.00'), await listAt(seller, agent, '0.01')];
  const mandate = await approve(surface, await quote({ agent_id: quoted }));
  expectRefused(await send(mandate, { agent_id: other }), 'agent_id');
  expectRefused(await send(mandate, { type: 'shout' }), 'type');

  const repriceIn = (currency: string) =>
    seller.patch(`/agents/${quoted}`, { pricing: { model: 'per_task', rate: '0.99', currency } });
  bodyOf(await hub.operator.post(`/tenants/${buyer.tenantId}/credits`, { amount: 5, currency: 'KWD' }));
  bodyOf(await repriceIn('KWD'));
  expectRefused(await send(mandate, { budget: { amount: 0.99, currency: 'KWD' } }), 'currency');
  expectRefusal(await send(mandate), 422, 'budget_too_low');
  bodyOf(await repriceIn('USD'));

  const failed = bodyOf(await send(mandate, { input: 'fail' }));
  expect(failed).toMatchObject({ status: 'failed', attempts: [{ agent_id: quoted }] });
});

test('a split dispute captures its share, and returns the rest to the budget', async () => {
  const close = await delegate(surface, [onDemand, { type: 'payment.budget', currency: 'USD', max: 1.25 }]);
  const sent = await send(await close(await quote()), { acceptance: 'review' });
  const { settlement_id: id, payment_receipt: early } = await settlementOf(sent);
  expect(early).toBeNull();
  bodyOf(await buyer.post(`/tasks/${sent.body.task_id}/dispute`, { reason: 'Mostly wrong.' }));
  expectRefused(await send(await close(await quote())), 'payment.budget');
  bodyOf(await hub.operator.post(`/settlements/${id}/resolve`, { executor_share: 0.25 }));
  expect(await claimsOf((await settlementOf(sent)).payment_receipt)).toMatchObject({ captured_amount: '0.25' });
  expect((await send(await close(await quote()))).status).toBe(201);
});

test('only an admin registers a key, only a public one, and removing it ends its mandates', async () => {
  const laptop = await newSigner('laptop');
  const register = (jwk: object, client: TestHub['operator'] = buyer) =>
    client.post('/mandate-keys', { name: 'Laptop', jwk });
  const hiring = hub.client(bodyOf(await buyer.post('/keys', { name: 'Agent' })).api_key);
  expectRefusal(await register(laptop.jwk, hiring), 403, 'insufficient_scope');
  expectRefusal(await register(laptop.privateJwk), 422, 'validation_failed', { errors: [{ path: 'jwk.d' }] });
  expectRefusal(await register({ ...laptop.jwk, y: laptop.jwk.x }), 422, 'validation_failed');
  expectRefusal(await register({ ...laptop.jwk, kid: 'phone' }), 409, 'conflict');

  const { mandate_key_id: id } = bodyOf(await register(laptop.jwk));
  const close = await delegate(laptop, [onDemand]);
  bodyOf(await send(await close(await quote())));
  expect((await seller.delete(`/mandate-keys/${id}`)).status).toBe(404);
  bodyOf(await buyer.delete(`/mandate-keys/${id}`));
  expectRefused(await send(await close(await quote())), 'signature', 'invalid_credential');
});
