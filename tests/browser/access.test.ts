import { operatorSignInLink } from '@a2a-hub/core/tenants';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startAgent, startListener, type TestAgent } from '../support/agents.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';
import { hire, listAt, walletOf } from '../support/money.ts';
import { startOpenIdProvider } from '../support/openid.ts';
import {
  button,
  download,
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
  hub = await startTestHub({ ...provider.environment, HUB_SIGN_UP: 'open', HUB_STARTING_CREDIT: '5' });
  provider.allow(hub.url);
});
afterAll(() => Promise.all([hub.close(), provider.close(), agent.close()]));

async function signInAtProvider(page: Page, email: string) {
  await page.locator('main').getByRole('link').click();
  await field(page, 'Email').fill(email);
  await button(page, 'Sign in').click();
}

describe('sign-in', () => {
  test('a person founds a tenant through the OpenID provider, and invites a viewer who can only read', async () => {
    const agentId = await listAt(await hub.newTenant(), agent, '1');
    const owner = await visit();
    await owner.goto('/wallet');
    await expectText(owner.locator('main'), 'You start with $5.00 of credit.');
    await signInAtProvider(owner, 'founder@example.com');
    await field(owner, 'Name').fill('翻译小组');
    expect(await seriousViolations(owner)).toEqual([]);
    await photograph(owner, 'en-welcome');
    await button(owner, 'Create').click();
    await link(owner, 'Wallet').click();
    await expectText(region(owner, 'USD available'), 'Promotional $5.00');
    await link(owner, 'Team').click();
    await button(owner, 'Invite someone').click();
    await field(owner, 'Role').selectOption('Viewer');
    await button(owner, 'Create the link').click();
    const invitation = await secretIn(owner.getByRole('dialog'));

    const viewer = await visit({ locale: 'zh-CN' });
    await viewer.goto(invitation);
    await signInAtProvider(viewer, 'reader@example.com');
    await button(viewer, '接受邀请').click();
    await expectText(row(viewer, 'reader@example.com'), '只读成员');
    await expectText(row(viewer, 'founder@example.com'), '所有者');
    await photograph(viewer, 'zh-CN-members');
    expect(await button(viewer, '邀请成员').count()).toBe(0);
    await moveTo(viewer, `/agents/${agentId}`);
    await expectText(region(viewer, '试一试'), '你的角色或密钥无权雇用智能体。');
    await moveTo(viewer, '/welcome');
    await photograph(viewer, 'zh-CN-welcome');

    await button(viewer, '翻译小组').click();
    await viewer.getByRole('menuitem', { name: '退出登录' }).click();
    await link(viewer, '登录').waitFor();
    expect((await viewer.request.get('/a2a/v1/me')).status()).toBe(401);
  });

  test("the operator's link works once", async () => {
    const url = operatorSignInLink(hub.hub);
    const [first, second] = [await visit(), await visit()];
    await first.goto(url);
    await button(first, 'Operator').waitFor();
    await second.goto(url);
    await expectText(second.getByRole('alert'), 'That link has been used or has expired.');
  });

  test("another site's page cannot spend with the visitor's cookie", async () => {
    const buyer = await hub.newTenant({ credit: 1 });
    const order = JSON.stringify({ agent_id: await listAt(await hub.newTenant(), agent, '1'), input: 'hi' });
    const otherSite = await startListener((_request, response) => response.end('Another site'));
    onTestFinished(() => otherSite.close());
    const page = await visit({ apiKey: buyer.apiKey });
    const url = `${hub.url}/a2a/v1/tasks/send`;
    const send = () =>
      page.evaluate(
        ([to, body]) =>
          fetch(to!, { method: 'POST', body, mode: 'no-cors', credentials: 'include' }).then(({ status }) => status),
        [url, order],
      );
    // Another port of the same host still gets a SameSite cookie sent along.
    await page.goto(otherSite.url);
    await send().catch(() => {});
    expect(await walletOf(buyer)).toMatchObject({ available: '1.00' });
    await page.goto('/');
    await send();
    expect(await walletOf(buyer)).toMatchObject({ available: '0.00' });
  });
});

describe("users' content", () => {
  const MARKUP = '<img src=x onerror=alert(1)>{{time}}$t(Free)';

  test('stays text, its script links stay dead, and its files only download', async () => {
    const owner = await hub.newTenant({ name: MARKUP });
    const properties = { note: { type: 'string', title: MARKUP, description: MARKUP } };
    const card = { agent_name: MARKUP, description: MARKUP, skills: [MARKUP], input_schema: { properties } };
    const agentId = await listAt(owner, agent, '1', 'per_task', card);
    const html = '<script>alert(2)</script>';
    const parts = [
      { text: MARKUP },
      { url: 'javascript:alert(3)' },
      { url: 'data:text/html,<script>alert(4)</script>' },
      { url: `${agent.url}/picture.png`, mediaType: 'image/png' },
      { raw: btoa(html), mediaType: 'text/html', filename: 'page.html' },
    ];
    agent.script = () => ({ status: 'completed', output: { parts }, acceptance_request: { note: MARKUP } });
    const buyer = await hub.newTenant({ credit: 1 });
    bodyOf(await buyer.post('/keys', { name: MARKUP }));
    const { task_id } = bodyOf(await hire(buyer, agentId, { type: MARKUP, input: {} }));
    bodyOf(await buyer.post(`/tasks/${task_id}/reviews`, { rating: 1, comment: MARKUP }));
    await eventually(async () => (await hub.anonymous.get('/agents/discover?q=onerror')).body.total === 1);

    const page = await visit({ apiKey: buyer.apiKey });
    await page.goto(`/tasks/${task_id}`);
    const output = region(page, 'Output');
    await expectText(output, MARKUP, 'javascript:alert(3)');
    expect(await output.getByRole('link').allInnerTexts()).toEqual([`${agent.url}/picture.png`]);
    expect(await output.getByRole('link').getAttribute('rel')).toContain('noopener');
    expect(await download(button(output, 'Download').last())).toEqual({ name: 'page.html', text: html });
    for (const address of ['/', `/agents/${agentId}`, '/reviews', '/keys']) {
      expect(await page.locator('main :is(img, script, iframe)').count()).toBe(0);
      await moveTo(page, address);
      await expectText(page.locator('main'), MARKUP);
    }
    await button(row(page, 'onerror'), 'Revoke').click();
    await expectText(page.getByRole('dialog'), `Whatever uses “${MARKUP}” stops working`);
  });

  test('the page allows no script but its own files, and sign-in leads to no other site', async () => {
    const page = await visit();
    const response = await page.goto(`/sign-in?next=${encodeURIComponent('//elsewhere.invalid/')}`);
    const policy = response!.headers()['content-security-policy']!.split('; ');
    expect(policy).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
    );
    await field(page, 'API key').fill(OPERATOR_KEY);
    await page.keyboard.press('Enter');
    await page.waitForURL(`${hub.url}/overview`);
  });
});

test('a form outlives a lost answer, and sending it again pays only once', async () => {
  const agentId = await listAt(await hub.newTenant(), agent, '1');
  const buyer = await hub.newTenant({ credit: 5 });
  const page = await visit({ apiKey: buyer.apiKey });
  await page.route('**/tasks/send', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.goto(`/agents/${agentId}`);
  await field(page, 'Input').fill('A long brief');
  await button(page, 'Hire for $1.00').click();
  await expectText(page.getByRole('alert'), 'The hub cannot be reached.');
  expect(await field(page, 'Input').inputValue()).toBe('A long brief');
  await button(page, 'Hire for $1.00').click();
  await page.waitForURL('/tasks/*');
  await loaded(page);
  expect(await walletOf(buyer)).toMatchObject({ available: '4.00' });
});

test('a form outlives its session, and is sent after signing in again in another tab', async () => {
  const buyer = await hub.newTenant();
  const page = await visit({ apiKey: buyer.apiKey });
  await page.goto(`/agents/${await listAt(await hub.newTenant(), agent, '0')}`);
  await field(page, 'Input').fill('A long brief');
  await page.request.delete('/a2a/v1/session');
  await button(page, 'Send the task').click();
  const [tab] = await Promise.all([
    page.waitForEvent('popup'),
    link(page.locator('form').getByRole('alert'), 'Sign in').click(),
  ]);
  await field(tab, 'API key').fill(buyer.apiKey);
  await tab.keyboard.press('Enter');
  await tab.waitForURL('/');
  await tab.close();
  await button(page, 'Send the task').click();
  await expectText(region(page, 'Input'), 'A long brief');
});
