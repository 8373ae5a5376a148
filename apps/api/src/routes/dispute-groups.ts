import { Id, pageOf, PageQuery } from '@a2a-hub/contracts/common';
import {
  DisputeGroup,
  GroupConcession,
  GroupProgress,
  GroupRuling,
  GroupStatement,
} from '@a2a-hub/contracts/dispute-groups';
import { concedeGroup, listDisputeGroups, resolveGroup, stateGroupCase } from '@a2a-hub/core/tasks';
import { z } from 'zod';
import { type Route, route } from '../http/route.ts';

const common = { tag: 'Disputes', strict: true };
const decision = { ...common, method: 'POST', params: z.object({ batch_id: Id }), response: GroupProgress } as const;

export const routes: Route[] = [
  route({
    ...common,
    method: 'GET',
    path: '/dispute-groups',
    summary: 'List the open disputes of batches',
    description: "For a group's disputes one by one, give `GET /settlements` its `batch_id` and `status=disputed`.",
    access: { scopes: ['read', 'tasks:send', 'tasks:execute'], operator: true },
    query: PageQuery,
    response: pageOf(DisputeGroup),
    run: ({ hub, actor, query }) => listDisputeGroups(hub, actor, query),
  }),
  route({
    ...decision,
    path: '/dispute-groups/{batch_id}/statements',
    summary: "Add a statement to each of a batch's disputes",
    access: { scopes: ['tasks:send', 'tasks:execute'] },
    body: GroupStatement,
    run: ({ hub, actor, params, body }) => stateGroupCase(hub, actor, params.batch_id, body),
  }),
  route({
    ...decision,
    path: '/dispute-groups/{batch_id}/concede',
    summary: "Concede a batch's disputes",
    description: 'The executor gives each whole charge back.',
    access: { scopes: ['tasks:execute'] },
    body: GroupConcession,
    run: ({ hub, actor, params, body }) => concedeGroup(hub, actor, params.batch_id, body),
  }),
  route({
    ...decision,
    path: '/dispute-groups/{batch_id}/resolve',
    summary: "Rule on a batch's disputes",
    access: 'operator',
    body: GroupRuling,
    run: ({ hub, actor, params, body }) => resolveGroup(hub, actor, params.batch_id, body),
  }),
];
