import { MINUTE_MS, SECOND_MS } from '@a2a-hub/core/platform/clock';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { echo, type Script, working } from '../support/agents.ts';
import { type ApiClient, bodyOf, type TestTenant } from '../support/hub.ts';
import { becomes, walletOf } from '../support/money.ts';
import { namesFound } from '../support/search.ts';
import { perTask, send, useMarket } from '../support/tasks.ts';

const market = useMarket();
let buyer: TestTenant;
/** A skill that only this test's agents have. */
let type: string;
let serial = 0;

beforeAll(async () => void (buyer = await market.buyer(100)));
beforeEach(() => void (type = `skill-${++serial}`));

const seller = (card: Record<string, unknown> = {}, script?: Script) =>
  market.seller(script, { skills: [type], ...card });
type Seller = Awaited<ReturnType<typeof seller>>;

const quote = async (terms = {}, by: ApiClient = buyer) => bodyOf(await by.post('/tasks/quote', { type, ...terms }));
const picked = async (terms = {}, wait = 30) => (await send(buyer, { type, ...terms }, wait)).executor_id;
const reasons = ({ others }: any) => Object.fromEntries(others.map((other: any) => [other.agent_id, other.reason]));

/** Gives the agent a record of tasks, the last of them reviewed. */
async function earn({ id }: Seller, rating: number, tasks = 1) {
  let task;
  for (let sent = 0; sent < tasks; sent++) task = await send(buyer, { type, agent_id: id }, 30);
  await becomes(buyer, `/agents/${id}`, { completed_tasks: tasks });
  bodyOf(await buyer.post(`/tasks/${task.task_id}/reviews`, { rating }));
}

const taking =
  (ms: number): Script =>
  (call, response) => (market.hub.clock.advance(ms), echo(call, response));

test('search, the quote and the send agree on the best, the cheap and the fast agent', async () => {
  const cheap = await seller({ agent_name: 'Cheap', ...perTask('0.09') }, taking(20 * SECOND_MS));
  const fast = await seller({ agent_name: 'Fast' });
  const best = await seller({ agent_name: 'Best' }, taking(10 * SECOND_MS));
  for (const [agent, rating] of [
    [cheap, 1],
    [fast, 1],
    [best, 5],
  ] as const)
    await earn(agent, rating);
  for (const [prefer, agent, name] of [
    [undefined, best, 'Best'],
    ['cheap', cheap, 'Cheap'],
    ['fast', fast, 'Fast'],
  ] as const) {
    expect((await namesFound(buyer, { skills: type, prefer }))[0]).toBe(name);
    expect((await quote({ prefer })).agent_id).toBe(agent.id);
    expect(await picked({ prefer })).toBe(agent.id);
  }
  const detailOf = ({ others }: any, name: string) => others.find((other: any) => other.name === name).detail;
  expect(detailOf(await quote(), 'Cheap')).toMatch(
    /^It has a lower reputation \(2\.\d\d against 2\.\d\d\) and is slower/,
  );
  expect(detailOf(await quote({ prefer: 'cheap' }), 'Best')).toBe(
    'It costs more (0.10 against 0.09 USD for a typical task).',
  );
});

test('a new listing is found, quoted and hired at once, also on another instance', async () => {
  const other = (await market.hub.startAnother({}, { worker: false })).client(buyer.apiKey);
  for (const client of [buyer, other]) {
    expect((await client.post('/tasks/send', { type, input: 'hi' })).body.code).toBe('no_matching_agent');
  }
  const first = await seller({ description: 'Tunes harpsichords.' });
  expect(await namesFound(other, { q: 'harpsichord' })).toHaveLength(1);
  expect((await send(other, { type }, 30)).executor_id).toBe(first.id);
  expect(await picked()).toBe(first.id);
  const cheaper = await seller(perTask('0.01'));
  expect([(await quote()).agent_id, await picked()]).toEqual([cheaper.id, cheaper.id]);
});

describe('a quote', () => {
  test('says why each other agent was passed over, names no private one, and moves nothing', async () => {
    const chosen = await seller(perTask('0.10'));
    const [dearer, unaffordable, overBudget, foreign, strict, subscribed] = [
      await seller(perTask('0.20')),
      await seller(perTask('0.60')),
      await seller(perTask('2')),
      await seller({ pricing: { model: 'per_task', rate: '0.01', currency: 'EUR' } }),
      await seller({ ...perTask('0.01'), input_schema: { type: 'number' } }),
      await seller({ pricing: { model: 'subscription', rate: '5', currency: 'USD' } }),
    ];
    await seller({ ...perTask('0'), visibility: 'private' });
    const poor = await market.buyer('0.50');
    const quoted = await quote({ input: 'text', budget: 1 }, poor);
    expect(quoted).toMatchObject({ agent_id: chosen.id, price: { amount: '0.10', currency: 'USD' } });
    expect(reasons(quoted)).toEqual({
      [dearer.id]: 'ranked_lower',
      [unaffordable.id]: 'insufficient_funds',
      [overBudget.id]: 'budget_too_low',
      [foreign.id]: 'budget_too_low',
      [strict.id]: 'input_invalid',
      [subscribed.id]: 'subscription_required',
    });
    expect(await walletOf(poor)).toMatchObject({ available: '0.50', held: '0.00' });
    expect(bodyOf(await poor.get('/tasks')).items).toEqual([]);
    expect((await send(poor, { type, input: 'text', budget: 1 }, 30)).executor_id).toBe(chosen.id);
  });

  test('passes over what the key has no allowance left for, as the send does', async () => {
    const [trusted, modest] = [await seller(perTask('0.11')), await seller(perTask('0.10'))];
    await earn(trusted, 5);
    const limited = market.hub.client(
      bodyOf(await buyer.post('/keys', { name: 'Limited', limits: { per_day: '0.21' } })).api_key,
    );
    expect((await send(limited, { type }, 30)).executor_id).toBe(trusted.id);
    expect(await quote({}, limited)).toMatchObject({
      agent_id: modest.id,
      others: [{ agent_id: trusted.id, reason: 'spend_limit_reached' }],
    });
    expect((await send(limited, { type }, 30)).executor_id).toBe(modest.id);
  });

  test('puts last an agent whose typical task costs more than the budget', async () => {
    const wordy = await seller({ pricing: { model: 'per_token', rate: '0.001', currency: 'USD' } });
    await earn(wordy, 5);
    const exact = await seller(perTask('0.90'));
    expect((await quote({ budget: '1.00' })).agent_id).toBe(wordy.id);
    expect(await quote({ budget: '0.90' })).toMatchObject({
      agent_id: exact.id,
      others: [{ agent_id: wordy.id, reason: 'budget_too_low' }],
    });
  });

  test('goes by the words of the input when there is no skill, and waits for a fit rather than take a misfit', async () => {
    const poet = await seller({ description: 'Writes sonnets about the moon.', max_concurrency: 1 }, working);
    await seller({ description: 'Measures the moon.', ...perTask('0') });
    await picked({ agent_id: poet.id }, 0);
    expect(await quote({ type: undefined, input: 'Write me a sonnet on the moon' })).toMatchObject({
      agent_id: poet.id,
      others: [],
    });
  });
});

describe('load', () => {
  test('a full agent is passed over, and is first again as soon as it has room', async () => {
    const single = await seller({ ...perTask('0.01'), max_concurrency: 1 }, working);
    const spare = await seller();
    const { task_id: taskId, executor_id: executorId } = await send(buyer, { type, prefer: 'cheap' });
    expect([executorId, await picked({ prefer: 'cheap' })]).toEqual([single.id, spare.id]);
    expect(reasons(await quote({ prefer: 'cheap' }))).toEqual({ [single.id]: 'at_capacity' });
    await (await single.callFor(taskId)).callBack('complete', { output: 'done' });
    expect(await picked({ prefer: 'cheap' }, 0)).toBe(single.id);
  });

  test('tasks that are sent at the same moment spread over equal agents', async () => {
    const agents = [await seller({}, working), await seller({}, working), await seller({}, working)];
    const picks = await Promise.all(Array.from({ length: 15 }, () => picked({}, 0)));
    for (const { id } of agents) expect(picks.filter((pick) => pick === id).length).toBeGreaterThanOrEqual(3);
  });
});

test('failover follows the same ranking, and each failure counts against the agent that failed', async () => {
  const failing: Script = () => ({ status: 'failed', message: 'Broken.' });
  const [dear, middle, cheap] = [
    await seller(perTask('0.30')),
    await seller(perTask('0.20'), failing),
    await seller(perTask('0.10'), failing),
  ];
  const { status, attempts } = await send(buyer, { type, prefer: 'cheap' }, 30);
  expect([status, attempts.map((attempt: any) => attempt.agent_id)]).toEqual([
    'completed',
    [cheap.id, middle.id, dear.id],
  ]);
  for (const [{ id }, rate] of [
    [cheap, 0],
    [middle, 0],
    [dear, 1],
  ] as const) {
    await becomes(buyer, `/agents/${id}`, { health: { success_rate: rate } });
  }
});

test('one task in twenty goes to a new agent, until it has failed one', async () => {
  const proven = await seller();
  await earn(proven, 5, 5);
  const newcomer = await seller({}, () => ({ status: 'failed', message: 'Not ready.' }));
  for (let tasks = 0; tasks < 19; tasks++) await picked();
  expect(newcomer.calls).toHaveLength(0);
  await picked();
  expect(newcomer.calls).toHaveLength(1);

  await becomes(buyer, `/agents/${newcomer.id}`, { health: { success_rate: 0 } });
  const next = await seller();
  for (let tasks = 0; tasks < 20; tasks++) await picked();
  expect([newcomer.calls.length, next.calls.length]).toEqual([1, 1]);
});

test('the time that a requester takes to answer is not the agent’s latency', async () => {
  const agent = await seller({}, taking(5 * SECOND_MS));
  await earn(agent, 3);
  const { health } = bodyOf(await buyer.get(`/agents/${agent.id}`));
  expect(health).toMatchObject({ uptime: 1, success_rate: 1, last_worked_at: expect.any(String) });
  expect(health.latency_ms).toBeGreaterThanOrEqual(5 * SECOND_MS);

  agent.script = ({ method }) => ({
    status: method === 'tasks/send' ? 'input_required' : 'completed',
    message: 'Which?',
    output: 'done',
  });
  const { task_id: taskId } = await send(buyer, { type }, 30);
  market.hub.clock.advance(30 * MINUTE_MS);
  bodyOf(await buyer.post(`/tasks/${taskId}/input`, { input: 'That one.' }));
  await becomes(buyer, `/agents/${agent.id}`, { completed_tasks: 2, health: { latency_ms: health.latency_ms } });
});

test.each(['agent', 'tenant'])('a suspended %s gets no new work, and is paid for what it had', async (what) => {
  const [suspect, spare] = [await seller(perTask('0.04'), working), await seller()];
  const { task_id: taskId } = await send(buyer, { type, acceptance: 'instant' });
  const call = await suspect.callFor(taskId);
  const path = what === 'agent' ? `/agents/${suspect.id}/suspension` : `/tenants/${suspect.owner.tenantId}/suspension`;
  bodyOf(await market.hub.operator.post(path, { reason: 'Spam.' }));
  expect(await namesFound(buyer, { skills: type })).toHaveLength(1);
  expect([reasons(await quote()), await picked({ prefer: 'cheap' })]).toEqual([{}, spare.id]);
  expect((await buyer.post('/tasks/send', { type, input: 'hi', agent_id: suspect.id })).body.code).toBe(
    'no_matching_agent',
  );
  expect((await call.callBack('complete', { output: 'done' })).status).toBe(200);

  bodyOf(await market.hub.operator.delete(path));
  expect((await walletOf(suspect.owner)).available).toBe('0.039');
  expect(await picked({ prefer: 'cheap' }, 0)).toBe(suspect.id);
});
