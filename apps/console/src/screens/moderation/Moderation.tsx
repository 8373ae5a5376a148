import type { Agent } from '@a2a-hub/contracts/agents';
import type { Page as ListPage } from '@a2a-hub/contracts/common';
import type { Report } from '@a2a-hub/contracts/moderation';
import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { usePages } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { price, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { ChoiceFilter, Filters, useFilters } from '../../ui/Filters.tsx';
import { TenantLink, To } from '../../ui/links.tsx';
import { Listed } from '../../ui/Loaded.tsx';
import { NoteDialog } from '../../ui/NoteDialog.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';
import { Status, statusOptions } from '../../ui/Status.tsx';
import { About } from '../agent/About.tsx';
import { descriptionOf } from '../marketplace/AgentCard.tsx';
import { Verdict } from './Verdict.tsx';

const REPORT_STATUSES = { open: t('Waiting for you'), ...statusOptions('upheld', 'dismissed') };

/** Shows the description in every language, since each is public once the listing is approved. */
function WaitingListing({ agent }: { agent: Agent }): ReactNode {
  const others = Object.entries(agent.description).filter(([, text]) => text !== descriptionOf(agent).children);
  return (
    <Stack component="article" className="card" gap="sm" aria-label={agent.name}>
      <Group justify="space-between">
        <To to={path`/listings/${agent.agent_id}`}>{agent.name}</To>
        <Group gap="xs">
          <Verdict agent={agent} look="small" />
        </Group>
      </Group>
      {others.map(([language, text]) => (
        <Text key={language} lang={language} size="md" className="prose">
          {text}
        </Text>
      ))}
      <About agent={agent} endpoint />
      <Facts
        of={[
          [t('Tenant'), <TenantLink key="tenant" id={agent.tenant_id} />],
          [t('Price'), price(agent.pricing)],
          [t('MCP tool'), agent.tool],
          [t('OpenAPI operation'), agent.operation],
          [t('Waiting since'), agent.listing_review && time(agent.listing_review.changed_at)],
        ]}
      />
    </Stack>
  );
}

function reportActions({ report_id, status }: Report): ReactNode {
  const route = path`/admin/reports/${report_id}`;
  if (status !== 'open') return <Status of={status} />;
  return (
    <>
      <NoteDialog
        danger
        look="small"
        label={t('Suspend')}
        about={t('It leaves the marketplace and takes no tasks. Its owner can read your reason.')}
        route={`${route}/suspension`}
        field={['reason', t('Reason')]}
        initial={t('Suspended after a report.')}
      />
      <Action look="small" label={t('Dismiss')} run={() => post(`${route}/dismissal`)} />
    </>
  );
}

export default function Moderation(): ReactNode {
  const { listing_review } = useSession().hub;
  const waiting = usePages<ListPage<Agent>>('/agents', { status: 'pending_review' });
  return (
    <Page title={t('Moderation')}>
      <Section title={t('Listings to review')}>
        <Listed
          pages={waiting}
          empty={listing_review ? t('No listing is waiting.') : t('Review is off, so listings are public at once.')}
        >
          {(agents) => agents.map((agent) => <WaitingListing key={agent.agent_id} agent={agent} />)}
        </Listed>
      </Section>
      <Section title={t('Reports')}>
        <Filters>
          <ChoiceFilter name="status" label={t('Status')} options={REPORT_STATUSES} preset="open" />
        </Filters>
        <ApiRows<Report>
          route="/admin/reports"
          filters={useFilters('status')}
          empty={t('No report is waiting.')}
          rowKey={(report) => report.report_id}
          columns={[
            [t('Agent'), (report) => <To to={path`/listings/${report.agent_id}`}>{report.agent_name}</To>, 'text'],
            [t('Reason'), (report) => <span className="prose">{report.reason}</span>, 'text'],
            [t('Reported by'), (report) => <TenantLink id={report.reporter_id} />, 'text'],
            [t('Time'), (report) => time(report.created_at), 'number'],
            actionsColumn(reportActions),
          ]}
        />
      </Section>
    </Page>
  );
}
