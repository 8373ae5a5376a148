import { randomUUID } from 'node:crypto';
import { HubClient, judge, sell } from '@a2a-hub/sdk';
import { describe, expect, onTestFinished, test } from 'vitest';
import { officialClient } from '../support/a2a-clients.ts';
import { inTurn, type Script, working } from '../support/agents.ts';
import { answers, LABEL, priced, strictJudge } from '../support/checks.ts';
import { bodyOf } from '../support/hub.ts';
import { becomes, expectRefusal, walletOf } from '../support/money.ts';
import { startStockAgent } from '../support/stock-agents.ts';
import { send, taskBecomes, useMarket } from '../support/tasks.ts';

const market = useMarket();
const [GOOD, BAD] = [{ label: 'good' }, { label: 'bad' }];

/** An agent at 1.00 that guarantees a judge at 0.10, and any schema. */
async function scene(script: Script, { guaranteed = true, ruling = strictJudge, card = {}, judgeCard = {} } = {}) {
  const [referee, buyer] = await Promise.all([market.seller(ruling, judgeCard), market.buyer()]);
  const guarantee = guaranteed ? { schema: true, judges: [referee.id] } : undefined;
  const agent = await market.seller(script, { ...priced('1.00', guarantee), ...card });
  const terms = { agent_id: agent.id, budget: 5 };
  const checks = { schema: { schema: LABEL }, judge: { agent_id: referee.id, criteria: 'Be good.' } };
  return {
    referee,
    buyer,
    agent,
    terms,
    checks,
    hire: (more: object, wait = 30) => send(buyer, { ...terms, ...more }, wait),
  };
}

describe.each([
  ['schema', ['9.00', '9.00', '10.00']],
  ['judge', ['8.90', '8.80', '9.80']],
] as const)('a %s', (kind, [afterOne, afterTwo, afterFailure]) => {
  test('that passes settles at once, unless the send asks for a review', async () => {
    const { hire, checks, buyer } = await scene(answers(GOOD), { guaranteed: kind === 'judge' });
    expect(await hire({ check: checks[kind] })).toMatchObject({
      status: 'completed',
      output: GOOD,
      budget: { amount: '5.00' },
      check: { status: 'passed', tries: 1, ...checks[kind] },
      settlement: { status: 'settled', amount: '1.00' },
    });
    expect(await walletOf(buyer)).toMatchObject({ available: afterOne, held: '0.00' });
    expect((await hire({ check: checks[kind], acceptance: 'review' })).settlement.status).toBe('awaiting_acceptance');
  });

  test('that fails under the guarantee has the work redone, with the reason', async () => {
    const { hire, checks, agent, buyer } = await scene(inTurn(answers(BAD), answers(GOOD)));
    const task = await hire({ check: checks[kind] });
    expect(task).toMatchObject({
      output: GOOD,
      check: { status: 'passed', tries: 2 },
      settlement: { status: 'settled' },
    });
    expect(task.attempts).toMatchObject([{ error: { code: 'check_failed' } }, { status: 'completed' }]);
    const [first, second] = agent.calls;
    expect(second).toMatchObject({ method: 'tasks/send', params: { redo: { number: 1 } } });
    expect(second!.params.redo.reason).toMatch(kind === 'judge' ? 'will not do' : 'output.label');
    expect(second!.params.input).toMatch(/^hello\n\n/);
    expect(second!.params.input).toContain(second!.params.redo.reason);
    expect(second!.body.id).not.toBe(first!.body.id);
    expect((await walletOf(buyer)).available).toBe(afterTwo);
  });

  test('that keeps failing leaves the agent unpaid, and its reputation as it was', async () => {
    const { hire, checks, agent, buyer } = await scene(answers(BAD));
    const task = await hire({ check: checks[kind] });
    expect(task).toMatchObject({
      status: 'failed',
      output: null,
      error: { code: 'check_failed' },
      check: { status: 'failed', tries: 2, guaranteed: true },
      settlement: { status: 'refunded' },
    });
    expect((await walletOf(buyer)).available).toBe(afterFailure);
    expect(bodyOf(await agent.owner.get(`/tasks/${task.task_id}`)).check.reason).toMatch('label');
    expectRefusal(await buyer.post(`/tasks/${task.task_id}/reviews`, { rating: 1 }), 409, 'invalid_state');

    await hire({});
    const listing = await becomes(buyer, `/agents/${agent.id}`, { completed_tasks: 1 });
    expect(listing).toMatchObject({ health: { success_rate: 1 }, pass_rate: null });
  });

  test('that fails without a guarantee delivers, and opens a dispute that alone harms no reputation', async () => {
    const { hire, checks, agent, buyer } = await scene(answers(BAD), { guaranteed: false });
    const { output, check, settlement } = await hire({ check: checks[kind], acceptance: 'instant' });
    expect(output).toEqual(BAD);
    expect(check).toMatchObject({ status: 'failed', guaranteed: false, reason: expect.stringMatching('label') });
    expect(settlement).toMatchObject({ status: 'disputed', dispute: { reason: check.reason, by_check: true } });
    bodyOf(await agent.owner.post(`/settlements/${settlement.settlement_id}/concede`, {}));
    await hire({});
    const parts = { outcomes: { completed: 2 }, disputes: { count: 0 } };
    await becomes(buyer, `/agents/${agent.id}/reputation`, { parts });
  });
});

test.each<[string, Script]>([
  ['judge_ended', () => ({ status: 'failed', message: 'Out of order.' })],
  ['judge_unclear', answers({ pass: 'perhaps' })],
  ['judge_asked', () => ({ status: 'input_required', message: 'Which?' })],
])('a check that cannot be made (%s) delivers, and awaits acceptance', async (code, ruling) => {
  const { hire, checks, buyer } = await scene(answers(BAD), { ruling });
  const task = await hire({ check: checks.judge, acceptance: 'instant' });
  const check = { status: 'unavailable', why: { code } };
  expect(task).toMatchObject({ output: BAD, check, settlement: { status: 'awaiting_acceptance' } });
  await becomes(buyer, '/wallets', { items: [{ held: '1.00' }] });
});

test('a judge that the wallet cannot pay gives no verdict', async () => {
  const { terms, checks } = await scene(answers(GOOD));
  const task = await send(await market.buyer(1), { ...terms, check: checks.judge }, 30);
  expect(task.check).toMatchObject({ status: 'unavailable', judge_task_ids: [], why: { code: 'judge_unusable' } });
});

test('a judge gets the case, may answer in fenced text, and is asked only about output that fits the schema', async () => {
  const ruling = answers('```json\n{"pass": true, "reason": "Fine."}\n```');
  const { hire, checks, referee } = await scene(inTurn(answers(BAD), answers(JSON.stringify(GOOD))), { ruling });
  const task = await hire({ input: { row: 1 }, check: { ...checks.schema, ...checks.judge } });
  expect(task).toMatchObject({ output: GOOD, check: { status: 'passed', reason: 'Fine.', cost: '0.10' } });
  expect(referee.calls.map(({ params }) => params.input)).toEqual([
    { input: { row: 1 }, output: GOOD, criteria: 'Be good.' },
  ]);
});

test("the judge's tries are set aside from the budget first, and count against the key", async () => {
  const skills = [`skill-${randomUUID()}`];
  const { buyer, terms, checks, agent } = await scene(working, { card: { skills } });
  const post = (more: object, from = buyer as Pick<typeof buyer, 'post'>) =>
    from.post('/tasks/send', { ...terms, input: 'x', check: { ...checks.judge, redos: 2 }, ...more });
  expectRefusal(await post({ budget: '1.29' }), 422, 'budget_too_low', { required: '1.30' });
  expectRefusal(await post({ budget: '1.29', agent_id: undefined, type: skills[0] }), 422, 'budget_too_low');
  expectRefusal(await post({ budget: '0.05' }), 422, 'budget_too_low');

  const key = bodyOf(
    await buyer.post('/keys', { name: 'Capped', scopes: ['tasks:send'], limits: { per_day: '2.40' } }),
  );
  const capped = market.hub.client(key.api_key);
  const task = bodyOf(await post({ budget: '1.30' }, capped));
  expect(task).toMatchObject({ budget: { amount: '1.30' }, check: { status: 'pending', set_aside: '0.30' } });
  expectRefusal(await post({}, capped), 402, 'spend_limit_reached');
  await (await agent.callFor(task.task_id)).callBack('complete', { output: GOOD });
  await taskBecomes(buyer, task, { status: 'completed' });
  expect((await post({}, capped)).status).toBeLessThan(300);
});

test("a project counts the judge's tries, and so does its threshold for approval", async () => {
  const { buyer, terms, checks, agent } = await scene(working);
  const { project_id } = bodyOf(
    await buyer.post('/projects', { name: 'Checked', budget: '2.25', approve_above: '1.15' }),
  );
  const keyed = market.hub.client(bodyOf(await buyer.post(`/projects/${project_id}/keys`, {})).api_key);
  const task = await send(keyed, { ...terms, check: checks.judge });
  expect(task).toMatchObject({ approval: { status: 'pending', amount: '1.20' }, check: { status: 'pending' } });
  await becomes(keyed, `/projects/${project_id}`, { held: '0.00' });
  bodyOf(await buyer.post(`/tasks/${task.task_id}/approve`, {}));
  await becomes(keyed, `/projects/${project_id}`, { held: '1.20', remaining: '1.05' });
  const another = { ...terms, input: 'x', check: { ...checks.judge, redos: 0 } };
  expectRefusal(await keyed.post('/tasks/send', another), 402, 'spend_limit_reached');

  await (await agent.callFor(task.task_id)).callBack('complete', { output: GOOD });
  await taskBecomes(keyed, task, { check: { status: 'passed' }, budget: { amount: '5.00' } });
  const by_agent = [{ spent: '1.00' }, { spent: '0.10' }];
  await becomes(keyed, `/projects/${project_id}`, { spent: '1.10', held: '0.00', by_agent });
});

test('closing a project while a judge works cancels both tasks, and shows no output', async () => {
  const { buyer, hire, checks } = await scene(answers(BAD), { ruling: working });
  const { project_id } = bodyOf(await buyer.post('/projects', { name: 'Closed', budget: 5 }));
  const task = await hire({ project_id, check: checks.judge }, 0);
  await taskBecomes(buyer, task, { check: { judge_task_ids: [expect.any(String)] } });
  bodyOf(await buyer.post(`/projects/${project_id}/cancel`));
  await becomes(buyer, `/projects/${project_id}`, { remaining: '5.00', tasks: { canceled: 2 } });
  await taskBecomes(buyer, task, { output: null, check: { status: 'skipped' } });
});

test("a judge's free tasks run out without ending the check, and one that makes offers is refused", async () => {
  const judgeCard = { pricing: { ...priced('0.10').pricing, free_tasks: 1 } };
  const { hire, checks, terms, buyer } = await scene(inTurn(answers(BAD), answers(GOOD)), { judgeCard });
  expect((await hire({ check: checks.judge })).check).toMatchObject({ status: 'passed', cost: '0.10' });
  const { id } = await market.seller(working, { pricing: { model: 'offer', currency: 'USD' } });
  const refused = await buyer.post('/tasks/send', { ...terms, input: 'x', check: { agent_id: id } });
  expectRefusal(refused, 422, 'validation_failed', { errors: [{ path: 'check.agent_id' }] });
});

test('metered agents and judges together stay within the budget', async () => {
  const card = { pricing: { model: 'per_token', rate: '0.001', currency: 'USD' } };
  const greedy =
    (output: object): Script =>
    () => ({ status: 'completed', output, usage: { tokens: 1_000_000 } });
  const ruling = inTurn(greedy({ pass: false }), greedy({ pass: true }));
  const { hire, checks, buyer } = await scene(greedy(GOOD), { card, judgeCard: card, ruling });
  expect(await hire({ check: checks.judge, budget: 4 })).toMatchObject({
    check: { status: 'passed', set_aside: '2.00', cost: '2.00' },
    settlement: { status: 'awaiting_acceptance', amount: '2.00' },
  });
  expect((await walletOf(buyer)).available).toBe('6.00');
});

test.each(['schema', 'judge'] as const)('a task whose agent fails the %s moves on to another', async (kind) => {
  const skills = [`skill-${randomUUID()}`];
  const { buyer, checks, referee } = await scene(answers(BAD), { card: { skills } });
  const next = await market.seller(answers(GOOD), {
    skills,
    ...priced('3.00', { schema: true, judges: [referee.id] }),
  });
  const task = await send(
    buyer,
    { type: skills[0], prefer: 'cheap', budget: 5, check: { ...checks[kind], redos: 0 } },
    30,
  );
  expect(task).toMatchObject({ executor_id: next.id, output: GOOD, budget: { amount: '5.00' }, check: { tries: 2 } });
  expect(next.calls[0]!.params).not.toHaveProperty('redo');
});

test('while its judge works, an agent has its place back and cannot change its delivery', async () => {
  const { hire, checks, agent, referee, buyer } = await scene(working, {
    ruling: working,
    card: { max_concurrency: 1 },
  });
  const [task, next] = [await hire({ check: checks.judge }, 0), await hire({}, 0)];
  const call = await agent.callFor(task.task_id);
  for (const _ of ['first', 'repeated']) expect((await call.callBack('complete', { output: GOOD })).status).toBe(200);
  expect((await call.callBack('complete', { output: BAD })).status).toBe(409);
  expect((await call.callBack('fail', { message: 'No.' })).status).toBe(409);
  await agent.callFor(next.task_id);
  const { check } = await taskBecomes(buyer, task, {
    status: 'working',
    check: { judge_task_ids: [expect.any(String)] },
  });
  await (await referee.callFor(check.judge_task_ids[0])).callBack('complete', { output: { pass: true } });
  await taskBecomes(buyer, task, { output: GOOD, settlement: { status: 'settled' } });
});

test('a check that is not one is refused, with the field at fault', async () => {
  const { buyer, terms } = await scene(working);
  for (const [check, path] of [
    [{}, 'check'],
    [{ criteria: 'Be good.' }, 'check.agent_id'],
    [{ schema: LABEL, redos: 4 }, 'check.redos'],
    [{ schema: { type: 'nonsense' } }, 'check.schema'],
    [{ schema: LABEL, judge: 'x' }, 'check'],
    [{ agent_id: 'agt_unknown' }, 'check.agent_id'],
  ] as const) {
    const { status, body } = await buyer.post('/tasks/send', { ...terms, input: 'x', check });
    expect([status, body.errors[0].path]).toEqual([422, expect.stringContaining(path)]);
  }
});

test('search filters by guarantee, and a listing shows a pass rate in which each requester has one voice', async () => {
  const skills = [`skill-${randomUUID()}`];
  const { agent, referee, buyer, hire, terms } = await scene(
    ({ params }) => ({ status: 'completed', output: params.input }),
    { card: { skills } },
  );
  const plain = await market.seller(working, { skills });
  const found = async (guarantee: string) =>
    bodyOf(await buyer.get(`/agents/discover?skills=${skills[0]}&guarantee=${guarantee}`)).items.map(
      (each: any) => each.agent_id,
    );
  for (const wanted of ['any', 'true', 'schema', referee.id]) expect(await found(wanted)).toEqual([agent.id]);
  expect(await found(plain.id)).toEqual([]);

  const [check, type] = [{ schema: LABEL, redos: 0 }, skills[0]];
  await send(await market.buyer(), { ...terms, type, input: GOOD, check: { schema: false } }, 30);
  await send(await market.buyer(), { ...terms, type, input: GOOD, check }, 30);
  for (const input of [BAD, GOOD, BAD, BAD]) await hire({ type, input, check });
  await becomes(buyer, `/agents/${agent.id}`, { pass_rate: 0.625, checked_tasks: 5, guarantee: { schema: true } });
  expect(bodyOf(await agent.owner.patch(`/agents/${agent.id}`, { guarantee: null })).guarantee).toBeNull();
  expect(await found('any')).toEqual([]);
});

test.each([
  ['1.0', 'JSONRPC', 'artifact'],
  ['0.3', '0.3', 'reply'],
] as const)('an unchanged A2A %s agent gets its redo as a message, for an A2A client', async (version, kind, how) => {
  const stock = await startStockAgent({
    version,
    behaviour(turn) {
      turn[how](turn.text.includes('will not do') ? 'A good poem.' : 'A bad poem.');
      if (how === 'artifact') turn.status('completed');
    },
  });
  onTestFinished(() => stock.close());
  const { referee, buyer, agent, checks } = await scene(working);
  const card = { card_url: stock.url, agent_name: randomUUID(), ...priced('1.00', { judges: [referee.id] }) };
  const { agent_id } = bodyOf(await agent.owner.post('/agents', card));
  const client = await officialClient(kind, market.hub.url, agent_id, buyer.headers);
  const result = await client.send({ text: 'Write a poem.', terms: { budget: 2, check: checks.judge } });
  expect(result.output || result.said).toBe('A good poem.');
  expect(result.market).toMatchObject({ check: { status: 'passed', tries: 2 }, settlement: { status: 'settled' } });
  expect(JSON.stringify(result.json)).not.toMatch('bad poem');
  const [first, second] = stock.turns;
  expect(second).toMatchObject({
    contextId: first!.contextId,
    resumed: false,
    text: expect.stringMatching(/^Write a poem/),
  });
});

test.each([
  ['pulls', {}],
  ['listens', { listen: { port: 0 } }],
])("the SDK's judge rules on an agent that %s", async (_name, options) => {
  const client = async () => new HubClient({ url: market.hub.url, apiKey: (await market.buyer()).apiKey });
  const card = () =>
    ({
      agent_name: randomUUID(),
      description: 'Works.',
      pricing: { model: 'per_task', rate: '0.10', currency: 'USD' },
    }) as const;
  const referee = await judge<unknown, number, number>(
    card(),
    ({ output, criteria }) => output >= criteria || { pass: false, reason: 'Too small.' },
    { hub: await client() },
  );
  const heard: unknown[] = [];
  const seller = await sell(
    { ...card(), skills: ['count'], guarantee: { judges: [referee.agent.agent_id] } },
    ({ input, redo }) => heard.push({ input, redo }),
    { hub: await client(), ...options },
  );
  onTestFinished(async () => {
    await Promise.all([referee.close(0), seller.close(0)]);
  });
  const check = { agent_id: referee.agent.agent_id, criteria: 3, redos: 3 };
  const task = await (await client()).hire({ agent_id: seller.agent.agent_id, input: 'Count.', budget: 1, check });
  expect(task).toMatchObject({ output: 3, check: { status: 'passed', tries: 3, cost: '0.30' } });
  expect(heard.at(-1)).toEqual({ input: 'Count.', redo: { number: 2, reason: 'Too small.' } });
});

test.each([
  [{ type: 'object' }, {}],
  [{ properties: { check_feedback: { type: 'string' } } }, { check_feedback: expect.stringContaining('output.label') }],
])('a redo adds the reason to data only where the schema %j declares it', async (input_schema, added) => {
  const card = { ...priced('1.00', { schema: true }), input_schema };
  const [buyer, agent] = await Promise.all([market.buyer(), market.seller(inTurn(answers(BAD), answers(GOOD)), card)]);
  await send(buyer, { agent_id: agent.id, input: { n: 1 }, check: { schema: LABEL } }, 20);
  expect(agent.calls[1]!.params.input).toEqual({ n: 1, ...added });
});

test('a verdict is awaited no longer than the deadline', async () => {
  const { hire, checks, buyer } = await scene(answers(GOOD), { ruling: working });
  const task = await hire({ check: checks.judge }, 0);
  await taskBecomes(buyer, task, { check: { judge_task_ids: [expect.any(String)] } });
  market.hub.clock.advance(3_601_000);
  const check = { status: 'unavailable' };
  await taskBecomes(buyer, task, { output: GOOD, check, settlement: { status: 'awaiting_acceptance' } });
});
