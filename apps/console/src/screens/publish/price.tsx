import type { Pricing } from '@a2a-hub/contracts/money';
import type { ReactNode } from 'react';
import { useSession } from '../../api/session.ts';
import { percent } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { AmountField, ChoiceField, FieldRow, given, LongField, TextField } from '../../ui/fields.tsx';
import { useEnclosingForm } from '../../ui/Form.tsx';
import { PRICING_MODELS } from '../marketplace/AgentCard.tsx';

type PriceValues = Record<
  'model' | 'rate' | 'currency' | 'tokens' | 'unit' | 'minimum' | 'units' | 'tiers' | 'trials',
  string
>;

export function priceValues(pricing: Pricing): PriceValues {
  const { model, rate, currency, unit = '', minimum = '', tiers = [] } = pricing;
  const [tokens = '', units = '', trials = ''] = [
    pricing.typical_tokens,
    pricing.typical_units,
    pricing.free_tasks,
  ].map((count) => count?.toString());
  const lines = tiers.map((tier) => `${tier.from}: ${tier.rate}`).join('\n');
  return { model, rate, currency, tokens, unit, minimum, units, tiers: lines, trials };
}

/** What is no number goes as it is, for the hub to refuse at its field. */
function countOf(text: string): number | string | undefined {
  const digits = given(text.normalize('NFKC').replace(/[, ](?=\d{3}\b)/g, ''));
  return digits && /^\d+$/.test(digits) ? Number(digits) : digits;
}

function tiersOf(text: string): object[] | undefined {
  return given(text.normalize('NFKC'))
    ?.split(/\s*[\n;]\s*/)
    .filter(Boolean)
    .map((line) => {
      const [from = '', ...rate] = line.split(/[:=]/.test(line) ? /[:=]/ : /\s+/);
      return { from: countOf(from), rate: rate.join(' ').trim() };
    });
}

export function pricingOf({ model, rate, currency, tokens, unit, minimum, units, tiers, trials }: PriceValues): object {
  const ofUnits = { unit, minimum: given(minimum), typical_units: countOf(units), tiers: tiersOf(tiers) };
  return {
    model,
    rate: model === 'offer' ? undefined : rate,
    currency,
    typical_tokens: model === 'per_token' ? countOf(tokens) : undefined,
    ...(model === 'per_unit' && ofUnits),
    free_tasks: countOf(trials),
  };
}

/** Whether the price in the form would charge nothing. */
export function looksFree({ model, rate, minimum, tiers }: PriceValues): boolean {
  return model !== 'offer' && Number(rate) === 0 && !(model === 'per_unit' && (Number(minimum) || given(tiers)));
}

function UnitFields(): ReactNode {
  return (
    <>
      <FieldRow>
        <TextField name="unit" path="pricing.unit" label={t('Unit')} placeholder={t('page')} required />
        <AmountField name="minimum" path="pricing.minimum" label={t('Minimum charge')} />
      </FieldRow>
      <TextField
        name="units"
        path="pricing.typical_units"
        inputMode="numeric"
        label={t('Units in a typical task')}
        placeholder="1"
      />
      <LongField
        name="tiers"
        path="pricing.tiers"
        label={t('Tiers')}
        description={t('One to a line: the first unit of the tier, and the rate from there on.')}
        placeholder="101: 0.01"
        rows={2}
      />
    </>
  );
}

export function PriceFields(): ReactNode {
  const fee = percent(useSession().hub.fee_bps / 10_000);
  const { model } = useEnclosingForm().values;
  const currency = <TextField name="currency" path="pricing.currency" label={t('Currency')} required />;
  return (
    <>
      <ChoiceField
        name="model"
        path="pricing.model"
        label={t('Pricing')}
        options={{ ...PRICING_MODELS, subscription: t('Subscription, per 30 days') }}
      />
      {model === 'offer' ? (
        currency
      ) : (
        <FieldRow>
          <AmountField
            name="rate"
            path="pricing.rate"
            label={t('Price')}
            description={t('0 is free. The fee is {{fee}}.', { fee })}
            required
          />
          {currency}
        </FieldRow>
      )}
      {model === 'per_token' && (
        <TextField
          name="tokens"
          path="pricing.typical_tokens"
          inputMode="numeric"
          label={t('Tokens in a typical task')}
          placeholder="1000"
        />
      )}
      {model === 'per_unit' && <UnitFields />}
      <TextField
        name="trials"
        path="pricing.free_tasks"
        inputMode="numeric"
        label={t('Free tasks for each requester')}
        placeholder="0"
      />
    </>
  );
}
