import type { Billing, Onboarding } from '@a2a-hub/contracts/payments';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { post, remove } from '../../api/client.ts';
import { LIVE_MS, useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { isZero, money, percent } from '../../language/format.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Figures } from '../../ui/Facts.tsx';
import { AmountField, given, TextField } from '../../ui/fields.tsx';
import { Filters, PeriodFilter, usePeriod } from '../../ui/Filters.tsx';
import { leaveFor } from '../../ui/links.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { Sum } from '../../ui/Sum.tsx';
import { useCurrency, useFollowBalances } from '../wallet/Balances.tsx';
import { TotalRows } from '../wallet/Statement.tsx';
import { Payouts } from './Payouts.tsx';

function PayoutRoute({ billing }: { billing: Billing }): ReactNode {
  const { can } = useSession();
  if (!billing.stripe)
    return (
      <Notice tone="plain">
        {t("To withdraw earnings, ask the hub's operator. You can also spend them on the hub.")}
      </Notice>
    );
  if (billing.payouts_paused)
    return <Notice tone="warn">{t('Payouts are paused until the operator has reconciled with Stripe.')}</Notice>;
  const startOver = can('billing') && billing.payout_account !== 'none' && (
    <FormDialog
      danger
      label={t('Use another account')}
      about={t('The hub forgets this Stripe account, and you set up a new one. Money that was paid to it stays there.')}
      submit={() => remove('/payout-account')}
    />
  );
  if (billing.stripe_problem) {
    return (
      <Notice tone="warn" actions={startOver}>
        {worded({ message: billing.stripe_problem, why: billing.stripe_problem_why })}
      </Notice>
    );
  }
  if (billing.payout_account === 'ready') {
    return (
      <Notice tone="plain" actions={startOver}>
        {t('Withdrawals go to your account at Stripe.')}
      </Notice>
    );
  }
  const connect = can('billing') && (
    <FormDialog
      look="main"
      label={t('Set up payouts')}
      confirm={t('Continue to Stripe')}
      initial={{ country: '', email: '' }}
      submit={({ country, email }) =>
        post<Onboarding>('/payout-account', { country: given(country), email: given(email), return_url: location.href })
      }
      onDone={({ url }) => leaveFor(url)}
    >
      {billing.payout_account === 'none' && (
        <>
          <TextField
            name="country"
            label={t('Country code (optional)')}
            placeholder="US"
            description={t('It cannot be changed later.')}
          />
          <TextField name="email" label={t('Email address for Stripe')} />
        </>
      )}
    </FormDialog>
  );
  return (
    <Notice
      tone="busy"
      actions={
        <>
          {startOver}
          {connect}
        </>
      }
    >
      {t('Connect an account at Stripe to withdraw your earnings.')}
    </Notice>
  );
}

function Withdrawable({ billing }: { billing: Billing }): ReactNode {
  const { hub, can } = useSession();
  const mayWithdraw = billing.stripe && !billing.payouts_paused && billing.payout_account === 'ready' && can('billing');
  const earnings: Billing['earnings'] =
    billing.earnings.length > 0 ? billing.earnings : [{ currency: hub.currency, withdrawable: '0', waiting: '0' }];
  return earnings.map(({ currency, withdrawable, remainder, waiting }) => (
    <Section
      key={currency}
      title={currency}
      actions={
        mayWithdraw &&
        !isZero(withdrawable) && (
          <FormDialog
            look="main"
            label={t('Withdraw')}
            initial={{ amount: '' }}
            submit={({ amount }) => post('/payouts', { currency, amount: given(amount) })}
            done={t('The payout is on its way.')}
          >
            <AmountField name="amount" label={t('Amount')} description={t('Leave it empty for the whole amount.')} />
          </FormDialog>
        )
      }
    >
      <Figures
        of={[
          [t('Ready to withdraw'), <Sum key="ready" usable of={withdrawable} currency={currency} />],
          [
            t('In the {{days}}-day wait', { days: billing.payout_delay_days }),
            billing.payout_delay_days > 0 && <Sum key="waiting" usable of={waiting} currency={currency} />,
          ],
        ]}
      />
      {remainder && (
        <Text c="dimmed">
          {t('{{amount}} is too little to pay out. It stays in the wallet, and adds to later earnings.', {
            amount: money(remainder, currency),
          })}
        </Text>
      )}
    </Section>
  ));
}

export default function Earnings(): ReactNode {
  const { hub } = useSession();
  const { currency, filter } = useCurrency();
  useFollowBalances();
  return (
    <Page
      title={t('Earnings')}
      about={t('The hub keeps {{fee}} of each charge, and the rest is yours.', { fee: percent(hub.fee_bps / 10_000) })}
    >
      <Loaded query={useApi<Billing>('/billing', {}, { refetchInterval: LIVE_MS })}>
        {(billing) => (
          <>
            <PayoutRoute billing={billing} />
            <div className="tiles" style={{ '--tile': '20rem' }}>
              <Withdrawable billing={billing} />
            </div>
          </>
        )}
      </Loaded>
      <Section title={t('Totals by agent')}>
        <Filters>
          {filter}
          <PeriodFilter />
        </Filters>
        <TotalRows earnings query={{ by: 'agent', currency, ...usePeriod() }} />
      </Section>
      <Payouts />
    </Page>
  );
}
