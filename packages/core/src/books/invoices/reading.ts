import type { Page } from '@a2a-hub/contracts/common';
import type { Invoice, InvoiceLine, InvoiceListQuery, InvoiceSummary } from '@a2a-hub/contracts/invoices';
import { z } from 'zod';
import { billedTenant } from '../../ledger/index.ts';
import type { Actor } from '../../platform/actor.ts';
import { exportPages } from '../../platform/csv.ts';
import { notFound } from '../../platform/errors.ts';
import type { Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { decodeCursor, toPage } from '../../platform/pages.ts';
import { summaryView } from './documents.ts';

type Filter = Omit<InvoiceListQuery, 'format'>;

const Position = z.object({ month: z.iso.datetime().regex(/^[1-9]/), id: z.string() });

function whereOf(actor: Actor, { kind, role, month, currency, tenant_id }: Filter): Prisma.InvoiceWhereInput {
  return { kind, role, month, currency, tenant_id: billedTenant(actor, { tenant_id }) };
}

/** The latest month comes first. */
export async function listInvoices(hub: Hub, actor: Actor, query: Filter): Promise<Page<InvoiceSummary>> {
  const where = whereOf(actor, query);
  const last = decodeCursor(query.cursor, Position);
  const after = last && { month: { lte: last.month }, OR: [{ month: { lt: last.month } }, { id: { lt: last.id } }] };
  const rows = await hub.db.invoice.findMany({
    where: { ...where, AND: after },
    orderBy: [{ month: 'desc' }, { id: 'desc' }],
    take: query.limit + 1,
    omit: { lines: true },
  });
  const page = toPage(rows, query.limit, ({ month, id }) => ({ month, id }));
  return { ...page, items: page.items.map(summaryView) };
}

export async function getInvoice(hub: Hub, actor: Actor, id: string): Promise<Invoice> {
  const row = await hub.db.invoice.findFirst({ where: { id, tenant_id: billedTenant(actor, {}) } });
  if (!row) throw notFound('invoice');
  return { ...summaryView(row), lines: row.lines as InvoiceLine[] };
}

/** Every document that the actor may read, with its lines, and one at a time. */
export async function* eachInvoice(hub: Hub, actor: Actor): AsyncGenerator<Invoice> {
  let cursor: string | undefined;
  do {
    const page = await listInvoices(hub, actor, { limit: 100, cursor });
    for (const { invoice_id } of page.items) yield await getInvoice(hub, actor, invoice_id);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
}

export function exportInvoices(hub: Hub, actor: Actor, query: Filter): Promise<string> {
  return exportPages(
    (take) => hub.db.invoice.count({ where: whereOf(actor, query), take }),
    async (window) => {
      const page = await listInvoices(hub, actor, { ...query, ...window });
      const items = page.items.map(({ taxes: [tax], ...item }) => ({
        ...item,
        ...item.recipient,
        tax_rate: tax?.rate,
        tax: tax?.amount,
        corrects: item.corrects?.number,
      }));
      return { ...page, items };
    },
    [
      'number',
      'kind',
      'role',
      'month',
      'issued_at',
      'name',
      'legal_name',
      'country',
      'tax_id',
      'currency',
      { signed: 'total' },
      { signed: 'fee' },
      { signed: 'top_up_fees' },
      { signed: 'earned' },
      { signed: 'promotional' },
      'tax_rate',
      { signed: 'tax' },
      'corrects',
      'tenant_id',
      'invoice_id',
    ],
  );
}
