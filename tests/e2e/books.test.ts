import { canonicalJson, sha256Hex } from '@a2a-hub/core/platform/json';
import { createLocalJWKSet, jwtVerify } from 'jose';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { bodyOf, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { expectRefusal, expectSoundBooks, hire, listAt, walletOf } from '../support/money.ts';

const DAY_MS = 86_400_000;

let hub: TestHub;
let agent: TestAgent;
let seller: TestTenant;
let agentId: string;

beforeAll(async () => {
  [hub, agent] = await Promise.all([startTestHub(), startAgent()]);
  seller = await hub.newTenant();
  agentId = await listAt(seller, agent, '1.00');
});
afterAll(async () => {
  await expectSoundBooks(hub).finally(() => Promise.all([hub.close(), agent.close()]));
});

const adjust = (tenant: TestTenant, kind: 'credits' | 'debits', fields: object, headers = {}) =>
  hub.operator.post(`/tenants/${tenant.tenantId}/${kind}`, { currency: 'USD', reason: 'A test', ...fields }, headers);

describe('credits and debits', () => {
  test('amounts and currencies are read as people type them, and each currency has its wallet', async () => {
    const tenant = await hub.newTenant();
    for (const amount of [' 1,000.50 ', 0.000001, '２'])
      bodyOf(await adjust(tenant, 'credits', { amount, currency: ' usd' }));
    await adjust(tenant, 'credits', { amount: 7, currency: 'cny' });
    expect(await walletOf(tenant)).toMatchObject({ available: '1002.500001', held: '0.00' });
    expect(await walletOf(tenant, 'CNY')).toMatchObject({ available: '7.00' });
  });

  test.each([
    { amount: -1 },
    { amount: 0 },
    { amount: '0.0000001' },
    { amount: 1e21 },
    { amount: '1,5' },
    { currency: 'XYZ' },
  ])('%o is refused at its field', async (wrong) => {
    const response = await adjust(seller, 'credits', { amount: 1, ...wrong });
    expectRefusal(response, 422, 'validation_failed', { errors: [{ path: Object.keys(wrong)[0] }] });
  });

  test('a repeated credit is made once, and only the operator makes one, to a tenant that exists', async () => {
    const tenant = await hub.newTenant();
    const once = () => adjust(tenant, 'credits', { amount: 5 }, { 'idempotency-key': tenant.tenantId });
    const answers = await Promise.all([once(), once(), once()]);
    expect(new Set(answers.map((answer) => bodyOf(answer).transfer_id)).size).toBe(1);
    const credit = { amount: 5, currency: 'USD' };
    expect((await tenant.post(`/tenants/${tenant.tenantId}/credits`, credit)).status).toBe(403);
    expect((await hub.operator.post('/tenants/ten_none/credits', credit)).status).toBe(404);
    expect((await walletOf(tenant)).available).toBe('5.00');
  });

  test('racing debits take cash first, and never go below zero', async () => {
    const tenant = await hub.newTenant({ credit: 3 });
    await adjust(tenant, 'credits', { amount: 2, promotional: true });
    expect(bodyOf(await adjust(tenant, 'debits', { amount: 1 })).wallet).toMatchObject({
      paid_in: '2.00',
      promotional: '2.00',
    });
    const cashOnly = await adjust(tenant, 'debits', { amount: 3, promotional: false });
    expectRefusal(cashOnly, 402, 'insufficient_funds', { required: '3.00', available: '2.00' });
    const answers = await Promise.all(Array.from({ length: 10 }, () => adjust(tenant, 'debits', { amount: 1 })));
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([
      ...Array(4).fill(201),
      ...Array(6).fill(402),
    ]);
    expect((await walletOf(tenant)).available).toBe('0.00');
  });

  test('a gift stays a gift when it is earned, so only real earnings can be paid out', async () => {
    const tenant = await hub.newTenant({ credit: 1 });
    await adjust(tenant, 'credits', { amount: 1, promotional: true });
    const own = await listAt(tenant, agent, '2.00');
    await hire(tenant, own);
    expect(await walletOf(tenant)).toMatchObject({ promotional: '0.975', earned: '0.975', paid_in: '0.00' });
    const payOut = (amount: string) =>
      hub.operator.post(`/tenants/${tenant.tenantId}/payouts`, { amount, currency: 'USD', reference: 'Wire 17' });
    expectRefusal(await payOut('1.00'), 402, 'insufficient_funds', { available: '0.975' });
    expect(bodyOf(await payOut('0.975'))).toMatchObject({ method: 'manual', status: 'paid', reference: 'Wire 17' });
    expect((await walletOf(tenant)).available).toBe('0.975');
    expectRefusal(await tenant.post('/top-ups', { amount: 5, currency: 'USD' }), 409, 'not_configured');
    expectRefusal(await tenant.post('/payouts', { currency: 'USD' }), 409, 'not_configured');
  });
});

describe('settlements', () => {
  test('only the parties and the operator read one, and the filters and pages agree', async () => {
    const [buyer, stranger] = [await hub.newTenant({ credit: 10 }), await hub.newTenant()];
    const paid = bodyOf(await hire(buyer, agentId)).settlement.settlement_id;
    const waiting = bodyOf(await hire(buyer, agentId, { acceptance: 'review' })).settlement.settlement_id;
    const idsAt = async (client: TestHub['operator'], query: string) =>
      bodyOf(await client.get(`/settlements?${query}`)).items.map((item: any) => item.settlement_id);

    expect(await idsAt(buyer, '')).toEqual([waiting, paid]);
    expect(await idsAt(buyer, 'status=Awaiting Acceptance,disputed')).toEqual([waiting]);
    expect(await idsAt(buyer, 'role=executor')).toEqual([]);
    expect(await idsAt(buyer, 'to=2020-01-01')).toEqual([]);
    expect(await idsAt(seller, 'role=executor&limit=2')).toEqual([waiting, paid]);
    expect(await idsAt(hub.operator, `tenant_id=${buyer.tenantId}&status=settled`)).toEqual([paid]);
    expect(await idsAt(stranger, `tenant_id=${buyer.tenantId}`)).toEqual([]);
    expect(await idsAt(buyer, `cursor=${bodyOf(await buyer.get('/settlements?limit=1')).next_cursor}`)).toEqual([paid]);
    expectRefusal(await buyer.get('/settlements?from=2030-01-02&to=2030-01-01'), 422, 'validation_failed');
    expect((await stranger.get(`/settlements/${paid}`)).status).toBe(404);
    expect(bodyOf(await seller.get(`/settlements/${waiting}`)).receipt).toBeNull();
    const lines = (await buyer.get('/settlements?format=csv&limit=1')).body.trimEnd().split('\r\n');
    expect(lines).toHaveLength(3);
    expect(lines[2]).toMatch(new RegExp(`^${paid},.*,settled,1.00,0.025,USD,`));
  });

  test('a receipt binds the parties, the amounts and the content, and verifies offline after a rotation', async () => {
    const buyer = await hub.newTenant({ credit: 10 });
    const input = { b: '你好', a: [1.5, null] };
    const task = bodyOf(await hire(buyer, agentId, { input }));
    const path = `/settlements/${task.settlement.settlement_id}`;
    const [{ receipt }, sellers] = (await Promise.all([buyer.get(path), seller.get(path)])).map(bodyOf);
    bodyOf(await hub.operator.post('/admin/signing-keys', { purpose: 'receipt' }));
    expect([sellers.receipt, bodyOf(await buyer.get(path)).receipt]).toEqual([receipt, receipt]);

    const keys = createLocalJWKSet(bodyOf(await hub.anonymous.get(`${hub.url}/.well-known/jwks.json`)));
    const { payload } = await jwtVerify(receipt, keys, { typ: 'receipt+jwt', issuer: hub.url });
    expect(payload).toMatchObject({
      task_id: task.task_id,
      requester_id: buyer.tenantId,
      executor_id: agentId,
      executor_tenant_id: seller.tenantId,
      status: 'settled',
      amount: '1.00',
      fee: '0.025',
      input_sha256: sha256Hex('{"a":[1.5,null],"b":"你好"}'),
      output_sha256: sha256Hex(canonicalJson(task.output)),
    });
  });
});

describe('statements', () => {
  let buyer: TestTenant;
  let owner: TestTenant;
  let midday: string;

  beforeAll(async () => {
    [buyer, owner] = [await hub.newTenant({ credit: 100, currency: 'EUR' }), await hub.newTenant()];
    const pricing = { model: 'per_task', rate: '4', currency: 'EUR' };
    const id = bodyOf(await owner.post('/agents', agent.card({ agent_name: '=翻译("助手", 1)', pricing }))).agent_id;
    const terms = { budget: { amount: 4, currency: 'EUR' } };
    bodyOf(await hire(buyer, id, terms));
    hub.clock.advance(DAY_MS);
    midday = new Date(hub.clock.now().getTime() - DAY_MS / 2).toISOString();
    bodyOf(await hire(hub.client(bodyOf(await buyer.post('/keys', { name: '夜班' })).api_key), id, terms));
    await adjust(buyer, 'debits', { amount: 2, currency: 'EUR', reason: '-1+2\n第二行' });
  });

  const linesOf = (page: any) =>
    page.items.map((line: any) => [line.kind, line.amount, line.balance, line.held].join(' '));
  const whole = [
    'debit -2.00 90.00 0.00',
    'charge 0.00 92.00 0.00',
    'hold -4.00 92.00 4.00',
    'charge 0.00 96.00 0.00',
    'hold -4.00 96.00 4.00',
    'credit 100.00 100.00 0.00',
  ];

  test('running balances hold across pages and within a period', async () => {
    const read = async (query: string) => bodyOf(await buyer.get(`/statement?currency=eur&${query}`));
    const first = await read('limit=2');
    expect([...linesOf(first), ...linesOf(await read(`cursor=${first.next_cursor}`))]).toEqual(whole);
    expect(linesOf(await read(`to=${midday}`))).toEqual(whole.slice(3));
    expect(linesOf(await read(`from=${midday}`))).toEqual(whole.slice(0, 3));
    expectRefusal(await buyer.get('/statement?from=2030-01-02&to=2030-01-01'), 422, 'validation_failed');
    expectRefusal(await hub.operator.get('/statement'), 422, 'validation_failed');
  });

  test("the executor's statement does not name the requester's keys", async () => {
    const { items } = bodyOf(await owner.get('/statement?currency=EUR'));
    expect(items).toMatchObject(
      ['7.80', '3.90'].map((balance) => ({ kind: 'earning', amount: '3.90', balance, key_id: null })),
    );
    expect(bodyOf(await owner.get('/statement/totals?currency=EUR&by=key')).items).toEqual([
      { id: null, name: null, settlements: 2, spent: '0.00', earned: '7.80', fees: '0.20' },
    ]);
  });

  test('totals by agent and by key', async () => {
    const totals = async (query: string) => bodyOf(await buyer.get(`/statement/totals?currency=EUR&${query}`));
    expect((await totals('')).items).toMatchObject([{ name: '=翻译("助手", 1)', settlements: 2, spent: '8.00' }]);
    expect((await totals('by=key')).items).toMatchObject([
      { id: buyer.keyId, spent: '4.00' },
      { name: '夜班', spent: '4.00' },
    ]);
    expect((await totals(`by=key&from=${midday}`)).total).toMatchObject({ settlements: 1, spent: '4.00' });
  });

  test('a CSV is UTF-8 for a spreadsheet, its formulas are inert, and its negative amounts are numbers', async () => {
    const { body, headers } = await buyer.get('/statement?currency=EUR&format=csv');
    expect(headers.get('content-type')).toBe('text/csv; charset=utf-8');
    expect(body).toMatch(/^\uFEFFcreated_at,kind,amount,balance,/);
    expect(body).toContain(`,debit,-2.00,90.00,0.00,0.00,EUR,,"'-1+2\n第二行",`);
    for (const path of ['/statement', '/statement/totals', '/settlements']) {
      expect((await buyer.get(`${path}?currency=EUR&format=csv`)).body).toContain(`"'=翻译(""助手"", 1)"`);
    }
  });

  test('the operator sees volume and fees over time, and what the hub owes', async () => {
    const { items, total } = bodyOf(await hub.operator.get('/admin/volume?currency=EUR'));
    expect(items).toHaveLength(30);
    expect(items.slice(-3).map((day: any) => day.volume)).toEqual(['0.00', '4.00', '4.00']);
    expect(total).toMatchObject({ volume: '8.00', fees: '0.20', settled: 2 });
    expect(items[0].success_rate).toBeNull();
    expect(items.at(-1).success_rate).toBe(1);
    expectRefusal(await hub.operator.get('/admin/volume?interval=hour&from=2020-01-01'), 422, 'validation_failed');
    const sheets = bodyOf(await hub.operator.get('/admin/balances')).items;
    expect(sheets).toContainEqual(
      expect.objectContaining({ currency: 'EUR', cash: '98.00', owed: '97.80', earned: '7.80', fees: '0.20' }),
    );
    for (const { cash, owed, fees, debts } of sheets) expect(Number(cash)).toBeCloseTo(+owed + +fees - debts, 6);
  });
});
