import { afterAll, beforeAll, expect, test } from 'vitest';
import { type ApiClient, bodyOf, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { expectSoundBooks, onboard, rowsOf } from '../support/money.ts';
import { listAgent } from '../support/search.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';
import { send } from '../support/tasks.ts';

let hub: TestHub;
let stripe: FakeStripe;
let buyer: TestTenant;
let seller: TestTenant;
beforeAll(async () => {
  stripe = await startStripe();
  hub = await startTestHub({ ...stripe.env, HUB_PAYOUT_DELAY_DAYS: '0' }, { worker: false });
  [buyer, seller] = [await hub.newTenant({ name: 'Acme 采购' }), await hub.newTenant({ name: 'Sellers Ltd' })];
});
afterAll(() => expectSoundBooks(hub).finally(() => Promise.all([hub.close(), stripe.close()])));

/** Each test trades in a currency of its own. */
async function trade(
  currency: string,
  rate: string,
  { model = 'per_task', name = `Agent ${currency}`, owner = seller, terms = {} } = {},
) {
  bodyOf(await hub.operator.post(`/tenants/${buyer.tenantId}/credits`, { amount: 20, currency }));
  const id = await listAgent(owner, name, 'Works.', { pricing: { model, rate, currency }, ...terms });
  const hire = (amount = rate) => send(buyer, { agent_id: id, type: 'general', budget: { amount, currency } });
  const deliver = async (task: any, usage?: object) =>
    bodyOf(await owner.post(`/tasks/${task.task_id}/complete`, { output: 'x'.repeat(100), usage }));
  const accept = async (task: any) => bodyOf(await buyer.post(`/tasks/${task.task_id}/accept`));
  return { id, hire, deliver, accept, pay: async () => accept(await deliver(await hire())) };
}

const exported = async (client: ApiClient, path: string) => rowsOf(bodyOf(await client.get(`${path}&format=csv`)));
const sumOf = (rows: Record<string, string>[], column: string) =>
  rows.reduce((sum, row) => sum + Number(row[column]), 0);

test('a month has one sum in the export, the totals and the volume, and its file does not change afterwards', async () => {
  const { hire, deliver, accept, pay } = await trade('EUR', '2');
  const year = hub.clock.now().getUTCFullYear() + 1;
  const moveTo = (time: string) => hub.clock.advance(Date.parse(time) - hub.clock.now().getTime());
  moveTo(`${year}-11-30T23:00Z`);
  const november = await deliver(await hire());
  moveTo(`${year}-12-01T00:30Z`);
  await accept(november);
  await pay();
  moveTo(`${year}-12-31T23:00Z`);
  const late = [await deliver(await hire()), await deliver(await hire())];

  const december = `currency=EUR&from=${year}-12-01&to=${year + 1}-01-01`;
  const opened = await exported(hub.operator, `/settlements?${december}`);
  expect(opened[0]).toMatchObject({
    status: 'awaiting_acceptance',
    amount: '2.00',
    held: '2.00',
    charged: '0.00',
    fee: '0.00',
  });
  expect(['charged', 'held', 'fee'].map((column) => sumOf(opened, column))).toEqual([2, 4, 0.05]);
  const file = await exported(hub.operator, `/settlements?${december}&date=settled`);
  moveTo(`${year + 1}-01-01T00:30Z`);
  for (const task of late) await accept(task);

  expect(await exported(hub.operator, `/settlements?${december}&date=Settled`)).toEqual(file);
  expect([sumOf(file, 'amount'), sumOf(file, 'fee')]).toEqual([4, 0.1]);
  expect(bodyOf(await hub.operator.get(`/admin/volume?${december}`)).total).toMatchObject({
    volume: '4.00',
    fees: '0.10',
  });
  expect(bodyOf(await buyer.get(`/statement/totals?${december}`)).total).toMatchObject({
    spent: '4.00',
    fees_in_spent: '0.10',
  });
  expect(sumOf(await exported(buyer, `/statement?${december}`), 'charged')).toBe(4);
  expect(sumOf(await exported(buyer, `/settlements?${december}&status=settled`), 'amount')).toBe(6);
});

test.for([
  { currency: 'CZK', earlier: 0 },
  { currency: 'HUF', earlier: 200 },
])(
  'a party finds a task that settled after its period began, among few or many earlier ones ($currency)',
  async ({ currency, earlier }) => {
    const { hire, deliver, accept, pay } = await trade(currency, '0.01');
    const late = await deliver(await hire());
    for (let paid = 0; paid < earlier; paid += 20) await Promise.all(Array.from({ length: 20 }, pay));
    hub.clock.advance(3_600_000);
    const from = hub.clock.now().toISOString();
    await accept(late);
    for (const party of [buyer, seller]) {
      const { items } = bodyOf(await party.get(`/settlements?date=settled&currency=${currency}&from=${from}`));
      expect(items).toMatchObject([{ task_id: late.task_id }]);
    }
  },
);

test('the volume and the balance sheet divide fees alike between cash and gifts', async () => {
  const { pay } = await trade('GBP', '4');
  bodyOf(
    await hub.operator.post(`/tenants/${buyer.tenantId}/credits`, { amount: 5, currency: 'GBP', promotional: true }),
  );
  await pay();
  await pay();
  const { total } = bodyOf(await hub.operator.get('/admin/volume?currency=GBP'));
  expect(total).toMatchObject({
    volume: '8.00',
    settled: 2,
    fees: '0.20',
    cash_fees: '0.075',
    promotional_fees: '0.125',
  });
  const sheet = bodyOf(await hub.operator.get('/admin/balances')).items.find((each: any) => each.currency === 'GBP');
  expect(sheet).toMatchObject({ total_fees: '0.20', fees: '0.075', promotional_fees: '0.125' });
});

test('the audit states amounts as the rest of the API does', async () => {
  await trade('CHF', '1');
  const skew = (micros: number) =>
    hub.hub.pool.query(`UPDATE wallets SET paid_in_micros = paid_in_micros + ${micros} WHERE currency = 'CHF'`);
  await skew(7500);
  const { problems } = bodyOf(await hub.operator.get('/admin/audit'));
  await skew(-7500);
  expect(problems).toMatchObject([
    { detail: 'Its account paid_in shows 20.0075 CHF, and its entries sum to 20.00 CHF.' },
  ]);
});

test.each([
  ['CAD', false, { amount: '0.30', net_change: '-0.70' }],
  ['AUD', true, { amount: '0.9825', net_change: '-0.0175' }],
])('a charge in %s that returns part of its hold says what it cost (own agent: %s)', async (currency, own, sums) => {
  const { hire, deliver } = await trade(currency, '1', { owner: own ? buyer : seller });
  const task = await deliver(await hire());
  bodyOf(await buyer.post(`/tasks/${task.task_id}/dispute`, { reason: 'A part is missing.' }));
  bodyOf(await hub.operator.post(`/settlements/${task.settlement.settlement_id}/resolve`, { executor_share: 0.7 }));
  const charge = { kind: 'charge', charged: '0.70', returned: '0.30', fee: '0.0175', ...sums };
  const hold = { kind: 'hold', net_change: '0.00', charged: '0.00', returned: '0.00', fee: '0.00' };
  expect(bodyOf(await buyer.get(`/statement?currency=${currency}&limit=2`)).items).toMatchObject([charge, hold]);
  expect((await exported(buyer, `/statement?currency=${currency}`))[0]).toMatchObject(charge);
  const earnings = own
    ? []
    : [{ kind: 'earning', net_change: '0.6825', charged: '0.00', returned: '0.00', fee: '0.0175' }];
  expect(bodyOf(await seller.get(`/statement?currency=${currency}`)).items).toMatchObject(earnings);
});

test('what is offered for withdrawal is what a payout takes', async () => {
  const owner = await hub.newTenant();
  await onboard(owner, stripe);
  await (await trade('USD', '0.30', { owner })).pay();
  const earnings = async () => bodyOf(await owner.get('/billing')).earnings;
  expect(await earnings()).toMatchObject([{ withdrawable: '0.29', remainder: '0.0025' }]);
  expect(bodyOf(await owner.post('/payouts', { currency: 'USD' })).amount).toBe('0.29');
  expect(await earnings()).toMatchObject([{ withdrawable: '0.00', remainder: '0.0025' }]);
});

test('settlements are found by a name or the end of an id, and a seller finds its customers', async () => {
  const { settlement, task_id } = await (await trade('SEK', '1', { name: '100% 翻译 Helper' })).pay();
  await (await trade('SEK', '1', { name: '100 percent' })).pay();
  const found = async (client: ApiClient, q: string) => {
    const path = `/settlements?currency=SEK&q=${encodeURIComponent(q)}`;
    const ids = bodyOf(await client.get(path)).items.map((item: any) => item.settlement_id);
    expect((await exported(client, path)).map((row) => row.settlement_id)).toEqual(ids);
    return ids;
  };
  const { settlement_id: id } = settlement;
  for (const q of [' helper ', '翻译', '100%', id, id.slice(-8), `stl_…${id.slice(-8)}`, task_id.slice(-8)]) {
    expect([q, await found(buyer, q)]).toEqual([q, [id]]);
  }
  expect(await found(hub.operator, 'acme')).toHaveLength(2);
  expect(await found(hub.operator, 'SELLERS')).toHaveLength(2);
  expect(await found(seller, 'acme')).toHaveLength(2);
  expect(await found(await hub.newTenant(), 'acme')).toEqual([]);
  expect(await found(await hub.newTenant(), 'helper')).toEqual([]);
});

test.each([
  ['NOK', 'per_task', '2', undefined, { amount: '0.00', refund: '2.00' }],
  ['DKK', 'per_task', '2', 'Half', { amount: '2.00', refund: '0.00' }],
  ['PLN', 'per_token', '0.01', 'x'.repeat(35), { amount: '0.10', refund: '1.90' }],
])('the cost of canceling in %s, %s, is quoted as it is charged', async (currency, model, rate, output, cost) => {
  const task = await (await trade(currency, rate, { model })).hire('2');
  const path = `/tasks/${task.task_id}`;
  bodyOf(await seller.post(`${path}/progress`, { message: 'Working', partial_output: output }));
  expect(bodyOf(await buyer.get(`${path}/cancellation`))).toEqual({ task_id: task.task_id, currency, ...cost });
  expect((await seller.get(`${path}/cancellation`)).status).toBe(403);
  expect(bodyOf(await buyer.get(path))).toMatchObject({ status: 'working', settlement: { amount: '2.00' } });
  expect(bodyOf(await buyer.post(`${path}/cancel`)).settlement.amount).toBe(cost.amount);
});
