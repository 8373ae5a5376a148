/** What becomes of tasks that no copy of their pull agent claims. One job watches for a whole line of them. */
import { LRUCache } from 'lru-cache';
import { getListing } from '../../agents/index.ts';
import { rankAgents } from '../../discovery/index.ts';
import { ensureJob, type EventConsumer, scheduleJobs } from '../../events/index.ts';
import type { Actor } from '../../platform/actor.ts';
import { earliest, later, MINUTE_MS, SECOND_MS } from '../../platform/clock.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import { type Draft, dueBy, hasOpenTasks, PULL_PATIENCE_MS, waitingSkills, wakeWaiting } from '../../tasks/index.ts';

/** Its subject is `<agent id>.<requester id>`. */
export const REMATCH_JOB = 'task.rematch';
/** Its subject is a suspended agent. */
export const WITHDRAW_JOB = 'task.withdraw';

const LOOKS = { growth: 4, longestPauseMs: 5 * MINUTE_MS };
const WITHDRAW_AGAIN_MS = 10 * SECOND_MS;
const RIVALS_WATCHED = 200;

/** For a task that has just found no other agent: when it looks again by itself, unless a new agent wakes it sooner. */
export async function awaitAnotherAgent(hub: Hub, { task, attempt, now }: Draft): Promise<Date> {
  if (task.matching?.skill) {
    const job = {
      kind: REMATCH_JOB,
      subject_id: `${attempt.agent_id}.${task.requester_id}`,
      tenant_id: task.requester_id,
    };
    await ensureJob(hub, job, later(now, PULL_PATIENCE_MS));
  }
  const waitedMs = now.getTime() - attempt.created_at.getTime();
  return earliest(dueBy({ task, attempt }), later(now, Math.min(LOOKS.growth * waitedMs, LOOKS.longestPauseMs)));
}

/** The other agents, with their prices, that each line has already been woken for. */
const rivalsOf = perHub(
  () => new LRUCache<string, Set<string>>({ maxSize: 50_000, sizeCalculation: (rivals) => rivals.size + 1 }),
);

/** Makes one search for each skill that the line waits for, and wakes its tasks only when that finds something new. */
export async function rematch(hub: Hub, line: string): Promise<Date | null> {
  const [agentId = '', requesterId = ''] = line.split('.');
  const viewer: Actor = { kind: 'key', id: '', tenantId: requesterId, scopes: ['read'] };
  const skills = await waitingSkills(hub, agentId, requesterId);
  for (const skill of skills) {
    const found = await rankAgents(hub, viewer, { skill, exclude: [agentId], limit: RIVALS_WATCHED });
    const rivals = [...found].map(({ agentId: id, pricing }) => `${id} ${pricing.rate} ${pricing.currency}`);
    const known = rivalsOf(hub).get(`${line} ${skill}`);
    if (rivals.some((rival) => !known?.has(rival))) await wakeWaiting(hub, agentId, { requesterId, skill });
    rivalsOf(hub).set(`${line} ${skill}`, new Set(rivals));
  }
  return skills.length > 0 ? later(hub.clock.now(), PULL_PATIENCE_MS) : null;
}

export const noticeSuspensions: EventConsumer = (hub, tx, events) =>
  scheduleJobs(
    hub,
    tx,
    events
      .filter(({ type, data }) => type === 'agent.status_changed' && data['status'] === 'suspended')
      .map(({ data, audience }) => ({
        kind: WITHDRAW_JOB,
        subject_id: String(data['agent_id']),
        tenant_id: audience[0],
        due_at: hub.clock.now(),
      })),
  );

/** Wakes the tasks that wait for a suspended agent, for as long as a lease that ends could add another to them. */
export async function withdraw(hub: Hub, agentId: string): Promise<Date | null> {
  if ((await getListing(hub, agentId))?.status !== 'suspended') return null;
  await wakeWaiting(hub, agentId);
  return (await hasOpenTasks(hub.db, agentId)) ? later(hub.clock.now(), WITHDRAW_AGAIN_MS) : null;
}
