import { foldChunks, fromParts, type Message, textOf } from '@a2a-hub/contracts/content';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { Attempt, Subcontracts, Task, TaskEvent, TaskSummary } from '@a2a-hub/contracts/tasks';
import type { LoggedEvent } from '../../events/index.ts';
import { type Actor, isOperator } from '../../platform/actor.ts';
import { isoTime } from '../../platform/clock.ts';
import { notFound } from '../../platform/errors.ts';
import { feeOn } from '../../pricing/index.ts';
import { approvalView } from '../machine/approval.ts';
import { offerView } from '../machine/bargaining.ts';
import { wholeBudgetMicros } from '../machine/checks.ts';
import { scopedContextId } from '../machine/contexts.ts';
import type { TaskEventData } from '../machine/draft.ts';
import { storedOutput } from '../commands/output.ts';
import { ran, requested } from '../commands/parties.ts';
import { readChunk, readMessage, REQUEST_SEQ } from '../store/content.ts';
import type { TaskOutline, TaskRecord } from '../store/record.ts';
import { asJudging, checkView } from './check.ts';
import { settlementView } from './settlement.ts';
import type { AttemptRow, SettlementRow, TaskRow } from '../machine/state.ts';

/** Null when the actor sees the whole task; else the numbers of its own attempts, which are all that it sees. */
export function ownAttempts(actor: Actor, record: Pick<TaskRecord, 'task' | 'attempts'>): Set<number> | null {
  if (isOperator(actor) || requested(actor, record)) return null;
  const own = record.attempts.filter((attempt) => ran(actor, attempt));
  if (own.length === 0) throw notFound('task');
  return new Set(own.map((attempt) => attempt.number));
}

/** The most that the settlement can still pay the executor. */
export function maxPayoutMicros({ amount_micros, fee_micros }: SettlementRow): bigint {
  return amount_micros - fee_micros;
}

export function eventView(event: LoggedEvent<TaskEventData>, message: Message | undefined): TaskEvent {
  const { status, attempt, agent_id, error, settlement, approval, offer } = event.data;
  return {
    id: event.seq,
    type: event.type,
    task_id: event.subject_id,
    status,
    attempt,
    agent_id,
    created_at: isoTime(event.created_at),
    ...(message && event.seq !== REQUEST_SEQ && { message: textOf(message.parts) }),
    ...(error && { error }),
    ...(settlement && { settlement }),
    ...(approval && { approval }),
    ...(offer && { offer }),
  };
}

function attemptView(attempt: AttemptRow): Attempt {
  const model = attempt.price_model;
  return {
    attempt: attempt.number,
    agent_id: attempt.agent_id,
    status: attempt.status,
    pricing: { model, rate: model === 'offer' ? '0' : attempt.rate, currency: attempt.currency, ...attempt.unit_price },
    error: attempt.error,
    created_at: isoTime(attempt.created_at),
    started_at: attempt.started_at?.toISOString() ?? null,
    ended_at: attempt.ended_at?.toISOString() ?? null,
  };
}

function subcontractsView({ settlement, children }: TaskRecord): Subcontracts | null {
  if (children.count === 0) return null;
  const kept = settlement.status === 'settled' ? settlement.amount_micros - (settlement.refunded_micros ?? 0n) : 0n;
  const earned = kept - feeOn(kept, settlement.fee_bps);
  return {
    count: children.count,
    currency: settlement.currency,
    max_payout: formatAmount(maxPayoutMicros(settlement)),
    earned: formatAmount(earned),
    cost: formatAmount(children.cost_micros),
    margin: formatAmount(earned - children.cost_micros),
  };
}

/** What only a requester is told, and only where it applies. */
function placeView(task: TaskRow): Pick<Task, 'project_id' | 'batch_id' | 'batch_index' | 'approval'> | null {
  const { project_id, batch_id, batch_row, approval } = task;
  if (project_id === null && approval === null) return null;
  return {
    ...(project_id !== null && { project_id }),
    ...(batch_id !== null && { batch_id, batch_index: batch_row! }),
    ...(approval && { approval: approvalView(task) }),
  };
}

/** To an executor that was replaced, the task ended with its own attempt. */
function asReplaced({ check: _check, ...view }: Task, last: Attempt): Task {
  return {
    ...view,
    status: last.status === 'rejected' ? 'rejected' : 'failed',
    executor_id: last.agent_id,
    error: last.error,
    updated_at: last.ended_at ?? last.created_at,
    completed_at: last.ended_at,
    output: null,
    artifacts: [],
    status_message: null,
    lone_message: false,
    settlement: null,
    offer: null,
    acceptance_request: null,
    accept_by: null,
  };
}

/** The task as this actor may see it. Throws `not_found` for anyone who is no party to it. */
export function taskView(actor: Actor, record: TaskRecord): Task {
  const { task, settlement } = record;
  const own = ownAttempts(actor, record);
  const sees = (attempt: number): boolean => own?.has(attempt) ?? true;
  const messages = new Map(
    record.messages
      .filter((row) => row.seq === REQUEST_SEQ || sees(row.attempt))
      .map((row) => [row.seq, readMessage(row)]),
  );
  const chunks = record.chunks.map(readChunk);
  const statusMessage = messages.get(task.status_message_seq ?? 0) ?? null;
  const output = (): unknown =>
    storedOutput(
      { chunks, closing: statusMessage },
      record.events.findLast(({ data }) => data.selection)?.data.selection,
    );
  const attempts = record.attempts.filter((attempt) => sees(attempt.number)).map(attemptView);
  const view: Task = {
    task_id: task.id,
    type: task.type,
    status: task.status,
    input: fromParts(messages.get(REQUEST_SEQ)?.parts ?? []),
    output: settlement.output_sha256 === null ? null : output(),
    requester_id: task.requester_id,
    executor_id: task.executor_id,
    budget: { amount: formatAmount(own ? task.budget_micros : wholeBudgetMicros(task)), currency: task.currency },
    context_id: own ? scopedContextId(task) : task.context_id,
    parent_task_id: own ? null : task.parent_task_id,
    ...(!own && placeView(task)),
    status_message: statusMessage,
    lone_message: task.lone_message,
    messages: [...messages.values()],
    artifacts: foldChunks(chunks),
    attempts,
    events: record.events
      .filter(({ data }) => sees(data.attempt))
      .map((event) => eventView(event, messages.get(event.seq))),
    settlement: settlementView(settlement),
    subcontracts: isOperator(actor) || ran(actor, record.attempt) ? subcontractsView(record) : null,
    offer: task.offer && offerView(task.offer),
    acceptance: task.acceptance,
    acceptance_request: (task.acceptance_note ?? settlement.accept_by) === null ? null : { note: task.acceptance_note },
    accept_by: settlement.accept_by?.toISOString() ?? null,
    deadline: isoTime(task.deadline),
    error: task.error,
    ...(!own && task.callback_url !== null && { callback_url: task.callback_url }),
    on_behalf_of: task.on_behalf_of ?? undefined,
    metadata: task.metadata,
    created_at: isoTime(task.created_at),
    updated_at: isoTime(task.status_at),
    completed_at: task.completed_at?.toISOString() ?? null,
    erased_at: task.erased_at?.toISOString() ?? null,
  };
  if (task.check_state) view.check = checkView(actor, task, task.check_state, !own);
  if (task.judging && !own) return asJudging(actor, task, view);
  const last = attempts.at(-1);
  return last && last.attempt !== task.last_attempt ? asReplaced(view, last) : view;
}

export function summaryView(actor: Actor, outline: TaskOutline): TaskSummary {
  const task = { ...outline.task, check_terms: null };
  const whole = taskView(actor, { ...outline, task, messages: [], chunks: [], events: [] });
  const {
    input: _i,
    output: _o,
    status_message: _s,
    messages: _m,
    artifacts: _a,
    events: _e,
    metadata: _d,
    ...rest
  } = whole;
  return rest;
}
