import type { Agent, AgentVersionRecord, StatusChange } from '@a2a-hub/contracts/agents';
import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Navigate, useParams } from 'react-router';
import { patch, path, post } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { price, time } from '../../language/format.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { ButtonTo, TenantLink } from '../../ui/links.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Columns, LoadedPage, Page, Section } from '../../ui/Page.tsx';
import { ApiRows } from '../../ui/Rows.tsx';
import { Status } from '../../ui/Status.tsx';
import { About } from '../agent/About.tsx';
import { Health, ReputationParts } from '../agent/Record.tsx';
import { Guarantee } from '../checks/Guarantee.tsx';
import { AgentMarks, Monogram } from '../marketplace/AgentCard.tsx';
import { Verdict } from '../moderation/Verdict.tsx';
import { AUTH_TYPES } from '../publish/auth.tsx';
import { SearchPreview } from '../publish/SearchPreview.tsx';
import { ReviewList } from '../reviews/ReviewList.tsx';
import { TaskRows } from '../tasks/TaskRows.tsx';
import { ConnectionActions, EditConnection, EditListing, EditPrice, EditTestTask, OwnerActions } from './changes.tsx';
import { VerifyDomain } from './Domain.tsx';
import { Habits } from './Habits.tsx';
import { AgentSuspension } from './Suspension.tsx';

interface Props {
  agent: Agent;
  /** Whether the visitor may change the listing. */
  editable: boolean;
}

const CAUSES = { registration: t('Published'), change: t('Changed by the owner'), refresh: t('The card changed') };

function Alerts({ agent, editable }: Props): ReactNode {
  const { pending_endpoint: url, status_reason, refresh_error } = agent;
  const confirm = editable && (
    <Action
      look="small"
      label={t('Confirm the address')}
      run={() => patch(path`/agents/${agent.agent_id}`, { confirm_endpoint: url })}
    />
  );
  return (
    <>
      {url && (
        <Notice tone="warn" title={t('The card names a new address')} actions={confirm}>
          {url}
        </Notice>
      )}
      {status_reason && !url && (
        <Notice
          tone="warn"
          title={
            agent.status === 'rejected'
              ? t('The operator rejected this listing. Change it to have it reviewed again.')
              : t('This agent is not taking tasks now.')
          }
        >
          {worded({ message: status_reason, why: agent.status_why })}
        </Notice>
      )}
      {refresh_error && (
        <Notice tone="warn" title={t('The card could not be fetched.')}>
          {worded({ message: refresh_error, why: agent.refresh_why })}
        </Notice>
      )}
      <Habits habits={agent.habits} />
    </>
  );
}

function Settings({ agent, editable }: Props): ReactNode {
  const reachable = agent.kind !== 'pull';
  return (
    <>
      <Section title={t('Price')} actions={editable && <EditPrice agent={agent} />}>
        <Text fz={22} fw={650}>
          {price(agent.pricing)}
        </Text>
      </Section>
      <Section title={t('About')} actions={editable && <EditListing agent={agent} />}>
        <About agent={agent} />
      </Section>
      <Guarantee agent={agent} editable={editable} />
      <Section title={t('Connection')} actions={editable && <EditConnection agent={agent} />}>
        <Facts
          of={[
            [t('Tenant'), <TenantLink key="tenant" id={agent.tenant_id} />],
            [t('Address'), reachable && agent.endpoint],
            [agent.operation ? t('Document') : t('Card'), !agent.tool && agent.card_url],
            [t('MCP tool'), agent.tool],
            [t('OpenAPI operation'), agent.operation],
            [
              t('When an answer is lost'),
              agent.repeatable !== undefined &&
                (agent.repeatable ? t('The call is made again') : t('The task fails unpaid')),
            ],
            [t('Credentials'), reachable && AUTH_TYPES[agent.auth?.type ?? 'none']],
            [t('Header'), agent.auth?.header],
            [t('Extra headers'), agent.auth?.header_names?.join(', ')],
            [t('Headers that requesters give'), agent.forward_headers.join(', ') || null],
            [t('Chosen by the hub'), !agent.auto_match && t('Never: it is hired only by its id')],
            [t('Tasks at once'), agent.max_concurrency ?? t('No limit')],
          ]}
        />
        {editable && reachable && (
          <Group gap="xs">
            <ConnectionActions agent={agent} />
            {!agent.verified_domain && <VerifyDomain agentId={agent.agent_id} />}
          </Group>
        )}
      </Section>
    </>
  );
}

function Activity({ agent, editable }: Props): ReactNode {
  const { agent_id, last_check: check } = agent;
  const route = path`/agents/${agent_id}`;
  return (
    <>
      <Health
        agent={agent}
        actions={
          editable && (
            <>
              {agent.kind !== 'pull' && <EditTestTask agent={agent} />}
              <Action look="small" label={t('Check now')} run={() => post(`${route}/check`)} />
            </>
          )
        }
      >
        {check && (
          <Notice tone={check.ok ? 'good' : 'warn'} title={t('Checked {{time}}', { time: time(check.checked_at) })}>
            {worded({ message: check.detail, why: check.why })}
          </Notice>
        )}
      </Health>
      <Section title={t('Incoming tasks')}>
        <TaskRows brief query={{ agent_id, role: 'executor', limit: 5 }} empty={t('No tasks yet.')} />
      </Section>
      {editable && <SearchPreview listing={{ agent_id }} />}
      <ReputationParts agentId={agent_id} />
      <Section title={t('Reviews')}>
        <ReviewList route="/reviews" query={{ agent_id, limit: 5 }} />
      </Section>
      <Section title={t('Changes of status')}>
        <ApiRows<StatusChange>
          route={`${route}/status-changes`}
          query={{ limit: 5 }}
          empty={t('Nothing is recorded.')}
          rowKey={(row) => row.changed_at + row.status}
          columns={[
            [t('Status'), (row) => <Status of={row.status} />],
            [t('Reason'), (row) => row.reason && worded({ message: row.reason, why: row.why }), 'text'],
            [t('Time'), (row) => time(row.changed_at), 'number'],
          ]}
        />
      </Section>
      <Section title={t('Versions')}>
        <ApiRows<AgentVersionRecord>
          route={`${route}/versions`}
          query={{ limit: 5 }}
          empty={t('Nothing is recorded.')}
          rowKey={(row) => row.version}
          columns={[
            ['#', (row) => row.version],
            [t('Reason'), (row) => CAUSES[row.cause]],
            [t('Price'), (row) => price(row.pricing), 'number'],
            [t('Time'), (row) => time(row.created_at), 'number'],
          ]}
        />
      </Section>
    </>
  );
}

export default function Listing(): ReactNode {
  const { tenantId, isOperator, can } = useSession();
  const route = path`/agents/${useParams().id}`;
  const back = { to: '/listings', label: isOperator ? t('Agents') : t('My agents') };
  return (
    <LoadedPage title={t('Agent')} back={back} query={useApi<Agent>(route)}>
      {(agent) => {
        if (!isOperator && agent.tenant_id !== tenantId) return <Navigate replace to={route} />;
        const listed = agent.status !== 'retired';
        const editable = listed && can('agents:write');
        return (
          <Page
            title={agent.name}
            back={back}
            icon={<Monogram name={agent.name} size={21} />}
            about={<span className="mono">{agent.agent_id}</span>}
            badges={<AgentMarks agent={agent} withStatus />}
            actions={
              <>
                <ButtonTo to={route} label={t('See its page')} />
                {editable && <OwnerActions agent={agent} />}
                {listed && isOperator && <Verdict agent={agent} />}
                {listed && isOperator && <AgentSuspension agent={agent} />}
              </>
            }
          >
            <Alerts agent={agent} editable={editable} />
            <Columns aside={<Settings agent={agent} editable={editable} />}>
              <Activity agent={agent} editable={editable} />
            </Columns>
          </Page>
        );
      }}
    </LoadedPage>
  );
}
