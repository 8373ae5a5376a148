import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/server';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { officialClient } from '../support/a2a-clients.ts';
import { bodyOf, eventually, type TestTenant } from '../support/hub.ts';
import { listen, PIXEL, startMcpServer, type TestMcpServer } from '../support/mcp-servers.ts';
import { walletOf } from '../support/money.ts';
import { perTask, send, taskBecomes, useMarket } from '../support/tasks.ts';

const market = useMarket();
let owner: TestTenant;
let buyer: TestTenant;
beforeAll(async () => {
  [owner, buyer] = await Promise.all([market.hub.newTenant(), market.buyer(100)]);
});

async function list(mcp_url: string, tool: string, terms = {}) {
  return bodyOf(await owner.post('/agents', { mcp_url, tool, agent_name: randomUUID(), ...perTask('0.10'), ...terms }));
}

const hire = ({ agent_id }: { agent_id: string }, input: unknown = {}, wait = 20) =>
  send(buyer, { agent_id, type: undefined, input, acceptance: 'instant' }, wait);

const answer = async (task: { task_id: string }, input: unknown) =>
  bodyOf(await buyer.post(`/tasks/${task.task_id}/input?wait=20`, { input }));

async function ownServer(options: Parameters<typeof startMcpServer>[0] = {}) {
  const server = await startMcpServer(options);
  return market.keep(server);
}

describe.concurrent.each([
  ['the current protocol', false],
  ['the older protocol', true],
])('a server of %s', (_name, older) => {
  let server: TestMcpServer;
  beforeAll(async () => void (server = await startMcpServer({ older })));
  afterAll(() => server.close());

  test('gives its structured content, else its lone text, else its parts', async () => {
    const own = await ownServer({ older });
    const [add, shout, draw] = await Promise.all(['add', 'shout', 'draw'].map((tool) => list(own.url, tool)));
    expect(await hire(add, { a: 2, b: 3 })).toMatchObject({
      output: { sum: 5 },
      settlement: { status: 'settled', amount: '0.10' },
    });
    expect((await hire(shout, { words: 'hi 你好' })).output).toBe('HI 你好');
    expect((await hire(draw)).output.parts).toEqual([
      { text: 'A dot.' },
      { raw: PIXEL, mediaType: 'image/png' },
      { text: '.', filename: 'dot.txt', mediaType: 'text/plain' },
    ]);
    expect(own.requests.at(-1)!.headers).toMatchObject({
      'mcp-protocol-version': older ? '2025-11-25' : '2026-07-28',
      'a2a-hub-caller': expect.stringMatching(/^ey/),
    });
    if (older) await eventually(() => own.requests.filter(({ method }) => method === 'DELETE').length === 6);
  });

  test("is never paid for a tool's error", async () => {
    expect(await hire(await list(server.url, 'refuse'))).toMatchObject({
      status: 'failed',
      error: { code: 'agent_failed', message: 'No such city at [address]' },
      settlement: { status: 'refunded' },
    });
  });

  test('reports progress, and is told of a cancellation', async () => {
    const task = await hire(await list(server.url, 'work'), {}, 0);
    await taskBecomes(buyer, task, { status_message: { parts: [{ text: 'Begun.' }] } });
    expect(bodyOf(await buyer.post(`/tasks/${task.task_id}/cancel`)).settlement.status).toBe('refunded');
    await eventually(() => server.events.includes('work canceled'));
  });

  test('asks its question of the requester, again when the answer does not fit, and can be declined', async () => {
    const book = await list(server.url, 'book');
    const asked = await hire(book, { place: 'Terrace' });
    expect(asked).toMatchObject({
      status: 'input_required',
      status_message: { parts: [{ text: 'How many?' }, { data: { required: ['seats'] } }] },
    });
    const again = await answer(asked, 'a few');
    expect(again.status_message.parts[0].text).toBe('The answer does not fit "seats". How many?');
    expect(await answer(asked, '4')).toMatchObject({ output: 'Terrace for 4', settlement: { status: 'settled' } });

    const declined = await answer(await hire(book, { place: 'Cellar' }), { action: 'decline' });
    expect(declined).toMatchObject({ error: { message: 'Declined.' }, settlement: { status: 'refunded' } });
  });

  test('is called again after a broken connection only for a tool that says this is safe', async () => {
    const own = await ownServer({ older });
    const tasks = await Promise.all(['work', 'look'].map(async (tool) => hire(await list(own.url, tool), {}, 0)));
    for (const task of tasks) await taskBecomes(buyer, task, { status_message: { parts: [{ text: 'Begun.' }] } });
    own.quick = true;
    own.hangUp();
    await taskBecomes(buyer, tasks[0], { error: { code: 'outcome_unknown' }, settlement: { status: 'refunded' } });
    await taskBecomes(buyer, tasks[1], { output: 'Done.' });
    expect(own.events.filter((event) => !event.includes(' ')).toSorted()).toEqual(['look', 'look', 'work']);
  });
});

test.concurrent('a tool is an agent like any other, whose server only its owner sees', async () => {
  const [server, seller] = await Promise.all([ownServer(), market.hub.newTenant()]);
  const listed = bodyOf(await seller.post('/agents', { mcp_url: server.url, tool: 'add', ...perTask('0.40') }));
  expect(listed).toMatchObject({
    kind: 'mcp',
    name: 'add',
    description: { und: 'Adds two numbers.' },
    skills: ['add'],
    input_schema: { required: ['a', 'b'] },
    output_schema: { required: ['sum'] },
    mcp_url: server.url,
    tool: 'add',
    repeatable: false,
    warnings: [],
  });
  const found = await eventually(async () => {
    const { items } = bodyOf(await buyer.get('/agents/discover?q=adds+two+numbers&limit=100'));
    return items.find(({ agent_id }: any) => agent_id === listed.agent_id) ?? null;
  });
  const card = bodyOf(await buyer.get(listed.agent_card_url));
  expect(JSON.stringify([found, card])).not.toContain(server.origin);

  const wrong = await buyer.post('/tasks/send', { agent_id: listed.agent_id, input: { a: 'one' } });
  expect(wrong.body.code).toBe('input_invalid');
  const client = await officialClient('JSONRPC', market.hub.url, listed.agent_id, buyer.headers);
  for (const part of [{ data: { a: 1, b: 1 } }, { text: '{"a": 1, "b": 1}' }]) {
    const task = await client.send({ parts: [part], terms: { acceptance: 'instant' } });
    expect(task.json.artifacts[0].parts).toEqual([{ data: { sum: 2 } }]);
  }
  expect(await walletOf(seller)).toMatchObject({ available: '0.78' });

  const rival = bodyOf(await owner.post('/agents', { mcp_url: server.url, tool: 'add' }));
  expect(rival.name).toBe(`add (${owner.tenantId.slice(-6)})`);
  expect((await seller.post('/agents', { mcp_url: server.url, tool: 'add' })).body.code).toBe('name_taken');
});

test.concurrent('without a tool the hub names the choices, unless there is only one', async () => {
  const build = () => {
    const server = new McpServer({ name: 'one', version: '1' });
    server.registerTool('ls', {}, () => ({ content: [] }));
    return server;
  };
  const [several, single] = await Promise.all([ownServer(), ownServer({ build })]);
  for (const tool of [undefined, 'subtract']) {
    const { status, body } = await owner.post('/agents', { mcp_url: several.url, tool });
    expect([status, body.code, body.choices.length]).toEqual([422, 'choice_required', 7]);
    expect(body.choices[0]).toEqual({ name: 'add', description: 'Adds two numbers.' });
  }
  const tried = bodyOf(await owner.post('/agents?trial=true', { mcp_url: single.url }));
  expect(tried).toMatchObject({ name: 'ls tool', tool: 'ls', trial: { ok: true, output: null } });
});

test.concurrent('several are listed at once, and one that is refused keeps no other from it', async () => {
  const [server, seller] = await Promise.all([ownServer(), market.hub.newTenant()]);
  const batch = { mcp_url: server.url, name_prefix: 'Kit', ...perTask('0.02') };
  const some = { ...batch, tools: ['shout', 'subtract', 'draw'] };
  const once = { 'idempotency-key': randomUUID() };
  const first = await seller.post('/agents/batch', some, once);
  expect(first).toMatchObject({
    status: 201,
    body: {
      agents: [{ name: 'Kit shout', pricing: { rate: '0.02' } }, { name: 'Kit draw' }],
      refused: [{ name: 'subtract', code: 'choice_required' }],
    },
  });
  expect((await seller.post('/agents/batch', some, once)).body).toEqual(first.body);
  const rest = bodyOf(await seller.post('/agents/batch', batch));
  expect([rest.agents.length, rest.refused.map(({ code }: any) => code)]).toEqual([5, ['name_taken', 'name_taken']]);
  expect((await seller.post('/agents/batch', batch)).status).toBe(200);
  expect((await seller.post('/agents/batch', { ...batch, operations: ['x'] })).status).toBe(422);
});

test.concurrent('a refresh follows the tool, a check finds it gone, and a change moves it', async () => {
  const [server, other, empty] = await Promise.all([
    ownServer(),
    ownServer({ older: true }),
    ownServer({ build: () => new McpServer({ name: 'none', version: '1' }) }),
  ]);
  const route = `/agents/${(await list(server.url, 'add')).agent_id}`;
  expect(bodyOf(await owner.post(`${route}/refresh`)).version).toBe(1);
  server.description = 'Sums.';
  expect(bodyOf(await owner.post(`${route}/refresh`))).toMatchObject({
    version: 2,
    description: { und: 'Sums.' },
    pricing: { rate: '0.10' },
  });
  expect(bodyOf(await owner.patch(route, perTask('0.20')))).toMatchObject({ kind: 'mcp', tool: 'add', version: 3 });
  expect(bodyOf(await owner.post(`${route}/check`))).toMatchObject({ ok: true });
  await server.close();
  expect(bodyOf(await owner.post(`${route}/check`))).toMatchObject({
    ok: false,
    detail: expect.stringMatching(/refused/),
  });

  expect((await owner.patch(route, { mcp_url: empty.url })).body.code).toBe('card_invalid');
  expect((await owner.patch(route, { delivery: 'pull' })).status).toBe(422);
  const moved = bodyOf(await owner.patch(route, { endpoint: other.url, tool: 'shout' }));
  expect(moved).toMatchObject({ mcp_url: other.url, endpoint: other.url, input_schema: { required: ['words'] } });
  expect((await hire(moved, { words: 'moved' })).output).toBe('MOVED');
});

test.concurrent('credentials go to the server, and what is no such server is refused with the cause', async () => {
  const server = await ownServer({ key: 'sesame' });
  const refusal = async (body: object) => {
    const { code, detail } = (await owner.post('/agents', { tool: 'add', ...body })).body;
    return `${code} ${detail}`;
  };
  const auth = { type: 'api_key', credentials: 'sesame' };
  expect(await refusal({ mcp_url: server.url })).toMatch(/^card_unreachable .*wants credentials/);
  expect(await refusal({ mcp_url: server.origin, auth })).toMatch(/^card_unreachable .*ends in \/mcp/);
  expect(await refusal({ mcp_url: `${market.hub.url}/mcp` })).toMatch(/^address_not_allowed/);
  expect(await refusal({ mcp_url: server.url, card_url: server.url })).toMatch(/^validation_failed card_url/);
  expect(await refusal({})).toMatch(/^validation_failed mcp_url/);
  const page = await listen((_request, reply) => reply.setHeader('content-type', 'text/html').end('<p>Hello'));
  market.keep(page);
  expect(await refusal({ mcp_url: page.origin })).toMatch(/^card_invalid .*not MCP/);
  expect((await hire(await list(server.url, 'add', { auth }), { a: 1, b: 2 })).output).toEqual({ sum: 3 });
});

test.concurrent.each([
  ['a number that would change', '{"content":[],"structuredContent":{"id":9007199254740993}}', 'agent_reply_invalid'],
  ['too much', `{"content":[{"type":"text","text":"${'a'.repeat(9 * 2 ** 20)}"}]}`, 'agent_reply_too_large'],
  ['no result of a tool', '{"content":7}', 'agent_reply_invalid'],
])(
  'a server of 2025-03-26 that trips over newer requests, and answers with %s, is not paid',
  async (_what, result, code) => {
    const results: Record<string, string> = {
      initialize:
        '{"protocolVersion":"2025-03-26","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}',
      'tools/list': '{"tools":[{"name":"odd","inputSchema":{"type":"object"}}]}',
      'tools/call': result,
    };
    const server = await listen(async (request, reply) => {
      const { id, method } = JSON.parse((await text(request)) || '{}');
      if (!results[method]) return void reply.writeHead(method ? (id === undefined ? 202 : 500) : 405).end();
      reply.setHeader('content-type', 'text/event-stream');
      reply.end(`data: {"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${results[method]}}\n\n`);
    });
    market.keep(server);
    expect(await hire(await list(server.origin, 'odd'))).toMatchObject({
      error: { code },
      settlement: { status: 'refunded' },
    });
  },
);
