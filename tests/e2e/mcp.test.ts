import { HubClient, sell, type Seller } from '@a2a-hub/sdk';
import { Client, ClientCredentialsProvider, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sellPrimeFactors } from '../../examples/prime-factors.ts';
import { bodyOf, startTestHub, type TestHub } from '../support/hub.ts';
import { expectSoundBooks, walletOf } from '../support/money.ts';
import { commandPath } from '../support/processes.ts';

let hub: TestHub;
let sellers: Seller[];
const clients: Client[] = [];
let finishWaiting: () => void;

beforeAll(async () => {
  hub = await startTestHub();
  const owner = new HubClient({ url: hub.url, apiKey: (await hub.newTenant()).apiKey });
  const card = (name: string) =>
    ({
      agent_name: name,
      description: name,
      skills: [name],
      pricing: { model: 'per_task', rate: '0.20', currency: 'USD' },
    }) as const;
  sellers = await Promise.all([
    sellPrimeFactors({ hub: owner }),
    sell(card('greet'), async ({ ask }) => `Hello, ${String(await ask('Whom?'))}`, { hub: owner }),
    sell(card('haggle'), async ({ offer }) => ((await offer({ amount: '0.30' })) ? 'long' : 'short'), { hub: owner }),
    sell(
      card('wait'),
      async ({ progress }) => {
        const finished = new Promise<void>((resolve) => (finishWaiting = resolve));
        await progress('Halfway');
        await finished;
        return 'done';
      },
      { hub: owner },
    ),
  ]);
});
afterAll(async () => {
  await Promise.all([...clients.map((client) => client.close()), ...sellers.map((seller) => seller.close(0))]);
  await expectSoundBooks(hub);
  await hub.close();
});

function overHttp(apiKey: string) {
  const requestInit = { headers: { authorization: `Bearer ${apiKey}` } };
  return new StreamableHTTPClientTransport(new URL(`${hub.url}/mcp`), { requestInit });
}

async function overStdio(apiKey: string) {
  const env = { A2A_HUB_URL: hub.url, A2A_HUB_KEY: apiKey };
  return new StdioClientTransport({ command: process.execPath, args: [await commandPath(), 'mcp'], env });
}

async function assistant(transport, mode: 'legacy' | 'auto' = 'auto') {
  const client = new Client({ name: 'test', version: '1.0.0' }, { versionNegotiation: { mode } });
  clients.push(client);
  await client.connect(await transport);
  async function call(name: string, input = {}, options = {}): Promise<any> {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: input }, options);
    const { text } = content[0] as { text: string };
    if (structuredContent) expect(JSON.parse(text)).toEqual(structuredContent);
    return isError ? { refused: structuredContent ?? text } : structuredContent;
  }
  return { client, call };
}

describe.each([
  ['HTTP', 'legacy', overHttp],
  ['HTTP', 'auto', overHttp],
  ['stdio', 'legacy', overStdio],
  ['stdio', 'auto', overStdio],
] as const)('the official client over %s, negotiating as %s', (_name, mode, transport) => {
  test('searches, hires with progress, reads the result, pays and reviews', async () => {
    const buyer = await hub.newTenant({ credit: 1 });
    const { client, call } = await assistant(transport(buyer.apiKey), mode);
    expect(client.getInstructions()).toContain('search_agents');
    expect((await client.listTools()).tools).toHaveLength(25);

    const { items } = await call('search_agents', { q: 'is this number prime?', max_price: 0.1 });
    expect(items).toMatchObject([
      { name: 'Prime Factors', input_schema: { required: ['number'] }, match: { quality: 'good' } },
    ]);
    expect(
      await call('search_agents', { q: 'book a table for the whole family for my birthday dinner' }),
    ).toHaveProperty('advice');
    const hire = { agent_id: items[0].agent_id, input: { number: 91 }, budget: '0.10' };
    expect(await call('quote_task', hire)).toMatchObject({ price: { amount: '0.10' } });
    const { task_id, ...task } = await call('hire_agent', hire);
    expect(task).toMatchObject({ output: { factors: [7, 13] }, next: expect.stringContaining('accept_task') });
    expect(await call('accept_task', { task_id })).toMatchObject({ settlement: { status: 'settled' } });
    expect(await call('review_task', { task_id, rating: 5, comment: 'Right.' })).toMatchObject({ rating: 5 });
    expect((await call('get_agent', items[0])).reviews).toContainEqual({ rating: 5, comment: 'Right.' });

    // The agent ends only once the client has heard of its progress.
    const onprogress = ({ message }) => message === 'Halfway' && finishWaiting();
    expect(await call('hire_agent', { type: 'wait', input: '' }, { onprogress })).toMatchObject({ output: 'done' });
    expect((await call('get_balance')).wallets).toEqual([{ currency: 'USD', available: '0.70', held: '0.20' }]);
  });
});

test('search_agents and hire_agent take the fields of discovery and of a send', async () => {
  const { client } = await assistant(overHttp((await hub.newTenant()).apiKey));
  const { tools } = await client.listTools();
  const schemaOf = (name: string) => tools.find((tool) => tool.name === name)!.inputSchema;
  expect(schemaOf('search_agents').required ?? []).toEqual([]);
  expect(Object.keys(schemaOf('search_agents').properties!)).toEqual(
    expect.arrayContaining(['q', 'skills', 'min_reputation', 'max_price', 'currency', 'pricing_model', 'sort']),
  );
  expect(schemaOf('hire_agent').required).toEqual(['input']);
  expect(Object.keys(schemaOf('hire_agent').properties!)).toEqual(
    expect.arrayContaining(['type', 'input', 'budget', 'agent_id', 'context_id', 'acceptance', 'deadline']),
  );
  // Model providers refuse a tool whose schema has references or a field that says nothing.
  for (const { inputSchema } of tools) {
    expect(JSON.stringify(inputSchema)).not.toContain('"$ref"');
    for (const [field, schema] of Object.entries(inputSchema.properties ?? {})) expect(schema, field).not.toEqual({});
  }
});

test('an assistant answers a question, disputes, and cancels what outlasts its wait', async () => {
  const { call } = await assistant(overHttp((await hub.newTenant({ credit: 1 })).apiKey));
  const { task_id, ...asked } = await call('hire_agent', { type: 'greet', input: '' });
  expect(asked).toMatchObject({ status: 'input_required', question: 'Whom?' });
  expect(await call('answer_task', { task_id, input: '世界' })).toMatchObject({ output: 'Hello, 世界' });
  expect((await call('dispute_task', { task_id, reason: 'Too short.' })).settlement.status).toBe('disputed');

  const slow = await call('hire_agent', { type: 'wait', input: '', wait_seconds: 0.05 });
  expect(slow.next).toContain('do not hire again');
  await call('cancel_task', { task_id: slow.task_id });
  const canceled = { status: 'canceled', settlement: { status: 'refunded' } };
  expect(await call('get_task', { task_id: slow.task_id })).toMatchObject(canceled);
});

test('an assistant is told of an offer, and accepts or declines it', async () => {
  const { call } = await assistant(overHttp((await hub.newTenant({ credit: 1 })).apiKey));
  const hire = { type: 'haggle', input: '' };
  const { task_id, offer, next } = await call('hire_agent', hire);
  expect([offer.amount, next]).toEqual(['0.30', expect.stringContaining('accept_offer')]);
  const accepted = await call('accept_offer', { task_id, offer_id: offer.offer_id });
  expect(accepted).toMatchObject({ output: 'long', settlement: { amount: '0.30' } });
  const declined = await call('decline_offer', { task_id: (await call('hire_agent', hire)).task_id });
  expect(declined).toMatchObject({ output: 'short', settlement: { amount: '0.20' } });
});

test("the key's limits and scopes bind, and a repeated hire is paid once", async () => {
  const buyer = await hub.newTenant({ credit: 5 });
  const keyWith = async (terms: object) => bodyOf(await buyer.post('/keys', { name: 'Assistant', ...terms })).api_key;
  const { call } = await assistant(overHttp(await keyWith({ limits: { per_day: '0.15' } })));
  const hire = { type: 'factorise', input: { number: 6 }, acceptance: 'instant' };
  const first = await call('hire_agent', { ...hire, idempotency_key: 'once' });
  expect(await call('hire_agent', { ...hire, idempotency_key: 'once' })).toEqual(first);
  expect((await call('hire_agent', hire)).refused.code).toBe('spend_limit_reached');
  expect((await call('get_balance')).limits.per_day).toBe('0.15');
  expect((await call('hire_agent', { ...hire, budget: 'a lot' })).refused).toContain('budget');

  const reader = await assistant(overHttp(await keyWith({ scopes: ['read'] })));
  for (const name of ['hire_agent', 'accept_task', 'cancel_task', 'review_task', 'dispute_task', 'answer_task']) {
    const { refused } = await reader.call(name, { ...hire, task_id: first.task_id, rating: 1, reason: 'No.' });
    expect(refused?.code, name).toBe('insufficient_scope');
  }
  const stranger = await assistant(overHttp((await hub.newTenant()).apiKey));
  expect((await stranger.call('get_task', { task_id: first.task_id })).refused.code).toBe('not_found');
  expect(await walletOf(buyer)).toMatchObject({ available: '4.90' });
});

test('a client with only credentials discovers where to get its token', async () => {
  const { keyId: clientId, apiKey: clientSecret } = await hub.newTenant({ credit: 3 });
  const authProvider = new ClientCredentialsProvider({ clientId, clientSecret, expectedIssuer: hub.url });
  const { call } = await assistant(new StreamableHTTPClientTransport(new URL(`${hub.url}/mcp`), { authProvider }));
  expect((await call('get_balance')).wallets).toMatchObject([{ available: '3.00' }]);
  expect(authProvider.tokens()?.scope).toBe('read tasks:send');
});

test("a call without a key gets the challenge, and another site's page is refused", async () => {
  const { status, headers } = await hub.anonymous.post(`${hub.url}/mcp`, {});
  expect(status).toBe(401);
  const metadataUrl = /resource_metadata="([^"]+)"/.exec(headers.get('www-authenticate')!)![1]!;
  expect(bodyOf(await hub.anonymous.get(metadataUrl))).toMatchObject({ resource: `${hub.url}/mcp` });
  const tenant = await hub.newTenant();
  expect((await tenant.post(`${hub.url}/mcp`, {}, { origin: 'https://other.example' })).status).toBe(403);
});
