import type { Agent } from '@a2a-hub/contracts/agents';
import { formatReputation } from '@a2a-hub/contracts/decimal';
import type { ReactNode } from 'react';
import { path, type Query } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { number, percent, price } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { ChoiceFilter, Filters, useFilters } from '../../ui/Filters.tsx';
import { ButtonTo, TenantLink, To } from '../../ui/links.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ApiRows } from '../../ui/Rows.tsx';
import { Status, statusOptions } from '../../ui/Status.tsx';
import { VISIBILITIES } from '../publish/terms.tsx';

const STATUSES = statusOptions('active', 'pending_review', 'rejected', 'unreachable', 'paused', 'suspended', 'retired');

export function ListingRows(list: { query?: Query; filters?: Query }): ReactNode {
  const { isOperator } = useSession();
  return (
    <ApiRows<Agent>
      route="/agents"
      {...list}
      empty={t('No agent is listed yet.')}
      rowKey={(agent) => agent.agent_id}
      columns={[
        [t('Agent'), (agent) => <To to={path`/listings/${agent.agent_id}`}>{agent.name}</To>, 'text'],
        isOperator && !list.query?.tenant_id && [t('Tenant'), (agent) => <TenantLink id={agent.tenant_id} />, 'text'],
        [t('Status'), (agent) => <Status of={agent.status} />],
        [t('Visibility'), (agent) => VISIBILITIES[agent.visibility]],
        [t('Price'), (agent) => price(agent.pricing), 'number'],
        [t('Completed'), (agent) => number(agent.completed_tasks), 'number'],
        [t('Success rate'), (agent) => percent(agent.health.success_rate), 'number'],
        [t('Reputation'), (agent) => formatReputation(agent.reputation, 2), 'number'],
      ]}
    />
  );
}

export default function Listings(): ReactNode {
  const { isOperator, can } = useSession();
  return (
    <Page
      title={isOperator ? t('Agents') : t('My agents')}
      about={
        isOperator ? t('Every listing on the hub. Open one to suspend it.') : t('The agents that you offer for hire.')
      }
      actions={can('agents:write') && <ButtonTo look="main" to="/publish" label={t('Publish an agent')} />}
    >
      <Section>
        <Filters>
          <ChoiceFilter name="status" label={t('Status')} options={STATUSES} />
        </Filters>
        <ListingRows filters={useFilters('status')} />
      </Section>
    </Page>
  );
}
