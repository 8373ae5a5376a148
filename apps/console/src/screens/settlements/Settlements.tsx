import type { Settlement } from '@a2a-hub/contracts/settlements';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { path } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { bookedTime, money, NONE } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { ExportCsv } from '../../ui/download.tsx';
import { ChoiceFilter, Filters, PeriodFilter, TextFilter, useFilters, usePeriod } from '../../ui/Filters.tsx';
import { AgentLink, Id, TenantLink } from '../../ui/links.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ApiRows } from '../../ui/Rows.tsx';
import { Status, statusOptions } from '../../ui/Status.tsx';

const OPEN = statusOptions('held', 'awaiting_acceptance', 'disputed');
export const PAYMENTS = { ...OPEN, ...statusOptions('settled', 'refunded') };
const DATES = { settled: t('Day settled'), created: t('Day created') };
export const SIDES = { requester: t('Paid by us'), executor: t('Paid to us') };

/** Money that is only held is nobody's revenue yet, and is set apart from what was charged. */
export function chargeOf({ amount, currency, settled_at }: Settlement): ReactNode {
  if (settled_at) return money(amount, currency);
  return (
    <Text span c="dimmed" fs="italic">
      {t('{{amount}} held', { amount: money(amount, currency) })}
    </Text>
  );
}

export default function Settlements(): ReactNode {
  const { isOperator } = useSession();
  const filters = useFilters('status', 'role', 'currency', 'q', 'tenant_id', 'agent_id', 'date');
  // A code that is still being typed would be refused.
  const currency = filters.currency?.trim().length === 3 ? filters.currency : undefined;
  const period = usePeriod();
  // A period goes by the day settled, as every total does. Open settlements have no such day.
  const usualDate = Object.hasOwn(OPEN, filters.status ?? '') ? 'created' : 'settled';
  const date = (period.from ?? period.to) && (filters.date ?? usualDate);
  const query = { ...filters, currency, ...period, date };
  return (
    <Page
      title={t('Settlements')}
      about={t('One for each task, and for each period of a subscription.')}
      actions={<ExportCsv name="settlements" route="/settlements" query={query} />}
    >
      <Section>
        <Filters>
          <ChoiceFilter name="status" label={t('Status')} options={PAYMENTS} />
          {!isOperator && <ChoiceFilter name="role" label={t('Direction')} options={SIDES} />}
          <TextFilter name="q" type="search" label={isOperator ? t('Agent, tenant or ID') : t('Agent or ID')} w={170} />
          {filters.tenant_id && <TextFilter name="tenant_id" label={t('Tenant ID')} w={140} />}
          {filters.agent_id && <TextFilter name="agent_id" label={t('Agent ID')} w={140} />}
          <TextFilter name="currency" label={t('Currency')} maxLength={3} w={80} />
          <ChoiceFilter name="date" label={t('Period by')} options={DATES} preset={usualDate} />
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
            [t('Requester'), (row) => <TenantLink id={row.requester_id} name={row.requester_name} />, 'text'],
            [t('Agent'), (row) => <AgentLink id={row.executor_id} />, 'text'],
            [t('Status'), (row) => <Status of={row.status} />],
            [t('Amount'), chargeOf, 'number'],
            [t("Hub's fee"), (row) => (row.settled_at ? money(row.fee, row.currency) : NONE), 'number'],
            date === 'settled'
              ? [t('Ended'), (row) => bookedTime(row.settled_at), 'number']
              : [t('Created'), (row) => bookedTime(row.created_at), 'number'],
          ]}
        />
      </Section>
    </Page>
  );
}
