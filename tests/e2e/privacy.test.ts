/** What the parties to a task, and everyone else, are shown of each other. */
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { httpReply, startAgent, startListener, type TestAgent, working } from '../support/agents.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { type ApiClient, bodyOf, eventually, type TestHub, type TestTenant } from '../support/hub.ts';
import { approve, newSigner } from '../support/mandates.ts';
import { becomes, listAt } from '../support/money.ts';
import { sampleValues } from '../support/surface/samples.ts';
import { startSurface, type Surface } from '../support/surface/surface.ts';

let surface: Surface;
let hub: TestHub;
let agent: TestAgent;
let receiver: Awaited<ReturnType<typeof startListener>>;
let buyer: TestTenant;
let seller: TestTenant;
let stranger: TestTenant;

beforeAll(async () => {
  const token = JSON.stringify({ access_token: 'upstream-access-token', token_type: 'bearer' });
  [surface, agent, receiver] = await Promise.all([
    startSurface('trace'),
    startAgent(working),
    startListener((_request, response) => response.setHeader('content-type', 'application/json').end(token)),
  ]);
  hub = surface.hub;
  [buyer, seller, stranger] = await Promise.all([
    hub.newTenant({ credit: 100 }),
    hub.newTenant(),
    hub.newTenant({ credit: 100 }),
  ]);
});
afterAll(() => Promise.all([surface.close(), agent.close(), receiver.close()]));

/** All that the caller can read about these things, by every entrance. */
async function readBy({ headers }: ApiClient, ids: Record<string, string>): Promise<string> {
  const reads = surface.entrances.filter(({ writes }) => !writes);
  const values = sampleValues(ids, agent);
  const answers = await Promise.all(reads.map((entrance) => entrance.call(headers, entrance.sample(values, []))));
  return answers.map(({ text }, index) => `${reads[index]!.name} ${text}`).join('\n');
}

/** The places in `shown` where any of the words appears. */
function sightings(shown: string, words: string[]): string[] {
  return shown
    .split('\n')
    .flatMap((line) => words.filter((word) => line.includes(word)).map((word) => `${word} in ${line.slice(0, 200)}`));
}

const idsOf = ({ task_id, executor_id, settlement }: any) => ({
  task_id,
  agent_id: executor_id,
  settlement_id: settlement.settlement_id,
});
const eventsOf = async (client: ApiClient, taskId: string) => bodyOf(await client.get(`/tasks/${taskId}/events`));

describe('after the main job, run at trace level', () => {
  const agentSecrets = ['agent-api-key', 'agent-client-secret', 'upstream-access-token'];
  /** Given to one party once, and never to be seen again. */
  const credentials = [OPERATOR_KEY];
  /** Shown only to the requester's keys that may send, as A2A's clients expect. */
  const pushSecrets = ['push-token-of-buyer', 'push-credentials-of-buyer'];
  let mandate: { payment: string; checkout: string };
  let ids: Record<string, string>;
  let seen: Record<'buyer' | 'seller' | 'stranger' | 'anonymous' | 'operator', string>;
  const refusals: unknown[] = [];

  beforeAll(async () => {
    const oauth = { token_url: `${receiver.url}/token`, client_id: 'hub', client_secret: 'agent-client-secret' };
    const listed = bodyOf(
      await seller.post('/agents', agent.card({ auth: { type: 'api_key', credentials: 'agent-api-key' } })),
    );
    const { agent_id } = listed;
    const first = bodyOf(await buyer.post('/tasks/send', { agent_id, input: 'a' }));
    expect((await agent.callFor(first.task_id)).headers.authorization).toBe('Bearer agent-api-key');
    bodyOf(await seller.patch(`/agents/${agent_id}`, { auth: { type: 'oauth2', credentials: oauth } }));
    const webhooks = [];
    for (const [tenant, path] of [
      [buyer, 'buyers-hook'],
      [seller, 'sellers-hook'],
    ] as const) {
      webhooks.push(bodyOf(await tenant.post('/webhooks', { url: `${receiver.url}/${path}` })));
    }

    const key = bodyOf(await buyer.post('/keys', { name: 'Bot' }));
    const grant = { grant_type: 'client_credentials', client_id: key.key_id, client_secret: key.api_key };
    const { access_token } = bodyOf(await hub.anonymous.post('/oauth/token', grant));
    const bot = hub.client(access_token);
    const phone = await newSigner('phone');
    bodyOf(await buyer.post('/mandate-keys', { name: 'Phone', jwk: phone.jwk }));
    mandate = await approve(phone, bodyOf(await bot.post('/tasks/quote', { type: 'echo', agent_id })).checkout);
    const task = bodyOf(
      await bot.post('/tasks/send', { input: 'hello', mandate, callback_url: `${receiver.url}/buyers-callback` }),
    );
    const push = {
      url: `${receiver.url}/buyers-push`,
      token: pushSecrets[0],
      authentication: { scheme: 'Bearer', credentials: pushSecrets[1] },
    };
    bodyOf(
      await bot.post(`${hub.url}/a2a/rest/tasks/${task.task_id}/pushNotificationConfigs`, push, {
        'a2a-version': '1.0',
      }),
    );

    const call = await agent.callFor(task.task_id);
    expect(call.headers.authorization).toBe('Bearer upstream-access-token');
    refusals.push(
      await call.callBack('progress', {}),
      await bot.post('/tasks/send', { input: 'again', mandate }),
      await seller.patch(`/agents/${agent_id}`, { auth: { type: 'api_key', credentials: 'agent-api-key\n翻译' } }),
      await seller.patch(`/agents/${agent_id}`, {
        auth: { type: 'oauth2', credentials: { ...oauth, token_url: hub.url } },
      }),
      await hub.client(`${key.api_key}x`).get('/me'),
    );
    expect((await call.callBack('complete', { output: 'done' })).status).toBe(200);
    bodyOf(await bot.post(`/tasks/${task.task_id}/dispute`, { reason: 'Thin.' }));
    bodyOf(
      await hub.operator.post(`/settlements/${task.settlement.settlement_id}/resolve`, {
        executor_share: 0.5,
        note: 'Half.',
      }),
    );
    bodyOf(await bot.post(`/tasks/${task.task_id}/reviews`, { rating: 3, comment: 'Fair enough.' }));
    bodyOf(await buyer.delete(`/keys/${key.key_id}`));
    for (const path of ['/buyers-callback', '/buyers-push', '/sellers-hook'])
      await receiver.received((request) => request.path === path);

    credentials.push(
      buyer.apiKey,
      seller.apiKey,
      key.api_key,
      access_token,
      listed.signing_secret,
      call.params.callback.token,
    );
    credentials.push(
      hub.hub.settings.HUB_SECRET,
      hub.hub.settings.STRIPE_SECRET_KEY!,
      ...webhooks.map(({ secret }) => secret),
    );
    ids = { ...idsOf(task), key_id: key.key_id };
    const readers = Object.entries({ buyer, seller, stranger, anonymous: hub.anonymous, operator: hub.operator });
    seen = Object.fromEntries(
      await Promise.all(readers.map(async ([name, client]) => [name, await readBy(client, ids)])),
    );
    const toSeller = receiver.requests.filter(({ path }) => path === '/sellers-hook');
    seen.seller += [
      await eventsOf(seller, task.task_id),
      ...[...agent.calls, ...toSeller].map(({ text }) => text.replace(/cbt_[\w.-]+/, '')),
    ].join('\n');
    seen.buyer += await eventsOf(buyer, task.task_id);
  });

  test('no credential is in the log, in an error, or in anything that anyone can read', () => {
    const log = surface.logged.join('');
    expect(log).toContain(ids.task_id);
    expect(refusals).toMatchObject([422, 402, 422, 422, 401].map((status) => ({ status })));
    const shown = [log, JSON.stringify(refusals), ...Object.values(seen)].join('\n');
    expect(
      sightings(
        shown,
        [...credentials, ...agentSecrets].map((secret) => secret.slice(-24)),
      ),
    ).toEqual([]);
    expect(sightings(log, [mandate.payment])).toEqual([]);
    expect(sightings(shown.replace(seen.buyer, ''), pushSecrets)).toEqual([]);
  });

  test('nor is one stored in the clear', async () => {
    const { rows } = await hub.hub.pool.query(`SELECT schema_to_xml('public', false, false, '')::text AS everything`);
    expect(rows[0].everything).toContain('Fair enough.');
    expect(
      sightings(
        rows[0].everything,
        [...credentials, ...agentSecrets].map((secret) => secret.slice(-24)),
      ),
    ).toEqual([]);
  });

  test("an agent's address is for its owner and the operator", () => {
    const address = new URL(agent.url).host;
    for (const shown of [seen.seller, seen.operator]) expect(shown).toContain(address);
    for (const shown of [seen.buyer, seen.stranger, seen.anonymous]) {
      expect(shown).toContain(`/a2a/v1/agents/${ids.agent_id}/rpc`);
      expect(sightings(shown, [address, `${receiver.url}/token`])).toEqual([]);
    }
  });

  test('the executor sees neither the callback URL, the push configs nor the mandate', () => {
    const buyers = ['buyers-callback', 'buyers-push', 'push-token-of-buyer', mandate.payment, mandate.checkout];
    for (const word of buyers) expect(seen.buyer).toContain(word);
    expect(seen.seller).toContain(ids.settlement_id);
    expect(sightings(seen.seller + seen.stranger, buyers)).toEqual([]);
  });

  test('a review names its task and its author only to the parties and the operator', async () => {
    const review = async (client: ApiClient) => bodyOf(await client.get(`/agents/${ids.agent_id}/reviews`)).items[0];
    for (const party of [buyer, seller, hub.operator])
      expect(await review(party)).toMatchObject({ task_id: ids.task_id, reviewer_id: buyer.tenantId });
    for (const shown of [seen.stranger, seen.anonymous]) {
      expect(shown).toContain('Fair enough.');
      expect(sightings(shown, [ids.task_id!, buyer.tenantId])).toEqual([]);
    }
  });

  test('the audit trail says who changed keys, agents, credits and disputes, and cannot be altered', async () => {
    const trail = async (client: ApiClient) =>
      bodyOf(await client.get('/audit-trail?limit=100')).items.map(
        ({ action, actor, subject_id }: any) => `${action} ${subject_id} by ${actor}`,
      );
    const buyers = [
      `key.created ${ids.key_id} by key:${buyer.keyId}`,
      `key.revoked ${ids.key_id} by key:${buyer.keyId}`,
      expect.stringMatching(/^\w+\.credited \w+ by operator:/),
      `dispute.opened ${ids.settlement_id} by key:${ids.key_id}`,
      expect.stringMatching(`^dispute.resolved ${ids.settlement_id} by operator:`),
    ];
    const sellers = ['registered', 'changed'].map((what) => `agent.${what} ${ids.agent_id} by key:${seller.keyId}`);
    expect(await trail(buyer)).toEqual(expect.arrayContaining(buyers));
    expect(await trail(seller)).toEqual(expect.arrayContaining(sellers));
    expect(await trail(hub.operator)).toEqual(expect.arrayContaining([...buyers, ...sellers]));
    expect((await trail(stranger)).join()).not.toMatch(/agent\.|dispute\.|key\.revoked/);
    await expect(hub.hub.pool.query(`UPDATE audit_records SET actor = 'nobody'`)).rejects.toThrow(/audit_records/);
  });
});

test("a requester reads an attempt's error with no address in it", async () => {
  const [gone, chatty] = await Promise.all([startAgent(), startAgent()]);
  await gone.close();
  chatty.script = () => ({ status: 'failed', message: `POST ${chatty.url} failed` });
  const redirecting = await startAgent(httpReply(307, '', { location: chatty.url }));
  for (const broken of [gone, chatty, redirecting]) {
    const task = bodyOf(
      await buyer.post('/tasks/send', { agent_id: await listAt(seller, broken, '0.10'), input: 'a' }),
    );
    await eventually(async () => bodyOf(await buyer.get(`/tasks/${task.task_id}`)).attempts[0].error);
    const addresses = [gone, chatty, redirecting].map(({ url }) => new URL(url).host);
    expect(sightings(await readBy(buyer, idsOf(task)), addresses)).toEqual([]);
  }
  await Promise.all([chatty.close(), redirecting.close()]);
});

test('an executor that was replaced sees only its own attempt, and its successor nothing of it', async () => {
  const rivals = await Promise.all([hub.newTenant(), hub.newTenant()]);
  const agentIds = await Promise.all(
    rivals.map((rival) => listAt(rival, agent, '0.10', 'per_task', { skills: ['relay'] })),
  );
  for (const rival of rivals) bodyOf(await rival.post('/webhooks', { url: `${receiver.url}/${rival.tenantId}` }));
  const task = bodyOf(await buyer.post('/tasks/send', { type: 'relay', input: 'a', acceptance: 'instant' }));
  const [replaced, successor] = (task.executor_id === agentIds[0] ? rivals : rivals.toReversed()) as [
    TestTenant,
    TestTenant,
  ];
  const call = await agent.callFor(task.task_id);
  bodyOf(await replaced.post(`/tasks/${task.task_id}/fail`, { message: 'first-agents-excuse' }));
  await becomes(buyer, `/tasks/${task.task_id}`, { attempts: [{}, { status: 'running' }] });
  bodyOf(await successor.post(`/tasks/${task.task_id}/progress`, { message: 'second-agents-note' }));
  bodyOf(await successor.post(`/tasks/${task.task_id}/complete`, { output: 'second-agents-output' }));
  await receiver.received(({ path, text }) => path === `/${successor.tenantId}` && text.includes('task.completed'));

  const shownTo = async (rival: TestTenant) =>
    [
      await readBy(rival, idsOf(task)),
      await eventsOf(rival, task.task_id),
      ...receiver.requests.filter(({ path }) => path === `/${rival.tenantId}`).map(({ text }) => text),
    ].join('\n');
  const late = await call.callBack('complete', { output: 'late' });
  expect(late.status).toBe(409);
  expect(bodyOf(await replaced.get(`/tasks/${task.task_id}`))).toMatchObject({
    status: 'failed',
    settlement: null,
    attempts: [{ attempt: 1 }],
  });
  const byToken = await readBy(hub.client(call.params.callback.token), idsOf(task));
  expect(sightings((await shownTo(replaced)) + byToken, ['second-agents'])).toEqual([]);
  expect(sightings(await shownTo(successor), ['first-agents'])).toEqual([]);
  expect(await eventsOf(buyer, task.task_id)).toMatch(/first-agents-excuse[^]*second-agents-output/);
});

test('counts, quotes and errors draw only on agents that the caller may see', async () => {
  const asks = (client: ApiClient) =>
    Promise.all([
      client.get('/agents/discover?skills=rare'),
      client.get('/agents/discover?q=rarre'),
      client.get('/skills?q=rare'),
      client.get(`${hub.url}/.well-known/agent.json`),
      client.post('/tasks/quote', { type: 'rare', budget: 5 }),
      client.post('/tasks/send', { type: 'rare', input: 'a', budget: '0.01' }),
    ]).then((answers) => answers.map(({ status, body }) => ({ status, body: { ...body, request_id: undefined } })));
  const before = await asks(stranger);
  const agent_id = await listAt(seller, agent, '3', 'per_task', {
    skills: ['rare'],
    visibility: 'private',
    shared_with: [buyer.tenantId],
  });
  await eventually(async () => {
    const [found, , , , quote] = await asks(buyer);
    expect([found!.body, quote!.body]).toMatchObject([{ total: 1 }, { agent_id }]);
  });
  expect(await asks(stranger)).toEqual(before);
});
