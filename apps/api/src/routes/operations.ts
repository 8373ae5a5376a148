import { Queues } from '@a2a-hub/contracts/operations';
import { readQueues } from '@a2a-hub/core/operations/queues';
import { type Route, route } from '../http/route.ts';

const tag = 'Operations';

export const routes: Route[] = [
  route({
    method: 'GET',
    path: '/admin/queues',
    summary: 'Read the state of the queues',
    tag,
    access: 'operator',
    response: Queues,
    run: ({ hub, actor }) => readQueues(hub, actor),
  }),
];
