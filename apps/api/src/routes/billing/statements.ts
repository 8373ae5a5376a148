import { AuditQuery, BalanceSheet, BooksAudit, Volume, VolumeQuery } from '@a2a-hub/contracts/books';
import { StatementLine, StatementQuery, Totals, TotalsQuery } from '@a2a-hub/contracts/statements';
import {
  auditBooks,
  balanceSheets,
  exportStatement,
  readStatement,
  readTotals,
  readVolume,
  totalsCsv,
  volumeCsv,
} from '@a2a-hub/core/books';
import { pageOf } from '@a2a-hub/contracts/common';
import { type Route, route } from '../../http/route.ts';
import { csv, produces } from './csv.ts';

const readers = { scopes: ['read', 'billing'], operator: true } as const;

export const routes: Route[] = [
  route({
    method: 'GET',
    path: '/statement',
    summary: "Read a wallet's statement",
    description: 'Its transfers, newest first, each with its ledger entries and the balances after it.',
    tag: 'Statements',
    access: readers,
    query: StatementQuery,
    response: pageOf(StatementLine),
    produces,
    run: async ({ hub, actor, query }) =>
      query.format === 'csv'
        ? csv('statement', await exportStatement(hub, actor, query))
        : readStatement(hub, actor, query),
  }),
  route({
    method: 'GET',
    path: '/statement/totals',
    summary: 'Total a period by agent, key or tenant',
    tag: 'Statements',
    access: readers,
    query: TotalsQuery,
    response: Totals,
    produces,
    async run({ hub, actor, query }) {
      const totals = await readTotals(hub, actor, query);
      return query.format === 'csv' ? csv(`totals-by-${query.by}`, totalsCsv(totals)) : totals;
    },
  }),
  route({
    method: 'GET',
    path: '/admin/volume',
    summary: 'Read volume, fees and success over time',
    tag: 'Statements',
    access: 'operator',
    query: VolumeQuery,
    response: Volume,
    produces,
    async run({ hub, actor, query }) {
      const volume = await readVolume(hub, actor, query);
      return query.format === 'csv' ? csv('volume', volumeCsv(volume)) : volume;
    },
  }),
  route({
    method: 'GET',
    path: '/admin/balances',
    summary: 'Read what the hub has and owes',
    tag: 'Statements',
    access: 'operator',
    response: pageOf(BalanceSheet),
    run: ({ hub, actor }) => balanceSheets(hub, actor),
  }),
  route({
    method: 'GET',
    path: '/admin/audit',
    summary: 'Audit the books',
    description:
      'Recomputes every balance, hold, fee and counter in one snapshot, from the closings and the open month.',
    tag: 'Statements',
    access: 'operator',
    query: AuditQuery,
    response: BooksAudit,
    run: ({ hub, actor, query }) => auditBooks(hub, actor, query),
  }),
];
