import { Webhook } from 'standardwebhooks';
import { describe, expect, test } from 'vitest';
import { echo, httpReply, inTurn, startListener, working } from '../support/agents.ts';
import { bodyOf } from '../support/hub.ts';
import { expectRefusal, walletOf } from '../support/money.ts';
import { collect, eventsOf, perTask, send, taskBecomes, useMarket } from '../support/tasks.ts';

const HOUR_MS = 3_600_000;
const market = useMarket();

const WORDS = {
  input_schema: { type: 'object', required: ['text'], properties: { text: { type: 'string' } } },
  output_schema: { type: 'object', required: ['words'], properties: { words: { type: 'integer' } } },
};

describe('sending', () => {
  test('a task is held, delivered, accepted and paid less the fee', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working, perTask('0.40'))]);
    const sent = await buyer.post('/tasks/send', { type: 'echo', agent_id: seller.id, input: { a: 1 }, budget: 2 });
    const task = sent.body;
    expect(sent.status).toBe(201);
    expect(task).toMatchObject({
      task_id: expect.stringMatching(/^task_/),
      status: 'submitted',
      input: { a: 1 },
      output: null,
      requester_id: buyer.tenantId,
      executor_id: seller.id,
      budget: { amount: '2.00', currency: 'USD' },
      completed_at: null,
      settlement: { status: 'held', amount: '0.40', fee: '0.01' },
    });
    expect(await walletOf(buyer)).toMatchObject({ available: '9.60', held: '0.40' });

    const call = await seller.callFor(task.task_id);
    expect(call.params).toMatchObject({ type: 'echo', input: { a: 1 }, attempt: 1, max_payout: { amount: '0.39' } });
    new Webhook(seller.secret).verify(call.text, call.headers as Record<string, string>);
    const delivered = await call.callBack('complete', { output: '你好', acceptance_request: { note: 'Look.' } });
    expect(delivered.body).toMatchObject({
      status: 'completed',
      output: '你好',
      acceptance_request: { note: 'Look.' },
      settlement: { status: 'awaiting_acceptance' },
    });
    expect(Date.parse(delivered.body.accept_by) - Date.parse(delivered.body.completed_at)).toBe(72 * HOUR_MS);

    const accepted = bodyOf(await buyer.post(`/tasks/${task.task_id}/accept`));
    expect(accepted.settlement).toMatchObject({ status: 'settled', amount: '0.40', fee: '0.01' });
    expect(accepted.events.map((event) => event.type)).toEqual([
      'task.submitted',
      'settlement.held',
      'task.working',
      'task.artifact',
      'task.completed',
      'settlement.awaiting_acceptance',
      'settlement.settled',
    ]);
    expect(await walletOf(buyer)).toMatchObject({ available: '9.60', held: '0.00' });
    expect(await walletOf(seller.owner)).toMatchObject({ available: '0.39' });
  });

  test('the hub picks an agent that has the skill, takes the input and fits the budget', async () => {
    const skills = ['count-words'];
    const count = () => ({ status: 'completed', output: { words: 1 } });
    const [buyer, fitting] = await Promise.all([
      market.buyer(),
      market.seller(count, { skills, ...WORDS, ...perTask('0.30') }),
      market.seller(count, { skills, ...WORDS, ...perTask('5') }),
      market.seller(count, { skills, input_schema: { type: 'array' }, ...perTask('0.01') }),
    ]);
    const task = await send(buyer, { type: ' Count-Words ', input: { text: 'hi' }, acceptance: 'instant' }, 30);
    expect(task).toMatchObject({ status: 'completed', executor_id: fitting.id, settlement: { status: 'settled' } });
  });

  test('a free task needs no wallet, and settles on delivery', async () => {
    const [buyer, seller] = await Promise.all([market.hub.newTenant(), market.seller(echo, perTask('0'))]);
    const task = await send(buyer, { agent_id: seller.id }, 30);
    expect(task).toMatchObject({ output: 'hello', settlement: { status: 'settled', amount: '0.00' } });
  });

  test.each([[null], [''], [0], [false], [[]], [{ parts: 3 }], ['\\u0000 😀 "引号"']])(
    'the input %j arrives and returns unchanged',
    async (input) => {
      const [buyer, seller] = await Promise.all([market.buyer(), market.seller()]);
      const task = await send(buyer, { agent_id: seller.id, input }, 30);
      expect([task.status, task.input, task.output]).toEqual(['completed', input, input]);
    },
  );

  test('a refusal names the field and changes nothing', async () => {
    const [buyer, seller] = await Promise.all([market.buyer('0.05'), market.seller(echo, WORDS)]);
    const good = { type: 'echo', agent_id: seller.id, input: { text: 'hi' } };
    const inDays = (days: number) => new Date(market.hub.clock.now().getTime() + days * 24 * HOUR_MS).toISOString();
    const cases: [change: object, code: string, path: string][] = [
      [{ input: { text: 3 } }, 'input_invalid', 'input.text'],
      [{ input: undefined }, 'validation_failed', 'input'],
      [{ input: { text: 'nul \0' } }, 'validation_failed', 'input.text'],
      [{ budget: '0.09' }, 'budget_too_low', 'budget'],
      [{ budget: { amount: 1, currency: 'eur' } }, 'budget_too_low', 'budget.currency'],
      [{ budget: -1 }, 'validation_failed', 'budget.amount'],
      [{ type: 'nobody-has-this', agent_id: undefined }, 'no_matching_agent', 'type'],
      [{ type: 'not-its-skill' }, 'no_matching_agent', 'type'],
      [{ deadline: inDays(-1) }, 'validation_failed', 'deadline'],
      [{ deadline: inDays(31) }, 'validation_failed', 'deadline'],
      [{ callback_url: 'https://10.0.0.1/' }, 'address_not_allowed', 'callback_url'],
    ];
    for (const [change, code, path] of cases) {
      expectRefusal(await buyer.post('/tasks/send', { ...good, ...change }), 422, code, { errors: [{ path }] });
    }
    expectRefusal(await buyer.post('/tasks/send', { ...good, agent_id: 'agt_unknown' }), 404, 'not_found');
    expectRefusal(await buyer.post('/tasks/send', good), 402, 'insufficient_funds', {
      required: '0.10',
      available: '0.05',
    });
    expect(bodyOf(await buyer.get('/tasks')).items).toEqual([]);
    expect(await walletOf(buyer)).toMatchObject({ available: '0.05', held: '0.00' });
    expect(seller.calls).toEqual([]);
  });

  test('an attempt keeps the price and the schemas that it was matched on', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working)]);
    const task = await send(buyer, { agent_id: seller.id, acceptance: 'instant' });
    bodyOf(await seller.owner.patch(`/agents/${seller.id}`, { ...WORDS, ...perTask('0.90') }));
    const delivered = await (await seller.callFor(task.task_id)).callBack('complete', { output: 'no object' });
    expect(delivered.body.settlement).toMatchObject({ status: 'settled', amount: '0.10' });
  });
});

describe('idempotency', () => {
  test('the same key gives the first task again, also at the same moment, and another body is refused', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working)]);
    const post = (input: string) =>
      buyer.post('/tasks/send', { type: 'echo', agent_id: seller.id, input }, { 'idempotency-key': 'order-1' });
    const answers = await Promise.all(Array.from({ length: 8 }, () => post('same')));
    expect(answers.map(({ status }) => status)).toEqual(Array(8).fill(201));
    expect(new Set(answers.map(({ body }) => body.task_id)).size).toBe(1);
    expectRefusal(await post('other'), 422, 'idempotency_key_reused');
    expect(await walletOf(buyer)).toMatchObject({ held: '0.10' });
  });

  test('a refusal is not stored', async () => {
    const [buyer, seller] = await Promise.all([market.buyer('0.01'), market.seller()]);
    const post = () => buyer.post('/tasks/send', { agent_id: seller.id, input: 1 }, { 'idempotency-key': 'again' });
    expect((await post()).status).toBe(402);
    bodyOf(await market.hub.operator.post(`/tenants/${buyer.tenantId}/credits`, { amount: 1, currency: 'USD' }));
    expect((await post()).status).toBe(201);
  });
});

describe('delivering', () => {
  test('output that fails the schema leaves the task open, a repeat is 200 and another delivery is 409', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working, WORDS)]);
    const task = await send(buyer, { agent_id: seller.id, input: { text: 'a b' } });
    const complete = (output: unknown) => seller.owner.post(`/tasks/${task.task_id}/complete`, { output });
    await seller.callFor(task.task_id);
    expectRefusal(await complete({ words: 'two' }), 422, 'output_invalid', { errors: [{ path: 'output.words' }] });
    await taskBecomes(buyer, task, { status: 'working', artifacts: [] });
    expect((await complete({ words: 2 })).status).toBe(200);
    expect((await complete({ words: 2 })).status).toBe(200);
    expectRefusal(await complete({ words: 3 }), 409, 'invalid_state');
  });

  test('each party can do only its own part', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working)]);
    const [task, other] = [await send(buyer, { agent_id: seller.id }), await send(buyer, { agent_id: seller.id })];
    const token = market.hub.client((await seller.callFor(task.task_id)).params.callback.token);
    expectRefusal(await buyer.post(`/tasks/${task.task_id}/complete`, { output: 1 }), 403, 'forbidden');
    expectRefusal(await seller.owner.post(`/tasks/${task.task_id}/cancel`), 403, 'forbidden');
    expectRefusal(await token.post(`/tasks/${other.task_id}/complete`, { output: 1 }), 404, 'not_found');
    expectRefusal(await token.get('/wallets'), 403, 'forbidden');
    expectRefusal(await buyer.post(`/tasks/${task.task_id}/accept`), 409, 'invalid_state');
    expectRefusal(await buyer.post(`/tasks/${task.task_id}/input`, { input: 1 }), 409, 'invalid_state');
  });

  test.each([
    ['an empty 200', httpReply(200)],
    ['a 202 with other JSON', httpReply(202, '{"ok":true}')],
  ])('%s means that the agent is working', async (_name, script) => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(script)]);
    const task = await send(buyer, { agent_id: seller.id }, 1);
    expect(task).toMatchObject({ status: 'working', attempts: [{ status: 'running' }] });
  });

  test('the agent fails the task by callback, and the requester is refunded', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working)]);
    const task = await send(buyer, { agent_id: seller.id });
    await (await seller.callFor(task.task_id)).callBack('fail', { message: 'Out of ink.' });
    await taskBecomes(buyer, task, {
      status: 'failed',
      error: { code: 'agent_failed', message: 'Out of ink.' },
      settlement: { status: 'refunded', amount: '0.00' },
    });
    expect(await walletOf(buyer)).toMatchObject({ available: '10.00', held: '0.00' });
  });

  test('questions go to the requester and answers to the agent, turn after turn', async () => {
    const ask = (message: string) => () => ({ status: 'input_required', message });
    const script = inTurn(ask('Which colour?'), working, echo);
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(script)]);
    const task = await send(buyer, { agent_id: seller.id }, 30);
    expect(task).toMatchObject({ status: 'input_required', status_message: { parts: [{ text: 'Which colour?' }] } });

    bodyOf(await buyer.post(`/tasks/${task.task_id}/input`, { input: 'red' }));
    const answered = await seller.callFor(task.task_id, 'tasks/input');
    expect(answered.params.input).toBe('red');
    await answered.callBack('progress', { message: 'Which size?', input_required: true });
    await taskBecomes(buyer, task, { status: 'input_required' });
    const done = bodyOf(await buyer.post(`/tasks/${task.task_id}/input?wait=30`, { input: { size: 9 } }));
    expect(done).toMatchObject({ status: 'completed', input: 'hello', output: { size: 9 } });
    expect(done.messages.map((message) => message.role)).toEqual(['user', 'agent', 'user', 'agent', 'user']);
  });
});

describe('cancelling', () => {
  test('before any output it is refunded, the agent is told, and a late delivery is refused', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working)]);
    const task = await send(buyer, { agent_id: seller.id });
    const call = await seller.callFor(task.task_id);
    const canceled = bodyOf(await buyer.post(`/tasks/${task.task_id}/cancel`));
    expect(canceled).toMatchObject({ status: 'canceled', settlement: { status: 'refunded' } });
    await seller.callFor(task.task_id, 'tasks/cancel');
    expect((await call.callBack('complete', { output: 'late' })).status).toBe(409);
    expect((await buyer.post(`/tasks/${task.task_id}/cancel`)).status).toBe(200);
  });

  test('after part of the output the charge awaits acceptance', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working)]);
    const task = await send(buyer, { agent_id: seller.id, acceptance: 'instant' });
    const call = await seller.callFor(task.task_id);
    for (const partial_output of ['Once ', 'upon']) await call.callBack('progress', { partial_output });
    expect(bodyOf(await buyer.post(`/tasks/${task.task_id}/cancel`))).toMatchObject({
      status: 'canceled',
      output: 'Once upon',
      settlement: { status: 'awaiting_acceptance', amount: '0.10' },
    });
  });
});

describe("the agent's auth", () => {
  test.each([
    [{ type: 'none' }, 'authorization', undefined],
    [{ type: 'api_key', credentials: 's3cret' }, 'authorization', 'Bearer s3cret'],
    [{ type: 'api_key', credentials: 's3cret', header: 'X-Key' }, 'x-key', 's3cret'],
  ])('%j is sent as the card says', async (auth, header, value) => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(echo, { auth })]);
    const task = await send(buyer, { agent_id: seller.id }, 30);
    expect((await seller.callFor(task.task_id)).headers[header]).toBe(value);
  });

  test('an OAuth token is fetched once for many tasks', async () => {
    const issuer = await startListener((_request, response) =>
      response.setHeader('content-type', 'application/json').end('{"access_token":"t0ken","expires_in":3600}'),
    );
    const auth = { type: 'oauth2', credentials: { token_url: issuer.url, client_id: 'hub', client_secret: 'pw' } };
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(echo, { auth })]);
    for (let count = 0; count < 2; count++) await send(buyer, { agent_id: seller.id }, 30);
    expect(seller.calls.map((call) => call.headers.authorization)).toEqual(['Bearer t0ken', 'Bearer t0ken']);
    expect(issuer.requests).toHaveLength(1);
    await issuer.close();
  });
});

describe('reading', () => {
  test('events stream in order until the end, and resume after the last one seen', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working)]);
    const task = await send(buyer, { agent_id: seller.id, acceptance: 'instant' });
    const call = await seller.callFor(task.task_id);
    let lastId = '';
    for await (const { id, event, data } of eventsOf(market.hub.url, buyer, task.task_id)) {
      lastId = id!;
      if (event === 'task.working') await call.callBack('progress', { message: 'Half way\n\ndata: x' });
      if (data.message === 'Half way\n\ndata: x') break;
    }
    const rest = collect(eventsOf(market.hub.url, buyer, task.task_id, { 'last-event-id': lastId }));
    await call.callBack('complete', { output: 'done' });
    expect((await rest).map(({ id, event }) => [id, event])).toEqual([
      ['5', 'task.artifact'],
      ['6', 'task.completed'],
      ['7', 'settlement.settled'],
    ]);
  });

  test('a wait on another instance ends as soon as the task does', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working)]);
    const other = await market.hub.startAnother({}, { worker: false });
    const task = await send(other.client(buyer.apiKey), { agent_id: seller.id });
    const call = await seller.callFor(task.task_id);
    const waiting = other.client(buyer.apiKey).get(`/tasks/${task.task_id}?wait=60`);
    await call.callBack('complete', { output: 1 });
    expect(bodyOf(await waiting).status).toBe('completed');
    await other.close();
  });

  test('the list filters and pages for both sides', async () => {
    const [buyer, quick, slow] = await Promise.all([market.buyer(), market.seller(), market.seller(working)]);
    const first = await send(buyer, { agent_id: quick.id, context_id: 'chat' }, 30);
    const second = await send(buyer, { agent_id: slow.id });
    const third = await send(buyer, { agent_id: quick.id }, 30);
    const ids = async (client: typeof buyer, query: string) =>
      bodyOf(await client.get(`/tasks?${query}`)).items.map((task) => task.task_id);
    const page = bodyOf(await buyer.get('/tasks?limit=2'));
    expect(page.items.map((task) => task.task_id)).toEqual([third.task_id, second.task_id]);
    expect(await ids(buyer, `cursor=${page.next_cursor}`)).toEqual([first.task_id]);
    expect(await ids(buyer, 'status=Submitted,working')).toEqual([second.task_id]);
    expect(await ids(buyer, 'context_id=chat')).toEqual([first.task_id]);
    expect(await ids(buyer, `agent_id=${slow.id}`)).toEqual([second.task_id]);
    expect(await ids(buyer, 'role=executor')).toEqual([]);
    expect(await ids(quick.owner, '')).toEqual([third.task_id, first.task_id]);
  });

  test('two requesters who choose the same context never meet at the agent', async () => {
    const [one, two, seller] = await Promise.all([market.buyer(), market.buyer(), market.seller()]);
    for (const buyer of [one, one, two]) await send(buyer, { agent_id: seller.id, context_id: 'shared' }, 30);
    const [first, again, other] = seller.calls.map((call) => call.params.context_id);
    expect(again).toBe(first);
    expect(other).not.toBe(first);
  });
});

describe('JSON-RPC', () => {
  const rpc = (method: string, params: unknown, id: unknown = 1) => ({ jsonrpc: '2.0', id, method, params });

  test('the four methods give what their routes give', async () => {
    const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working, { skills: ['by-rpc'] })]);
    const found = await buyer.post('/rpc', rpc('agents/discover', { skills: ['by-rpc'] }));
    expect(found.body.result.items).toMatchObject([{ agent_id: seller.id }]);
    const sent = await buyer.post('/rpc', rpc('tasks/send', { type: 'by-rpc', input: 'x' }, 'a'));
    expect(sent).toMatchObject({ status: 201, body: { jsonrpc: '2.0', id: 'a', result: { status: 'submitted' } } });
    const { task_id } = sent.body.result;
    bodyOf(await seller.owner.post('/rpc', rpc('tasks/complete', { task_id, output: 'y' })));
    const read = await buyer.post('/rpc', rpc('tasks/get', { task_id }));
    expect(read.body.result).toEqual(bodyOf(await buyer.get(`/tasks/${task_id}`)));
    expect(read.body.result.output).toBe('y');
  });

  test("send and complete answer an envelope in kind, and an agent's own endpoint fixes the agent", async () => {
    const [buyer, seller] = await Promise.all([market.buyer('0.20'), market.seller(working)]);
    const order = rpc('tasks/send', { type: 'echo', agent_id: seller.id, input: 'x' });
    const { task_id } = bodyOf(await buyer.post('/tasks/send', order)).result;
    const done = await seller.owner.post(`/tasks/${task_id}/complete`, rpc('tasks/complete', { output: 'y' }, 7));
    expect(done.body).toMatchObject({ id: 7, result: { status: 'completed' } });
    const fixed = await buyer.post(`/agents/${seller.id}/rpc`, rpc('tasks/send', { type: 'echo', input: 'x' }));
    expect(fixed.body.result.executor_id).toBe(seller.id);
    expect(await buyer.post('/tasks/send', order)).toMatchObject({
      status: 402,
      body: { error: { code: 402, data: { code: 'insufficient_funds' } } },
    });
  });
});

test('money that nobody accepts is released after 72 hours', async () => {
  const [buyer, seller] = await Promise.all([market.buyer(), market.seller()]);
  const task = await send(buyer, { agent_id: seller.id }, 30);
  market.hub.clock.advance(71 * HOUR_MS);
  expect(bodyOf(await buyer.get(`/tasks/${task.task_id}`)).settlement.status).toBe('awaiting_acceptance');
  market.hub.clock.advance(HOUR_MS);
  await taskBecomes(buyer, task, { settlement: { status: 'settled' } });
  expectRefusal(await buyer.post(`/tasks/${task.task_id}/dispute`, { reason: 'Late.' }), 409, 'invalid_state');
});
