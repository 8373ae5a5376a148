import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { install } from '../frameworks/install.ts';
import { STACKS } from '../frameworks/peers.ts';
import { startAgent, startListener, type TestAgent } from '../support/agents.ts';
import { assistantHost, authorization } from '../support/apps.ts';
import { bodyOf, startTestHub, type TestHub } from '../support/hub.ts';
import { forTest } from '../support/listing.ts';
import { listAt } from '../support/money.ts';
import { startOpenIdProvider } from '../support/openid.ts';
import { found } from '../support/people.ts';
import {
  button,
  expectText,
  field,
  link,
  loaded,
  PHONE,
  photograph,
  row,
  seriousViolations,
  submitDialog,
  useBrowser,
} from './browser.ts';

vi.setConfig({ testTimeout: 180_000 });

let hub: TestHub;
let agent: TestAgent;
let agentId: string;
let app: Awaited<ReturnType<typeof startListener>>;
const visit = useBrowser(() => hub.url);

beforeAll(async () => {
  [hub, agent, app] = await Promise.all([
    startTestHub(),
    startAgent(),
    startListener((_request, response) => response.end('Back')),
  ]);
  agentId = await listAt(await hub.newTenant(), agent, '0.10');
});
afterAll(() => Promise.all([hub.close(), agent.close(), app.close()]));

async function answerWith(page: Page, label: string) {
  await button(page, label).click();
  await page.waitForURL(`${app.url}/**`);
  return new URL(page.url());
}

async function registeredAt({ url, anonymous }: TestHub) {
  const metadata = { client_name: 'Notes', redirect_uris: [`${app.url}/back`] };
  return bodyOf(await anonymous.post(`${url}/oauth/register`, metadata)).client_id as string;
}

test('the TypeScript client signs in on a hub with no provider, hires within its limits, and is revoked', async () => {
  const tenant = await hub.newTenant({ name: 'Acme', credit: 10 });
  const { provider, opened, saved } = assistantHost('<b>Chat</b>', `${app.url}/back`);
  const transport = () => new StreamableHTTPClientTransport(new URL(`${hub.url}/mcp`), { authProvider: provider });
  const first = transport();
  await expect(new Client({ name: 'chat', version: '1' }).connect(first)).rejects.toThrow(UnauthorizedError);

  const page = await visit();
  await page.goto(opened[0]!);
  await expectText(
    page.locator('main'),
    '“<b>Chat</b>” asks',
    `Returns to ${new URL(app.url).host}`,
    'your own computer',
  );
  await link(page, 'Sign in to go on').click();
  await field(page, 'API key').fill(tenant.apiKey);
  await button(page, 'Sign in').click();
  await field(page, 'For a day').fill('0.25');
  await expectText(page.locator('main'), 'Acme');
  expect(await seriousViolations(page)).toEqual([]);
  await photograph(page, 'connect');
  await first.finishAuth((await answerWith(page, 'Allow')).searchParams);

  const market = new Client({ name: 'chat', version: '1' });
  await market.connect(transport());
  onTestFinished(() => market.close());
  const hire = async () =>
    (await market.callTool({ name: 'hire_agent', arguments: { agent_id: agentId, input: 'hi' } })).structuredContent;
  expect(await hire()).toMatchObject({ output: 'hi' });
  const { refresh_token } = saved.tokens;
  saved.tokens.access_token = 'expired';
  expect([await hire(), await hire()]).toMatchObject([{ output: 'hi' }, { code: 'spend_limit_reached' }]);
  expect(saved.tokens.refresh_token).not.toBe(refresh_token);

  await page.goto('/keys');
  await expectText(row(page, '<b>Chat</b>'), `App at ${new URL(app.url).host}`, '0.25');
  await (await submitDialog(button(row(page, '<b>Chat</b>'), 'Revoke'))).waitFor({ state: 'detached' });
  await expect(hire()).rejects.toThrow(UnauthorizedError);
  expect(opened).toHaveLength(2);
});

test(
  'the Python client signs in through the Chinese page on a phone, refreshes and hires',
  { timeout: 600_000 },
  async () => {
    const { programs } = await install(STACKS.find(({ id }) => id === 'strands')!);
    const args = [join(import.meta.dirname, 'assistant.py'), `${hub.url}/mcp`, `${app.url}/back`, agentId];
    const python = spawn(join(programs!, 'python'), args, {
      stdio: ['pipe', 'pipe', 'inherit'],
      env: { PYTHONUTF8: '1' },
    });
    onTestFinished(() => void python.kill());
    const lines = createInterface(python.stdout)[Symbol.asyncIterator]();

    const page = await visit({
      apiKey: (await hub.newTenant({ credit: 10 })).apiKey,
      locale: 'zh-CN',
      viewport: PHONE,
    });
    await page.goto((await lines.next()).value);
    await expectText(page.locator('main'), '“Python assistant”请求代表您使用市场', '它最多可以花费');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(PHONE.width);
    await photograph(page, 'connect-zh');
    python.stdin.end(`${(await answerWith(page, '允许')).href}\n`);
    expect((await lines.next()).value).toBe('你好 True');
  },
);

test('a person signs in at a provider and chooses the tenant, or declines', async () => {
  const provider = await forTest(startOpenIdProvider());
  const site = await forTest(startTestHub({ ...provider.environment, HUB_SIGN_UP: 'open' }, { worker: false }));
  provider.allow(site.url);
  const person = await found(site, 'ann@example.com');
  bodyOf(await person.send('POST', '/me/tenants', { name: 'Second' }));
  const asking = { client_id: await registeredAt(site), state: 's'.repeat(2000) };

  const page = await visit();
  await page.goto(authorization(site.url, asking).url);
  await link(page, 'Sign in to go on').click();
  await page.getByRole('link', { name: 'Continue with' }).click();
  await field(page, 'Email').fill('ann@example.com');
  await button(page, 'Sign in').click();
  await field(page, 'Tenant').waitFor();
  await Promise.all([page.waitForEvent('load'), field(page, 'Tenant').selectOption(person.tenantId)]);
  await loaded(page);
  expect((await answerWith(page, 'Allow')).searchParams.get('state')).toBe(asking.state);
  expect(bodyOf(await site.operator.get(`/tenants/${person.tenantId}/keys`)).items[0].name).toBe('Notes');

  await page.goto(authorization(site.url, asking).url);
  await loaded(page);
  const consentUrl = page.url();
  expect((await answerWith(page, 'Decline')).searchParams.get('error')).toBe('access_denied');
  await page.goto(consentUrl);
  await expectText(page.getByRole('alert'), 'has been answered');
  await page.goto(authorization(site.url, { ...asking, redirect_uri: `${app.url}/elsewhere` }).url);
  await expectText(page.getByRole('alert'), 'has not registered');
});
