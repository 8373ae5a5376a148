import { amountMicros, formatAmount } from '@a2a-hub/contracts/decimal';
import type { Settlement, TokenUsage } from '@a2a-hub/contracts/settlements';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { isZero, money, number, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Facts } from '../../ui/Facts.tsx';
import { Status } from '../../ui/Status.tsx';
import { UnitArithmetic } from './UnitArithmetic.tsx';

function Usage({ usage, currency }: { usage: TokenUsage; currency: string }): ReactNode {
  const caveats = [
    usage.estimated && t('Estimated, since the agent reported no usage.'),
    usage.capped && t('Capped at the budget.'),
    usage.implausible && t('The agent claimed more tokens than there are bytes.'),
  ];
  return (
    <>
      {number(usage.tokens)} × {money(usage.rate, currency)}
      <Text size="xs" c="dimmed">
        {caveats.filter(Boolean).join(' ')}
      </Text>
    </>
  );
}

/** Where a settlement's money stands, and how it is divided. */
export function Charge({ settlement }: { settlement: Settlement }): ReactNode {
  const {
    status,
    amount,
    fee,
    currency,
    usage,
    unit_usage,
    refunded_amount = '0',
    refunded_days,
    settled_at,
  } = settlement;
  const divided = status !== 'held' && status !== 'refunded';
  return (
    <Facts
      of={[
        [t('Status'), <Status key="status" of={status} />],
        [t('Amount'), <b key="amount">{money(amount, currency)}</b>],
        [t('Tokens'), usage && <Usage usage={usage} currency={currency} />],
        [t('Units'), unit_usage && <UnitArithmetic usage={unit_usage} currency={currency} />],
        [t('Price'), settlement.trial ? t('Free trial') : settlement.agreed && t('Agreed by offer')],
        [t('Refunded since'), !isZero(refunded_amount) && <b key="refunded">{money(refunded_amount, currency)}</b>],
        [t('Days refunded'), refunded_days ? number(refunded_days) : null],
        [settled_at ? t("Hub's fee") : t("Hub's fee, if paid"), divided && money(fee, currency)],
        [
          settled_at ? t('To the agent') : t('To the agent, if paid'),
          divided && money(formatAmount(amountMicros(amount) - amountMicros(fee)), currency),
        ],
        [t('Ended'), settled_at && time(settled_at)],
      ]}
    />
  );
}
