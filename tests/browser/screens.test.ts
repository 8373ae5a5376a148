import { fillMarket } from '../../apps/cli/src/demo/lively-market.ts';
import { type Market, openMarket } from '../../apps/cli/src/demo/market.ts';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CHINESE } from '../../apps/console/src/language/zh-CN/catalog.ts';
import { CHINESE_REASONS } from '../../apps/console/src/language/zh-CN/reasons.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { bodyOf, startTestHub, type TestHub } from '../support/hub.ts';
import { button, expectText, loaded, moveTo, PHONE, photograph, seriousViolations, useBrowser } from './browser.ts';

type Role = 'stranger' | 'requester' | 'owner' | 'operator';

let hub: TestHub;
let market: Market;
let keys: Partial<Record<Role, string>>;
let screens: Record<Role, Record<string, string>>;
const visit = useBrowser(() => hub.url);

const addresses = (...names: string[]) => Object.fromEntries(names.map((name) => [name, `/${name}`]));

beforeAll(async () => {
  hub = await startTestHub({ HUB_PAYOUT_DELAY_DAYS: '0' });
  market = await openMarket(hub.url, OPERATOR_KEY);
  const { tasks } = await fillMarket(market);
  const { requester, owner, agents } = market;
  const [webhook] = bodyOf(await hub.client(requester.apiKey).get('/webhooks')).items;
  keys = { requester: requester.apiKey, owner: owner.apiKey, operator: OPERATOR_KEY };
  screens = {
    stranger: { marketplace: '/', ...addresses('sign-in', 'join', 'no-such-page') },
    requester: {
      agent: `/agents/${agents.summarizer.agent_id}`,
      'task-asking': `/tasks/${tasks.asking.task_id}`,
      'task-unaccepted': `/tasks/${tasks.unaccepted.task_id}`,
      settlement: `/settlements/${tasks.split.settlement!.settlement_id}`,
      webhook: `/webhooks/${webhook.webhook_id}`,
      ...addresses('tasks', 'projects', 'approvals', 'files', 'subscriptions', 'wallet', 'keys', 'webhooks', 'team'),
    },
    owner: {
      listing: `/listings/${agents.factors.agent_id}`,
      ...addresses('listings', 'publish', 'incoming', 'reviews', 'earnings'),
    },
    operator: {
      'task-disputed': `/tasks/${tasks.disputed.task_id}`,
      tenant: `/tenants/${owner.tenantId}`,
      ...addresses('overview', 'settlements', 'disputes', 'tenants', 'books', 'reputation', 'queues', 'audit-trail'),
      ...addresses('moderation', 'opening', 'attention'),
    },
  };
});
afterAll(async () => {
  await market.close();
  await hub.close();
});

const wordsOf = (text: string) => text.match(/[A-Za-z]{3,}|\p{Script=Han}+/gu) ?? [];
const NAMES = 'Hub SDK MCP curl HTTP Postgres Redis UTC GMT';

/** The words that the API has sent to this page, which are users' own and need no translation. */
function wordsFromApi(page: Page) {
  const bodies: Promise<string>[] = [];
  page.on('response', (response) => {
    if (response.request().resourceType() === 'fetch') bodies.push(response.text().catch(() => ''));
  });
  return async () => wordsOf((await Promise.all(bodies)).join().replace(/"\w+":|\\n/g, ' '));
}

/** What a person reads or hears, apart from code. */
function textOn(page: Page) {
  return page.evaluate(() => {
    const copy = document.getElementById('console')!.cloneNode(true) as HTMLElement;
    for (const code of copy.querySelectorAll('.mono, .monogram, style')) code.remove();
    const texts = [document.title];
    for (const element of copy.querySelectorAll('*')) {
      texts.push(element.ariaLabel ?? '');
      for (const node of element.childNodes) if (node instanceof Text) texts.push(node.data);
    }
    return texts.join('\n');
  });
}

describe.each([
  { name: 'en', visitor: {}, ownWords: [] },
  {
    name: 'zh-CN-dark-phone',
    visitor: { locale: 'zh-CN', colorScheme: 'dark', viewport: PHONE } as const,
    ownWords: wordsOf([NAMES, ...Object.values({ ...CHINESE, ...CHINESE_REASONS })].join().replace(/{+\w.*?}+/g, '')),
  },
])('$name', ({ name, visitor, ownWords }) => {
  const foreign = name === 'en' ? /\p{Script=Han}/u : /[A-Za-z]/;

  test.each(['stranger', 'requester', 'owner', 'operator'] as const)(
    "the %s's screens are filled, translated and accessible, and fit the window",
    async (role) => {
      const page = await visit({ ...visitor, apiKey: keys[role] });
      const usersWords = wordsFromApi(page);
      for (const [screen, address] of Object.entries(screens[role])) {
        if (page.url() === 'about:blank') await page.goto(address).then(() => loaded(page));
        else await moveTo(page, address);
        await photograph(page, `${name}-${screen}`);
        const text = await textOn(page);
        const known = new Set([...ownWords, ...(await usersWords())]);
        const found = {
          untranslated: wordsOf(text).filter((word) => foreign.test(word) && !known.has(word)),
          unfilled: text.match(/{{.*|undefined|NaN|\[object|Invalid Date/g) ?? [],
          errors: await page.locator('[role=alert]').allInnerTexts(),
          violations: await seriousViolations(page),
        };
        expect.soft(Object.values(found).flat(), screen).toEqual([]);
        const width = await page.evaluate(() => document.documentElement.scrollWidth);
        expect.soft(width, screen).toBeLessThanOrEqual(page.viewportSize()!.width);
      }
      const root = page.locator('html');
      expect(await root.getAttribute('lang')).toBe(name === 'en' ? 'en' : 'zh-CN');
      expect(await root.getAttribute('data-mantine-color-scheme')).toBe(name === 'en' ? 'light' : 'dark');
    },
    240_000,
  );
});

test('the first page loads at most 250 KB of compressed script, even with the Chinese texts', async () => {
  const page = await visit({ locale: 'zh-CN' });
  await page.goto('/');
  await loaded(page);
  const sizes = await page.evaluate(() =>
    (performance.getEntriesByType('resource') as PerformanceResourceTiming[])
      .filter(({ name }) => name.endsWith('.js'))
      .map(({ encodedBodySize }) => encodedBodySize),
  );
  const bytes = sizes.reduce((sum, size) => sum + size, 0);
  expect(bytes).toBeGreaterThan(50_000);
  expect(bytes).toBeLessThanOrEqual(250_000);
  const script = await page.request.get((await page.locator('script').last().getAttribute('src'))!);
  expect(script.headers()['cache-control']).toContain('immutable');
});

test('a list shows that it is loading, then why it failed, and at last that it is empty', async () => {
  const page = await visit({ apiKey: (await hub.newTenant()).apiKey });
  let cut = () => {};
  const whenCut = new Promise<void>((resolve) => (cut = resolve));
  await page.route('**/a2a/v1/tasks?*', (route) => whenCut.then(() => route.abort()));
  await page.goto('/tasks');
  await page.getByRole('heading', { name: 'Tasks' }).waitFor();
  await page.getByRole('status', { name: 'Loading' }).waitFor();
  cut();
  await expectText(page.getByRole('alert'), 'The hub cannot be reached');
  await page.unrouteAll();
  // The list also asks again by itself, and may win the race.
  await Promise.any([button(page, 'Try again').click(), page.getByText('No tasks yet.').waitFor()]);
  await expectText(page.locator('main'), 'No tasks yet.');

  await moveTo(page, '/tasks/task_unknown');
  await expectText(page.getByRole('alert'), 'This does not exist, or you may not see it.');
  await moveTo(page, '/books');
  await expectText(page.locator('main'), "This page is for the hub's operator.");
});

test('on a phone, the menu opens and leads on by keyboard alone', async () => {
  const page = await visit({ apiKey: keys.requester, viewport: PHONE });
  await page.goto('/');
  await loaded(page);
  async function tabTo(name: string) {
    const focused = () => page.evaluate(() => document.activeElement!.ariaLabel ?? document.activeElement!.textContent);
    for (let presses = 0; presses < 20 && (await focused()) !== name; presses++) await page.keyboard.press('Tab');
    expect(await focused()).toBe(name);
    await page.keyboard.press('Enter');
  }
  await tabTo('Menu');
  await tabTo('API keys');
  await page.getByRole('button', { name: 'Create a key' }).waitFor();
  await tabTo('Create a key');
  await page.getByRole('dialog').locator('[name=name]:focus').waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await page.keyboard.press('Escape');
  await page.locator('button:focus', { hasText: 'Create a key' }).waitFor();
});
