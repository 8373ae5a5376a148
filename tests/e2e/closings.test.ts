import { advanceClosing, closeBooks } from '../../packages/core/src/books/closing.ts';
import { startOf } from '@a2a-hub/core/ledger';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '@a2a-hub/core/platform/clock';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { seeded } from '../chaos/random.ts';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { hire, listAt } from '../support/money.ts';

const monthAt = (ahead: number) => startOf('month', new Date(), ahead);
const BEGINNING = monthAt(-5).getTime();

// The machine's time is set back, and not only the hub's clock, so that ids carry the time of their records.
const realNow = Date.now;
let behindMs = realNow() - BEGINNING;
vi.spyOn(Date, 'now').mockImplementation(() => realNow() - behindMs);

let first: TestHub;
let site: Awaited<ReturnType<TestHub['startAnother']>>;
let agent: TestAgent;
let tenants: TestTenant[];
let freeAgentId: string;

const rows = async (query: string, ...values: unknown[]) => (await site.hub.pool.query(query, values)).rows;
const reopen = () => rows('TRUNCATE closings, wallet_sums, charge_sums, hub_sums, outcome_sums');
const audit = async (query = '') => bodyOf(await site.operator.get(`/admin/audit${query}`));
async function closeAll(recordsPerStep?: number) {
  while (await advanceClosing(site.hub, recordsPerStep));
}

/** Four months of trade with a worker running, and some more today. */
async function trade() {
  const random = seeded(1, 'closings');
  tenants = [await first.newTenant({ credit: 500 }), await first.newTenant({ credit: 500 })];
  const agents = [];
  for (const tenant of tenants) {
    const gift = { amount: '3.33', currency: 'USD', promotional: true };
    bodyOf(await first.operator.post(`/tenants/${tenant.tenantId}/credits`, gift));
    agents.push(await listAt(tenant, agent, '1.07'), await listAt(tenant, agent, '0.001', 'per_token'));
    agents.push((freeAgentId = await listAt(tenant, agent, '0')));
  }
  bodyOf(
    await tenants[0]!.post(`/agents/${await listAt(tenants[1]!, agent, '9', 'subscription')}/subscriptions`, {
      budget: 9,
    }),
  );
  for (let step = 0; step < 70; step++) {
    const leapMs = random.pick([0, MINUTE_MS, 50 * MINUTE_MS, 7 * HOUR_MS, 8 * DAY_MS]);
    behindMs = step < 64 ? Math.max(behindMs - leapMs, realNow() - monthAt(-1).getTime() + DAY_MS) : 0;
    // Now and then the hub's clock is off, and a transfer's id is far from its time.
    const skewMs = random.chance(0.2) ? random.pick([-3, 2]) * HOUR_MS : 0;
    const tenant = random.pick(tenants);
    const acceptance = random.pick(['instant', 'instant', 'review']);
    const task = bodyOf(await hire(tenant, random.pick(agents), { acceptance, budget: 2 }));
    if (task.settlement.status === 'awaiting_acceptance' && random.chance(0.6)) {
      bodyOf(await tenant.post(`/tasks/${task.task_id}/dispute`, { reason: 'Wrong.' }));
      const ruling = { executor_share: random.pick([0, 0.5]) };
      bodyOf(await first.operator.post(`/settlements/${task.settlement.settlement_id}/resolve`, ruling));
    }
    if (skewMs === 0) continue;
    const skewed = await first.startAnother({}, { worker: false });
    skewed.hub.clock = { now: () => new Date(Date.now() + skewMs) };
    bodyOf(
      await skewed.operator.post(`/tenants/${tenant.tenantId}/debits`, { amount: 1, currency: 'USD', reason: 'Fine' }),
    );
    await skewed.close();
  }
}

beforeAll(async () => {
  [first, agent] = await Promise.all([startTestHub({ HUB_PAYOUT_DELAY_DAYS: '90' }), startAgent()]);
  await trade();
  site = await first.startAnother({}, { worker: false });
  await eventually(async () => Date.parse((await audit()).since) >= monthAt(-1).getTime());
  await first.stop();
});
afterAll(() => Promise.all([first.close(), agent.close()]));

test('the worker has closed each month that is over, and both audits pass', async () => {
  const closings = await rows('SELECT starts_at FROM closings WHERE closed_at IS NOT NULL ORDER BY 1 LIMIT 4');
  expect(closings.map((closing) => closing.starts_at)).toEqual([-5, -4, -3, -2].map(monthAt));
  expect(await audit()).toMatchObject({ ok: true, problems: [] });
  const full = await audit('?full=true');
  expect(full).toMatchObject({ ok: true, problems: [], since: null });
  expect(full.checks).toContain('closings_match_their_records');
});

async function statementOf(tenant: TestTenant, period: string, limit: number) {
  const lines = [];
  for (let cursor = ''; ;) {
    const page = bodyOf(await site.client(tenant.apiKey).get(`/statement?limit=${limit}&${period}${cursor}`));
    lines.push(...page.items);
    if (!page.next_cursor) return lines;
    cursor = `&cursor=${page.next_cursor}`;
  }
}

/** Periods that begin and end at a transfer, just beside one, and on the hours, days and months around them. */
async function samplePeriods(count: number) {
  const times = (await rows('SELECT created_at FROM transfers ORDER BY 1')).map((row) => row.created_at as Date);
  const edge = fc
    .tuple(
      fc.constantFrom(...times),
      fc.constantFrom('ms', 'ms', 'hour', 'day', 'month'),
      fc.integer({ min: 0, max: 1 }),
    )
    .map(([time, grain, ahead]) =>
      (grain === 'ms' ? new Date(+time + ahead) : startOf(grain, time, ahead)).toISOString(),
    );
  const period = fc.tuple(edge, edge, fc.constantFrom('both', 'both', 'from', 'to')).map(([one, other, given]) => {
    const [from, to] = [one, other].sort();
    return { ...(given !== 'to' && { from: from! }), ...(given !== 'from' && { to: to! }) };
  });
  return [{}, ...fc.sample(period, { numRuns: count, seed: 1 })] as { from?: string; to?: string }[];
}

async function answersFor(periods: Record<string, string>[]) {
  const answers: Record<string, unknown> = { sheet: bodyOf(await site.operator.get('/admin/balances')) };
  for (const [index, period] of periods.entries()) {
    const query = new URLSearchParams(period).toString();
    const tenant = tenants[index % 2]!;
    const client = site.client(tenant.apiKey);
    const interval = ['day', 'week', 'month', 'hour'][period.from ? index % 3 : index % 4];
    answers[`${index} ${query}`] = await Promise.all([
      statementOf(tenant, query, 100),
      client.get(`/statement/totals?by=agent&${query}`).then(bodyOf),
      client.get(`/statement/totals?by=key&${query}`).then(bodyOf),
      client.get('/billing').then(bodyOf),
      site.operator.get(`/admin/volume?interval=${interval}&${query}`).then((answer) => bodyOf(answer).total),
      period.to && site.operator.get(`/admin/volume?interval=${interval}&${query}`).then(bodyOf),
    ]);
  }
  return answers;
}

test('every answer is the same before closing, halfway through a month, and after it', async () => {
  const periods = await samplePeriods(16);
  await reopen();
  const before = await answersFor(periods);

  await eventually(async () => {
    await advanceClosing(site.hub, 4);
    const unfinished = 'SELECT FROM closings WHERE starts_at > $1 AND summed_until > starts_at AND closed_at IS NULL';
    return (await rows(unfinished, new Date(BEGINNING))).length > 0;
  });
  expect(await answersFor(periods)).toEqual(before);
  expect(await audit('?full=true')).toMatchObject({ problems: [] });

  await Promise.all([closeAll(1), closeAll(3), closeAll(7), closeBooks(site.hub)]);
  await closeAll();
  expect(Date.parse((await audit()).since)).toBeGreaterThanOrEqual(monthAt(-1).getTime());
  expect(await answersFor(periods)).toEqual(before);
  expect(await audit('?full=true')).toMatchObject({ problems: [] });
});

test("a period's statement has the lines of that time, and ends on their balance", async () => {
  const tenant = tenants[0]!;
  const all = await statementOf(tenant, '', 7);
  const micros = (amount: string) => Math.round(Number(amount) * 1e6);
  for (const { from = '', to = '9' } of await samplePeriods(40)) {
    const period = new URLSearchParams({ ...(from && { from }), ...(to !== '9' && { to }) });
    const lines = await statementOf(tenant, period.toString(), 30);
    const expected = all.filter(({ created_at }) => from <= created_at && created_at < to);
    expect(lines.map((line) => line.transfer_id)).toEqual(expected.map((line) => line.transfer_id));
    const balance = all.reduce((sum, line) => sum + (line.created_at < to ? micros(line.amount) : 0), 0);
    expect(lines[0] && micros(lines[0].balance)).toBe(expected[0] && balance);
  }
});

async function failedChecksAfter(damage: string, repair: string) {
  const failed = async (query: string) => [...new Set((await audit(query)).problems.map(({ check }: any) => check))];
  const unguarded = (statement: string) => rows(`SET LOCAL session_replication_role = replica; ${statement}`);
  await unguarded(damage);
  const found = { routine: await failed(''), full: await failed('?full=true') };
  await unguarded(repair);
  return found;
}

test.each([
  ['wallet_sums', 'paid_in', ['balances_equal_entries']],
  ['charge_sums', 'spent', []],
  ['hub_sums', 'fees', []],
  ['outcome_sums', 'completed', []],
])('the full audit finds a wrong figure in %s', async (table, sum, routine) => {
  const change = (by: number) => `UPDATE ${table} SET ${sum} = ${sum} + ${by}`;
  expect(await failedChecksAfter(change(1), change(-1))).toEqual({ routine, full: ['closings_match_their_records'] });
});

test('only the full audit reads the transfers of a closed month', async () => {
  const change = (by: number) =>
    `UPDATE transfers SET paid_in = paid_in + ${by}, outside = outside - (${by}) WHERE kind = 'credit'`;
  expect(await failedChecksAfter(change(1), change(-1))).toEqual({
    routine: [],
    full: ['balances_equal_entries', 'closings_match_their_records'],
  });
});

const credit = () => site.operator.post(`/tenants/${tenants[0]!.tenantId}/credits`, { amount: 1, currency: 'USD' });
function moveClock(ms: number) {
  site.clock.advance(ms);
  onTestFinished(() => site.clock.advance(-ms));
}

test('a host whose clock is in a closed month books nothing there', async () => {
  moveClock(-100 * DAY_MS);
  expect((await credit()).status).toBe(500);
  const free = { agent_id: freeAgentId, type: 'echo', input: 'hello' };
  expect((await site.client(tenants[0]!.apiKey).post('/tasks/send', free)).status).toBe(500);
  expect(await audit('?full=true')).toMatchObject({ problems: [] });
});

test('a host whose clock is ahead closes nothing early', async () => {
  moveClock(400 * DAY_MS);
  await closeBooks(site.hub);
  expect(await rows('SELECT FROM closings WHERE ends_at > now()')).toEqual([]);
});

test('a month that was closed before its end, while every clock was ahead, opens again', async () => {
  const { since } = await audit();
  await rows('INSERT INTO closings VALUES ($1, $2, $1, NULL)', since, monthAt(1));
  await closeAll();
  expect(Date.parse((await audit()).since)).toBe(monthAt(1).getTime());
  bodyOf(await credit());
  expect(await audit()).toMatchObject({ problems: [], since });
  expect(await audit('?full=true')).toMatchObject({ problems: [] });
});

test('a closing waits for a commit that is in flight, and counts it', async () => {
  await reopen();
  const late = await site.hub.pool.connect();
  onTestFinished(() => late.release());
  await late.query('BEGIN');
  await late.query(
    `INSERT INTO transfers (id, cause_id, kind, created_at, currency, actor, tenant_id, paid_in, outside)
     VALUES (first_id_at($1), first_id_at($1), 'credit', $1, 'USD', 'operator:operator', uuid_of($2), 5, -5)`,
    [new Date(BEGINNING), tenants[0]!.tenantId],
  );
  await closeBooks(site.hub);
  expect(await rows('SELECT FROM closings')).toEqual([]);
  await late.query('COMMIT');
  await closeAll();
  expect(await audit()).toMatchObject({ problems: [], since: expect.any(String) });
  expect(await audit('?full=true')).toMatchObject({ problems: [] });
});
