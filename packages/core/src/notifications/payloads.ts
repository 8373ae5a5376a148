import { toLegacyTask } from '@a2a-hub/a2a/legacy';
import { toStreamEvent, toWireTask } from '@a2a-hub/a2a/tasks';
import { textOf } from '@a2a-hub/contracts/content';
import type { EventType } from '@a2a-hub/contracts/events';
import { WEBHOOK_LIMITS, type WebhookEvent } from '@a2a-hub/contracts/webhooks';
import { OPERATOR_ID, SYSTEM } from '../platform/actor.ts';
import type { Delivery, PushConfig } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import {
  addressed,
  addresserFor,
  eventView,
  loadPieces,
  loadState,
  mapAttached,
  type Pieces,
  storedOutput,
  type TaskEventData,
  taskView,
  withRecord,
} from '../tasks/index.ts';

const WITHOUT_CONTENT = /^(?!task\.)|\.(submitted|working|attempt_failed|reassigned|checking|canceled)$/;

function taskData(delivery: Delivery): TaskEventData {
  return delivery.data as unknown as TaskEventData;
}

/** Each try of a delivery carries fresh addresses for its files. */
async function withAddresses(hub: Hub, delivery: Delivery, pieces: Pieces): Promise<Pieces> {
  const holders = [...pieces.chunks.map(({ artifact }) => artifact), ...(pieces.message ? [pieces.message] : [])];
  const withFiles = holders.filter(({ parts }) => mapAttached(parts, ({ id }) => id) !== parts);
  const state = withFiles.length > 0 && (await loadState(hub, delivery.subject_id));
  if (!state) return pieces;
  const addresser = addresserFor(hub, { kind: 'user', id: '', tenantId: delivery.tenant_id, scopes: ['read'] }, state);
  for (const holder of withFiles) holder.parts = mapAttached(holder.parts, addresser);
  return pieces;
}

/** Null when it is more than `maxBytes`. */
async function contentOf(hub: Hub, delivery: Delivery, firstSeq: number, maxBytes?: number): Promise<Pieces | null> {
  if (WITHOUT_CONTENT.test(delivery.type)) return { chunks: [] };
  const { attempt } = taskData(delivery);
  const pieces = await loadPieces(hub, delivery.subject_id, { attempt, firstSeq, lastSeq: delivery.seq }, maxBytes);
  return pieces && withAddresses(hub, delivery, pieces);
}

async function taskEventData(hub: Hub, delivery: Delivery): Promise<WebhookEvent['data']> {
  const {
    callback: _callback,
    duration_ms: _durationMs,
    outcome: _outcome,
    verdict: _verdict,
    sealed,
    selection,
    ...data
  } = taskData(delivery);
  const facts = { task_id: delivery.subject_id, event_id: delivery.seq, ...data };
  // The operator learns what happened, and tenants' content stays in the hub.
  if (sealed || delivery.tenant_id === OPERATOR_ID) return { ...facts, content_omitted: true };
  const completed = delivery.type === 'task.completed';
  const content = await contentOf(hub, delivery, completed ? 0 : delivery.seq, WEBHOOK_LIMITS.inlineContentBytes);
  if (!content) return { ...facts, content_omitted: true };
  const { message, chunks } = content;
  const said = message && { message: textOf(message.parts) };
  if (!completed) return { ...facts, ...said, ...(chunks[0] && { chunk: chunks[0] }) };
  return { ...facts, ...(chunks.length > 0 && said), output: storedOutput({ chunks, closing: message }, selection) };
}

/** What a webhook or a `callback_url` is sent. */
export async function webhookPayload(hub: Hub, delivery: Delivery): Promise<WebhookEvent> {
  const ofTask = delivery.subject_id.startsWith('task_');
  return {
    type: delivery.type as EventType,
    timestamp: delivery.created_at.toISOString(),
    data: ofTask ? await taskEventData(hub, delivery) : (delivery.data as WebhookEvent['data']),
  };
}

/** What a push config is sent. Null when the content has been erased. */
export async function pushPayload(hub: Hub, delivery: Delivery, config: PushConfig): Promise<object | null> {
  if (config.version === '0.3') {
    return withRecord(hub, config.task_id, (record) =>
      toLegacyTask(toWireTask(taskView(SYSTEM, addressed(hub, SYSTEM, record)))),
    );
  }
  const { message, chunks } = (await contentOf(hub, delivery, delivery.seq))!;
  const logged = { ...delivery, type: delivery.type as EventType, data: taskData(delivery), actor: '', audience: [] };
  return toStreamEvent({ ...eventView(logged, message), content: message, chunk: chunks[0] }, config.context_id);
}
