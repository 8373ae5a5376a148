import { type ConsentAnswer, type ConsentRequest, STARTING_LIMITS } from '@a2a-hub/contracts/grants';
import { GRANTS } from '@a2a-hub/contracts/reasons/grants';
import { Divider, NativeSelect, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { patch, post } from '../../api/client.ts';
import { fieldRefusal, isFinal } from '../../api/problem.ts';
import { useApi } from '../../api/queries.ts';
import { restartAt, useSession } from '../../api/session.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { useSignInPath } from '../../shell/Gate.tsx';
import { Action, announceFailure } from '../../ui/Action.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { AmountField, ChecksField, FieldRow, TextField } from '../../ui/fields.tsx';
import { useFilters } from '../../ui/Filters.tsx';
import { Form } from '../../ui/Form.tsx';
import { ButtonTo, To } from '../../ui/links.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { SCOPES } from '../keys/KeyDialog.tsx';

interface Props {
  request: string;
  asked: ConsentRequest;
}

function returnToApp({ redirect_url }: ConsentAnswer): void {
  location.assign(redirect_url);
}

/** The address names a reason and nothing else, so a link cannot put words on this page. */
function Refused({ reason }: { reason: string }): ReactNode {
  const code = Object.hasOwn(GRANTS, reason) ? (reason as keyof typeof GRANTS) : 'app_request_over';
  return <Notice tone="bad">{worded({ message: GRANTS[code], why: { code, values: {} } })}</Notice>;
}

/** A person chooses among their tenants. With a key, the key has chosen. */
function TenantChoice(): ReactNode {
  const { me, tenantId } = useSession();
  const signIn = useSignInPath();
  if (!me?.user) {
    const another = <To to={signIn}>{t('Sign in with another key')}</To>;
    return (
      <Facts
        of={[
          [
            t('Tenant'),
            <>
              {me?.tenant?.name} {another}
            </>,
          ],
        ]}
      />
    );
  }
  const options = me.memberships.map(({ tenant_id, name }) => ({ value: tenant_id, label: name }));
  const welcome = `/welcome?next=${encodeURIComponent(location.pathname + location.search)}`;
  if (options.length === 0) return <ButtonTo to={welcome} label={t('Create or join a tenant')} />;
  const choose = (tenant_id: string): void =>
    void patch('/session', { tenant_id }).then(() => restartAt(location.pathname + location.search), announceFailure);
  return (
    <NativeSelect
      label={t('Tenant')}
      data={tenantId ? options : [{ value: '', label: '' }, ...options]}
      value={tenantId ?? ''}
      onChange={({ target }) => choose(target.value)}
    />
  );
}

function Terms({ request, asked }: Props): ReactNode {
  const { hub } = useSession();
  const limits: Record<keyof typeof STARTING_LIMITS, string> = STARTING_LIMITS;
  const initial = { scopes: asked.scopes as string[], ...limits, currency: hub.currency };
  async function allow({ scopes, ...chosen }: typeof initial): Promise<ConsentAnswer> {
    if (scopes.length === 0) throw fieldRefusal('scopes', t('Choose at least one.'));
    return post('/oauth/consent', { request, scopes, limits: chosen });
  }
  const options = Object.fromEntries(asked.scopes.map((scope) => [scope, SCOPES[scope]]));
  return (
    <Form initial={initial} submit={allow} label={t('Allow')} onDone={returnToApp}>
      {({ scopes }) => (
        <>
          <ChecksField name="scopes" label={t('Permissions')} options={options} />
          {scopes.includes('tasks:send') && (
            <>
              <Divider label={t('The most that it may spend')} labelPosition="left" />
              <FieldRow>
                <AmountField name="per_task" path="limits.per_task" label={t('For one task')} required />
                <AmountField name="per_day" path="limits.per_day" label={t('For a day')} required />
              </FieldRow>
              <FieldRow>
                <AmountField name="per_month" path="limits.per_month" label={t('For a month')} required />
                <TextField name="currency" path="limits.currency" label={t('Currency of the limits')} required />
              </FieldRow>
            </>
          )}
          <Text c="dimmed">{t('It will be listed under API keys, where you can change its limits or revoke it.')}</Text>
        </>
      )}
    </Form>
  );
}

function Decision({ request, asked }: Props): ReactNode {
  const { me, can } = useSession();
  const signIn = useSignInPath();
  const { client_name: name, published_by, returns_to, returns_locally } = asked;
  return (
    <Section>
      <Text fw={600} className="prose">
        {t('“{{name}}” asks to use the market for you.', { name })}
      </Text>
      <Facts
        of={[
          [t('Published by'), published_by ?? t('Unknown: the app chose this name itself')],
          [t('Returns to'), <strong key="host">{returns_to}</strong>],
        ]}
      />
      <Notice tone="warn">
        {returns_locally
          ? t(
              'That address is your own computer, where any program can claim any name. Go on only if you have just started this yourself.',
            )
          : t(
              'Whoever runs that address gets the access. Go on only if you trust it, and have just started this yourself.',
            )}
      </Notice>
      {me ? <TenantChoice /> : <ButtonTo to={signIn} look="main" label={t('Sign in to go on')} />}
      {me && !can('admin') && (
        <Notice tone="plain">{t("Only a tenant's owner, or a key with full access, can let an app in.")}</Notice>
      )}
      {can('admin') && <Terms request={request} asked={asked} />}
      <Action
        label={t('Decline')}
        run={() => post<ConsentAnswer>('/oauth/consent/decline', { request }).then(returnToApp)}
      />
    </Section>
  );
}

function Request({ request }: { request: string }): ReactNode {
  // Read once, since an answer uses it up while it is still on the screen.
  const query = useApi<ConsentRequest>('/oauth/consent', { request }, { staleTime: 'static' });
  if (isFinal(query.error) && query.error.problem.status === 422) return <Refused reason="app_request_over" />;
  return <Loaded query={query}>{(asked) => <Decision request={request} asked={asked} />}</Loaded>;
}

export default function Connect(): ReactNode {
  const { request, error } = useFilters('request', 'error');
  return (
    <Page narrow title={t('Connect an app')}>
      {request ? <Request request={request} /> : <Refused reason={error ?? ''} />}
    </Page>
  );
}
