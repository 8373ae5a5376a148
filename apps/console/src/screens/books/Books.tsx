import type { BalanceSheet, BooksAudit } from '@a2a-hub/contracts/books';
import type { Page as ListPage } from '@a2a-hub/contracts/common';
import { Button, Group, Text } from '@mantine/core';
import { CircleCheck, CircleX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { post } from '../../api/client.ts';
import { usePages, useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { isZero, money, time } from '../../language/format.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { Listed, Loaded } from '../../ui/Loaded.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { Rows } from '../../ui/Rows.tsx';
import { Sum } from '../../ui/Sum.tsx';
import { TopUps } from '../wallet/TopUps.tsx';
import { StripeAccount } from './StripeAccount.tsx';

const CHECKS: Record<string, string> = {
  transfers_sum_to_zero: t('Every transfer sums to zero'),
  entries_keep_their_currency: t('Entries keep their currency'),
  balances_equal_entries: t('Balances equal their entries'),
  open_holds_match_settlements: t('Open holds match settlements'),
  held_money_is_accounted_for: t('All held money is accounted for'),
  payments_match_settlements: t('Payments match settlements'),
  fees_follow_their_rate: t('Fees follow their rate'),
  settlements_follow_tasks: t('Settlements follow their tasks'),
  charges_follow_prices: t('Charges follow their prices'),
  trials_are_counted: t('Free tasks are counted'),
  refunds_match_the_ledger: t('Refunds match the ledger'),
  refunds_match_settlements: t('Refunds match their settlements'),
  counters_equal_spending: t("Keys' counters equal their spending"),
  money_follows_checks: t('Money follows the checks of output'),
  projects_stay_within_budget: t('Projects stay within their budgets'),
  batch_rows_are_hired_once: t('Each row of a batch is hired once'),
  waiting_money_has_a_timer: t('Waiting money has a timer'),
  subscriptions_are_paid_for: t('Subscriptions are paid for'),
  top_ups_match_the_ledger: t('Top-ups match the ledger'),
  x402_top_ups_match_the_ledger: t('x402 top-ups match the ledger'),
  payouts_match_the_ledger: t('Payouts match the ledger'),
  invoices_match_the_ledger: t('Invoices match the ledger'),
  closings_match_their_records: t('Closed months match their records'),
};

function Findings({ audit: { ok, problems, checks, checked_at, since } }: { audit: BooksAudit }): ReactNode {
  const failed = new Set(problems.map(({ check }) => check));
  return (
    <>
      <Notice tone={ok ? 'good' : 'bad'} title={ok ? t('The books balance') : t('The books have problems')}>
        {t('Checked {{time}}', { time: time(checked_at, 'medium') })}
        {since && (
          <div>
            {t('Months before {{month}} are closed, and were read from their sums.', { month: since.slice(0, 7) })}
          </div>
        )}
      </Notice>
      <div className="tiles" style={{ '--tile': '16rem', rowGap: 8 }}>
        {checks.map((check) => (
          <Group key={check} gap="xs" wrap="nowrap">
            {failed.has(check) ? (
              <CircleX size={16} color="var(--mantine-color-error)" role="img" aria-label={t('Failed')} />
            ) : (
              <CircleCheck size={16} color="var(--mantine-color-teal-6)" role="img" aria-label={t('Passed')} />
            )}
            {CHECKS[check] ?? check}
          </Group>
        ))}
      </div>
      {!ok && (
        <Rows
          rows={problems}
          rowKey={(row) => row.check + row.subject_id + row.detail}
          columns={[
            [t('Check'), (row) => CHECKS[row.check] ?? row.check, 'text'],
            [t('Subject'), (row) => <span className="mono">{row.subject_id}</span>, 'text'],
            [t('Details'), (row) => worded({ message: row.detail, why: row.why }), 'text'],
          ]}
        />
      )}
    </>
  );
}

function Sheet({ sheet }: { sheet: BalanceSheet }): ReactNode {
  const figure = (name: keyof BalanceSheet): string => money(sheet[name], sheet.currency);
  return (
    <Section
      title={t('{{currency}} in cash', { currency: sheet.currency })}
      about={t('Money taken in, less money paid out.')}
    >
      <Text fz={30} fw={650} lh={1}>
        <Sum of={sheet.cash} currency={sheet.currency} />
      </Text>
      <Facts
        of={[
          [t('Taken in by x402, as tokens'), !isZero(sheet.x402_top_ups) && figure('x402_top_ups')],
          [t('Unspent top-ups and credits'), figure('paid_in')],
          [t('Unspent earnings'), figure('earned')],
          [t('Held for tasks'), figure('held')],
          [t('Payouts under way'), figure('payouts_pending')],
          [t('Owed to tenants'), <b key="owed">{figure('owed')}</b>],
          [t('Fees in cash'), figure('fees')],
          [t("Stripe's fees"), !isZero(sheet.stripe_fees) && figure('stripe_fees')],
          [t('Margin'), !isZero(sheet.stripe_fees) && figure('margin')],
          [t('Owed to the hub'), figure('debts')],
          [t('Promotional'), figure('promotional')],
          [t('Fees in promotional credit'), figure('promotional_fees')],
          [
            t('All fees, since the start'),
            <b key="fees">
              <Sum of={sheet.total_fees} currency={sheet.currency} />
            </b>,
          ],
        ]}
      />
    </Section>
  );
}

export default function Books(): ReactNode {
  const { hub } = useSession();
  const [full, setFull] = useState(false);
  // An audit reads much, so it runs only when the screen opens or the operator asks.
  const onlyWhenAsked = { refetchOnWindowFocus: false, refetchOnReconnect: false };
  const audit = useApi<BooksAudit>('/admin/audit', full ? { full: 'true' } : {}, onlyWhenAsked);
  const check = (label: string, isFull: boolean): ReactNode => (
    <Button
      variant="default"
      size="xs"
      loading={audit.isFetching && full === isFull}
      onClick={() => (full === isFull ? void audit.refetch() : setFull(isFull))}
    >
      {label}
    </Button>
  );
  const again = (
    <Group gap="xs">
      {check(t('Check now'), false)}
      {check(t('Full audit'), true)}
    </Group>
  );
  return (
    <Page
      title={t('Books')}
      about={t('Where all the money is, recomputed from the ledger.')}
      actions={
        hub.stripe && (
          <Action
            label={t('Reconcile with Stripe')}
            done={t('Reconciled.')}
            run={() => post('/admin/stripe/reconcile')}
          />
        )
      }
    >
      <Section title={t('Audit')} actions={again}>
        <Loaded query={audit}>{(result) => <Findings audit={result} />}</Loaded>
      </Section>
      <Listed
        pages={usePages<ListPage<BalanceSheet>>('/admin/balances')}
        empty={t('No money has entered the hub yet.')}
      >
        {(sheets) => (
          <div className="tiles" style={{ '--tile': '18rem' }}>
            {sheets.map((sheet) => (
              <Sheet key={sheet.currency} sheet={sheet} />
            ))}
          </div>
        )}
      </Listed>
      {hub.stripe && <StripeAccount />}
      {hub.x402 && <TopUps pendingX402 />}
    </Page>
  );
}
