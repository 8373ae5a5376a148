import { readQueues } from '@a2a-hub/core/operations';
import { SYSTEM } from '@a2a-hub/core/platform/actor';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { redisPrefix } from '@a2a-hub/core/platform/redis';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openTestCore } from '../../../tests/support/core.ts';
import { eventually, startTestHub } from '../../../tests/support/hub.ts';
import { startRedisCluster, startRedisSentinels } from '../../../tests/support/redis-groups.ts';
import { startRedis } from '../../../tests/support/redis.ts';
import { startNotingWorker, testWorkerOn } from '../../../tests/support/worker-suite.ts';
import { type JobQueue, openJobQueue } from './queue.ts';

type Server = Awaited<ReturnType<typeof startRedis>>;

/** A queue with no relay and no fallback behind it, so that a job which runs has gone through Redis. */
async function bareQueue(REDIS_URL: string) {
  const { hub, close } = await openTestCore({ HUB_LOG_LEVEL: 'silent', REDIS_URL });
  const queue = await openJobQueue(hub, () => {});
  let stopConsuming = async () => {};
  onTestFinished(async () => {
    await stopConsuming();
    await queue.close();
    await close();
  });
  const ran = new Set<string>();
  const consume = () => void (stopConsuming = queue.consume(async (job) => void ran.add(job.subject_id)));
  return { hub, queue, ran, consume };
}

async function expectJobsToFlow({ hub, queue, ran }: { hub: Hub; queue: JobQueue; ran: Set<string> }, name: string) {
  const jobs = ['task.note', 'chore'].map((kind) => ({ kind, subject_id: `${name} ${kind}` }));
  await eventually(() => (queue.add(jobs), jobs.every((job) => ran.has(job.subject_id))), 45_000);
  await eventually(async () => expect(await readQueues(hub, SYSTEM)).toMatchObject({ reachable: true, problem: null }));
}

async function primaryWithKeys(servers: Server[], pattern: string) {
  for (const server of servers) {
    const isPrimary = ((await server.command('ROLE')) as string[])[0] === 'master';
    if (isPrimary && ((await server.command('KEYS', pattern)) as string[]).length > 0) return server;
  }
  throw new Error(`No primary has ${pattern}.`);
}

describe.each([
  ['a cluster', startRedisCluster],
  ['a primary under Sentinels', startRedisSentinels],
])('on %s', (_name, start) => {
  let redis: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => void (redis = await start()));
  afterAll(() => redis.stop());

  testWorkerOn(() => ({ REDIS_URL: redis.url }));

  test('requests are counted in Redis', async () => {
    const hub = await startTestHub({ REDIS_URL: redis.url, HUB_RATE_LIMIT: '1000' }, { worker: false });
    onTestFinished(() => hub.close());
    const tenant = await hub.newTenant();
    const counter = `*:rate:${tenant.tenantId}`;
    const server = await eventually(() => tenant.get('/wallets').then(() => primaryWithKeys(redis.servers, counter)));
    expect(await server.command('KEYS', counter)).toHaveLength(1);
  });

  test.each(['freeze', 'stop'] as const)(
    'jobs go through a replica after their primary is made to %s',
    async (fault) => {
      const own = await start();
      onTestFinished(() => own.stop());
      // The hard case: the server that fails is the only one that the URL names.
      let bare: Awaited<ReturnType<typeof bareQueue>>;
      do {
        bare = await bareQueue(own.url);
        bare.consume();
        await expectJobsToFlow(bare, 'before');
      } while ((await primaryWithKeys(own.servers, `*${redisPrefix(bare.hub)}*:tasks:meta`)) !== own.servers[0]);
      await own.servers[0]![fault]();
      await expectJobsToFlow(bare, 'after');
    },
  );
});

test('a job that the first release queued is run, on one server and through Sentinel', async () => {
  const redis = await startRedisSentinels();
  onTestFinished(() => redis.stop());
  for (const url of [redis.primary.url, redis.url]) {
    const { hub, ran, consume } = await bareQueue(url);
    const connection = new Redis(redis.primary.url);
    const prefix = `a2a-hub:${hub.vault.mac('redis', 'prefix').slice(0, 12)}`;
    await new Queue('tasks', { prefix, connection }).add('task.note', { kind: 'task.note', subject_id: 'old' });
    connection.disconnect();
    consume();
    await eventually(() => expect([...ran]).toEqual(['old']));
  }

  // A plain URL of a Sentinel that watches one primary leads to it too, which here wants a password.
  const { hub } = await bareQueue(redis.sentinels[0]!.url);
  await eventually(async () => expect((await readQueues(hub, SYSTEM)).problem).toContain('NOAUTH'));
});

test.each([
  ['is read-only', ['REPLICAOF', '127.0.0.1', '0'], ['REPLICAOF', 'NO', 'ONE'], 'READONLY'],
  ['is full', ['CONFIG', 'SET', 'maxmemory', '1'], ['CONFIG', 'SET', 'maxmemory', '0'], 'OOM'],
])('the operator is told when Redis answers but %s', async (_name, [name, ...args], [undo, ...undoArgs], word) => {
  const redis = await startRedis();
  onTestFinished(async () => {
    await redis.stop();
  });
  const { hub } = await startNotingWorker({ REDIS_URL: redis.url });
  const state = (fields: object) => eventually(async () => expect(await readQueues(hub, SYSTEM)).toMatchObject(fields));
  await state({ reachable: true });
  await redis.command(name!, ...args);
  await state({ reachable: false, problem: expect.stringContaining(word) });
  await redis.command(undo!, ...undoArgs);
  await state({ reachable: true, problem: null });
});
