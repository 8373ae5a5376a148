import { type EventConsumer, type FedEvent, feedConsumers, newFeed } from '@a2a-hub/core/events';
import { isDatabaseAway } from '@a2a-hub/core/platform/database';
import { newId } from '@a2a-hub/core/platform/ids';
import { ensureJob, runJob, TRIES_PER_JOB } from '../../packages/core/src/events/outbox.ts';
import { countReceivers, fanOut } from '../../packages/core/src/notifications/fan-out.ts';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { expectRefusal } from '../support/money.ts';
import { readTaskEvents } from '@a2a-hub/core/tasks';

let hub: TestHub;
beforeAll(async () => void (hub = await startTestHub({ HUB_LOG_LEVEL: 'silent' }, { worker: false })));
beforeEach(() => hub.hub.pool.query('TRUNCATE event_outbox, set_aside_events, deliveries, outbox'));
afterAll(() => hub.close());

/** One commit of a subject's events, from number `first` on. */
async function log(tenantId: string, subject_id: string, count: number, first = 1, data = {}) {
  const event = { subject_id, type: 'wallet.credited', data, actor: 'system', audience: [tenantId] };
  const events = Array.from({ length: count }, (_, at) => ({ ...event, seq: first + at, created_at: hub.clock.now() }));
  await hub.hub.pool.query('SELECT log_events($1)', [JSON.stringify(events)]);
}

/** Feeds until nothing waits, and returns the batches that got through. */
async function feedAll(...consumers: EventConsumer[]) {
  const [feed, batches] = [newFeed(readTaskEvents, [countReceivers]), [] as FedEvent[][]];
  const note: EventConsumer = async (_hub, _tx, events) => void batches.push(events);
  while ((await hub.hub.db.eventOutbox.count()) > 0) await feedConsumers(hub.hub, [...consumers, note], feed);
  return batches;
}

const addWebhook = async (tenant: TestTenant) =>
  bodyOf(await tenant.post('/webhooks', { url: 'http://127.0.0.1:9/never-called', events: ['wallet.*'] }));
const numbersOf = (batches: FedEvent[][], subject: string) =>
  batches.flat().flatMap(({ subject_id, seq }) => (subject_id === subject ? seq : []));
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

test('a talkative tenant with many webhooks is fed in small batches, and others do not wait for it', async () => {
  const noisy = await hub.newTenant();
  for (let index = 0; index < 16; index++) await addWebhook(noisy);
  await log(noisy.tenantId, 'talkative', 100);
  await log(noisy.tenantId, 'talkative', 100, 101);
  await log(noisy.tenantId, 'its other subject', 2);
  await log('quiet', 'brief', 2);
  const batches = await feedAll(fanOut);
  expect(numbersOf(batches.slice(0, 1), 'brief')).toEqual([1, 2]);
  expect(numbersOf(batches.slice(0, 1), 'its other subject')).toEqual([1, 2]);
  expect(numbersOf(batches, 'talkative')).toEqual(upTo(200));
  expect(Math.max(...batches.map((batch) => batch.length * 16))).toBeLessThanOrEqual(500);
  expect(await hub.hub.db.delivery.count()).toBe(202 * 16);
});

test('a batch is bounded in bytes, and every one of very many tenants gets its turn', async () => {
  await log('heavy', 'large events', 30, 1, { text: 'x'.repeat(500_000) });
  const large = await feedAll();
  expect(numbersOf(large, 'large events')).toEqual(upTo(30));
  expect(Math.max(...large.map((batch) => batch.length))).toBe(8);

  for (const index of upTo(110)) await log(`tenant ${index}`, `subject ${index}`, 45);
  const [first = [], second = []] = await feedAll();
  expect(first).toHaveLength(2000);
  expect(new Set([...first, ...second].map((event) => event.subject_id)).size).toBe(110);
});

test('an event that makes a consumer throw is set aside alone, shown, and replayed once', async () => {
  const tenant = await hub.newTenant();
  await addWebhook(tenant);
  await log(tenant.tenantId, 'poisoned', 20);
  await log('bystander', 'innocent', 3);
  const choke: EventConsumer = async (_hub, tx, events) => {
    if (events.some(({ subject_id, seq }) => subject_id === 'poisoned' && seq === 7)) await tx.$queryRaw`SELECT 1 / 0`;
  };
  const batches = await feedAll(fanOut, choke);
  expect(numbersOf(batches, 'innocent')).toEqual([1, 2, 3]);
  expect(numbersOf(batches, 'poisoned')).toEqual(upTo(20).filter((seq) => seq !== 7));
  expect(bodyOf(await hub.operator.get('/admin/queues')).set_aside).toEqual({ events: 1, jobs: 0 });
  const { items } = bodyOf(await hub.operator.get('/admin/set-aside'));
  const shown = { subject_id: 'poisoned', event_id: 7, tenant_id: tenant.tenantId, error: 'division by zero' };
  expect(items).toMatchObject([{ kind: 'event', type: 'wallet.credited', ...shown }]);

  const replay = { item_id: items[0].item_id };
  expectRefusal(await tenant.post('/admin/set-aside/replay', replay), 403, 'forbidden');
  expect(bodyOf(await hub.operator.post('/admin/set-aside/replay', replay))).toEqual({ replayed: 1 });
  expectRefusal(await hub.operator.post('/admin/set-aside/replay', replay), 404, 'not_found');
  expect(numbersOf(await feedAll(fanOut), 'poisoned')).toEqual([7]);
  expect(await hub.hub.db.delivery.count()).toBe(20);
});

test('an outage of the database counts against no event and no job', async () => {
  const away = () => Promise.reject(Object.assign(new Error('the server is shutting down'), { code: '57P01' }));
  const [feed, job] = [newFeed(readTaskEvents), { kind: 'patient', subject_id: 'subject' }];
  await log('tenant', 'patient', 1);
  await ensureJob(hub.hub, job);
  for (let round = 0; round <= TRIES_PER_JOB; round++) {
    await expect(feedConsumers(hub.hub, [away], feed)).rejects.toThrow('shutting down');
    await runJob(hub.hub, job, away);
  }
  expect(bodyOf(await hub.operator.get('/admin/set-aside')).items).toEqual([]);
  expect(numbersOf(await feedAll(), 'patient')).toEqual([1]);
});

test('a job that keeps failing is set aside and tried hourly, until it is replayed or succeeds', async () => {
  const job = { kind: 'brittle', subject_id: 'subject', tenant_id: 'tenant' };
  const listed = async () => bodyOf(await hub.operator.get('/admin/set-aside')).items;
  const minutesToNext = async () =>
    Math.round(((await hub.hub.db.outbox.findFirstOrThrow()).due_at.getTime() - hub.clock.now().getTime()) / 60_000);
  async function failOften() {
    for (let tries = 0; tries < TRIES_PER_JOB; tries++) {
      expect(await listed()).toEqual([]);
      await runJob(hub.hub, job, () => Promise.reject(new Error('it broke')));
    }
  }
  await ensureJob(hub.hub, job);
  await failOften();
  expect(await listed()).toMatchObject([{ kind: 'job', type: 'brittle', tenant_id: 'tenant', error: 'it broke' }]);
  expect(await minutesToNext()).toBe(60);
  expect(bodyOf(await hub.operator.post('/admin/set-aside/replay', {}))).toEqual({ replayed: 1 });
  expect(await minutesToNext()).toBeCloseTo(0);

  await failOften();
  await runJob(hub.hub, job, async () => hub.clock.now());
  expect(await listed()).toEqual([]);
});

test('a webhook hears what follows it and nothing before, though the clock steps back', async () => {
  const tenant = await hub.newTenant();
  hub.clock.advance(3_600_000);
  await log(tenant.tenantId, 'before the webhook', 1);
  hub.clock.advance(-60_000);
  await addWebhook(tenant);
  hub.clock.advance(-3_540_000);
  await log(tenant.tenantId, 'after the webhook', 1);
  await feedAll(fanOut);
  expect(await hub.hub.db.delivery.findMany()).toMatchObject([{ subject_id: 'after the webhook' }]);
});

test('a process that falls silent inside a batch loses the feed, and its events are fed once', async () => {
  await log('tenant', 'held up', 2);
  let [isHolding, thaw] = [false, () => {}];
  const frozen = new Promise<void>((resolve) => (thaw = resolve));
  const freeze: EventConsumer = async (_hub, tx) => {
    // Postgres itself would otherwise end the transaction after five seconds.
    await tx.$executeRaw`SET LOCAL idle_in_transaction_session_timeout = 0`;
    isHolding = true;
    await frozen;
  };
  const silent = feedConsumers(hub.hub, [freeze], newFeed(readTaskEvents)).catch((error) => error);
  await eventually(() => isHolding);
  expect(numbersOf(await feedAll(), 'held up')).toEqual([1, 2]);
  thaw();
  expect(isDatabaseAway(await silent)).toBe(true);
});

test('an event that cannot be read is set aside alone, shown, and replayed', async () => {
  const subject = newId('task');
  await log('unlucky', 'before it', 2);
  await log('unlucky', subject, 4);
  await log('bystander', 'readable', 2);
  const read: number[] = [];
  const feed = newFeed(async (_tx, ranges) => {
    const numbers = ranges.flatMap(({ first_seq, last_seq }) => upTo(last_seq).slice(first_seq - 1));
    if (numbers.some((seq) => seq % 2 === 0)) throw new Error('a damaged row');
    read.push(...numbers);
    return ranges.map(() => []);
  });
  const batches: FedEvent[][] = [];
  while (await feedConsumers(hub.hub, [async (_hub, _tx, events) => void batches.push(events)], feed));
  expect([numbersOf(batches, 'readable'), numbersOf(batches, 'before it'), read]).toEqual([
    [1, 2],
    [1, 2],
    [1, 3],
  ]);
  expect(await hub.hub.db.eventOutbox.count()).toBe(0);
  const shown = {
    kind: 'event',
    type: 'unreadable',
    subject_id: subject,
    tenant_id: 'unlucky',
    error: 'a damaged row',
  };
  const { items } = bodyOf(await hub.operator.get('/admin/set-aside'));
  expect(items).toMatchObject([4, 2].map((event_id) => ({ ...shown, event_id })));

  expect(bodyOf(await hub.operator.post('/admin/set-aside/replay', {}))).toEqual({ replayed: 2 });
  const waiting = await hub.hub.db.eventOutbox.findMany({ orderBy: { id: 'asc' } });
  expect(waiting).toMatchObject([2, 4].map((seq) => ({ subject_id: subject, first_seq: seq, last_seq: seq })));
});

test('a read that timed out is not tried again at once', async () => {
  await log('unlucky', newId('task'), 1);
  let reads = 0;
  const feed = newFeed(async () => {
    reads++;
    throw Object.assign(new Error('the statement took too long'), { code: '57014' });
  });
  while (await feedConsumers(hub.hub, [], feed));
  expect([reads, await hub.hub.db.eventOutbox.count()]).toEqual([2, 1]);
});
