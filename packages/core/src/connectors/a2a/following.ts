/** Reads an agent's task up to the end of its turn: from a stream, by asking for it, or both. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentEvent } from '@a2a-hub/a2a/replies/events';
import { isStockPhrase } from '@a2a-hub/a2a/replies/phrases';
import { closingOf, seemsWhole, statusSuffices } from '@a2a-hub/a2a/replies/speech';
import { statusOf, type WireTask } from '@a2a-hub/a2a/wire';
import { textOf } from '@a2a-hub/contracts/content';
import { say } from '@a2a-hub/contracts/reasons';
import { later, SECOND_MS } from '../../platform/clock.ts';
import { canonicalJson } from '../../platform/json.ts';
import { pieceByPiece } from '../../platform/thread-turns.ts';
import { type FaultReport, faultReport } from '../agent-fault.ts';
import type { Report } from '../connector.ts';
import { AgentRefusal, UnreadableReply } from './binding.ts';
import { atItsInstance, cancelTask, exchange, getTask } from './calls.ts';
import type { Peer } from './peer.ts';
import { HISTORY_IN_REPLY } from './send-request.ts';
import { completion, endWithMessages, readEvent, type Turn } from './turn.ts';

export type Reports = AsyncIterable<Report>;

/** How long a stream may stay open and silent after a message that seems whole, and after a completion. */
const QUIET_MS = { message: 10 * SECOND_MS, completion: 500 };
/** How long a task may show no change after its last event, and how often it is asked for meanwhile. */
export const STALL_MS = 25 * SECOND_MS;
const STALL_POLL_MS = 500;

function lacksAnswer({ end, answer, lastStatus }: Turn): boolean {
  return end?.kind === 'completed' && !answer && !statusSuffices(lastStatus);
}

/** The next event, or the end when none comes in time. The call is then left to end with its step. */
async function within(quietMs: number, next: Promise<IteratorResult<AgentEvent>>): Promise<IteratorResult<AgentEvent>> {
  let timer: NodeJS.Timeout | undefined;
  const quiet = new Promise<IteratorResult<AgentEvent>>((resolve) => {
    timer = setTimeout(resolve, quietMs, { done: true, value: undefined });
  });
  return Promise.race([next, quiet]).finally(() => clearTimeout(timer));
}

function nextOf(turn: Turn, events: AsyncIterator<AgentEvent>): Promise<IteratorResult<AgentEvent>> {
  // Some agents show their work just after the status that completes it.
  if (turn.end) return within(QUIET_MS.completion, events.next()).catch(() => ({ done: true, value: undefined }));
  return seemsWhole(turn.loose) ? within(QUIET_MS.message, events.next()) : events.next();
}

/** Reads events up to the turn's end. One that `skips` is used only if nothing follows it. */
export async function* read(
  { version }: Peer,
  turn: Turn,
  source: AsyncIterable<AgentEvent>,
  skips?: (event: AgentEvent) => boolean,
): Reports {
  const events = source[Symbol.asyncIterator]();
  const pace = pieceByPiece(version.agentId);
  let skipped: AgentEvent | undefined;
  try {
    for (let next = await events.next(); !next.done; next = await nextOf(turn, events)) {
      await pace();
      skipped = skips?.(next.value) ? next.value : undefined;
      if (!skipped) yield* readEvent(turn, next.value);
      if (turn.end && (turn.stored || !lacksAnswer(turn))) return;
    }
  } finally {
    events.return?.().catch(() => {});
  }
  if (skipped) yield* readEvent(turn, skipped);
  else if (!turn.accepted && turn.loose.length > 0) yield* endWithMessages(turn);
}

/** True for a broken or unreadable stream, whose task can still be asked for. */
export function isCut(peer: Peer, error: unknown): boolean {
  const broken = error instanceof AgentRefusal || error instanceof UnreadableReply;
  return !peer.signal.aborted && (broken || faultReport(error).kind === 'unavailable');
}

function* readStored(turn: Turn, task: WireTask): Iterable<Report> {
  const { lastStatus } = turn;
  // A task that still waits for authorisation is not back at work.
  if (statusOf(task.status.state) === 'auth_required') turn.accepted = true;
  turn.streamed = null;
  yield* readEvent(turn, { task });
  if (turn.end?.kind !== 'completed') return;
  if (statusSuffices(lastStatus) && !statusSuffices(turn.lastStatus)) turn.lastStatus = lastStatus;
  if (task.artifacts?.length) return;
  // Nothing confirms that the chunks which were streamed are all of them.
  turn.end = { ...turn.end, cut: true };
  turn.answer = undefined;
}

export async function* look(peer: Peer, turn: Turn, id: string): Reports {
  yield* readStored(turn, await getTask(peer, id, 0));
}

function unlessOwnFault(error: unknown): undefined {
  faultReport(error);
  return undefined;
}

/** After a stream that ended on one whole message: that is the answer, unless the task itself has come to an end. */
export async function* endOnMessage(peer: Peer, turn: Turn, id: string): Reports {
  const { loose } = turn;
  const task = await getTask(peer, id, 0, exchange).catch(unlessOwnFault);
  const status = task && statusOf(task.status.state);
  const saysMore =
    status === 'completed' ? Boolean(task?.artifacts?.length) : status === 'failed' || status === 'input_required';
  if (task && saysMore) return yield* readStored(turn, task);
  turn.streamed = loose;
  yield* endWithMessages(turn);
}

/** Follows a task that this step did not see begin. Its last word comes from the task itself: a stream has no replay. */
export async function* resume(peer: Peer, turn: Turn, id: string, deadline: Date): Reports {
  yield* look(peer, turn, id);
  if (turn.end || !peer.streaming || deadline <= peer.hub.clock.now()) return;
  try {
    yield* read(peer, turn, exchange(peer, { operation: 'SubscribeToTask', params: { id } }));
    if (!turn.end && seemsWhole(turn.loose)) return yield* endOnMessage(peer, turn, id);
  } catch (error) {
    if (!isCut(peer, error)) throw error;
  }
  turn.end = undefined;
  yield* look(peer, turn, id);
}

const STALLED: FaultReport = {
  kind: 'failed',
  code: 'agent_stalled',
  reason: say('never_finished'),
};

/** After a last event that left the task at work. The stored task may be late, or the agent may have stopped for good. */
export async function* awaitLateEnd(peer: Peer, turn: Turn, failure = STALLED): Reports {
  const { clock } = peer.hub;
  const { taskId: id } = turn;
  let shown: string | undefined;
  for (let limit = later(clock.now(), STALL_MS); id !== null && clock.now() < limit;) {
    const task = await getTask(peer, id, 0).catch((error: unknown) => faultReport(error));
    if ('kind' in task && task.kind !== 'unavailable') break;
    if (!('kind' in task)) {
      yield* readStored(turn, task);
      if (turn.end) return;
      const state = canonicalJson([task.status.message?.parts, task.artifacts]);
      if (state !== (shown ?? state)) limit = later(clock.now(), STALL_MS);
      shown = state;
    }
    await sleep(STALL_POLL_MS, undefined, { signal: peer.signal });
  }
  turn.end = failure === STALLED && turn.answer === 'closed' ? completion(turn, undefined) : failure;
  if (id !== null && turn.end === failure) await cancelTask(peer, id);
}

/** True when the task shows all that the agent said in its last turn. */
function showsWholeTurn(task: WireTask | undefined): boolean {
  const { history = [] } = task ?? {};
  const speaks = history.at(-1)?.role === 'ROLE_AGENT';
  return speaks && (history.length < HISTORY_IN_REPLY || history.some(({ role }) => role === 'ROLE_USER'));
}

/** For a task that completed with no answer in its artifacts: finds it in the stored task, its history or its notes. */
export async function* findAnswer(peer: Peer, turn: Turn): Reports {
  const { end, taskId, lastStatus: status } = turn;
  if (end?.kind !== 'completed' || end.lone !== undefined || turn.answer) return;
  const streamed = turn.streamed ?? [];
  let { stored } = turn;
  if (lacksAnswer(turn) && taskId !== null && !showsWholeTurn(stored)) {
    const words = textOf(closingOf({ status, streamed })?.parts ?? []).trim();
    const hasWords = words !== '' && !isStockPhrase(words);
    stored = await getTask(peer, taskId, undefined, hasWords ? exchange : atItsInstance).catch((error: unknown) => {
      // The work is done, so it is not given up for one failed read.
      if (!hasWords && faultReport(error).kind === 'unavailable') throw error;
      return unlessOwnFault(error);
    });
    if (stored?.artifacts?.length) yield { kind: 'snapshot', artifacts: stored.artifacts };
  }
  turn.end = { ...end, ...completion(turn, closingOf({ status, history: stored?.history, streamed })) };
}
