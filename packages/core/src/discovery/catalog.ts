import type { Agent } from '@a2a-hub/contracts/agents';
import type { Catalog, CatalogEntry, CatalogQuery } from '@a2a-hub/contracts/discovery';
import { z } from 'zod';
import { agentViews } from '../agents/view.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { decodeCursor, toPage } from '../platform/pages.ts';

export const CATALOG_PATH = '/.well-known/ard.json';

const AGENTS_PER_MANIFEST = 100;
const A2A_CARD = 'application/a2a-agent-card+json';

/** The hub is the publisher of every entry, since each points at a card that the hub serves and signs. */
function urn(hub: Hub, namespace: string, name: string): string {
  const publisher = new URL(hub.settings.HUB_PUBLIC_URL).hostname.replace(/[^a-z0-9.-]/g, '-');
  return `urn:air:${publisher}:${namespace}:${name}`;
}

function agentEntry(hub: Hub, agent: Agent): CatalogEntry {
  return {
    identifier: urn(hub, 'agents', agent.agent_id),
    displayName: agent.name,
    type: A2A_CARD,
    url: agent.agent_card_url,
    description: Object.values(agent.description).join('\n\n'),
    capabilities: agent.skills,
    tags: agent.skills,
    // The format asks for two to five.
    ...(agent.examples.length >= 2 && { representativeQueries: agent.examples.slice(0, 5) }),
    updatedAt: agent.updated_at,
    metadata: {
      pricingModel: agent.pricing.model,
      rate: agent.pricing.rate,
      currency: agent.pricing.currency,
      reputation: agent.reputation,
      verifiedDomain: agent.verified_domain,
    },
  };
}

function hubEntry(hub: Hub): CatalogEntry {
  return {
    identifier: urn(hub, 'hub', 'market'),
    displayName: 'A2A Hub',
    type: A2A_CARD,
    url: `${hub.settings.HUB_PUBLIC_URL}/.well-known/agent-card.json`,
    description: 'Picks an agent for a request, hires it, and holds the payment until it delivers.',
    representativeQueries: ['hire an agent for this job', 'find the cheapest agent that can do this task'],
  };
}

/** The public, active agents as an Agentic Resource Discovery manifest. The rest follow as a nested manifest. */
export async function publicCatalog(hub: Hub, { cursor }: CatalogQuery): Promise<Catalog> {
  const { HUB_PUBLIC_CATALOG: isPublic, HUB_PUBLIC_URL: base } = hub.settings;
  if (!isPublic) throw new HubError('not_found', 'This hub publishes no catalogue. Sign in and search it instead.');
  const after = decodeCursor(cursor, z.string()) ?? '';
  const rows = await hub.db.agent.findMany({
    where: { status: 'active', visibility: 'public', id: { gt: after } },
    select: { id: true },
    orderBy: { id: 'asc' },
    take: AGENTS_PER_MANIFEST + 1,
  });
  const page = toPage(rows, AGENTS_PER_MANIFEST, ({ id }) => id);
  const agents = await agentViews(
    hub,
    null,
    page.items.map(({ id }) => id),
  );
  const entries = [...(after ? [] : [hubEntry(hub)]), ...agents.map((agent) => agentEntry(hub, agent))];
  if (page.next_cursor) {
    entries.push({
      identifier: urn(hub, 'catalog', page.next_cursor),
      displayName: 'More agents',
      type: 'application/ai-catalog+json',
      url: `${base}${CATALOG_PATH}?cursor=${page.next_cursor}`,
    });
  }
  return { specVersion: '1.0', host: { displayName: 'A2A Hub', documentationUrl: `${base}/docs` }, entries };
}
