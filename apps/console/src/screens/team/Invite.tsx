import type { Invitation, NewInvitation, Role } from '@a2a-hub/contracts/identity';
import type { ReactNode } from 'react';
import { path, post, remove } from '../../api/client.ts';
import { time } from '../../language/format.ts';
import { language, t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { Secret } from '../../ui/Code.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { ChoiceField, given, TextField } from '../../ui/fields.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';
import type { Whose } from '../wallet/Balances.tsx';

export const ROLES: Record<Role, string> = { owner: t('Owner'), member: t('Member'), viewer: t('Viewer') };

export function RoleField(): ReactNode {
  const description = t('An owner can do everything. A member hires and publishes. A viewer only reads.');
  return <ChoiceField name="role" label={t('Role')} options={ROLES} description={description} />;
}

export function Invite({ tenantId }: Whose): ReactNode {
  return (
    <FormDialog
      look={tenantId ? undefined : 'main'}
      label={t('Invite someone')}
      confirm={t('Create the link')}
      about={t('You get a link to pass on. It works once, within 7 days.')}
      initial={{ email: '', role: tenantId ? 'owner' : 'member' }}
      submit={({ email, role }) =>
        post<NewInvitation>('/invitations', { email: given(email), role, tenant_id: tenantId, language })
      }
      reveal={({ url, mailed, email }) => (
        <>
          {mailed && <Notice tone="good">{t('The link is also on its way to {{email}}.', { email: email! })}</Notice>}
          <Secret label={t('Invitation link')}>{url}</Secret>
        </>
      )}
    >
      <TextField
        name="email"
        inputMode="email"
        label={t('Email (optional)')}
        description={t('With an address, only that person can accept.')}
      />
      <RoleField />
    </FormDialog>
  );
}

export function Invitations({ tenantId }: Whose): ReactNode {
  return (
    <Section title={t('Open invitations')}>
      <ApiRows<Invitation>
        route="/invitations"
        query={{ tenant_id: tenantId }}
        empty={t('No open invitations.')}
        rowKey={(row) => row.invitation_id}
        columns={[
          [t('Email'), (row) => row.email ?? t('Anyone with the link'), 'text'],
          [t('Role'), (row) => ROLES[row.role]],
          [t('Expires'), (row) => time(row.expires_at)],
          actionsColumn((row) => (
            <Action look="small" label={t('Revoke')} run={() => remove(path`/invitations/${row.invitation_id}`)} />
          )),
        ]}
      />
    </Section>
  );
}
