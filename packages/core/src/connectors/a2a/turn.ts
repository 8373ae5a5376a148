import { type Delivery, deliveryIn } from '@a2a-hub/a2a/market';
import { surelyAnswers } from '@a2a-hub/a2a/replies/answer';
import { type AgentEvent, UNNAMED } from '@a2a-hub/a2a/replies/events';
import { questionIn } from '@a2a-hub/a2a/replies/interrupts';
import { isBlank, markerIn } from '@a2a-hub/a2a/replies/markers';
import { inWords } from '@a2a-hub/a2a/replies/questions';
import { loneMessageOf, said } from '@a2a-hub/a2a/replies/speech';
import { type ArtifactUpdate, statusOf, type TaskStatus, type WireMessage, type WireTask } from '@a2a-hub/a2a/wire';
import { type MessageContent, type Metadata, type Part, textOf } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { CallFailure } from '../../platform/http.ts';
import { canonicalJson, sha256Hex, storableText } from '../../platform/json.ts';
import { failureReason } from '../../tasks/index.ts';
import { invalidReply } from '../agent-fault.ts';
import type { Report } from '../connector.ts';

/** What one step knows of the agent's task, as its events come in. */
export interface Turn {
  taskId: string | null;
  /** The hub knows that the agent is at work on `taskId`. */
  accepted: boolean;
  /** The message that this step sent. */
  sent?: Pick<WireMessage, 'messageId' | 'contextId'>;
  /** Set when an artifact holds an answer: `closed` once its last chunk has come. */
  answer?: 'open' | 'closed' | undefined;
  /** The ids of artifacts that hold no answer, whatever is appended to them. */
  asides: Set<string>;
  /** The parts of the latest artifact, which may carry a question. */
  latestParts: Part[];
  delivery: Delivery;
  /** The messages since the last event of a task. With no task, they are the answer. */
  loose: WireMessage[];
  /** The stream's messages and notes. Null once part of them was missed, or they are too many to keep. */
  streamed: WireMessage[] | null;
  keptCharacters: number;
  /** Of the latest progress, which every poll would else repeat. */
  noteDigest?: string;
  /** The latest event was marked as the last one. */
  final: boolean;
  /** The task as it was last shown, if that was at the turn's end. */
  stored?: WireTask | undefined;
  /** The message of the status that ended the turn. */
  lastStatus?: WireMessage | undefined;
  /** How the turn ended: with a question or an outcome. */
  end?: Report | undefined;
}

/** What a kept message costs beyond its content. */
const MESSAGE_CHARACTERS = 40;
/** A text of this length that the next one starts with is the answer so far, and no token. */
const CUMULATIVE_CHARACTERS = 64;

export function newTurn(taskId: string | null, noteDigest?: string): Turn {
  return {
    taskId,
    accepted: false,
    asides: new Set(),
    latestParts: [],
    delivery: {},
    loose: [],
    streamed: [],
    keptCharacters: 0,
    final: false,
    noteDigest,
  };
}

function noteDelivery(turn: Turn, ...metadatas: (Metadata | undefined)[]): void {
  Object.assign(turn.delivery, deliveryIn(...metadatas));
}

export function completion(turn: Turn, message: MessageContent | undefined): Extract<Report, { kind: 'completed' }> {
  const { usage, acceptanceNote: note } = turn.delivery;
  return { kind: 'completed', message, usage, acceptanceNote: note && storableText(note) };
}

/** An agent that names no context is taken to keep the one that it was sent. */
export function accept(turn: Turn, taskId: string | undefined, contextId: string | undefined): Report[] {
  if (turn.accepted) return [];
  const ids = `${taskId} ${contextId}`;
  if (storableText(ids) !== ids) throw invalidReply(say('reply_id_unstorable'));
  const upstreamTaskId = taskId === UNNAMED ? undefined : taskId;
  turn.accepted = true;
  turn.taskId = upstreamTaskId ?? turn.taskId;
  return [{ kind: 'accepted', upstreamTaskId, upstreamContextId: contextId ?? turn.sent?.contextId }];
}

function sizeOf({ parts, metadata }: WireMessage): number {
  return MESSAGE_CHARACTERS + JSON.stringify([parts, metadata]).length;
}

/** Keeps a message for the case that the answer is in no artifact. */
function keep(turn: Turn, message: WireMessage): void {
  const { streamed } = turn;
  if (!streamed) return;
  const last = streamed.at(-1);
  const soFar = last?.parts.length === 1 ? (last.parts[0]?.text ?? '') : '';
  const grown = soFar.length >= CUMULATIVE_CHARACTERS && message.parts[0]?.text?.startsWith(soFar);
  if (last && grown && message.parts[0]?.text !== soFar) turn.keptCharacters -= sizeOf(streamed.pop()!);
  streamed.push(message);
  turn.keptCharacters += sizeOf(message);
  if (turn.keptCharacters > LIMITS.bodyBytes) turn.streamed = null;
}

function progress(turn: Turn, note: WireMessage | undefined): Report[] {
  const message = said(note);
  if (!message) return [];
  const digest = sha256Hex(canonicalJson(message));
  if (digest === turn.noteDigest) return [];
  turn.noteDigest = digest;
  return [{ kind: 'progress', message }];
}

function question(turn: Turn, message: MessageContent | undefined, fallback: string): MessageContent {
  if (message?.parts.some((part) => !isBlank(part))) return { ...message, parts: inWords(message.parts) };
  const parts = questionIn(turn.latestParts);
  return { parts: parts.length > 0 ? parts : [{ text: fallback }] };
}

/** The agent's own words are the offer's note, unless it gave one. */
function offerOf(turn: Turn, message: MessageContent | undefined): Report | undefined {
  const { offer } = turn.delivery;
  if (!offer) return undefined;
  const words = message && textOf(message.parts).trim();
  return {
    kind: 'offer',
    terms: { ...offer, note: offer.note ?? words },
    question: question(turn, message, 'The agent needs more input.'),
  };
}

function endOf(turn: Turn, { state, message: given }: TaskStatus): Report | undefined {
  const message = said(given);
  const reason = (fallback: Said): Said => failureReason(message && textOf(message.parts), fallback);
  const status = statusOf(state);
  switch (status) {
    case 'completed':
      return completion(turn, message);
    case 'input_required':
      return (
        offerOf(turn, message) ?? { kind: status, message: question(turn, message, 'The agent needs more input.') }
      );
    case 'auth_required':
      return { kind: status, message: question(turn, message, 'The agent needs authorisation.') };
    case 'rejected':
      return { kind: status, code: 'agent_rejected', reason: reason(say('agent_rejected')) };
    case 'failed':
      return { kind: status, code: 'agent_failed', reason: reason(say('agent_failed')) };
    case 'canceled':
      return { kind: 'failed', code: 'agent_canceled', reason: reason(say('agent_canceled')) };
    default:
      return undefined;
  }
}

/** The requester's own message, shown back. */
function isEcho(turn: Turn, { role, messageId }: WireMessage): boolean {
  return role === 'ROLE_USER' && (turn.taskId !== null || messageId === turn.sent?.messageId);
}

/** The event's marker, if it has one, as metadata for what the event carries. */
function marked(own: Metadata | undefined, ofEvent: Metadata | undefined): { metadata?: Metadata } {
  const marker = markerIn(ofEvent);
  return marker ? { metadata: { [marker.key]: ofEvent?.[marker.key], ...own } } : {};
}

function readStatus(turn: Turn, status: TaskStatus, metadata?: Metadata): Report[] {
  const end = endOf(turn, status);
  if (end) {
    // The status that is shown again after the end may say less than the first.
    const again = turn.end?.kind === end.kind && !status.message;
    if (!again) Object.assign(turn, { end, lastStatus: status.message });
    return [];
  }
  const { message } = status;
  if (message && isEcho(turn, message)) return [];
  const marks = marked(message?.metadata, metadata);
  if (message ?? marks.metadata) keep(turn, { messageId: '', parts: [], ...message, ...marks, role: 'ROLE_AGENT' });
  return progress(turn, message && { ...message, ...marks });
}

function readArtifact(turn: Turn, { artifact: given, append, lastChunk, metadata }: ArtifactUpdate): Report {
  const marks = marked(undefined, metadata).metadata;
  const artifact = marks
    ? { ...given, parts: given.parts.map((part) => ({ ...part, metadata: { ...marks, ...part.metadata } })) }
    : given;
  // An appended chunk leaves out the name and the markers that its artifact began with.
  if (!append && !surelyAnswers({ ...artifact, parts: [{ text: '.' }] })) turn.asides.add(artifact.artifactId);
  if (!turn.asides.has(artifact.artifactId) && surelyAnswers(artifact)) turn.answer = 'open';
  if (turn.answer && lastChunk) turn.answer = 'closed';
  turn.latestParts = artifact.parts;
  return { kind: 'chunk', chunk: { artifact, append, lastChunk } };
}

function readTask(turn: Turn, task: WireTask): Report[] {
  const { id, contextId, status, artifacts = [], metadata } = task;
  for (const artifact of artifacts) noteDelivery(turn, artifact.metadata);
  noteDelivery(turn, status.message?.metadata, metadata);
  turn.latestParts = artifacts.at(-1)?.parts ?? turn.latestParts;
  const reports = [...accept(turn, id, contextId), ...readStatus(turn, status)];
  turn.stored = turn.end && task;
  // What a failed task left behind is not passed on: output that the requester has seen rules out another agent.
  if (artifacts.length === 0 || (turn.end && 'reason' in turn.end)) return reports;
  if (artifacts.some(surelyAnswers)) turn.answer ??= 'open';
  return [...reports, { kind: 'snapshot', artifacts }];
}

function readTaskEvent(turn: Turn, event: Exclude<AgentEvent, { message: WireMessage }>): Report[] {
  if ('task' in event) return readTask(turn, event.task);
  if ('artifactUpdate' in event) {
    const { taskId, contextId, artifact, metadata } = event.artifactUpdate;
    noteDelivery(turn, artifact.metadata, metadata);
    return [...accept(turn, taskId, contextId), readArtifact(turn, event.artifactUpdate)];
  }
  const { taskId, contextId, status, metadata } = event.statusUpdate;
  noteDelivery(turn, status.message?.metadata, metadata);
  return [...accept(turn, taskId, contextId), ...readStatus(turn, status, metadata)];
}

/**
 * The reports for one event, but for the turn's end, which is left in `turn.end`. A message is kept in `turn.loose`:
 * it is progress if its task goes on, and else all or part of the answer.
 */
export function readEvent(turn: Turn, event: AgentEvent): Report[] {
  if ('message' in event && isEcho(turn, event.message)) return [];
  turn.final = event.final === true;
  const earlier = turn.accepted || !('message' in event) ? progress(turn, turn.loose.at(-1)) : [];
  if (!('message' in event)) {
    turn.loose = [];
    return [...earlier, ...readTaskEvent(turn, event)];
  }
  const message = { ...event.message, role: 'ROLE_AGENT' as const };
  noteDelivery(turn, message.metadata);
  keep(turn, message);
  if (!turn.accepted && !turn.streamed) throw new CallFailure('too_large', say('messages_too_long'));
  // Two are enough to tell one message from many.
  turn.loose = [...turn.loose.slice(-1), message];
  return earlier;
}

/** Ends a turn in which the agent sent messages and showed no task. */
export function endWithMessages(turn: Turn): Report[] {
  const message = loneMessageOf(turn.streamed ?? turn.loose);
  const offer = turn.taskId === null ? offerOf(turn, message) : undefined;
  turn.end = offer ?? { lone: turn.taskId === null, ...completion(turn, message) };
  return accept(turn, undefined, turn.loose.findLast(({ contextId }) => contextId)?.contextId);
}
