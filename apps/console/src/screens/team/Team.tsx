import type { Member } from '@a2a-hub/contracts/identity';
import type { ReactNode } from 'react';
import { patch, path, remove } from '../../api/client.ts';
import { restartAt, useSession } from '../../api/session.ts';
import { time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { TextField } from '../../ui/fields.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';
import { Contact } from '../mail/Contact.tsx';
import { Invitations, Invite, RoleField, ROLES } from './Invite.tsx';

function MemberActions({ member }: { member: Member }): ReactNode {
  const { me, can } = useSession();
  const route = path`/members/${member.user_id}`;
  const isSelf = me?.user?.user_id === member.user_id;
  return (
    <>
      {can('admin') && (
        <FormDialog
          look="small"
          label={t('Change the role')}
          confirm={t('Save')}
          initial={{ role: member.role }}
          submit={(body) => patch(route, body)}
        >
          <RoleField />
        </FormDialog>
      )}
      {(isSelf || can('admin')) && (
        <FormDialog
          danger
          look="small"
          label={isSelf ? t('Leave') : t('Remove')}
          about={t(
            '{{name}} loses access to this tenant, and their open invitations end. Keys that they made keep working.',
            { name: member.name },
          )}
          submit={() => remove(route)}
          onDone={() => isSelf && restartAt('/')}
        />
      )}
    </>
  );
}

export default function Team(): ReactNode {
  const { me, hasAccounts, can } = useSession();
  const { tenant_id, name } = me!.tenant!;
  const rename = can('admin') && (
    <FormDialog
      look="small"
      label={t('Rename')}
      confirm={t('Save')}
      initial={{ name }}
      submit={(body) => patch(path`/tenants/${tenant_id}`, body)}
    >
      <TextField name="name" label={t('Name')} required />
    </FormDialog>
  );
  return (
    <Page title={t('Team')} actions={hasAccounts && can('admin') && <Invite />}>
      <Section title={t('Tenant')} actions={rename}>
        <Facts
          of={[
            [t('Name'), name],
            [
              t('Tenant ID'),
              <span key="id" className="mono">
                {tenant_id}
              </span>,
            ],
          ]}
        />
      </Section>
      <Contact tenantId={tenant_id} />
      <Section title={t('Members')}>
        <ApiRows<Member>
          route="/members"
          empty={
            hasAccounts
              ? t('No one has joined yet.')
              : t('This hub has no sign-in provider, so people have no accounts. Ask for an API key.')
          }
          rowKey={(row) => row.user_id}
          columns={[
            [t('Name'), (row) => row.name, 'text'],
            [t('Email'), (row) => row.email, 'text'],
            [t('Role'), (row) => ROLES[row.role]],
            [t('Joined'), (row) => time(row.joined_at)],
            actionsColumn((row) => <MemberActions member={row} />),
          ]}
        />
      </Section>
      {hasAccounts && can('admin') && <Invitations />}
    </Page>
  );
}
