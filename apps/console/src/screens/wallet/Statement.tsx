import type { StatementLine, Totals } from '@a2a-hub/contracts/statements';
import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Query } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { bookedTime, isZero, money, NONE, number } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { ExportCsv } from '../../ui/download.tsx';
import { ChoiceFilter, Filters, PeriodFilter, useFilter, usePeriod } from '../../ui/Filters.tsx';
import { TaskLink } from '../../ui/links.tsx';
import { Empty, Loaded } from '../../ui/Loaded.tsx';
import { Section } from '../../ui/Page.tsx';
import { ApiRows, type Column, Rows } from '../../ui/Rows.tsx';
import { useCurrency, useFollowBalances, type Whose } from './Balances.tsx';

const KINDS: Record<StatementLine['kind'], string> = {
  credit: t('Credit'),
  debit: t('Debit'),
  top_up: t('Top-up'),
  top_up_refund: t('Top-up refunded'),
  chargeback: t('Chargeback'),
  reversal_undone: t('Reversal undone'),
  debt_repayment: t('Debt repaid'),
  hold: t('Money held'),
  charge: t('Charge'),
  release: t('Hold released'),
  earning: t('Earning'),
  refund: t('Refund received'),
  refund_given: t('Refund given'),
  refund_cover: t('Set aside for a refund'),
  payout: t('Payout'),
  payout_returned: t('Payout returned'),
};

const VIEWS = { lines: t('Every movement'), agent: t('Totals by agent'), key: t('Totals by key') };

type Sums = Totals['items'][number];

function change(amount: string, currency: string): ReactNode {
  return isZero(amount) ? (
    <Text span c="dimmed">
      {NONE}
    </Text>
  ) : (
    money(amount, currency, true)
  );
}

/** What the line's own amount does not say. */
function remark({ kind, currency, net_change, charged, returned, fee }: StatementLine): string | false {
  if (kind === 'earning') return !isZero(fee) && t('After a fee of {{fee}}', { fee: money(fee, currency) });
  if (kind !== 'charge') return false;
  if (net_change !== `-${charged}`) {
    return t('{{charged}} to your own agent, so only the fee is lost', { charged: money(charged, currency) });
  }
  return !isZero(returned) && t('{{returned}} of the hold returned', { returned: money(returned, currency) });
}

function subject(line: StatementLine): ReactNode {
  const { agent_name, note, task_id } = line;
  return (
    <Group gap="0 0.5rem" display="inline-flex">
      {agent_name ?? note}
      {task_id && <TaskLink id={task_id} />}
      <Text span size="xs" c="dimmed" w="100%">
        {remark(line)}
      </Text>
    </Group>
  );
}

/** What settled in a period. With `earnings`, only what was earned. */
export function TotalRows({ query, earnings }: { query: Query; earnings?: boolean }): ReactNode {
  return (
    <Loaded query={useApi<Totals>('/statement/totals', query)}>
      {({ items, total, currency }) => {
        const rows = items.filter((row) => !earnings || !isZero(row.earned));
        if (rows.length === 0) return <Empty title={t('Nothing settled in this period.')} />;
        const sum = (label: string, of: 'spent' | 'earned' | 'fees' | 'fees_in_spent'): Column<Sums> => [
          label,
          (row) => (isZero(row[of] ?? '0') ? NONE : money(row[of]!, currency)),
          'number',
        ];
        const sells = !isZero(total.earned);
        const buys = !earnings && (!isZero(total.spent) || !sells);
        return (
          <Rows<Sums>
            rows={[...rows, { id: 'total', name: t('Total'), ...total }]}
            rowKey={(row) => row.id ?? ''}
            columns={[
              [t('Name'), ({ id, name }) => (id === 'total' ? <b>{name}</b> : (name ?? t('Other'))), 'text'],
              !earnings && [t('Settlements'), (row) => number(row.settlements), 'number'],
              buys && sum(t('Spent'), 'spent'),
              buys && sum(t("Hub's fee, included"), 'fees_in_spent'),
              sells && sum(t("Hub's fee"), 'fees'),
              sells && sum(t('Earnings'), 'earned'),
            ]}
          />
        );
      }}
    </Loaded>
  );
}

export function Statement({ tenantId }: Whose): ReactNode {
  const { currency, filter } = useCurrency(tenantId);
  useFollowBalances(tenantId);
  const [view] = useFilter('view');
  const by = view === 'agent' || view === 'key' ? view : undefined;
  const query = { tenant_id: tenantId, currency, by, ...usePeriod() };
  return (
    <Section
      title={t('Statement')}
      actions={<ExportCsv name="statement" route={by ? '/statement/totals' : '/statement'} query={query} />}
    >
      <Filters>
        <ChoiceFilter name="view" label={t('Show')} options={VIEWS} preset="lines" />
        {filter}
        <PeriodFilter />
      </Filters>
      {by ? (
        <TotalRows query={query} />
      ) : (
        <ApiRows<StatementLine>
          live
          route="/statement"
          query={query}
          empty={t('No money moved in this period.')}
          rowKey={(line) => line.transfer_id + line.kind}
          columns={[
            [t('Time'), (line) => bookedTime(line.created_at)],
            [t('Kind'), (line) => KINDS[line.kind]],
            [t('For'), subject, 'text'],
            [t('Amount'), (line) => change(line.net_change, line.currency), 'number'],
            [t('Change in held'), (line) => change(line.held_change, line.currency), 'number'],
            [t('Balance, without held'), (line) => money(line.balance, line.currency), 'number'],
          ]}
        />
      )}
    </Section>
  );
}
