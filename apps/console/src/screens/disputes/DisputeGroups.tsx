import type { Page } from '@a2a-hub/contracts/common';
import { formatDecimal } from '@a2a-hub/contracts/decimal';
import type { DisputeGroup, GroupProgress } from '@a2a-hub/contracts/dispute-groups';
import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { fieldRefusal } from '../../api/problem.ts';
import type { Pages } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { money, number, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { AmountField, LongField } from '../../ui/fields.tsx';
import { AgentLink, ButtonTo, TenantLink, useAgent } from '../../ui/links.tsx';
import { Listed } from '../../ui/Loaded.tsx';
import { Section } from '../../ui/Page.tsx';
import { useIsRequester } from '../task/NextStep.tsx';
import { shareOf } from './DisputeCase.tsx';

/** The decision is for the disputes that the screen showed, and goes on until it has reached them all. */
async function decide({ batch_id, agent_id, as_of }: DisputeGroup, action: string, terms: object): Promise<void> {
  const route = path`/dispute-groups/${batch_id}/${action}`;
  for (let remaining = 1; remaining > 0;)
    ({ remaining } = await post<GroupProgress>(route, { ...terms, agent_id, as_of }));
}

function Moves({ group }: { group: DisputeGroup }): ReactNode {
  const { tenantId, isOperator, can } = useSession();
  const isRequester = useIsRequester(group);
  const isExecutor = useAgent(group.agent_id)?.tenant_id === tenantId && can('tasks:execute');
  async function rule({ executor_share, note }: { executor_share: string; note: string }): Promise<void> {
    const share = shareOf(executor_share);
    if (share === null) throw fieldRefusal('executor_share', t('Enter a percentage from 0 to 100.'));
    return decide(group, 'resolve', { executor_share: formatDecimal(share, 6), note });
  }
  return (
    <Group gap="xs" justify="end">
      <ButtonTo to={path`/disputes?batch_id=${group.batch_id}`} label={t('Show each')} />
      {isExecutor && (
        <FormDialog
          danger
          label={t('Concede all')}
          about={t('This ends these disputes, and the requester gets {{amount}} back.', {
            amount: money(group.amount, group.currency),
          })}
          initial={{ note: '' }}
          submit={(terms) => decide(group, 'concede', terms)}
        >
          <LongField name="note" label={t('Note (optional)')} />
        </FormDialog>
      )}
      {(isRequester || isExecutor) && (
        <FormDialog
          look="main"
          label={t('Add a statement to all')}
          initial={{ message: '' }}
          submit={(terms) => decide(group, 'statements', terms)}
        >
          <LongField name="message" label={t('Your side of the case')} required />
        </FormDialog>
      )}
      {isOperator && (
        <FormDialog look="main" label={t('Rule on all')} initial={{ executor_share: '', note: '' }} submit={rule}>
          <AmountField
            name="executor_share"
            label={t("The agent's share (%)")}
            description={t('0 refunds everything, and 100 pays in full.')}
            required
          />
          <LongField name="note" label={t('Reason')} description={t('Both parties can read it.')} required />
        </FormDialog>
      )}
    </Group>
  );
}

function OneGroup({ group }: { group: DisputeGroup }): ReactNode {
  const reasons = [...new Set(group.samples.map(({ reason }) => reason))];
  return (
    <Section title={t('Disputes from one batch')} about={<span className="mono">{group.batch_id}</span>}>
      <Facts
        of={[
          [t('Requester'), <TenantLink key="requester" id={group.requester_id} />],
          [t('Agent'), <AgentLink key="agent" id={group.agent_id} />],
          [t('Disputes'), number(group.count)],
          [t('Answered'), number(group.answered)],
          [t('Amount'), money(group.amount, group.currency)],
          [t('Deadline'), time(group.ends_at)],
          [
            t('Reason'),
            reasons.map((reason) => (
              <Text key={reason} lineClamp={2}>
                {reason}
              </Text>
            )),
          ],
        ]}
      />
      <Moves group={group} />
    </Section>
  );
}

export function DisputeGroups({ pages }: { pages: Pages<Page<DisputeGroup>> }): ReactNode {
  return (
    <Listed pages={pages} empty={null}>
      {(groups) => groups.map((group) => <OneGroup key={group.batch_id + group.agent_id} group={group} />)}
    </Listed>
  );
}
