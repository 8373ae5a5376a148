import type { LapseReason, Subscription } from '@a2a-hub/contracts/subscriptions';
import type { ReactNode } from 'react';
import { patch, path, post } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { money, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { MoneyFields } from '../../ui/fields.tsx';
import { ChoiceFilter, Filters, useFilters } from '../../ui/Filters.tsx';
import { AgentLink, ButtonTo, TenantLink } from '../../ui/links.tsx';
import { Empty } from '../../ui/Loaded.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';
import { Status, statusOptions } from '../../ui/Status.tsx';
import { SIDES } from '../settlements/Settlements.tsx';

const LAPSES: Record<LapseReason, string> = {
  insufficient_funds: t('The wallet does not have enough money.'),
  spend_limit_reached: t('This would pass a spending limit of the key.'),
  over_budget: t('The budget does not cover the price.'),
  agent_unavailable: t('This agent is not taking tasks now.'),
  pricing_changed: t('The agent changed how it charges.'),
  key_revoked: t('The key that subscribed was revoked.'),
  tenant_suspended: t('This tenant is suspended.'),
};

function outlook({ status, renews, lapse_reason, period_end }: Subscription): string {
  const when = { time: time(period_end) };
  if (lapse_reason) return LAPSES[lapse_reason];
  if (status !== 'active') return t('Ended {{time}}', when);
  return renews ? t('Renews {{time}}', when) : t('Ends {{time}}', when);
}

function Changes({ subscription }: { subscription: Subscription }): ReactNode {
  const { tenantId, can } = useSession();
  const { subscription_id, subscriber_id, status, renews, budget } = subscription;
  const route = path`/subscriptions/${subscription_id}`;
  if (status !== 'active' || subscriber_id !== tenantId || !can('tasks:send', 'billing')) return null;
  if (!renews) return <Action look="small" label={t('Renew again')} run={() => patch(route, { renews: true })} />;
  return (
    <>
      {budget && (
        <FormDialog
          look="small"
          label={t('Budget')}
          confirm={t('Save')}
          initial={budget}
          submit={(body) => patch(route, { budget: body })}
        >
          <MoneyFields within="budget" label={t('Most for 30 days')} />
        </FormDialog>
      )}
      <FormDialog
        danger
        look="small"
        label={t('Unsubscribe')}
        about={t('It keeps working until the end of the period that is paid for.')}
        submit={() => post(`${route}/cancel`)}
      />
    </>
  );
}

export default function Subscriptions(): ReactNode {
  return (
    <Page title={t('Subscriptions')} about={t('One payment covers every task for 30 days.')}>
      <Section>
        <Filters>
          <ChoiceFilter name="status" label={t('Status')} options={statusOptions('active', 'canceled', 'lapsed')} />
          <ChoiceFilter name="role" label={t('Direction')} options={SIDES} />
        </Filters>
        <ApiRows<Subscription>
          route="/subscriptions"
          filters={useFilters('status', 'role')}
          empty={
            <Empty title={t('No subscriptions.')}>
              <ButtonTo to="/?pricing_model=subscription" label={t('Go to the marketplace')} />
            </Empty>
          }
          rowKey={(row) => row.subscription_id}
          columns={[
            [t('Agent'), (row) => <AgentLink id={row.agent_id} />, 'text'],
            [t('Subscriber'), (row) => <TenantLink id={row.subscriber_id} />, 'text'],
            [t('Status'), (row) => <Status of={row.status} />],
            [t('Period'), outlook, 'text'],
            [t('Price'), (row) => money(row.price, row.currency), 'number'],
            actionsColumn((row) => <Changes subscription={row} />),
          ]}
        />
      </Section>
    </Page>
  );
}
