import type { AgentStatus } from '@a2a-hub/contracts/agents';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { logEvent } from '../events/index.ts';
import type { Actor } from '../platform/actor.ts';
import { DAY_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type { Agent as AgentRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';

/** The owner, the operator and the health checks each write their own fields, so none can undo another. */
export function statusOf(agent: AgentRow): { status: AgentStatus; reason: Said | null } {
  if (agent.owner_state === 'retired') return { status: 'retired', reason: say('retired_by_owner') };
  if (agent.suspension !== null) return { status: 'suspended', reason: { message: agent.suspension } };
  if (agent.tenant_suspended) return { status: 'suspended', reason: say('owner_suspended') };
  if (agent.review === 'pending') return { status: 'pending_review', reason: say('awaiting_review') };
  if (agent.review === 'rejected') return { status: 'rejected', reason: { message: agent.review_reason! } };
  if (agent.pending_version_id !== null) {
    return { status: 'paused', reason: say('address_unconfirmed') };
  }
  if (agent.owner_state === 'paused') return { status: 'paused', reason: say('paused_by_owner') };
  if (!agent.reachable) return { status: 'unreachable', reason: say('checks_failed') };
  return { status: 'active', reason: null };
}

/** Adds the agent's present status to its history, and tells its tenant when it had another before. */
export async function recordStatus(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  agent: AgentRow,
  previous: string | null,
): Promise<void> {
  const { id, status, status_reason: reason } = agent;
  const why = agent.status_why ?? undefined;
  await tx.agentStatusChange.createMany({
    data: { id: newId('asc'), agent_id: id, status, reason, why, changed_at: hub.clock.now() },
  });
  if (previous === null) return;
  await logEvent(hub, tx, actor, {
    subject_id: id,
    type: 'agent.status_changed',
    data: { agent_id: id, status, previous_status: previous },
    audience: [agent.tenant_id],
  });
}

export interface Span {
  startMs: number;
  endMs: number;
}

/** How long each of these changes, which are in order, was in force between two times. */
export function spansOf<Change extends { changed_at: Date }>(
  changes: Change[],
  from: Date,
  to: Date,
): (Change & Span)[] {
  return changes
    .map((change, index) => ({
      ...change,
      startMs: Math.max(change.changed_at.getTime(), from.getTime()),
      endMs: (changes[index + 1]?.changed_at ?? to).getTime(),
    }))
    .filter(({ startMs, endMs }) => endMs > startMs);
}

/** The statuses that the agent had between two times, in order. */
async function statusesBetween(
  db: Transaction,
  agentId: string,
  from: Date,
  to: Date,
): Promise<(Span & { status: string })[]> {
  const changes = await db.$queryRaw<{ status: string; changed_at: Date }[]>`
    SELECT status, changed_at FROM agent_status_changes
    WHERE agent_id = ${agentId} AND changed_at < ${to} AND changed_at >= coalesce(
      (SELECT max(changed_at) FROM agent_status_changes WHERE agent_id = ${agentId} AND changed_at <= ${from}), ${from})
    ORDER BY changed_at, id`;
  return spansOf(changes, from, to);
}

/** Of the 24-hour days from `from` up to `to`, how many saw the agent in a status other than `active`, or a lockout. */
export async function inactiveDays(
  db: Transaction,
  agentId: string,
  from: Date,
  to: Date,
  lockouts: Span[] = [],
): Promise<number> {
  const dayOf = (ms: number): number => Math.floor((ms - from.getTime()) / DAY_MS);
  const inactive = (await statusesBetween(db, agentId, from, to)).filter(({ status }) => status !== 'active');
  const days = new Set<number>();
  for (const { startMs, endMs } of [...inactive, ...lockouts]) {
    for (let day = dayOf(startMs); day <= dayOf(endMs - 1); day++) days.add(day);
  }
  return days.size;
}

/** The share of its listed time in which the agent was reachable. Pauses and suspensions count for neither side. */
export async function uptimeBetween(db: Transaction, agentId: string, from: Date, to: Date): Promise<number | null> {
  const spans = await statusesBetween(db, agentId, from, to);
  const msIn = (wanted: AgentStatus): number =>
    spans.reduce((sum, { status, startMs, endMs }) => (status === wanted ? sum + endMs - startMs : sum), 0);
  const listedMs = msIn('active') + msIn('unreachable');
  return listedMs === 0 ? null : Math.round((msIn('active') / listedMs) * 10_000) / 10_000;
}
