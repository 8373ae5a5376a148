import type { Agent } from '@a2a-hub/contracts/agents';
import { amountMicros, formatAmount } from '@a2a-hub/contracts/decimal';
import type { Refund } from '@a2a-hub/contracts/refunds';
import type { Settlement } from '@a2a-hub/contracts/settlements';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { bookedTime, isZero, money } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { AmountField, LongField } from '../../ui/fields.tsx';
import { Section } from '../../ui/Page.tsx';
import { ApiRows } from '../../ui/Rows.tsx';

export function GiveRefund({ settlement }: { settlement: Settlement }): ReactNode {
  const { settlement_id, status, amount, refunded_amount = '0', currency, requester_id, executor_id } = settlement;
  const { isOperator, tenantId, can } = useSession();
  const leftMicros = status === 'settled' ? amountMicros(amount) - amountMicros(refunded_amount) : 0n;
  // A requester is also the payee when it hired its own agent.
  const isPayer = tenantId === requester_id;
  const agent = useApi<Agent>(path`/agents/${executor_id}`, {}, { enabled: isPayer && leftMicros > 0n }).data;
  const mayRefund = isOperator || (can('billing') && (!isPayer || agent?.tenant_id === tenantId));
  if (leftMicros === 0n || !mayRefund) return null;
  return (
    <FormDialog
      look="small"
      label={t('Give a refund')}
      about={
        isOperator
          ? t("The agent's owner and the hub each return their share. An owner that lacks the money goes into debt.")
          : t('The hub returns its share of the fee, and the rest comes out of your wallet. This cannot be undone.')
      }
      done={t('The money was returned.')}
      initial={{ amount: formatAmount(leftMicros), reason: '' }}
      submit={(refund) => post(path`/settlements/${settlement_id}/refunds`, refund)}
    >
      <AmountField name="amount" label={t('Amount to return ({{currency}})', { currency })} required />
      <LongField name="reason" label={t('Why? Both parties can read this.')} required />
    </FormDialog>
  );
}

export function Refunds({
  settlement: { settlement_id, refunded_amount = '0' },
}: {
  settlement: Settlement;
}): ReactNode {
  if (isZero(refunded_amount)) return null;
  return (
    <Section title={t('Refunds')}>
      <ApiRows<Refund>
        route="/refunds"
        query={{ settlement_id }}
        empty={t('Refunds')}
        rowKey={(refund) => refund.refund_id}
        columns={[
          [t('Time'), (refund) => bookedTime(refund.created_at)],
          [t('Given by'), ({ by }) => (by === 'operator' ? t('Operator') : t('Agent'))],
          [t('Reason'), (refund) => refund.reason, 'text'],
          [t('Amount'), ({ amount, currency }) => money(amount, currency), 'number'],
        ]}
      />
    </Section>
  );
}
