import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import { say } from '@a2a-hub/contracts/reasons';
import {
  type ChangeWebhook,
  type CreatedWebhook,
  type CreateWebhook,
  OPERATOR_EVENTS,
  type RotateWebhookSecret,
  type Webhook,
  WEBHOOK_LIMITS,
  type WebhookSecret,
} from '@a2a-hub/contracts/webhooks';
import { logEvent, recordAudit } from '../events/index.ts';
import { type Actor, OPERATOR_ID, SYSTEM } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type * as Stored from '../platform/generated/client.ts';
import { vetUrl } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { webhookOwner } from './owners.ts';
import { giveUpOn } from './queue.ts';
import { ensureSecret, rotateSecret, secretView } from './secrets.ts';

function webhookView(row: Stored.Webhook): Webhook {
  return {
    webhook_id: row.id,
    url: row.url,
    events: row.events,
    description: row.description,
    enabled: row.disabled_reason === null,
    disabled_reason: row.disabled_reason as Webhook['disabled_reason'],
    failing: row.failing_since !== null || row.test_failed,
    failing_since: row.failing_since?.toISOString() ?? null,
    created_at: row.created_at.toISOString(),
  };
}

function usualEvents(ownerId: string): string[] {
  return ownerId === OPERATOR_ID ? OPERATOR_EVENTS : ['*'];
}

export async function ownWebhook(tx: Transaction, tenantId: string, id: string): Promise<Stored.Webhook> {
  const row = await tx.webhook.findFirst({ where: { id, tenant_id: tenantId } });
  if (!row) throw notFound('webhook');
  return row;
}

/** The trail gets the origin only, since a webhook's path is often a secret. */
async function noteChange(hub: Hub, tx: Transaction, actor: Actor, action: string, row: Stored.Webhook): Promise<void> {
  const details = { origin: new URL(row.url).origin, events: row.events, disabled_reason: row.disabled_reason };
  const tenant_id = row.tenant_id === OPERATOR_ID ? null : row.tenant_id;
  await recordAudit(hub, tx, actor, { action, subject_id: row.id, tenant_id, details });
}

/** A webhook hears all that its tenant does, and outlives the key that made it. So changing one takes `admin`. */
export function createWebhook(hub: Hub, actor: Actor, given: CreateWebhook): Promise<CreatedWebhook> {
  const tenantId = webhookOwner(actor, 'admin');
  const url = vetUrl(hub, given.url, 'url');
  return transact(hub, actor, async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`webhooks:${tenantId}`}, 0))`;
    const most = WEBHOOK_LIMITS.webhooksPerTenant;
    if ((await tx.webhook.count({ where: { tenant_id: tenantId } })) >= most) {
      throw new HubError('limit_reached', say('too_many_webhooks', { limit: most }));
    }
    const [{ position }] = await tx.$queryRaw<
      [{ position: bigint }]
    >`SELECT nextval('event_outbox_id_seq') AS position`;
    const row = await tx.webhook.create({
      data: {
        id: newId('whk'),
        tenant_id: tenantId,
        url,
        events: given.events ?? usualEvents(tenantId),
        description: given.description,
        after_position: position,
        created_at: hub.clock.now(),
      },
    });
    await noteChange(hub, tx, actor, 'webhook.created', row);
    return { ...webhookView(row), secret: secretView(hub, await ensureSecret(hub, tx, row.id)).secret };
  });
}

export function listWebhooks(hub: Hub, actor: Actor, page: PageQuery): Promise<Page<Webhook>> {
  const tenant_id = webhookOwner(actor, 'read', 'admin');
  return newestFirst(
    page,
    (window) => hub.db.webhook.findMany({ ...window, where: { ...window.where, tenant_id } }),
    webhookView,
  );
}

export async function getWebhook(hub: Hub, actor: Actor, id: string): Promise<Webhook> {
  return webhookView(await ownWebhook(hub.db, webhookOwner(actor, 'read', 'admin'), id));
}

/** Deliveries that are still waiting follow a new URL. */
export function changeWebhook(hub: Hub, actor: Actor, id: string, change: ChangeWebhook): Promise<Webhook> {
  const tenantId = webhookOwner(actor, 'admin');
  const url = change.url === undefined ? undefined : vetUrl(hub, change.url, 'url');
  return transact(hub, actor, async (tx) => {
    const before = await ownWebhook(tx, tenantId, id);
    const row = await tx.webhook.update({
      where: { id },
      data: {
        url,
        events: change.events === null ? usualEvents(tenantId) : change.events,
        description: change.description,
        ...(change.enabled !== undefined && { disabled_reason: change.enabled ? null : 'owner' }),
        ...((change.enabled || (url && url !== before.url)) && { failing_since: null, test_failed: false }),
      },
    });
    if (change.enabled === false) await giveUpOn(tx, id);
    await noteChange(hub, tx, actor, 'webhook.changed', row);
    return webhookView(row);
  });
}

/** Its deliveries go with it. */
export function deleteWebhook(hub: Hub, actor: Actor, id: string): Promise<Webhook> {
  const tenantId = webhookOwner(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    const row = await ownWebhook(tx, tenantId, id);
    await tx.webhook.deleteMany({ where: { id } });
    await tx.deliverySecret.deleteMany({ where: { owner_id: id } });
    await tx.delivery.deleteMany({ where: { target_id: id } });
    await noteChange(hub, tx, actor, 'webhook.deleted', row);
    return webhookView(row);
  });
}

export function rotateWebhookSecret(
  hub: Hub,
  actor: Actor,
  id: string,
  terms: RotateWebhookSecret,
): Promise<WebhookSecret> {
  const tenantId = webhookOwner(actor, 'admin');
  return transact(hub, actor, async (tx) =>
    rotateSecret(hub, tx, actor, (await ownWebhook(tx, tenantId, id)).id, terms),
  );
}

/** The tenant's other webhooks are told. */
export async function disableWebhook(hub: Hub, tx: Transaction, id: string, reason: 'gone' | 'failing'): Promise<void> {
  const where = { id, disabled_reason: null };
  const [row] = await tx.webhook.updateManyAndReturn({ where, data: { disabled_reason: reason } });
  if (!row) return;
  await giveUpOn(tx, id);
  await noteChange(hub, tx, SYSTEM, 'webhook.disabled', row);
  const data = { webhook_id: id, reason };
  await logEvent(hub, tx, SYSTEM, { subject_id: id, type: 'webhook.disabled', data, audience: [row.tenant_id] });
}
