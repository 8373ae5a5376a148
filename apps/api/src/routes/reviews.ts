import { Id, pageOf, PageQuery } from '@a2a-hub/contracts/common';
import {
  HideReviewInput,
  ReplyInput,
  Reputation,
  ReputationQuery,
  Review,
  ReviewInput,
  ReviewQuery,
} from '@a2a-hub/contracts/reviews';
import {
  listAgentReviews,
  listReviews,
  replyToReview,
  reviewTask,
  setReviewHidden,
} from '@a2a-hub/core/reputation/reviews';
import { getReputation, listReputations } from '@a2a-hub/core/reputation/view';
import { z } from 'zod';
import { route, type Route } from '../http/route.ts';

const tag = 'Reviews';
const agentParams = z.object({ agent_id: Id });
const reviewParams = z.object({ review_id: Id });

export const routes: Route[] = [
  route({
    method: 'POST',
    path: '/tasks/{task_id}/reviews',
    summary: 'Review a task',
    description: "One review for each task, by its requester. The agent's reputation has moved when the call returns.",
    tag,
    access: { scopes: ['tasks:send'] },
    params: z.object({ task_id: Id }),
    body: ReviewInput,
    status: 201,
    response: Review,
    run: ({ hub, actor, params, body }) => reviewTask(hub, actor, params.task_id, body),
  }),
  route({
    method: 'GET',
    path: '/agents/{agent_id}/reviews',
    summary: "List an agent's reviews",
    tag,
    access: 'catalog',
    params: agentParams,
    query: PageQuery,
    response: pageOf(Review),
    run: ({ hub, actor, params, query }) => listAgentReviews(hub, actor, params.agent_id, query),
  }),
  route({
    method: 'GET',
    path: '/agents/{agent_id}/reputation',
    summary: "Read an agent's reputation, with its parts and its evidence",
    tag,
    access: 'catalog',
    params: agentParams,
    response: Reputation,
    run: ({ hub, actor, params }) => getReputation(hub, actor, params.agent_id),
  }),
  route({
    method: 'GET',
    path: '/reviews',
    summary: 'List the reviews that you wrote or received',
    description: 'Includes hidden reviews. The operator reads those of every tenant.',
    tag,
    access: { scopes: ['read', 'tasks:send', 'agents:write'], operator: true },
    query: ReviewQuery,
    response: pageOf(Review),
    run: ({ hub, actor, query }) => listReviews(hub, actor, query),
  }),
  route({
    method: 'POST',
    path: '/reviews/{review_id}/reply',
    summary: 'Reply to a review of your agent',
    tag,
    access: { scopes: ['agents:write'] },
    params: reviewParams,
    body: ReplyInput,
    response: Review,
    run: ({ hub, actor, params, body }) => replyToReview(hub, actor, params.review_id, body),
  }),
  route({
    method: 'POST',
    path: '/reviews/{review_id}/hide',
    summary: 'Hide a review, and take it out of the reputation',
    tag,
    access: 'operator',
    params: reviewParams,
    body: HideReviewInput,
    response: Review,
    run: ({ hub, actor, params, body }) => setReviewHidden(hub, actor, params.review_id, body),
  }),
  route({
    method: 'POST',
    path: '/reviews/{review_id}/restore',
    summary: 'Show and count a hidden review again',
    tag,
    access: 'operator',
    params: reviewParams,
    response: Review,
    run: ({ hub, actor, params }) => setReviewHidden(hub, actor, params.review_id, null),
  }),
  route({
    method: 'GET',
    path: '/admin/reputation',
    summary: 'Compare the reputations of all agents that have a record',
    tag,
    access: 'operator',
    query: ReputationQuery,
    response: pageOf(Reputation),
    run: ({ hub, actor, query }) => listReputations(hub, actor, query),
  }),
];
