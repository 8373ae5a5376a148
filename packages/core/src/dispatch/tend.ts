import { say } from '@a2a-hub/contracts/reasons';
import { needsRequester, type TaskError } from '@a2a-hub/contracts/tasks';
import { getListing } from '../agents/index.ts';
import { type TryFailover, withFailover } from '../hiring/index.ts';
import { SYSTEM } from '../platform/actor.ts';
import { later, SECOND_MS } from '../platform/clock.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import {
  accept,
  AgentIsFull,
  awaitsApproval,
  awaitsVerdict,
  changeTask,
  type Draft,
  dueBy,
  expire,
  lapseDispute,
  releaseLease,
  retryAttempt,
  type TaskState,
  tellAgentToStop,
  wakeTime,
} from '../tasks/index.ts';
import { giveUp, isUnderWay, meetFault, TRIES_PER_AGENT } from './faults.ts';
import { DELIVERY_GRACE_MS, graceEnd, RENEWAL_GRACE_MS } from './grace.ts';
import { tendCheck } from './judging.ts';
import { awaitAnotherAgent } from './pull/unclaimed.ts';
import { holdsLease, type Lease, leaseAttempt } from './runner.ts';

const INTERRUPTED = { code: 'interrupted', ...say('hub_restarted') };

const withdrawn = (status: string): TaskError => ({ code: 'agent_withdrawn', ...say('agent_withdrawn', { status }) });

/** What is left to do once the draft is decided: call the agent, or nothing until a time. */
type Next = 'call' | Date | null;

async function tendPull(hub: Hub, draft: Draft, tryFailover: TryFailover): Promise<Next> {
  const { attempt, now } = draft;
  // No copy could renew its lease, or deliver, while the hub was down.
  const spared = graceEnd(hub, draft, DELIVERY_GRACE_MS);
  if (spared) return spared;
  if (now >= dueBy(draft)) expire(draft);
  else if (attempt.lease_id) await meetFault(draft, tryFailover, { reason: say('lease_lapsed') });
  else {
    const error = { code: 'agent_unavailable', ...say('unclaimed') };
    if (!(await tryFailover(draft, 'failed', error))) return awaitAnotherAgent(hub, draft);
  }
  return null;
}

function tendOverdue(hub: Hub, draft: Draft): Next {
  const { attempt } = draft;
  if (attempt.upstream_task_id !== null) {
    attempt.answer_seq = null;
    return 'call';
  }
  const spared = graceEnd(hub, draft, DELIVERY_GRACE_MS);
  if (!spared) expire(draft);
  return spared;
}

async function tendCall(hub: Hub, draft: Draft, tryFailover: TryFailover): Promise<Next> {
  const { task, attempt, now } = draft;
  // A lease is left to run out only by a worker that died, and this very task may be what kills them.
  const wasCutOff = attempt.lease_id !== null && !needsRequester(task.status);
  if (wasCutOff && attempt.retries + 1 >= TRIES_PER_AGENT) {
    tellAgentToStop(draft, attempt);
    await giveUp(draft, tryFailover, 'failed', INTERRUPTED);
    return null;
  }
  if (isUnderWay(draft)) {
    if (wasCutOff) {
      attempt.retries++;
      releaseLease(draft, now);
    }
    return 'call';
  }
  if (needsRequester(task.status)) {
    releaseLease(draft, null);
    return null;
  }
  const status = (await getListing(hub, attempt.agent_id))?.status;
  if (status === 'suspended' || status === 'retired') {
    await giveUp(draft, tryFailover, 'failed', withdrawn(status));
    return null;
  }
  if (!attempt.started_at) return 'call';
  retryAttempt(draft, INTERRUPTED, now);
  // The call begins in this commit, unless a full agent could refuse it and so keep the dead attempt's place taken.
  return attempt.max_concurrency === null ? 'call' : null;
}

async function decide(hub: Hub, draft: Draft, tryFailover: TryFailover): Promise<Next> {
  const { task, attempt, settlement, now } = draft;
  if (awaitsVerdict(draft)) return null;
  const isUnclaimed = attempt.pull && !attempt.started_at && !attempt.ended_at && !awaitsApproval(task);
  // A retired pull agent may still claim the tasks that it has, but a suspended one may not.
  if (isUnclaimed && (await getListing(hub, attempt.agent_id))?.status === 'suspended') {
    await giveUp(draft, tryFailover, 'failed', withdrawn('suspended'));
    return null;
  }
  const due = wakeTime(draft);
  if (due === null || due > now) return null;
  if (task.completed_at) {
    (settlement.dispute ? lapseDispute : accept)(draft);
    return null;
  }
  if (attempt.pull) return tendPull(hub, draft, tryFailover);
  if (attempt.lease_id) {
    // The worker may well hold the agent's answer, and only have been unable to renew its lease.
    const spared = holdsLease(hub, attempt.lease_id) ? later(now, SECOND_MS) : graceEnd(hub, draft, RENEWAL_GRACE_MS);
    if (spared) return spared;
  }
  return now >= dueBy(draft) ? tendOverdue(hub, draft) : tendCall(hub, draft, tryFailover);
}

/** Why an attempt that is due was not started. */
export type Crowding = { crowded: 'agent' | 'worker'; state: TaskState };

/** Does whatever is due for the task, and returns when to look again. It is safe to run at any time. */
export async function tendTask(hub: Hub, taskId: string): Promise<Date | null | Crowding> {
  const turn: { next: Next; lease: Lease | null; before?: TaskState | null } = { next: null, lease: null };
  let state: TaskState;
  try {
    state = await withFailover(hub, (tryFailover) =>
      changeTask(hub, SYSTEM, taskId, async (draft) => {
        turn.lease?.abandon();
        turn.lease = null;
        turn.before = draft.before;
        turn.next = await decide(hub, draft, tryFailover);
        if (turn.next === 'call') turn.lease = leaseAttempt(hub, draft);
      }),
    );
  } catch (error) {
    turn.lease?.abandon();
    if (error instanceof AgentIsFull && turn.before) return { crowded: 'agent', state: turn.before };
    if (error instanceof HubError && error.code === 'not_found') return null;
    throw error;
  }
  if (awaitsVerdict(state)) return tendCheck(hub, taskId);
  turn.lease?.begin(state);
  if (turn.next !== 'call') return turn.next ?? wakeTime(state);
  return turn.lease ? wakeTime(state) : { crowded: 'worker', state };
}
