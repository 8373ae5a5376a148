import type { CardWarning } from '@a2a-hub/contracts/agents';
import type { Pricing } from '@a2a-hub/contracts/money';
import type { ReactNode } from 'react';
import { useSession } from '../../api/session.ts';
import { percent } from '../../language/format.ts';
import { hubSays, t } from '../../language/translate.ts';
import { AmountField, ChoiceField, FieldRow, given, TextField } from '../../ui/fields.tsx';
import { useEnclosingForm } from '../../ui/Form.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { PRICING_MODELS } from '../marketplace/AgentCard.tsx';

export const VISIBILITIES = { public: t('Public'), private: t('Private') };
export const AUTH_TYPES: Record<string, string> = { none: t('None'), api_key: t('API key'), oauth2: 'OAuth 2.0' };

type PriceValues = Record<'model' | 'rate' | 'currency' | 'tokens', string>;

export function priceValues({ model, rate, currency, typical_tokens }: Pricing): PriceValues {
  return { model, rate, currency, tokens: String(typical_tokens ?? '') };
}

export function pricingOf({ model, rate, currency, tokens }: PriceValues): object {
  const digits = model === 'per_token' ? given(tokens.normalize('NFKC').replace(/[, ](?=\d{3}\b)/g, '')) : undefined;
  // What is no number goes as it is, for the hub to refuse at its field.
  return { model, rate, currency, typical_tokens: digits && /^\d+$/.test(digits) ? Number(digits) : digits };
}

export function PriceFields(): ReactNode {
  const fee = percent(useSession().hub.fee_bps / 10_000);
  const { model } = useEnclosingForm().values;
  return (
    <>
      <ChoiceField
        name="model"
        path="pricing.model"
        label={t('Pricing')}
        options={{ ...PRICING_MODELS, subscription: t('Subscription, per 30 days') }}
      />
      <FieldRow>
        <AmountField
          name="rate"
          path="pricing.rate"
          label={t('Price')}
          description={t('0 is free. The fee is {{fee}}.', { fee })}
          required
        />
        <TextField name="currency" path="pricing.currency" label={t('Currency')} required />
      </FieldRow>
      {model === 'per_token' && (
        <TextField
          name="tokens"
          path="pricing.typical_tokens"
          inputMode="numeric"
          label={t('Tokens in a typical task')}
          placeholder="1000"
        />
      )}
    </>
  );
}

export const AUTH_VALUES = {
  auth: '',
  credentials: '',
  header: '',
  token_url: '',
  client_id: '',
  client_secret: '',
  scope: '',
};

/** Undefined leaves the credentials as they are. */
export function authOf(values: typeof AUTH_VALUES): object | undefined {
  const { auth: type, credentials, header, token_url, client_id, client_secret, scope } = values;
  if (type === 'api_key') return { type, credentials, header: given(header) };
  if (type === 'oauth2') return { type, credentials: { token_url, client_id, client_secret, scope: given(scope) } };
  return type ? { type } : undefined;
}

/** `unchanged` names the choice that sends nothing. */
export function AuthFields({ unchanged }: { unchanged: string }): ReactNode {
  const { auth } = useEnclosingForm().values;
  const options = { '': unchanged, ...AUTH_TYPES };
  const secret = { type: 'password', autoComplete: 'new-password', required: true } as const;
  return (
    <>
      <ChoiceField name="auth" label={t('How the hub signs in to the agent')} options={options} />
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
          <TextField name="token_url" path="auth.credentials.token_url" label={t('Token URL')} required />
          <TextField name="client_id" path="auth.credentials.client_id" label={t('Client ID')} required />
          <TextField
            name="client_secret"
            path="auth.credentials.client_secret"
            label={t('Client secret')}
            {...secret}
          />
          <TextField name="scope" path="auth.credentials.scope" label={t('Scope (optional)')} />
        </>
      )}
    </>
  );
}

export function Warnings({ of }: { of: CardWarning[] }): ReactNode {
  if (of.length === 0) return null;
  return (
    <Notice tone="warn" title={t('Warnings')}>
      <ul style={{ margin: 0, paddingLeft: '1.1rem' }}>
        {of.map(({ path, message }, index) => (
          <li key={index}>
            {hubSays(message)} <span className="mono">({path})</span>
          </li>
        ))}
      </ul>
    </Notice>
  );
}
