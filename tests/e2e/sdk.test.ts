import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  ApiError,
  type Card,
  ConnectionError,
  type Handler,
  HubClient,
  sell,
  type Seller,
  type SellOptions,
  TaskError,
  VerificationError,
  verifyReceipt,
  verifyWebhook,
} from '@a2a-hub/sdk';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startListener } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';
import { expectSoundBooks } from '../support/money.ts';
import { freePort } from '../support/processes.ts';

let hub: TestHub;
let owner: HubClient;
const sellers: Seller[] = [];

async function newClient(options = {}) {
  return new HubClient({ url: hub.url, apiKey: (await hub.newTenant({ credit: 10 })).apiKey, ...options });
}

async function selling(handler: Handler<any>, card: Partial<Card> = {}, options: SellOptions = {}) {
  const pricing = { model: 'per_task', rate: '1', currency: 'USD' } as const;
  const terms = { agent_name: `Agent ${randomUUID()}`, description: 'Works.', skills: ['work'], pricing, ...card };
  const seller = await sell(terms, handler, { hub: owner, onError: () => {}, ...options });
  sellers.push(seller);
  return { ...seller, to: { agent_id: seller.agent.agent_id, acceptance: 'instant' as const } };
}

const available = async (client: HubClient) => (await client.wallets.list().toArray())[0]!.available;
const failureOf = (promise: Promise<unknown>) => promise.then(() => expect.fail('It did not fail.')).catch((e) => e);

beforeAll(async () => {
  hub = await startTestHub();
  owner = await newClient();
});
afterAll(async () => {
  await Promise.all(sellers.map((seller) => seller.close(0)));
  await expectSoundBooks(hub);
  await hub.close();
});

describe.each([
  ['pulls', {}],
  ['listens', { listen: { port: 0 } }],
])('an agent that %s', (_way, way: SellOptions) => {
  test('reports progress, asks, streams, counts tokens and is paid for them', async () => {
    const handler: Handler<string> = async ({ input, progress, ask, write, addTokens, note }) => {
      await progress('Reading');
      const [first, second] = [await ask('First?'), await ask('Second?')];
      await write(`${input} ${String(first)}`);
      await write(` ${String(second)}`);
      addTokens(3);
      addTokens(4);
      note('Enjoy.');
    };
    const { to } = await selling(handler, { pricing: { model: 'per_token', rate: '0.01', currency: 'USD' } }, way);
    const buyer = await newClient();
    const [notes, pieces]: string[][] = [[], []];
    const task = await buyer.hire(
      { ...to, input: '你好', acceptance: 'review' },
      {
        onEvent: ({ type, message }) => type === 'task.progress' && notes!.push(message!),
        onText: (text) => pieces!.push(text),
        onQuestion: (question) => question.toUpperCase(),
      },
    );
    expect({ notes, pieces }).toEqual({ notes: ['Reading'], pieces: ['你好 FIRST?', ' SECOND?'] });
    expect(task).toMatchObject({ output: '你好 FIRST? SECOND?', acceptance_request: { note: 'Enjoy.' } });
    await buyer.tasks.accept(task.task_id);
    expect(await available(buyer)).toBe('9.93');
  });

  test('is stopped when the hire is aborted, which costs nothing', async () => {
    const hiring = new AbortController();
    let stopped = false;
    const handler: Handler = async ({ signal, progress }) => {
      await progress('Started');
      hiring.abort(new Error('Never mind.'));
      await once(signal, 'abort');
      stopped = true;
    };
    const [{ to }, buyer] = await Promise.all([selling(handler, {}, way), newClient()]);
    const options = { signal: hiring.signal, onEvent() {} };
    await expect(buyer.hire({ ...to, input: 1 }, options)).rejects.toThrow('Never mind.');
    await eventually(() => stopped);
    expect(await available(buyer)).toBe('10.00');
  });

  test('fails in its own words, keeps its errors private, and is not paid for bad output', async () => {
    const errors: unknown[] = [];
    const handler: Handler = ({ input, reject, fail }) => {
      if (input === 'reject') reject('Not my trade.');
      if (input === 'fail') fail('Out of paper.');
      if (input === 'throw') throw new Error('password=hunter2');
      return input === 'bigint' ? 1n : 'not a number';
    };
    const options = { ...way, onError: (error: unknown) => errors.push(error) };
    const { to } = await selling(handler, { output_schema: { type: 'number' } }, options);
    const buyer = await newClient();
    const inputs = ['reject', 'fail', 'throw', 'bigint', 'wrong'];
    const failures = await Promise.all(inputs.map((input) => failureOf(buyer.hire({ ...to, input }))));
    for (const failure of failures) expect(failure).toBeInstanceOf(TaskError);
    expect(failures.map(({ task }) => [task.status, task.error.message])).toEqual([
      ['rejected', 'Not my trade.'],
      ['failed', 'Out of paper.'],
      ['failed', 'The agent met an error of its own.'],
      ['failed', 'The agent met an error of its own.'],
      ['failed', expect.stringMatching(/must be number/i)],
    ]);
    expect(String(errors)).toContain('hunter2');
    expect(await available(buyer)).toBe('10.00');
  });

  test('keeps its listing through a restart, and takes up a question that the last process asked', async () => {
    const handler: Handler<string> = async ({ input, ask }) => `${input} ${String(await ask('Colour?'))}`;
    const card = { agent_name: `Painter ${randomUUID()}` };
    const [first, buyer] = await Promise.all([selling(handler, card, way), newClient()]);
    const asked = await failureOf(buyer.hire({ ...first.to, input: 'wall' }));
    expect(asked).toMatchObject({ code: 'input_required', message: expect.stringContaining('Colour?') });
    await first.close();
    const listen = way.listen && { port: Number(new URL(first.agent.endpoint).port) };
    const second = await selling(handler, card, { listen });
    expect(second.agent.agent_id).toBe(first.agent.agent_id);
    const task = await buyer.tasks.follow(asked.task.task_id, { onQuestion: () => 'red' });
    expect(task).toMatchObject({ status: 'completed', output: 'wall red' });
    expect(await available(buyer)).toBe('9.00');
  });
});

describe('an endpoint', () => {
  const forward = (port: number, body: string, headers) =>
    fetch(`http://127.0.0.1:${port}`, {
      method: 'POST',
      body,
      headers: Object.entries<string>(headers).filter(([name]) => name.startsWith('webhook-')),
    });

  test('runs a repeated delivery once, and refuses one that the hub did not sign', async () => {
    let runs = 0;
    const port = await freePort();
    const proxy = await startListener(async ({ text, headers }, response) => {
      const [, again] = await Promise.all([forward(port, text, headers), forward(port, text, headers)]);
      response.setHeader('content-type', 'application/json').end(await again.text());
    });
    const { to } = await selling(() => ++runs, { endpoint: proxy.url }, { listen: { port } });
    expect((await (await newClient()).hire({ ...to, input: 'cheap' })).output).toBe(1);
    const { text, headers } = await proxy.received(({ body }) => body.method === 'tasks/send');
    expect(await (await forward(port, text, headers)).json()).toMatchObject({ result: { output: 1 } });
    expect((await forward(port, text.replace('cheap', 'other'), headers)).status).toBe(401);
    expect((await forward(port, text, {})).status).toBe(401);
    expect(runs).toBe(1);
    await proxy.close();
  });

  test('runs as two copies, whichever of them hears each answer', async () => {
    const ports = [await freePort(), await freePort()];
    let calls = 0;
    const balancer = await startListener(async ({ text, headers }, response) => {
      const answer = await forward(ports[calls++ % 2]!, text, headers);
      response.setHeader('content-type', 'application/json').end(await answer.text());
    });
    const handler: Handler = async ({ ask }) => `${String(await ask('First?'))} ${String(await ask('Second?'))}`;
    const card = { agent_name: `Pair ${randomUUID()}`, endpoint: balancer.url };
    const { to, signingSecret } = await selling(handler, card, { listen: { port: ports[0]! } });
    await selling(handler, card, { listen: { port: ports[1]! }, signingSecret });
    const task = await (await newClient()).hire({ ...to, input: 1 }, { onQuestion: (text) => text.toUpperCase() });
    expect(task.output).toBe('FIRST? SECOND?');
    await balancer.close();
  });

  test('passes the health check', async () => {
    const { to } = await selling(() => 1, {}, { listen: { port: 0 } });
    expect(await owner.request('POST', `/agents/${to.agent_id}/check`)).toMatchObject({ ok: true });
  });
});

test('a pull agent that stops gives its task to another copy, and one whose key is revoked says so', async () => {
  const card = { agent_name: `Twin ${randomUUID()}` };
  const stuck = await selling(() => new Promise(() => {}), card);
  const buyer = await newClient();
  const { task_id } = await buyer.tasks.send({ ...stuck.to, input: 1 });
  await eventually(async () => (await buyer.tasks.get(task_id)).status === 'working');
  const { key_id, api_key } = await owner.keys.create({ name: 'Copy' });
  const copy = await selling(({ attempt }) => attempt, card, { hub: new HubClient({ url: hub.url, apiKey: api_key }) });
  await stuck.close(0);
  expect((await buyer.tasks.follow(task_id)).output).toBe(2);

  const shutOut = failureOf(copy.done);
  await owner.keys.revoke(key_id);
  // This ends the claim that was already waiting.
  await buyer.tasks.send({ ...copy.to, input: 2 });
  expect(await shutOut).toMatchObject({ code: 'unauthenticated' });
});

describe('hiring', () => {
  test('by search skips the matches that cannot take the task', async () => {
    const card = { description: 'Polishes telescope mirrors.' };
    await selling(() => 'dear', { ...card, pricing: { model: 'per_task', rate: '5', currency: 'USD' } });
    await selling(() => 'picky', { ...card, input_schema: { type: 'number' } });
    await selling(() => 'fitting', card);
    const buyer = await newClient();
    expect((await buyer.hire({ search: 'polish my telescope', input: 'x', budget: 2 })).output).toBe('fitting');
    await expect(buyer.hire({ search: 'zzzqqq', input: 'x' })).rejects.toThrow('No agent matches');
    const brushing = { search: 'plan a wedding dinner in a hall with tall mirrors', input: 'x', budget: 2 };
    await expect(buyer.hire(brushing)).rejects.toThrow(/well enough.*agt_/);
  });

  test('under one idempotency key is one task, in any script, and a search cannot have one', async () => {
    const [{ to }, buyer] = await Promise.all([selling(() => 'done'), newClient()]);
    const options = { idempotencyKey: '订单 7' };
    const first = await buyer.hire({ ...to, input: 1 }, options);
    expect((await buyer.hire({ ...to, input: 1 }, options)).task_id).toBe(first.task_id);
    await expect(buyer.hire({ search: 'works', input: 1 }, options)).rejects.toThrow('chooseAgent');
    expect(await available(buyer)).toBe('9.00');
  });

  test('is paid once when answers are lost and the hub sheds load', async () => {
    let sends = 0;
    const flaky: typeof fetch = async (url, init) => {
      const turn = (url as string).includes('/tasks/send') ? ++sends : 0;
      if (turn === 2) return new Response('Busy', { status: 503, headers: { 'retry-after': '0' } });
      const response = await fetch(url, init);
      if (turn === 1) throw new TypeError('fetch failed');
      return response;
    };
    const [{ to }, buyer] = await Promise.all([selling(() => 'once'), newClient({ fetch: flaky })]);
    expect((await buyer.hire({ ...to, input: 1 })).output).toBe('once');
    expect([sends, await available(buyer)]).toEqual([3, '9.00']);
  });

  test('hears each event once when its stream is cut', async () => {
    let cuts = 0;
    const cutting: typeof fetch = async (url, init) => {
      const response = await fetch(url, init);
      if (!(url as string).endsWith('/events') || cuts++ >= 2) return response;
      const text = await response.text();
      return new Response(text.slice(0, text.indexOf('\n\n', text.indexOf('data:')) + 20));
    };
    const [{ to }, buyer] = await Promise.all([selling(() => 1), newClient({ fetch: cutting })]);
    const task = await buyer.hire({ ...to, input: 1 });
    const heard: number[] = [];
    for await (const { id } of buyer.tasks.events(task.task_id)) heard.push(id);
    expect([cuts, heard]).toEqual([3, task.events.map(({ id }) => id)]);
  });

  test('throws typed errors that say what to do', async () => {
    const { to } = await selling(() => 1, { pricing: { model: 'per_task', rate: '11', currency: 'USD' } });
    const poor = await failureOf((await newClient()).hire({ ...to, input: 1, budget: 20 }));
    expect(poor).toBeInstanceOf(ApiError);
    expect(poor).toMatchObject({ status: 402, code: 'insufficient_funds', problem: { available: '10.00' } });

    const away = await failureOf(new HubClient({ url: `127.0.0.1:${await freePort()}`, maxRetries: 0 }).info());
    expect(away).toBeInstanceOf(ConnectionError);
    const website = await startListener((_request, response) => response.end('<html>'));
    await expect(new HubClient({ url: website.url }).info()).rejects.toThrow('did not answer as an A2A Hub');
    await website.close();
  });
});

test('an address and a key work as people paste them, and an id stays within its path', async () => {
  const { apiKey, tenantId } = await hub.newTenant();
  for (const url of [`${hub.url}/`, ` ${hub.url}/a2a/v1/ `, hub.url.replace('http://', '')]) {
    const client = new HubClient({ url, apiKey: ` Bearer ${apiKey}\r\n` });
    expect((await client.me()).tenant?.tenant_id).toBe(tenantId);
  }
  await expect(owner.tasks.get('../wallets')).rejects.toMatchObject({ code: 'not_found' });
});

test('a list is read page by page, and no further than it is used', async () => {
  let requests = 0;
  const client = await newClient({ fetch: (url, init) => (requests++, fetch(url, init)) });
  for (const name of 'abcd') await client.keys.create({ name });
  requests = 0;
  const names: string[] = [];
  for await (const { name } of client.keys.list({ limit: 2 })) names.push(name);
  expect([names.slice(0, 4), requests]).toEqual([['d', 'c', 'b', 'a'], 3]);
  expect(await client.keys.list({ limit: 2 }).toArray(2)).toHaveLength(2);
  expect(requests).toBe(4);
});

test("webhooks and receipts verify only when they are the hub's, unchanged", async () => {
  const [receiver, buyer, { to }] = await Promise.all([startListener(), newClient(), selling(() => ({ b: 1, a: 2 }))]);
  const { secret } = await buyer.webhooks.create({ url: receiver.url, events: ['task.completed'] });
  const { task_id, input, settlement } = await buyer.hire({ ...to, input: { z: '中', 10: 1e21, 9: [] } });

  const { text, headers } = await receiver.received();
  expect(verifyWebhook(text, headers, secret)).toMatchObject({ type: 'task.completed', data: { task_id } });
  expect(() => verifyWebhook(text.replace('completed', 'failed'), headers, secret)).toThrow(VerificationError);
  expect(() => verifyWebhook(JSON.parse(text), headers, secret)).toThrow('before any JSON parsing');
  await receiver.close();

  const receipt = (await buyer.settlements.get(settlement!.settlement_id)).receipt!;
  const keys = bodyOf(await hub.anonymous.get(`${hub.url}/.well-known/jwks.json`));
  for (const source of [{ hub: buyer }, { keys }]) {
    const claims = await verifyReceipt(receipt, { ...source, input, output: { a: 2, b: 1 } });
    expect(claims).toMatchObject({ task_id, amount: '1.00' });
  }
  await expect(verifyReceipt(receipt, { keys, output: { a: 3, b: 1 } })).rejects.toThrow('another output');
  const [header, , signature] = receipt.split('.');
  const forged = [header, Buffer.from('{"amount":"9.00"}').toString('base64url'), signature].join('.');
  await expect(verifyReceipt(forged, { keys })).rejects.toThrow(VerificationError);
});
