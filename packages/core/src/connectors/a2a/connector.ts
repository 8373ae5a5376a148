import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentEvent } from '@a2a-hub/a2a/replies/events';
import { seemsWhole } from '@a2a-hub/a2a/replies/speech';
import type { SendMessageRequest } from '@a2a-hub/a2a/requests';
import { endsTurn, statusOf } from '@a2a-hub/a2a/wire';
import { say } from '@a2a-hub/contracts/reasons';
import { hasEnded } from '@a2a-hub/contracts/tasks';
import { LRUCache } from 'lru-cache';
import { SECOND_MS } from '../../platform/clock.ts';
import { perHub } from '../../platform/hub.ts';
import { canonicalJson } from '../../platform/json.ts';
import { faultReport, passingFault } from '../agent-fault.ts';
import type { Assignment, Connector, Report, Step } from '../connector.ts';
import { AgentRefusal, isRefusal, type Request, ServerCrash, UnreadableReply } from './binding.ts';
import { atItsInstance, cancelTask, exchange, getTask } from './calls.ts';
import { awaitLateEnd, endOnMessage, findAnswer, isCut, look, read, type Reports, resume } from './following.ts';
import { learn, type Peer, peerOf } from './peer.ts';
import { probe } from './probe.ts';
import { asPlainSend, blamesContext, isIdOf, sendRequest, withPlainIds } from './send-request.ts';
import { accept, newTurn, type Turn } from './turn.ts';

/** The pauses before the first polls, which the step that sent the task makes itself. */
const FIRST_POLLS_MS = [0, 25, 75, 200, 400];
/** Later polls are steps of their own, each pause half as long again as the one before. */
const POLL_MS = { first: 500, growth: 1.5, longest: 15 * SECOND_MS };
/** A stream that crashes may be an outage. After this many the plain send is tried, and after as many rescues it stays. */
const STREAM_FAULTS = 2;

/** What is worth keeping between the steps of one attempt, and can be lost. */
const pollsOf = perHub(() => new LRUCache<string, { count: number; noteDigest?: string }>({ max: 50_000 }));

/** A message on its way to the agent. */
interface Sending {
  params: SendMessageRequest;
  deadline: Date;
  skips?: (event: AgentEvent) => boolean;
}

/** Reads a send's reply. A fault after the agent has named its task is returned, since the task can be asked for. */
async function* hear(
  peer: Peer,
  turn: Turn,
  request: Request,
  { params, skips }: Sending,
): AsyncGenerator<Report, unknown> {
  turn.sent = params.message;
  try {
    yield* read(peer, turn, (params.message.taskId ? atItsInstance : exchange)(peer, request), skips);
    return undefined;
  } catch (error) {
    if (!isCut(peer, error)) throw error;
    const named = turn.loose.findLast(({ taskId }) => taskId);
    if (named) yield* accept(turn, named.taskId, named.contextId);
    if (!turn.accepted || turn.taskId === null) throw error;
    turn.loose = [];
    return error;
  }
}

/** Goes on with a task whose send left it at work, for as long as that is cheap. */
async function* carryOn(peer: Peer, turn: Turn, deadline: Date): Reports {
  const { taskId } = turn;
  if (turn.end) return;
  if (turn.final) return yield* awaitLateEnd(peer, turn);
  if (taskId === null) throw passingFault(say('stream_without_answer'));
  if (seemsWhole(turn.loose)) return yield* endOnMessage(peer, turn, taskId);
  if (peer.streaming) return yield* resume(peer, turn, taskId, deadline);
  for (const pauseMs of FIRST_POLLS_MS) {
    if (pauseMs > 0) await sleep(pauseMs, undefined, { signal: peer.signal });
    yield* look(peer, turn, taskId);
    if (turn.end) return;
  }
}

/** `onAnswer` runs when the agent has taken the send. */
async function* sendPlainly(peer: Peer, turn: Turn, sending: Sending, onAnswer?: () => Promise<void>): Reports {
  // Where polling works, the agent names a new task at once, so that the hub can cancel or resume it.
  const waits = turn.taskId !== null || peer.habits.polling_unusable === true;
  yield* hear(peer, turn, { operation: 'SendMessage', params: asPlainSend(sending.params, waits) }, sending);
  await onAnswer?.();
  try {
    yield* carryOn({ ...peer, streaming: false }, turn, sending.deadline);
  } catch (error) {
    const neverFound =
      !waits && !peer.lookups.found && isRefusal(error, 'TaskNotFound', 'MethodNotFound', 'UnsupportedOperation');
    if (neverFound) await learn(peer, { polling_unusable: true });
    throw error;
  }
}

/** True when the agent did not take the stream, and so began no work. */
function refusesToStream(error: unknown): boolean {
  if (error instanceof UnreadableReply) return error.blank;
  if (isRefusal(error, 'UnsupportedOperation', 'MethodNotFound')) return true;
  return (
    error instanceof AgentRefusal &&
    /stream\w* (is )?(not |un)(supported|enabled)|not support stream/i.test(error.message)
  );
}

async function* sendStreaming(peer: Peer, turn: Turn, sending: Sending): Reports {
  const { seen } = peer;
  const giveUpStreams = (): Promise<void> => learn(peer, { stream_unusable: true });
  let fault: unknown;
  try {
    fault = yield* hear(peer, turn, { operation: 'SendStreamingMessage', params: sending.params }, sending);
  } catch (error) {
    const began = turn.accepted || turn.loose.length > 0;
    if (!began && refusesToStream(error)) return yield* sendPlainly(peer, turn, sending, giveUpStreams);
    if (error instanceof UnreadableReply) await giveUpStreams();
    else if (began) seen.streamFaults = STREAM_FAULTS;
    else if (error instanceof ServerCrash) seen.streamFaults++;
    throw error;
  }
  Object.assign(seen, { streamFaults: 0, rescues: 0 });
  await learn(peer, { stream_unusable: fault instanceof UnreadableReply || null });
  // An agent that crashes may say so in its stream, and leave the stored task at work for good.
  if (fault instanceof AgentRefusal && fault.error === 'Internal') return yield* awaitLateEnd(peer, turn, fault.report);
  yield* carryOn({ ...peer, streaming: !peer.habits.stream_unusable }, turn, sending.deadline);
}

/** Sends a message in the way that works for this agent, and follows what it starts. */
async function* converse(peer: Peer, turn: Turn, sending: Sending): Reports {
  const { seen, version } = peer;
  const isRescue = peer.streaming && seen.streamFaults >= STREAM_FAULTS;
  if (peer.streaming && !isRescue) return yield* sendStreaming(peer, turn, sending);
  seen.streamFaults = 0;
  try {
    yield* sendPlainly(peer, turn, sending, async () => {
      if (!isRescue) return;
      seen.streamFaults = STREAM_FAULTS - 1;
      if (++seen.rescues >= STREAM_FAULTS) await learn(peer, { stream_unusable: true });
    });
  } catch (error) {
    // Some agents take nothing but a stream.
    const offersStream = version.connection.kind === 'a2a' && version.connection.streaming;
    if (!offersStream || turn.accepted || !isRefusal(error, 'MethodNotFound', 'InvalidRequest')) throw error;
    yield* sendStreaming(peer, turn, sending);
  }
}

async function* send(peer: Peer, turn: Turn, assignment: Assignment): Reports {
  const { deadline, upstream } = assignment;
  const params = await sendRequest(peer, assignment);
  let words: string;
  try {
    yield* converse(peer, turn, { params, deadline });
    words = turn.end && 'reason' in turn.end && turn.latestParts.length === 0 ? turn.end.reason.message : '';
    if (!blamesContext(words, params)) return;
  } catch (error) {
    if (turn.accepted || turn.loose.length > 0 || !(error instanceof AgentRefusal)) throw error;
    words = error.message;
    if (!isRefusal(error, 'InvalidParams', 'InvalidRequest', 'TaskNotFound') && !blamesContext(words, params))
      throw error;
  }
  // An agent may take no context but a current one of its own, and no id but a UUID.
  const plain = withPlainIds(params);
  Object.assign(turn, newTurn(null), { end: undefined, stored: undefined, lastStatus: undefined });
  yield* converse(peer, turn, { params: plain, deadline });
  const worked = !turn.end || !('reason' in turn.end);
  if (worked && upstream.contextId === null && blamesContext(words, params))
    await learn(peer, { own_context_ids: true });
}

async function* answer(peer: Peer, turn: Turn, assignment: Assignment): Reports {
  const { deadline } = assignment;
  if (turn.taskId === null) return yield* send(peer, turn, assignment);
  const before = await getTask(peer, turn.taskId).catch((error: unknown) => {
    if (faultReport(error).kind === 'unavailable') throw error;
  });
  // A step that was cut short may have passed the answer on already.
  const heardAt = before?.history?.findLastIndex(({ messageId }) => isIdOf(assignment, messageId)) ?? -1;
  if (before && (hasEnded(statusOf(before.status.state)) || (heardAt !== -1 && !endsTurn(before.status.state)))) {
    return yield* resume(peer, turn, turn.taskId, deadline);
  }
  if (heardAt !== -1 && before?.history?.[heardAt + 1]) return yield* look(peer, turn, turn.taskId);
  // A stream opens with the task as it was, which still shows the question that is being answered.
  const question = canonicalJson(before?.status);
  const skips = (event: AgentEvent): boolean => 'task' in event && canonicalJson(event.task.status) === question;
  const params = await sendRequest(peer, assignment, before?.status.message?.parts);
  try {
    yield* converse(peer, turn, { params, deadline, skips });
  } catch (error) {
    const { messageId } = withPlainIds(params).message;
    if (turn.accepted || messageId === params.message.messageId || !isRefusal(error, 'InvalidParams', 'InvalidRequest'))
      throw error;
    yield* converse(peer, turn, { params: { ...params, message: { ...params.message, messageId } }, deadline, skips });
  }
}

async function* follow(peer: Peer, turn: Turn, { deadline }: Assignment): Reports {
  if (turn.taskId === null) throw new Error('there is no upstream task to follow');
  // An earlier step found the task, if only by being told of it.
  peer.lookups.found = peer.habits.polling_unusable === true;
  yield* resume(peer, turn, turn.taskId, deadline);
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
      yield* findAnswer(peer, turn);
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
  probe,
  async cancel(hub, assignment, signal) {
    const id = assignment.upstream.taskId;
    return id === null || cancelTask(await peerOf(hub, assignment, signal), id);
  },
};
