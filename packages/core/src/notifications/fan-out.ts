import type { EventConsumer } from '../events/consumers.ts';
import type { LoggedEvent } from '../events/log.ts';
import type { JobHandler } from '../events/outbox.ts';
import { SYSTEM } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Delivery, PushConfig } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { newDelivery, queueDeliveries, type Receiver } from './queue.ts';

export const CATCH_UP_JOB = 'webhook.catch_up';

/** A stream can have thousands of pieces, so only a receiver that names their event gets them. */
const PIECE = 'task.artifact';

export function wants(filters: string[], type: string): boolean {
  if (type === PIECE) return filters.includes(type);
  return filters.some((filter) => filter === type || (filter.endsWith('*') && type.startsWith(filter.slice(0, -1))));
}

async function webhookDeliveries(
  tx: Transaction,
  ids: string[],
  events: LoggedEvent[],
  now: Date,
): Promise<Delivery[]> {
  if (ids.length === 0) return [];
  const webhooks = await tx.webhook.findMany({ where: { id: { in: ids } } });
  return webhooks.flatMap(({ id, tenant_id, url, events: filters, created_at }) =>
    events
      .filter((event) => event.audience.includes(tenant_id) && event.created_at >= created_at)
      .filter((event) => wants(filters, event.type))
      .map((event) => newDelivery({ kind: 'webhook', target_id: id, tenant_id, url }, event, now)),
  );
}

async function callbackDeliveries(tx: Transaction, events: LoggedEvent[], now: Date): Promise<Delivery[]> {
  const told = events.filter((event) => event.data.callback === true && event.type !== PIECE);
  if (told.length === 0) return [];
  const receivers = await tx.$queryRaw<Receiver[]>`
    SELECT 'callback' AS kind, id AS target_id, requester_id AS tenant_id, callback_url AS url FROM tasks
    WHERE id = ANY (${told.map((event) => event.subject_id)}) AND callback_url IS NOT NULL`;
  const byTask = new Map(receivers.map((receiver) => [receiver.target_id, receiver]));
  return told.flatMap((event) => {
    const receiver = byTask.get(event.subject_id);
    return receiver ? newDelivery(receiver, event, now) : [];
  });
}

/** Goes by each config's own place in the log and not by the batch, since a config can be younger than its events. */
async function pushDeliveries(tx: Transaction, ids: string[], now: Date): Promise<Delivery[]> {
  if (ids.length === 0) return [];
  await tx.$executeRaw`SELECT FROM push_configs WHERE id = ANY (${ids}) ORDER BY id FOR UPDATE`;
  const rows = await tx.$queryRaw<(LoggedEvent & Pick<PushConfig, 'id' | 'tenant_id' | 'url' | 'version'>)[]>`
    WITH fresh AS (
      SELECT c.id, c.tenant_id, c.url, c.version, e.*
      FROM push_configs c JOIN events e ON e.subject_id = c.task_id AND e.seq > c.last_seq WHERE c.id = ANY (${ids})),
    moved AS (
      UPDATE push_configs SET last_seq = last.seq
      FROM (SELECT id, max(seq) AS seq FROM fresh GROUP BY id) AS last WHERE push_configs.id = last.id)
    SELECT * FROM fresh WHERE type LIKE 'task.%' ORDER BY id, seq`;
  // 0.3 pushes the whole task each time, so it is told of statuses only.
  return rows
    .filter(({ version, type }) => version === '1.0' || type !== PIECE)
    .map((row) => newDelivery({ kind: 'push', target_id: row.id, tenant_id: row.tenant_id, url: row.url }, row, now));
}

/** Queues a delivery for each event and receiver. When nobody listens, a batch costs one indexed query. */
export const fanOut: EventConsumer = async (hub, tx, events) => {
  const tenantIds = [...new Set(events.flatMap((event) => event.audience))];
  const subjectIds = [...new Set(events.map((event) => event.subject_id))];
  const listeners = await tx.$queryRaw<{ id: string; push: boolean }[]>`
    SELECT id, false AS push FROM webhooks WHERE tenant_id = ANY (${tenantIds}) AND disabled_reason IS NULL
    UNION ALL SELECT id, true FROM push_configs WHERE task_id = ANY (${subjectIds})`;
  const idsOf = (push: boolean): string[] => listeners.filter((row) => row.push === push).map(({ id }) => id);
  const now = hub.clock.now();
  await queueDeliveries(hub, tx, [
    ...(await webhookDeliveries(tx, idsOf(false), events, now)),
    ...(await callbackDeliveries(tx, events, now)),
    ...(await pushDeliveries(tx, idsOf(true), now)),
  ]);
};

/** Runs after a push config's commit: an event is either there for it to read, or comes to `fanOut` later. */
export const catchUp: JobHandler = async (hub: Hub, id) => {
  await transact(hub, SYSTEM, async (tx) => queueDeliveries(hub, tx, await pushDeliveries(tx, [id], hub.clock.now())));
  return null;
};
