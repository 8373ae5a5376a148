import {
  type CopyCounter,
  type EventConsumer,
  type FedEvent,
  type JobHandler,
  type LoggedEvent,
  scheduleJobs,
} from '../events/index.ts';
import { OPERATOR_ID, SYSTEM } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Delivery, PushConfig } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { groupByParty } from '../platform/turns.ts';
import { newDelivery, queueDeliveries } from './queue.ts';
import { loadCallbacks, nextSeqs, NO_TENANT, readTaskEvents } from '../tasks/index.ts';

export const CATCH_UP_JOB = 'webhook.catch_up';

/** A stream can have thousands of pieces, so only a receiver that names their event gets them. */
const PIECE = 'task.artifact';

const PUSHES_PER_CATCH_UP = 200;

export function wants(filters: string[], type: string): boolean {
  if (type === PIECE) return filters.includes(type);
  return filters.some((filter) => filter === type || (filter.endsWith('*') && type.startsWith(filter.slice(0, -1))));
}

function withTenants(event: FedEvent): FedEvent {
  const tenant_ids = event.audience.filter((id) => id !== NO_TENANT && id !== OPERATOR_ID);
  return { ...event, data: { ...event.data, tenant_ids } };
}

async function webhookDeliveries(tx: Transaction, ids: string[], events: FedEvent[], now: Date): Promise<Delivery[]> {
  if (ids.length === 0) return [];
  const webhooks = await tx.webhook.findMany({ where: { id: { in: ids } } });
  return webhooks.flatMap(({ id, tenant_id, url, events: filters, after_position }) =>
    events
      .filter(
        (event) => (tenant_id === OPERATOR_ID || event.audience.includes(tenant_id)) && event.position > after_position,
      )
      .filter((event) => wants(filters, event.type))
      .map((event) => (tenant_id === OPERATOR_ID ? withTenants(event) : event))
      .map((event) => newDelivery({ kind: 'webhook', target_id: id, tenant_id, url }, event, now)),
  );
}

async function callbackDeliveries(tx: Transaction, events: LoggedEvent[], now: Date): Promise<Delivery[]> {
  const told = events.filter((event) => event.data.callback === true && event.type !== PIECE);
  if (told.length === 0) return [];
  const callbacks = await loadCallbacks(
    tx,
    told.map((event) => event.subject_id),
  );
  const byTask = new Map(callbacks.map((callback) => [callback.taskId, callback]));
  return told.flatMap((event) => {
    const callback = byTask.get(event.subject_id);
    if (!callback) return [];
    const { taskId, requesterId, url } = callback;
    return newDelivery({ kind: 'callback', target_id: taskId, tenant_id: requesterId, url }, event, now);
  });
}

function placeOf({ task_id, last_seq }: PushConfig): { taskId: string; afterSeq: number } {
  return { taskId: task_id, afterSeq: last_seq };
}

/**
 * Goes by each config's own place in the log and not by the batch, since a config can be younger than its events.
 * Each config moves on by at most its `step`.
 */
async function pushDeliveries(
  tx: Transaction,
  configs: { id: string; step: number }[],
  now: Date,
): Promise<Delivery[]> {
  if (configs.length === 0) return [];
  const steps = new Map(configs.map(({ id, step }) => [id, step]));
  const locked = await tx.$queryRaw<PushConfig[]>`
    SELECT * FROM push_configs WHERE id = ANY (${[...steps.keys()]}) ORDER BY id FOR UPDATE`;
  const nexts = await nextSeqs(tx, locked.map(placeOf));
  const behind = locked.flatMap((config, index) => {
    const first_seq = nexts[index];
    return first_seq
      ? { config, subject_id: config.task_id, first_seq, last_seq: first_seq + steps.get(config.id)! - 1 }
      : [];
  });
  const fresh = await readTaskEvents(tx, behind);
  const places = behind.map(({ config }, index) => ({
    id: config.id,
    seq: fresh[index]!.at(-1)?.seq ?? config.last_seq,
  }));
  await tx.$executeRaw`
    UPDATE push_configs SET last_seq = seq FROM json_to_recordset(${JSON.stringify(places)}::json) AS place(id text, seq integer)
    WHERE push_configs.id = place.id`;
  return behind.flatMap(({ config: { id, tenant_id, url, version } }, index) =>
    fresh[index]!
      // 0.3 pushes the whole task each time, so it is told of statuses only.
      .filter(({ type }) => type.startsWith('task.') && (version === '1.0' || type !== PIECE))
      .map((event) => newDelivery({ kind: 'push', target_id: id, tenant_id, url }, event, now)),
  );
}

/** A webhook, whose `source_id` is its tenant, or a push config, whose `source_id` is its task. */
interface Listener {
  id: string;
  source_id: string;
  tenant_id: string;
  /** Null for a webhook. */
  last_seq: number | null;
}

function listenersTo(tx: Transaction, told: Pick<LoggedEvent, 'subject_id' | 'audience'>[]): Promise<Listener[]> {
  const tenantIds = [OPERATOR_ID, ...new Set(told.flatMap(({ audience }) => audience))];
  const subjectIds = [...new Set(told.map(({ subject_id }) => subject_id))];
  return tx.$queryRaw`
    SELECT id, tenant_id AS source_id, tenant_id, NULL AS last_seq FROM webhooks
    WHERE tenant_id = ANY (${tenantIds}) AND disabled_reason IS NULL
    UNION ALL SELECT id, task_id, tenant_id, last_seq FROM push_configs WHERE task_id = ANY (${subjectIds})`;
}

/** Counts every webhook and push config that may want an event, whatever its filter. */
export const countReceivers: CopyCounter = async (tx, commits) => {
  const bySource = groupByParty(await listenersTo(tx, commits), (listener) => listener.source_id);
  return ({ subject_id, audience }) =>
    [subject_id, OPERATOR_ID, ...audience].reduce((sum, source) => sum + (bySource.get(source)?.length ?? 0), 0);
};

/** Queues a delivery for each event and receiver. When nobody listens, a batch costs one indexed query. */
export const fanOut: EventConsumer = async (hub, tx, events) => {
  const listeners = await listenersTo(tx, events);
  const webhookIds = listeners.filter(({ last_seq }) => last_seq === null).map(({ id }) => id);
  const bySubject = groupByParty(events, (event) => event.subject_id);
  const configs = listeners.flatMap(({ id, source_id, tenant_id, last_seq }) => {
    const own = bySubject.get(source_id);
    if (last_seq === null || !own) return [];
    return { id, tenant_id, step: own.length, lags: own.some(({ seq }) => seq > last_seq + own.length) };
  });
  const now = hub.clock.now();
  await queueDeliveries(hub, tx, [
    ...(await webhookDeliveries(tx, webhookIds, events, now)),
    ...(await callbackDeliveries(tx, events, now)),
    ...(await pushDeliveries(tx, configs, now)),
  ]);
  const lagging = configs.filter(({ lags }) => lags);
  await scheduleJobs(
    hub,
    tx,
    lagging.map(({ id, tenant_id }) => ({ kind: CATCH_UP_JOB, subject_id: id, tenant_id, due_at: now })),
  );
};

/** Runs after a push config's commit, until it has read its task's log. Later events come to `fanOut`. */
export const catchUp: JobHandler = (hub: Hub, id) =>
  transact(hub, SYSTEM, async (tx) => {
    const now = hub.clock.now();
    await queueDeliveries(hub, tx, await pushDeliveries(tx, [{ id, step: PUSHES_PER_CATCH_UP }], now));
    const [unread] = await nextSeqs(tx, (await tx.pushConfig.findMany({ where: { id } })).map(placeOf));
    return unread ? now : null;
  });
