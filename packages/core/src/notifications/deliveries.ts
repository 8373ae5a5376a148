import type { Page } from '@a2a-hub/contracts/common';
import { say } from '@a2a-hub/contracts/reasons';
import type {
  ListDeliveries,
  Replayed,
  ReplayFailed,
  WebhookDelivery,
  WebhookDeliveryDetail,
} from '@a2a-hub/contracts/webhooks';
import type { Actor } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { Delivery } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { parcelOf, post } from './attempt.ts';
import { webhookOwner } from './owners.ts';
import { webhookPayload } from './payloads.ts';
import { newDelivery, wakeChannels } from './queue.ts';
import { ownWebhook } from './webhooks.ts';

const TEST_EVENT = 'webhook.test';

function deliveryView(row: Delivery): WebhookDelivery {
  return {
    delivery_id: row.id,
    kind: row.kind as WebhookDelivery['kind'],
    webhook_id: row.kind === 'webhook' ? row.target_id : null,
    url: row.url,
    type: row.type as WebhookDelivery['type'],
    subject_id: row.subject_id,
    status: row.status as WebhookDelivery['status'],
    attempts: row.attempts as WebhookDelivery['attempts'],
    next_attempt_at: row.next_attempt_at?.toISOString() ?? null,
    created_at: row.created_at.toISOString(),
  };
}

async function ownDelivery(tx: Transaction, tenantId: string, id: string): Promise<Delivery> {
  const row = await tx.delivery.findFirst({ where: { id, tenant_id: tenantId } });
  if (!row) throw notFound('delivery');
  return row;
}

export function listDeliveries(hub: Hub, actor: Actor, query: ListDeliveries): Promise<Page<WebhookDelivery>> {
  const { webhook_id: target_id, subject_id, kind, status } = query;
  const filters = { tenant_id: webhookOwner(actor, 'read', 'admin'), target_id, subject_id, kind, status };
  return newestFirst(
    query,
    (window) => hub.db.delivery.findMany({ ...window, where: { ...window.where, ...filters } }),
    deliveryView,
  );
}

/** It takes `read` itself, since the body can hold a task's content. */
export async function getDelivery(hub: Hub, actor: Actor, id: string): Promise<WebhookDeliveryDetail> {
  const row = await ownDelivery(hub.db, webhookOwner(actor, 'read'), id);
  return { ...deliveryView(row), payload: (await parcelOf(hub, row))?.payload ?? null };
}

async function requireEnabled(tx: Transaction, tenantId: string, webhookId: string): Promise<void> {
  if ((await ownWebhook(tx, tenantId, webhookId)).disabled_reason === null) return;
  throw new HubError('conflict', say('webhook_disabled'));
}

function afresh(hub: Hub): Pick<Delivery, 'status' | 'failures' | 'next_attempt_at'> {
  return { status: 'pending', failures: 0, next_attempt_at: hub.clock.now() };
}

export function replayDelivery(hub: Hub, actor: Actor, id: string): Promise<WebhookDelivery> {
  const tenantId = webhookOwner(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    const { kind, target_id } = await ownDelivery(tx, tenantId, id);
    if (kind === 'webhook') await requireEnabled(tx, tenantId, target_id);
    if (kind === 'push' && (await tx.pushConfig.count({ where: { id: target_id } })) === 0) {
      throw new HubError('conflict', say('push_config_deleted'));
    }
    const row = await tx.delivery.update({ where: { id }, data: afresh(hub) });
    await wakeChannels(hub, tx, [row]);
    return deliveryView(row);
  });
}

/** Sends at once what was given up on, and what waits for a retry. */
export function replayFailed(hub: Hub, actor: Actor, webhookId: string, { since }: ReplayFailed): Promise<Replayed> {
  const tenantId = webhookOwner(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    await requireEnabled(tx, tenantId, webhookId);
    const OR = [{ status: 'failed' }, { status: 'pending', failures: { gt: 0 } }];
    const where = { target_id: webhookId, OR, type: { not: TEST_EVENT }, created_at: { gte: since } };
    const { count } = await tx.delivery.updateMany({ where, data: afresh(hub) });
    await wakeChannels(hub, tx, [{ channel: webhookId, tenant_id: tenantId }]);
    return { replayed: count };
  });
}

/** One attempt, now, also to a disabled webhook. It is logged, and never leads to the webhook being disabled. */
export async function sendTestEvent(hub: Hub, actor: Actor, webhookId: string): Promise<WebhookDelivery> {
  const { id, tenant_id, url } = await ownWebhook(hub.db, webhookOwner(actor, 'admin'), webhookId);
  const now = hub.clock.now();
  const event = { subject_id: id, seq: 0, type: TEST_EVENT, data: { webhook_id: id }, created_at: now };
  const delivery = newDelivery({ kind: 'webhook', target_id: id, tenant_id, url }, event, now);
  const { attempt } = await post(hub, delivery, { payload: await webhookPayload(hub, delivery) });
  const outcome = { status: attempt.error ? 'failed' : 'delivered', attempts: [attempt], next_attempt_at: null };
  return transact(hub, actor, async (tx) => {
    await tx.webhook.updateMany({ where: { id, url }, data: { test_failed: attempt.error !== null } });
    return deliveryView(await tx.delivery.create({ data: { ...delivery, ...outcome, data: event.data } }));
  });
}
