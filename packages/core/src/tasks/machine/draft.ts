import type { Selection } from '@a2a-hub/a2a/replies/selection';
import type { ArtifactChunk, MessageContent } from '@a2a-hub/contracts/content';
import type { EventType } from '@a2a-hub/contracts/events';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { hasEnded, type TaskEvent, type TaskStatus } from '@a2a-hub/contracts/tasks';
import type { AuditRow, LoggedEvent, ScheduledJob } from '../../events/index.ts';
import type { HoldMove } from '../../ledger/index.ts';
import { type Actor, actorLabel } from '../../platform/actor.ts';
import type { Reservation } from '../../platform/reservations.ts';
import type { CounterMove } from '../../platform/counters.ts';
import { HubError } from '../../platform/errors.ts';
import type { WorkOutcome } from './outcomes.ts';
import type { AttemptRow, ChunkRow, MessageRow, TaskState } from './state.ts';
import { TEND_JOB } from './timers.ts';

export interface TaskEventData extends Pick<
  TaskEvent,
  'status' | 'attempt' | 'agent_id' | 'error' | 'settlement' | 'approval' | 'offer'
> {
  /** The task has a `callback_url`. */
  callback?: true;
  /** How long the attempt that this event ends had been running. */
  duration_ms?: number;
  /** On the event that ends the task: which of its content is the output, unless all of it is. */
  selection?: Selection;
  /** On the event that ends an agent's work. */
  outcome?: WorkOutcome;
  /** On that event too, when the work was checked. */
  verdict?: 'passed' | 'failed';
  /** The task's content is not for its requester. */
  sealed?: true;
}

export type TaskEventType = Extract<EventType, `task.${string}` | `settlement.${string}`>;

export interface TaskLogEvent extends LoggedEvent<TaskEventData> {
  type: TaskEventType;
}

/**
 * One change to one task. The transitions in `work.ts`, `settlement.ts` and `disputes.ts` fill it in without reading or
 * writing anything, and `commit.ts` writes it whole or not at all.
 */
export interface Draft extends TaskState {
  /** Null for a new task. */
  readonly before: TaskState | null;
  readonly actor: Actor;
  readonly now: Date;
  /** Attempts that this change ended and replaced. */
  replaced: AttemptRow[];
  messages: MessageRow[];
  chunks: ChunkRow[];
  events: TaskLogEvent[];
  holds: HoldMove[];
  counters: CounterMove[];
  reservations: Reservation[];
  jobs: ScheduledJob[];
  audit: AuditRow[];
  /** What to tell the caller when the counter or the reservation of that key refuses the change. */
  refusals: Map<string, () => Error>;
  /** A new task that is written in the same commit. */
  companion?: Draft;
}

export function draftOf(state: TaskState, actor: Actor, now: Date): Draft {
  return {
    task: { ...state.task, version: state.task.version + 1 },
    attempt: { ...state.attempt },
    settlement: { ...state.settlement },
    before: state.task.version === 0 ? null : state,
    actor,
    now,
    replaced: [],
    messages: [],
    chunks: [],
    events: [],
    holds: [],
    counters: [],
    reservations: [],
    jobs: [],
    audit: [],
    refusals: new Map(),
  };
}

export function stateOf({ task, attempt, settlement }: TaskState): TaskState {
  return { task, attempt, settlement };
}

export function invalidState(detail: Said | string): HubError {
  return new HubError('invalid_state', detail);
}

/** Returns the event's number, which also keys the content that it adds. */
export function addEvent(draft: Draft, type: TaskEventType, data: Partial<TaskEventData> = {}): number {
  const { task, attempt } = draft;
  draft.events.push({
    subject_id: task.id,
    seq: ++task.last_seq,
    type,
    data: {
      status: task.status,
      attempt: attempt.number,
      agent_id: attempt.agent_id,
      ...(task.callback_url !== null && { callback: true }),
      ...(task.judging === 'sealed' && { sealed: true }),
      ...data,
    },
    actor: actorLabel(draft.actor),
    audience: [...new Set([task.requester_id, attempt.agent_tenant_id])],
    created_at: draft.now,
  });
  return task.last_seq;
}

export function setStatus({ task, now, jobs }: Draft, status: TaskStatus): void {
  // The checked task waits for its judge.
  if (task.judging && status !== 'working') {
    jobs.push({ kind: TEND_JOB, subject_id: task.parent_task_id!, tenant_id: task.requester_id, due_at: now });
  }
  // Whatever replaces an offer, or answers it, also ends the wait for its approval.
  if (task.approval?.accepted && status !== 'auth_required' && !hasEnded(status)) {
    task.approval = { status: 'canceled', micros: task.approval.micros };
  }
  task.status = status;
  task.status_at = now;
  task.status_message_seq = null;
}

/** Counts content against the task's limits. The request is bounded by the limit on a body instead. */
function store({ task }: Draft, seq: number, value: unknown): string {
  const content = JSON.stringify(value);
  if (seq === 1) return content;
  task.content_bytes += Buffer.byteLength(content);
  if (task.content_bytes > LIMITS.contentBytesPerTask) {
    const mebibytes = LIMITS.contentBytesPerTask / 2 ** 20;
    throw new HubError('too_large', say('task_too_large', { mib: mebibytes }));
  }
  return content;
}

/** Called for what a party can repeat at will, so that there is always room to end the task. */
export function requireRoomForEvent({ task }: Draft, spare = 0): void {
  if (task.last_seq < LIMITS.eventsPerTask + spare) return;
  throw new HubError('too_large', say('too_many_events', { limit: LIMITS.eventsPerTask }));
}

export function addMessage(draft: Draft, seq: number, role: 'user' | 'agent', message: MessageContent): void {
  const { task, attempt } = draft;
  const content = store(draft, seq, { ...message, messageId: message.messageId ?? `msg_${task.id.slice(5)}_${seq}` });
  draft.messages.push({ seq, attempt: attempt.number, role, content });
  if (role === 'agent') task.status_message_seq = seq;
}

export function addChunk(draft: Draft, seq: number, chunk: ArtifactChunk): void {
  draft.chunks.push({ seq, attempt: draft.attempt.number, content: store(draft, seq, chunk) });
}

/**
 * Stores output that its requester may not see yet. Its attempt and its number are negative, so that no view, stream
 * or webhook finds it. The number falls with each chunk.
 */
export function withholdChunk(draft: Draft, chunk: ArtifactChunk): void {
  const { task, attempt } = draft;
  const content = store(draft, 0, chunk);
  draft.chunks.push({ seq: -task.content_bytes, attempt: -attempt.number, content });
}

/** Stores parts, with whatever belongs to them, where no reader of the task finds it, and returns the number to load it by. */
export function setAside(draft: Draft, value: Pick<MessageContent, 'parts'>): number {
  const content = store(draft, 0, value);
  const seq = -draft.task.content_bytes;
  draft.chunks.push({ seq, attempt: 0, content });
  return seq;
}
