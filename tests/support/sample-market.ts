import { verifyReceipt } from '@a2a-hub/sdk/receipts';
import { expect } from 'vitest';
import type { Script, TestAgent } from './agents.ts';
import { type ApiClient, apiClient, bodyOf, type clientsOf, eventually } from './hub.ts';
import { becomes, expectSoundBooks, listAt, walletOf } from './money.ts';
import { send } from './tasks.ts';

type Site = ReturnType<typeof clientsOf> & { url: string };

const AGENT_KEY = 'the key of the sample agent';

/** Does what the input says, and works only for a hub that shows its key. */
export const sampleScript: Script = ({ params: { input }, headers }) => {
  if (headers['x-agent-key'] !== AGENT_KEY) return { status: 'rejected', message: 'Wrong key.' };
  if (input === 'later') return { status: 'working' };
  if (input === 'ask') return { status: 'input_required', message: '哪一种？' };
  if (input === 'fail') return { status: 'failed', message: 'It cannot be done.' };
  return { status: 'completed', output: input, usage: { tokens: 3 } };
};

/** A tenant's export, line by line. */
export async function exportOf(client: ApiClient, tenantId: string): Promise<{ type: string; data: any }[]> {
  const text: string = bodyOf(await client.get(`/tenants/${tenantId}/export`));
  return text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export async function publishedKeys({ url }: { url: string }) {
  return bodyOf(await apiClient(url).get(`${url}/.well-known/jwks.json`));
}

/** All that the tenants can read, less what the reading itself adds. */
async function everythingOf(site: Site, tenantIds: string[]) {
  const lines = (await Promise.all(tenantIds.map((id) => exportOf(site.operator, id)))).flat();
  return lines.filter(({ type, data }) => type !== 'end' && data.action !== 'tenant.exported');
}

/** Makes a small market with a task in every state, and returns all that `expectWholeMarket` needs, as plain JSON. */
export async function fillMarket(site: Site, agent: TestAgent) {
  const buyer = await site.newTenant({ name: '买家 & Co', credit: 100 });
  const seller = await site.newTenant({ name: 'Seller' });
  bodyOf(await buyer.post('/webhooks', { url: agent.url, events: ['task.completed'] }));
  const limited = bodyOf(
    await buyer.post('/keys', { name: 'Limited', scopes: ['tasks:send'], limits: { per_month: 5 } }),
  );
  const auth = { type: 'api_key', credentials: AGENT_KEY, header: 'X-Agent-Key' };
  const agent_id = await listAt(seller, agent, '1', 'per_task', {
    auth,
    description: { 'zh-CN': '原样返回', en: 'Repeats' },
  });
  const byToken = await listAt(seller, agent, '0.001', 'per_token', {
    auth,
    visibility: 'private',
    shared_with: [buyer.tenantId],
  });
  const byMonth = await listAt(seller, agent, '9', 'subscription', { auth });
  bodyOf(await buyer.post(`/agents/${byMonth}/subscriptions`, { budget: 9 }));

  const hire = (input: unknown, terms = {}, client: ApiClient = buyer) =>
    send(client, { agent_id, input, ...terms }, 30);
  const settled = await hire({ text: '你好', n: 1 }, { acceptance: 'instant' }, site.client(limited.api_key));
  bodyOf(await buyer.post(`/tasks/${settled.task_id}/reviews`, { rating: 5, comment: '很好' }));
  await hire('by the token', { agent_id: byToken, acceptance: 'instant' });
  await hire('by the month', { agent_id: byMonth });
  await hire('fail');
  const [unaccepted, disputed, asking] = [await hire('accept me'), await hire('dispute me'), await hire('ask')];
  bodyOf(await buyer.post(`/tasks/${disputed.task_id}/dispute`, { reason: 'Not what I asked for.' }));
  const order = { agent_id, input: 'later', acceptance: 'instant' };
  const working = bodyOf(await buyer.post('/tasks/send', order, { 'idempotency-key': 'sample' }));
  const { callback } = (await agent.callFor(working.task_id)).params;

  await eventually(async () => {
    const { jobs, events, deliveries } = bodyOf(await site.operator.get('/admin/queues'));
    const metrics = bodyOf(await site.operator.get(`${site.url}/metrics`));
    return (
      jobs.length + events.waiting + deliveries.pending === 0 && /^a2a_hub_agent_calls_in_flight 0$/m.test(metrics)
    );
  });
  const { settlement_id } = settled.settlement;
  const tenantIds = [buyer.tenantId, seller.tenantId];
  return {
    tenantIds,
    keys: { buyer: buyer.apiKey, seller: seller.apiKey, callback: callback.token as string },
    tasks: { unaccepted: unaccepted.task_id, asking: asking.task_id, working: working.task_id },
    disputedId: disputed.settlement.settlement_id,
    order,
    receipt: bodyOf(await buyer.get(`/settlements/${settlement_id}`)).receipt as string,
    everything: await everythingOf(site, tenantIds),
  };
}
export type SampleMarket = Awaited<ReturnType<typeof fillMarket>>;

/** The hub shows all that the market held, and carries on with what was under way. A newer hub may show more. */
export async function expectWholeMarket(site: Site, market: SampleMarket) {
  const { keys, tasks, order } = market;
  const [buyer, seller] = [site.client(keys.buyer), site.client(keys.seller)];
  const types = new Set(market.everything.map(({ type }) => type));
  const shown = await everythingOf(site, market.tenantIds);
  expect(shown.filter(({ type }) => types.has(type))).toMatchObject(market.everything);
  await expectSoundBooks(site);
  await verifyReceipt(market.receipt, { keys: await publishedKeys(site), output: { text: '你好', n: 1 } });
  expect(bodyOf(await buyer.get('/agents/discover?q=原样返回')).items[0].agent_id).toBe(order.agent_id);
  expect(bodyOf(await buyer.post('/tasks/send', order, { 'idempotency-key': 'sample' })).task_id).toBe(tasks.working);

  bodyOf(await site.client(keys.callback).post(`/tasks/${tasks.working}/complete`, { output: 'done' }));
  bodyOf(await buyer.post(`/tasks/${tasks.unaccepted}/accept`, {}));
  bodyOf(await site.operator.post(`/settlements/${market.disputedId}/resolve`, { executor_share: 0, note: 'Refund.' }));
  bodyOf(await buyer.post(`/tasks/${tasks.asking}/input`, { input: 'this one' }));
  await becomes(buyer, `/tasks/${tasks.asking}`, { status: 'completed', output: 'this one' });
  expect(await send(buyer, { ...order, input: 'anew' }, 30)).toMatchObject({ status: 'completed', output: 'anew' });
  // Four tasks at 1 and three tokens at 0.001 are paid, less 2.5%. One task and the subscription are still held.
  expect(await walletOf(buyer)).toMatchObject({ available: '85.997', held: '10.00' });
  expect(await walletOf(seller)).toMatchObject({ available: '3.902925' });
  await expectSoundBooks(site);
}
