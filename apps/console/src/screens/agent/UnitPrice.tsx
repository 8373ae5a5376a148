import type { Pricing } from '@a2a-hub/contracts/money';
import { meterUnits } from '@a2a-hub/contracts/prices';
import { NumberInput, Stack, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { money, number } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { UnitArithmetic } from '../settlements/UnitArithmetic.tsx';

/** The tiers of a per-unit price, and what a job of any size would cost. */
export function UnitPrice({ pricing }: { pricing: Pricing }): ReactNode {
  const { currency, unit = '', tiers = [], typical_units = 1 } = pricing;
  const [units, setUnits] = useState<number | string>(typical_units);
  const usage = { ...meterUnits(pricing, Math.ceil(Number(units)) || 0, 0n), capped: false };
  return (
    <Stack gap={4}>
      {tiers.map(({ from, rate }) => (
        <Text key={from} size="xs" c="dimmed">
          {t('From number {{from}}: {{amount}} / {{unit}}', {
            from: number(from),
            amount: money(rate, currency),
            unit,
          })}
        </Text>
      ))}
      <NumberInput
        label={t('Work out the price ({{unit}})', { unit })}
        value={units}
        onChange={setUnits}
        min={0}
        max={1_000_000_000}
        clampBehavior="strict"
        allowDecimal={false}
        hideControls
      />
      <div role="status">
        <UnitArithmetic usage={usage} currency={currency} />
        <b>{t('That comes to {{amount}}.', { amount: money(usage.cost, currency) })}</b>
      </div>
    </Stack>
  );
}
