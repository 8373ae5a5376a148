import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { OPERATOR_KEY } from '../support/core.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { becomes, expectSoundBooks, onboard, rowsOf } from '../support/money.ts';
import { listAgent } from '../support/search.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';
import { perTask, send } from '../support/tasks.ts';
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
  submitDialog,
  useBrowser,
} from './browser.ts';

vi.setConfig({ testTimeout: 180_000 });

let hub: TestHub;
let stripe: FakeStripe;
const visit = useBrowser(() => hub.url);

beforeAll(async () => {
  stripe = await startStripe();
  hub = await startTestHub({ ...stripe.env, HUB_PAYOUT_DELAY_DAYS: '0' });
});
afterAll(() => expectSoundBooks(hub).finally(() => Promise.all([hub.close(), stripe.close()])));

const priced = (model: string, rate: string, currency = 'USD') => ({ pricing: { model, rate, currency } });
const parties = () => Promise.all([hub.newTenant({ credit: 100 }), hub.newTenant()]);

async function delivered(buyer: TestTenant, seller: TestTenant, agent_id: string, terms = {}) {
  const { task_id } = await send(buyer, { agent_id, type: 'general', budget: 10, ...terms });
  return bodyOf(await seller.post(`/tasks/${task_id}/complete`, { output: 'Done' }));
}

async function photographInChinese(apiKey: string | undefined, name: string, address: string) {
  if (!process.env.SCREENSHOTS) return;
  const page = await visit({ apiKey, locale: 'zh-CN', timezoneId: 'Asia/Shanghai' });
  await page.goto(address);
  await loaded(page);
  await photograph(page, `zh-CN-${name}`);
}

test('a subscription says what will become of it, and the owner hears of it before locking it out', async () => {
  const [buyer, seller] = await parties();
  const id = await listAgent(seller, 'Monthly', 'Works.', priced('subscription', '30'));
  bodyOf(await buyer.post(`/agents/${id}/subscriptions`, { budget: 35 }));
  const page = await visit({ apiKey: buyer.apiKey });
  async function after(change: object, address: string) {
    bodyOf(await seller.patch(`/agents/${id}`, change));
    await page.goto(address);
  }
  await after(priced('subscription', '32'), '/subscriptions');
  await expectText(row(page, 'Monthly'), 'Active Renews', 'at $32.00');
  await submitDialog(button(page, 'Budget'), { 'Most for 30 days': '31' });
  await expectText(row(page, 'Monthly'), 'Will lapse Ends', 'unless the budget is raised to $32.00.');
  await photographInChinese(buyer.apiKey, 'will-lapse', '/subscriptions');
  await submitDialog(button(page, 'Unsubscribe'));
  await expectText(row(page, 'Monthly'), 'Unsubscribed Ends');
  await after(perTask('1'), `/agents/${id}`);
  await expectText(region(page, 'Try it'), 'Your subscription covers this agent.', 'Send the task');

  const owner = await visit({ apiKey: seller.apiKey });
  await owner.goto(`/listings/${id}`);
  const dialog = owner.getByRole('dialog');
  for (const change of ['Pause', 'Retire']) {
    await button(owner, change).click();
    await expectText(dialog, 'This agent has 1 subscriber', 'refunded');
    await button(dialog, 'Back').click();
    await dialog.waitFor({ state: 'detached' });
  }
  await button(region(owner, 'About'), 'Edit').click();
  await field(dialog, 'Visibility').selectOption('private');
  await expectText(dialog, 'This agent has 1 subscriber', 'lose access');
  await photograph(owner, 'en-making-private');
  await button(dialog, 'Save').click();
  await dialog.waitFor({ state: 'detached' });
  await page.goto('/subscriptions');
  await expectText(row(page, 'Monthly'), 'No access', 'Days without access: 1.');
  await photograph(page, 'en-no-access');
  bodyOf(await seller.delete(`/agents/${id}`));
  await eventually(async () => bodyOf(await buyer.get('/subscriptions')).items[0].status !== 'active');
  await page.reload();
  await expectText(row(page, 'Monthly'), 'Days without access: 30. They were refunded.');
});

test('the wallet and earnings follow the money, and the cancel dialog states its cost', async () => {
  const [buyer, seller] = await parties();
  const id = await listAgent(seller, 'Drafter', 'Works.', perTask('1'));
  const page = await visit({ apiKey: buyer.apiKey });
  const { task_id, settlement } = await send(buyer, { agent_id: id, type: 'general', budget: 1 });
  await page.goto(`/tasks/${task_id}`);
  await button(page, 'Cancel the task').click();
  await expectText(page.getByRole('dialog'), 'Canceling now costs nothing, and $1.00 is refunded.');
  bodyOf(await seller.post(`/tasks/${task_id}/progress`, { partial_output: 'Half' }));
  await expectText(page.getByRole('dialog'), 'the full price of $1.00 is owed');
  await photograph(page, 'en-cancel');
  await page.getByRole('dialog').locator('[type=submit]').click();
  await button(page, 'Accept and pay $1.00').waitFor();
  await send(buyer, { agent_id: id, type: 'general', budget: 1 });
  await moveTo(page, '/tasks');
  await field(page, 'Payment').selectOption({ label: 'Awaiting acceptance' });
  await page.getByRole('row').nth(2).waitFor({ state: 'detached' });
  await expectText(row(page, 'Drafter'), 'Canceled Awaiting acceptance $1.00 held');
  await photograph(page, 'en-awaiting');

  await moveTo(page, '/wallet');
  bodyOf(await buyer.post(`/tasks/${task_id}/dispute`, { reason: 'Half of it.' }));
  bodyOf(await hub.operator.post(`/settlements/${settlement.settlement_id}/resolve`, { executor_share: 0.7 }));
  await expectText(region(page, 'USD available'), '$98.30', 'Unspent top-ups and credits $98.30');
  await expectText(row(page, 'Charge'), '$0.30 of the hold returned -$0.70');
  await photograph(page, 'en-partial-charge');
  await photographInChinese(buyer.apiKey, 'partial-charge', '/wallet');
  await field(page, 'Show').selectOption('agent');
  await expectText(row(page, 'Total'), '$0.70 $0.0175');

  await onboard(seller, stripe);
  const owner = await visit({ apiKey: seller.apiKey });
  await owner.goto('/earnings');
  stripe.outOfFunds = true;
  await submitDialog(button(owner, 'Withdraw'));
  await expectText(region(owner, 'Payouts'), 'Failed');
  await loaded(owner);
  await expectText(region(owner, 'USD'), 'Ready to withdraw $0.68');
  stripe.outOfFunds = false;
  await submitDialog(button(owner, 'Withdraw'));
  await expectText(region(owner, 'USD'), 'Ready to withdraw $0.00', '$0.0025 is too little to pay out.');
  expect(await button(owner, 'Withdraw').count()).toBe(0);
});

test('the marketplace tells ratings from reputation, says what prices hide, and keeps the search', async () => {
  const [buyer, seller] = await parties();
  const second = await hub.newTenant();
  const skills = ['general', 'poems'];
  const failing = await listAgent(seller, 'Token poet', 'Writes poems.', { skills, ...priced('per_token', '0.0002') });
  const rated = await listAgent(second, 'Rated poet', 'Writes poems.', { skills, ...perTask('1') });
  await listAgent(seller, 'Yuan poet', 'Writes poems.', priced('per_task', '0.1', 'CNY'));
  const { task_id } = await send(buyer, { type: 'poems', budget: 1, prefer: 'cheap' });
  bodyOf(await seller.post(`/tasks/${task_id}/fail`, { message: 'No rhyme.' }));
  bodyOf(await second.post(`/tasks/${task_id}/complete`, { output: 'A poem' }));
  bodyOf(await buyer.post(`/tasks/${task_id}/reviews`, { rating: 5 }));
  await becomes(buyer, `/agents/${rated}`, { completed_tasks: 1 });

  const page = await visit({ apiKey: seller.apiKey });
  const card = (name: string) => page.getByRole('article').filter({ hasText: name });
  await page.goto('/?q=poems&sort=price');
  await expectText(card('Rated poet'), '5.0 (1 review)', '1 task done', 'Reputation 2.');
  await expectText(card('Token poet'), 'New', 'About $0.20 for a typical task');
  expect(await card('Token poet').getByRole('img', { name: 'Mean rating' }).count()).toBe(0);
  await expectText(page.getByRole('search'), 'then prices in USD, then each other currency.');
  await photograph(page, 'en-by-price');
  await field(page, 'Most per task').fill('5');
  await expectText(page.getByRole('search'), 'Agents that charge in CNY are left out.');
  await photographInChinese(undefined, 'price-limit', page.url());
  await link(page, 'Rated poet').click();
  await link(page.locator('main'), 'Marketplace').click();
  await page.waitForURL('/?q=poems&sort=price&max_price=5');

  await moveTo(page, `/listings/${failing}`);
  await expectText(region(page, 'Incoming tasks'), 'Failed To another agent');
});

test("a month has one sum on the operator's screens, whatever the browser's zone", async () => {
  const [buyer, seller] = [await hub.newTenant({ name: 'Acme', credit: 100, currency: 'EUR' }), await hub.newTenant()];
  const gift = { amount: 1, currency: 'EUR', promotional: true };
  bodyOf(await hub.operator.post(`/tenants/${buyer.tenantId}/credits`, gift));
  const id = await listAgent(seller, 'Notary', 'Works.', priced('per_task', '5.5', 'EUR'));
  const budget = { amount: 6, currency: 'EUR' };
  const now = hub.clock.now();
  const [start, end] = [1, 2].map((ahead) => Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + ahead));
  const moveClock = (ms: number) => hub.clock.advance(ms - hub.clock.now().getTime());
  // In Shanghai this is the month's first day, and what follows is the next month's.
  moveClock(start! - 3_600_000);
  await delivered(buyer, seller, id, { budget, acceptance: 'instant' });
  moveClock(end! - 3_600_000);
  await delivered(buyer, seller, id, { budget, acceptance: 'instant' });
  await delivered(buyer, seller, id, { budget });

  const page = await visit({ apiKey: OPERATOR_KEY, timezoneId: 'Asia/Shanghai' });
  await page.clock.setFixedTime(hub.clock.now());
  await page.goto('/overview?currency=EUR');
  await field(page, 'Period').selectOption(new Date(start!).toISOString().slice(0, 7));
  await expectText(page.locator('main'), 'Days in UTC', 'Volume €5.50 Fees €0.14');
  await photograph(page, 'en-month');
  await link(page, 'See these settlements').click();
  await field(page, 'Status').selectOption('');
  await field(page, 'Agent, tenant or ID').fill('acme');
  await page.waitForURL(/q=acme/);
  await expectText(row(page, 'Notary'), '€5.50 €0.1375', '11:00 PM UTC');
  expect(rowsOf((await download(button(page, 'Export CSV'))).text)).toMatchObject([{ amount: '5.50' }]);
  await field(page, 'Period by').selectOption('created');
  await expectText(row(page, 'Awaiting acceptance'), '€5.50 held —');
  await photograph(page, 'en-month-settlements');
  await photographInChinese(OPERATOR_KEY, 'month-settlements', page.url());

  await moveTo(page, '/overview?currency=EUR&period=month');
  await expectText(page.locator('main'), 'Fees €0.28', '€0.25 is cash and €0.025 was paid with promotional credit');
  await moveTo(page, '/books');
  await expectText(region(page, 'EUR in cash'), 'Fees in cash €0.25', 'All fees, since the start €0.28');
  await photographInChinese(OPERATOR_KEY, 'books', '/books');
  await photographInChinese(OPERATOR_KEY, 'overview', '/overview?currency=EUR&period=month');
});
