import { setTimeout as sleep } from 'node:timers/promises';
import type { SendMessageRequest } from '@a2a-hub/a2a/requests';
import { endsTurn, statusOf, type StreamEvent, type WireTask } from '@a2a-hub/a2a/wire';
import { hasEnded } from '@a2a-hub/contracts/tasks';
import { LRUCache } from 'lru-cache';
import { SECOND_MS } from '../../platform/clock.ts';
import { perHub } from '../../platform/hub.ts';
import { canonicalJson } from '../../platform/json.ts';
import { faultReport, invalidReply, passingFault } from '../agent-fault.ts';
import type { Assignment, Connector, Report, Step } from '../connector.ts';
import { AgentRefusal, isRefusal, type Request } from './binding.ts';
import { exchange, type Peer, peerOf } from './peer.ts';
import { sendRequest } from './send-request.ts';
import { completion, newTurn, readEvent, said, type Turn } from './turn.ts';

type Reports = AsyncIterable<Report>;

/** The pauses before the first polls, which the step that sent the task makes itself. */
const FIRST_POLLS_MS = [0, 25, 75, 200, 400];
/** Later polls are steps of their own, each pause half as long again as the one before. */
const POLL_MS = { first: 500, growth: 1.5, longest: 15 * SECOND_MS };

/** What is worth keeping between the steps of one attempt, and can be lost. */
const pollsOf = perHub(() => new LRUCache<string, { count: number; noteDigest?: string }>({ max: 50_000 }));

/** Reads events up to the turn's end. One that `skips` is used only if nothing follows it. */
async function* read(turn: Turn, events: AsyncIterable<StreamEvent>, skips?: (event: StreamEvent) => boolean): Reports {
  let skipped: StreamEvent | undefined;
  for await (const event of events) {
    skipped = skips?.(event) ? event : undefined;
    if (!skipped) yield* readEvent(turn, event);
    if (turn.end) return;
  }
  if (skipped) yield* readEvent(turn, skipped);
  else if (turn.note) turn.end = completion(turn, said(turn.note));
}

async function getTask(peer: Peer, id: string, historyLength?: number): Promise<WireTask> {
  try {
    for await (const event of exchange(peer, { operation: 'GetTask', params: { id, historyLength } })) {
      if ('task' in event) return event.task;
    }
  } catch (error) {
    // The work may be going well although the agent cannot say so just now.
    throw isRefusal(error, 'Internal') ? passingFault(faultReport(error).reason) : error;
  }
  throw invalidReply('it is empty.');
}

async function* look(peer: Peer, turn: Turn, id: string): Reports {
  const task = await getTask(peer, id, 0);
  // A task that still waits for authorisation is not back at work.
  if (statusOf(task.status.state) === 'auth_required') turn.accepted = true;
  yield* readEvent(turn, { task });
}

/** True for a broken stream, as against an agent that sent something unusable. */
function isCut(peer: Peer, error: unknown): boolean {
  return !peer.signal.aborted && (error instanceof AgentRefusal || faultReport(error).kind === 'unavailable');
}

/** Follows a task that this step did not see begin. Its last word comes from the task itself: a stream has no replay. */
async function* resume(peer: Peer, turn: Turn, id: string, deadline: Date): Reports {
  yield* look(peer, turn, id);
  if (turn.end || !peer.streaming || deadline <= peer.hub.clock.now()) return;
  try {
    yield* read(turn, exchange(peer, { operation: 'SubscribeToTask', params: { id } }));
  } catch (error) {
    if (!isCut(peer, error)) throw error;
  }
  if (turn.note && turn.end) return;
  turn.end = undefined;
  yield* look(peer, turn, id);
}

/** Sends a message, and follows what it starts for as long as that is cheap. */
async function* converse(
  peer: Peer,
  turn: Turn,
  params: SendMessageRequest,
  { deadline, blocking, skips }: { deadline: Date; blocking: boolean; skips?: (event: StreamEvent) => boolean },
): Reports {
  const request: Request = peer.streaming
    ? { operation: 'SendStreamingMessage', params }
    : {
        operation: 'SendMessage',
        params: { ...params, configuration: { ...params.configuration, returnImmediately: !blocking } },
      };
  try {
    yield* read(turn, exchange(peer, request), skips);
  } catch (error) {
    if (!turn.accepted && peer.streaming && isRefusal(error, 'UnsupportedOperation', 'MethodNotFound')) {
      return yield* converse({ ...peer, streaming: false }, turn, params, { deadline, blocking, skips });
    }
    if (!turn.accepted || !isCut(peer, error)) throw error;
  }
  if (turn.end) return;
  if (!turn.accepted || turn.taskId === null) throw passingFault('The agent closed its stream without an answer.');
  if (peer.streaming) return yield* resume(peer, turn, turn.taskId, deadline);
  for (const pauseMs of FIRST_POLLS_MS) {
    if (pauseMs > 0) await sleep(pauseMs, undefined, { signal: peer.signal });
    yield* look(peer, turn, turn.taskId);
    if (turn.end) return;
  }
}

async function* send(peer: Peer, turn: Turn, assignment: Assignment): Reports {
  const params = await sendRequest(peer.hub, assignment);
  // The agent names its task at once, so that the hub can cancel or resume it.
  const options = { deadline: assignment.deadline, blocking: false };
  try {
    yield* converse(peer, turn, params, options);
  } catch (error) {
    if (turn.accepted || !isRefusal(error, 'InvalidParams')) throw error;
    // An agent may take no context but a current one of its own.
    yield* converse(peer, turn, { ...params, message: { ...params.message, contextId: undefined } }, options);
  }
}

async function* answer(peer: Peer, turn: Turn, assignment: Assignment): Reports {
  const { deadline, message } = assignment;
  if (turn.taskId === null) return yield* send(peer, turn, assignment);
  const before = await getTask(peer, turn.taskId).catch((error: unknown) => {
    if (faultReport(error).kind === 'unavailable') throw error;
  });
  // A step that was cut short may have passed the answer on already.
  const heard = before?.history?.some(({ messageId }) => messageId === message.messageId);
  if (before && (hasEnded(statusOf(before.status.state)) || (heard && !endsTurn(before.status.state)))) {
    return yield* resume(peer, turn, turn.taskId, deadline);
  }
  if (heard && before?.history?.at(-1)?.messageId !== message.messageId) return yield* look(peer, turn, turn.taskId);
  // A stream opens with the task as it was, which still shows the question that is being answered.
  const question = canonicalJson(before?.status);
  const skips = (event: StreamEvent): boolean => 'task' in event && canonicalJson(event.task.status) === question;
  yield* converse(peer, turn, await sendRequest(peer.hub, assignment), { deadline, blocking: true, skips });
}

async function* follow(peer: Peer, turn: Turn, { deadline }: Assignment): Reports {
  if (turn.taskId === null) throw new Error('there is no upstream task to follow');
  yield* resume(peer, turn, turn.taskId, deadline);
}

/** Some agents complete with a bare status, and leave their work in the stored task or its history. */
async function* findOutput(peer: Peer, turn: Turn, id: string): Reports {
  const task = await getTask(peer, id, 1).catch((error: unknown) => void faultReport(error));
  const last = task?.history?.at(-1);
  if (task?.artifacts?.length) yield { kind: 'snapshot', artifacts: task.artifacts };
  else if (last?.role === 'ROLE_AGENT') turn.end = completion(turn, said(last));
}

function stepOf(work: (peer: Peer, turn: Turn, assignment: Assignment) => Reports): Step {
  return async function* (hub, assignment, signal) {
    const polls = pollsOf(hub);
    const key = `${assignment.taskId}.${assignment.attempt}`;
    const earlier = work === follow ? polls.get(key) : undefined;
    const turn = newTurn(work === send ? null : assignment.upstream.taskId, earlier?.noteDigest);
    try {
      const peer = await peerOf(hub, assignment, signal);
      yield* work(peer, turn, assignment);
      if (turn.end?.kind === 'completed' && !turn.end.message && !turn.hasArtifacts && turn.taskId !== null) {
        yield* findOutput(peer, turn, turn.taskId);
      }
    } catch (error) {
      if (!signal.aborted) yield faultReport(error);
      return;
    }
    if (turn.end) yield turn.end;
    // Authorisation can reach the agent by another way, and then it goes on without a message.
    if (turn.end && turn.end.kind !== 'auth_required') return;
    const count = earlier?.count ?? 0;
    polls.set(key, { count: count + 1, noteDigest: turn.noteDigest });
    yield {
      kind: 'waiting',
      pollAfterMs: Math.round(Math.min(POLL_MS.first * POLL_MS.growth ** count, POLL_MS.longest)),
    };
  };
}

export const a2aConnector: Connector = {
  send: stepOf(send),
  answer: stepOf(answer),
  follow: stepOf(follow),
  async cancel(hub, assignment, signal) {
    const id = assignment.upstream.taskId;
    if (id === null) return true;
    try {
      const peer = await peerOf(hub, assignment, signal);
      for await (const _task of exchange(peer, { operation: 'CancelTask', params: { id } })) break;
      return true;
    } catch (error) {
      return faultReport(error).kind !== 'unavailable';
    }
  },
};
