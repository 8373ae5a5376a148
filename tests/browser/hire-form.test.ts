import { expect, test } from 'vitest';
import { echo, inTurn, type Script } from '../support/agents.ts';
import { bodyOf } from '../support/hub.ts';
import { perTask, useMarket } from '../support/tasks.ts';
import { button, expectText, field, link, region, useBrowser } from './browser.ts';

const market = useMarket();
const visit = useBrowser(() => market.hub.url);

test('the hire form keeps what was typed through the wallet, JSON and a rise in price', async () => {
  const ship = { required: ['city'], properties: { city: { type: 'string' }, days: { type: 'integer', default: 3 } } };
  const input_schema = { required: ['text'], properties: { text: { type: 'string', title: 'Text' }, ship } };
  const [agent, buyer] = [await market.seller(undefined, { input_schema }), await market.buyer()];
  const page = await visit({ apiKey: buyer.apiKey });
  await page.goto(`/agents/${agent.id}`);
  const form = region(page, 'Try it');
  await field(form, 'Text').fill('first');
  await link(form, 'Wallet').click();
  await form.waitFor({ state: 'detached' });
  await page.goBack();
  expect(await field(form, 'Text').inputValue()).toBe('first');

  await field(form, 'Write the input as JSON').check();
  expect(JSON.parse(await field(form, 'Input').inputValue())).toEqual({ text: 'first' });
  await field(form, 'Input').fill('{"text": "second"}');
  await field(form, 'Write the input as JSON').uncheck();

  bodyOf(await agent.owner.patch(`/agents/${agent.id}`, perTask('0.30')));
  await button(form, 'Hire for $0.10').click();
  await expectText(form, 'The price has changed');
  await button(form, 'Hire for $0.30').click();
  await form.waitFor({ state: 'detached' });
  const { items } = bodyOf(await buyer.get('/tasks'));
  expect(items.map(({ input, budget }: any) => [input, budget.amount])).toEqual([[{ text: 'second' }, '0.30']]);
  await page.goBack();
  expect(await field(form, 'Text').inputValue()).toBe('');
});

test("an owner asks for a header, and the buyer's value reaches the agent and stays out of the browser's storage", async () => {
  const asks: Script = () => ({ status: 'input_required', message: 'Sign in again.' });
  const [agent, buyer] = [await market.seller(inTurn(asks, echo)), await market.buyer()];
  const owner = await visit({ apiKey: agent.owner.apiKey });
  await owner.goto(`/listings/${agent.id}`);
  await button(region(owner, 'Connection'), 'Edit').click();
  await field(owner, 'Headers that requesters give').fill('X-User-Token');
  await field(owner, 'Let the hub choose this agent for tasks').uncheck();
  await button(owner, 'Save').click();
  await expectText(region(owner, 'Connection'), 'X-User-Token', 'hired only by its id');

  const page = await visit({ apiKey: buyer.apiKey });
  await page.goto(`/agents/${agent.id}`);
  await field(page, 'X-User-Token').fill('s3cret-1');
  await region(page, 'Try it').locator('textarea').fill('hello');
  const stored = await page.evaluate(() => JSON.stringify(sessionStorage));
  expect([stored.includes('hello'), stored.includes('s3cret')]).toEqual([true, false]);
  await button(page, 'Hire for $0.10').click();
  await field(page, 'Your answer').fill('Here.');
  await field(page, 'X-User-Token').fill('s3cret-2');
  await button(page, 'Send the answer').click();
  await expectText(page.locator('main'), 'awaits acceptance');
  expect(agent.calls.map(({ headers }) => headers['x-user-token'])).toEqual(['s3cret-1', 's3cret-2']);
});
