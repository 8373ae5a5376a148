import type { MarketTerms } from '@a2a-hub/contracts/tasks';
import type { Actor } from '../platform/actor.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { refusalError } from '../pricing/funding.ts';
import { acceptMandate } from '../pricing/mandates/accept.ts';
import type { Draft } from '../tasks/draft.ts';

export type Mandate = Awaited<ReturnType<typeof acceptMandate>>;

/** A mandate fixes the agent, the skill and the most that may be paid, as they were quoted. */
export async function mandatedTerms<Order extends MarketTerms & { agent_id?: string | undefined }>(
  hub: Hub,
  actor: Actor,
  order: Order,
): Promise<{ order: Order; mandate: Mandate | null }> {
  if (!order.mandate) return { order, mandate: null };
  const mandate = await acceptMandate(hub, actor, order.mandate);
  const { agentId, type, budget } = mandate;
  if ((order.agent_id ?? agentId) !== agentId || (order.type ?? type) !== type) {
    const detail = 'The mandate is bound to a quote for another agent or skill. Leave agent_id and type out.';
    throw new HubError('mandate_refused', detail, { error: 'invalid_mandate' });
  }
  const lower = order.budget && order.budget.micros < budget.micros ? order.budget : budget;
  return {
    order: {
      ...order,
      agent_id: agentId,
      type,
      budget: { micros: lower.micros, currency: lower.currency ?? budget.currency },
    },
    mandate,
  };
}

/** Uses the mandate's nonce up in the task's own commit. */
export function applyMandate(draft: Draft, { claims }: Mandate): void {
  for (const { refusal, ...claim } of claims) {
    draft.claims.push(claim);
    draft.refusals.set(claim.key, () => refusalError(refusal));
  }
}
