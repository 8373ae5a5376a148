import { closeBooks, issueInvoices } from '@a2a-hub/core/books';
import { DAY_MS } from '@a2a-hub/core/platform/clock';
import { expect, test, vi } from 'vitest';
import { startAgent } from '../support/agents.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { forTest, useOwner } from '../support/listing.ts';
import { hire, listAt } from '../support/money.ts';
import {
  button,
  expectText,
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

test('a buyer gives its billing profile and prints its invoice, and the operator sets an allowance', async () => {
  const { site, buyer, owner } = stage;
  const page = await visit({ apiKey: buyer.apiKey });
  await page.goto('/invoices');
  const profile = { 'Legal name': 'Käufer GmbH', 'Postal address': 'Weg 1\nBerlin', 'Country code': 'de' };
  await (await submitDialog(button(page, 'Edit the billing profile'), profile)).waitFor({ state: 'detached' });
  await expectText(region(page, 'Billing profile'), 'Käufer GmbH', 'DE');

  const agentId = await listAt(owner, await forTest(startAgent()), '1.25');
  site.clock.advance(-70 * DAY_MS);
  bodyOf(await hire(buyer, agentId, { budget: 2 }));
  site.clock.advance(70 * DAY_MS);
  await eventually(async () => {
    await closeBooks(site.hub);
    await issueInvoices(site.hub);
    return bodyOf(await buyer.get('/invoices')).items.length > 0;
  });
  await page.reload();
  const [printed] = await Promise.all([page.waitForEvent('popup'), link(page, 'INV-000001').click()]);
  await expectText(printed.locator('main'), 'Invoice INV-000001', 'Käufer GmbH', 'Germany', '$1.25');
  expect(await printed.locator('table').evaluate((table) => getComputedStyle(table).borderCollapse)).toBe('collapse');
  await photograph(printed, 'en-invoice');
  expect(await seriousViolations(page)).toEqual([]);

  const operator = await visit({ apiKey: site.hub.settings.HUB_OPERATOR_KEY });
  await operator.goto(`/tenants/${owner.tenantId}`);
  await submitDialog(button(operator, 'Set an allowance'), { Amount: '500' });
  await expectText(region(operator, 'Billing profile'), '$500.00');
  await operator.goto('/invoices');
  await expectText(region(operator, 'Totals by tenant'), '$1.25');
  await photograph(operator, 'en-invoices');
});
