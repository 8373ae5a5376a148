import { MINUTE_MS } from '@a2a-hub/core/platform/clock';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startListener } from '../support/agents.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';
import { becomes } from '../support/money.ts';
import { startRedis } from '../support/redis.ts';
import { button, expectText, photograph, region, row, seriousViolations, useBrowser } from './browser.ts';

let hub: TestHub;
let redis: Awaited<ReturnType<typeof startRedis>>;
let receiver: Awaited<ReturnType<typeof startListener>>;
const visit = useBrowser(() => hub.url);

beforeAll(async () => {
  [redis, receiver] = await Promise.all([
    startRedis(),
    startListener((_request, response) => response.writeHead(500).end()),
  ]);
  hub = await startTestHub({ REDIS_URL: redis.url }, { log: pino({ level: 'silent' }) });
});
afterAll(async () => {
  await hub.close();
  await Promise.all([redis.stop(), receiver.close()]);
});

const queues = async () => bodyOf(await hub.operator.get('/admin/queues'));

test('the Queues screen follows a job on Redis that fails, is set aside and runs again', async () => {
  const tenant = await hub.newTenant();
  bodyOf(await tenant.post('/webhooks', { url: receiver.url, events: ['wallet.credited'] }));
  bodyOf(await hub.operator.post(`/tenants/${tenant.tenantId}/credits`, { amount: 1, currency: 'USD' }));
  // An erasure changes reviews, so its job throws until the trigger is dropped.
  await hub.hub.pool.query('CREATE TRIGGER broken BEFORE UPDATE ON reviews EXECUTE FUNCTION forbid_change()');
  const erasure = `/tenants/${tenant.tenantId}/erasure`;
  bodyOf(await tenant.post(erasure, { confirm: tenant.tenantId }));

  const page = await visit({ apiKey: OPERATOR_KEY });
  await page.goto('/queues');
  await expectText(page.locator('main'), 'The queues in Redis are up');
  await expectText(region(page, 'Deliveries'), 'Pending 1', 'Failing 1');
  await expectText(row(region(page, 'Background jobs'), 'tenant.erase').locator('[data-label=Failing]'), '1');
  expect(await redis.command('KEYS', '*:chores:*')).not.toEqual([]);

  await eventually(async () => {
    if ((await queues()).set_aside.jobs === 1) return true;
    hub.clock.advance(MINUTE_MS / 2);
    return false;
  }, 90_000);
  const setAside = row(region(page, 'Set aside'), 'tenant.erase');
  await expectText(setAside, tenant.tenantId, 'reviews');
  expect(await seriousViolations(page)).toEqual([]);
  await photograph(page, 'en-queues-failing');

  await hub.hub.pool.query('DROP TRIGGER broken ON reviews');
  await button(setAside, 'Run again').click();
  await region(page, 'Set aside').waitFor({ state: 'detached' });
  await becomes(tenant, erasure, { status: 'done' });

  await redis.stop();
  await expectText(page.locator('main'), 'The queues in Redis cannot be reached');
  await redis.start();
  await expectText(page.locator('main'), 'The queues in Redis are up');
});
