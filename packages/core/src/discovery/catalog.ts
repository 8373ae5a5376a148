import type { Agent } from '@a2a-hub/contracts/agents';
import type { Catalog, CatalogEntry, CatalogQuery } from '@a2a-hub/contracts/discovery';
import { z } from 'zod';
import { agentViews } from '../agents/index.ts';
import { prepared } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { decodeCursor, encodeCursor } from '../platform/pages.ts';
import { EVERY_AGENT } from './documents.ts';
import { BATCHES_PER_SEARCH, catchUpIndex } from './indexer.ts';
import { PUBLIC_SHELF } from './shelves.ts';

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
    displayName: hub.settings.HUB_NAME,
    type: A2A_CARD,
    url: `${hub.settings.HUB_PUBLIC_URL}/.well-known/agent-card.json`,
    description: 'Picks an agent for a request, hires it, and holds the payment until it delivers.',
    representativeQueries: ['hire an agent for this job', 'find the cheapest agent that can do this task'],
  };
}

/** The agents from one document up to, and without, another. */
const Stretch = z.tuple([z.int32().min(0), z.int32().min(0)]);
const EVERYTHING: z.infer<typeof Stretch> = [0, 2 ** 31 - 1];

const LISTED = `FROM search_tags WHERE shelf = '${PUBLIC_SHELF}' AND tag = '${EVERY_AGENT}' AND document_id < $2`;

const selectStretch = prepared<{ agentIds: string[]; starts: number[] }>(
  'catalog_stretch',
  `WITH RECURSIVE starts(id) AS (
     SELECT $1::integer UNION ALL
     SELECT (SELECT document_id ${LISTED} AND document_id >= id ORDER BY 1 OFFSET ${AGENTS_PER_MANIFEST} LIMIT 1)
     FROM starts WHERE id IS NOT NULL)
   SELECT ARRAY(SELECT id FROM starts WHERE id > $1 ORDER BY id) AS starts,
     ARRAY(SELECT (SELECT agent_id FROM search_documents WHERE id = document_id) ${LISTED} AND document_id >= $1
           ORDER BY document_id LIMIT ${AGENTS_PER_MANIFEST}) AS "agentIds"`,
);

function nestedEntry(hub: Hub, from: number, until: number): CatalogEntry {
  return {
    identifier: urn(hub, 'catalog', `${from}-${until}`),
    displayName: 'More agents',
    type: 'application/ai-catalog+json',
    url: `${hub.settings.HUB_PUBLIC_URL}${CATALOG_PATH}?cursor=${encodeCursor([from, until])}`,
  };
}

/**
 * The public, active agents as an Agentic Resource Discovery manifest. It holds the first of them and links to all the
 * rest side by side, since a crawler follows nested manifests only a few levels deep.
 */
export async function publicCatalog(hub: Hub, { cursor }: CatalogQuery): Promise<Catalog> {
  const { HUB_PUBLIC_CATALOG: isPublic, HUB_PUBLIC_URL: base } = hub.settings;
  if (!isPublic) throw new HubError('not_found', 'This hub publishes no catalogue. Sign in and search it instead.');
  const [from, until] = decodeCursor(cursor, Stretch) ?? EVERYTHING;
  await catchUpIndex(hub, BATCHES_PER_SEARCH);
  const [{ agentIds, starts } = { agentIds: [], starts: [] }] = await selectStretch(hub, from, until);
  const entries = [
    ...(cursor ? [] : [hubEntry(hub)]),
    ...(await agentViews(hub, null, agentIds)).map((agent) => agentEntry(hub, agent)),
    ...starts.map((start, index) => nestedEntry(hub, start, starts[index + 1] ?? until)),
  ];
  return {
    specVersion: '1.0',
    host: { displayName: hub.settings.HUB_NAME, documentationUrl: `${base}/docs` },
    entries,
  };
}
