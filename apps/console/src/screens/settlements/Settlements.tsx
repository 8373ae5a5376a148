import type { Settlement } from '@a2a-hub/contracts/settlements';
import type { ReactNode } from 'react';
import { path } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { money, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { ExportCsv } from '../../ui/download.tsx';
import { ChoiceFilter, Filters, PeriodFilter, TextFilter, useFilters, usePeriod } from '../../ui/Filters.tsx';
import { AgentLink, Id, TenantLink } from '../../ui/links.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ApiRows } from '../../ui/Rows.tsx';
import { Status, statusOptions } from '../../ui/Status.tsx';

const STATUSES = statusOptions('held', 'awaiting_acceptance', 'disputed', 'settled', 'refunded');
export const SIDES = { requester: t('Paid by us'), executor: t('Paid to us') };

export default function Settlements(): ReactNode {
  const { isOperator } = useSession();
  const filters = useFilters('status', 'role', 'currency', 'tenant_id', 'agent_id');
  // A code that is still being typed would be refused.
  const currency = filters.currency?.trim().length === 3 ? filters.currency : undefined;
  const query = { ...filters, currency, ...usePeriod() };
  return (
    <Page
      title={t('Settlements')}
      about={t('One for each task, and for each period of a subscription.')}
      actions={<ExportCsv name="settlements" route="/settlements" query={query} />}
    >
      <Section>
        <Filters>
          <ChoiceFilter name="status" label={t('Status')} options={STATUSES} />
          {isOperator ? (
            <TextFilter name="tenant_id" label={t('Tenant ID')} w={140} />
          ) : (
            <ChoiceFilter name="role" label={t('Direction')} options={SIDES} />
          )}
          <TextFilter name="agent_id" label={t('Agent ID')} w={140} />
          <TextFilter name="currency" label={t('Currency')} maxLength={3} w={80} />
          <PeriodFilter />
        </Filters>
        <ApiRows<Settlement>
          live
          route="/settlements"
          filters={query}
          empty={t('No settlements yet.')}
          rowKey={(row) => row.settlement_id}
          columns={[
            [t('Settlement'), ({ settlement_id: id }) => <Id of={id} to={path`/settlements/${id}`} />],
            [t('Requester'), (row) => <TenantLink id={row.requester_id} />, 'text'],
            [t('Agent'), (row) => <AgentLink id={row.executor_id} />, 'text'],
            [t('Status'), (row) => <Status of={row.status} />],
            [t('Amount'), (row) => money(row.amount, row.currency), 'number'],
            [t("Hub's fee"), (row) => money(row.fee, row.currency), 'number'],
            [t('Created'), (row) => time(row.created_at), 'number'],
          ]}
        />
      </Section>
    </Page>
  );
}
