import { expect, test, vi } from 'vitest';
import { startListener } from '../support/agents.ts';
import { authorization } from '../support/apps.ts';
import { bodyOf } from '../support/hub.ts';
import { forTest } from '../support/listing.ts';
import { useMailingHub } from '../support/mailing-hub.ts';
import {
  button,
  expectText,
  field,
  link,
  loaded,
  photograph,
  region,
  seriousViolations,
  useBrowser,
} from './browser.ts';

vi.setConfig({ testTimeout: 180_000 });

const world = useMailingHub(() => ({ HUB_SIGN_UP: 'open', HUB_STARTING_CREDIT: '10' }));
const visit = useBrowser(() => world.hub.url);

test("a newcomer signs in by mail on the way to an assistant's consent page, and then follows a mail", async () => {
  const { hub, smtp } = world;
  const app = await forTest(startListener((_request, response) => response.end('Back')));
  const metadata = { client_name: 'Notes', redirect_uris: [`${app.url}/back`] };
  const { client_id } = bodyOf(await hub.anonymous.post(`${hub.url}/oauth/register`, metadata));
  const page = await visit();
  await page.goto(authorization(hub.url, { client_id, redirect_uri: `${app.url}/back` }).url);
  await link(page, 'Sign in to go on').click();
  await field(page, 'Email').fill('mei@example.com');
  await button(page, 'Mail me a link').click();
  await expectText(page.getByRole('main'), 'Check your mail');

  await page.goto((await smtp.take('mei@example.com')).links[0]!);
  await expectText(page.getByRole('main'), 'You are signing in as mei@example.com');
  await button(page.getByRole('main'), 'Sign in').click();
  await link(page, 'Create or join a tenant').click();
  await field(page, 'Name').fill('Mei');
  await button(page, 'Create').click();
  await button(page, 'Allow').click();
  await page.waitForURL(`${app.url}/back?code=*`);

  const [{ tenant_id }] = bodyOf(await hub.operator.get('/tenants')).items;
  bodyOf(await hub.operator.post(`/tenants/${tenant_id}/debits`, { amount: 9.5, currency: 'USD', reason: 'Test' }));
  await world.after();
  const { links } = await smtp.take('mei@example.com', /balance is low/);
  await page.goto(links[1]!);
  await expectText(region(page, 'Low balances'), '0.50 USD is available');
  await loaded(page);
  expect(await seriousViolations(page)).toEqual([]);
  await photograph(page, 'attention');

  await page.context().clearCookies();
  await page.goto(links[2]!);
  await field(page, 'Low balances').uncheck();
  expect(await field(page, 'Reports on listings').count()).toBe(0);
  await button(page, 'Save').click();
  await page.getByText('Your choice is saved.').waitFor();
  const token = new URL(links[2]!).hash.slice(1);
  expect(bodyOf(await hub.anonymous.get(`/mail/choices?token=${token}`)).muted).toEqual(['low_balance']);
});
