import type { DiscoveryPage, DiscoveryQuery, FoundAgent } from '@a2a-hub/contracts/discovery';
import { agentViews, requireCatalog } from '../agents/index.ts';
import type { Actor } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { type Filter, listDocuments, loadCandidates, type Position } from './candidates.ts';
import { listByPrice, otherCurrencies } from './currencies.ts';
import { tag, type TagKind } from './documents.ts';
import { hitOf, matchOf } from './explain.ts';
import { BATCHES_PER_SEARCH, catchUpIndex } from './indexer.ts';
import { cheapestFirst, type Fitting, rank } from './merit.ts';
import { cursorTo, type Hit, openCursor, type Results, type Search } from './results.ts';
import { audienceOf, partyOf, shelvesFor } from './shelves.ts';
import { MAX_MATCHES, searchText } from './text-search.ts';

const FACET_VALUES = 30;

function filterOf(hub: Hub, shelves: string[], search: Search): Filter {
  const { skills = [], pricing_model: model, currency, max_price: amount, guarantee } = search;
  const tags = skills.map((skill) => tag('skill', skill));
  if (model) tags.push(tag('model', model));
  if (guarantee && guarantee !== 'false') tags.push(tag('guarantee', guarantee === 'true' ? 'any' : guarantee));
  if (currency && !amount) tags.push(tag('currency', currency));
  const priceLimit = amount ? { amount, currency: currency ?? hub.settings.HUB_CURRENCY } : undefined;
  return { shelves, tags, minReputation: search.min_reputation, priceLimit };
}

function facetsOf(agents: Fitting[]): DiscoveryPage['facets'] {
  const counts = new Map<string, number>();
  for (const key of agents.flatMap(({ tags }) => tags)) counts.set(key, (counts.get(key) ?? 0) + 1);
  const facet = (kind: TagKind): { value: string; count: number }[] =>
    [...counts]
      .filter(([key]) => key.startsWith(tag(kind, '')))
      .sort(([a, countA], [b, countB]) => countB - countA || (a < b ? -1 : 1))
      .slice(0, FACET_VALUES)
      .map(([key, count]) => ({ value: key.slice(tag(kind, '').length), count }));
  return { skills: facet('skill'), pricing_models: facet('model'), currencies: facet('currency') };
}

function hitsOf(hub: Hub, agents: Fitting[], { sort, prefer }: Search): Hit[] {
  const ranked = rank(agents, prefer, hub.settings.HUB_CURRENCY);
  if (sort === 'reputation') ranked.sort((a, b) => b.reputation - a.reputation);
  if (sort === 'price') ranked.sort(cheapestFirst(hub.settings.HUB_CURRENCY));
  return ranked.map(hitOf);
}

/** A list without text has no end, so it is ranked a stretch at a time. */
async function listStretch(
  hub: Hub,
  filter: Filter,
  search: Search,
  after?: Position,
): Promise<{ agents: Fitting[]; resume?: Position }> {
  const byPrice = search.sort === 'price' || (search.sort === 'relevance' && search.prefer === 'cheap');
  const listed = byPrice
    ? await listByPrice(hub, filter, MAX_MATCHES + 1, after)
    : await listDocuments(hub, filter, { order: 'reputation', limit: MAX_MATCHES + 1, after });
  const candidates = await loadCandidates(
    hub,
    filter,
    listed.slice(0, MAX_MATCHES).map(([, id]) => id),
  );
  return {
    agents: candidates.map((candidate) => ({ ...candidate, fit: 1 })),
    resume: listed.length > MAX_MATCHES ? listed[MAX_MATCHES - 1] : undefined,
  };
}

async function firstResults(
  hub: Hub,
  viewer: Actor | null,
  filter: Filter,
  search: Search,
): Promise<Omit<Results, 'audience'>> {
  const { shelves, priceLimit } = filter;
  const leftOut = priceLimit && { currencies_left_out: await otherCurrencies(hub, shelves, priceLimit.currency) };
  const resultsOf = (
    agents: Fitting[],
    exhaustive: boolean,
    semantic: boolean,
  ): Pick<Results, 'search' | 'hits' | 'summary'> => ({
    search,
    hits: hitsOf(hub, agents, search),
    summary: { total: agents.length, facets: facetsOf(agents), ...leftOut, exhaustive, semantic },
  });
  if (search.q) {
    const { matches, readings, exhaustive, semantic } = await searchText(hub, filter, {
      text: search.q,
      party: partyOf(viewer),
    });
    return { ...resultsOf(matches, exhaustive, semantic), readings };
  }
  const { agents, resume } = await listStretch(hub, filter, search);
  return { ...resultsOf(agents, !resume, false), readings: [], resume };
}

/** The hits that are left, and the next stretch without the agents that have slipped into it from the one before. */
async function extended(hub: Hub, shelves: string[], results: Results, offset: number): Promise<Results> {
  const { search, hits } = results;
  const { agents, resume } = await listStretch(hub, filterOf(hub, shelves, search), search, results.resume);
  const earlier = new Set(hits.map(([id]) => id));
  const fresh = agents.filter(({ id }) => !earlier.has(id));
  return { ...results, hits: [...hits.slice(offset), ...hitsOf(hub, fresh, search)], resume };
}

/** Leaves out an agent that has left the viewer's shelves since the search began. */
async function foundAgents(
  hub: Hub,
  viewer: Actor | null,
  shelves: string[],
  results: Results,
  hits: Hit[],
): Promise<FoundAgent[]> {
  const documents = await hub.db.searchDocument.findMany({
    where: { id: { in: hits.map(([id]) => id) }, shelves: { hasSome: shelves } },
    select: { id: true, agent_id: true },
  });
  const views = await agentViews(
    hub,
    viewer,
    documents.map((document) => document.agent_id),
  );
  return hits.flatMap((hit) => {
    const agentId = documents.find((document) => document.id === hit[0])?.agent_id;
    const agent = views.find((view) => view.agent_id === agentId);
    if (!agent) return [];
    return { ...agent, match: matchOf(hit, agent, results.readings, results.search.skills ?? []) };
  });
}

/** Finds active agents that the viewer may see. A cursor goes on with the search that it came from. */
export async function discoverAgents(hub: Hub, viewer: Actor | null, query: DiscoveryQuery): Promise<DiscoveryPage> {
  requireCatalog(hub, viewer);
  const { limit, cursor, ...search } = query;
  await catchUpIndex(hub, BATCHES_PER_SEARCH);
  const [audience, shelves] = [audienceOf(viewer), await shelvesFor(hub, viewer)];
  let { results, offset } = cursor
    ? await openCursor(hub, audience, cursor)
    : {
        results: { audience, ...(await firstResults(hub, viewer, filterOf(hub, shelves, search), search)) },
        offset: 0,
      };
  if (results.resume && offset + limit > results.hits.length) {
    [results, offset] = [await extended(hub, shelves, results, offset), 0];
  }
  const end = offset + limit;
  const [items, nextCursor] = await Promise.all([
    foundAgents(hub, viewer, shelves, results, results.hits.slice(offset, end)),
    end < results.hits.length || results.resume ? cursorTo(hub, results, end) : null,
  ]);
  return { items, next_cursor: nextCursor, ...results.summary };
}
