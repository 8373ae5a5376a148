import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { verifyReceipt } from '@a2a-hub/sdk/receipts';
import { HubClient } from '@a2a-hub/sdk/client';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startAgent, startListener, type TestAgent } from '../support/agents.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { expectSoundBooks, hire, listAt, onboard, walletOf } from '../support/money.ts';
import { startStockAgent, type StockAgent } from '../support/stock-agents.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';
import {
  button,
  download,
  expectFieldError,
  expectText,
  field,
  link,
  photograph,
  region,
  row,
  secretIn,
  seriousViolations,
  submitDialog,
  useBrowser,
} from './browser.ts';

vi.setConfig({ testTimeout: 180_000 });

let hub: TestHub;
let stripe: FakeStripe;
let echo: TestAgent;
let stock: StockAgent;
let seller: TestTenant;
let translatorId: string;
const visit = useBrowser(() => hub.url);

/** The last screen stays until the next one's script has come. */
async function menu(page: Page, name: string) {
  const entry = link(page.getByRole('navigation'), name);
  await entry.click();
  await entry.and(page.locator('[aria-current=page]')).waitFor();
}
const title = (page: Page) => page.locator('h1').locator('..');

beforeAll(async () => {
  [stripe, echo, stock] = await Promise.all([startStripe(), startAgent(), startStockAgent()]);
  hub = await startTestHub({ ...stripe.env, HUB_PAYOUT_DELAY_DAYS: '0' });
  seller = await hub.newTenant({ name: 'Language tools' });
  translatorId = await listAt(seller, echo, '0.40', 'per_task', {
    agent_name: 'Translator',
    description: { en: 'Translates contracts.', 'zh-CN': '翻译合同。' },
    skills: ['translate'],
    input_schema: {
      type: 'object',
      required: ['text', 'to'],
      properties: {
        text: { type: 'string', title: 'Text', examples: [`It's "$HOME" and \`pwd\``] },
        to: { enum: ['en', 'zh'], title: 'Into' },
        pages: { type: 'integer', title: 'Pages', maximum: 10 },
      },
    },
  });
  await listAt(seller, echo, '3', 'subscription', { agent_name: 'Proofreader', skills: ['proofread'] });
});
afterAll(async () => {
  await expectSoundBooks(hub);
  await Promise.all([hub.close(), stripe.close(), echo.close(), stock.close()]);
});

describe('anyone', () => {
  test("searches, shares the result, and runs an agent's snippets", async () => {
    await eventually(async () => bodyOf(await hub.anonymous.get('/agents/discover?q=contract')).total === 1);
    const page = await visit();
    await page.goto('/');
    await field(page, 'Pricing').selectOption('Subscription');
    await expectText(page.getByRole('search'), '1 agent');
    await expectText(page.getByRole('article'), 'Proofreader', '$3.00 / 30 days');
    await page.getByRole('searchbox').fill('contract');
    await expectText(page.locator('main'), 'No agent matches.');
    await field(page, 'Pricing').selectOption('All');
    await page.waitForURL('/?q=contract');

    const friend = await visit({ locale: 'zh-TW' });
    await friend.goto(page.url());
    await expectText(friend.getByRole('article'), '翻译合同。', 'US$0.40 / 次');
    await button(friend, '语言').click();
    await friend.getByRole('menuitem', { name: 'English' }).click();
    await friend.getByText('Translates contracts.').waitFor();

    await link(page, 'Translator').click();
    await expectText(region(page, 'Try it'), '$0.40 / task', 'Sign in to try it');
    await expectText(region(page, 'Reputation'), '2.50', '0 reviews');
    const env = { ...process.env, A2A_HUB_KEY: (await hub.newTenant({ credit: 1 })).apiKey };
    const snippet = () => region(page, 'Call it from code').locator('pre').innerText();
    const run = async (program: string, ...args: string[]) =>
      JSON.parse((await promisify(execFile)(program, args, { env })).stdout);
    const sample = { text: `It's "$HOME" and \`pwd\``, to: 'en' };
    expect(await run('sh', '-c', await snippet())).toMatchObject({ status: 'completed', output: sample });
    await page.getByRole('tab', { name: 'A2A SDK' }).click();
    const { artifacts } = await run(process.execPath, '--input-type=module', '-e', await snippet());
    expect(artifacts[0].parts[0].content.value).toEqual(sample);
  });
});

describe('a requester', () => {
  test('signs in, hires from the form, accepts, reviews and keeps the receipt', async () => {
    const buyer = await hub.newTenant({ credit: 1 });
    const page = await visit();
    await page.goto(`/agents/${translatorId}`);
    await link(page, 'Sign in to try it').click();
    await field(page, 'API key').fill('hub_wrong');
    await button(page, 'Sign in').click();
    await expectFieldError(field(page, 'API key'), 'This key is not valid.');
    await field(page, 'API key').fill(` ${buyer.apiKey} `);
    await page.keyboard.press('Enter');

    await field(page, 'Text').fill('合同 No. 7');
    await field(page, 'Pages (optional)').fill('11');
    await button(page, 'Hire for $0.40').click();
    await expectFieldError(field(page, 'Into'), 'Fill in this field.');
    await field(page, 'Into').selectOption('zh');
    await button(page, 'Hire for $0.40').click();
    await expectFieldError(field(page, 'Pages (optional)'), '10');
    expect(await field(page, 'Text').inputValue()).toBe('合同 No. 7');
    await field(page, 'Pages (optional)').fill('３');
    await button(page, 'Hire for $0.40').click();

    await button(page, 'Accept and pay $0.40').click();
    await expectText(region(page, 'Settlement'), 'Settled', "Hub's fee $0.01", 'To the agent $0.39');
    await expectText(region(page, 'Timeline'), 'Task sent', 'Money held', 'Completed', 'Settled');
    await expectText(region(page, 'Attempts'), 'Translator Completed');
    const output = JSON.parse((await download(button(region(page, 'Output'), 'Download'))).text);
    expect(output).toEqual({ text: '合同 No. 7', to: 'zh', pages: 3 });

    await button(page, 'Post the review').click();
    await expectText(region(page, 'Review'), 'Fill in this field.');
    await page.getByRole('radio', { name: '1 of 5 stars' }).focus();
    for (const key of ['Space', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'Space']) await page.keyboard.press(key);
    await field(page, 'Comment (optional, and public)').fill('Quick.');
    await button(page, 'Post the review').click();
    await region(page, 'Review').getByRole('img', { name: '4 of 5 stars' }).waitFor();

    await link(page, 'Receipt').click();
    const receipt = await download(button(region(page, 'Receipt'), 'Download'));
    await verifyReceipt(receipt.text, { hub: new HubClient({ url: hub.url }), output });
    expect(await walletOf(buyer)).toMatchObject({ available: '0.60', held: '0.00' });
  });

  test('answers a question, watches the output stream in, cancels and disputes', async () => {
    let goOn = () => {};
    stock.behaviour = async (turn) => {
      if (!turn.resumed) return turn.status('input_required', 'How long?');
      turn.status('working');
      turn.artifact('Once upon', { artifactId: 'story' });
      await new Promise<void>((resolve) => (goOn = resolve));
      turn.artifact(' a time', { artifactId: 'story', append: true });
      await turn.canceled;
    };
    const pricing = { model: 'per_task', rate: '0.20', currency: 'USD' };
    const agent = bodyOf(await seller.post('/agents', { card_url: stock.url, agent_name: 'Storyteller', pricing }));
    const page = await visit({ apiKey: (await hub.newTenant({ credit: 1 })).apiKey });
    await page.goto(`/agents/${agent.agent_id}`);
    await field(page, 'Input').fill('Tell a story');
    await button(page, 'Hire for $0.20').click();
    await expectText(region(page, 'The agent asked a question'), 'How long?');
    await field(page, 'Your answer').fill('Short');
    await button(page, 'Send the answer').click();
    await expectText(region(page, 'Output'), 'Once upon');
    goOn();
    await expectText(region(page, 'Output'), 'Once upon a time');
    await expectText(title(page), 'Working');

    await submitDialog(button(page, 'Cancel the task'));
    await expectText(title(page), 'Canceled');
    await submitDialog(button(page, 'Dispute'), { 'What is wrong with the result?': 'It has no end.' });
    await expectText(region(page, 'Dispute over $0.20'), 'It has no end.');
  });

  test('tops up, subscribes, reads the statement, limits a key and replays a webhook', async () => {
    const buyer = await hub.newTenant();
    const page = await visit({ apiKey: buyer.apiKey });
    await page.route('**/pay/*', (route) => route.fulfill({ body: 'Checkout' }));
    await page.goto('/wallet');
    let dialog = await submitDialog(button(page, 'Top up'), { Amount: '12,50' });
    await expectFieldError(field(dialog, 'Amount'), 'A comma could mark decimals or thousands.');
    await field(dialog, 'Amount').fill('12.50');
    await button(dialog, 'Continue to Stripe').click();
    await page.waitForURL('**/pay/*');
    stripe.pay(page.url());
    await stripe.deliver(hub.url);

    await page.goto('/');
    await link(page, 'Proofreader').click();
    await submitDialog(button(page, 'Subscribe'));
    await expectText(region(page, 'Try it'), 'Your subscription covers this agent.');
    await menu(page, 'Subscriptions');
    await submitDialog(button(row(page, 'Proofreader'), 'Unsubscribe'));
    await expectText(row(page, 'Proofreader'), 'Ends');
    await menu(page, 'Wallet');
    await expectText(region(page, 'USD available'), '$9.50', 'Held for tasks $3.00');
    await expectText(row(region(page, 'Statement'), 'Top-up'), '+$12.50');
    expect((await download(button(page, 'Export CSV'))).text).toContain('12.50');

    await menu(page, 'API keys');
    dialog = await submitDialog(button(page, 'Create a key'), { Name: 'Bot', 'For one task': '0.25' });
    const bot = hub.client(await secretIn(dialog));
    const translate = { type: 'translate', input: { text: 'a', to: 'en' } };
    expect((await hire(bot, translatorId, translate)).body.code).toBe('spend_limit_reached');
    await submitDialog(button(row(page, 'Bot'), 'Revoke'));
    await eventually(async () => (await bot.get('/me')).status === 401);

    const receiver = await startListener();
    onTestFinished(() => receiver.close());
    await menu(page, 'Webhooks');
    dialog = await submitDialog(button(page, 'Add a webhook'), { Address: receiver.url });
    expect(await secretIn(dialog)).toMatch(/^whsec_/);
    await page.getByRole('link', { name: receiver.url }).click();
    await button(page, 'Send a test').click();
    await receiver.received();
    await expectText(row(page, 'webhook.test'), 'Delivered', 'HTTP 200');
    await button(row(page, 'webhook.test'), 'Replay').click();
    await eventually(() => receiver.requests.length === 2);
    expect(receiver.requests[1]!.text).toBe(receiver.requests[0]!.text);
  });
});

describe("an agent's owner", () => {
  test('publishes by URL, sees the work come in, replies to a review and withdraws', async () => {
    const owner = await hub.newTenant();
    await onboard(owner, stripe);
    stock.behaviour = (turn) => turn.reply('Done');
    const page = await visit({ apiKey: owner.apiKey });
    await page.goto('/publish');
    const address = field(page, 'Address of the agent or its card');
    await address.fill(`${stock.url}/missing.json`);
    await button(page, 'Read the card').click();
    await expectFieldError(address, 'missing.json');
    await address.fill(stock.url);
    await field(page, 'Name (optional)').fill('Poet');
    await button(page, 'Read the card').click();
    await expectText(region(page, 'What the hub understood'), 'Poet', 'A2A agent');
    expect(await seriousViolations(page)).toEqual([]);
    await photograph(page, 'en-publish-terms');
    expect(bodyOf(await owner.get('/agents')).items).toEqual([]);
    await field(page, 'Price').fill('2');
    await button(page, 'Publish').click();
    await link(page, 'Manage').click();
    await expectText(region(page, 'Price'), '$2.00 / task');
    await button(page, 'Check now').click();
    await expectText(region(page, 'Health'), 'answered');

    const buyer = await hub.newTenant({ credit: 2 });
    const task = bodyOf(await hire(buyer, page.url().split('/').at(-1)!, { type: undefined }));
    bodyOf(await buyer.post(`/tasks/${task.task_id}/reviews`, { rating: 3, comment: 'Too brief.' }));
    await menu(page, 'Incoming tasks');
    await expectText(row(page, 'Poet'), 'Completed Settled $2.00');
    await menu(page, 'Reviews');
    await submitDialog(button(page, 'Reply'), { 'Your public reply': 'It is a haiku.' });
    await expectText(page.getByRole('article'), 'Too brief.', 'It is a haiku.');
    await menu(page, 'Earnings');
    await expectText(row(page, 'Poet'), '$0.05 $1.95');
    await submitDialog(button(page, 'Withdraw'));
    await expectText(region(page, 'Payouts'), '$1.95');
    await eventually(() => stripe.transfers()[0]?.amount === 195);
  });

  test('drops a card file as Windows saves it, and reads its warnings in Chinese', async () => {
    const card = { name: '天气助手', url: `${stock.url}/a2a`, skills: [{ id: 'weather', name: '天气' }] };
    const saved = `\uFEFF// 天气\n${JSON.stringify(card, null, 2)}`.replaceAll('\n', '\r\n');
    const page = await visit({ apiKey: seller.apiKey, locale: 'zh-CN' });
    await page.goto('/publish');
    async function drop(bytes: Buffer) {
      const dataTransfer = await page.evaluateHandle(
        (content) => {
          const dragged = new DataTransfer();
          dragged.items.add(new File([new Uint8Array(content)], 'card.json'));
          return dragged;
        },
        [...bytes],
      );
      await page.getByText('将名片文件拖到此处').dispatchEvent('drop', { dataTransfer });
    }
    await drop(Buffer.from(saved, 'utf16le'));
    await expectText(page.locator('main'), '该文件不是 UTF-8 文本。请另存为 UTF-8');
    await drop(Buffer.from(saved));
    await eventually(async () => (await field(page, '或粘贴名片内容').inputValue()).includes('天气助手'));
    await button(page, '读取名片').click();
    await expectText(page.locator('main'), '天气助手', '名片未注明协议版本。', '名片没有描述，已用名称代替。');
    await field(page, '价格').fill('￥1');
    await button(page, '发布').click();
    await expectFieldError(field(page, '价格'), '请输入不带货币符号的数字');
    await photograph(page, 'zh-CN-publish-terms');
    await field(page, '价格').fill('1');
    await field(page, '币种').fill('cny');
    await button(page, '发布').click();
    await link(page, '查看公开页面').click();
    await expectText(region(page, '试一试'), '¥1.00 / 次');
  });
});

describe('the operator', () => {
  test('credits a tenant, rules on a dispute, exports, suspends and audits', async () => {
    const page = await visit();
    await page.goto('/sign-in');
    await field(page, 'API key').fill(OPERATOR_KEY);
    await page.keyboard.press('Enter');
    await page.waitForURL('/overview');
    await menu(page, 'Tenants');
    const buyer = hub.client(await secretIn(await submitDialog(button(page, 'Create a tenant'), { Name: 'Law firm' })));
    await row(page, 'Law firm').getByText('Active').click();
    await submitDialog(button(page, 'Add credit'), { Amount: '100', Currency: 'eur' });
    await expectText(region(page, 'EUR available'), '€100.00');

    const pricing = { model: 'per_task', rate: '80', currency: 'EUR' };
    const agentId = await listAt(seller, echo, '', '', { agent_name: 'Notary', pricing });
    const terms = { budget: { amount: 80, currency: 'EUR' }, acceptance: 'review', input: 'Clause 9' };
    const { task_id, settlement } = bodyOf(await hire(buyer, agentId, terms));
    bodyOf(await buyer.post(`/tasks/${task_id}/dispute`, { reason: 'It only repeats.' }));
    bodyOf(await seller.post(`/settlements/${settlement.settlement_id}/statements`, { message: 'That is the job.' }));
    await menu(page, 'Disputes');
    await link(row(page, 'It only repeats.'), 'Open').click();
    await expectText(region(page, 'Dispute over €80.00'), 'It only repeats.', 'That is the job.');
    await expectText(region(page, 'Output'), 'Clause 9');
    await submitDialog(button(page, 'Give a ruling'), { "The agent's share (%)": '25 %', Reason: 'Little was done.' });
    await expectText(region(page, 'Settlement'), 'Settled', 'Amount €20.00');

    await menu(page, 'Overview');
    await field(page, 'Currency').selectOption('EUR');
    await expectText(page.locator('main dl'), 'Volume €20.00', 'Fees €0.50');
    await region(page, 'Volume').locator('.recharts-bar-rectangle path').waitFor();
    await menu(page, 'Settlements');
    await page.getByRole('textbox', { name: 'Currency' }).fill('eur');
    await page.waitForURL('/settlements?currency=eur');
    const lines = (await download(button(page, 'Export CSV'))).text.trim().split('\n');
    expect(lines.slice(1)).toEqual([expect.stringContaining(settlement.settlement_id)]);

    await menu(page, 'Reputation');
    await link(page, 'Notary').click();
    await submitDialog(button(page, 'Suspend'), { Reason: 'It does no work.' });
    await expectText(title(page), 'Suspended');
    expect((await hire(buyer, agentId, terms)).status).toBeGreaterThanOrEqual(400);
    await menu(page, 'Queues');
    await expectText(page.locator('main'), 'are up');
    await menu(page, 'Books');
    await expectText(region(page, 'Audit'), 'The books balance');
    await button(page, 'Full audit').click();
    await expectText(region(page, 'Audit'), 'Closed months match their records');
    expect(await region(page, 'Audit').innerText(), 'every check has a title').not.toContain('_');
    await expectText(region(page, 'EUR in cash'), '€100.00', 'Owed to tenants €99.50');
    await menu(page, 'Audit trail');
    await expectText(page.getByRole('table'), 'agent.suspended', 'dispute.resolved', 'wallet.credited');
  });
});
