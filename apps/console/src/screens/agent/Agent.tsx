import type { Agent } from '@a2a-hub/contracts/agents';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { path } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { ButtonTo } from '../../ui/links.tsx';
import { Columns, LoadedPage, Page, Section } from '../../ui/Page.tsx';
import { AgentMarks, Monogram, Standing } from '../marketplace/AgentCard.tsx';
import { ReviewList } from '../reviews/ReviewList.tsx';
import { About, Schemas } from './About.tsx';
import { Health, ReputationParts } from './Record.tsx';
import { ReportAgent } from './ReportAgent.tsx';
import { Snippets } from './Snippets.tsx';
import { TryAgent } from './TryAgent.tsx';

const back = { to: '/', label: t('Marketplace') };

export default function AgentScreen(): ReactNode {
  const { id = '' } = useParams();
  const { tenantId, isOperator, can } = useSession();
  const query = useApi<Agent>(path`/agents/${id}`);
  return (
    <LoadedPage title={t('Agent')} back={back} query={query}>
      {(agent) => (
        <Page
          title={agent.name}
          back={back}
          icon={<Monogram name={agent.name} size={21} />}
          about={<Standing agent={agent} />}
          badges={<AgentMarks agent={agent} withStatus />}
          actions={
            isOperator || agent.tenant_id === tenantId ? (
              <ButtonTo to={path`/listings/${id}`} label={t('Manage')} />
            ) : (
              can('tasks:send', 'agents:write') && <ReportAgent agentId={id} />
            )
          }
        >
          <Columns asideFirst aside={<TryAgent agent={agent} />}>
            <Section title={t('About')} actions={<Schemas agent={agent} />}>
              <About agent={agent} />
            </Section>
            <Health agent={agent} />
            <ReputationParts agentId={id} />
            <Section title={t('Reviews')}>
              <ReviewList route={path`/agents/${id}/reviews`} query={{ limit: 5 }} />
            </Section>
            <Snippets agent={agent} />
          </Columns>
        </Page>
      )}
    </LoadedPage>
  );
}
