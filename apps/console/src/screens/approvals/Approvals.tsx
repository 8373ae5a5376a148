import type { PendingApproval } from '@a2a-hub/contracts/approvals';
import type { Page as PageOf } from '@a2a-hub/contracts/common';
import { toParts } from '@a2a-hub/contracts/content';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { path } from '../../api/client.ts';
import { usePages } from '../../api/queries.ts';
import { money, number, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Facts } from '../../ui/Facts.tsx';
import { AgentLink, TaskLink, To } from '../../ui/links.tsx';
import { Listed } from '../../ui/Loaded.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { Parts } from '../task/Parts.tsx';
import { Decision } from './Decision.tsx';

function Request({ request }: { request: PendingApproval }): ReactNode {
  const { task_id, sender, agent, project, amount, rows } = request;
  return (
    <Section
      title={t('{{name}} wants to spend up to {{amount}}', {
        name: sender.name,
        amount: money(amount.amount, amount.currency),
      })}
      actions={<Decision taskId={task_id} asked={amount} />}
    >
      <Facts
        of={[
          [t('Sent by'), sender.kind === 'key' ? t('The key “{{name}}”', { name: sender.name }) : sender.name],
          [t('Agent'), <AgentLink key="agent" id={agent.id} name={agent.name} />],
          [t('Project'), project && <To to={path`/projects/${project.id}`}>{project.name}</To>],
          [t('Rows'), rows !== null && number(rows)],
          [t('Task'), <TaskLink key="task" id={task_id} />],
          [t('Deadline'), time(request.deadline)],
        ]}
      />
      <div>
        <Text fw={600}>{rows === null ? t('Input') : t('Input of the first row')}</Text>
        <Parts of={toParts(request.input)} />
      </div>
    </Section>
  );
}

export default function Approvals(): ReactNode {
  return (
    <Page title={t('Approvals')} about={t('Spending above the threshold of a project or a key waits here.')}>
      <Listed
        pages={usePages<PageOf<PendingApproval>>('/approvals', {}, true)}
        empty={t('Nothing waits for approval.')}
      >
        {(requests) => requests.map((request) => <Request key={request.task_id} request={request} />)}
      </Listed>
    </Page>
  );
}
