/** When a listing needs the operator's review. The operator's side of it is in `moderation`. */
import type { AgentSkill, CardWarning } from '@a2a-hub/contracts/agents';
import type { ListingReview } from '@a2a-hub/contracts/moderation';
import { say } from '@a2a-hub/contracts/reasons';
import { logEvent } from '../events/index.ts';
import type { Actor } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Agent as AgentRow, AgentVersion as VersionRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { canonicalJson, sha256Hex } from '../platform/json.ts';
import { addressesOf, type Connection, planOf, toolOf } from './versions.ts';

type Review = Pick<AgentRow, 'review' | 'review_reason' | 'review_changed_at' | 'review_digest' | 'approved_digest'>;

const REVIEWED = { description: true, skill_tags: true, skills: true, connection: true } as const;
type Reviewed = Pick<VersionRow, keyof typeof REVIEWED>;

const NO_REVIEW: Review = {
  review: null,
  review_reason: null,
  review_changed_at: null,
  review_digest: null,
  approved_digest: null,
};

/** A review covers the name, the descriptions of the agent and of its skills, and where its tasks go. */
function digestOf(name: string, { description, skill_tags, skills, connection }: Reviewed): string {
  // The skills that the hub makes out of tags say nothing of their own.
  const repeated = new Set([...Object.values(description as Record<string, string>), ...skill_tags]);
  const described = (skills as AgentSkill[])
    .filter((skill) => !repeated.has(skill.name) || !repeated.has(skill.description))
    .map((skill) => [skill.name, skill.description]);
  const tool = toolOf(connection as Connection);
  const plan = planOf(tool);
  const call = plan ? [plan.method, plan.path] : tool?.name;
  return sha256Hex(canonicalJson([name, description, described, addressesOf(connection as Connection), call ?? null]));
}

export function firstReview(
  hub: Hub,
  { name, visibility }: Pick<AgentRow, 'name' | 'visibility'>,
  version: Reviewed,
): Review {
  if (!hub.settings.HUB_LISTING_REVIEW || visibility !== 'public') return NO_REVIEW;
  return {
    ...NO_REVIEW,
    review: 'pending',
    review_changed_at: hub.clock.now(),
    review_digest: digestOf(name, version),
  };
}

/** What a change does to a locked listing's review. Going back to what was last approved needs no new one. */
export async function reviewAfter(
  hub: Hub,
  tx: Transaction,
  before: AgentRow,
  next: AgentRow,
): Promise<Partial<Review>> {
  const isSame = (['name', 'version_id', 'visibility'] as const).every((field) => before[field] === next[field]);
  if (isSame || next.owner_state === 'retired') return {};
  if (!hub.settings.HUB_LISTING_REVIEW) return NO_REVIEW;
  const digestAt = async ({ name, version_id: id }: AgentRow): Promise<string> =>
    digestOf(name, await tx.agentVersion.findUniqueOrThrow({ where: { id }, select: REVIEWED }));
  // A listing that was public before review was turned on counts as approved as it then stood.
  const wasPublicUnreviewed = before.review === null && before.visibility === 'public';
  const approved_digest = wasPublicUnreviewed ? await digestAt(before) : before.approved_digest;
  if (next.visibility !== 'public') return { ...NO_REVIEW, approved_digest };
  const review_digest = await digestAt(next);
  const review = review_digest === approved_digest ? 'approved' : 'pending';
  const review_changed_at = review === before.review ? before.review_changed_at : hub.clock.now();
  return { review, review_reason: null, review_changed_at, review_digest, approved_digest };
}

/** True while nobody but the owner and the operator may see the listing, whatever its status says. */
export function isWithheld({ review }: Pick<AgentRow, 'review'>): boolean {
  return review === 'pending' || review === 'rejected';
}

export async function announceReview(hub: Hub, tx: Transaction, actor: Actor, agent: AgentRow): Promise<void> {
  const { id, tenant_id } = agent;
  await logEvent(hub, tx, actor, {
    subject_id: id,
    type: 'agent.review_requested',
    data: { agent_id: id },
    audience: [tenant_id],
  });
}

export function reviewWarnings({ review }: Pick<AgentRow, 'review'>): CardWarning[] {
  return review === 'pending' ? [{ code: 'pending_review', path: 'visibility', ...say('awaiting_review') }] : [];
}

export function reviewView({
  review,
  review_reason,
  review_digest,
  review_changed_at,
}: Review): ListingReview | undefined {
  if (review === null) return undefined;
  const status = review as ListingReview['status'];
  return { status, reason: review_reason, digest: review_digest!, changed_at: review_changed_at!.toISOString() };
}
