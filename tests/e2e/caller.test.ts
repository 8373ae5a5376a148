import { hash } from 'node:crypto';
import { findReservation } from '@a2a-hub/core/platform/reservations';
import { HubClient, sell, VerificationError, verifyCaller } from '@a2a-hub/sdk';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createRemoteJWKSet, decodeJwt, jwtVerify } from 'jose';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { officialClient } from '../support/a2a-clients.ts';
import { echo, httpReply, inTurn, type Script, startAgent, startListener, working } from '../support/agents.ts';
import { openTerminal } from '../support/cli.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { forTest, PER_TASK } from '../support/listing.ts';
import { DIALECTS, echoParts, startStockAgent } from '../support/stock-agents.ts';
import { send, taskBecomes } from '../support/tasks.ts';

const TOKEN = 'X-User-Token';
const asks: Script = () => ({ status: 'input_required', message: 'Sign in again.' });

let site: TestHub;
let owner: TestTenant;
let buyer: TestTenant;
let hub: HubClient;
let log = '';

beforeAll(async () => {
  site = await startTestHub({}, { log: pino({ level: 'trace' }, { write: (line) => void (log += line) }) });
  [owner, buyer] = await Promise.all([site.newTenant(), site.newTenant({ credit: 100 })]);
  hub = new HubClient({ url: site.url, apiKey: buyer.apiKey });
});
afterAll(() => site.close());

async function listed(script: Script = echo, card: Record<string, unknown> = {}) {
  const agent = await forTest(startAgent(script));
  const { agent_id, name } = bodyOf(await owner.post('/agents', agent.card({ forward_headers: [TOKEN], ...card })));
  return Object.assign(agent, { agent_id: agent_id as string, name: name as string });
}

async function storedCredentials({ task_id }: { task_id: string }) {
  const { rows } = await site.hub.pool.query("SELECT credentials FROM tasks WHERE id_of('task', id) = $1", [task_id]);
  return rows[0].credentials;
}

describe('the caller header', () => {
  test('is a short-lived JWT for one agent, and no credential for the hub', async () => {
    const agent = await listed();
    const { agent_id: agentId } = agent;
    const task = await send(buyer, { agent_id: agentId, on_behalf_of: ' 张三 ' }, 10);
    const { headers } = await agent.callFor(task.task_id);
    const token = String(headers['a2a-hub-caller']);
    const published = createRemoteJWKSet(new URL(`${site.url}/.well-known/jwks.json`));
    const { payload } = await jwtVerify(token, published, { typ: 'caller+jwt', issuer: site.url, audience: agentId });

    const exp = payload.iat! + 300;
    expect(payload).toMatchObject({ sub: buyer.tenantId, task_id: task.task_id, on_behalf_of: '张三', exp });
    expect(task.on_behalf_of).toBe('张三');
    expect(await verifyCaller(headers, { hub, agentId })).toEqual(payload);
    expect((await site.client(token).get('/me')).status).toBe(401);

    const { receipt } = bodyOf(
      await buyer.get(`/settlements/${(await hub.tasks.accept(task.task_id)).settlement!.settlement_id}`),
    );
    const [head, , signature] = token.split('.');
    const forged = [head, Buffer.from(JSON.stringify({ ...payload, sub: 'ten_x' })).toString('base64url'), signature];
    for (const wrong of [receipt, forged.join('.'), 'nonsense', {}]) {
      await expect(verifyCaller(wrong, { hub, agentId })).rejects.toThrow(VerificationError);
    }
    await expect(verifyCaller(token, { hub, agentId: 'agt_other' })).rejects.toThrow(/"aud"/);
    await expect(verifyCaller(token, { hub, agentId: undefined as never })).rejects.toThrow(/agentId/);

    bodyOf(await site.operator.post('/admin/signing-keys', { purpose: 'caller' }));
    const next = await agent.callFor((await send(buyer, { agent_id: agentId })).task_id);
    expect(String(next.headers['a2a-hub-caller']).split('.')[0]).not.toBe(head);
    expect(await verifyCaller(next.headers, { hub, agentId })).not.toHaveProperty('on_behalf_of');
  });

  test.each(DIALECTS)('and the credentials reach an A2A $version agent over $binding', async (dialect) => {
    const agent = await forTest(startStockAgent(dialect));
    agent.behaviour = (turn) => (turn.resumed ? echoParts(turn) : turn.status('input_required', 'Sign in.'));
    const card = { card_url: agent.url, agent_name: `A2A ${dialect.version} ${dialect.binding}`, pricing: PER_TASK };
    const { agent_id } = bodyOf(await owner.post('/agents', { ...card, forward_headers: ['Authorization'] }));
    agent.requests.length = 0;
    const client = await officialClient(
      dialect.version === '0.3' ? '0.3' : 'JSONRPC',
      site.url,
      agent_id,
      buyer.headers,
    );

    const asked = await client.send({ terms: { on_behalf_of: 'ann', credentials: { authorization: 'Bearer first' } } });
    await client.send({ taskId: asked.taskId, terms: { credentials: { Authorization: 'Bearer second' } } });
    const done = await taskBecomes(buyer, { task_id: asked.taskId }, { status: 'completed' });

    const callers = agent.requests.map(({ headers }) => verifyCaller(headers, { hub, agentId: agent_id }));
    for (const caller of await Promise.all(callers))
      expect(caller).toMatchObject({ task_id: asked.taskId, on_behalf_of: 'ann' });
    const tokens = new Set(agent.requests.map(({ headers }) => headers.authorization));
    expect([...tokens]).toEqual(['Bearer first', 'Bearer second']);
    const bodies = JSON.stringify([done, await client.get(asked.taskId), agent.requests.map(({ body }) => body)]);
    expect(bodies).not.toMatch(/Bearer (first|second)/);
  });

  test("names the owner in a health check, which an agent that wants its requesters' sign-in may refuse", async () => {
    const locked = await forTest(startListener((_request, response) => response.writeHead(401).end()));
    const { agent_id } = await listed(echo, { endpoint: locked.url });
    expect(bodyOf(await owner.post(`/agents/${agent_id}/check`)).ok).toBe(true);
    expect(await verifyCaller(locked.requests[0]!.headers, { hub, agentId: agent_id })).toMatchObject({
      sub: owner.tenantId,
    });

    const task = await send(buyer, { agent_id, credentials: { [TOKEN]: 'stale' } }, 10);
    expect(task.error).toMatchObject({ code: 'agent_auth_failed', message: expect.stringContaining(TOKEN) });
    bodyOf(await owner.patch(`/agents/${agent_id}`, { forward_headers: null }));
    expect(bodyOf(await owner.post(`/agents/${agent_id}/check`)).ok).toBe(false);
  });
});

describe('credentials', () => {
  test('go to the agent through retries and answers, show nowhere, and are erased at the end', async () => {
    const agent = await listed(inTurn(httpReply(503), asks, working), { forward_headers: [TOKEN, 'X-Org'] });
    const body = {
      agent_id: agent.agent_id,
      input: 'hi',
      credentials: { 'x-user-token': ' s3cret-1 ', 'X-Org': 's3cret-org' },
    };
    const once = { 'idempotency-key': 'with-credentials' };
    const task = bodyOf(await buyer.post('/tasks/send?wait=10', body, once));
    const path = `/tasks/${task.task_id}`;
    expect((await buyer.post('/tasks/send', { ...body, credentials: { [TOKEN]: 'other' } }, once)).status).toBe(422);
    expect((await buyer.post(`${path}/input`, { input: 'ok', credentials: { Cookie: 's3cret' } })).status).toBe(422);
    const answered = await hub.tasks.answer(task.task_id, 'ok', { credentials: { [TOKEN]: 's3cret-2' } });
    await agent.callFor(task.task_id, 'tasks/input');

    const sent = agent.calls.map(({ headers }) => [headers['x-user-token'], headers['x-org']].join());
    expect(sent).toEqual(['s3cret-1,s3cret-org', 's3cret-1,s3cret-org', 's3cret-2,s3cret-org']);
    expect(await storedCredentials(task)).toMatch(/^k1\./);
    const key = `idempotency:${buyer.tenantId}:${hash('sha256', 'with-credentials')}`;
    const replayable = site.hub.vault.open((await findReservation(site.hub, key))!.value!, key);
    expect(replayable).not.toContain('k1.');
    const reads = [
      buyer.get(path),
      owner.get(path),
      site.operator.get(path),
      buyer.get(`/tenants/${buyer.tenantId}/export`),
      buyer.post('/tasks/send', body, once),
    ];
    const seen = [
      task,
      answered,
      replayable,
      log,
      (await Promise.all(reads)).map(bodyOf),
      agent.calls.map(({ text }) => text),
    ];
    expect(JSON.stringify(seen)).not.toContain('s3cret');

    bodyOf(await buyer.post(`${path}/cancel`));
    expect(await storedCredentials(task)).toBeNull();
    const { headers } = await agent.callFor(task.task_id, 'tasks/cancel');
    expect([decodeJwt(String(headers['a2a-hub-caller'])).task_id, headers['x-user-token']]).toEqual([
      task.task_id,
      undefined,
    ]);
  });

  describe('that the agent quotes', () => {
    const credentials = { [TOKEN]: 'Bearer s3cret/0123456789', 'X-Org': '7' };
    const quote = `Org 7 sent ${credentials[TOKEN]}, s3cret/0123456789 and s3cret%2F0123456789`;

    async function expectRedacted({ task_id }: { task_id: string }) {
      const reads = await Promise.all([buyer.get(`/tasks/${task_id}`), buyer.get(`/tenants/${buyer.tenantId}/export`)]);
      expect(JSON.stringify(reads[0].body)).toContain('Org 7 sent [secret], [secret] and [secret]');
      expect(JSON.stringify([reads.map(bodyOf), log])).not.toContain('s3cret');
    }

    test.each([
      { status: 'completed', output: { notes: [quote] } },
      { status: 'failed', message: quote },
      { status: 'input_required', message: quote },
      { status: 'offer', amount: '1', note: quote },
    ])('are left out of an answer that is $status', async (result) => {
      const { agent_id } = await listed(() => result, { forward_headers: Object.keys(credentials) });
      await expectRedacted(await send(buyer, { agent_id, credentials }, 10));
    });

    test.each([
      ['complete', { output: quote }],
      ['fail', { message: quote }],
      ['progress', { message: quote, partial_output: quote }],
      ['offer', { amount: '1', deadline: new Date(Date.now() + 86_400_000), note: quote }],
    ])('are left out of a call to /%s', async (route, body) => {
      const agent = await listed(working, { forward_headers: Object.keys(credentials) });
      const task = await send(buyer, { agent_id: agent.agent_id, credentials });
      await agent.callFor(task.task_id);
      bodyOf(await owner.post(`/tasks/${task.task_id}/${route}`, body));
      await expectRedacted(task);
      if (route !== 'complete') return;
      const again = async (output: string) => (await owner.post(`/tasks/${task.task_id}/complete`, { output })).status;
      expect([await again(quote), await again(`${quote}!`)]).toEqual([200, 409]);
    });
  });

  test.each([
    [{ agent_id: undefined, type: 'echo' }, 'credentials', /agent_id/],
    [{ credentials: { 'A2A-Hub-Caller': 's3cret' } }, 'credentials.A2A-Hub-Caller', /asks for: X-User-Token/],
    [{ credentials: { [TOKEN]: 's3cret\r\nHost: x' } }, `credentials.${TOKEN}`, /ASCII/],
    [{ credentials: { [TOKEN]: 's3cret', 'x-user-token': 's3cret' } }, 'credentials', /once/],
    [{ on_behalf_of: 'a\0' }, 'on_behalf_of', /NUL/],
  ])('a send with %j is refused', async (terms, path, message) => {
    const { agent_id } = await listed();
    const { status, body } = await buyer.post('/tasks/send', {
      agent_id,
      input: 'hi',
      credentials: { [TOKEN]: 's3cret' },
      ...terms,
    });
    expect([status, body.errors]).toMatchObject([422, [{ path, message: expect.stringMatching(message) }]]);
    expect(JSON.stringify(body)).not.toContain('s3cret');
  });

  test("cannot replace the hub's headers, or the listing's own", async () => {
    const { agent_id } = await listed(echo, {
      auth: { type: 'api_key', credentials: 'own', headers: { 'X-Org': '7' } },
    });
    const hubs = [
      'A2A-Hub-Caller',
      'A2A_Hub_Caller',
      'Host',
      'Content-Length',
      'webhook-id',
      'traceparent',
      'Mcp-Session-Id',
    ];
    for (const name of [...hubs, 'authorization', 'x-org']) {
      const { status, body } = await owner.patch(`/agents/${agent_id}`, { forward_headers: [name] });
      expect([name, status, body.errors[0].path]).toEqual([name, 422, expect.stringMatching(/^forward_headers/)]);
    }
    const auth = { type: 'api_key', credentials: 'own', header: TOKEN };
    expect((await owner.patch(`/agents/${agent_id}`, { auth })).status).toBe(422);
  });

  test.each([undefined, { port: 0 }])('and the caller reach a handler that is sold with listen: %j', async (listen) => {
    const card = {
      agent_name: `Who ${listen ? 'listens' : 'pulls'}`,
      description: 'Who',
      skills: ['who'],
      forward_headers: [TOKEN],
    };
    const seller = await sell(
      { ...card, pricing: { ...PER_TASK, model: 'per_task' } },
      async (job): Promise<unknown> => {
        const { sub } = await verifyCaller(job.caller, { hub, agentId: seller.agent.agent_id });
        const first = job.credentials[TOKEN];
        await job.ask('Again?');
        return [sub, first, job.credentials[TOKEN]];
      },
      { hub: new HubClient({ url: site.url, apiKey: owner.apiKey }), listen },
    );
    onTestFinished(() => seller.close(0));
    const request = { agent_id: seller.agent.agent_id, input: 'hi', credentials: { 'x-user-token': 'one' } };
    const task = await hub.tasks.send(request, { wait: 10 });
    await hub.tasks.answer(task.task_id, 'yes', { credentials: { [TOKEN]: 'two' } });
    expect((await hub.tasks.follow(task.task_id)).output).toEqual([buyer.tenantId, 'one', 'two']);
    expect(await storedCredentials(task)).toBeNull();
  });

  test('are in a repeated claim only while its task is open', async () => {
    const { agent_id } = await listed(echo, { delivery: 'pull', skills: ['pulled'] });
    const task = await hub.tasks.send({ agent_id, input: 'hi', credentials: { [TOKEN]: 'one' } });
    const claim = async () =>
      bodyOf(await owner.post(`/agents/${agent_id}/claim`, {}, { 'idempotency-key': 'claim' })).claim;
    const first = await claim();
    expect([first.credentials, await claim()]).toEqual([{ [TOKEN]: 'one' }, first]);
    await hub.tasks.cancel(task.task_id);
    expect((await claim()).credentials).toEqual({});
  });

  test('can be given through MCP and the command', async () => {
    const agent = await listed(echo, { forward_headers: [] });
    const terminal = await forTest(openTerminal({ A2A_HUB_URL: site.url, A2A_HUB_KEY: buyer.apiKey }));
    const options = ['--key', owner.apiKey, '--forward-header', TOKEN];
    await terminal.json('agents', 'update', agent.agent_id, ...options);
    const file = await terminal.save('credentials.yaml', `${TOKEN}: typed\r\n`);
    await terminal.json(
      'hire',
      agent.name,
      'hi',
      '--credentials',
      file,
      '--on-behalf-of',
      'ann',
      '--min-reputation',
      '2',
    );

    const assistant = new Client({ name: 'test', version: '1' });
    await assistant.connect(
      new StreamableHTTPClientTransport(new URL(`${site.url}/mcp`), { requestInit: { headers: buyer.headers } }),
    );
    onTestFinished(() => assistant.close());
    const terms = { agent_id: agent.agent_id, input: 'hi', on_behalf_of: 'bo', credentials: { [TOKEN]: 'told' } };
    await assistant.callTool({ name: 'hire_agent', arguments: terms });

    const sent = agent.calls.map(({ headers }) => [
      decodeJwt(String(headers['a2a-hub-caller']))['on_behalf_of'],
      headers['x-user-token'],
    ]);
    expect(sent).toEqual([
      ['ann', 'typed'],
      ['bo', 'told'],
    ]);
  });
});

describe('who may get a task', () => {
  const FREE = { pricing: { ...PER_TASK, rate: '0' } };

  test('a listing with auto_match: false is hired by its id alone', async () => {
    const terms = { skills: ['staged'], description: 'Polishes marmalade jars.' };
    const staging = await listed(echo, { ...terms, ...FREE, auto_match: false });
    const live = await listed(echo, terms);
    const { agent_id } = staging;
    expect(await send(buyer, { type: 'staged', agent_id, context_id: 'talk' }, 10)).toMatchObject({
      status: 'completed',
    });

    const chosen = [
      await send(buyer, { type: 'staged', context_id: 'talk' }, 10),
      await hub.hire({ search: 'polish marmalade jars', input: 'hi' }),
    ];
    expect(chosen.map(({ executor_id }) => executor_id)).toEqual([live.agent_id, live.agent_id]);
    expect(await hub.tasks.quote({ input: 'polish marmalade jars' })).toMatchObject({
      agent_id: live.agent_id,
      others: [],
    });
    live.script = () => ({ status: 'failed', message: 'No.' });
    expect(await send(buyer, { type: 'staged' }, 10)).toMatchObject({ status: 'failed' });
    expect(staging.calls).toHaveLength(1);

    bodyOf(await owner.patch(`/agents/${agent_id}`, { auto_match: true }));
    expect(await send(buyer, { type: 'staged' }, 10)).toMatchObject({ status: 'completed', executor_id: agent_id });
  });

  async function earnReputation(agent_id: string) {
    for (const customer of await Promise.all([1, 2, 3].map(() => site.newTenant({ credit: 10 })))) {
      const { task_id } = await send(customer, { type: undefined, agent_id, acceptance: 'instant' }, 10);
      bodyOf(await customer.post(`/tasks/${task_id}/reviews`, { rating: 5 }));
    }
    await eventually(async () => (await hub.agents.get(agent_id)).reputation > 2.6);
  }

  test.each([{ min_reputation: '2.51' }, { verified_only: true }])(
    '%j binds a send, a quote and a failover',
    async (terms) => {
      const [type] = Object.keys(terms);
      let proof = '';
      let result: object = { status: 'completed', output: 'done' };
      const server = await forTest(
        startListener(({ body }, response) =>
          response.end(body ? JSON.stringify({ jsonrpc: '2.0', id: body.id, result }) : proof),
        ),
      );
      const { agent_id } = await listed(echo, {
        skills: [type],
        endpoint: server.url,
        pricing: { ...PER_TASK, rate: '1.00' },
      });
      const stranger = await listed(echo, { skills: [type], ...FREE });
      const refusalOf = async (to: object) =>
        (await buyer.post('/tasks/send', { type, input: 'hi', ...terms, ...to })).body;
      expect(await refusalOf({})).toMatchObject({
        code: 'no_matching_agent',
        detail: expect.stringMatching(/reputation|verified/),
      });
      expect(await refusalOf({ agent_id })).toMatchObject({ code: 'no_matching_agent', errors: [{ path: type }] });

      if ('verified_only' in terms) {
        proof = bodyOf(await owner.get(`/agents/${agent_id}/ownership`)).token;
        bodyOf(await owner.post(`/agents/${agent_id}/ownership`));
      } else {
        await earnReputation(agent_id);
      }
      const cheapest = { type, prefer: 'cheap', ...terms };
      expect(bodyOf(await buyer.post('/tasks/quote', cheapest)).agent_id).toBe(agent_id);
      expect(await send(buyer, cheapest, 10)).toMatchObject({ status: 'completed', executor_id: agent_id });
      result = { status: 'failed', message: 'No.' };
      expect(await send(buyer, cheapest, 10)).toMatchObject({ status: 'failed', executor_id: agent_id });
      expect(stranger.calls).toEqual([]);
    },
  );
});
