import { expect, test, vi } from 'vitest';
import { type Script, startAgent } from '../support/agents.ts';
import { bodyOf } from '../support/hub.ts';
import { forTest, PER_TASK, useOwner } from '../support/listing.ts';
import { button, expectText, field, photograph, seriousViolations, submitDialog, useBrowser } from './browser.ts';

vi.setConfig({ testTimeout: 180_000 });

const stage = useOwner();
const visit = useBrowser(() => stage.site.url);

const haggling: Script = ({ method, params }) =>
  params.input === 'long' && method === 'tasks/send'
    ? { status: 'offer', amount: '4', note: 'It is a long one.' }
    : { status: 'completed', output: 'Done', usage: { units: 14 } };

test('an owner prices by the page, a buyer works out the price and accepts an offer, and the owner refunds', async () => {
  const { agent_id } = await stage.list((await forTest(startAgent(haggling))).card({ pricing: PER_TASK }));
  const [owner, buyer] = await Promise.all([
    visit({ apiKey: stage.owner.apiKey }),
    visit({ apiKey: stage.buyer.apiKey }),
  ]);
  await owner.goto(`/listings/${agent_id}`);
  await button(owner, 'Change the price').click();
  const dialog = owner.getByRole('dialog');
  await field(dialog, 'Pricing').selectOption('per_unit');
  await field(dialog, 'Unit').fill('page');
  await dialog.getByLabel('Minimum charge').fill('0.25');
  await dialog.getByLabel('Tiers').fill('11: 0.05');
  await photograph(owner, 'en-price-units');
  await dialog.locator('[type=submit]').click();
  await dialog.waitFor({ state: 'detached' });

  await buyer.goto(`/agents/${agent_id}`);
  await field(buyer, 'Work out the price (page)').fill('14');
  await expectText(buyer.locator('main'), 'That comes to $1.20');
  await photograph(buyer, 'en-unit-price');
  const send = async (input: string) =>
    bodyOf(await stage.buyer.post('/tasks/send?wait=30', { agent_id, input, budget: 2, acceptance: 'instant' }));
  await buyer.goto(`/tasks/${(await send('long')).task_id}`);
  await expectText(buyer.locator('main'), 'It is a long one.');
  expect(await seriousViolations(buyer)).toEqual([]);
  await photograph(buyer, 'en-offer');
  await button(buyer, 'Accept the offer of $4.00').click();
  await expectText(buyer.locator('main'), 'Done');

  await owner.goto(`/settlements/${(await send('short')).settlement.settlement_id}`);
  await expectText(owner.locator('main'), '10 page × $0.10 = $1.00', '4 page × $0.05 = $0.20');
  const refund = { 'Amount to return (USD)': '0.40', 'Why? Both parties can read this.': 'Blank pages.' };
  await (await submitDialog(button(owner, 'Give a refund'), refund)).waitFor({ state: 'detached' });
  await expectText(owner.locator('main'), 'Blank pages.');
  await photograph(owner, 'en-refund');
  expect(bodyOf(await stage.buyer.get('/wallets')).items[0].available).toBe('95.20');
});
