import type { Agent, TenantSuspension } from '@a2a-hub/contracts/agents';
import { lockAgent, refuseRetired, saveAgent } from '../agents/store.ts';
import { oneAgentView } from '../agents/view.ts';
import { recordAudit } from '../events/audit-trail.ts';
import { type Actor, requireOperator } from '../platform/actor.ts';
import { notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { tenantRows } from '../tenants/tenant-state.ts';

/** Suspends an agent for a reason, or with null lets it return to whatever its owner and its health say. */
export async function setAgentSuspension(
  hub: Hub,
  actor: Actor,
  agentId: string,
  reason: string | null,
): Promise<Agent> {
  requireOperator(actor);
  return transact(hub, actor, async (tx) => {
    const agent = await lockAgent(tx, agentId);
    refuseRetired(agent);
    if (agent.suspension !== reason) {
      await saveAgent(hub, tx, actor, agent, { suspension: reason });
      const action = reason === null ? 'agent.reinstated' : 'agent.suspended';
      await recordAudit(hub, tx, actor, {
        action,
        subject_id: agentId,
        tenant_id: agent.tenant_id,
        details: { reason },
      });
    }
    return oneAgentView(hub, actor, agentId, tx);
  });
}

/** Suspends a tenant with all its agents, or with null reinstates it. Its open tasks and held money run their course. */
export async function setTenantSuspension(
  hub: Hub,
  actor: Actor,
  tenantId: string,
  reason: string | null,
): Promise<TenantSuspension> {
  requireOperator(actor);
  const suspended = reason !== null;
  return transact(hub, actor, async (tx) => {
    const [tenant] = await tx.$queryRaw<{ suspended_at: Date | null }[]>`
      SELECT suspended_at FROM tenants WHERE id = ${tenantId} FOR NO KEY UPDATE`;
    if (!tenant) throw notFound('tenant');
    const suspendedAt = suspended ? (tenant.suspended_at ?? hub.clock.now()) : null;
    const agents = await tx.agent.findMany({
      where: { tenant_id: tenantId, tenant_suspended: !suspended, status: { not: 'retired' } },
      select: { id: true },
      orderBy: { id: 'asc' },
    });
    for (const { id } of agents)
      await saveAgent(hub, tx, actor, await lockAgent(tx, id), { tenant_suspended: suspended });
    if (suspendedAt !== tenant.suspended_at) {
      await tx.tenant.update({ where: { id: tenantId }, data: { suspended_at: suspendedAt } });
      afterCommit(tx, () => tenantRows.forget(hub, tenantId));
      const action = suspended ? 'tenant.suspended' : 'tenant.reinstated';
      await recordAudit(hub, tx, actor, { action, subject_id: tenantId, tenant_id: tenantId, details: { reason } });
    }
    return { tenant_id: tenantId, suspended_at: suspendedAt?.toISOString() ?? null, agents_changed: agents.length };
  });
}
