import { fromParts, type MessageContent } from '@a2a-hub/contracts/content';
import type { MandateRecord } from '@a2a-hub/contracts/mandates';
import { type Actor, actorLabel, keyIdOf } from '../../platform/actor.ts';
import { newId } from '../../platform/ids.ts';
import { fundOrAsk, NO_TENANT } from './approval.ts';
import { attemptOn, type Offer } from './attempts.ts';
import { ownContextId } from './contexts.ts';
import { addEvent, addMessage, type Draft, draftOf } from './draft.ts';
import { measure } from './measure.ts';
import type { SettlementRow, TaskRow } from './state.ts';

type RequestedField =
  | 'requester_id'
  | 'type'
  | 'budget_micros'
  | 'currency'
  | 'acceptance'
  | 'matching'
  | 'parent_task_id'
  | 'parent_assignment'
  | 'deadline'
  | 'callback_url'
  | 'metadata'
  | 'on_behalf_of'
  | 'output_modes'
  | 'extensions';

export interface NewTask {
  fields: Pick<TaskRow, RequestedField> &
    Partial<
      Pick<TaskRow, 'project_id' | 'batch_id' | 'batch_row' | 'approval' | 'judging' | 'queue_until' | 'accept_offers'>
    >;
  contextId: string | undefined;
  message: MessageContent;
  mandate: MandateRecord | null;
}

export function ownSettlementId({ id }: Pick<TaskRow, 'id'>): string {
  return `stl_${id.slice('task_'.length)}`;
}

/** The change that makes a task, with its first attempt, its settlement and its hold. */
export function openTask(actor: Actor, now: Date, request: NewTask, offer: Offer): Draft {
  const { fields, message } = request;
  const input = measure(fromParts(message.parts));
  const id = newId('task');
  const task: TaskRow = {
    id,
    version: 0,
    key_id: keyIdOf(actor),
    actor: actorLabel(actor),
    executor_id: offer.listing.id,
    executor_tenant_id: offer.ask ? NO_TENANT : offer.listing.tenantId,
    context_id: request.contextId ?? ownContextId({ id, requester_id: fields.requester_id }),
    status: 'submitted',
    status_at: now,
    status_message_seq: null,
    last_attempt: 1,
    last_seq: 0,
    input_bytes: input.bytes,
    content_bytes: 0,
    heard: false,
    asked: false,
    lone_message: false,
    acceptance_note: null,
    check_terms: null,
    check_state: null,
    judging: null,
    queue_until: null,
    accept_offers: null,
    offer: null,
    error: null,
    created_at: now,
    completed_at: null,
    erased_at: null,
    traceparent: null,
    credentials: null,
    ending_version: null,
    ending_until: null,
    project_id: null,
    batch_id: null,
    batch_row: null,
    approval: null,
    ...fields,
  };
  const place = { number: 1, assignment: 1, message_id: upstreamMessageId(message, task.id) };
  const attempt = attemptOn(task, offer, place, now);
  const settlement: SettlementRow = {
    id: ownSettlementId(task),
    task_id: task.id,
    subscription_id: null,
    payer_id: task.requester_id,
    payee_id: attempt.agent_tenant_id,
    key_id: task.key_id,
    agent_id: attempt.agent_id,
    status: 'held',
    currency: attempt.currency,
    amount_micros: 0n,
    fee_micros: 0n,
    fee_bps: attempt.fee_bps,
    hold_id: null,
    counter_keys: [],
    usage: null,
    agreed_micros: null,
    trial: null,
    refunded_micros: null,
    dispute: null,
    mandate: request.mandate,
    // Whoever can guess a content can confirm it by its hash.
    input_sha256: task.judging === 'sealed' ? null : input.sha256,
    output_sha256: null,
    accept_by: null,
    locked_out: null,
    created_at: now,
    settled_at: null,
  };
  const draft = draftOf({ task, attempt, settlement }, actor, now);
  addMessage(draft, addEvent(draft, 'task.submitted'), 'user', message);
  fundOrAsk(draft, offer);
  return draft;
}

/** The caller's id followed by the task's, so that the ids of two tenants never meet at an agent. */
export function upstreamMessageId({ messageId }: MessageContent, taskId: string): string {
  return `${messageId ?? 'msg'}-${taskId}`;
}
