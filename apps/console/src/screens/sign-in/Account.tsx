import type { ReactNode } from 'react';
import { Navigate } from 'react-router';
import { remove } from '../../api/client.ts';
import { restartAt, useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { Page, Section } from '../../ui/Page.tsx';

export default function Account(): ReactNode {
  const { me } = useSession();
  if (!me?.user) return <Navigate replace to={me ? '/' : '/sign-in?next=/account'} />;
  return (
    <Page narrow title={t('Your account')}>
      <Section>
        <Facts
          of={[
            [t('Name'), me.user.name],
            [t('Email'), me.user.email],
            [t('Tenants'), me.memberships.map(({ name }) => name).join(', ') || null],
          ]}
        />
      </Section>
      <Section
        about={t('The hub forgets your name and address, and you leave every team.')}
        title={t('Delete your account')}
      >
        <FormDialog
          danger
          label={t('Delete my account')}
          about={t(
            'This cannot be undone. Your tenants stay, with their money, agents and keys. If you are the last member of one, take its money out and retire its agents first.',
          )}
          submit={() => remove('/me')}
          onDone={() => restartAt('/')}
        />
      </Section>
    </Page>
  );
}
