import type { Agent, CardWarning } from '@a2a-hub/contracts/agents';
import type { Pricing } from '@a2a-hub/contracts/money';
import type { ReactNode } from 'react';
import { useSession } from '../../api/session.ts';
import { percent } from '../../language/format.ts';
import { isInDocument, worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { AmountField, CheckField, ChoiceField, FieldRow, given, TextField } from '../../ui/fields.tsx';
import { useEnclosingForm } from '../../ui/Form.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { PRICING_MODELS } from '../marketplace/AgentCard.tsx';

export const VISIBILITIES = { public: t('Public'), private: t('Private') };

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

export function PartialOutputField({ agent: { output_schema: schema } }: { agent: Agent }): ReactNode {
  const structured = typeof schema === 'object' && (schema.type === 'object' || schema.type === 'array');
  const advice = t('Turn this off if the agent streams: a buyer who cancels early keeps that part, and is refunded.');
  return (
    <CheckField
      name="partial_output"
      label={t('Show output as it is written')}
      description={structured ? advice : undefined}
    />
  );
}

export function AutoMatchField(): ReactNode {
  return (
    <CheckField
      name="auto_match"
      label={t('Let the hub choose this agent for tasks')}
      description={t('Turn this off for a copy that only those who name it should hire.')}
    />
  );
}

export function Warnings({ of }: { of: CardWarning[] }): ReactNode {
  if (of.length === 0) return null;
  return (
    <Notice tone="warn" title={t('Warnings')}>
      <ul style={{ margin: 0, paddingLeft: '1.1rem' }}>
        {of.map((warning, index) => (
          <li key={index}>
            {worded(warning)} {isInDocument(warning.path) && <span className="mono">({warning.path})</span>}
          </li>
        ))}
      </ul>
    </Notice>
  );
}
