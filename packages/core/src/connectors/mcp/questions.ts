/** A current server ends its call with a question and is called again. An older one asks while its call stays open. */
import { type Question, questionIn, questionParts, type Response, responseTo } from '@a2a-hub/a2a/tools/mcp-questions';
import { fromParts } from '@a2a-hub/contracts/content';
import { say } from '@a2a-hub/contracts/reasons';
import type { InputRequiredResult } from '@modelcontextprotocol/client';
import type { Hub } from '../../platform/hub.ts';
import { findReservation, putReservation, releaseReservation } from '../../platform/reservations.ts';
import { addressedParts, loadMessage, loadState, watchTask } from '../../tasks/index.ts';
import { lastingFault } from '../agent-fault.ts';
import type { Assignment, Report } from '../connector.ts';
import { keptUntil, type ToolCall } from '../tool-calls.ts';

/** A call that waits for answers. It is kept in Postgres, so any worker can go on with it. */
export interface Pause {
  /** The latest of the requester's messages that it has taken in. */
  afterMessageId: string;
  requestState?: string | undefined;
  open: { key: string; question: Question }[];
  responses: Record<string, Response>;
  problem?: string | undefined;
}

const QUESTIONS_AT_ONCE = 20;

function keyOf({ taskId, agentId }: Assignment): string {
  return `tool-pause:${taskId}:${agentId}`;
}

export function pauseOf({ message }: Assignment, { inputRequests = {}, requestState }: InputRequiredResult): Pause {
  const open = Object.entries(inputRequests).map(([key, { method, params }], index) => {
    const question = method === 'elicitation/create' && index < QUESTIONS_AT_ONCE && questionIn(params);
    if (!question) throw lastingFault('agent_error', say('mcp_asks_too_much'));
    return { key, question };
  });
  return { afterMessageId: message.messageId, requestState, open, responses: {} };
}

/** Keeps the pause, and gives its first open question. */
export async function askAndPause({ hub, assignment }: ToolCall, pause: Pause): Promise<Report> {
  const key = keyOf(assignment);
  await putReservation(hub, key, hub.vault.seal(JSON.stringify(pause), key), keptUntil(assignment));
  return { kind: 'input_required', message: { parts: questionParts(pause.open[0]!.question, pause.problem) } };
}

/** The stored pause, with the requester's answer taken in. */
export async function answeredPause({ hub, assignment }: ToolCall): Promise<Pause | null> {
  const key = keyOf(assignment);
  const sealed = (await findReservation(hub, key))?.value;
  if (!sealed) return null;
  const pause = JSON.parse(hub.vault.open(sealed, key)) as Pause;
  const { messageId: afterMessageId, parts } = assignment.message;
  const [asked, ...open] = pause.open;
  // A step that was cut short has used this answer already.
  if (!asked || pause.afterMessageId === afterMessageId) return pause;
  const response = responseTo(asked.question, fromParts(parts));
  if (typeof response === 'string') return { ...pause, afterMessageId, problem: response };
  const responses = { ...pause.responses, [asked.key]: response };
  return { afterMessageId, requestState: pause.requestState, open, responses };
}

export function forgetPause(hub: Hub, assignment: Assignment): Promise<void> {
  return releaseReservation(hub, keyOf(assignment));
}

/** Asks until an answer fits, while the attempt keeps its lease. Its signal ends the wait. */
export async function* askAndWait(
  { hub, assignment: { taskId, deadline } }: ToolCall,
  question: Question,
  signal: AbortSignal,
): AsyncGenerator<Report, Response> {
  const watch = watchTask(hub, taskId, signal);
  // A test task is no task of the hub's, and ends at its first question.
  const waitingAnswer = async (): Promise<number> => (await loadState(hub, taskId))?.attempt.answer_seq ?? 0;
  try {
    let seenSeq = await waitingAnswer();
    yield { kind: 'input_required', message: { parts: questionParts(question) } };
    for (await watch.changed(); !watch.isOver(); await watch.changed()) {
      const answerSeq = await waitingAnswer();
      if (answerSeq <= seenSeq) continue;
      seenSeq = answerSeq;
      const { parts = [] } = (await loadMessage(hub, taskId, answerSeq)) ?? {};
      const response = responseTo(question, fromParts(addressedParts(hub, { deadline }, parts)));
      yield { kind: 'accepted', answerSeq };
      if (typeof response !== 'string') return response;
      yield { kind: 'input_required', message: { parts: questionParts(question, response) } };
    }
    return { action: 'cancel' };
  } finally {
    watch.stop();
  }
}
