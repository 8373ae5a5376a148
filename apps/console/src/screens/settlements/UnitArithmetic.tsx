import type { UnitUsage } from '@a2a-hub/contracts/settlements';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { money, number } from '../../language/format.ts';
import { t } from '../../language/translate.ts';

/** How a per-unit charge comes about, a tier to a line. */
export function UnitArithmetic({ usage, currency }: { usage: UnitUsage; currency: string }): ReactNode {
  const { unit, units, lines, minimum, cost, capped } = usage;
  const caveats = [
    units === null && t('The agent reported no units.'),
    cost === minimum && t('The minimum of {{amount}} applies.', { amount: money(cost, currency) }),
    capped && t('Capped at the budget.'),
  ];
  return (
    <>
      {lines.map((line) => (
        <div key={line.from}>
          {number(line.units)} {unit} × {money(line.rate, currency)} = {money(line.cost, currency)}
        </div>
      ))}
      <Text size="xs" c="dimmed">
        {caveats.filter(Boolean).join(' ')}
      </Text>
    </>
  );
}
