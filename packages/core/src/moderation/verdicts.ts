import type { Agent } from '@a2a-hub/contracts/agents';
import type { ListingApproval, ListingRejection } from '@a2a-hub/contracts/moderation';
import { say } from '@a2a-hub/contracts/reasons';
import { lockAgent, oneAgentView, refuseRetired, saveAgent } from '../agents/index.ts';
import { logEvent, recordAudit } from '../events/index.ts';
import { type Actor, requireOperator } from '../platform/actor.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';

/** A null reason approves. The same verdict again changes nothing, and a rejection can be overturned. */
async function decide(
  hub: Hub,
  actor: Actor,
  agentId: string,
  digest: string | undefined,
  reason: string | null,
): Promise<Agent> {
  requireOperator(actor);
  const review = reason === null ? 'approved' : 'rejected';
  return transact(hub, actor, async (tx) => {
    const agent = await lockAgent(tx, agentId);
    refuseRetired(agent);
    if (agent.review === null || (agent.review === 'approved' && review === 'rejected')) {
      throw new HubError('invalid_state', say('not_under_review'));
    }
    if (digest !== undefined && digest !== agent.review_digest)
      throw new HubError('conflict', say('changed_since_read'));
    if (agent.review !== review || agent.review_reason !== reason) {
      await saveAgent(hub, tx, actor, agent, {
        review,
        review_reason: reason,
        review_changed_at: hub.clock.now(),
        approved_digest: review === 'approved' ? agent.review_digest : undefined,
      });
      const [type, { tenant_id }] = [`agent.${review}` as const, agent];
      await logEvent(hub, tx, actor, {
        subject_id: agentId,
        type,
        data: { agent_id: agentId, reason },
        audience: [tenant_id],
      });
      await recordAudit(hub, tx, actor, { action: type, subject_id: agentId, tenant_id, details: { reason } });
    }
    return oneAgentView(hub, actor, agentId, tx);
  });
}

export function approveListing(hub: Hub, actor: Actor, agentId: string, { digest }: ListingApproval): Promise<Agent> {
  return decide(hub, actor, agentId, digest, null);
}

export function rejectListing(
  hub: Hub,
  actor: Actor,
  agentId: string,
  { digest, reason }: ListingRejection,
): Promise<Agent> {
  return decide(hub, actor, agentId, digest, reason);
}
