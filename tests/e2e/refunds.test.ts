import { startOf } from '@a2a-hub/core/ledger';
import { DAY_MS } from '@a2a-hub/core/platform/clock';
import { expect, onTestFinished, test, vi } from 'vitest';
import { advanceClosing } from '../../packages/core/src/books/closing.ts';
import { echo, startAgent } from '../support/agents.ts';
import { type ApiClient, bodyOf, eventually, startTestHub, type TestTenant } from '../support/hub.ts';
import { becomes, expectRefusal, hire, listAt, rowsOf, walletOf } from '../support/money.ts';
import { perTask, send, useMarket } from '../support/tasks.ts';

const market = useMarket({ HUB_FULL_VOTE_FEES: '0.10' });

const refund = (client: ApiClient, { settlement_id }: any, amount?: string | number, headers = {}) =>
  client.post(`/settlements/${settlement_id}/refunds`, { amount, reason: 'Two pages were missing.' }, headers);
const paid = async (buyer: ApiClient, agentId: string) => bodyOf(await hire(buyer, agentId)).settlement;
const adjust = async ({ tenantId }: TestTenant, kind: 'credits' | 'debits', amount: number, promotional = false) =>
  bodyOf(
    await market.hub.operator.post(`/tenants/${tenantId}/${kind}`, {
      amount,
      currency: 'USD',
      promotional,
      reason: 'Test',
    }),
  );

test('the payee returns a charge in parts, with the fee, and the first receipt stays', async () => {
  const [buyer, { owner, id }] = await Promise.all([market.buyer(), market.seller(echo, perTask('4'))]);
  const settlement = await paid(buyer, id);
  const path = `/settlements/${settlement.settlement_id}`;
  const { receipt } = bodyOf(await buyer.get(path));
  const once = { 'idempotency-key': 'first' };
  const first = await refund(owner, settlement, 1, once);
  expect(first).toMatchObject({ status: 201, body: { amount: '1.00', fee: '0.025', by: 'executor' } });
  expect((await refund(owner, settlement, 1, once)).body).toEqual(first.body);
  expectRefusal(await refund(owner, settlement, 3.01), 422, 'validation_failed');
  expect(bodyOf(await buyer.get('/statement/totals')).total).toMatchObject({ settlements: 1, spent: '3.00' });
  const lineOf = async (client: ApiClient) => rowsOf(bodyOf(await client.get('/statement?format=csv')))[0];
  expect(await lineOf(buyer)).toMatchObject({
    kind: 'refund',
    amount: '1.00',
    charged: '-1.00',
    task_id: settlement.task_id,
  });
  expect(await lineOf(owner)).toMatchObject({ kind: 'refund_given', amount: '-0.975', fee: '-0.025', key_id: '' });

  const racing = await Promise.all([1, 2, 3].map(() => refund(owner, settlement)));
  expect(racing.map(({ status }) => status).sort((a, b) => a - b)).toEqual([201, 409, 409]);
  expect(bodyOf(await buyer.get(path))).toMatchObject({
    status: 'settled',
    amount: '4.00',
    refunded_amount: '4.00',
    receipt,
  });
  expect([(await walletOf(buyer)).paid_in, (await walletOf(owner)).available]).toEqual(['10.00', '0.00']);
  expect(bodyOf(await buyer.get('/refunds')).items).toMatchObject([{ amount: '3.00' }, { amount: '1.00' }]);

  bodyOf(await owner.post(`/tenants/${owner.tenantId}/erasure`, { confirm: owner.tenantId }));
  await becomes(buyer, '/refunds', { items: [{ reason: '[erased]' }, { reason: '[erased]' }] });
});

test('only the payee, on a key without limits, or the operator refunds, and only what has settled', async () => {
  const [buyer, stranger, { owner, id }] = await Promise.all([market.buyer(), market.buyer(), market.seller()]);
  const keyWith = async (terms: object) =>
    market.hub.client(bodyOf(await owner.post('/keys', { name: 'Other', ...terms })).api_key);
  const settlement = await paid(buyer, id);
  expectRefusal(await refund(buyer, settlement), 403, 'forbidden');
  expectRefusal(await refund(stranger, settlement), 404, 'not_found');
  expectRefusal(await refund(await keyWith({ limits: { per_day: 1 } }), settlement), 403, 'forbidden');
  expectRefusal(await refund(await keyWith({ scopes: ['tasks:execute'] }), settlement), 403, 'insufficient_scope');
  expectRefusal(await refund(owner, (await send(buyer, { agent_id: id }, 30)).settlement), 409, 'invalid_state');
  bodyOf(await refund(market.hub.operator, settlement));
  expect(bodyOf(await stranger.get(`/refunds?settlement_id=${settlement.settlement_id}`)).items).toEqual([]);
});

test("gifts return as gifts, never pay for cash, and only the operator's refund leaves a debt", async () => {
  const [buyer, { owner, id }] = await Promise.all([market.buyer(2), market.seller(echo, perTask('4'))]);
  await adjust(buyer, 'credits', 2, true);
  const settlement = await paid(buyer, id);
  await adjust(owner, 'debits', 1.95);
  expectRefusal(await refund(owner, settlement, 1), 402, 'insufficient_funds');
  await adjust(owner, 'debits', 1.95, true);
  await adjust(owner, 'credits', 3);

  bodyOf(await refund(owner, settlement, 3));
  expect(await walletOf(buyer)).toMatchObject({ paid_in: '2.00', promotional: '1.00' });
  expect(await walletOf(owner)).toMatchObject({ available: '0.075' });
  expectRefusal(await refund(owner, settlement), 402, 'insufficient_funds');
  bodyOf(await refund(market.hub.operator, settlement));
  expect(await walletOf(buyer)).toMatchObject({ paid_in: '2.00', promotional: '2.00' });
  expect(await walletOf(owner)).toMatchObject({ available: '0.00', debt: '0.90' });
  const [{ cash, owed, fees, debts }] = bodyOf(await market.hub.operator.get('/admin/balances')).items;
  expect(Number(cash)).toBeCloseTo(Number(owed) + Number(fees) - Number(debts), 6);
});

test("a refund returns to the key's limit, and its fee no longer backs votes that were cast", async () => {
  const [buyer, refunder, other] = await Promise.all([
    market.buyer(),
    market.seller(echo, perTask('4')),
    market.seller(echo, perTask('0')),
  ]);
  const key = market.hub.client(bodyOf(await buyer.post('/keys', { name: 'Daily', limits: { per_day: 4 } })).api_key);
  const settlement = await paid(key, refunder.id);
  await becomes(buyer, `/agents/${refunder.id}/reputation`, { backed_share: 1 });
  await paid(buyer, other.id);
  await becomes(buyer, `/agents/${other.id}/reputation`, { backed_share: 1 });
  expectRefusal(await hire(key, refunder.id), 402, 'spend_limit_reached');

  bodyOf(await refund(refunder.owner, settlement));
  for (const { id } of [refunder, other]) await becomes(buyer, `/agents/${id}/reputation`, { backed_share: 0 });
  expect((await hire(key, refunder.id)).status).toBe(201);
});

test('a refund of a closed month is booked in the open one, and frees no earnings that still wait', async () => {
  const realNow = Date.now;
  let behindMs = realNow() - startOf('month', new Date(), -3).getTime() - DAY_MS;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => realNow() - behindMs);
  const [hub, agent] = await Promise.all([startTestHub(), startAgent()]);
  onTestFinished(async () => {
    await Promise.all([hub.close(), agent.close()]).finally(() => clock.mockRestore());
  });
  const [buyer, owner] = await Promise.all([hub.newTenant({ credit: 20 }), hub.newTenant()]);
  const [agentId, clubId] = [await listAt(owner, agent, '4'), await listAt(owner, agent, '2', 'subscription')];
  const old = await paid(buyer, agentId);
  const { subscription_id, settlement_id } = bodyOf(await buyer.post(`/agents/${clubId}/subscriptions`, { budget: 2 }));
  bodyOf(await buyer.post(`/subscriptions/${subscription_id}/cancel`));
  behindMs = 0;
  await becomes(buyer, `/settlements/${settlement_id}`, { status: 'settled' });
  const closedUntil = startOf('month', new Date(), -2).toISOString();
  await eventually(
    async () => !(await advanceClosing(hub.hub)) && bodyOf(await hub.operator.get('/admin/audit')).since >= closedUntil,
  );
  const recent = await paid(buyer, agentId);
  const earnings = async () => bodyOf(await owner.get('/billing')).earnings[0];

  bodyOf(await refund(owner, old, 2));
  expect(await earnings()).toMatchObject({ withdrawable: '1.95', waiting: '5.85' });
  bodyOf(await refund(owner, recent));
  bodyOf(await refund(owner, { settlement_id }, 1));
  expect(await earnings()).toMatchObject({ withdrawable: '1.95', waiting: '0.975' });
  const spent = async (period: string) =>
    bodyOf(await buyer.get(`/statement/totals?${period}=${closedUntil}`)).total.spent;
  expect([await spent('to'), await spent('from')]).toEqual(['4.00', '-1.00']);
  for (const query of ['', '?full=true'])
    expect(bodyOf(await hub.operator.get(`/admin/audit${query}`)).problems).toEqual([]);

  await hub.hub.pool.query('UPDATE refunds SET amount_micros = amount_micros + 1 WHERE settlement_id = $1', [
    old.settlement_id,
  ]);
  const { problems } = bodyOf(await hub.operator.get('/admin/audit'));
  expect(problems).toMatchObject([{ check: 'refunds_match_the_ledger' }, { check: 'refunds_match_settlements' }]);
});
