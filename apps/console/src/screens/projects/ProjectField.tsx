import type { Page } from '@a2a-hub/contracts/common';
import type { ProjectSummary } from '@a2a-hub/contracts/projects';
import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { ChoiceField } from '../../ui/fields.tsx';

/** Shown only to one who has an open project to choose. */
export function ProjectField(): ReactNode {
  const enabled = !useSession().me?.key?.project_id;
  const projects = useApi<Page<ProjectSummary>>('/projects', { status: 'open' }, { enabled }).data?.items ?? [];
  const options = {
    '': t('No project'),
    ...Object.fromEntries(projects.map(({ project_id, name }) => [project_id, name])),
  };
  return projects.length > 0 && <ChoiceField name="project_id" label={t('Project')} options={options} />;
}
