import { MINUTE_MS } from '@a2a-hub/core/platform/clock';
import { expect, onTestFinished, test } from 'vitest';
import { startTestHub } from '../support/hub.ts';
import { startRedis } from '../support/redis.ts';

test('instances count in Redis, and in Postgres while Redis hangs or is gone', async () => {
  const redis = await startRedis();
  onTestFinished(async () => {
    await redis.stop();
  });
  const first = await startTestHub({ REDIS_URL: redis.url, HUB_RATE_LIMIT: '4' }, { worker: false });
  onTestFinished(() => first.close());
  const instances = [first, await first.startAnother()];
  const tenant = await first.newTenant();
  async function sixCalls() {
    first.clock.advance(MINUTE_MS);
    const statuses = [];
    for (let call = 0; call < 6; call++)
      statuses.push((await instances[call % 2]!.client(tenant.apiKey).get('/me')).status);
    return statuses;
  }
  const limited = [200, 200, 200, 200, 429, 429];

  expect(await sixCalls()).toEqual(limited);
  expect(await sixCalls()).toEqual(limited);
  expect(await redis.command('KEYS', `*:rate:${tenant.tenantId}`)).toHaveLength(1);
  expect(await first.hub.db.rateWindow.count()).toBe(0);
  redis.freeze();
  expect(await sixCalls()).toEqual(limited);
  await redis.stop();
  expect(await sixCalls()).toEqual(limited);
});
