import { normalizeSkill } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import type { Listing } from '../agents/index.ts';
import { isoTime } from '../platform/clock.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { keyTerms } from '../tenants/index.ts';
import { refusalError, type SpendCap, type SpendRefusal } from './caps.ts';
import { projectCap, projectRows, requireOpenProject } from './project-budgets.ts';
import { coveringSubscription } from './subscriptions/coverage.ts';
import { trialsLeft } from './trials.ts';

export interface Payer {
  tenantId: string;
  keyId: string | null;
  projectId: string | null;
}

type Limits = Awaited<ReturnType<typeof keyTerms>>['limits'];

function limitReached(limit: string, cause: Said): SpendRefusal {
  return { code: 'spend_limit_reached', detail: say('key_limit', { cause }), members: { limit } };
}

function requireAllowed({ allowedAgents, allowedSkills }: Limits, listing: Listing, type: string | null): void {
  if (allowedAgents && !allowedAgents.includes(listing.id)) {
    throw refusalError(limitReached('allowed_agents', say('key_forbids_agent')));
  }
  // The agent must list the skill too, or an allowed `type` would open every agent to the key.
  const skills = listing.version.skillTags.filter((tag) => type === null || tag === type);
  if (allowedSkills && !allowedSkills.some((skill) => skills.includes(normalizeSkill(skill)))) {
    throw refusalError(limitReached('allowed_skills', say('key_forbids_skill')));
  }
}

function requireWithinTaskLimit(limits: Limits, currency: string, holdMicros: bigint): void {
  const limited =
    (limits.perTaskMicros ?? limits.perDayMicros ?? limits.perMonthMicros ?? limits.approveAboveMicros) !== null;
  if (limited && limits.currency !== currency) {
    const detail = say('key_currency_differs', { limited: limits.currency, currency });
    throw refusalError(limitReached('currency', detail));
  }
  if (limits.perTaskMicros !== null && holdMicros > limits.perTaskMicros) {
    const [hold, most] = [formatAmount(holdMicros), formatAmount(limits.perTaskMicros)];
    const detail = say('key_task_limit', { amount: hold, currency, limit: most });
    throw refusalError(limitReached('per_task', detail));
  }
}

/**
 * Checks one hold against its key's limits, and names the counters for the calendar day and month in UTC.
 * A key without limits is counted too, so that a limit set later knows what was spent before it.
 */
async function keyCaps(
  hub: Hub,
  keyId: string | null,
  listing: Listing,
  type: string | null,
  holdMicros: bigint,
): Promise<SpendCap[]> {
  if (keyId === null) return [];
  const { limits, makerKeyId } = await keyTerms(hub, keyId);
  const makers = makerKeyId === null ? [] : await keyCaps(hub, makerKeyId, listing, type, holdMicros);
  const { currency } = listing.version.pricing;
  requireAllowed(limits, listing, type);
  if (holdMicros === 0n) return [];
  requireWithinTaskLimit(limits, currency, holdMicros);

  const today = isoTime(hub.clock.now()).slice(0, 10);
  const cap = (span: 'day' | 'month', date: string, capMicros: bigint | null): SpendCap => ({
    key: `spend:${keyId}:${currency}:${date}`,
    capMicros,
    refusal: () =>
      limitReached(`per_${span}`, say(`key_${span}_limit`, { limit: formatAmount(capMicros ?? 0n), currency })),
  });
  return [cap('month', today.slice(0, 7), limits.perMonthMicros), cap('day', today, limits.perDayMicros), ...makers];
}

/** Whether this much is above `approve_above`: of the project, of the key, or of the key that made the key. */
export async function approvalNeeded(hub: Hub, payer: Omit<Payer, 'tenantId'>, micros: bigint): Promise<boolean> {
  const { limits, makerKeyId } = await keyTerms(hub, payer.keyId);
  const project = payer.projectId === null ? null : await projectRows.get(hub, payer.projectId);
  if (micros > (limits.approveAboveMicros ?? micros) || micros > (project?.approve_above_micros ?? micros)) return true;
  return makerKeyId !== null && approvalNeeded(hub, { keyId: makerKeyId, projectId: null }, micros);
}

/** A subscription has no task that could wait for approval, so a key that would need one is refused. */
export async function periodCaps(
  hub: Hub,
  keyId: string | null,
  listing: Listing,
  micros: bigint,
): Promise<SpendCap[]> {
  const caps = await keyCaps(hub, keyId, listing, null, micros);
  if (!(await approvalNeeded(hub, { keyId, projectId: null }, micros))) return caps;
  const price = { amount: formatAmount(micros), currency: listing.version.pricing.currency };
  throw refusalError(limitReached('approve_above', say('subscription_needs_approval', price)));
}

/** The limits on a price that is agreed later: those of the payer's key and project, and of the key that agrees. */
export async function capsOnHold(
  hub: Hub,
  payer: Payer,
  agreeingKeyId: string | null,
  listing: Listing,
  micros: bigint,
): Promise<SpendCap[]> {
  const caps = [
    ...(await keyCaps(hub, payer.keyId, listing, null, micros)),
    ...(await keyCaps(hub, agreeingKeyId, listing, null, micros)),
  ];
  if (payer.projectId !== null && micros > 0n) {
    caps.push(
      projectCap(await requireOpenProject(hub, payer.tenantId, payer.projectId), listing.version.pricing.currency),
    );
  }
  // The two keys may be one, or one may have made the other.
  return [...new Map(caps.map((cap) => [cap.key, cap])).values()];
}

/** How a task would be paid for. Under a subscription it is free, whatever the agent's price has become since. */
export async function fundingFor(
  hub: Hub,
  payer: Payer,
  listing: Listing,
  type: string | null,
  holdMicros: bigint,
): Promise<{ caps: SpendCap[]; subscriptionId: string | null; freeTasks: number | undefined }> {
  const { model, rate, currency, free_tasks } = listing.version.pricing;
  const subscriptionId = await coveringSubscription(hub, payer.tenantId, listing.id);
  const isTrial = !subscriptionId && Boolean(free_tasks) && (await trialsLeft(hub, payer.tenantId, listing)) > 0;
  const caps = await keyCaps(hub, payer.keyId, listing, type, subscriptionId || isTrial ? 0n : holdMicros);
  if (model === 'subscription' && !subscriptionId && !isTrial && Number(rate) > 0) {
    throw new HubError('subscription_required', say('subscribers_only', { rate, currency, agent: listing.id }), {
      agent_id: listing.id,
    });
  }
  if (payer.projectId !== null && !subscriptionId && !isTrial && holdMicros > 0n) {
    caps.push(projectCap(await requireOpenProject(hub, payer.tenantId, payer.projectId), currency));
  }
  return { caps, subscriptionId, freeTasks: isTrial ? free_tasks : undefined };
}
