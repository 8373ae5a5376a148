import type { InvoiceKind, InvoiceSummary } from '@a2a-hub/contracts/invoices';
import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { apiUrl, path } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { money, NONE } from '../../language/format.ts';
import { language, t } from '../../language/translate.ts';
import { ExportCsv } from '../../ui/download.tsx';
import { ChoiceFilter, Filters, PeriodFilter, TextFilter, useFilters, usePeriod } from '../../ui/Filters.tsx';
import { To } from '../../ui/links.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ApiRows } from '../../ui/Rows.tsx';
import { useCurrency } from '../wallet/Balances.tsx';
import { TotalRows } from '../wallet/Statement.tsx';
import { BillingProfile } from './BillingProfile.tsx';

const KINDS: Record<InvoiceKind, string> = {
  invoice: t('Invoice'),
  statement: t("Seller's statement"),
  credit_note: t('Credit note'),
};

function pageLink({ invoice_id, number }: InvoiceSummary): ReactNode {
  return (
    <Anchor href={apiUrl(path`/invoices/${invoice_id}`, { format: 'html', language })} target="_blank">
      {number}
    </Anchor>
  );
}

function Documents(): ReactNode {
  const { isOperator } = useSession();
  const { kind, month } = useFilters('kind', 'month');
  // A month that is still being typed would be refused.
  const filters = { kind, month: /^[1-9]\d{3}\D0?[1-9]/.test(month ?? '') ? month : undefined };
  return (
    <Section>
      <Filters>
        <ChoiceFilter name="kind" label={t('Kind')} options={KINDS} />
        <TextFilter name="month" type="month" label={t('Month')} placeholder="2030-01" />
        <ExportCsv name="invoices" route="/invoices" query={filters} />
      </Filters>
      <ApiRows<InvoiceSummary>
        route="/invoices"
        filters={filters}
        empty={t('No documents yet. Those of a month are issued on the second day of the next.')}
        rowKey={(row) => row.invoice_id}
        columns={[
          [t('Number'), pageLink],
          [t('Kind'), (row) => KINDS[row.kind]],
          [t('Month'), (row) => row.month],
          isOperator && [
            t('Tenant'),
            (row) => <To to={path`/tenants/${row.tenant_id}`}>{row.recipient.name}</To>,
            'text',
          ],
          [t('Total'), (row) => money(row.total, row.currency), 'number'],
          [t("Hub's fee, included"), (row) => money(row.fee, row.currency), 'number'],
          [t('Earnings'), (row) => (row.earned ? money(row.earned, row.currency) : NONE), 'number'],
        ]}
      />
    </Section>
  );
}

function TenantTotals(): ReactNode {
  const { currency, filter } = useCurrency();
  const query = { by: 'tenant', currency, ...usePeriod() };
  return (
    <Section
      title={t('Totals by tenant')}
      actions={<ExportCsv name="totals-by-tenant" route="/statement/totals" query={query} />}
    >
      <Filters>
        {filter}
        <PeriodFilter />
      </Filters>
      <TotalRows query={query} />
    </Section>
  );
}

export default function Invoices(): ReactNode {
  const { isOperator, me } = useSession();
  return (
    <Page title={t('Invoices')} about={t('Each closed month has its documents. Open one to print it.')}>
      <Documents />
      {isOperator ? <TenantTotals /> : <BillingProfile tenantId={me!.tenant!.tenant_id} />}
    </Page>
  );
}
