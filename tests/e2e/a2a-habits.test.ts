import { randomUUID } from 'node:crypto';
import { scopedContextId } from '@a2a-hub/core/tasks';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';
import { listWireAgent, rpcError, type Scripts, wire } from '../support/wire-agents.ts';

const { task, done, message, state } = wire;
const ANSWER = 'The ferry leaves at nine.';
const PAID = { status: 'completed', output: ANSWER, settlement: { status: 'settled', amount: '0.10' } };
const UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
const modernCard = (url: string) => ({
  protocolVersion: undefined,
  url: undefined,
  supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
});

let site: TestHub;
beforeAll(async () => void (site = await startTestHub()));
afterAll(() => site.close());

type Listed = Awaited<ReturnType<typeof listWireAgent>>;

async function sendOverA2a({ buyer, agentId }: Listed, given: object, configuration?: object) {
  const params = {
    message: { messageId: randomUUID(), role: 'user', parts: [{ text: 'When?' }], ...given },
    configuration,
  };
  const request = { jsonrpc: '2.0', id: 1, method: 'message/send', params };
  return bodyOf(await buyer.post(`${site.url}/agents/${agentId}/a2a/jsonrpc`, request));
}

describe('what an agent is sent', () => {
  const textOnly = { card: { defaultInputModes: ['text'] } };
  const schema = { inputSchema: { required: ['messages'] } };
  const skilled = (skills: object[], defaultInputModes = ['text/plain', 'application/json']) => ({
    card: { defaultInputModes, skills: skills.map((skill, index) => ({ id: `skill-${index}`, ...skill })) },
  });
  const own = [{ text: 'See:' }, { data: { a: 1 } }];

  test.each<[string, object, unknown, object[]]>([
    ['an object, as JSON text', textOnly, { to: '渡口' }, [{ text: '{"to":"渡口"}' }]],
    ['`text` alone, as its text', textOnly, { text: 'When?' }, [{ text: 'When?' }]],
    ['`text` and more, as JSON text', textOnly, { text: 'a', n: 1 }, [{ text: '{"text":"a","n":1}' }]],
    ['parts that the requester wrote', textOnly, { parts: own }, own],
    ['data, under an input schema', { ...textOnly, input_schema: { type: 'object' } }, { a: 1 }, [{ data: { a: 1 } }]],
    ['data, where the card takes it', {}, { a: 1 }, [{ data: { a: 1 } }]],
    ['text, where a skill requires other fields', skilled([schema]), { a: 1 }, [{ text: '{"a":1}' }]],
    ["text, where a skill's metadata does", skilled([{ metadata: schema }]), { text: 'When?' }, [{ text: 'When?' }]],
    ['data that has a required field', skilled([schema]), { messages: [] }, [{ data: { messages: [] } }]],
    ['data, where another skill may take it', skilled([schema, {}]), { a: 1 }, [{ data: { a: 1 } }]],
    ['data, where the card takes no text', skilled([schema], ['application/json']), { a: 1 }, [{ data: { a: 1 } }]],
  ])('%s', async (_name, terms, input, parts) => {
    const { hire, sent } = await listWireAgent(site, { send: done(ANSWER) }, terms);
    expect(await hire({ input })).toMatchObject({ ...PAID, input });
    expect(sent()[0].message.parts).toMatchObject(parts);
  });

  test("the requester's own parts and output modes, and else the card's modes", async () => {
    const card = { defaultInputModes: ['text'], defaultOutputModes: ['text/markdown'] };
    const agent = await listWireAgent(site, { send: done(ANSWER) }, { card });
    await agent.hire();
    await sendOverA2a(agent, { parts: [{ kind: 'data', data: { a: 1 } }] }, { acceptedOutputModes: ['image/png'] });
    const ids = { messageId: expect.stringMatching(UUID), contextId: expect.stringMatching(UUID) };
    expect(agent.sent()).toMatchObject([
      { message: ids, configuration: { acceptedOutputModes: ['text/markdown'] } },
      { message: { ...ids, parts: [{ data: { a: 1 } }] }, configuration: { acceptedOutputModes: ['image/png'] } },
    ]);
  });

  test("a UUID in place of the requester's own message id, when it refuses that", async () => {
    const send: Scripts['send'] = (params) =>
      UUID.test(params.message.messageId) ? done(ANSWER) : rpcError(-32600, 'Bad id');
    const { result } = await sendOverA2a(await listWireAgent(site, { send }), { messageId: 'mine' });
    expect(result.status.state).toBe('completed');
  });
});

describe('a second turn', () => {
  test('has the context of the first, which no other requester shares, though the agent never names it', async () => {
    const { hire, sent, buyer } = await listWireAgent(site, { send: message(ANSWER) });
    const { context_id } = await hire();
    await hire({ context_id }, buyer);
    await hire({ context_id }, await site.newTenant({ credit: 1 }));
    const [first, second, foreign] = sent().map((params) => params.message.contextId);
    expect([second, foreign === first]).toEqual([first, false]);
  });

  test.each(['named', 'never named'])('keeps a context of release 0.1.0 that the agent %s', async (how) => {
    const { hire, sent, buyer } = await listWireAgent(site, { send: message(ANSWER) });
    const { task_id } = await hire({ context_id: 'chat' });
    const scoped = scopedContextId({ context_id: 'chat', requester_id: buyer.tenantId, project_id: null });
    await site.hub.pool.query('UPDATE tasks SET upstream_context_id = $2 WHERE id = uuid_of($1)', [
      task_id,
      how === 'named' ? scoped : null,
    ]);
    await hire({ context_id: 'chat' });
    expect(sent()[1].message.contextId).toBe(scoped);
  });

  test.each([
    ['an error', (id: string) => rpcError(-32603, `Cannot use thread ${id}`)],
    ['a failed task', () => task('failed', { status: state('failed', 'Session not found') })],
  ])('works with an agent that meets any context but its own with %s', async (_name, refuse) => {
    const { hire, sent, habits } = await listWireAgent(site, {
      send: ({ message: { contextId = 'own' } }) =>
        contextId === 'own' ? done(ANSWER, { contextId }) : refuse(contextId),
    });
    for (const context_id of ['a', 'a', 'b']) expect(await hire({ context_id })).toMatchObject(PAID);
    expect(sent().map((params) => params.message.contextId)).toEqual([
      expect.stringMatching(UUID),
      undefined,
      'own',
      undefined,
    ]);
    expect(await habits()).toEqual({ own_context_ids: true });
  });
});

describe('what the hub learns', () => {
  test.each<[string, Scripts['stream']]>([
    ['empty', []],
    ['refused', rpcError(-32603, 'Streaming is not supported by the agent')],
  ])('a stream that is %s gives way to the plain send', async (_name, stream) => {
    const { hire, methods, habits, buyer, agentId } = await listWireAgent(site, { stream, send: done(ANSWER) });
    expect([await hire(), await hire()]).toMatchObject([PAID, PAID]);
    expect(methods()).toEqual(['message/stream', 'message/send', 'message/send']);
    expect(await habits()).toEqual({ stream_unusable: true });
    expect(bodyOf(await buyer.get(`/agents/${agentId}`))).not.toHaveProperty('habits');
  });

  test('work whose stream cannot be read is not asked for again, and the next task is sent plainly', async () => {
    const { hire, methods } = await listWireAgent(site, { stream: 'data: The\n\ndata: ferry\n\n', send: done(ANSWER) });
    expect(await hire()).toMatchObject({ error: { code: 'agent_reply_invalid' }, settlement: { status: 'refunded' } });
    expect(await hire()).toMatchObject(PAID);
    expect(methods()).toEqual(['message/stream', 'message/send']);
  });

  test('a stream that crashes is given up only once that has happened to two tasks', async () => {
    const { hire, habits, buyer } = await listWireAgent(site, {
      stream: 500,
      send: done(ANSWER),
      get: rpcError(-32001, 'No task'),
    });
    for (const learned of [{}, { stream_unusable: true }]) {
      const { task_id } = await hire({}, buyer, 0);
      await eventually(async () => expect(bodyOf(await buyer.get(`/tasks/${task_id}`))).toMatchObject(PAID));
      expect(await habits()).toEqual(learned);
    }
  });

  test('a habit outlasts a change of price, but not of address', async () => {
    const { hire, habits, seller, agentId, url } = await listWireAgent(site, { stream: [], send: done(ANSWER) });
    const change = async (fields: object) => bodyOf(await seller.patch(`/agents/${agentId}`, fields));
    await hire();
    await change({ pricing: { model: 'per_task', rate: '0.20', currency: 'USD' } });
    expect(await habits()).toEqual({ stream_unusable: true });
    await change({ endpoint: `${url}/moved` });
    expect(await habits()).toEqual({});
  });

  test.each([500, rpcError(-32600, 'Request payload validation error')])(
    'a server of 0.3 under a card of 1.0, which meets 1.0 with %s',
    async (refusal) => {
      const legacy =
        (reply: object): Scripts['send'] =>
        (_params, _response, method) =>
          method.includes('/') ? reply : refusal;
      const scripts = { send: legacy({ task: task('submitted') }), get: legacy(done(ANSWER)) };
      const { hire, habits, methods } = await listWireAgent(site, scripts, { card: modernCard });
      expect([await hire(), await hire()]).toMatchObject([PAID, { ...PAID, attempts: [{}] }]);
      expect(methods().filter((method) => method === 'SendMessage')).toHaveLength(1);
      expect(await habits()).toEqual({ protocol_version: '0.3' });
    },
  );

  test('behind a load balancer a task is asked for until its instance answers, and later sends wait', async () => {
    let calls = 0;
    const { hire, habits, sent } = await listWireAgent(site, {
      send: ({ configuration }) => (configuration.blocking ? done(ANSWER) : task('working')),
      get: () => (++calls % 3 > 0 ? rpcError(-32001, 'No task') : calls > 3 ? done(ANSWER) : task('working')),
    });
    expect([await hire(), await hire()]).toMatchObject([PAID, PAID]);
    expect(sent().map(({ configuration }) => configuration.blocking)).toEqual([false, true]);
    expect(await habits()).toEqual({ polling_unusable: true });
  });

  test('an agent that cannot be polled at all loses one task, which it is not sent again', async () => {
    const { hire, sent } = await listWireAgent(site, {
      send: ({ configuration }) => (configuration.blocking ? done(ANSWER) : task('working')),
    });
    expect([await hire(), await hire()]).toMatchObject([{ settlement: { status: 'refunded' } }, PAID]);
    expect(sent()).toHaveLength(2);
  });
});
