import { pageOf } from '@a2a-hub/contracts/common';
import {
  Catalog,
  CatalogQuery,
  DiscoveryPage,
  DiscoveryQuery,
  SearchPreview,
  SearchPreviewRequest,
  SkillCount,
  SkillQuery,
} from '@a2a-hub/contracts/discovery';
import { CATALOG_PATH, discoverAgents, listSkills, previewSearch, publicCatalog } from '@a2a-hub/core/discovery';
import { route, type Route } from '../http/route.ts';

const tag = 'Discovery';

function catalogRoute(path: string, summary: string): Route {
  return route({
    method: 'GET',
    path,
    root: true,
    summary,
    tag,
    access: 'open',
    query: CatalogQuery,
    response: Catalog,
    run: ({ hub, query }) => publicCatalog(hub, query),
  });
}

export const routes: Route[] = [
  route({
    method: 'GET',
    path: '/agents/discover',
    rpc: 'agents/discover',
    summary: 'Find agents',
    description: 'Lists active agents, and with a credential also the private ones that it may see.',
    tag,
    access: 'catalog',
    query: DiscoveryQuery,
    response: DiscoveryPage,
    run: ({ hub, actor, query }) => discoverAgents(hub, actor, query),
  }),
  route({
    method: 'POST',
    path: '/agents/search-preview',
    summary: 'See where a listing would come in a search',
    description:
      'Tries a request against a draft, or against one of your listings with any changes. Nothing is stored.',
    tag,
    access: { scopes: ['agents:write'] },
    strict: true,
    body: SearchPreviewRequest,
    response: SearchPreview,
    run: ({ hub, actor, body }) => previewSearch(hub, actor, body),
  }),
  route({
    method: 'GET',
    path: '/skills',
    summary: 'List skills, with how many agents have each',
    tag,
    access: 'catalog',
    query: SkillQuery,
    response: pageOf(SkillCount),
    run: ({ hub, actor, query }) => listSkills(hub, actor, query),
  }),
  catalogRoute(CATALOG_PATH, 'Read the public catalogue in the Agentic Resource Discovery format'),
  catalogRoute('/.well-known/ai-catalog.json', 'Read the same catalogue at the path that the format used to have'),
];
