/** The stored health of agents. The checks that feed it are in `health`. */
import type { CheckResult, AgentStatus, HealthCheck } from '@a2a-hub/contracts/agents';
import { say } from '@a2a-hub/contracts/reasons';
import { LRUCache } from 'lru-cache';
import { type Actor, SYSTEM } from '../platform/actor.ts';
import { DAY_MS, HOUR_MS, later, MINUTE_MS, SECOND_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type { AgentHealth, Prisma } from '../platform/generated/client.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { getListing } from './listings.ts';
import { uptimeBetween } from './status.ts';
import { lockAgent, saveAgent } from './store.ts';

export const FAILURES_UNTIL_UNREACHABLE = 3;
export const REFRESH_INTERVAL_MS = HOUR_MS;
const UPTIME_WINDOW_MS = 30 * DAY_MS;
const POLL_NOTE_INTERVAL_MS = MINUTE_MS;

export function checkIntervalMs(hub: Hub): number {
  return hub.settings.HUB_CHECK_SECONDS * SECOND_MS;
}

/** A failure is confirmed or cleared sooner than the usual interval. */
function recheckMs(hub: Hub): number {
  return checkIntervalMs(hub) / 5;
}

/** The health of a listing whose card was just fetched from a new `card_url`. */
export function cardReadNow(
  hub: Hub,
  { etag }: { etag: string | null },
): Pick<AgentHealth, 'card_etag' | 'refreshed_at' | 'refresh_due_at' | 'refresh_error'> {
  const now = hub.clock.now();
  return { card_etag: etag, refreshed_at: now, refresh_due_at: later(now, REFRESH_INTERVAL_MS), refresh_error: null };
}

/** A new agent is taken to be alive, which leaves its owner one interval in which to start it. */
export function firstHealth(
  hub: Hub,
  agentId: string,
  fetched?: { etag: string | null },
): Prisma.AgentHealthUncheckedCreateInput {
  const check_due_at = later(hub.clock.now(), checkIntervalMs(hub));
  return { agent_id: agentId, check_due_at, ...(fetched && cardReadNow(hub, fetched)) };
}

/** Stores a check. One pass brings an agent back; it takes several failures in a row, with no task done, to lose it. */
export function recordCheck(
  hub: Hub,
  actor: Actor,
  agentId: string,
  check: HealthCheck,
  answersProbes?: boolean,
): Promise<CheckResult> {
  return transact(hub, actor, async (tx) => {
    let agent = await lockAgent(tx, agentId);
    if (agent.status === 'retired') return { ...check, status: 'retired' };
    const now = hub.clock.now();
    const where = { agent_id: agentId };
    const health = await tx.agentHealth.findUniqueOrThrow({ where });
    const workedSince =
      health.last_worked_at !== null && health.last_worked_at > (health.checked_at ?? agent.created_at);
    const failures = check.ok ? 0 : (workedSince ? 0 : health.failures) + 1;
    const reachable = failures < FAILURES_UNTIL_UNREACHABLE;
    if (reachable !== agent.reachable) agent = await saveAgent(hub, tx, actor, agent, { reachable });
    await tx.agentHealth.updateMany({
      where,
      data: {
        failures,
        answers_probes: answersProbes,
        last_check: check,
        checked_at: now,
        uptime: await uptimeBetween(tx, agentId, later(now, -UPTIME_WINDOW_MS), now),
        check_due_at: later(now, reachable && !check.ok ? recheckMs(hub) : checkIntervalMs(hub)),
        // A test that failed is run again with every check, until it passes.
        ...(check.step === 'test_task' &&
          (check.ok ? { tested_at: now, last_worked_at: now, failed_requesters: [] } : { tested_at: null })),
      },
    });
    return { ...check, status: agent.status as AgentStatus };
  });
}

const notedPolls = perHub(() => new LRUCache<string, Date>({ max: 100_000 }));

/** Counts a pull agent's poll as a sign of life. It writes at most once a minute, unless the agent had been given up. */
export async function notePullContact(hub: Hub, agentId: string): Promise<void> {
  const now = hub.clock.now();
  const lost = (await getListing(hub, agentId))?.status === 'unreachable';
  const noted = notedPolls(hub).get(agentId);
  if (!lost && noted && later(noted, POLL_NOTE_INTERVAL_MS) > now) return;
  notedPolls(hub).set(agentId, now);
  await hub.db.agentHealth.updateMany({ where: { agent_id: agentId }, data: { polled_at: now } });
  if (!lost) return;
  const { message: detail, why } = say('polled');
  const check = { ok: true, step: 'polling', detail, why, duration_ms: 0 } as const;
  await recordCheck(hub, SYSTEM, agentId, { ...check, checked_at: now.toISOString() });
}

/** What a server that is down or broken gives. An agent that fails a task in good order is alive. */
const SERVER_FAULTS = ['agent_unavailable', 'agent_error'];

interface Traffic {
  agent_id: string;
  worked_at?: Date;
  failed_at?: Date;
  /** Whose tasks failed after `worked_at`. */
  requesters: string[];
}

interface TaskEvent {
  type: string;
  data: object;
  created_at: Date;
  parties: { requesterId: string };
}

/** Real traffic: a completed task shows that the agent works, and a fault of its server brings its check forward. */
export async function noteTraffic(hub: Hub, tx: Transaction, events: TaskEvent[]): Promise<void> {
  const outcomes = new Map<string, Traffic>();
  for (const { type, data, parties, created_at } of events) {
    const { agent_id, error } = data as { agent_id?: string; error?: { code: string } };
    const failed = ['task.attempt_failed', 'task.failed'].includes(type) && SERVER_FAULTS.includes(error?.code ?? '');
    if (!agent_id || !(failed || type === 'task.completed')) continue;
    const outcome = outcomes.get(agent_id) ?? { agent_id, requesters: [] };
    outcome[failed ? 'failed_at' : 'worked_at'] = created_at;
    outcome.requesters = failed ? [...new Set([...outcome.requesters, parties.requesterId])].slice(0, 2) : [];
    outcomes.set(agent_id, outcome);
  }
  if (outcomes.size === 0) return;
  await tx.$executeRaw`
    UPDATE agent_health AS health
    SET last_worked_at = greatest(last_worked_at, seen.worked_at),
        -- Only a check can find it unreachable, so until the first one it has always been up.
        uptime = coalesce(uptime, CASE WHEN seen.worked_at IS NOT NULL THEN 1 END),
        task_failed_at = greatest(task_failed_at, seen.failed_at),
        failed_requesters = CASE WHEN seen.worked_at IS NOT NULL THEN seen.requesters
          ELSE ARRAY(SELECT DISTINCT unnest(failed_requesters || seen.requesters) LIMIT 2) END,
        check_due_at = CASE WHEN check_due_at IS NULL OR (seen.failed_at IS NULL AND failures = 0) THEN check_due_at
          ELSE least(check_due_at, greatest(${hub.clock.now()}, checked_at + ${recheckMs(hub)} * interval '1 millisecond')) END
    FROM jsonb_to_recordset(${JSON.stringify([...outcomes.values()])}::jsonb)
      AS seen(agent_id text, worked_at timestamptz, failed_at timestamptz, requesters text[])
    WHERE health.agent_id = seen.agent_id COLLATE "C"`;
}
