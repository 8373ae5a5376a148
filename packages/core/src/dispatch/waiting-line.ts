import { LRUCache } from 'lru-cache';
import { scheduleJobs } from '../events/index.ts';
import { SYSTEM } from '../platform/actor.ts';
import { earliest, later, MINUTE_MS, SECOND_MS } from '../platform/clock.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { dueBy, dueToStart, NEXT_JOB } from '../tasks/index.ts';
import { type Crowding, tendTask } from './tend.ts';

const RECHECK_MS = SECOND_MS / 2;

function isCrowding(result: Date | null | Crowding): result is Crowding {
  return result !== null && 'crowded' in result;
}

/** The task's own job. One that finds no room leaves the polling to one job for its agent, however long the line. */
export async function tendOrQueue(hub: Hub, taskId: string): Promise<Date | null> {
  const result = await tendTask(hub, taskId);
  if (!isCrowding(result)) return result;
  const { attempt } = result.state;
  const now = hub.clock.now();
  if (attempt.started_at) return later(now, RECHECK_MS);
  const job = { kind: NEXT_JOB, subject_id: attempt.agent_id, tenant_id: attempt.agent_tenant_id, due_at: now };
  await transact(hub, SYSTEM, (tx) => scheduleJobs(hub, tx, [job]));
  return earliest(dueBy(result.state), later(now, 5 * MINUTE_MS));
}

/** The requester whose waiting attempt each agent was last given. */
const lastServedOf = perHub(() => new LRUCache<string, string>({ max: 10_000 }));

/** The agent's job: starts its waiting attempts while it has room. */
export async function startWaiting(hub: Hub, agentId: string): Promise<Date | null> {
  const lastServed = lastServedOf(hub);
  const waiting = await dueToStart(hub, agentId, lastServed.get(agentId));
  if (waiting.length === 0) return null;
  const unseated = new Set<string>();
  for (const { taskId, requesterId } of waiting) {
    if (unseated.has(requesterId)) continue;
    const result = await tendTask(hub, taskId);
    if (!isCrowding(result)) lastServed.set(agentId, requesterId);
    else if (result.crowded === 'agent') return later(hub.clock.now(), 10 * RECHECK_MS);
    else unseated.add(requesterId);
  }
  return later(hub.clock.now(), unseated.size > 0 ? RECHECK_MS : 0);
}
