import type { LapseReason, Subscription } from '@a2a-hub/contracts/subscriptions';
import { Text } from '@mantine/core';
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
import { Tag } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';
import { Status, statusOptions } from '../../ui/Status.tsx';
import { SIDES } from '../settlements/Settlements.tsx';

const LAPSES: Record<LapseReason, string> = {
  insufficient_funds: t('The wallet does not have enough money.'),
  spend_limit_reached: t('This would pass a spending limit.'),
  over_budget: t('The budget does not cover the price.'),
  agent_unavailable: t('This agent is not taking tasks now.'),
  pricing_changed: t('The agent changed how it charges.'),
  key_revoked: t('The key that subscribed was revoked.'),
  tenant_suspended: t('This tenant is suspended.'),
};

function State({
  subscription: { status, has_access, renews, renewal_obstacle },
}: {
  subscription: Subscription;
}): ReactNode {
  if (status !== 'active') return <Status of={status} />;
  if (!has_access) return <Tag tone="bad">{t('No access')}</Tag>;
  if (!renews) return <Tag>{t('Unsubscribed')}</Tag>;
  return renewal_obstacle ? <Tag tone="warn">{t('Will lapse')}</Tag> : <Status of={status} />;
}

function outlook({ status, renews, lapse_reason, period_end, ...terms }: Subscription): string {
  const { renewal_obstacle: obstacle, renewal_price: next } = terms;
  const values = { time: time(period_end), price: next ? money(next.amount, next.currency) : '' };
  if (lapse_reason) return LAPSES[lapse_reason];
  if (status !== 'active') return t('Ended {{time}}', values);
  if (!renews) return t('Ends {{time}}', values);
  if (obstacle === 'over_budget') return t('Ends {{time}}, unless the budget is raised to {{price}}.', values);
  if (obstacle) return t('Ends {{time}}, unless this changes: {{reason}}', { ...values, reason: LAPSES[obstacle] });
  // The agent's owner is not told the subscriber's budget.
  if (!terms.budget) return t("Due {{time}} at {{price}}, if the subscriber's budget and wallet allow.", values);
  return next?.amount === terms.price ? t('Renews {{time}}', values) : t('Renews {{time}} at {{price}}', values);
}

function Period({ subscription }: { subscription: Subscription }): ReactNode {
  const days = subscription.refunded_days;
  return (
    <div>
      {outlook(subscription)}
      {days > 0 && (
        <Text size="xs" c="dimmed">
          {subscription.status === 'active'
            ? t('Days without access: {{days}}. They are refunded when the period ends.', { days })
            : t('Days without access: {{days}}. They were refunded.', { days })}
        </Text>
      )}
    </div>
  );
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
            [t('Agent'), (row) => <AgentLink id={row.agent_id} name={row.agent_name} />, 'text'],
            [t('Subscriber'), (row) => <TenantLink id={row.subscriber_id} />, 'text'],
            [t('Status'), (row) => <State subscription={row} />],
            [t('Period'), (row) => <Period subscription={row} />, 'text'],
            [t('Price'), (row) => money(row.price, row.currency), 'number'],
            actionsColumn((row) => <Changes subscription={row} />),
          ]}
        />
      </Section>
    </Page>
  );
}
