import type { Me, SignInError } from '@a2a-hub/contracts/identity';
import { ownPath } from '@a2a-hub/contracts/own-path';
import { Divider, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { post } from '../../api/client.ts';
import { fieldRefusal, isFinal } from '../../api/problem.ts';
import { restartAt, useSession } from '../../api/session.ts';
import { money } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { TextField } from '../../ui/fields.tsx';
import { useFilters } from '../../ui/Filters.tsx';
import { Form } from '../../ui/Form.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ByMail } from './ByMail.tsx';
import { Providers } from './Providers.tsx';

const ERRORS: Record<SignInError, string> = {
  denied: t('The sign-in was declined at the provider.'),
  failed: t('The sign-in did not succeed. Try again.'),
  provider_unavailable: t('The sign-in provider cannot be reached. Try again shortly.'),
  link_expired: t("That link has been used or has expired. Sign in with the operator's key instead."),
};

async function signIn({ api_key }: { api_key: string }): Promise<Me> {
  return post<Me>('/session', { api_key: api_key.trim().replace(/^bearer\s+/i, '') }).catch((error: unknown) => {
    const wrongKey = isFinal(error) && error.problem.status === 401;
    throw wrongKey ? fieldRefusal('api_key', t('This key is not valid. It may have been revoked or replaced.')) : error;
  });
}

export default function SignIn(): ReactNode {
  const { hub, hasAccounts } = useSession();
  const { sign_up, starting_credit: credit } = hub;
  const { next, error } = useFilters('next', 'error');
  const gift = sign_up === 'open' && hasAccounts && credit;
  return (
    <Page
      narrow
      title={t('Sign in')}
      about={gift && t('New here? You start with {{amount}} of credit.', { amount: money(gift.amount, gift.currency) })}
    >
      {error && (
        <Notice tone="bad">{Object.hasOwn(ERRORS, error) ? ERRORS[error as SignInError] : ERRORS.failed}</Notice>
      )}
      <Section>
        <Providers next={ownPath(next)} />
        <ByMail next={ownPath(next)} />
        {hasAccounts && <Divider label={t('or')} />}
        <Form
          initial={{ api_key: '' }}
          submit={signIn}
          label={t('Sign in')}
          onDone={({ kind }) => restartAt(ownPath(next, kind === 'operator' ? '/overview' : '/'))}
        >
          <TextField name="api_key" type="password" autoComplete="current-password" label={t('API key')} required />
        </Form>
      </Section>
      <Text c="dimmed">
        {t("Use a tenant's API key, or the operator's key. The hub's operator creates tenants and their first keys.")}
      </Text>
    </Page>
  );
}
