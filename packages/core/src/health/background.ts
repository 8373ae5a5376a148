import { setTimeout as sleep } from 'node:timers/promises';
import { checkIntervalMs, noteTraffic, REFRESH_INTERVAL_MS } from '../agents/index.ts';
import type { Background, JobHandler } from '../events/index.ts';
import { SYSTEM } from '../platform/actor.ts';
import { HOUR_MS, later, SECOND_MS } from '../platform/clock.ts';
import { prepared } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { groupByParty } from '../platform/turns.ts';
import { UNPAID } from '../platform/unpaid.ts';
import { taskEventsIn } from '../tasks/index.ts';
import { checkAgent } from './check.ts';
import { PROOF_INTERVAL_MS, recheckOwnership } from './ownership.ts';
import { refreshCard } from './refresh.ts';

const AGENTS_PER_ROUND = 50;
const MAX_OPEN_VISITS = 500;
const OPEN_VISITS_PER_TENANT = 100;
/** A round leaves slower visits to finish by themselves. */
const ROUND_MS = 2 * SECOND_MS;
const PAUSE_MS = 5 * SECOND_MS;

type Visit = (hub: Hub, agentId: string, stopping: AbortSignal) => Promise<unknown>;

interface Due {
  agent_id: string;
  /** Whose turn the visit uses. */
  party: string;
  status: string;
}

const OWNED_AGENTS = `(
  SELECT agents.id, agents.status, CASE WHEN unpaid THEN '${UNPAID}' ELSE tenant_id END AS party
  FROM agents JOIN tenants ON tenants.id = tenant_id) AS agents`;

const visitsOf = perHub(() => ({ open: new Set<Due>(), stop: new AbortController() }));

/** The owners that have their share of the open visits. */
function busyParties(hub: Hub): string[] {
  const byParty = groupByParty([...visitsOf(hub).open], (due) => due.party);
  return [...byParty].filter(([, open]) => open.length >= OPEN_VISITS_PER_TENANT).map(([party]) => party);
}

async function runVisit(hub: Hub, due: Due, visit: Visit): Promise<void> {
  const agentId = due.agent_id;
  const visits = visitsOf(hub);
  const stopping = visits.stop.signal;
  visits.open.add(due);
  try {
    await visit(hub, agentId, stopping);
  } catch (error) {
    // A refusal is the agent's own trouble, which its owner can read on the listing.
    if (!(error instanceof HubError || stopping.aborted))
      hub.log.error({ err: error, agentId }, 'a visit to an agent failed');
  } finally {
    visits.open.delete(due);
  }
}

/**
 * One job that visits the agents which are due, many at a time, so that a thousand dead agents take up one job slot.
 * Their owners take turns. Each is given its next time before the visit: a crash or a shutdown skips one visit, and never stalls the others.
 */
function rounds(
  dueColumn: 'check_due_at' | 'refresh_due_at' | 'proof_due_at',
  intervalMs: (hub: Hub) => number,
  visit: Visit,
): JobHandler {
  const takeDue = prepared<Due>(
    `take_${dueColumn}`,
    `UPDATE agent_health SET ${dueColumn} = $2 FROM ${OWNED_AGENTS}
     WHERE agents.id = agent_id AND agent_id = ANY (ARRAY(
       SELECT agent_id FROM agent_health WHERE ${dueColumn} <= $1 AND agent_id = ANY (ARRAY(
         SELECT agent_id FROM agent_health JOIN ${OWNED_AGENTS} ON agents.id = agent_id
         WHERE ${dueColumn} <= $1 AND party <> ALL ($4)
         ORDER BY row_number() OVER (PARTITION BY party ORDER BY ${dueColumn}), ${dueColumn} LIMIT $3))
       FOR UPDATE SKIP LOCKED))
     RETURNING agent_id, party, status`,
  );
  return async (hub) => {
    const now = hub.clock.now();
    if (checkIntervalMs(hub) === 0) return later(now, HOUR_MS);
    if (visitsOf(hub).open.size >= MAX_OPEN_VISITS) return later(now, ROUND_MS);
    const due = await takeDue(hub, now, later(now, intervalMs(hub)), AGENTS_PER_ROUND, busyParties(hub));
    const visits = due.filter(({ status }) => status !== 'suspended').map((agent) => runVisit(hub, agent, visit));
    await Promise.race([Promise.all(visits), sleep(ROUND_MS, null, { ref: false })]);
    return due.length === AGENTS_PER_ROUND ? hub.clock.now() : later(now, Math.min(PAUSE_MS, checkIntervalMs(hub) / 5));
  };
}

export const background: Background = {
  recurring: {
    'agents.check': rounds('check_due_at', checkIntervalMs, (hub, agentId, stopping) =>
      checkAgent(hub, SYSTEM, agentId, { stopping }),
    ),
    'agents.refresh': rounds(
      'refresh_due_at',
      () => REFRESH_INTERVAL_MS,
      (hub, agentId) => refreshCard(hub, SYSTEM, agentId),
    ),
    'agents.recheck_ownership': rounds('proof_due_at', () => PROOF_INTERVAL_MS, recheckOwnership),
  },
  consumers: [(hub, tx, events) => noteTraffic(hub, tx, taskEventsIn(events))],
  start(hub) {
    const stop = (visitsOf(hub).stop = new AbortController());
    return async () => stop.abort();
  },
};
