import type { HubInfo } from '@a2a-hub/contracts/identity';
import type { TopUp } from '@a2a-hub/contracts/payments';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { bookedTime, isZero, money, NONE } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { AmountField, given, MoneyFields } from '../../ui/fields.tsx';
import { leaveFor, OutsideLink } from '../../ui/links.tsx';
import { Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';
import { Status } from '../../ui/Status.tsx';
import type { Whose } from './Balances.tsx';

function termsOf({ top_up: terms, currency }: HubInfo): string | undefined {
  if (!terms) return undefined;
  const { minimum, fee_bps: bps, fee_fixed: fixed } = terms;
  const fee = [bps > 0 && `${bps / 100}%`, !isZero(fixed) && money(fixed, currency)].filter(Boolean).join(' + ');
  const sentences = [
    !isZero(minimum) && t('The smallest top-up is {{amount}}.', { amount: money(minimum, currency) }),
    fee && t('A fee of {{fee}} is added to the amount.', { fee }),
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}

export function NewTopUp(): ReactNode {
  const { hub } = useSession();
  return (
    <FormDialog
      look="main"
      label={t('Top up')}
      confirm={t('Continue to Stripe')}
      about={termsOf(hub)}
      initial={{ amount: '', currency: hub.currency }}
      submit={(body) => post<TopUp>('/top-ups', { ...body, return_url: `${location.origin}/wallet` })}
      onDone={({ checkout_url }) => leaveFor(checkout_url ?? '')}
    >
      <MoneyFields />
    </FormDialog>
  );
}

function Refund({ topUp }: { topUp: TopUp }): ReactNode {
  return (
    <FormDialog
      danger
      look="small"
      label={t('Refund')}
      initial={{ amount: '' }}
      submit={({ amount }) => post(path`/top-ups/${topUp.top_up_id}/refund`, { amount: given(amount) })}
    >
      <AmountField name="amount" label={t('Amount')} description={t('Leave it empty for the whole amount.')} />
    </FormDialog>
  );
}

/** The operator has looked the payment up on the chain. */
function Decide({ topUp }: { topUp: TopUp }): ReactNode {
  const route = path`/top-ups/${topUp.top_up_id}/resolution`;
  const { network, asset, payer, nonce } = topUp.x402!;
  const facts = (
    <Facts
      of={[
        [t('Network'), network],
        [t('Token contract'), asset],
        [t('Paying address'), payer],
        [t('Nonce'), nonce],
      ]}
    />
  );
  return (
    <>
      <FormDialog look="small" label={t('It arrived')} submit={() => post(route, { paid: true })}>
        {facts}
      </FormDialog>
      <FormDialog danger look="small" label={t('It did not arrive')} submit={() => post(route, { paid: false })}>
        {facts}
      </FormDialog>
    </>
  );
}

function methodOf({ x402 }: TopUp): string {
  if (!x402) return 'Stripe';
  if (x402.needs_review) return t('x402, for the operator to decide');
  return x402.proof === 'unproven' ? t('x402, without proof') : 'x402';
}

function operatorAction(topUp: TopUp): ReactNode {
  if (topUp.x402) return topUp.x402.needs_review && <Decide topUp={topUp} />;
  return topUp.status === 'paid' && <Refund topUp={topUp} />;
}

export function TopUps({ tenantId, pendingX402 }: Whose & { pendingX402?: boolean }): ReactNode {
  const { isOperator } = useSession();
  return (
    <Section title={pendingX402 ? t('x402 payments under way') : t('Top-ups')}>
      <ApiRows<TopUp>
        live
        route="/top-ups"
        query={{ tenant_id: tenantId, limit: 5, ...(pendingX402 && { method: 'x402', status: 'pending' }) }}
        empty={pendingX402 ? t('Every payment has its outcome.') : t('No top-ups yet.')}
        rowKey={(row) => row.top_up_id}
        columns={[
          [t('Time'), (row) => bookedTime(row.created_at)],
          [t('Paid through'), methodOf],
          [t('Status'), (row) => <Status of={row.status} />],
          [t('Amount'), (row) => money(row.amount, row.currency), 'number'],
          [t('Refunded'), (row) => (isZero(row.refunded) ? NONE : money(row.refunded, row.currency)), 'number'],
          actionsColumn((row) =>
            isOperator
              ? operatorAction(row)
              : row.checkout_url && <OutsideLink url={row.checkout_url}>{t('Finish paying')}</OutsideLink>,
          ),
        ]}
      />
    </Section>
  );
}
