import type { NewApiKey } from '@a2a-hub/contracts/keys';
import type { Project } from '@a2a-hub/contracts/projects';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { path, post } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { money, number, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { ExportCsv } from '../../ui/download.tsx';
import { Facts, Figures } from '../../ui/Facts.tsx';
import { AgentLink } from '../../ui/links.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { LoadedPage, Page, Section } from '../../ui/Page.tsx';
import { Rows } from '../../ui/Rows.tsx';
import { Status } from '../../ui/Status.tsx';
import { revealKey } from '../keys/KeyDialog.tsx';
import { TaskRows } from '../tasks/TaskRows.tsx';
import { Batches, WATCH_MS } from './Batches.tsx';
import { ProjectDialog } from './ProjectDialog.tsx';

const BACK = { to: '/projects', label: t('Projects') };

function Actions({ project }: { project: Project }): ReactNode {
  const { can, me } = useSession();
  const route = path`/projects/${project.project_id}`;
  if (project.status === 'closed' || !can('tasks:send') || me?.key?.project_id) return null;
  return (
    <>
      <ProjectDialog project={project} />
      <FormDialog
        label={t('Create a key')}
        confirm={t('Create')}
        about={t('The key only hires and reads within this project, and ends with it.')}
        submit={() => post<NewApiKey>(`${route}/keys`)}
        reveal={revealKey}
      />
      <FormDialog
        danger
        label={t('Close the project')}
        about={t('Its open tasks are canceled, and its keys stop working. This cannot be undone.')}
        submit={() => post(`${route}/cancel`)}
      />
    </>
  );
}

function Acceptance({ project: { project_id, awaiting_acceptance } }: { project: Project }): ReactNode {
  const accept = useSession().can('tasks:send') && (
    <FormDialog
      look="main"
      label={t('Accept all')}
      about={t('Every result that awaits acceptance is paid for good. Disputes stay open.')}
      submit={() => post(path`/projects/${project_id}/accept`)}
    />
  );
  return (
    awaiting_acceptance > 0 && (
      <Notice tone="warn" actions={accept}>
        {t('Results that await acceptance: {{tasks}}', { tasks: number(awaiting_acceptance) })}
      </Notice>
    )
  );
}

function Spending({ project }: { project: Project }): ReactNode {
  const { project_id, budget, approve_above, deadline, by_agent } = project;
  const inMoney = (amount: string): string => money(amount, budget.currency);
  return (
    <Section
      title={t('Spending')}
      actions={<ExportCsv name={project_id} route="/settlements" query={{ project_id }} />}
    >
      <Figures
        of={[
          [t('Budget'), inMoney(budget.amount)],
          [t('Spent'), inMoney(project.spent)],
          [t('Held'), inMoney(project.held)],
          [t('Left'), inMoney(project.remaining)],
        ]}
      />
      {(approve_above ?? deadline) && (
        <Facts
          of={[
            [t('Ask for approval above'), approve_above && inMoney(approve_above)],
            [t('Deadline'), deadline && time(deadline)],
          ]}
        />
      )}
      {by_agent.length > 0 && (
        <Rows
          rows={by_agent}
          rowKey={(row) => row.agent_id}
          columns={[
            [t('Agent'), (row) => <AgentLink id={row.agent_id} name={row.name} />, 'text'],
            [t('Tasks'), (row) => number(row.tasks), 'number'],
            [t('Spent'), (row) => inMoney(row.spent), 'number'],
            [t('Held'), (row) => inMoney(row.held), 'number'],
          ]}
        />
      )}
    </Section>
  );
}

export default function ProjectScreen(): ReactNode {
  const { id = '' } = useParams();
  const query = useApi<Project>(path`/projects/${id}`, {}, { refetchInterval: WATCH_MS });
  return (
    <LoadedPage title={t('Project')} back={BACK} query={query}>
      {(project) => (
        <Page
          title={project.name}
          back={BACK}
          about={<span className="mono">{project.project_id}</span>}
          badges={<Status of={project.status === 'open' ? 'active' : 'closed'} />}
          actions={<Actions project={project} />}
        >
          <Acceptance project={project} />
          <Spending project={project} />
          <Batches project={project} />
          <Section title={t('Tasks')}>
            <TaskRows query={{ project_id: id }} empty={t('No tasks yet.')} />
          </Section>
        </Page>
      )}
    </LoadedPage>
  );
}
