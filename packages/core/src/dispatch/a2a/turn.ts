import { type Delivery, deliveryIn } from '@a2a-hub/a2a/market';
import { contentOf, statusOf, type StreamEvent, type TaskStatus, type WireMessage } from '@a2a-hub/a2a/wire';
import { type MessageContent, type Metadata, textOf } from '@a2a-hub/contracts/content';
import { canonicalJson, sha256Hex, storableText } from '../../platform/json.ts';
import { quoteAgent } from '../../tasks/quote-agent.ts';
import { invalidReply } from '../agent-fault.ts';
import type { Report } from '../connector.ts';

/** What one step knows of the agent's task, as its events come in. */
export interface Turn {
  taskId: string | null;
  /** The hub knows that the agent is at work on `taskId`. */
  accepted: boolean;
  hasArtifacts: boolean;
  delivery: Delivery;
  /** A message within the task, when nothing has followed it yet. */
  note?: WireMessage;
  /** Of the latest progress, which every poll would else repeat. */
  noteDigest?: string;
  /** How the turn ended: with a question or an outcome. */
  end?: Report;
}

export function newTurn(taskId: string | null, noteDigest?: string): Turn {
  return { taskId, accepted: false, hasArtifacts: false, delivery: {}, noteDigest };
}

/** Other tasks' ids are the agent's own, and mean nothing to the requester. */
export function said(message: WireMessage | undefined): MessageContent | undefined {
  return message?.parts.length ? contentOf({ ...message, referenceTaskIds: undefined }) : undefined;
}

function noteDelivery(turn: Turn, ...metadatas: (Metadata | undefined)[]): void {
  Object.assign(turn.delivery, deliveryIn(...metadatas));
}

export function completion(turn: Turn, message: MessageContent | undefined): Extract<Report, { kind: 'completed' }> {
  const { usage, acceptanceNote: note } = turn.delivery;
  return { kind: 'completed', message, usage, acceptanceNote: note && storableText(note) };
}

function accept(turn: Turn, upstreamTaskId: string | undefined, upstreamContextId: string | undefined): Report[] {
  if (turn.accepted) return [];
  const ids = `${upstreamTaskId} ${upstreamContextId}`;
  if (storableText(ids) !== ids) throw invalidReply('an id holds a NUL character or half of a surrogate pair.');
  turn.accepted = true;
  turn.taskId = upstreamTaskId ?? turn.taskId;
  return [{ kind: 'accepted', upstreamTaskId, upstreamContextId }];
}

function progress(turn: Turn, note: WireMessage | undefined): Report[] {
  const message = said(note);
  if (!message) return [];
  const digest = sha256Hex(canonicalJson(message));
  if (digest === turn.noteDigest) return [];
  turn.noteDigest = digest;
  return [{ kind: 'progress', message }];
}

function endOf(turn: Turn, { state, message: given }: TaskStatus): Report | undefined {
  const message = said(given);
  const reason = (fallback: string): string => quoteAgent(message && textOf(message.parts), fallback);
  const status = statusOf(state);
  switch (status) {
    case 'completed':
      return completion(turn, message);
    case 'input_required':
      return { kind: status, message: message ?? { parts: [{ text: 'The agent needs more input.' }] } };
    case 'auth_required':
      return { kind: status, message: message ?? { parts: [{ text: 'The agent needs authorisation.' }] } };
    case 'rejected':
      return { kind: status, code: 'agent_rejected', reason: reason('The agent rejected the task.') };
    case 'failed':
      return { kind: status, code: 'agent_failed', reason: reason('The agent failed the task.') };
    case 'canceled':
      return { kind: 'failed', code: 'agent_canceled', reason: reason('The agent canceled the task.') };
    default:
      return undefined;
  }
}

function readStatus(turn: Turn, status: TaskStatus): Report[] {
  turn.end = endOf(turn, status);
  return turn.end ? [] : progress(turn, status.message);
}

function readMessage(turn: Turn, message: WireMessage): Report[] {
  noteDelivery(turn, message.metadata);
  if (turn.taskId !== null) {
    turn.note = message;
    return [];
  }
  turn.end = { lone: true, ...completion(turn, said(message)) };
  return accept(turn, undefined, message.contextId);
}

function readTaskEvent(turn: Turn, event: Exclude<StreamEvent, { message: WireMessage }>): Report[] {
  if ('artifactUpdate' in event) {
    const { taskId, contextId, artifact, append, lastChunk, metadata } = event.artifactUpdate;
    noteDelivery(turn, artifact.metadata, metadata);
    turn.hasArtifacts = true;
    return [...accept(turn, taskId, contextId), { kind: 'chunk', chunk: { artifact, append, lastChunk } }];
  }
  if ('statusUpdate' in event) {
    const { taskId, contextId, status, metadata } = event.statusUpdate;
    noteDelivery(turn, status.message?.metadata, metadata);
    return [...accept(turn, taskId, contextId), ...readStatus(turn, status)];
  }
  const { id, contextId, status, artifacts = [], metadata } = event.task;
  for (const artifact of artifacts) noteDelivery(turn, artifact.metadata);
  noteDelivery(turn, status.message?.metadata, metadata);
  const reports = [...accept(turn, id, contextId), ...readStatus(turn, status)];
  // What a failed task left behind is not passed on: output that the requester has seen rules out another agent.
  if (artifacts.length === 0 || (turn.end && 'reason' in turn.end)) return reports;
  turn.hasArtifacts = true;
  return [...reports, { kind: 'snapshot', artifacts }];
}

/**
 * The reports for one event, but for the turn's end, which is left in `turn.end`. A message within a task is kept
 * in `turn.note`: it is progress if more follows, and else the agent's answer.
 */
export function readEvent(turn: Turn, event: StreamEvent): Report[] {
  const earlier = progress(turn, turn.note);
  turn.note = undefined;
  return [...earlier, ...('message' in event ? readMessage(turn, event.message) : readTaskEvent(turn, event))];
}
