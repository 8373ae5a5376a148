import { expect, test } from 'vitest';
import { inTurn } from '../support/agents.ts';
import { answers, LABEL, strictJudge } from '../support/checks.ts';
import { bodyOf } from '../support/hub.ts';
import { becomes } from '../support/money.ts';
import { openProject } from '../support/projects.ts';
import { useMarket } from '../support/tasks.ts';
import { button, expectText, field, region, seriousViolations, submitDialog, useBrowser } from './browser.ts';

const market = useMarket();
const visit = useBrowser(() => market.hub.url);

test('an owner gives a guarantee, and a buyer has the work redone by its judge', async () => {
  await market.seller(strictJudge, { agent_name: 'Strict Referee' });
  const agent = await market.seller(inTurn(answers('bad'), answers('A good poem.')), {
    input_schema: { type: 'string', title: 'Text' },
  });
  const owner = await visit({ apiKey: agent.owner.apiKey });
  await owner.goto(`/listings/${agent.id}`);
  await button(owner, 'Change the guarantee').click();
  await owner.getByRole('dialog').getByPlaceholder('Search by name').fill('Strict Referee');
  await owner.getByRole('option', { name: /Strict Referee/ }).click();
  await field(owner, "Any requester's JSON Schema").check();
  await button(owner, 'Save').click();
  await expectText(region(owner, 'Guarantee'), 'Strict Referee');

  const buyer = await market.buyer();
  const page = await visit({ apiKey: buyer.apiKey });
  await page.goto(`/agents/${agent.id}`);
  const form = region(page, 'Try it');
  await form.getByRole('textbox').first().fill('Write a poem.');
  await field(form, 'Check the output').check();
  await form.getByPlaceholder('Search by name').fill('Strict Referee');
  await page.getByRole('option', { name: /Strict Referee/ }).click();
  await expectText(form, 'The judge adds at most $0.20');
  await field(form, 'What the judge is to look for').focus();
  await button(form, 'Hire for $0.10').click();
  const check = region(page, 'Check of the output');
  await expectText(check, 'Passed the check', 'Well done.', '$0.20');
  expect(await seriousViolations(page)).toEqual([]);
  await check.locator('a[href^="/tasks/"]').first().click();
  await expectText(page.getByRole('main'), 'its input and output are not shown');
});

test("an owner concedes a batch's disputes at once", async () => {
  const [agent, buyer] = [await market.seller(), await market.buyer()];
  const project = await openProject(market.hub, buyer);
  const rows = { agent_id: agent.id, inputs: ['a', 'b', 'c'], check: { schema: LABEL } };
  const { batch_id } = bodyOf(await buyer.post(`${project.path}/tasks`, rows));
  await becomes(buyer, `/batches/${batch_id}?wait=30`, { completed: 3 });
  const page = await visit({ apiKey: agent.owner.apiKey });
  await page.goto('/disputes');
  const group = region(page, 'Disputes from one batch');
  await expectText(group, '$0.30', "fails the requester's schema");
  await submitDialog(button(group, 'Concede all'));
  await expectText(page.getByRole('main'), 'No dispute is open.');
  expect(await project.read()).toMatchObject({ spent: '0.00', held: '0.00' });
});
