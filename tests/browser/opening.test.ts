/** Follows docs/guides/opening.md with the real command, on its private Postgres. */
import { spawn } from 'node:child_process';
import { chmod, copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, expect, test, vi } from 'vitest';
import { eventually } from '../support/hub.ts';
import { endProcess, freePort, type HubProcess, REPOSITORY, startHubProcess } from '../support/processes.ts';
import { startSmtp } from '../support/smtp.ts';
import { startStripe } from '../support/stripe.ts';
import { newCertificate, startTlsProxy } from '../support/tls.ts';
import {
  button,
  expectFieldError,
  expectText,
  field,
  link,
  loaded,
  photograph,
  PUBLIC_HOST,
  region,
  row,
  secretIn,
  seriousViolations,
  submitDialog,
  useBrowser,
} from './browser.ts';

vi.setConfig({ testTimeout: 300_000 });

const guide = await readFile(join(REPOSITORY, 'docs/guides/opening.md'), 'utf8');
const blocks = (language: string) =>
  [...guide.matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, kind, text]) => (kind === language ? text! : []));

const folder = await mkdtemp('/tmp/a2a-hub-test-');
await chmod(folder, 0o755);
const [smtp, stripe, agentPort] = await Promise.all([startSmtp(), startStripe(), freePort()]);
const agent = spawn(process.execPath, [join(REPOSITORY, 'examples/plain-agent.mjs'), String(agentPort)]);
let hub: HubProcess;
const proxy = await startTlsProxy(newCertificate(folder), '127.0.0.1', () => hub.url);
const publicUrl = `https://${PUBLIC_HOST}:${proxy.port}`;
const visit = useBrowser(() => hub.url);

afterAll(async () => {
  proxy.close();
  await hub?.stop();
  await Promise.all([smtp.close(), stripe.close(), endProcess(agent, 'SIGTERM')]);
  await rm(folder, { recursive: true });
});

async function start(env: Record<string, string> = {}) {
  await hub?.stop();
  hub = await startHubProcess({ cwd: folder, env: { HUB_DATA_DIR: join(folder, 'data'), ...env } });
}

const main = (page: Page) => page.getByRole('main');

async function menu(page: Page, name: string) {
  await link(page.getByRole('navigation'), name).click();
  await page.getByRole('heading', { level: 1, name }).waitFor();
}

async function inspect(page: Page, name: string, inChinese: string) {
  const storageState = await page.context().storageState();
  const chinese = await visit({ storageState, locale: 'zh-CN', ignoreHTTPSErrors: true });
  await chinese.goto(page.url());
  await expectText(main(chinese), inChinese);
  await Promise.all([loaded(page), loaded(chinese)]);
  expect(await seriousViolations(page)).toEqual([]);
  await Promise.all([photograph(page, `en-${name}`), photograph(chinese, `zh-CN-${name}`)]);
  await chinese.context().close();
}

async function publish(page: Page) {
  await menu(page, 'My agents');
  await link(page, 'Publish an agent').first().click();
  await field(page, 'Or paste the card').fill(blocks('json')[0]!.replace('4200', String(agentPort)));
  await button(page, 'Read the card').click();
  await button(page, 'Publish').click();
  await link(page, 'See its page').waitFor();
}

async function hireAndAccept(page: Page) {
  await field(page, 'Text').fill('one two three');
  await button(page, 'Hire for $0.40').click();
  await button(page, 'Accept and pay $0.40').click();
  await expectText(region(page, 'Settlement'), 'Settled', "Hub's fee $0.01");
}

async function signInByMail(address: string) {
  const page = await visit({ baseURL: publicUrl, ignoreHTTPSErrors: true });
  await page.goto('/');
  await link(page, 'Sign in').click();
  await field(page, 'Email').fill(address);
  await button(page, 'Mail me a link').click();
  await page.goto((await smtp.take(address, /Sign in/)).links[0]!);
  await expectText(main(page), `You are signing in as ${address}`);
  await button(main(page), 'Sign in').click();
  await page.waitForURL(({ hash }) => !hash);
  return page;
}

async function signUp(name: string) {
  const page = await signInByMail(`${name.toLowerCase()}@example.com`);
  await link(page, 'Get started').click();
  const form = region(page, 'Create a tenant');
  await field(form, 'Name').fill(name);
  await button(form, 'Create').click();
  await expectFieldError(field(form, 'I accept the terms of service'), 'Accept the terms to go on.');
  await photograph(page, 'en-terms');
  await field(form, 'I accept the terms of service').check();
  await button(form, 'Create').click();
  await page.waitForURL('/');
  return page;
}

test('an empty hub leads its operator to a first paid task', async () => {
  await start();
  const operator = await visit();
  await operator.goto((await eventually(() => /http\S+token=\S+/.exec(hub.output())))[0]);
  await expectText(region(operator, 'Next steps'), 'First tenant To do', 'First task To do');
  await inspect(operator, 'empty-hub', '第一个租户');

  await link(operator, 'First tenant').click();
  const apiKey = await secretIn(await submitDialog(button(operator, 'Create a tenant'), { Name: 'Trial' }));
  await link(operator, 'Trial').click();
  await button(operator, 'Add credit').click();
  const dialog = operator.getByRole('dialog');
  await field(dialog, 'Amount').fill('5');
  await dialog.getByLabel('Promotional').check();
  await dialog.locator('[type=submit]').click();
  await expectText(region(operator, 'USD available'), '$5.00');

  const tenant = await visit({ apiKey });
  await tenant.goto('/');
  await publish(tenant);
  await link(tenant, 'See its page').click();
  await hireAndAccept(tenant);
  await menu(tenant, 'My agents');
  await link(tenant, 'Word Counter').click();
  await (await submitDialog(button(tenant, 'Retire'))).waitFor({ state: 'detached' });

  await operator.goto('/overview');
  await expectText(region(operator, 'Before you open'), 'Public address', 'Terms of service', 'Invoices', 'Payments');
  await menu(operator, 'Checklist');
  await expectText(region(operator, 'Next steps'), 'First task Completed');
  await inspect(operator, 'checklist', '开业之前');
});

test("the guide's settings open the market, where strangers sell, pay and report", async () => {
  const own: Record<string, string> = { ...stripe.env, SMTP_URL: smtp.env.SMTP_URL, HUB_PUBLIC_URL: publicUrl };
  const settings = blocks('ini')
    .join('')
    .replace(/^(\w+)=.*/gm, (line, name: string) => (own[name] ? `${name}=${own[name]}` : line));
  await writeFile(join(folder, '.env'), settings);
  await copyFile(join(REPOSITORY, 'docs/images/console.png'), join(folder, 'logo.png'));
  stripe.isLive = true;
  stripe.endpoints = [{ url: `${publicUrl}/a2a/v1/stripe/events`, status: 'enabled', enabled_events: ['*'] }];
  // Unlike an operator's, this hub finds Stripe and its seller on loopback.
  await start({ STRIPE_API_URL: stripe.env.STRIPE_API_URL, HUB_ALLOWED_NETWORKS: '127.0.0.1' });

  const operator = await signInByMail('you@example.com');
  await menu(operator, 'Checklist');
  await expectText(row(operator, 'Payments'), 'To do', 'Set the payout schedule to manual');
  stripe.payoutInterval = 'manual';
  await operator.reload();
  await expectText(main(operator), 'The market is ready to open.', 'Outgoing mail Completed', 'Invoices Completed');
  await inspect(operator, 'ready', '市场可以开业了。');
  expect(await operator.title()).toContain('Example Market');
  expect(await operator.locator('img.logo').evaluate((logo: HTMLImageElement) => logo.naturalWidth)).toBeGreaterThan(0);

  const seller = await signUp('Seller');
  await publish(seller);
  await expectText(main(seller), "It waits for the operator's review.");
  await photograph(seller, 'en-waiting');
  const listing = publicUrl + (await link(seller, 'See its page').getAttribute('href'))!;
  const sitemap = async () => (await fetch(`${hub.url}/sitemap.xml`)).text();
  expect(await sitemap()).not.toContain(listing);
  await menu(operator, 'Moderation');
  await expectText(operator.getByRole('article'), 'Word Counter', '统计文本的词数。', `127.0.0.1:${agentPort}`);
  await inspect(operator, 'review', '待审核的智能体');
  await button(operator, 'Approve').click();
  await expectText(main(operator), 'No listing is waiting.');
  expect(await sitemap()).toContain(listing);

  const buyer = await signUp('Buyer');
  await buyer.route('**/pay/*', (route) => route.fulfill({ body: 'Checkout' }));
  await menu(buyer, 'Wallet');
  await submitDialog(button(buyer, 'Top up'), { Amount: '10' });
  await buyer.waitForURL('**/pay/*');
  expect(stripe.session(buyer.url()).amount_total).toBe(1060);
  stripe.pay(buyer.url());
  await stripe.deliver(hub.url);
  await buyer.goto(listing);
  await hireAndAccept(buyer);

  await buyer.goto(listing);
  const report = await submitDialog(button(buyer, 'Report this agent'), { 'What is wrong?': 'It counts badly.' });
  await report.waitFor({ state: 'detached' });
  await operator.reload();
  await inspect(operator, 'report', '举报方');
  await submitDialog(button(row(operator, 'It counts badly.'), 'Suspend'));
  await expectText(main(operator), 'No report is waiting.');
  expect(await sitemap()).not.toContain(listing);

  await buyer.goto('/account');
  await inspect(buyer, 'account', '删除账户');
  await submitDialog(button(buyer, 'Delete my account'));
  await link(buyer, 'Sign in').waitFor();
  await menu(operator, 'Books');
  await expectText(region(operator, 'Audit'), 'The books balance');
});
