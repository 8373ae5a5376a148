import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startRedis } from '../../../tests/support/redis.ts';
import {
  expectTasksToPassChores,
  schedule,
  startNotingWorker,
  testWorkerOn,
  until,
} from '../../../tests/support/worker-suite.ts';
import { JOBS_AT_ONCE_PER_LANE } from './lanes.ts';

let redis: Awaited<ReturnType<typeof startRedis>>;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis.stop());

testWorkerOn(() => ({ REDIS_URL: redis.url }));

async function waitingChores() {
  const [key] = (await redis.command('KEYS', '*:chores:wait')) as string[];
  return key ? redis.command('LLEN', key) : 0;
}

test('a backlog is queued once however often it is relayed, and survives a flush', async () => {
  await redis.flush();
  const { hub, clock, held, release } = await startNotingWorker({ REDIS_URL: redis.url });
  await until(async () => expect(await redis.command('KEYS', '*:chores:meta')).toHaveLength(1));
  const subjects = Array.from({ length: JOBS_AT_ONCE_PER_LANE + 30 }, (_, index) => `s${index}`);
  await schedule(hub, 'hold', subjects);
  await until(() => expect(held).toHaveLength(JOBS_AT_ONCE_PER_LANE));
  for (let round = 0; round < 5; round++) {
    clock.advance(10_000);
    await until(async () =>
      expect(await hub.db.outbox.count({ where: { due_at: { lte: clock.now() }, locked_until: null } })).toBe(0),
    );
  }
  // The ids change every few minutes, which can let each job in once more.
  expect(await waitingChores()).toBeLessThanOrEqual(30 + subjects.length);

  await redis.flush();
  release();
  await until(async () => {
    clock.advance(10_000);
    expect(await hub.db.outbox.count()).toBe(0);
  });
  expect(new Set(held)).toEqual(new Set(subjects));
});

test('jobs run while Redis is absent, and go through it once it appears', async () => {
  await redis.stop();
  const started = await startNotingWorker({ REDIS_URL: redis.url });
  await expectTasksToPassChores(started);
  await redis.start();
  let sent = 0;
  await until(async () => {
    await schedule(started.hub, 'task.note', [`s${sent++}`]);
    const [events = ''] = (await redis.command('KEYS', '*:tasks:events')) as string[];
    expect(JSON.stringify(await redis.command('XRANGE', events, '-', '+'))).toContain('completed');
  });
});

test.each(['stop', 'freeze'] as const)('jobs run and the worker closes after Redis is made to %s', async (fault) => {
  const { hub, worker, noted } = await startNotingWorker({ REDIS_URL: redis.url });
  await schedule(hub, 'task.note', ['before']);
  await until(() => expect(noted).toEqual(['before']));
  await redis[fault]();
  onTestFinished(() => (fault === 'stop' ? redis.start() : redis.thaw()));
  await schedule(hub, 'task.note', ['after']);
  await until(() => expect(noted).toEqual(['before', 'after']));
  await worker.close();
});
