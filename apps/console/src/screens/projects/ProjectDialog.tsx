import type { Project } from '@a2a-hub/contracts/projects';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { patch, path, post } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { AmountField, given, MoneyFields, TextField } from '../../ui/fields.tsx';
import { changesOnly } from '../../ui/Form.tsx';

/** A time as a `datetime-local` control holds it. */
function localTime(timestamp: string | null | undefined): string {
  return timestamp ? new Date(timestamp).toLocaleString('sv').replace(' ', 'T').slice(0, 16) : '';
}

/** Creates a project, or changes the one that is given. */
export function ProjectDialog({ project }: { project?: Project }): ReactNode {
  const { hub } = useSession();
  const navigate = useNavigate();
  const initial = {
    name: project?.name ?? '',
    amount: project?.budget.amount ?? '',
    currency: project?.budget.currency ?? hub.currency,
    approve_above: project?.approve_above ?? '',
    deadline: localTime(project?.deadline),
  };
  const bodyOf = ({ name, amount, currency, approve_above, deadline }: typeof initial): Record<string, unknown> => ({
    name,
    budget: { amount, currency },
    approve_above: given(approve_above) ?? null,
    deadline: deadline ? new Date(deadline).toISOString() : null,
  });
  const save = (values: typeof initial): Promise<Project> =>
    project
      ? patch(path`/projects/${project.project_id}`, changesOnly(bodyOf(initial), bodyOf(values)))
      : post('/projects', bodyOf(values));
  const open = ({ project_id }: Project): unknown => navigate(path`/projects/${project_id}`);
  const dialog = project
    ? { label: t('Edit'), confirm: t('Save') }
    : ({ look: 'main', label: t('Create a project'), confirm: t('Create'), onDone: open } as const);
  return (
    <FormDialog {...dialog} initial={initial} submit={save}>
      <TextField name="name" label={t('Name')} required />
      <MoneyFields within="budget" label={t('Budget')} />
      <AmountField name="approve_above" label={t('Ask for approval above')} description={t('Empty means never.')} />
      <TextField name="deadline" type="datetime-local" label={t('Deadline')} description={t('Empty means never.')} />
    </FormDialog>
  );
}
