import { Text } from '@mantine/core';
import { type ReactNode, useEffect } from 'react';
import { useLocation } from 'react-router';
import { post } from '../../api/client.ts';
import { fieldRefusal, isFinal } from '../../api/problem.ts';
import { restartAt, useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { TextField } from '../../ui/fields.tsx';
import { Form } from '../../ui/Form.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { Providers } from './Providers.tsx';

/** The token waits here while the person is at the provider, so that it is in no address that a server logs. */
const STORED = 'hub-invitation';

async function accept({ link }: { link: string }): Promise<void> {
  await post('/invitations/accept', { token: link.split('#').at(-1) }).catch((error: unknown) => {
    const gone = isFinal(error) && error.problem.status === 404;
    throw gone ? fieldRefusal('token', t('This invitation has been used, was withdrawn or has expired.')) : error;
  });
  sessionStorage.removeItem(STORED);
}

export function JoinForm({ token = '' }: { token?: string }): ReactNode {
  return (
    <Form
      key={token}
      initial={{ link: token }}
      submit={accept}
      label={t('Accept the invitation')}
      onDone={() => restartAt('/team')}
    >
      <TextField name="link" path="token" label={t('Invitation link or code')} required />
    </Form>
  );
}

export default function Join(): ReactNode {
  const { me, hub } = useSession();
  const token = useLocation().hash.slice(1) || (sessionStorage.getItem(STORED) ?? '');
  useEffect(() => sessionStorage.setItem(STORED, token), [token]);
  return (
    <Page
      narrow
      title={t('Join a team')}
      about={me?.user && t('Signed in as {{name}}', { name: me.user.email ?? me.user.name })}
    >
      {hub.providers.length === 0 ? (
        <Notice tone="warn">
          {t('This hub has no sign-in provider, so people have no accounts. Ask for an API key.')}
        </Notice>
      ) : (
        <Section>
          {me?.user ? (
            <JoinForm token={token} />
          ) : (
            <>
              <Text>{t('You are invited. Sign in first, and you will return here.')}</Text>
              <Providers next="/join" />
            </>
          )}
        </Section>
      )}
    </Page>
  );
}
