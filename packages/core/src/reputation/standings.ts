import { NEW_AGENT_REPUTATION } from '@a2a-hub/contracts/reviews';
import { SYSTEM } from '../platform/actor.ts';
import { DAY_MS, later } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type * as Stored from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { type CheckOutcome, tallyChecks } from './pass-rates.ts';
import {
  backingOf,
  faded,
  NO_TOTALS,
  outcomeTally,
  ratingTally,
  recount,
  scoreOf,
  type Tally,
  type Topic,
  type Totals,
  withSeen,
} from './score.ts';

export type Standing = Omit<Stored.AgentStanding, 'totals'> & { totals: Totals };

/** Something that a tenant saw of an agent. */
export type Observation = { agentId: string; tenantId: string; at: Date } & (
  | { kind: 'review' | 'review_withdrawn'; rating: number }
  | { kind: 'completed'; durationMs?: number }
  | { kind: 'failed' }
  /** It moves the pass rate, and never the reputation. */
  | { kind: 'check'; verdict: CheckOutcome['verdict'] }
  | { kind: 'dispute'; lostShare: number }
  /** The tenant paid a fee or got one back, so its votes on the agent are weighed anew. */
  | { kind: 'fee' }
);

/** The latency is the mean of the first tasks, and then follows about this many of the latest. */
const LATENCY_TASKS = 20;
const STANDINGS_PER_FADE = 500;

/** On a public hub, a tenant's work for itself counts for nothing. */
export function isSelfDealt(hub: Hub, requesterId: string, agentTenantId: string): boolean {
  return hub.settings.HUB_PUBLIC_CATALOG && requesterId === agentTenantId;
}

/** Updates the agent's statistics, and returns what the observation adds to the tenant's vote. */
function count(standing: Standing, seen: Observation): [Topic, Tally] | undefined {
  switch (seen.kind) {
    case 'review':
    case 'review_withdrawn': {
      const sign = seen.kind === 'review' ? 1 : -1;
      standing.review_count += sign;
      standing.rating_sum += sign * seen.rating;
      return ['reviews', { count: sign, good: sign * ratingTally(seen.rating).good, lost: 0 }];
    }
    case 'completed': {
      standing.tasks_completed++;
      if (!standing.last_worked_at || standing.last_worked_at < seen.at) standing.last_worked_at = seen.at;
      if (seen.durationMs !== undefined) {
        const before = standing.latency_ms ?? seen.durationMs;
        const latencyMs = before + (seen.durationMs - before) / Math.min(standing.tasks_completed, LATENCY_TASKS);
        standing.latency_ms = Math.min(Math.max(Math.round(latencyMs), 0), 2 ** 31 - 1);
      }
      return ['tasks', outcomeTally(true)];
    }
    case 'failed':
      standing.tasks_failed++;
      return ['tasks', outcomeTally(false)];
    case 'dispute':
      standing.disputes++;
      return ['tasks', { count: 0, good: 0, lost: seen.lostShare }];
    case 'check':
    case 'fee':
      return undefined;
  }
}

/** Locks the standings in the order of their ids, making those that are missing, and fades them to now. */
async function lockStandings(tx: Transaction, agentIds: string[], now: Date): Promise<Map<string, Standing>> {
  const rows = await tx.$queryRaw<Standing[]>`
    INSERT INTO agent_standings AS s (agent_id, reputation, totals, scored_at)
    SELECT id, ${NEW_AGENT_REPUTATION}, ${JSON.stringify(NO_TOTALS)}::jsonb, ${now}
    FROM unnest(${[...new Set(agentIds)].sort()}::text[]) id
    ON CONFLICT (agent_id) DO UPDATE SET scored_at = s.scored_at RETURNING *`;
  return new Map(
    rows.map((row) => [row.agent_id, { ...row, totals: faded(row.totals, row.scored_at, now), scored_at: now }]),
  );
}

async function save(tx: Transaction, standings: Standing[], votes: Stored.Vote[]): Promise<void> {
  const rows = standings.map((standing) => {
    const { reputation, evidence } = scoreOf(standing.totals);
    const finished = standing.tasks_completed + standing.tasks_failed;
    return {
      ...standing,
      reputation,
      evidence,
      success_rate: finished > 0 ? standing.tasks_completed / finished : null,
    };
  });
  await tx.$executeRaw`
    WITH voted AS (
      INSERT INTO votes SELECT * FROM json_populate_recordset(NULL::votes, ${JSON.stringify(votes)}::json)
      ON CONFLICT (agent_id, tenant_id, topic) DO UPDATE SET count = excluded.count, good = excluded.good,
        lost = excluded.lost, backing = excluded.backing, cast_at = excluded.cast_at)
    UPDATE agent_standings s SET reputation = n.reputation, evidence = n.evidence, totals = n.totals,
      scored_at = n.scored_at, review_count = n.review_count, rating_sum = n.rating_sum,
      tasks_completed = n.tasks_completed, tasks_failed = n.tasks_failed, disputes = n.disputes,
      success_rate = n.success_rate, latency_ms = n.latency_ms, last_worked_at = n.last_worked_at
    FROM json_populate_recordset(NULL::agent_standings, ${JSON.stringify(rows)}::json) n WHERE s.agent_id = n.agent_id`;
}

/** Every tenant of an internal hub was let in by its operator, and has a full vote, unless anyone may sign up. */
export async function backings(hub: Hub, tx: Transaction, tenantIds: string[]): Promise<(tenantId: string) => number> {
  const { HUB_PUBLIC_CATALOG: isPublic, HUB_CURRENCY: currency } = hub.settings;
  if (!isPublic && !hub.settings.HUB_AGENT_SIGN_UP) return () => 1;
  const rows = await tx.feesPaid.findMany({ where: { tenant_id: { in: [...new Set(tenantIds)] }, currency } });
  const fees = new Map(rows.map((row) => [row.tenant_id, row.amount_micros]));
  return (tenantId) => backingOf(fees.get(tenantId) ?? 0n, hub.settings.HUB_FULL_VOTE_FEES);
}

/** Moves the agents' reputations and statistics. Its cost does not grow with their history. */
export async function recordObservations(hub: Hub, tx: Transaction, observations: Observation[]): Promise<void> {
  if (observations.length === 0) return;
  const now = hub.clock.now();
  const [agentIds, tenantIds] = [observations.map((seen) => seen.agentId), observations.map((seen) => seen.tenantId)];
  const standings = await lockStandings(tx, agentIds, now);
  const backingFor = await backings(hub, tx, tenantIds);
  const stored = await tx.$queryRaw<Stored.Vote[]>`
    SELECT v.* FROM (SELECT DISTINCT * FROM unnest(${agentIds}::text[], ${tenantIds}::text[])) AS pair(agent, tenant),
      LATERAL (SELECT * FROM votes WHERE agent_id = agent AND tenant_id = tenant OFFSET 0) v`;
  const votes = new Map(stored.map((vote) => [`${vote.agent_id} ${vote.tenant_id} ${vote.topic}`, vote]));

  for (const seen of observations) {
    const standing = standings.get(seen.agentId) as Standing;
    const [itsTopic, tally] = count(standing, seen) ?? [];
    const backing = backingFor(seen.tenantId);
    for (const topic of ['reviews', 'tasks'] as const) {
      const key = `${seen.agentId} ${seen.tenantId} ${topic}`;
      const before = votes.get(key);
      const after =
        tally && topic === itsTopic ? withSeen(before, tally, seen.at, backing) : before && { ...before, backing };
      if (!after) continue;
      standing.totals = recount(standing.totals, topic, before, after, now);
      votes.set(key, { agent_id: seen.agentId, tenant_id: seen.tenantId, topic, ...after });
    }
  }
  await save(tx, [...standings.values()], [...votes.values()]);
  await tallyChecks(
    tx,
    observations.filter((seen) => seen.kind === 'check'),
  );
}

/** Fades some of the scores that nothing has moved for a day. True when more may be waiting. */
export async function fadeIdleStandings(hub: Hub): Promise<boolean> {
  const now = hub.clock.now();
  const idle = await hub.db.agentStanding.findMany({
    where: { scored_at: { lt: later(now, -DAY_MS) }, evidence: { gt: 0 } },
    select: { agent_id: true },
    take: STANDINGS_PER_FADE,
  });
  if (idle.length === 0) return false;
  await transact(hub, SYSTEM, async (tx) => {
    const standings = await lockStandings(
      tx,
      idle.map((row) => row.agent_id),
      now,
    );
    await save(tx, [...standings.values()], []);
  });
  return idle.length === STANDINGS_PER_FADE;
}
