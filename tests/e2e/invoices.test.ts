import { advanceClosing } from '../../packages/core/src/books/closing.ts';
import { advanceInvoicing, issueInvoices } from '../../packages/core/src/books/invoices/issuing.ts';
import { monthContent } from '../../packages/core/src/books/invoices/lines.ts';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { openTerminal } from '../support/cli.ts';
import {
  apiClient,
  type ApiClient,
  bodyOf,
  eventually,
  startTestHub,
  type TestHub,
  type TestTenant,
} from '../support/hub.ts';
import { becomes, expectRefusal, hire, listAt, rowsOf, startTopUp, walletOf } from '../support/money.ts';
import { monthAt, nameOf, untilInvoiced, useCalendar } from '../support/months.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';

const { travelTo, returnToToday } = useCalendar();

const BUYER = {
  legal_name: 'Käufer <b>& Söhne</b> GmbH',
  address: 'Weg 1\n10115 Berlin',
  country: 'DE',
  tax_id: 'DE123',
};
const SELLER = { legal_name: '卖家有限公司', address: null, country: 'CN', tax_id: null };

let hub: TestHub;
let agent: TestAgent;
let stripe: FakeStripe;
let [buyer, seller, team] = [] as unknown as [TestTenant, TestTenant, TestTenant];
let agentId: string;
const charges: string[] = [];

const change = (by: ApiClient, { tenantId }: TestTenant, body: object) => by.patch(`/tenants/${tenantId}`, body);
const refund = (settlement: number, amount: string) =>
  seller.post(`/settlements/${charges[settlement]}/refunds`, { amount, reason: 'Sorry' });
const listed = async (by: ApiClient, query = '') => bodyOf(await by.get(`/invoices?limit=100&${query}`)).items;
async function only(by: ApiClient, query: string) {
  const items = await listed(by, query);
  expect(items).toHaveLength(1);
  return bodyOf(await by.get(`/invoices/${items[0].invoice_id}`));
}
const sql = async (query: string, ...values: unknown[]) => (await hub.hub.pool.query(query, values)).rows;
const problems = async (by = hub.operator) => bodyOf(await by.get('/admin/audit?full=true')).problems;

beforeAll(async () => {
  travelTo(-5);
  [agent, stripe] = await Promise.all([startAgent(), startStripe()]);
  hub = await startTestHub({
    ...stripe.env,
    HUB_FEE_BPS: '1000',
    HUB_TOP_UP_FEE_FIXED: '1.19',
    HUB_NAME: 'The Market',
    HUB_LEGAL_NAME: 'Market Ltd',
    HUB_TAX_RATES: 'DE=19, CN=6',
    HUB_TAX_NAME: 'VAT',
  });
  [buyer, seller, team] = [
    await hub.newTenant({ name: 'Buyers', credit: 100 }),
    await hub.newTenant({ name: 'Sellers' }),
    await hub.newTenant({ name: 'Team', credit: 2 }),
  ];
  bodyOf(
    await change(buyer, buyer, { billing_profile: { ...BUYER, country: ' de', address: 'Weg 1\r\n10115 Berlin' } }),
  );
  bodyOf(await change(seller, seller, { billing_profile: SELLER }));
  bodyOf(await change(hub.operator, team, { monthly_allowance: '30' }));
  agentId = await listAt(seller, agent, '11.90');
  for (const payer of [buyer, buyer, buyer, team])
    charges.push(bodyOf(await hire(payer, agentId)).settlement.settlement_id);
  bodyOf(await refund(0, '11.90'));
  stripe.pay((await startTopUp(buyer, 10)).url);
  await stripe.deliver(hub.url);
  const monthly = await listAt(seller, agent, '5', 'subscription');
  const { subscription_id } = bodyOf(await team.post(`/agents/${monthly}/subscriptions`, { budget: 5 }));
  bodyOf(await team.post(`/subscriptions/${subscription_id}/cancel`));
  const disputed = bodyOf(await hire(team, await listAt(seller, agent, '3'), { acceptance: 'review' }));
  bodyOf(await team.post(`/tasks/${disputed.task_id}/dispute`, { reason: 'Wrong.' }));
  bodyOf(await hub.operator.post(`/settlements/${disputed.settlement.settlement_id}/resolve`, { executor_share: 0 }));
});
afterAll(() => Promise.all([hub.close(), agent.close(), stripe.close()]));

test('an allowance fills the wallet once in a month, and only the operator sets it', async () => {
  expect(await walletOf(team)).toMatchObject({ available: '13.10', held: '5.00', paid_in: '2.00' });
  await Promise.all(
    [null, 50, 0, { amount: 30 }].map((monthly_allowance) => change(hub.operator, team, { monthly_allowance })),
  );
  const tenant = bodyOf(await change(hub.operator, team, { monthly_allowance: { amount: 30, currency: 'usd' } }));
  expect(tenant).toMatchObject({ name: 'Team', monthly_allowance: { amount: '30.00', currency: 'USD' } });
  expect((await walletOf(team)).available).toBe('13.10');
  expectRefusal(await change(team, team, { name: 'Rich', monthly_allowance: 1000 }), 403, 'forbidden');
  expect(bodyOf(await team.get(`/tenants/${team.tenantId}`))).toEqual(tenant);
  expect(bodyOf(await buyer.get('/me')).tenant).not.toHaveProperty('billing_profile');
  expectRefusal(
    await change(team, team, { billing_profile: { legal_name: 'T', country: 'Germany' } }),
    422,
    'validation_failed',
  );

  // The next month begins while the subscription's 5.00 are still held.
  travelTo(-4, 0);
  await becomes(team, '/wallets', { items: [{ available: '25.00', held: '5.00', promotional: '23.00' }] });
  expect(await listed(hub.operator)).toEqual([]);
});

test("a closed month has the buyer's invoice and the seller's statement", async () => {
  travelTo(-4, 10);
  await untilInvoiced(hub, -5);
  expect(await only(buyer, '')).toMatchObject({
    number: 'INV-000001',
    month: nameOf(-5),
    issuer: { name: 'The Market', legal_name: 'Market Ltd' },
    recipient: { name: 'Buyers', ...BUYER },
    total: '24.99',
    fee: '2.38',
    taxes: [{ name: 'VAT', rate: '19', gross: '24.99', net: '21.00', amount: '3.99' }],
    lines: [
      { agent_id: agentId, counterparty: SELLER, settlements: 3, charged: '35.70', refunded: '11.90', amount: '23.80' },
      { type: 'top_up_fees', amount: '1.19' },
    ],
  });
  expect(await only(team, '')).toMatchObject({ number: 'INV-000002', total: '11.90', promotional: '11.90', taxes: [] });
  expect(await only(seller, '')).toMatchObject({
    number: 'STM-000001',
    total: '35.70',
    fee: '3.57',
    earned: '32.13',
    taxes: [{ rate: '6', gross: '3.57', amount: '0.20' }],
    lines: [{ counterparty: BUYER }, { counterparty: { name: 'Team', legal_name: null } }],
  });
  expect(await problems()).toEqual([]);
});

test('a later refund is a credit note for each party, and the invoice never changes', async () => {
  const invoice = await only(buyer, '');
  bodyOf(await change(buyer, buyer, { billing_profile: { legal_name: 'Moved Inc.', country: 'US' } }));
  const { refund_id } = bodyOf(await refund(1, '5.95'));
  const note = await eventually(() => only(buyer, 'kind=credit_note'));
  const corrects = { invoice_id: invoice.invoice_id, number: invoice.number };
  expect(note).toMatchObject({
    number: 'CRN-000001',
    month: nameOf(-4),
    refund_id,
    corrects,
    total: '-5.95',
    taxes: [{ rate: '19', amount: '-0.95' }],
  });
  expect(await only(seller, 'kind=credit_note')).toMatchObject({
    corrects: { number: 'STM-000001' },
    fee: '-0.595',
    earned: '-5.355',
  });
  expect(await only(buyer, `month=${nameOf(-5)}`)).toEqual(invoice);
  for (const statement of ['UPDATE invoices SET total_micros = 1', 'DELETE FROM invoices', 'TRUNCATE invoices']) {
    await expect(sql(statement)).rejects.toThrow('append-only');
  }
  expectRefusal(await team.get(`/invoices/${invoice.invoice_id}`), 404, 'not_found');
  expect(await listed(team, `tenant_id=${buyer.tenantId}&kind=credit_note`)).toEqual([]);
  expect(bodyOf(await buyer.get(`/tenants/${buyer.tenantId}/export`))).toContain(JSON.stringify(invoice));
});

test("a page is in the reader's language, and names stay text", async () => {
  const page = `/invoices/${(await only(buyer, 'kind=invoice')).invoice_id}?format=html`;
  const english = await buyer.get(page);
  expect(english.headers.get('content-security-policy')).toContain("default-src 'none'");
  for (const text of [
    'Invoice INV-000001',
    'Käufer &lt;b&gt;&amp; Söhne',
    'Germany',
    '卖家有限公司',
    'VAT 19%',
    '$24.99',
  ]) {
    expect(english.body).toContain(text);
  }
  const chinese = apiClient(hub.url, buyer.apiKey, { 'accept-language': 'fr, en;q=0.5, zh-TW;q=0.8' });
  expect((await chinese.get(page)).body).toContain('账单 INV-000001');
  expect((await chinese.get(`${page}&language=en`)).body).toBe(english.body);
});

test('a seller sees its customers by name, and the operator totals by tenant', async () => {
  const found = bodyOf(await seller.get('/settlements?q=buyers')).items;
  expect(found.map((each: any) => each.requester_name)).toEqual(['Buyers', 'Buyers', 'Buyers']);
  expect(bodyOf(await team.get('/settlements?q=buyers')).items).toEqual([]);
  const period = `from=${nameOf(-5)}-01&to=${nameOf(-4)}-01`;
  expect(bodyOf(await hub.operator.get(`/statement/totals?by=tenant&${period}`))).toMatchObject({
    items: [
      { id: seller.tenantId, name: 'Sellers', earned: '32.13', fees: '3.57' },
      { name: 'Buyers', spent: '23.80' },
      { name: 'Team', spent: '11.90' },
    ],
    total: { settlements: 4, spent: '35.70' },
  });
  expectRefusal(await buyer.get('/statement/totals?by=tenant'), 403, 'forbidden');
  // The subscription was created in the first month, and settles in the second.
  const ofTeam = async (date: string) =>
    rowsOf(bodyOf(await team.get(`/settlements?format=csv&status=settled&date=${date}&${period}`)));
  await eventually(async () => (await ofTeam('created')).length === 2);
  expect(await ofTeam('settled')).toMatchObject([{ charged: '11.90' }]);
});

test('the command lists and prints documents, and sets profiles and allowances', async () => {
  const terminal = await openTerminal({
    A2A_HUB_URL: hub.url,
    A2A_HUB_KEY: seller.apiKey,
    HUB_OPERATOR_KEY: hub.hub.settings.HUB_OPERATOR_KEY,
  });
  onTestFinished(() => terminal.close());
  const { invoice_id } = await only(seller, 'kind=statement');
  const commands = [
    ['invoices', '--kind', 'statement'],
    ['invoices', 'show', invoice_id],
    ['invoices', 'print', invoice_id, '--language', 'zh'],
    ['invoices', 'profile', '--tax-id', '91'],
    ['tenants', 'allowance', 'Team', '40'],
    ['totals', '--by', 'tenant'],
  ];
  const printed = await Promise.all(commands.map(async (command) => (await terminal.run(command)).stdout));
  const wanted = [
    /STM-000001.*35.70 USD/,
    /Team +1 +11.90/,
    /卖方对账单/,
    /卖家有限公司[^]*91/,
    /40.00 USD a month/,
    /Buyers .* 17.85/,
  ];
  expect(printed).toEqual(wanted.map((pattern) => expect.stringMatching(pattern)));
});

let site: Awaited<ReturnType<TestHub['startAnother']>>;

async function expectNoGaps() {
  const all = rowsOf(bodyOf(await site.operator.get('/invoices?format=csv')));
  for (const kind of ['invoice', 'statement', 'credit_note']) {
    const numbers = all.filter((row) => row.kind === kind).map((row) => Number(row.number!.slice(4)));
    expect(numbers.toSorted((a, b) => a - b)).toEqual(numbers.map((_number, index) => index + 1));
  }
  expect(await problems(site.operator)).toEqual([]);
  return all;
}

test('months that were closed earlier get their documents, through failed commits and several processes', async () => {
  bodyOf(await hire(buyer, agentId));
  site = await hub.startAnother({}, { worker: false });
  const [other, paused] = [
    await hub.startAnother({}, { worker: false }),
    await hub.startAnother({ HUB_INVOICES: 'false' }, { worker: false }),
  ];
  await hub.stop();
  travelTo(-3);
  bodyOf(await site.client(seller.apiKey).post(`/settlements/${charges[2]}/refunds`, { reason: 'Late' }));
  returnToToday();
  while (await advanceClosing(site.hub));
  const before = await expectNoGaps();
  await issueInvoices(paused.hub);
  expect(await expectNoGaps()).toEqual(before);

  // Some commits fail after their numbers were taken.
  await site.hub.pool.query(`CREATE SEQUENCE tries;
    CREATE FUNCTION crash() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF nextval('tries') % 3 = 0 THEN RAISE 'crashed'; END IF; RETURN NULL; END $$;
    CREATE TRIGGER crash AFTER INSERT ON invoices FOR EACH ROW EXECUTE FUNCTION crash()`);
  let crashes = 0;
  const crashed = (error: Error) => (error.message.includes('crashed') ? ++crashes : Promise.reject(error));
  await Promise.all(
    [site, other, site].map(async (each) => {
      while (await advanceInvoicing(each.hub).catch(crashed));
    }),
  );
  await site.hub.pool.query('DROP TRIGGER crash ON invoices');
  expect(crashes).toBeGreaterThan(0);
  const added = (await expectNoGaps()).filter((row) => !before.some(({ number }) => number === row.number));
  expect(added.map(({ kind, name, total }) => `${kind} ${name} ${total}`).toSorted()).toEqual([
    'credit_note Buyers -11.90',
    'credit_note Sellers -11.90',
    'invoice Buyers 11.90',
    'invoice Team 5.00',
    'statement Sellers 16.90',
  ]);
  const first = bodyOf(await site.operator.get('/invoices?limit=3'));
  const rest = await listed(site.operator, `cursor=${first.next_cursor}`);
  expect([...first.items, ...rest]).toEqual(await listed(site.operator));
});

test('a month that was closed while the clocks were ahead has its wrong documents canceled and issued again', async () => {
  const worker = await hub.startAnother({ HUB_INVOICES: 'false' });
  const payer = worker.client(buyer.apiKey);
  // On the first day of a month, the one before is still open.
  await site.hub.pool.query('INSERT INTO closings VALUES ($1, $2, $2, now()) ON CONFLICT DO NOTHING', [
    monthAt(-1),
    monthAt(0),
  ]);
  // Any booking, such as the worker's for an allowance, reopens the month.
  const close = () =>
    eventually(async () => {
      await site.hub.pool.query('INSERT INTO closings VALUES ($1, $2, $1) ON CONFLICT DO NOTHING', [
        monthAt(0),
        monthAt(1),
      ]);
      while ((await advanceClosing(site.hub)) || (await advanceInvoicing(site.hub)));
      return (await site.hub.db.closing.count({ where: { starts_at: monthAt(0), invoiced_at: { not: null } } })) > 0;
    });
  bodyOf(await hire(payer, agentId));
  await close();
  const [early] = await listed(payer);
  bodyOf(await hire(payer, agentId));
  await close();
  expect((await listed(payer)).slice(0, 3)).toMatchObject([
    { kind: 'invoice', total: '23.80' },
    { kind: 'credit_note', total: '-11.90', corrects: { number: early.number }, refund_id: null },
    early,
  ]);
  await expectNoGaps();
});

test('past its largest 1,000 lines, a statement gathers the rest in one', async () => {
  const month = { from: monthAt(-9), to: monthAt(-8) };
  await site.hub.db.$transaction(async (tx) => {
    await tx.$executeRaw`SET LOCAL session_replication_role = replica`;
    // They borrow a cause, which has a partition.
    await tx.$executeRaw`
      INSERT INTO transfers (id, cause_id, step, kind, created_at, currency, actor, tenant_id, payee_id, agent_id, held, payee_earned)
      SELECT gen_random_uuid(), (SELECT cause_id FROM transfers LIMIT 1), -micros, 'settlement', ${month.from}, 'EUR', 'key',
        gen_random_uuid(), uuid_of(${seller.tenantId}), uuid_of(${agentId}), -micros, micros FROM generate_series(1, 1003) AS micros`;
  });
  const wallet = { tenant_id: seller.tenantId, currency: 'EUR' };
  const { lines, totalMicros } = await monthContent(site.hub.db, wallet, 'executor', month);
  expect([lines.length, totalMicros]).toEqual([1001, (1003n * 1004n) / 2n]);
  expect(lines.at(-1)).toMatchObject({ type: 'other_agents', settlements: 3, amount: '0.000006' });
});
