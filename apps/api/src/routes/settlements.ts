import { Id, pageOf } from '@a2a-hub/contracts/common';
import { SettlementQuery, SettlementWithReceipt } from '@a2a-hub/contracts/receipts';
import { Refund, RefundInput, RefundQuery } from '@a2a-hub/contracts/refunds';
import { Settlement } from '@a2a-hub/contracts/settlements';
import { exportSettlements, getSettlement, listSettlements } from '@a2a-hub/core/books';
import { listRefunds, refundSettlement } from '@a2a-hub/core/payments';
import { z } from 'zod';
import { type Route, route } from '../http/route.ts';
import { csv, produces } from './billing/csv.ts';

const tag = 'Settlements';
const PARTY = { scopes: ['read', 'billing', 'tasks:send', 'tasks:execute'], operator: true } as const;

export const routes: Route[] = [
  route({
    method: 'GET',
    path: '/settlements',
    summary: 'List settlements',
    description: "What you paid and earned, newest first. The operator's queue of disputes is `?status=disputed`.",
    tag,
    access: PARTY,
    query: SettlementQuery,
    response: pageOf(Settlement),
    produces,
    run: async ({ hub, actor, query }) =>
      query.format === 'csv'
        ? csv('settlements', await exportSettlements(hub, actor, query))
        : listSettlements(hub, actor, query),
  }),
  route({
    method: 'GET',
    path: '/settlements/{settlement_id}',
    summary: 'Read a settlement and its receipt',
    tag,
    access: PARTY,
    params: z.object({ settlement_id: Id }),
    response: SettlementWithReceipt,
    run: ({ hub, actor, params }) => getSettlement(hub, actor, params.settlement_id),
  }),
  route({
    method: 'POST',
    path: '/settlements/{settlement_id}/refunds',
    summary: 'Refund a settled charge',
    description:
      "The payee needs a key without limits, and the money. Only the operator's refund can leave it in debt.",
    tag,
    access: { scopes: ['billing'], operator: true },
    params: z.object({ settlement_id: Id }),
    strict: true,
    body: RefundInput,
    status: 201,
    response: Refund,
    run: ({ hub, actor, params, body }) => refundSettlement(hub, actor, params.settlement_id, body),
  }),
  route({
    method: 'GET',
    path: '/refunds',
    summary: 'List refunds',
    description: 'Those that you got or gave after a settlement, newest first.',
    tag,
    access: PARTY,
    strict: true,
    query: RefundQuery,
    response: pageOf(Refund),
    run: ({ hub, actor, query }) => listRefunds(hub, actor, query),
  }),
];
