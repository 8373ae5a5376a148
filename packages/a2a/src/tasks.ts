/** The hub's tasks and events as an A2A client sees them. */
import { isDeepStrictEqual } from 'node:util';
import { fromParts, type Message, type Metadata } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { hasEnded, type Task, type TaskError, type TaskEvent } from '@a2a-hub/contracts/tasks';
import { MARKET_EXTENSION } from './market.ts';
import { type SendResult, stateOf, type StreamEvent, toWireMessage, type WireTask } from './wire.ts';

export interface TaskShape {
  /** The newest messages to show. All of them when left out. */
  historyLength?: number;
  includeArtifacts?: boolean;
}

/** The output, where a client could not tell it from the content by joining its text. */
function pickedOutput({ output, artifacts, status_message }: Task): Metadata {
  if (output === null) return {};
  const parts = artifacts.length > 0 ? artifacts.flatMap((artifact) => artifact.parts) : (status_message?.parts ?? []);
  const characters = parts.reduce((sum, { text }) => sum + (text?.length ?? NaN), 0);
  if (typeof output === 'string' ? output.length === characters : isDeepStrictEqual(output, fromParts(parts)))
    return {};
  return Buffer.byteLength(JSON.stringify(output)) <= LIMITS.metadataBytes ? { output } : {};
}

function marketTerms(task: Task, withOutput = true): Metadata {
  return {
    task_id: task.task_id,
    agent_id: task.executor_id,
    type: task.type,
    budget: task.budget,
    acceptance: task.acceptance,
    deadline: task.deadline,
    settlement: task.settlement,
    ...(task.project_id && { project_id: task.project_id }),
    ...(task.approval && { approval: task.approval }),
    ...(task.check && { check: task.check }),
    ...(task.offer && { offer: task.offer }),
    ...(task.error && { error: task.error }),
    ...(withOutput && pickedOutput(task)),
  };
}

/** A client that knows nothing of the extension still learns why its task failed. */
function explanation(taskId: string, error: TaskError | null | undefined): Message | undefined {
  return error ? { messageId: `${taskId}-error`, role: 'agent', parts: [{ text: error.message }] } : undefined;
}

export function toWireTask(
  task: Task,
  { historyLength = Infinity, includeArtifacts = true }: TaskShape = {},
): WireTask {
  const ids = { taskId: task.task_id, contextId: task.context_id };
  const said = task.status_message ?? explanation(task.task_id, task.error);
  return {
    id: task.task_id,
    contextId: task.context_id,
    status: { state: stateOf(task.status), message: said && toWireMessage(said, ids), timestamp: task.updated_at },
    artifacts: includeArtifacts ? task.artifacts : undefined,
    history:
      historyLength > 0 ? task.messages.slice(-historyLength).map((message) => toWireMessage(message, ids)) : undefined,
    metadata: { ...task.metadata, [MARKET_EXTENSION]: marketTerms(task, includeArtifacts) },
  };
}

/** An agent's lone message stays one. It names no task, so that a client's next message starts a new one. */
export function toSendResult(task: Task, shape?: TaskShape): SendResult {
  if (!task.lone_message || !task.status_message) return { task: toWireTask(task, shape) };
  const metadata = { ...task.status_message.metadata, [MARKET_EXTENSION]: marketTerms(task) };
  return {
    message: toWireMessage(Object.assign({}, task.status_message, { metadata }), { contextId: task.context_id }),
  };
}

/** Takes an event with its content. Null for one that A2A has no word for, such as a review or a movement of money. */
export function toStreamEvent(event: TaskEvent, contextId: string): StreamEvent | null {
  const { type, task_id, agent_id, status, content, chunk, error, settlement, approval, offer } = event;
  const ids = { taskId: task_id, contextId };
  if (type === 'task.artifact') return chunk ? { artifactUpdate: { ...ids, ...chunk } } : null;
  if (!type.startsWith('task.')) return null;
  const said = content?.role === 'agent' ? content : explanation(task_id, hasEnded(status) ? error : null);
  return {
    statusUpdate: {
      ...ids,
      status: { state: stateOf(status), message: said && toWireMessage(said, ids), timestamp: event.created_at },
      metadata: {
        [MARKET_EXTENSION]: {
          task_id,
          agent_id,
          ...(settlement && { settlement }),
          ...(offer && { offer }),
          ...(error && { error }),
          ...(approval && { approval }),
        },
      },
    },
  };
}
