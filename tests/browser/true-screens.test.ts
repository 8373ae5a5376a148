import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { startAgent, startListener, type TestAgent } from '../support/agents.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';
import { hire, listAt } from '../support/money.ts';
import { startOpenIdProvider } from '../support/openid.ts';
import { found } from '../support/people.ts';
import {
  button,
  expectText,
  field,
  link,
  loaded,
  moveTo,
  photograph,
  region,
  row,
  secretIn,
  seriousViolations,
  useBrowser,
} from './browser.ts';

vi.setConfig({ testTimeout: 180_000 });

let hub: TestHub;
let provider: Awaited<ReturnType<typeof startOpenIdProvider>>;
let agent: TestAgent;
const visit = useBrowser(() => hub.url);

beforeAll(async () => {
  [provider, agent] = await Promise.all([startOpenIdProvider(), startAgent()]);
  hub = await startTestHub({ ...provider.environment, HUB_SIGN_UP: 'open' });
  provider.allow(hub.url);
});
afterAll(() => Promise.all([hub.close(), provider.close(), agent.close()]));

/** A person who has founded a tenant, in a browser. */
async function founder(email: string, locale = 'en-US') {
  const person = await found(hub, email);
  const page = await visit({ locale });
  await page.context().addCookies([{ name: 'hub_session', value: person.jar.get('hub_session')!, url: hub.url }]);
  return { ...person, page };
}

const main = (page: Page) => page.locator('main');

test('a window makes a key, with a picked agent, in the tenant that it shows', async () => {
  const agentId = await listAt(await hub.newTenant(), agent, '1', 'per_task', { agent_name: 'Proofreader' });
  await eventually(async () => (await hub.anonymous.get('/agents/discover?q=Proofreader')).body.total === 1);
  const { page, send, tenantId } = await founder('two@example.com');
  await page.goto('/keys');
  await loaded(page);
  bodyOf(await send('POST', '/me/tenants', { name: 'Second' }));
  await button(page, 'Create a key').click();
  const dialog = page.getByRole('dialog');
  await field(dialog, 'Name').fill('Bot');
  await dialog.getByPlaceholder('Search by name').fill('proofreader');
  await dialog.getByPlaceholder('Search by name').press('Enter');
  await expectText(dialog, 'Pick the agent from the list');
  await page.getByRole('option', { name: 'Proofreader' }).click();
  await photograph(page, 'en-key-picker');
  await field(dialog, 'Name').click();
  expect(await seriousViolations(page)).toEqual([]);
  await button(dialog, 'Create').click();
  const made = bodyOf(await hub.client(await secretIn(dialog)).get('/me')).key;
  expect(made).toMatchObject({ tenant_id: tenantId, limits: { allowed_agents: [agentId] } });
  await page.reload();
  await row(page, 'Bot').waitFor();
  await moveTo(page, '/audit-trail?action=created');
  await expectText(row(page, 'key.created'), 'two', 'Key “Bot”');
  await photograph(page, 'en-audit-names');

  await page.request.post('/a2a/v1/session', { data: { api_key: OPERATOR_KEY }, failOnStatusCode: true });
  await moveTo(page, '/keys');
  await expectText(main(page), 'Another window has signed in as someone else.');
});

test('a page that missed a dispute does not withdraw it', async () => {
  const buyer = await hub.newTenant({ credit: 1 });
  const { task_id } = bodyOf(
    await hire(buyer, await listAt(await hub.newTenant(), agent, '1'), { acceptance: 'review' }),
  );
  const page = await visit({ apiKey: buyer.apiKey });
  await page.route('**/accept*', async (route) => {
    await buyer.post(`/tasks/${task_id}/dispute`, { reason: 'Wrong' });
    await route.continue();
  });
  await page.goto(`/tasks/${task_id}`);
  await button(page, 'Accept and pay $1.00').click();
  await expectText(page.getByRole('alert'), 'nothing was paid');
  await button(page, 'Withdraw and pay').waitFor();
  expect(bodyOf(await buyer.get(`/tasks/${task_id}`)).settlement.status).toBe('disputed');
});

test('a suspension is explained to its people and to the operator, who also withdraws an invitation', async () => {
  const { page, send, tenantId } = await founder('paused@example.com', 'zh-CN');
  const tenant = hub.client(bodyOf(await send('POST', '/keys', { name: 'Bot' })).api_key);
  bodyOf(await hub.operator.post(`/tenants/${tenantId}/credits`, { amount: 1, currency: 'USD' }));
  const agentId = await listAt(tenant, agent, '1');
  bodyOf(await hire(tenant, await listAt(await hub.newTenant(), agent, '1'), { acceptance: 'review' }));
  const { url } = bodyOf(await hub.operator.post('/invitations', { tenant_id: tenantId }));
  await page.goto(url);
  await expectText(main(page), '加入“翻译小组”', '你已是该团队的所有者');
  await photograph(page, 'zh-CN-join');
  bodyOf(await hub.operator.post(`/tenants/${tenantId}/suspension`, { reason: '欠费' }));
  await page.goto('/wallet');
  await expectText(main(page), '运营方已封停“翻译小组”', '原因：欠费');
  await photograph(page, 'zh-CN-suspended');

  const operator = await visit({ apiKey: OPERATOR_KEY });
  await operator.goto(`/listings/${agentId}`);
  await link(operator, 'Open its suspended tenant').waitFor();
  expect(await button(operator, 'Lift the suspension').count()).toBe(0);
  await link(operator, 'Open its suspended tenant').click();
  await expectText(region(operator, 'Paused timers'), 'Paused: the requester is suspended');
  await photograph(operator, 'en-suspended-tenant');
  await button(region(operator, 'Open invitations'), 'Revoke').click();
  await expectText(region(operator, 'Open invitations'), 'No open invitations.');
  await button(operator, 'Lift the suspension').click();
  await button(operator, 'Suspend').waitFor();
});

test('a webhook that fails its test says so', async () => {
  const receiver = await startListener((_request, response) => response.writeHead(500).end());
  onTestFinished(() => receiver.close());
  const tenant = await hub.newTenant();
  const { webhook_id } = bodyOf(await tenant.post('/webhooks', { url: receiver.url }));
  const page = await visit({ apiKey: tenant.apiKey, locale: 'zh-CN' });
  await page.goto(`/webhooks/${webhook_id}`);
  await button(page, '发送测试事件').click();
  await expectText(page.getByRole('alert'), '测试失败：HTTP 500');
  await button(page, '重新投递失败项').click();
  await expectText(page.getByRole('alert'), '没有失败的事件');
  await expectText(main(page), '持续失败');
  await photograph(page, 'zh-CN-failing-webhook');
});
