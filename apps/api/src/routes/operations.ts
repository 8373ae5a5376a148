import { Id, pageOf, PageQuery } from '@a2a-hub/contracts/common';
import { Opening } from '@a2a-hub/contracts/opening';
import { EraseInput, Erasure, Queues, ReplaySetAside, SetAsideItem } from '@a2a-hub/contracts/operations';
import { Replayed } from '@a2a-hub/contracts/webhooks';
import { exportTenant, getErasure, requestErasure } from '@a2a-hub/core/privacy';
import { listSetAside, readQueues, replaySetAside } from '@a2a-hub/core/operations';
import { readOpening } from '@a2a-hub/core/storefront';
import { z } from 'zod';
import { download } from '../http/answers.ts';
import { type Route, route } from '../http/route.ts';

const tag = 'Operations';
const TenantPath = z.object({ tenant_id: Id });
const LINES_OF_JSON = 'application/x-ndjson';

export const routes: Route[] = [
  route({
    method: 'GET',
    path: '/admin/opening',
    summary: 'Read what is left to do before the market opens',
    tag,
    access: 'operator',
    strict: true,
    response: Opening,
    run: ({ hub, actor }) => readOpening(hub, actor),
  }),
  route({
    method: 'GET',
    path: '/admin/queues',
    summary: 'Read the state of the queues',
    tag,
    access: 'operator',
    response: Queues,
    run: ({ hub, actor }) => readQueues(hub, actor),
  }),
  route({
    method: 'GET',
    path: '/admin/set-aside',
    summary: 'List the events and jobs that kept failing',
    tag,
    access: 'operator',
    strict: true,
    query: PageQuery,
    response: pageOf(SetAsideItem),
    run: ({ hub, actor, query }) => listSetAside(hub, actor, query),
  }),
  route({
    method: 'POST',
    path: '/admin/set-aside/replay',
    summary: 'Replay what was set aside',
    description: 'Replays one item, or all of them. What fails again returns to the list under a new id.',
    tag,
    access: 'operator',
    strict: true,
    body: ReplaySetAside,
    response: Replayed,
    run: ({ hub, actor, body }) => replaySetAside(hub, actor, body),
  }),
  route({
    method: 'GET',
    path: '/tenants/{tenant_id}/export',
    summary: "Download all of a tenant's data",
    description: 'A line of JSON `{type, data}` for each thing, as the API lists it. The last has the type `end`.',
    tag,
    access: { scopes: ['admin'], operator: true },
    params: TenantPath,
    produces: [LINES_OF_JSON],
    run: async ({ hub, actor, params: { tenant_id } }) =>
      download(`${tenant_id}.ndjson`, LINES_OF_JSON, await exportTenant(hub, actor, tenant_id)),
  }),
  route({
    method: 'POST',
    path: '/tenants/{tenant_id}/erasure',
    summary: "Erase a tenant's content",
    description:
      'Erases the content of the tasks that it has sent, its words in reviews and disputes, and its retired agents. ' +
      'Money, receipts, keys, members and listed agents stay. The work goes on in the background.',
    tag,
    access: { scopes: ['admin'], operator: true },
    params: TenantPath,
    body: EraseInput,
    status: 201,
    response: Erasure,
    run: ({ hub, actor, params, body }) => requestErasure(hub, actor, params.tenant_id, body),
  }),
  route({
    method: 'GET',
    path: '/tenants/{tenant_id}/erasure',
    summary: "Follow a tenant's latest erasure",
    tag,
    access: { scopes: ['read', 'admin'], operator: true },
    params: TenantPath,
    response: Erasure,
    run: ({ hub, actor, params }) => getErasure(hub, actor, params.tenant_id),
  }),
];
