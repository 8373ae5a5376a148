import { LRUCache } from 'lru-cache';
import { SYSTEM } from '../platform/actor.ts';
import { MINUTE_MS } from '../platform/clock.ts';
import { isDatabaseAway, isTooSlow, prepared, type Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { type Batch, type CopyCounter, type EventReader, type FedEvent, takeBatch, type Wanted } from './feed-batch.ts';
import { type FeedLock, newFeedLock } from './feed-lock.ts';
import { setEventAside, setUnreadAside } from './set-aside.ts';

/**
 * Sees every event exactly once, in batches, in each subject's order; only one that was set aside comes late. What it
 * writes through `tx` commits together with the batch's removal from the outbox. It runs for every task, so it spends
 * a few statements on a whole batch.
 */
export type EventConsumer = (hub: Hub, tx: Transaction, events: FedEvent[]) => Promise<void>;

/** A tenant whose events were in a batch that failed. They are fed apart, fewer each time, until the cause is found. */
interface Suspicion {
  mostEvents?: number;
  restUntilMs?: number;
  /** The event that has failed by itself. */
  culprit?: { key: string; tries: number; error: unknown };
}

/** What a worker remembers from one round of the feed to the next. */
export interface Feed {
  lock: FeedLock;
  reading: Pick<Wanted, 'counters' | 'readTaskEvents'>;
  /** The last tenant that had its turn, when more were waiting than a batch takes. */
  after: string | null;
  suspects: LRUCache<string, Suspicion>;
  gathering: { tenantIds: Set<string>; untilMs: number };
}

const TENANTS_PER_BATCH = 100;
export const TRIES_PER_EVENT = 3;
/** A read that timed out has kept the feed from everyone, so it is not tried again at once. */
const SLOW_READ_REST_MS = MINUTE_MS / 2;
/**
 * A batch costs much the same at any size, so on a busy hub the busy tenants' events are gathered for longer. A tenant
 * whose events have a receiver waits for them, and counts as busy much later.
 */
const BUSY = { commits: 12, commitsOfTenant: 4, commitsWithReceivers: 40, gatherMs: 400 };

export function newFeed(readTaskEvents: EventReader, counters: CopyCounter[] = []): Feed {
  const suspects = new LRUCache<string, Suspicion>({ max: 1000, ttl: MINUTE_MS });
  return {
    lock: newFeedLock(),
    reading: { counters, readTaskEvents },
    after: null,
    suspects,
    gathering: { tenantIds: new Set(), untilMs: 0 },
  };
}

/** One step through the index for each tenant, however long its line is. */
const selectTenants = prepared<{ id: string }>(
  'tenants_with_events',
  `WITH RECURSIVE tenants(id) AS (
     (SELECT tenant_id FROM event_outbox WHERE tenant_id >= $1 ORDER BY tenant_id LIMIT 1)
     UNION ALL
     SELECT (SELECT tenant_id FROM event_outbox WHERE tenant_id > tenants.id ORDER BY tenant_id LIMIT 1)
     FROM tenants WHERE id IS NOT NULL)
   SELECT id FROM tenants WHERE id IS NOT NULL LIMIT ${TENANTS_PER_BATCH}`,
);

const keyOf = ({ subject_id, seq }: Pick<FedEvent, 'subject_id' | 'seq'>): string => `${subject_id}/${seq}`;

/** With an `error`, the events are still in the outbox. With neither, another process has the feed. */
type Fed = { batch?: Batch; error?: unknown };

async function feedBatch(hub: Hub, { lock }: Feed, wanted: Wanted, consume: EventConsumer): Promise<Fed> {
  const fed: Fed = {};
  let hadLock = false;
  try {
    await transact(hub, SYSTEM, async (tx) => {
      if (!(hadLock = await lock(tx))) return;
      fed.batch = await takeBatch(tx, wanted);
      await consume(hub, tx, fed.batch.events);
    });
  } catch (error) {
    if (isDatabaseAway(error) || !hadLock || fed.batch?.events.length === 0) throw error;
    fed.error = error ?? new Error('a consumer threw nothing');
  }
  return fed;
}

/** After a failed read. One that was of a single event counts against the head of the tenant's line. */
async function meetUnreadable(hub: Hub, feed: Feed, tenantId: string, error: unknown): Promise<void> {
  const { mostEvents, culprit } = feed.suspects.get(tenantId) ?? {};
  const next: Suspicion = { mostEvents: 1, restUntilMs: isTooSlow(error) ? performance.now() + SLOW_READ_REST_MS : 0 };
  feed.suspects.set(tenantId, next);
  const line = { where: { tenant_id: tenantId }, orderBy: { id: 'asc' } } as const;
  const head = mostEvents === 1 && (await hub.db.eventOutbox.findFirst(line));
  if (!head) return;
  const key = keyOf({ subject_id: head.subject_id, seq: head.first_seq });
  const tries = culprit?.key === key ? culprit.tries + 1 : 1;
  if (tries < TRIES_PER_EVENT) return void feed.suspects.set(tenantId, { ...next, culprit: { key, tries, error } });
  await transact(hub, SYSTEM, async (tx) => {
    if (await feed.lock(tx)) await setUnreadAside(hub, tx, head, error);
  });
}

/** True when the tenant has more to feed. */
async function feedSuspect(hub: Hub, feed: Feed, tenantId: string, consume: EventConsumer): Promise<boolean> {
  const { mostEvents, culprit, restUntilMs = 0 } = feed.suspects.get(tenantId) ?? {};
  if (performance.now() < restUntilMs) return false;
  const wanted = { tenantIds: [tenantId], ...feed.reading, mostEvents };
  const { batch, error } = await feedBatch(hub, feed, wanted, (_, tx, events) => {
    const [first] = events;
    const isHopeless = first && culprit?.key === keyOf(first) && culprit.tries >= TRIES_PER_EVENT;
    return isHopeless ? setEventAside(hub, tx, first, culprit.error) : consume(hub, tx, events);
  });
  if (error && !batch) {
    await meetUnreadable(hub, feed, tenantId, error);
    return true;
  }
  if (!batch) return false;
  const [first, second] = batch.events;
  if (error && first && !second) {
    const tries = culprit?.key === keyOf(first) ? culprit.tries + 1 : 1;
    feed.suspects.set(tenantId, { mostEvents: 1, culprit: { key: keyOf(first), tries, error } });
  } else if (error) feed.suspects.set(tenantId, { mostEvents: batch.events.length >> 1 });
  else if (batch.events.length === mostEvents) feed.suspects.set(tenantId, { mostEvents: 2 * mostEvents });
  else feed.suspects.delete(tenantId);
  return error !== undefined || batch.backlogged.has(tenantId);
}

function gatherBusyTenants({ gathering }: Feed, { commitsByTenant, backlogged, withReceivers }: Batch): void {
  if ([...commitsByTenant.values()].reduce((sum, commits) => sum + commits, 0) <= BUSY.commits) return;
  if (gathering.tenantIds.size === 0) gathering.untilMs = performance.now() + BUSY.gatherMs;
  for (const [tenantId, commits] of commitsByTenant) {
    const most = withReceivers.has(tenantId) ? BUSY.commitsWithReceivers : BUSY.commitsOfTenant;
    if (commits > most && !backlogged.has(tenantId)) gathering.tenantIds.add(tenantId);
  }
}

/** True when some tenant has more to feed. */
async function feedTogether(hub: Hub, feed: Feed, tenantIds: string[], consume: EventConsumer): Promise<boolean> {
  if (tenantIds.length === 0) return false;
  const { batch, error } = await feedBatch(hub, feed, { tenantIds, ...feed.reading }, consume);
  if (error) {
    hub.log.error({ err: error }, 'a batch of events failed, so its tenants are fed one by one');
    for (const tenantId of tenantIds) feed.suspects.set(tenantId, {});
    return true;
  }
  if (!batch) return false;
  gatherBusyTenants(feed, batch);
  return batch.backlogged.size > 0;
}

/** Gives the tenants that have events waiting one turn each. True when more is waiting. */
export async function feedConsumers(hub: Hub, consumers: EventConsumer[], feed: Feed): Promise<boolean> {
  const consume: EventConsumer = async (_, tx, events) => {
    for (const consumer of consumers) await consumer(hub, tx, events);
  };
  if (performance.now() >= feed.gathering.untilMs) feed.gathering.tenantIds.clear();
  const rows = await selectTenants(hub, feed.after ?? '');
  const tenantIds = rows.map(({ id }) => id).filter((id) => id !== feed.after && !feed.gathering.tenantIds.has(id));
  feed.after = rows[TENANTS_PER_BATCH - 1]?.id ?? null;

  const suspects = tenantIds.filter((id) => feed.suspects.has(id));
  const others = tenantIds.filter((id) => !suspects.includes(id));
  let more = await feedTogether(hub, feed, others, consume);
  for (const tenantId of suspects) more = (await feedSuspect(hub, feed, tenantId, consume)) || more;
  return more || feed.after !== null;
}
