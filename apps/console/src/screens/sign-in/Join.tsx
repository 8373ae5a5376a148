import { type InvitationPreview, ROLES as ROLE_ORDER } from '@a2a-hub/contracts/identity';
import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { patch, post } from '../../api/client.ts';
import { isFinal } from '../../api/problem.ts';
import { restartAt, useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { TextField } from '../../ui/fields.tsx';
import { Form } from '../../ui/Form.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ROLES } from '../team/Invite.tsx';
import { ByMail } from './ByMail.tsx';
import { Providers } from './Providers.tsx';
import { FormWithTerms } from './Terms.tsx';

/** The token waits here while the person is at the provider, so that it is in no address that a server logs. */
const STORED = 'hub-invitation';

/** Leads to the invitation, which says what it is for before it is accepted. */
export function JoinForm(): ReactNode {
  const navigate = useNavigate();
  return (
    <Form
      initial={{ link: '' }}
      submit={async ({ link }) => navigate({ pathname: '/join', hash: link.trim().split('#').at(-1) })}
      label={t('See the invitation')}
    >
      <TextField name="link" label={t('Invitation link or code')} required />
    </Form>
  );
}

function enter(): void {
  sessionStorage.removeItem(STORED);
  restartAt('/team');
}

function Answer({ token, invitation }: { token: string; invitation: InvitationPreview }): ReactNode {
  const { me } = useSession();
  const { tenant_id, role, addressed } = invitation;
  if (!me?.user) {
    return (
      <>
        <Text>{t('Sign in first, and you will return here.')}</Text>
        <Providers next="/join" />
        <ByMail next={`/join#${token}`} />
      </>
    );
  }
  const held = me.memberships.find((tenant) => tenant.tenant_id === tenant_id)?.role;
  if (held && ROLE_ORDER.indexOf(held) <= ROLE_ORDER.indexOf(role)) {
    return (
      <Form initial={{}} submit={() => patch('/session', { tenant_id })} label={t('Go to the team')} onDone={enter}>
        <Text>{t('You are in this team already, as {{role}}. The link stays unused.', { role: ROLES[held] })}</Text>
      </Form>
    );
  }
  if (addressed && !me.user.email) {
    return (
      <Notice tone="warn">
        {t("It is for one address, and your provider has not verified yours. Tell the hub's operator.")}
      </Notice>
    );
  }
  return (
    <FormWithTerms
      initial={{}}
      submit={() => post('/invitations/accept', { token })}
      label={t('Accept the invitation')}
      onDone={enter}
    />
  );
}

function Invitation({ token }: { token: string }): ReactNode {
  // Read once, since accepting uses it up while it is still on the screen.
  const preview = useQuery({
    queryKey: ['invitation', token],
    queryFn: () => post<InvitationPreview>('/invitations/preview', { token }),
    staleTime: 'static',
  });
  if (isFinal(preview.error) && preview.error.problem.status === 404) {
    return (
      <>
        <Notice tone="bad">{t('This invitation has been used, was withdrawn or has expired.')}</Notice>
        <JoinForm />
      </>
    );
  }
  return (
    <Loaded query={preview}>
      {(invitation) => (
        <>
          <Text fw={600}>
            {t('You are invited to {{name}}, as {{role}}.', {
              name: invitation.tenant_name,
              role: ROLES[invitation.role],
            })}
          </Text>
          <Answer token={token} invitation={invitation} />
        </>
      )}
    </Loaded>
  );
}

export default function Join(): ReactNode {
  const { me, hasAccounts } = useSession();
  const token = useLocation().hash.slice(1) || (sessionStorage.getItem(STORED) ?? '');
  useEffect(() => sessionStorage.setItem(STORED, token), [token]);
  return (
    <Page
      narrow
      title={t('Join a team')}
      about={me?.user && t('Signed in as {{name}}', { name: me.user.email ?? me.user.name })}
    >
      {!hasAccounts ? (
        <Notice tone="warn">
          {t('This hub has no sign-in provider, so people have no accounts. Ask for an API key.')}
        </Notice>
      ) : (
        <Section>{token ? <Invitation token={token} /> : <JoinForm />}</Section>
      )}
    </Page>
  );
}
