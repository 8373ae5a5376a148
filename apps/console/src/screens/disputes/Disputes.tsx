import type { Page as ApiPage } from '@a2a-hub/contracts/common';
import type { DisputeGroup } from '@a2a-hub/contracts/dispute-groups';
import type { Settlement } from '@a2a-hub/contracts/settlements';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { path } from '../../api/client.ts';
import { usePages } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { money, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { useFilter } from '../../ui/Filters.tsx';
import { AgentLink, ButtonTo, TenantLink } from '../../ui/links.tsx';
import { Tag } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';
import { DisputeGroups } from './DisputeGroups.tsx';
import { Paused, PausedTimers } from './PausedTimers.tsx';

function answered({ dispute }: Settlement): ReactNode {
  const yes = dispute?.statements.some(({ party }) => party === 'executor');
  return <Tag tone={yes ? 'busy' : 'warn'}>{yes ? t('Answered') : t('No answer yet')}</Tag>;
}

export default function Disputes(): ReactNode {
  const { isOperator } = useSession();
  const groups = usePages<ApiPage<DisputeGroup>>('/dispute-groups', {}, true);
  const hasGroups = Boolean(groups.data?.pages[0]?.items.length);
  const [batchId] = useFilter('batch_id');
  return (
    <Page title={t('Disputes')} about={t('Open one to read both sides, with the input and the output.')}>
      {!batchId && (hasGroups || groups.isError) && <DisputeGroups pages={groups} />}
      <Section>
        <ApiRows<Settlement>
          live
          route="/settlements"
          query={{ status: 'disputed', batch_id: batchId || 'none' }}
          empty={hasGroups && !batchId ? t('No other dispute is open.') : t('No dispute is open.')}
          rowKey={(row) => row.settlement_id}
          columns={[
            [t('Reason'), ({ dispute }) => <Text lineClamp={2}>{dispute?.reason}</Text>, 'text'],
            [t('Requester'), (row) => <TenantLink id={row.requester_id} name={row.requester_name} />, 'text'],
            [t('Agent'), (row) => <AgentLink id={row.executor_id} />, 'text'],
            [t("Agent's owner"), answered],
            [t('Amount'), (row) => money(row.amount, row.currency), 'number'],
            [
              t('Deadline'),
              (row) => (row.locked_out ? <Paused of={row} /> : time(row.dispute?.ends_at ?? null)),
              'number',
            ],
            actionsColumn((row) => <ButtonTo look="small" to={path`/tasks/${row.task_id ?? ''}`} label={t('Open')} />),
          ]}
        />
      </Section>
      {isOperator && <PausedTimers />}
    </Page>
  );
}
