import { pauseAfter } from '@a2a-hub/core/notifications/attempt';
import { DAY_MS, HOUR_MS } from '@a2a-hub/core/platform/clock';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type RecordedRequest, startAgent, startListener, type TestAgent } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';

let stage: TestHub;
let seller: TestTenant;
let agent: TestAgent;
let agentId: string;
beforeAll(async () => {
  stage = await startTestHub();
  seller = await stage.newTenant();
  agent = await startAgent(({ params: { input } }) =>
    input === 'wait' ? { status: 'working' } : { status: 'completed', output: input },
  );
  agentId = bodyOf(await seller.post('/agents', agent.card())).agent_id;
});
afterAll(() => Promise.all([stage.close(), agent.close()]));

/** A buyer, and a receiver whose answer the test can change. */
async function setUp() {
  const answer = { status: 200, headers: {} };
  const receiver = await startListener((_request, response) => response.writeHead(answer.status, answer.headers).end());
  onTestFinished(() => receiver.close());
  const buyer = await stage.newTenant({ credit: 10 });
  const log = async (query = '') => bodyOf(await buyer.get(`/deliveries?${query}`)).items as any[];
  return {
    buyer,
    receiver,
    answer,
    log,
    addWebhook: async (events?: string[], path = '') =>
      bodyOf(await buyer.post('/webhooks', { url: receiver.url + path, events })),
    hire: async (input: unknown = 'hello', terms = {}) =>
      bodyOf(await buyer.post('/tasks/send', { agent_id: agentId, input, acceptance: 'instant', ...terms })).task_id,
    credit: () => stage.operator.post(`/tenants/${buyer.tenantId}/credits`, { amount: 1, currency: 'USD' }),
    /** The newest delivery that has had that many attempts. */
    attempted: (count: number, query = '') =>
      eventually(async () => (await log(query)).find(({ attempts }) => attempts.length === count) ?? null),
    heard: (type: string) => receiver.received(({ body }) => body.type === type),
  };
}

const verified = (secret: string, { text, headers }: RecordedRequest): any =>
  new Webhook(secret).verify(text, headers as any);

describe('a webhook', () => {
  test("hears its own tenant's events, signed, in order and with the output", async () => {
    const [{ addWebhook, hire, heard, receiver, buyer, log }, stranger] = [await setUp(), await setUp()];
    const { secret, webhook_id } = await addWebhook([' Task.Completed', 'settlement.*']);
    await stranger.addWebhook();
    const task_id = await hire({ 你好: 1 });
    expect(verified(secret, await heard('settlement.settled')).data).toMatchObject({
      task_id,
      settlement: { amount: '0.10', fee: '0.0025', status: 'settled' },
    });
    expect(verified(secret, await heard('task.completed'))).toEqual({
      type: 'task.completed',
      timestamp: expect.stringMatching(/Z$/),
      data: {
        task_id,
        event_id: expect.any(Number),
        status: 'completed',
        attempt: 1,
        agent_id: agentId,
        output: { 你好: 1 },
        settlement: expect.objectContaining({ status: 'settled' }),
      },
    });
    expect(receiver.requests.map(({ body }) => body.type).join()).toBe(
      'settlement.held,task.completed,settlement.settled',
    );
    expect(await stranger.log()).toEqual([]);
    expect(JSON.stringify(bodyOf(await buyer.get('/webhooks')))).not.toContain(secret);

    const [{ delivery_id }] = await log(`webhook_id=${webhook_id}`);
    expect(bodyOf(await buyer.get(`/deliveries/${delivery_id}`)).payload).toEqual(receiver.requests[2]!.body);
    expect((await stranger.buyer.get(`/deliveries/${delivery_id}`)).status).toBe(404);
    expect((await stranger.buyer.post(`/webhooks/${webhook_id}/secret`, {})).status).toBe(404);
  });

  test('is told of a large output, but not sent it', async () => {
    const { addWebhook, hire, heard } = await setUp();
    await addWebhook();
    await hire('x'.repeat(300_000));
    const { data } = (await heard('task.completed')).body;
    expect([data.content_omitted, data.output]).toEqual([true, undefined]);
  });

  test('is refused with the field and the fix when it is wrong, or one too many', async () => {
    const { buyer, receiver, addWebhook } = await setUp();
    const refusal = async (body: object) => (await buyer.post('/webhooks', body)).body;
    expect(await refusal({ url: stage.url })).toMatchObject({ code: 'address_not_allowed', errors: [{ path: 'url' }] });
    expect(await refusal({ url: 'hooks' })).toMatchObject({ status: 422, errors: [{ path: 'url' }] });
    expect(await refusal({ url: receiver.url, events: ['task.done'] })).toMatchObject({
      errors: [{ path: 'events.0' }],
    });
    const results = await Promise.allSettled(Array.from({ length: 18 }, () => addWebhook()));
    expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(16);
  });

  test('signs with both secrets during the overlap, and a test event shows how it answers', async () => {
    const { buyer, receiver, answer, addWebhook } = await setUp();
    const { secret: old, webhook_id } = await addWebhook(['payout.paid']);
    const ping = async () => bodyOf(await buyer.post(`/webhooks/${webhook_id}/test`, {}));
    const { secret } = bodyOf(await buyer.post(`/webhooks/${webhook_id}/secret`, { overlap_seconds: 60 }));
    expect(await ping()).toMatchObject({ status: 'delivered', attempts: [{ status_code: 200 }] });
    for (const each of [old, secret]) expect(verified(each, receiver.requests[0]!).type).toBe('webhook.test');

    stage.clock.advance(61_000);
    Object.assign(answer, { status: 302, headers: { location: '/moved' } });
    expect(await ping()).toMatchObject({ status: 'failed', attempts: [{ error: expect.stringMatching(/Redirects/) }] });
    expect(verified(secret, receiver.requests[1]!).type).toBe('webhook.test');
    expect(() => verified(old, receiver.requests[1]!)).toThrow(/No matching signature/);
  });

  test('is disabled by a 410, and what it missed can be replayed once it is back', async () => {
    const { buyer, receiver, answer, addWebhook, credit, attempted } = await setUp();
    const { webhook_id } = await addWebhook(['wallet.credited']);
    const watcher = await startListener();
    onTestFinished(() => watcher.close());
    await buyer.post('/webhooks', { url: watcher.url, events: ['webhook.disabled'] });
    answer.status = 410;
    await credit();
    expect((await watcher.received()).body.data).toEqual({ webhook_id, reason: 'gone' });
    const { delivery_id } = await attempted(1, `webhook_id=${webhook_id}&status=failed`);
    expect((await buyer.post(`/deliveries/${delivery_id}/replay`, {})).status).toBe(409);

    answer.status = 204;
    await buyer.patch(`/webhooks/${webhook_id}`, { enabled: true, url: `${receiver.url}/new` });
    expect(bodyOf(await buyer.post(`/webhooks/${webhook_id}/replay`, {}))).toEqual({ replayed: 1 });
    await attempted(2, 'status=delivered');
    await buyer.post(`/deliveries/${delivery_id}/replay`, {});
    await attempted(3, 'status=delivered');
    expect(receiver.requests.map(({ path, headers }) => [path, headers['webhook-id']])).toEqual(
      ['/', '/new', '/new'].map((path) => [path, delivery_id]),
    );
    expect((await buyer.delete(`/webhooks/${webhook_id}`)).status).toBe(200);
    expect((await buyer.get(`/deliveries/${delivery_id}`)).status).toBe(404);
  });
});

test("a task's callback_url hears that task alone, under a secret that its tenant can read and rotate", async () => {
  const { buyer, receiver, hire, heard } = await setUp();
  const { secret: old } = bodyOf(await buyer.get('/callback-secret'));
  const { secret } = bodyOf(await buyer.post('/callback-secret', {}));
  expect([secret === old, bodyOf(await buyer.get('/callback-secret')).secret]).toEqual([false, secret]);
  await hire();
  const taskId = await hire('mine', { callback_url: receiver.url });
  for (const each of [old, secret]) expect(verified(each, await heard('task.completed')).data.output).toBe('mine');
  expect(new Set(receiver.requests.map(({ body }) => body.data.task_id))).toEqual(new Set([taskId]));
  expect(bodyOf(await seller.get('/deliveries')).items).toEqual([]);
});

describe('a receiver that keeps failing', () => {
  test('waits longer each time, and as long as Retry-After asks', () => {
    for (const [index, seconds] of [5, 300, 1800, 7200, 18_000, 36_000, 36_000].entries()) {
      expect(pauseAfter(index + 1)).toBeLessThanOrEqual(seconds * 1000);
      expect(pauseAfter(index + 1)).toBeGreaterThanOrEqual(seconds * 950);
    }
    expect([pauseAfter(8), pauseAfter(1, 60_000), pauseAfter(1, DAY_MS)]).toEqual([null, 60_000, 10 * HOUR_MS]);
  });

  test('gets eight attempts over about 27 hours, and is disabled after five days', async () => {
    const { buyer, answer, addWebhook, credit, log } = await setUp();
    const { webhook_id } = await addWebhook(['wallet.credited']);
    const webhook = async () => bodyOf(await buyer.get(`/webhooks/${webhook_id}`));
    answer.status = 500;
    await credit();
    const { attempts } = await eventually(async () => {
      const [delivery] = await log();
      const dueMs = Date.parse(delivery.next_attempt_at) - stage.clock.now().getTime();
      if (dueMs > 0) stage.clock.advance(dueMs);
      return delivery.status === 'failed' && delivery;
    });
    const hours = (Date.parse(attempts.at(-1).at) - Date.parse(attempts[0].at)) / HOUR_MS;
    expect([attempts.length, hours > 26 && hours < 28]).toEqual([8, true]);
    expect(await webhook()).toMatchObject({ enabled: true, failing_since: expect.any(String) });

    stage.clock.advance(4 * DAY_MS);
    await credit();
    await eventually(async () => expect(await webhook()).toMatchObject({ enabled: false, disabled_reason: 'failing' }));
  });
});
