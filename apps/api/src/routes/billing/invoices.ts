import { pageOf } from '@a2a-hub/contracts/common';
import {
  Invoice,
  type InvoiceLanguage,
  InvoiceListQuery,
  InvoiceParams,
  InvoiceQuery,
  InvoiceSummary,
} from '@a2a-hub/contracts/invoices';
import { exportInvoices, getInvoice, INVOICE_PAGE_POLICY, invoicePage, listInvoices } from '@a2a-hub/core/books';
import { RawAnswer, type Route, route } from '../../http/route.ts';
import { csv, produces } from './csv.ts';

const shared = { tag: 'Statements', access: { scopes: ['read', 'billing'], operator: true }, strict: true } as const;

function preferredLanguage(acceptLanguage = ''): InvoiceLanguage {
  const [best] = [...acceptLanguage.matchAll(/(?:^|,)\s*(en|zh)\b[\w-]*\s*(?:;\s*q=([\d.]+))?/gi)]
    .map(([, tag, weight = '1']) => ({ tag: tag!.toLowerCase(), weight: Number(weight) }))
    .filter(({ weight }) => weight > 0)
    .toSorted((a, b) => b.weight - a.weight);
  return best?.tag === 'zh' ? 'zh-CN' : 'en';
}

export const routes: Route[] = [
  route({
    ...shared,
    method: 'GET',
    path: '/invoices',
    summary: "List invoices, sellers' statements and credit notes",
    description: "The latest month comes first. The operator lists every tenant's.",
    query: InvoiceListQuery,
    response: pageOf(InvoiceSummary),
    produces,
    run: async ({ hub, actor, query }) =>
      query.format === 'csv'
        ? csv('invoices', await exportInvoices(hub, actor, query))
        : listInvoices(hub, actor, query),
  }),
  route({
    ...shared,
    method: 'GET',
    path: '/invoices/{invoice_id}',
    summary: 'Read or print an invoice, a statement or a credit note',
    params: InvoiceParams,
    query: InvoiceQuery,
    response: Invoice,
    produces: ['text/html'],
    async run({ hub, actor, params, query, request }) {
      const invoice = await getInvoice(hub, actor, params.invoice_id);
      if (query.format === 'json') return invoice;
      const page = invoicePage(invoice, query.language ?? preferredLanguage(request.headers['accept-language']));
      return new RawAnswer(({ reply }) =>
        reply.type('text/html; charset=utf-8').header('content-security-policy', INVOICE_PAGE_POLICY).send(page),
      );
    },
  }),
];
