import { afterAll, beforeAll, expect, test } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { strictJudge } from '../support/checks.ts';
import { type ApiClient, bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { becomes, hire, listAt, startTopUp, walletOf } from '../support/money.ts';
import { nameOf, untilInvoiced, useCalendar } from '../support/months.ts';
import { openProject } from '../support/projects.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';

const { travelTo } = useCalendar();

let hub: TestHub;
let stripe: FakeStripe;
let [echo, referee, bidder] = [] as unknown as [TestAgent, TestAgent, TestAgent];
let [buyer, seller, judge, idler] = [] as unknown as [TestTenant, TestTenant, TestTenant, TestTenant];
let checkoutUrl: string;
const settlements: Record<string, string> = {};

const list = async (owner: ApiClient, agent: TestAgent, agent_name: string, pricing: object) =>
  bodyOf(await owner.post('/agents', agent.card({ agent_name, pricing: { currency: 'USD', ...pricing } }))).agent_id;
const refund = async (by: ApiClient, charge: string, amount?: string) =>
  bodyOf(await by.post(`/settlements/${settlements[charge]}/refunds`, { amount, reason: 'Sorry' }));

async function buy(charge: string, agentId: string, terms = {}) {
  const task = bodyOf(await hire(buyer, agentId, { budget: 10, ...terms }));
  settlements[charge] = task.settlement.settlement_id;
  return task;
}

/** Each document as its kind, total and fee, followed by its lines. */
async function documents(tenant: ApiClient, month: number) {
  const { items } = bodyOf(await tenant.get(`/invoices?month=${nameOf(month)}`));
  const texts: string[] = [];
  for (const { invoice_id } of items) {
    const { kind, currency, total, fee, lines } = bodyOf(await tenant.get(`/invoices/${invoice_id}`));
    const parts = lines.map((line: any) => `${line.agent_name ?? line.type} ${line.amount}`);
    texts.push(`${kind} ${total} ${currency}, fee ${fee}: ${parts.join(', ')}`);
  }
  return texts.toSorted();
}

beforeAll(async () => {
  travelTo(-4);
  [stripe, echo, referee, bidder] = await Promise.all([
    startStripe(),
    startAgent(),
    startAgent(strictJudge),
    startAgent(({ method }) =>
      method === 'tasks/send' ? { status: 'offer', amount: 4 } : { status: 'completed', output: 'Done.' },
    ),
  ]);
  hub = await startTestHub({ ...stripe.env, HUB_FEE_BPS: '1000', HUB_TOP_UP_FEE_FIXED: '0.50' });
  [buyer, seller, judge, idler] = await Promise.all([
    hub.newTenant({ credit: 1 }),
    hub.newTenant(),
    hub.newTenant(),
    hub.newTenant({ credit: 5 }),
  ]);
  bodyOf(await hub.operator.post(`/tenants/${buyer.tenantId}/credits`, { amount: 1000, currency: 'JPY' }));
  checkoutUrl = (await startTopUp(buyer, 100)).url;
  stripe.pay(checkoutUrl);
  await stripe.deliver(hub.url);

  const plain = await list(seller, echo, 'Plain', { model: 'per_task', rate: 3 });
  const strict = await list(judge, referee, 'Judge', { model: 'per_task', rate: '0.10' });
  await buy('part gift', plain, { check: { agent_id: strict, criteria: 'Be good.' } });
  await buy('offer', await list(seller, bidder, 'Offer', { model: 'offer' }), { accept_offers: true });
  const split = await buy('split', await list(seller, echo, 'Split', { model: 'per_task', rate: 1 }), {
    acceptance: 'review',
  });
  bodyOf(await buyer.post(`/tasks/${split.task_id}/dispute`, { reason: 'Most is missing.' }));
  bodyOf(await hub.operator.post(`/settlements/${settlements.split}/resolve`, { executor_share: '0.333' }));
  const pages = await list(seller, echo, 'Pages', { model: 'per_unit', unit: 'page', rate: '0.07', free_tasks: 1 });
  for (const charge of ['trial', 'page']) await buy(charge, pages);
  await buy('yen', await list(seller, echo, 'Yen', { model: 'per_task', rate: 155, currency: 'JPY' }), {
    budget: { amount: 200, currency: 'JPY' },
  });
  bodyOf(await hire(seller, await list(seller, echo, 'Own', { model: 'per_task', rate: '0.20' }), { budget: 1 }));
  const monthly = await list(seller, echo, 'Monthly', { model: 'subscription', rate: 5 });
  const { subscription_id } = bodyOf(await buyer.post(`/agents/${monthly}/subscriptions`, { budget: 5 }));
  bodyOf(await buyer.post(`/subscriptions/${subscription_id}/cancel`));

  // The idler pays nothing: a trial, a declined task, and one that nobody ever approves.
  bodyOf(await hire(idler, pages, { budget: 1 }));
  const { key } = await openProject(hub, idler, { budget: 5, approve_above: '0.01' });
  const unapproved = await listAt(seller, echo, '2');
  const [declined] = [bodyOf(await hire(key, unapproved, { budget: 2 })), await hire(key, unapproved, { budget: 2 })];
  bodyOf(await idler.post(`/tasks/${declined.task_id}/decline`, {}));
});
afterAll(() => Promise.all([hub.close(), stripe.close(), echo.close(), referee.close(), bidder.close()]));

test('every kind of charge stands on the documents of the month in which it settled', async () => {
  travelTo(-3, 10);
  await untilInvoiced(hub, -4);
  expect(await documents(buyer, -4)).toEqual([
    'invoice 155.00 JPY, fee 15.50: Yen 155.00',
    'invoice 8.003 USD, fee 0.7503: Offer 4.00, Plain 3.00, Split 0.333, Judge 0.10, Pages 0.07, top_up_fees 0.50',
  ]);
  expect(await documents(seller, -4)).toEqual([
    'invoice 0.20 USD, fee 0.02: Own 0.20',
    'statement 155.00 JPY, fee 15.50: Yen 155.00',
    'statement 7.603 USD, fee 0.7603: Offer 4.00, Plain 3.00, Split 0.333, Own 0.20, Pages 0.07',
  ]);
  expect(await documents(judge, -4)).toEqual(['statement 0.10 USD, fee 0.01: Judge 0.10']);
  expect(await documents(idler, -4)).toEqual([]);
});

test('later refunds and a chargeback leave the documents equal to what the wallets gained and lost', async () => {
  await becomes(buyer, '/wallets?currency=USD', { items: [{ held: '0.00' }] });
  await refund(seller, 'part gift', '2.50');
  await refund(hub.operator, 'split');
  await refund(seller, 'yen', '55');
  expect(await walletOf(buyer)).toMatchObject({ available: '91.33' });
  stripe.dispute(checkoutUrl);
  await stripe.deliver(hub.url);
  travelTo(-2, 10);
  await untilInvoiced(hub, -3);
  expect(await documents(buyer, -3)).toEqual([
    'credit_note -0.333 USD, fee -0.0333: Split -0.333',
    'credit_note -2.50 USD, fee -0.25: Plain -2.50',
    'credit_note -55.00 JPY, fee -5.50: Yen -55.00',
    'invoice 4.50 USD, fee 0.50: Monthly 5.00, top_up_fees -0.50',
  ]);

  const period = bodyOf(await seller.get(`/settlements?date=settled&from=${nameOf(-3)}-01`)).items;
  expect(period).toMatchObject([{ amount: '5.00' }]);
  settlements.period = period[0].settlement_id;
  await refund(seller, 'period', '1');
  await eventually(async () =>
    expect(await documents(seller, -2)).toEqual(['credit_note -1.00 USD, fee -0.10: Monthly -1.00']),
  );

  const all = bodyOf(await seller.get('/invoices?currency=USD')).items;
  const gained = all.reduce((sum: number, { earned, total }: any) => sum + Number(earned ?? -total), 0);
  expect(gained).toBeCloseTo(Number((await walletOf(seller)).available), 6);
  expect(bodyOf(await hub.operator.get('/admin/audit?full=true')).problems).toEqual([]);
});

test('the totals by tenant keep currencies apart, and count no task that was never approved', async () => {
  const totals = async (currency: string) =>
    bodyOf(await hub.operator.get(`/statement/totals?by=tenant&currency=${currency}`));
  expect((await totals('JPY')).total).toMatchObject({
    settlements: 1,
    spent: '100.00',
    earned: '90.00',
    fees: '10.00',
  });
  const { items, total } = await totals('USD');
  expect(total).toMatchObject({ settlements: 9, spent: '8.87', earned: '7.983', fees: '0.887' });
  expect(items.find(({ id }: any) => id === idler.tenantId)).toMatchObject({ settlements: 1, spent: '0.00' });
  const unpaid = bodyOf(await hub.operator.get(`/settlements?tenant_id=${idler.tenantId}&status=refunded`)).items;
  expect(unpaid).toHaveLength(2);
});
