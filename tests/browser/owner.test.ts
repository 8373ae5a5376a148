import { readFile } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { httpReply, startAgent, startListener } from '../support/agents.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { forTest, useOwner } from '../support/listing.ts';
import { REPOSITORY } from '../support/processes.ts';
import { startStockAgent } from '../support/stock-agents.ts';
import {
  button,
  expectFieldError,
  expectText,
  field,
  link,
  photograph,
  region,
  seriousViolations,
  submitDialog,
  useBrowser,
} from './browser.ts';

vi.setConfig({ testTimeout: 180_000 });

const stage = useOwner();
const visit = useBrowser(() => stage.site.url);
const read = async (id: string) => bodyOf(await stage.owner.get(`/agents/${id}`));
const newest = async () => bodyOf(await stage.owner.get('/agents')).items[0];

async function open(address: string) {
  const page = await visit({ apiKey: stage.owner.apiKey });
  await page.goto(address);
  return page;
}

test('an agent whose card needs a key and names a wrong port is mended, tried and published', async () => {
  const [stock, wrong] = [
    await forTest(startStockAgent()),
    await forTest(startListener((_r, reply) => reply.writeHead(404).end())),
  ];
  stock.behaviour = (turn) => turn.reply('The ferry leaves at nine.');
  const card = {
    ...stock.card,
    supportedInterfaces: [{ ...stock.card.supportedInterfaces[0], url: `${wrong.url}/a2a` }],
  };
  const home = await forTest(
    startListener(({ headers }, reply) =>
      reply.writeHead(headers['x-key'] === 'k1' ? 200 : 401).end(JSON.stringify(card)),
    ),
  );
  const page = await open('/publish');
  const address = field(page, 'Address of the agent or its card');
  await address.fill(home.url.replace('http://', ''));
  await button(page, 'Read the card').click();
  await expectFieldError(address, 'needs credentials');
  await field(page, 'How the hub signs in to the agent').selectOption('API key');
  await field(page, "The agent's key").fill('k1');
  await field(page, 'Header (optional)').fill('X-Key');
  await field(page, 'Extra headers (optional)').fill('X-Org: ferries');
  await photograph(page, 'en-publish-card');
  await button(page, 'Read the card').click();
  await expectText(page.locator('main'), `tasks will go to ${wrong.url}/a2a`);
  await button(page, 'Run a trial').click();
  await expectText(region(page, 'Try it first'), 'The trial failed.', 'HTTP 404');

  await field(page, 'Where tasks go (optional)').fill(`${stock.url}/a2a`);
  await field(page, 'Input').fill('When?');
  await field(page, 'Keep it as the test task of its health checks').check();
  await button(page, 'Run a trial').click();
  await expectText(region(page, 'Try it first'), 'What a buyer would get The ferry leaves at nine.');
  expect(stock.requests[0]!.headers).toMatchObject({ 'x-key': 'k1', 'x-org': 'ferries' });
  expect([await newest(), await seriousViolations(page)]).toEqual([undefined, []]);
  await photograph(page, 'en-publish-trial');
  await button(page, 'Publish').click();
  await link(page, 'Manage').waitFor();
  expect(await newest()).toMatchObject({
    endpoint: `${stock.url}/a2a`,
    visibility: 'private',
    test_task: { input: 'When?' },
  });
});

test('an owner sees where a draft and a listing would come, and a buyer sees how well it matches', async () => {
  const agent = await forTest(startAgent());
  const page = await open('/publish');
  const card = agent.card({ agent_name: 'Skies', description: 'Weather forecasts for towns.', visibility: 'private' });
  async function preview(request: string, ...shown: string[]) {
    await field(page, 'What a buyer might ask').fill(request);
    await button(page, 'Show its place').click();
    await expectText(region(page, 'Will buyers find it?'), ...shown);
  }
  await field(page, 'Or paste the card').fill(JSON.stringify(card));
  await button(page, 'Read the card').click();
  await preview('weather forecast for Oslo', 'place 1 of 1', 'Words that it lacks oslo', 'Good match');
  expect(await seriousViolations(page)).toEqual([]);
  await photograph(page, 'en-publish-preview');

  await page.goto(`/listings/${bodyOf(await stage.owner.post('/agents', card)).agent_id}`);
  await preview('umbrella', 'This search would not find it.');
  const edit = button(region(page, 'About'), 'Edit');
  await (await submitDialog(edit, { 'Example requests': 'Do I need an umbrella?' })).waitFor({ state: 'hidden' });
  await preview('umbrella', 'place 1 of 1', 'Words that it has umbrella');

  await page.goto('/?q=plan the menu for a dinner party in a small town');
  await expectText(page.locator('main'), 'None of these is a good match.', 'Skies');
});

test('a card file keeps its test task, names its misspelt field, and warns before it lends a key for free', async () => {
  const agent = await forTest(startAgent());
  const page = await open('/publish');
  const [, yaml] = /```yaml\n(.*?)```/s.exec(await readFile(`${REPOSITORY}/docs/guides/agent-owners.md`, 'utf8'))!;
  await field(page, 'Or paste the card').fill(yaml!.replace(': ', ':\u00a0'));
  await button(page, 'Read the card').click();
  await expectFieldError(field(page, 'Or paste the card'), 'only looks like a plain colon or space');
  await field(page, 'Or paste the card').fill(yaml!);
  await button(page, 'Read the card').click();
  await expectText(region(page, 'What the hub understood'), 'Translator', 'Pulls its tasks');
  await button(page, 'Back').click();

  const test_task = { type: 'echo', input: { text: 'hi' }, expect: 'hi' };
  const auth = { type: 'api_key', credentials: 'k' };
  await field(page, 'Or paste the card').fill(
    JSON.stringify(agent.card({ auth, test_task, pricing: undefined, visiblity: 'private' })),
  );
  await button(page, 'Read the card').click();
  await expectText(page.locator('main'), 'Did you mean "visibility"?');
  await field(page, 'Visibility').selectOption('Public');
  await expectText(region(page, 'Set a price'), 'use your credentials', 'It is free, so they pay you nothing.');
  expect(await page.locator('main').innerText()).not.toContain('so it is private');
  await photograph(page, 'en-publish-lending');
  await page.getByLabel('Show output as it is written').uncheck();
  await button(page, 'Publish').click();
  await expectText(page.locator('main'), 'is published', 'anyone can use your credentials');
  expect(await newest()).toMatchObject({ test_task, auth: { type: 'api_key' }, partial_output: false });
});

test('each edit of a listing starts from what is stored, even after a change in another window', async () => {
  const agent = await forTest(startAgent());
  const auth = { type: 'api_key', credentials: 'old', header: 'X-API-Key', headers: { 'X-Org': 'ferries' } };
  const { agent_id: id } = await stage.list(
    agent.card({ auth, visibility: 'private', shared_with: [stage.buyer.tenantId] }),
  );
  const page = await open(`/listings/${id}`);
  await expectText(region(page, 'Connection'), 'X-API-Key');
  await stage.change(id, { max_concurrency: 7 });
  const dialog = page.getByRole('dialog');
  const saved = () => dialog.waitFor({ state: 'detached' });
  await button(region(page, 'Connection'), 'Edit').click();
  await field(dialog, "The agent's key").fill('new');
  await eventually(async () => (await field(dialog, 'Tasks at once').inputValue()) === '7');
  await photograph(page, 'en-edit-connection');
  await button(dialog, 'Save').click();
  await saved();
  await stage.hire(id);
  expect(agent.calls[0]!.headers).toMatchObject({ 'x-api-key': 'new', 'x-org': 'ferries' });

  const other = await stage.site.newTenant({ name: 'TeamB' });
  const added = field(dialog, 'Add tenants by their IDs');
  await submitDialog(button(region(page, 'About'), 'Edit'), { 'Add tenants by their IDs': 'TeamB' });
  await expectFieldError(added, 'Give an id, not a name.');
  await photograph(page, 'en-edit-sharing');
  await added.fill(other.tenantId);
  await button(dialog, 'Save').click();
  await saved();
  expect(await read(id)).toMatchObject({ shared_with: [stage.buyer.tenantId, other.tenantId], max_concurrency: 7 });

  await submitDialog(button(page, 'Test task'), { Input: 'ping' });
  await saved();
  agent.script = httpReply(500);
  await button(page, 'Check now').click();
  await expectText(region(page, 'Health'), 'The test task did not pass.');
});

test('a moved agent gets its new card address', async () => {
  const [old, fresh] = [await forTest(startStockAgent()), await forTest(startStockAgent())];
  const page = await open(`/listings/${(await stage.list({ card_url: old.url })).agent_id}`);
  await submitDialog(button(region(page, 'Connection'), 'Edit'), { 'Address of the card': fresh.url });
  await expectText(region(page, 'Connection'), `Address ${fresh.url}/a2a`, `Card ${fresh.url}/.well-known`);
});
