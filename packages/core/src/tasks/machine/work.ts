import { isBlank, markedAside } from '@a2a-hub/a2a/replies/markers';
import { type ArtifactChunk, fromParts, type MessageContent } from '@a2a-hub/contracts/content';
import { say } from '@a2a-hub/contracts/reasons';
import { needsRequester, type TaskError } from '@a2a-hub/contracts/tasks';
import { HubError } from '../../platform/errors.ts';
import { awaitsApproval } from './approval.ts';
import { endAttempt, startAttempt, tellAgentToStop } from './attempts.ts';
import { closeCheck, isGuaranteed, refuseWhileChecked, shownError } from './checks.ts';
import { disputeFailedCheck } from './disputes.ts';
import {
  addChunk,
  addEvent,
  addMessage,
  type Draft,
  invalidState,
  requireRoomForEvent,
  setStatus,
  type TaskEventData,
  withholdChunk,
} from './draft.ts';
import { measure } from './measure.ts';
import { outcomeOf } from './outcomes.ts';
import { charge, type Received, refund, settlementSummary } from './settlement.ts';
import type { TaskState } from './state.ts';
import { useTrial } from './trials.ts';

/** A task that has used up its events can still deliver this many whole artifacts. */
const SPARE_ARTIFACTS = 100;

export function requireOpen({ task }: TaskState): void {
  if (task.completed_at) throw invalidState(say('task_ended', { status: task.status }));
}

/** Any word from the agent shows that it has the task, even one that the hub was about to send again. */
export function hearFromAgent(draft: Draft): void {
  requireOpen(draft);
  refuseWhileChecked(draft);
  startAttempt(draft, { capped: false });
}

export function hasOpenOffer({ task }: Pick<TaskState, 'task'>): boolean {
  return task.offer?.status === 'open';
}

export function lapseOffer({ task }: Draft): void {
  if (task.offer?.status === 'open') task.offer = { ...task.offer, status: 'lapsed' };
}

/** For a task whose agent went on by itself, as it may once it is authorised. An offer stays open meanwhile. */
export function resumeWork(draft: Draft): void {
  if (draft.task.status === 'working' || hasOpenOffer(draft)) return;
  setStatus(draft, 'working');
  addEvent(draft, 'task.working');
}

export function noteProgress(draft: Draft, message: MessageContent): void {
  hearFromAgent(draft);
  requireRoomForEvent(draft);
  resumeWork(draft);
  // A note can quote a try that will fail.
  if (isGuaranteed(draft.task.check_state)) return;
  const offerSeq = hasOpenOffer(draft) && draft.task.status_message_seq;
  addMessage(draft, addEvent(draft, 'task.progress'), 'agent', message);
  if (offerSeq) draft.task.status_message_seq = offerSeq;
}

export function appendOutput(draft: Draft, chunk: ArtifactChunk): void {
  hearFromAgent(draft);
  resumeWork(draft);
  if (!draft.attempt.withholds_output) return showOutput(draft, chunk);
  withholdChunk(draft, chunk);
  draft.attempt.has_output = true;
}

export function showOutput(draft: Draft, chunk: ArtifactChunk): void {
  requireRoomForEvent(draft, chunk.lastChunk && !chunk.append ? SPARE_ARTIFACTS : 0);
  addChunk(draft, addEvent(draft, 'task.artifact'), chunk);
  draft.attempt.has_output = true;
  const showsAnswer = chunk.artifact.parts.some(
    (part) => !isBlank(part) && !markedAside(part, chunk.artifact.metadata),
  );
  draft.task.heard ||= showsAnswer;
  if (showsAnswer) useTrial(draft);
}

export function ask(draft: Draft, status: 'input_required' | 'auth_required', question: MessageContent): void {
  hearFromAgent(draft);
  requireRoomForEvent(draft);
  lapseOffer(draft);
  setStatus(draft, status);
  addMessage(draft, addEvent(draft, `task.${status}`), 'agent', question);
  draft.task.heard = true;
  draft.task.asked = true;
}

export function answer(draft: Draft, message: MessageContent): void {
  const { task } = draft;
  requireOpen(draft);
  if (awaitsApproval(task)) throw invalidState(say('approval_pending'));
  if (!needsRequester(task.status)) throw invalidState(say('no_question_open'));
  if (hasOpenOffer(draft)) throw new HubError('offer_open', say('offer_open', { task: task.id }));
  passOnAnswer(draft, message);
}

/** Gives the agent a message from the requester's side, and lets it go on. */
export function passOnAnswer(draft: Draft, message: MessageContent, data?: Partial<TaskEventData>): void {
  const { task, attempt } = draft;
  setStatus(draft, 'working');
  const seq = addEvent(draft, 'task.input_received', data);
  addMessage(draft, seq, 'user', message);
  task.input_bytes += measure(fromParts(message.parts)).bytes;
  attempt.answer_seq = seq;
  if (!attempt.pull && !attempt.lease_id) attempt.due_at = draft.now;
}

/** `received` is what there is to charge for. With none, the hold is refunded. */
function end(
  draft: Draft,
  status: 'completed' | 'failed' | 'rejected' | 'canceled',
  outcome: { error: TaskError | null; received: Received | null; message?: MessageContent | undefined },
): void {
  const { task, events } = draft;
  const { received, message } = outcome;
  requireOpen(draft);
  const error = outcome.error && shownError(draft, outcome.error);
  const verdict = outcomeOf(draft, status, error, draft.now);
  if (task.check_state) closeCheck(draft);
  setStatus(draft, status);
  lapseOffer(draft);
  task.completed_at = draft.now;
  task.error = error;
  task.credentials = null;
  const seq = addEvent(draft, `task.${status}`, { ...endAttempt(draft, status, error), ...verdict });
  const event = events.at(-1);
  if (event && received?.selection) event.data.selection = received.selection;
  if (message) addMessage(draft, seq, 'agent', message);
  if (received) charge(draft, received);
  else refund(draft);
  if (task.check_state) disputeFailedCheck(draft);
  // An A2A stream closes with this event, so it also says what became of the money.
  if (event) event.data.settlement = settlementSummary(draft);
}

/** Output that has passed the agent's schema. */
export interface Delivery extends Received {
  /** The agent's closing words, or its whole answer when it gave no artifact. */
  message?: MessageContent | undefined;
  lone?: boolean | undefined;
  acceptanceNote?: string | null | undefined;
}

export function complete(draft: Draft, delivery: Delivery): void {
  hearFromAgent(draft);
  draft.task.lone_message = delivery.lone ?? false;
  draft.task.acceptance_note = delivery.acceptanceNote ?? null;
  end(draft, 'completed', { error: null, received: delivery, message: delivery.message });
}

export function fail(draft: Draft, status: 'failed' | 'rejected', error: TaskError): void {
  end(draft, status, { error, received: null });
}

export function expire(draft: Draft): void {
  tellAgentToStop(draft, draft.attempt);
  const said = say(awaitsApproval(draft.task) ? 'approval_expired' : 'deadline_passed');
  fail(draft, 'failed', { code: 'deadline_exceeded', ...said });
}

/** `partial` is the output that the requester has received so far, if any. It is charged, subject to acceptance. */
export function cancel(draft: Draft, partial: Delivery | null, error: TaskError | null = null): void {
  tellAgentToStop(draft, draft.attempt);
  end(draft, 'canceled', { error, received: partial, message: partial?.message });
}
