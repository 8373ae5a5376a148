import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import { say } from '@a2a-hub/contracts/reasons';
import type { HideReviewInput, ReplyInput, Review, ReviewInput, ReviewQuery } from '@a2a-hub/contracts/reviews';
import { visibleListing } from '../agents/index.ts';
import { logEvent, recordAudit } from '../events/index.ts';
import { type Actor, isOperator, readableTenant, requireOperator, requireTenant } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type * as Stored from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { newestFirst } from '../platform/pages.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { unpaidAmong } from '../tenants/index.ts';
import { isSelfDealt, recordObservations } from './standings.ts';
import { loadStates, NO_TENANT, type TaskRow } from '../tasks/index.ts';

function reviewView(viewer: Actor | null, row: Stored.Review): Review {
  const inside = isOperator(viewer) || [row.reviewer_id, row.agent_tenant_id].includes(viewer?.tenantId ?? '');
  return {
    review_id: row.id,
    agent_id: row.agent_id,
    task_id: inside ? row.task_id : null,
    reviewer_id: inside ? row.reviewer_id : null,
    rating: row.rating,
    comment: row.comment,
    reply: row.reply && row.replied_at ? { comment: row.reply, created_at: row.replied_at.toISOString() } : null,
    counted: !row.self_dealt && !row.of_trial && !row.hidden_at,
    hidden: row.hidden_at && { reason: row.hidden_reason ?? '', hidden_at: row.hidden_at.toISOString() },
    created_at: row.created_at.toISOString(),
  };
}

async function moveReputation(
  hub: Hub,
  tx: Transaction,
  row: Stored.Review,
  kind: 'review' | 'review_withdrawn',
): Promise<void> {
  if (row.self_dealt || row.of_trial) return;
  const { agent_id: agentId, reviewer_id: tenantId, created_at: at, rating } = row;
  await recordObservations(hub, tx, [{ kind, agentId, tenantId, at, rating }]);
  afterCommit(tx, () => hub.bus.publish('listings'));
}

function requireReviewable({ status, completed_at, heard, executor_tenant_id, check_state }: TaskRow): void {
  if (!completed_at) throw new HubError('invalid_state', say('review_too_early', { status }));
  if (check_state?.concealed) throw new HubError('invalid_state', say('unseen_work'));
  if (status === 'completed' || (status === 'failed' && executor_tenant_id !== NO_TENANT) || heard) return;
  throw new HubError('invalid_state', say('nothing_to_review', { status }));
}

/** The agent's reputation moves in the same commit. */
export function reviewTask(hub: Hub, actor: Actor, taskId: string, { rating, comment }: ReviewInput): Promise<Review> {
  const tenantId = requireTenant(actor, 'tasks:send');
  return transact(hub, actor, async (tx) => {
    const [{ task, settlement } = {}] = await loadStates(tx, [taskId]);
    if (!task || ![task.requester_id, task.executor_tenant_id].includes(tenantId)) throw notFound('task');
    if (task.requester_id !== tenantId) {
      throw new HubError('forbidden', say('not_the_reviewer'));
    }
    requireReviewable(task);
    const hasNoVote = (await unpaidAmong(hub, tx, [tenantId])).size > 0;
    const [row] = await tx.review.createManyAndReturn({
      skipDuplicates: true,
      data: {
        id: newId('rev'),
        task_id: task.id,
        agent_id: task.executor_id,
        agent_tenant_id: task.executor_tenant_id,
        reviewer_id: tenantId,
        rating,
        comment: comment || null,
        self_dealt: hasNoVote || isSelfDealt(hub, tenantId, task.executor_tenant_id),
        of_trial: Boolean(settlement?.trial),
        created_at: hub.clock.now(),
      },
    });
    if (!row) throw new HubError('already_reviewed', 'This task has its one review. Read it at GET /reviews?task_id=.');
    await logEvent(hub, tx, actor, {
      subject_id: row.id,
      type: 'review.created',
      data: { review_id: row.id, task_id: row.task_id, agent_id: row.agent_id, rating },
      audience: [...new Set([tenantId, row.agent_tenant_id])],
    });
    await moveReputation(hub, tx, row, 'review');
    return reviewView(actor, row);
  });
}

function reviewPage(
  hub: Hub,
  viewer: Actor | null,
  page: PageQuery,
  where: Stored.Prisma.ReviewWhereInput,
): Promise<Page<Review>> {
  return newestFirst(
    page,
    (window) => hub.db.review.findMany({ ...window, where: { ...where, ...window.where } }),
    (row) => reviewView(viewer, row),
  );
}

/** The reviews that count. A tenant also sees those that it wrote itself, of its own agent or of a trial. */
export async function listAgentReviews(
  hub: Hub,
  viewer: Actor | null,
  agentId: string,
  page: PageQuery,
): Promise<Page<Review>> {
  await visibleListing(hub, viewer, agentId);
  const shown = [{ self_dealt: false, of_trial: false }, { reviewer_id: viewer?.tenantId ?? '' }];
  return reviewPage(hub, viewer, page, { agent_id: agentId, hidden_at: null, OR: shown });
}

/** The reviews that a tenant wrote or received, hidden ones too. The operator reads them all. */
export function listReviews(hub: Hub, actor: Actor, query: ReviewQuery): Promise<Page<Review>> {
  const tenantId = readableTenant(actor, 'read', 'tasks:send', 'agents:write');
  const { agent_id, task_id, reviewer_id, hidden } = query;
  return reviewPage(hub, actor, query, {
    agent_id,
    task_id,
    reviewer_id,
    ...(hidden !== undefined && { hidden_at: hidden ? { not: null } : null }),
    ...(tenantId && { OR: [{ reviewer_id: tenantId }, { agent_tenant_id: tenantId }] }),
  });
}

export function replyToReview(hub: Hub, actor: Actor, reviewId: string, { comment }: ReplyInput): Promise<Review> {
  const tenantId = requireTenant(actor, 'agents:write');
  return transact(hub, actor, async (tx) => {
    const review = await tx.review.findUnique({ where: { id: reviewId } });
    if (!review || ![review.reviewer_id, review.agent_tenant_id].includes(tenantId)) throw notFound('review');
    if (review.agent_tenant_id !== tenantId) throw new HubError('forbidden', say('not_the_reviewed'));
    const data = { reply: comment, replied_at: hub.clock.now() };
    return reviewView(actor, await tx.review.update({ where: { id: reviewId }, data }));
  });
}

/** Hides a review and takes it out of the reputation, or with null brings it back. A repeat changes nothing. */
export function setReviewHidden(
  hub: Hub,
  actor: Actor,
  reviewId: string,
  hiding: HideReviewInput | null,
): Promise<Review> {
  requireOperator(actor);
  return transact(hub, actor, async (tx) => {
    const { count: changed } = await tx.review.updateMany({
      where: { id: reviewId, hidden_at: hiding ? null : { not: null } },
      data: { hidden_at: hiding && hub.clock.now(), hidden_reason: hiding?.reason ?? null },
    });
    const row = await tx.review.findUnique({ where: { id: reviewId } });
    if (!row) throw notFound('review');
    if (changed > 0) {
      await moveReputation(hub, tx, row, hiding ? 'review_withdrawn' : 'review');
      await recordAudit(hub, tx, actor, {
        action: hiding ? 'review.hidden' : 'review.restored',
        subject_id: row.id,
        tenant_id: row.agent_tenant_id,
        details: { agent_id: row.agent_id, ...hiding },
      });
    }
    return reviewView(actor, row);
  });
}
