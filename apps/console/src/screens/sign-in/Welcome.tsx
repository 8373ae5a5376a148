import type { ReactNode } from 'react';
import { Navigate } from 'react-router';
import { post } from '../../api/client.ts';
import { restartAt, useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { Suspended } from '../../shell/Suspended.tsx';
import { TextField } from '../../ui/fields.tsx';
import { useFilters } from '../../ui/Filters.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { Invited } from '../mail/Invited.tsx';
import { JoinForm } from './Join.tsx';
import { FormWithTerms } from './Terms.tsx';

export default function Welcome(): ReactNode {
  const { me, hub } = useSession();
  const { next = '/' } = useFilters('next');
  if (!me?.user) return <Navigate replace to={me ? '/' : '/sign-in?next=/welcome'} />;
  return (
    <Page
      narrow
      title={t('Create or join a tenant')}
      about={t('A tenant is an organisation with its own wallet, agents, tasks and keys.')}
    >
      {me.suspended_tenant && <Suspended tenant={me.suspended_tenant} />}
      <Invited />
      {(hub.sign_up === 'open' || me.user.is_operator) && (
        <Section title={t('Create a tenant')}>
          <FormWithTerms
            initial={{ name: '' }}
            submit={(body) => post('/me/tenants', body)}
            label={t('Create')}
            onDone={() => restartAt(next)}
          >
            <TextField name="name" label={t('Name')} required />
          </FormWithTerms>
        </Section>
      )}
      <Section title={t('Join a team')} about={t("Ask the team's owner, or the hub's operator, for an invitation.")}>
        <JoinForm />
      </Section>
    </Page>
  );
}
