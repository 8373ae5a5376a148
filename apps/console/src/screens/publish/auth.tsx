import type { ShownAuth } from '@a2a-hub/contracts/agent-auth';
import type { ReactNode } from 'react';
import { fieldRefusal } from '../../api/problem.ts';
import { t } from '../../language/translate.ts';
import { ChoiceField, FieldRow, given, LongField, TextField } from '../../ui/fields.tsx';
import { useEnclosingForm } from '../../ui/Form.tsx';
import { Notice } from '../../ui/Notice.tsx';

export const AUTH_TYPES: Record<string, string> = { none: t('None'), api_key: t('API key'), oauth2: 'OAuth 2.0' };

type Setting = 'header' | 'token_url' | 'client_id' | 'scope' | 'audience' | 'resource';
export type AuthValues = Record<Setting | 'auth' | 'credentials' | 'client_secret' | 'headers', string>;

/** The hub never returns a secret, so those fields start empty. With nothing stored, the card decides. */
export function authValues(stored?: ShownAuth): AuthValues {
  const {
    type = '',
    header = '',
    token_url = '',
    client_id = '',
    scope = '',
    audience = '',
    resource = '',
  } = stored ?? {};
  const headers = (stored?.header_names ?? []).map((name) => `${name}: `).join('\n');
  return {
    auth: type,
    credentials: '',
    client_secret: '',
    header,
    headers,
    token_url,
    client_id,
    scope,
    audience,
    resource,
  };
}

function headersIn(text: string, secret: (typed: string) => unknown): object {
  const lines = text.split('\n').flatMap((line) => given(line) ?? []);
  const pairs = lines.map((line): [string, unknown] => {
    const [, name, value = ''] = /^([^:：]+)[:：](.*)$/.exec(line) ?? [];
    if (!name) throw fieldRefusal('auth.headers', t('Write each header as Name: value.'));
    return [name.trim(), secret(value)];
  });
  const headers = Object.fromEntries(pairs);
  if (Object.keys(headers).length < pairs.length) throw fieldRefusal('auth.headers', t('Name each header once.'));
  return headers;
}

/** Undefined leaves the credentials to the card. Where some are `stored`, an empty secret keeps its value. */
export function authOf(values: AuthValues, stored?: ShownAuth): object | undefined {
  const { auth: type, token_url, client_id, scope, audience, resource } = values;
  if (!type) return undefined;
  const secret = (typed: string): unknown => given(typed) ?? (stored ? true : '');
  const common = { type, headers: headersIn(values.headers, secret) };
  if (type === 'api_key') return { ...common, credentials: secret(values.credentials), header: given(values.header) };
  if (type !== 'oauth2') return common;
  const client_secret = secret(values.client_secret);
  return { ...common, credentials: { token_url, client_id, client_secret, scope, audience, resource } };
}

export function AuthFields({ stored }: { stored?: ShownAuth }): ReactNode {
  const { auth } = useEnclosingForm().values;
  const kept = auth === stored?.type;
  const placeholder = kept ? t('Leave it empty to keep it') : undefined;
  const secret = { type: 'password', autoComplete: 'new-password', required: !kept, placeholder } as const;
  const ofClient = (name: string): { name: string; path: string } => ({ name, path: `auth.credentials.${name}` });
  return (
    <>
      <ChoiceField
        name="auth"
        path="auth.type"
        label={t('How the hub signs in to the agent')}
        options={stored ? AUTH_TYPES : { '': t('As the card says'), ...AUTH_TYPES }}
      />
      {auth === 'api_key' && (
        <>
          <TextField name="credentials" path="auth.credentials" label={t("The agent's key")} {...secret} />
          <TextField
            name="header"
            path="auth.header"
            label={t('Header (optional)')}
            description={t('Without one, it is sent as a bearer token.')}
          />
        </>
      )}
      {auth === 'oauth2' && (
        <>
          <TextField {...ofClient('token_url')} label={t('Token URL')} required />
          <TextField {...ofClient('client_id')} label={t('Client ID')} required />
          <TextField {...ofClient('client_secret')} label={t('Client secret')} {...secret} />
          <TextField {...ofClient('scope')} label={t('Scope (optional)')} />
          <FieldRow>
            <TextField {...ofClient('audience')} label={t('Audience (optional)')} />
            <TextField {...ofClient('resource')} label={t('Resource (optional)')} />
          </FieldRow>
        </>
      )}
      {auth && (
        <LongField
          code
          rows={2}
          name="headers"
          path="auth.headers"
          label={t('Extra headers (optional)')}
          description={stored?.header_names ? t('A name with no value keeps the stored one.') : t('One on each line')}
          placeholder="X-Org-Id: 1234"
        />
      )}
    </>
  );
}

export function usesCredentials(auth: ShownAuth | undefined): boolean {
  return auth !== undefined && (auth.type !== 'none' || auth.header_names !== undefined);
}

/** For a public agent that the hub calls with its owner's credentials. */
export function LendingNotice({ free }: { free: boolean }): ReactNode {
  return (
    <Notice tone="warn">
      {t('The hub will use your credentials for everyone who hires this agent.')}{' '}
      {free && <b>{t('It is free, so they pay you nothing. Set a price, or keep it private.')}</b>}
    </Notice>
  );
}
