import type { Agent, TenantSuspension } from '@a2a-hub/contracts/agents';
import type { Report } from '@a2a-hub/contracts/moderation';
import { type AgentRow, lockAgent, oneAgentView, refuseRetired, saveAgent } from '../agents/index.ts';
import { recordAudit, scheduleJobs } from '../events/index.ts';
import { upholdReport, upholdReportsOn } from '../moderation/index.ts';
import { type Actor, requireOperator } from '../platform/actor.ts';
import { MAX_AGE_MS } from '../platform/cache.ts';
import { later } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { RETIME_JOB, retimeTenant } from '../tasks/index.ts';
import { endedLockouts, tenantRows, visibleTenant } from '../tenants/index.ts';

async function changeSuspension(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  agent: AgentRow,
  reason: string | null,
): Promise<void> {
  refuseRetired(agent);
  if (reason !== null) await upholdReportsOn(hub, tx, [agent.id]);
  if (agent.suspension === reason) return;
  await saveAgent(hub, tx, actor, agent, { suspension: reason });
  const action = reason === null ? 'agent.reinstated' : 'agent.suspended';
  await recordAudit(hub, tx, actor, { action, subject_id: agent.id, tenant_id: agent.tenant_id, details: { reason } });
}

/** Suspends an agent for a reason, or with null lets it return to whatever its owner and its health say. */
export async function setAgentSuspension(
  hub: Hub,
  actor: Actor,
  agentId: string,
  reason: string | null,
): Promise<Agent> {
  requireOperator(actor);
  return transact(hub, actor, async (tx) => {
    await changeSuspension(hub, tx, actor, await lockAgent(tx, agentId), reason);
    return oneAgentView(hub, actor, agentId, tx);
  });
}

/** Upholds an open report, and suspends its agent. A report that was upheld before suspends nothing again. */
export async function suspendReported(hub: Hub, actor: Actor, reportId: string, reason: string): Promise<Report> {
  requireOperator(actor);
  return transact(hub, actor, async (tx) => {
    const found = await tx.agentReport.findUnique({ where: { id: reportId } });
    if (!found) throw notFound('report');
    const agent = await lockAgent(tx, found.agent_id);
    const report = await upholdReport(hub, tx, actor, reportId);
    if (found.status === 'open' && agent.status !== 'retired') await changeSuspension(hub, tx, actor, agent, reason);
    return report;
  });
}

/** Suspends a tenant with all its agents, or with null reinstates it. The timers that run against it pause meanwhile. */
export async function setTenantSuspension(
  hub: Hub,
  actor: Actor,
  tenantId: string,
  reason: string | null,
): Promise<TenantSuspension> {
  requireOperator(actor);
  const suspended = reason !== null;
  const result = await transact(hub, actor, async (tx) => {
    await tx.$executeRaw`SELECT FROM tenants WHERE id = ${tenantId} FOR NO KEY UPDATE`;
    const tenant = await visibleTenant(tx, tenantId, undefined);
    const now = hub.clock.now();
    const suspendedAt = suspended ? (tenant.suspended_at ?? now) : null;
    const agents = await tx.agent.findMany({
      where: { tenant_id: tenantId, tenant_suspended: !suspended, status: { not: 'retired' } },
      select: { id: true },
      orderBy: { id: 'asc' },
    });
    for (const { id } of agents)
      await saveAgent(hub, tx, actor, await lockAgent(tx, id), { tenant_suspended: suspended });
    if (suspended)
      await upholdReportsOn(
        hub,
        tx,
        agents.map(({ id }) => id),
      );
    if (suspendedAt !== tenant.suspended_at) {
      const data = {
        suspended_at: suspendedAt,
        suspension_reason: reason,
        past_suspensions: endedLockouts(tenant, now),
      };
      await tx.tenant.update({ where: { id: tenantId }, data });
      await scheduleJobs(hub, tx, [
        { kind: RETIME_JOB, subject_id: tenantId, tenant_id: tenantId, due_at: later(now, MAX_AGE_MS) },
      ]);
      afterCommit(tx, () => tenantRows.forget(hub, tenantId));
      const action = suspended ? 'tenant.suspended' : 'tenant.reinstated';
      await recordAudit(hub, tx, actor, { action, subject_id: tenantId, tenant_id: tenantId, details: { reason } });
    }
    return { tenant_id: tenantId, suspended_at: suspendedAt?.toISOString() ?? null, agents_changed: agents.length };
  });
  // This shows the change at once. The job is for a crash here, and waits until no process has the old tenant cached.
  await retimeTenant(hub, tenantId);
  return result;
}
