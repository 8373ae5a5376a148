import type { ProjectSummary } from '@a2a-hub/contracts/projects';
import type { ReactNode } from 'react';
import { path } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { money } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { To } from '../../ui/links.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ApiRows } from '../../ui/Rows.tsx';
import { Status } from '../../ui/Status.tsx';
import { ProjectDialog } from './ProjectDialog.tsx';

export default function Projects(): ReactNode {
  const { can, me } = useSession();
  return (
    <Page
      title={t('Projects')}
      about={t('A project is one budget for many tasks.')}
      actions={can('tasks:send') && !me?.key?.project_id && <ProjectDialog />}
    >
      <Section>
        <ApiRows<ProjectSummary>
          live
          route="/projects"
          empty={t('No projects yet.')}
          rowKey={(row) => row.project_id}
          columns={[
            [t('Name'), (row) => <To to={path`/projects/${row.project_id}`}>{row.name}</To>, 'text'],
            [t('Status'), (row) => <Status of={row.status === 'open' ? 'active' : 'closed'} />],
            [t('Budget'), ({ budget }) => money(budget.amount, budget.currency), 'number'],
            [t('Spent'), ({ spent, budget }) => money(spent, budget.currency), 'number'],
            [t('Held'), ({ held, budget }) => money(held, budget.currency), 'number'],
            [t('Left'), ({ remaining, budget }) => money(remaining, budget.currency), 'number'],
          ]}
        />
      </Section>
    </Page>
  );
}
