import type { ReactNode } from 'react';
import { remove } from '../../api/client.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { NoteDialog } from '../../ui/NoteDialog.tsx';

/** The operator's switch for the agent or the tenant at `route`. */
export function Suspension({ route, status, about }: { route: string; status: string; about: string }): ReactNode {
  return status === 'suspended' ? (
    <Action label={t('Lift the suspension')} run={() => remove(`${route}/suspension`)} />
  ) : (
    <NoteDialog
      danger
      label={t('Suspend')}
      about={about}
      route={`${route}/suspension`}
      field={['reason', t('Reason')]}
    />
  );
}
