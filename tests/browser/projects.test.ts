import { expect, test } from 'vitest';
import { echo } from '../support/agents.ts';
import { bodyOf } from '../support/hub.ts';
import { newKey } from '../support/projects.ts';
import { perTask, useMarket } from '../support/tasks.ts';
import {
  button,
  download,
  expectText,
  field,
  moveTo,
  photograph,
  row,
  seriousViolations,
  useBrowser,
} from './browser.ts';

const market = useMarket();
const visit = useBrowser(() => market.hub.url);
const NUMBERED = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };

test("a requester uploads a batch, approves an agent's spending, and watches the project's money", async () => {
  const card = { ...perTask('0.10'), input_schema: NUMBERED };
  const [buyer, agent] = await Promise.all([market.buyer(), market.seller(echo, card)]);
  const page = await visit({ apiKey: buyer.apiKey });
  const [main, dialog] = [page.locator('main'), page.getByRole('dialog')];
  await page.goto('/projects');
  await button(page, 'Create a project').click();
  await field(dialog, 'Name').fill('Catalogue');
  await field(dialog, 'Budget').fill('1');
  await field(dialog, 'Ask for approval above').fill('0.25');
  await button(dialog, 'Create').click();

  await button(page, 'Upload a batch').click();
  await dialog.getByPlaceholder('Search by name, or paste an ID').fill(agent.id);
  await page.getByRole('option').first().click();
  async function check(name: string, text: string) {
    await dialog.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(text) });
    await button(dialog, `Remove ${name}`).waitFor();
    await dialog.getByRole('progressbar').waitFor({ state: 'detached' });
    await button(dialog, 'Check the rows').click();
  }
  await check('bad.csv', 'n\n1\ntwo\n');
  await expectText(dialog, 'Line 3: n:');
  await photograph(page, 'batch-bad-rows');
  await check('rows.csv', 'n\n1\n2\n');
  await expectText(dialog, 'Rows: 2. They can cost at most $0.20.');
  await button(dialog, 'Start the batch').click();
  await expectText(main, '2 of 2 completed');

  const address = new URL(page.url()).pathname;
  const orchestrator = await newKey(market.hub, buyer, { name: 'Orchestrator' });
  const inputs = [{ n: 41 }, { n: 42 }, { n: 43 }];
  bodyOf(await orchestrator.post(`${address}/tasks`, { agent_id: agent.id, inputs, acceptance: 'instant' }));
  await moveTo(page, '/approvals');
  await expectText(main, 'Orchestrator wants to spend up to $0.30', 'Catalogue', '41');
  expect(await seriousViolations(page)).toEqual([]);
  await photograph(page, 'approvals');
  await button(page, 'Approve $0.30').click();
  await expectText(main, 'Nothing waits for approval.');

  await moveTo(page, address);
  await expectText(main, '3 of 3 completed', '$0.30', '$0.20', '$0.50');
  expect(await seriousViolations(page)).toEqual([]);
  await photograph(page, 'project');
  const results = await download(row(main, '3 of 3 completed').getByRole('button', { name: /CSV/ }));
  expect(results.text).toContain('"{""n"":43}"');
});
