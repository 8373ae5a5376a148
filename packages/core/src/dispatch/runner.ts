import { randomUUID } from 'node:crypto';
import type { MessageContent } from '@a2a-hub/contracts/content';
import { later, SECOND_MS } from '../platform/clock.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { claimAttempt, type Draft, extendLeases, type TaskState } from '../tasks/index.ts';
import { runExchange, type Run } from './exchange.ts';
import { learnTurnOf } from '../tenants/index.ts';
import { createSeats } from './seats.ts';
import { traceCall } from './trace-call.ts';

/** The work of a process that dies passes to another after this long. */
export const LEASE_MS = 9 * SECOND_MS;
/** A call that begins near or after the deadline still gets this long, as the last look at the agent. */
export const LAST_LOOK_MS = 3 * SECOND_MS;
const TICK_MS = 250;
const RENEW_MS = 2 * SECOND_MS;
/** The reason of every abort, made once: an abort without one builds a stack trace. */
const STOPPED = new Error('the hub stopped the call');

interface Watched extends Run {
  renewedAt: number;
  done: Promise<void>;
}

const runnerOf = perHub(() => ({
  runs: new Map<string, Watched>(),
  seats: createSeats(),
  open: false,
  renewing: false,
}));

/** True while this process runs a call under the lease, even one that it could not renew in time. */
export function holdsLease(hub: Hub, leaseId: string): boolean {
  return runnerOf(hub).runs.has(leaseId);
}

export function callsInFlight(hub: Hub): number {
  return runnerOf(hub).runs.size;
}

/** A lease that is in a draft. Once the commit has been tried, exactly one of these is called. */
export interface Lease {
  begin(state: TaskState, request?: MessageContent): void;
  abandon(): void;
}

/** Claims the draft's attempt for this process, or returns null when it has no seat for it. */
export function leaseAttempt(hub: Hub, draft: Draft): Lease | null {
  const runner = runnerOf(hub);
  learnTurnOf(hub, draft.task.requester_id);
  learnTurnOf(hub, draft.attempt.agent_tenant_id);
  const free = runner.open ? runner.seats.take(draft.attempt, draft.task.input_bytes) : null;
  if (!free) return null;
  const leaseId = randomUUID();
  claimAttempt(draft, leaseId, LEASE_MS);
  return {
    abandon: free,
    begin(state, request) {
      const now = hub.clock.now();
      const lastLook = later(now, LAST_LOOK_MS);
      const stopAt = state.attempt.upstream_task_id && lastLook > state.task.deadline ? lastLook : state.task.deadline;
      const run: Run = { leaseId, state, controller: new AbortController(), beganAt: now, stopAt, isLeft: false };
      const done = traceCall(hub, run, () => runExchange(hub, run, request))
        // The lease runs out, and the task's timer gives the attempt to a worker again.
        .catch((error: unknown) =>
          hub.log.error({ err: error, task_id: state.task.id }, 'a call to an agent broke off'),
        )
        .finally(() => {
          run.controller.abort(STOPPED);
          runner.runs.delete(leaseId);
          free();
        });
      runner.runs.set(leaseId, Object.assign(run, { renewedAt: performance.now(), done }));
    },
  };
}

/**
 * Leases a new task in the commit that makes it, if this process calls agents, which spares the queue's round trip.
 * The outbox row is still written, due when the lease ends, so a crash loses nothing.
 */
export function takeHeadStart(hub: Hub, draft: Draft): Lease | null {
  // An agent with a `max_concurrency` waits its turn, so that a full agent cannot refuse the task's own commit.
  return draft.attempt.pull || draft.attempt.max_concurrency !== null ? null : leaseAttempt(hub, draft);
}

async function renewLeases(hub: Hub, runs: Watched[]): Promise<void> {
  const leases = runs.map(({ state, leaseId }) => ({ taskId: state.task.id, leaseId }));
  const held = await extendLeases(hub, leases, later(hub.clock.now(), LEASE_MS));
  for (const run of runs) if (!held.has(run.leaseId)) run.controller.abort(STOPPED);
}

function leave(run: Run): void {
  run.isLeft = true;
  run.controller.abort(STOPPED);
}

function tick(hub: Hub): void {
  const runner = runnerOf(hub);
  const now = hub.clock.now();
  const due: Watched[] = [];
  // After a pause of this process, an answer that came in time may still lie unread in its socket.
  const workingSince = hub.link.workingSince();
  const isCatchingUp = workingSince !== null && now < later(workingSince, SECOND_MS);
  for (const run of runner.runs.values()) {
    const { attempt } = run.state;
    // At shutdown, a task that the agent has named can be followed by any other worker.
    const canPassOn = !runner.open && attempt.upstream_task_id !== null && attempt.answer_seq === null;
    if (canPassOn) leave(run);
    if (run.stopAt <= now && !isCatchingUp) run.controller.abort(STOPPED);
    if (!runner.renewing && performance.now() - run.renewedAt >= RENEW_MS) due.push(run);
  }
  if (due.length === 0) return;
  for (const run of due) run.renewedAt = performance.now();
  runner.renewing = true;
  renewLeases(hub, due)
    .catch((error: unknown) => hub.log.debug({ err: error }, 'could not renew leases'))
    .finally(() => (runner.renewing = false));
}

/** How long a shutdown waits for calls that cannot be passed on. They are then sent again by another worker. */
const DRAIN_MS = 20 * SECOND_MS;

/** Lets this process call agents. The function that it returns finishes the calls in flight. */
export function startRunner(hub: Hub): () => Promise<void> {
  const runner = runnerOf(hub);
  runner.open = true;
  const ticker = setInterval(() => tick(hub), TICK_MS);
  return async () => {
    runner.open = false;
    const limit = setTimeout(() => runner.runs.forEach(leave), DRAIN_MS);
    while (runner.runs.size > 0) await Promise.all([...runner.runs.values()].map((run) => run.done));
    clearTimeout(limit);
    clearInterval(ticker);
  };
}
