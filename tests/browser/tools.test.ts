import { expect, test, vi } from 'vitest';
import { bodyOf } from '../support/hub.ts';
import { forTest, useOwner } from '../support/listing.ts';
import { startMcpServer } from '../support/mcp-servers.ts';
import { openapi, startWebService } from '../support/web-services.ts';
import {
  button,
  expectFieldError,
  expectText,
  field,
  link,
  photograph,
  region,
  seriousViolations,
  useBrowser,
} from './browser.ts';

vi.setConfig({ testTimeout: 180_000 });

const stage = useOwner();
const visit = useBrowser(() => stage.site.url);

test("several of a server's tools are published at once, and one operation after a trial", async () => {
  const server = await forTest(startMcpServer());
  const service = await forTest(startWebService(openapi({ '/hours': { get: { operationId: 'hours' }, put: {} } })));
  const page = await visit({ apiKey: stage.owner.apiKey });
  await page.goto('/publish');
  await field(page, 'An MCP server').check();
  const address = field(page, 'Address of the MCP server');
  await address.fill(server.origin);
  await button(page, 'Show what is there').click();
  await expectFieldError(address, 'often ends in /mcp');
  await address.fill(server.url);
  await button(page, 'Show what is there').click();
  for (const tool of ['add', 'draw']) await field(page, tool).check();
  await field(page, 'Price').fill('0.05');
  await expectText(page.locator('main'), 'Adds two numbers.', 'Chosen: 2.');
  expect(await seriousViolations(page)).toEqual([]);
  await photograph(page, 'en-publish-tools');
  await button(page, 'Publish').click();
  await link(page, 'draw').click();
  await expectText(region(page, 'Connection'), 'MCP tool draw', 'The task fails unpaid');

  await page.goto('/publish');
  await field(page, 'An OpenAPI document').check();
  await field(page, 'Address of the OpenAPI document').fill(service.url);
  await button(page, 'Show what is there').click();
  await field(page, 'hours').check();
  await button(page, 'Continue').click();
  await button(page, 'Run a trial').click();
  await expectText(region(page, 'Try it first'), '/api/hours');
  await button(page, 'Publish').click();
  await link(page, 'Manage').waitFor();
  const { items } = bodyOf(await stage.owner.get('/agents'));
  expect(items.map(({ name, kind, pricing }: any) => `${name} ${kind} ${pricing.rate}`).toSorted()).toEqual([
    'add mcp 0.05',
    'draw mcp 0.05',
    'hours openapi 0.00',
  ]);
});
