import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CLIENTS, type ClientKind, collect, officialClient } from '../support/a2a-clients.ts';
import { type Script, startAgent, startListener } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { type Behaviour, DIALECTS, echoParts, startStockAgent } from '../support/stock-agents.ts';

const A2A_AGENTS = DIALECTS.map(({ version, binding }) => `${version} ${binding}`);
const PRICING = { model: 'per_task', rate: '0.10', currency: 'USD' };

let site: TestHub;
let buyer: TestTenant;
const agentIds = new Map<string, string>();
const servers: { close(): Promise<void> }[] = [];
/** An agent that is told to `drip` sends its second chunk only once the test has seen the first. */
let gate = Promise.resolve();

const stock: Behaviour = async (turn) => {
  if (turn.text === 'ask') return turn.status('input_required', 'Which city?');
  if (turn.text === 'lone') return turn.reply('Just this.');
  if (turn.text === 'fail') return turn.status('failed', 'Out of paper.');
  if (turn.text === 'hang') return (turn.status('working'), turn.canceled);
  if (turn.text !== 'drip') return echoParts(turn);
  turn.artifact('one ');
  await gate;
  turn.artifact('two', { append: true, lastChunk: true });
  turn.status('completed');
};

const hubCard: Script = (call) => {
  const { input } = call.params;
  if (input === 'ask') return { status: 'input_required', message: 'Which city?' };
  if (input === 'drip') {
    void call
      .callBack('progress', { partial_output: 'one ' })
      .then(() => gate)
      .then(() => call.callBack('progress', { partial_output: 'two' }))
      .then(() => call.callBack('complete', { output: 'one two' }));
  }
  return input === 'hang' || input === 'drip' ? { status: 'working' } : { status: 'completed', output: input };
};

beforeAll(async () => {
  site = await startTestHub({ HUB_GRPC_PORT: '0' });
  buyer = await site.newTenant({ credit: 100 });
  const seller = await site.newTenant();
  for (const [index, dialect] of DIALECTS.entries()) {
    const agent = await startStockAgent({ ...dialect, behaviour: stock });
    servers.push(agent);
    agentIds.set(
      A2A_AGENTS[index]!,
      bodyOf(await seller.post('/agents', { card_url: agent.url, pricing: PRICING })).agent_id,
    );
  }
  const agent = await startAgent(hubCard);
  servers.push(agent);
  const card = agent.card({ skills: ['forecast'], description: 'Forecasts the weather.' });
  agentIds.set('hub card', bodyOf(await seller.post('/agents', card)).agent_id);
});

afterAll(async () => {
  await site.close();
  await Promise.all(servers.map((server) => server.close()));
});

const connect = (kind: ClientKind, agent: string | null, tenant = buyer) =>
  officialClient(kind, site.url, agent && agentIds.get(agent)!, tenant.headers);

describe.each(CLIENTS)('the official %s client', (kind) => {
  describe.each([...A2A_AGENTS, 'hub card'])('with a %s agent', (agent) => {
    test('answers a question, gets the work, and pays', async () => {
      const client = await connect(kind, agent);
      const asked = await client.send({ text: 'ask', terms: { acceptance: 'instant', budget: '0.50' } });
      expect(asked).toMatchObject({ state: 'input_required', said: 'Which city?' });
      expect(asked.market.settlement).toMatchObject({ status: 'held', amount: '0.10' });

      const done = await client.send({ text: '北京', taskId: asked.taskId });
      expect(done).toMatchObject({
        taskId: asked.taskId,
        contextId: asked.contextId,
        state: 'completed',
        output: '北京',
      });
      expect(done.market.settlement).toMatchObject({ status: 'settled', amount: '0.10', fee: '0.0025' });
      expect(done.json.history.map((message: any) => message.parts[0].text)).toEqual(['ask', 'Which city?', '北京']);
      expect(bodyOf(await buyer.get(`/tasks/${done.taskId}`))).toMatchObject({ input: 'ask', output: '北京' });
    });

    test('gets each chunk before the agent sends the next', async () => {
      let open!: () => void;
      gate = new Promise((resolve) => (open = resolve));
      const events = [];
      for await (const event of (await connect(kind, agent)).stream({ text: 'drip' })) {
        events.push(event);
        if (event.output === 'one ') open();
      }
      expect(events[0]!.kind).toBe('task');
      expect(events.flatMap((event) => event.output || []).slice(0, 2)).toEqual(['one ', 'two']);
      expect(events.at(-1)).toMatchObject({
        state: 'completed',
        market: { settlement: { status: 'awaiting_acceptance' } },
      });
      expect(events.map((event) => event.json.final === true).indexOf(true)).toBe(
        kind === '0.3' ? events.length - 1 : -1,
      );
    });

    test('subscribes, cancels, and is refunded', async () => {
      const client = await connect(kind, agent);
      const { taskId } = await client.send({ text: 'hang', wait: false });
      await eventually(async () => (await client.get(taskId)).state === 'working');
      const events = client.subscribe(taskId);
      expect((await events.next()).value).toMatchObject({ kind: 'task', state: 'working' });
      expect(await client.cancel(taskId)).toMatchObject({
        state: 'canceled',
        market: { settlement: { status: 'refunded' } },
      });
      expect((await collect(events)).at(-1)!.state).toBe('canceled');
      expect((await client.cancel(taskId)).state).toBe('canceled');
    });

    test('sends files and data, and gets them back', async () => {
      const data = { rows: [1, null, { 名: 'é' }] };
      const parts =
        kind === '0.3'
          ? [
              { kind: 'file', file: { bytes: 'AP8Q', mimeType: 'image/png', name: 'dot.png' } },
              { kind: 'file', file: { uri: 'https://files.invalid/a.pdf' } },
              { kind: 'data', data },
            ]
          : [
              { raw: 'AP8Q', mediaType: 'image/png', filename: 'dot.png' },
              { url: 'https://files.invalid/a.pdf' },
              { data },
            ];
      const done = await (await connect(kind, agent)).send({ parts });
      expect(done.json.artifacts[0].parts).toEqual(parts);
    });
  });

  test.each(A2A_AGENTS)('gets the lone message of a %s agent, and pays for it', async (agent) => {
    const reply = await (await connect(kind, agent)).send({ text: 'lone', terms: { acceptance: 'instant' } });
    expect(reply).toMatchObject({ kind: 'message', said: 'Just this.', market: { settlement: { status: 'settled' } } });
    expect(bodyOf(await buyer.get(`/tasks/${reply.market.task_id}`)).output).toBe('Just this.');
  });

  test('learns why a task failed', async () => {
    const failed = await (await connect(kind, '1.0 JSONRPC')).send({ text: 'fail' });
    expect(failed).toMatchObject({ state: 'failed', market: { settlement: { status: 'refunded' } } });
    expect(failed.said).toContain('Out of paper.');
  });

  test('lets the hub pick the agent, by the words or by the type', async () => {
    const client = await connect(kind, null);
    const byWords = await client.send({ text: 'the weather in Oslo', contextId: `trip-${kind}` });
    expect(byWords).toMatchObject({
      state: 'completed',
      contextId: `trip-${kind}`,
      market: { agent_id: agentIds.get('hub card') },
    });
    const byType = await client.send({ text: 'the weather in Oslo', terms: { type: 'Echo' } });
    expect(byType.state).toBe('completed');
    expect(byType.market.agent_id).not.toBe(agentIds.get('hub card'));
  });

  test('reads a task that was sent over REST, with as much history as it asks for', async () => {
    const order = { agent_id: agentIds.get('hub card'), input: 'ask' };
    const { task_id } = bodyOf(await buyer.post('/tasks/send?wait=30', order));
    const client = await connect(kind, 'hub card');
    expect((await client.get(task_id)).json.history).toHaveLength(2);
    expect((await client.get(task_id, 1)).json.history).toMatchObject([{ parts: [{ text: 'Which city?' }] }]);
    expect((await client.get(task_id, 0)).json.history).toBeUndefined();
  });

  test('pays once for a message that it sends again', async () => {
    const [first, second] = [await site.newTenant({ credit: '0.20' }), await site.newTenant({ credit: '0.10' })];
    const client = await connect(kind, '1.0 JSONRPC', first);
    const saying = { messageId: 'order-1', terms: { acceptance: 'instant' } };
    const twins = await Promise.all([client.send(saying), client.send(saying), client.send(saying)]);
    const again = await collect(client.stream(saying));
    expect([...twins, ...again]).toMatchObject(
      Array.from({ length: 4 }, () => ({ taskId: twins[0].taskId, state: 'completed' })),
    );
    expect(bodyOf(await first.get('/wallets')).items).toMatchObject([{ available: '0.10', held: '0.00' }]);

    const others = [
      await client.send({ ...saying, text: 'other' }),
      await (await connect(kind, '1.0 JSONRPC', second)).send(saying),
    ];
    expect(new Set([twins[0], ...others].map(({ taskId }) => taskId)).size).toBe(3);
  });

  test('manages push configs, whose notifications carry their credentials', async () => {
    const receiver = await startListener();
    servers.push(receiver);
    const client = await connect(kind, 'hub card');
    const push = { id: 'in/line', url: `${receiver.url}/kept`, token: 'token-1', bearer: 'secret-1' };
    const { taskId } = await client.send({ text: 'ask', push });
    const added = await client.setPush(taskId, { url: `${receiver.url}/deleted` });
    expect(await client.listPush(taskId)).toEqual(['in/line', added]);
    expect(await client.getPush(taskId, 'in/line')).toBe(push.url);
    await client.deletePush(taskId, added);
    await client.deletePush(taskId, added);
    expect(await client.listPush(taskId)).toEqual(['in/line']);

    await client.send({ text: 'Lima', taskId });
    const last = await receiver.received(({ body }) => /completed/i.test((body.statusUpdate ?? body).status?.state));
    expect(last).toMatchObject({
      path: '/kept',
      headers: { authorization: 'Bearer secret-1', 'x-a2a-notification-token': 'token-1' },
    });
    expect(last.body).toMatchObject(kind === '0.3' ? { kind: 'task', id: taskId } : { statusUpdate: { taskId } });
  });

  test('reads the extended card', async () => {
    const card = await (await connect(kind, 'hub card')).extendedCard();
    expect(card.capabilities.extensions[0].params).toMatchObject({ pricing: PRICING, input_schema: {} });
  });
});

test.each(CLIENTS.slice(0, 3))('the official %s client lists its own tasks, the latest change first', async (kind) => {
  const tenant = await site.newTenant({ credit: 1 });
  const client = await connect(kind, 'hub card', tenant);
  const asked = await client.send({ text: 'ask', contextId: 'trip' });
  const waiting = await client.send({ text: 'ask' });
  const elsewhere = await (await connect(kind, '1.0 JSONRPC', tenant)).send();
  const answered = await client.send({ taskId: asked.taskId });
  const idsOf = async (query: object, from = client) => (await from.list(query)).tasks.map(({ id }) => id);

  const page = await client.list({ pageSize: 1 });
  expect(page).toMatchObject({ totalSize: 2, pageSize: 1, tasks: [{ id: asked.taskId, artifacts: [] }] });
  expect(await client.list({ pageToken: page.nextPageToken })).toMatchObject({
    nextPageToken: '',
    tasks: [{ id: waiting.taskId }],
  });
  expect((await client.list({ includeArtifacts: true })).tasks[0]!.artifacts).toHaveLength(1);
  expect(await idsOf({ contextId: 'trip' })).toEqual([asked.taskId]);
  expect(await idsOf({ status: 'TASK_STATE_INPUT_REQUIRED' })).toEqual([waiting.taskId]);
  expect(await idsOf({ statusTimestampAfter: answered.json.status.timestamp })).toEqual([asked.taskId]);
  expect(await idsOf({}, await connect(kind, null, tenant))).toEqual([asked.taskId, elsewhere.taskId, waiting.taskId]);
});

test('the books balance after all of it', async () => {
  expect(bodyOf(await site.operator.get('/admin/audit'))).toMatchObject({ ok: true, problems: [] });
});
