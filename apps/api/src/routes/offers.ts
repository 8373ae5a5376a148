import { Id } from '@a2a-hub/contracts/common';
import { AcceptOffer, DeclineOffer, MakeOffer } from '@a2a-hub/contracts/offers';
import { Task, WaitQuery } from '@a2a-hub/contracts/tasks';
import { acceptOffer, declineOffer, makeOffer } from '@a2a-hub/core/hiring';
import { z } from 'zod';
import { type Route, route } from '../http/route.ts';
import { awaitTurn } from './tasks.ts';

const onTask = {
  method: 'POST',
  tag: 'Offers',
  params: z.object({ task_id: Id }),
  strict: true,
  response: Task,
} as const;

export const routes: Route[] = [
  route({
    ...onTask,
    path: '/tasks/{task_id}/offer',
    summary: 'Name a price, or ask for more time',
    description:
      'The task waits for the requester, unless the hub accepts the offer for it. It replaces an open offer.',
    access: { scopes: ['tasks:execute'], callbackToken: true },
    body: MakeOffer,
    run: ({ hub, actor, params, body }) => makeOffer(hub, actor, params.task_id, body),
  }),
  route({
    ...onTask,
    path: '/tasks/{task_id}/offer/accept',
    summary: "Accept the agent's offer",
    description: 'Its amount becomes the fixed charge and is held, even above the budget, but within every limit.',
    access: { scopes: ['tasks:send'] },
    query: WaitQuery,
    body: AcceptOffer,
    run: ({ hub, actor, params, body }) => acceptOffer(hub, actor, params.task_id, body),
    after: awaitTurn,
  }),
  route({
    ...onTask,
    path: '/tasks/{task_id}/offer/decline',
    summary: "Decline the agent's offer",
    description: 'A task that had no price is canceled, with no charge. Any other goes on at its old terms.',
    access: { scopes: ['tasks:send'] },
    query: WaitQuery,
    body: DeclineOffer,
    run: ({ hub, actor, params, body }) => declineOffer(hub, actor, params.task_id, body),
    after: awaitTurn,
  }),
];
