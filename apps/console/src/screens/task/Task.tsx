import type { Artifact } from '@a2a-hub/contracts/content';
import type { Task } from '@a2a-hub/contracts/tasks';
import { Group, Loader, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { path } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { money, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { prettyJson } from '../../ui/Code.tsx';
import { Download } from '../../ui/download.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { AgentLink, ButtonTo, Id, TaskLink, TenantLink } from '../../ui/links.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Columns, LoadedPage, Page, Section } from '../../ui/Page.tsx';
import { Status } from '../../ui/Status.tsx';
import { Sealed, TaskCheck } from '../checks/TaskCheck.tsx';
import { DisputeCase } from '../disputes/DisputeCase.tsx';
import { Charge } from '../settlements/Charge.tsx';
import { TaskRows } from '../tasks/TaskRows.tsx';
import { useLiveTask } from './live-task.ts';
import { CancelTask, NextStep } from './NextStep.tsx';
import { holdsFiles, Parts } from './Parts.tsx';
import { TaskReview } from './TaskReview.tsx';
import { Attempts, TaskTimeline } from './Timeline.tsx';

function Output({ task, artifacts }: { task: Task; artifacts: Artifact[] }): ReactNode {
  const { task_id, status, output, status_message: said } = task;
  const working = status === 'submitted' || status === 'working';
  if (!working && artifacts.length === 0 && output === null) return null;
  const file =
    typeof output === 'string'
      ? { name: `${task_id}.txt`, content: () => output }
      : { name: `${task_id}.json`, content: () => prettyJson(output) };
  return (
    <Section title={t('Output')} actions={output !== null && !holdsFiles(output) && <Download {...file} />}>
      {artifacts.map(({ artifactId, name, parts }) => (
        <div key={artifactId}>
          {artifacts.length > 1 && <Text fw={600}>{name ?? artifactId}</Text>}
          <Parts of={parts} look="main" />
        </div>
      ))}
      {artifacts.length === 0 && !working && <Parts of={said?.parts ?? []} look="main" />}
      {working && (
        <Group gap="xs" wrap="nowrap" role="status">
          <Loader size="xs" />
          <Text c="dimmed" lineClamp={2}>
            {said?.parts[0]?.text ?? (status === 'working' ? t('The agent is working.') : t('Waiting for the agent.'))}
          </Text>
        </Group>
      )}
    </Section>
  );
}

function Conversation({ task: { messages, events } }: { task: Task }): ReactNode {
  // Without an answer from the requester, all that the agent said is in the timeline or the output.
  const shown = events.some(({ type, offer }) => type === 'task.input_received' && !offer)
    ? messages
    : messages.slice(0, 1);
  return (
    <Section title={shown.length > 1 ? t('Conversation') : t('Input')}>
      {shown.map(({ role, parts }, index) => (
        <div key={index}>
          {shown.length > 1 && (
            <Text size="xs" fw={600} c="dimmed">
              {role === 'user' ? t('Requester') : t('Agent')}
            </Text>
          )}
          <Parts of={parts} />
        </div>
      ))}
    </Section>
  );
}

function Subcontracts({ task: { task_id, subcontracts } }: { task: Task }): ReactNode {
  if (!subcontracts) return null;
  const { cost, margin, currency } = subcontracts;
  const sums = { cost: money(cost, currency), margin: money(margin, currency) };
  return (
    <Section title={t('Subcontracts')} about={t('They cost {{cost}}, which leaves {{margin}}.', sums)}>
      <TaskRows brief query={{ parent_task_id: task_id }} empty={t('No tasks yet.')} />
    </Section>
  );
}

function Requester({ task: { requester_id, settlement } }: { task: Task }): ReactNode {
  const { me } = useSession();
  const isCustomer = Boolean(settlement && me?.tenant) && me?.tenant?.tenant_id !== requester_id;
  const named = useApi<Task['settlement']>(
    path`/settlements/${settlement?.settlement_id}`,
    {},
    { enabled: isCustomer },
  ).data;
  return <TenantLink id={requester_id} name={named?.requester_name} />;
}

function Aside({ task }: { task: Task }): ReactNode {
  const { settlement, budget, parent_task_id: parent } = task;
  return (
    <>
      <Section title={t('Details')}>
        <Facts
          of={[
            [t('Agent'), <AgentLink key="agent" id={task.executor_id} />],
            [t('Requester'), <Requester key="requester" task={task} />],
            [t('On behalf of'), task.on_behalf_of],
            [task.judged_task_id ? t('Checked task') : t('Parent task'), parent && <TaskLink id={parent} />],
            [t('Project'), task.project_id && <Id of={task.project_id} to={path`/projects/${task.project_id}`} />],
            [t('Budget'), money(budget.amount, budget.currency)],
            [t('Created'), time(task.created_at)],
            task.completed_at ? [t('Ended'), time(task.completed_at)] : [t('Deadline'), time(task.deadline)],
          ]}
        />
      </Section>
      {settlement && (
        <Section
          title={t('Settlement')}
          actions={
            settlement.settled_at && (
              <ButtonTo look="small" to={path`/settlements/${settlement.settlement_id}`} label={t('Receipt')} />
            )
          }
        >
          <Charge settlement={settlement} />
        </Section>
      )}
      <TaskTimeline task={task} />
    </>
  );
}

export default function TaskScreen(): ReactNode {
  const { id = '' } = useParams();
  const { tenantId } = useSession();
  const { query, artifacts } = useLiveTask(id);
  const incoming = tenantId && query.data && query.data.requester_id !== tenantId;
  const back = incoming ? { to: '/incoming', label: t('Incoming tasks') } : { to: '/tasks', label: t('Tasks') };
  return (
    <LoadedPage title={t('Task')} back={back} query={query}>
      {(task) => (
        <Page
          title={task.type || t('Task')}
          back={back}
          about={<span className="mono">{task.task_id}</span>}
          badges={<Status of={task.status} />}
          actions={<CancelTask task={task} />}
        >
          <Columns aside={<Aside task={task} />}>
            <NextStep task={task} />
            {task.settlement && <DisputeCase settlement={task.settlement} />}
            <TaskCheck task={task} />
            {task.erased_at ? (
              <Notice tone="plain">{t('The content has been erased.')}</Notice>
            ) : task.sealed && task.messages.length === 0 ? (
              <Sealed />
            ) : (
              <>
                <Output task={task} artifacts={artifacts} />
                <Conversation task={task} />
              </>
            )}
            <TaskReview task={task} />
            <Subcontracts task={task} />
            <Attempts task={task} />
          </Columns>
        </Page>
      )}
    </LoadedPage>
  );
}
