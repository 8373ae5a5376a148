import { setTimeout as sleep } from 'node:timers/promises';
import type { Claim, ClaimResult, Lease } from '@a2a-hub/contracts/pull';
import { hasEnded } from '@a2a-hub/contracts/tasks';
import { backoffMs, type Connection, path } from '../connection.ts';
import { isRefusal } from '../errors.ts';
import { type AgentHooks, type Handler, isTakenAway, offerIn, Run } from './job.ts';

export interface PullOptions extends AgentHooks {
  /** How many tasks this copy works on at once. Defaults to 4. */
  concurrency?: number;
}

export interface Puller {
  /** Rejects when the hub will give this agent no more tasks, as when its key is revoked. */
  done: Promise<void>;
  /** Lets the tasks in hand finish for up to `graceMs`, and gives the rest back for another copy. */
  drain(graceMs: number): Promise<void>;
}

const CLAIM_WAIT_SECONDS = 25;

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

/** Each renewal waits at the hub for a while, so an answer or a cancellation arrives at once. */
async function keepLease(run: Run, claim: Claim): Promise<void> {
  let answersSeen = claim.messages.filter(({ role }) => role === 'user').length;
  for (let failures = 0; !run.signal.aborted;) {
    try {
      const lease = await run.connection.request<Lease>('POST', path`/tasks/${claim.task_id}/lease`, {
        query: { wait: claim.lease_seconds / 3 },
        body: { answers_seen: answersSeen },
        signal: AbortSignal.any([run.signal, AbortSignal.timeout(Math.ceil(claim.lease_seconds * 600))]),
        idempotencyKey: null,
        maxRetries: 0,
      });
      if (hasEnded(lease.status)) return run.stop(`The task has ended as ${lease.status}.`);
      Object.assign(run.assignment.credentials, lease.credentials);
      answersSeen += lease.answers.length;
      if (lease.answers.length > 0) run.receiveAnswer(offerIn(lease) ?? lease.answers.at(-1));
      failures = 0;
    } catch (error) {
      if (isTakenAway(error)) return run.stop('The task has passed to another copy.');
      await pause(backoffMs(Math.min(failures++, 3)), run.signal);
    }
  }
}

/** Claims an agent's tasks over outgoing requests, and runs the handler on each. */
export function pullTasks(hub: Connection, agentId: string, handler: Handler<never>, options: PullOptions): Puller {
  const { concurrency = 4, onError = console.error } = options;
  const stopping = new AbortController();
  const running = new Map<Run, Promise<void>>();
  let slotFreed: (() => void) | undefined;

  function start(claim: Claim): void {
    const { messages, lease_seconds: _seconds, ...assignment } = claim;
    const run = new Run(hub, assignment, messages, options);
    void keepLease(run, claim);
    const finished = run.work(handler).then(async (outcome) => {
      if (outcome) await run.deliver(outcome);
      run.stop('The task is over.');
      running.delete(run);
      slotFreed?.();
    });
    running.set(run, finished);
  }

  async function claimTasks(): Promise<void> {
    const { signal } = stopping;
    for (let failures = 0; !signal.aborted;) {
      if (running.size >= concurrency) {
        await new Promise<void>((resolve) => (slotFreed = resolve));
        continue;
      }
      try {
        const { claim } = await hub.request<ClaimResult>('POST', path`/agents/${agentId}/claim`, {
          query: { wait: CLAIM_WAIT_SECONDS },
          signal,
          idempotencyKey: null,
          maxRetries: 0,
        });
        if (claim) start(claim);
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        if (isRefusal(error) && error.status < 429) throw error;
        if (failures === 0) onError(error);
        await pause(backoffMs(failures++), signal);
      }
    }
  }

  async function giveBack(run: Run): Promise<void> {
    run.stop('The agent is stopping.');
    const options = { maxRetries: 0, signal: AbortSignal.timeout(5000) };
    // If this is lost, the lease runs out to the same effect.
    await run.connection.request('DELETE', path`/tasks/${run.assignment.task_id}/lease`, options).catch(() => {});
  }

  async function drain(graceMs: number): Promise<void> {
    stopping.abort();
    slotFreed?.();
    const busy = [...running].flatMap(([run, finished]) => (run.isAsking ? [] : [finished]));
    await Promise.race([Promise.all(busy), sleep(graceMs, undefined, { ref: false })]);
    await Promise.all([...running.keys()].map(giveBack));
  }

  return { done: claimTasks(), drain };
}
