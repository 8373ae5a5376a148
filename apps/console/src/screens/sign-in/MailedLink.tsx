import { ownPath } from '@a2a-hub/contracts/own-path';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'react-router';
import { post } from '../../api/client.ts';
import { restartAt } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { Form } from '../../ui/Form.tsx';
import { To } from '../../ui/links.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { factIn } from '../mail/link-facts.ts';

/** It waits for a click, since scanners of mail open links, and so that a person sees whose account it is. */
export default function MailedLink(): ReactNode {
  const token = useLocation().hash.slice(1);
  const email = factIn(token, 'email');
  return (
    <Page narrow title={t('Sign in')}>
      {email && (
        <Section>
          <Form
            initial={{}}
            submit={() => post<{ next: string }>('/sign-in-links/accept', { token })}
            label={t('Sign in')}
            onDone={({ next }) => restartAt(next)}
          >
            <Text>{t('You are signing in as {{email}}. Go on only if that is your address.', { email })}</Text>
          </Form>
        </Section>
      )}
      <To to={`/sign-in?next=${encodeURIComponent(ownPath(factIn(token, 'next')))}`}>{t('Ask for a new link')}</To>
    </Page>
  );
}
