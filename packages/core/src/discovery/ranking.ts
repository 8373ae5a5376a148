import { LRUCache } from 'lru-cache';
import type { Actor } from '../platform/actor.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { sha256Hex } from '../platform/json.ts';
import { chargesPerUse, costOf } from '../pricing/charges.ts';
import { type Filter, listDocuments, type ListOrder, loadCandidates } from './candidates.ts';
import { tag } from './documents.ts';
import { catchUpIndex } from './indexer.ts';
import { type Fitting, GOOD_FIT, isFull, type Preference, rank, type Ranked } from './merit.ts';
import { audienceOf, shelvesFor } from './shelves.ts';
import { searchText } from './text-search.ts';

export interface Wanted {
  /** A normalised tag that the agent must have. */
  skill?: string;
  /** Beside a skill it only orders the agents. Alone, an agent must match it. */
  text?: string;
  prefer?: Preference;
  budget?: { micros: bigint; currency: string };
  exclude?: string[];
  /** Counts this call towards the share of new agents. For tasks that are really sent. */
  explore?: boolean;
  limit: number;
}

/** Of a skill that very many agents have, these are the ones considered. */
const SHORTLIST: Record<ListOrder, number> = { reputation: 100, price: 50, newest: 20 };
/** How old the load and the statistics of a shortlist can be. A change to a listing or a review drops it at once. */
const SHORTLIST_MS = 1000;
/** The fit, beside a skill, of an agent that has no word of the text. */
const FIT_OF_SKILL = 0.5;
const NEWCOMER = { everyNthTask: 20, untilTasks: 5, leastReputation: 2.4 };

const memory = perHub((hub) => {
  const shortlists = new LRUCache<string, Promise<Ranked[]>>({ max: 500, ttl: SHORTLIST_MS });
  hub.onClose(hub.bus.subscribe('listings', () => shortlists.clear()));
  return { shortlists, turns: new LRUCache<string, number>({ max: 10_000 }) };
});

async function withSkill(hub: Hub, filter: Filter): Promise<Fitting[]> {
  const list = (order: ListOrder): ReturnType<typeof listDocuments> =>
    listDocuments(hub, filter, { order, limit: SHORTLIST[order] });
  const best = await list('reputation');
  const others = best.length < SHORTLIST.reputation ? [] : [...(await list('price')), ...(await list('newest'))];
  const ids = new Set([...best, ...others].map(([, id]) => id));
  return (await loadCandidates(hub, filter, [...ids])).map((candidate) => ({ ...candidate, fit: 1 }));
}

async function fittingAgents(hub: Hub, viewer: Actor, { skill, text, budget }: Wanted): Promise<Fitting[]> {
  await catchUpIndex(hub);
  const filter: Filter = {
    shelves: await shelvesFor(hub, viewer),
    tags: skill ? [tag('skill', skill)] : [],
    priceLimit: budget && { currency: budget.currency },
  };
  if (!text) return withSkill(hub, filter);
  const { matches } = await searchText(hub, filter, text);
  if (!skill) return matches;
  const unmatchedFit = matches.length > 0 ? FIT_OF_SKILL : 1;
  const agents = new Map((await withSkill(hub, filter)).map((agent) => [agent.id, { ...agent, fit: unmatchedFit }]));
  for (const match of matches) agents.set(match.id, { ...match, fit: FIT_OF_SKILL + (1 - FIT_OF_SKILL) * match.fit });
  return [...agents.values()];
}

function shortlist(hub: Hub, viewer: Actor, wanted: Wanted): Promise<Ranked[]> {
  const { shortlists } = memory(hub);
  const { skill, text, budget, prefer = 'best' } = wanted;
  const key = JSON.stringify([audienceOf(viewer), skill, text && sha256Hex(text), budget?.currency, prefer]);
  const known = shortlists.get(key);
  if (known) return known;
  const ranked = fittingAgents(hub, viewer, wanted).then((agents) => rank(agents, prefer));
  const drop = (): void => void shortlists.delete(key);
  shortlists.set(key, ranked);
  ranked.then((agents) => agents.length === 0 && drop(), drop);
  return ranked;
}

/** Every twentieth task of a skill goes to one of its new agents, which take turns. */
function newcomerFor(hub: Hub, skill: string, agents: Ranked[]): Ranked | undefined {
  const { turns } = memory(hub);
  const turn = (turns.get(skill) ?? 0) + 1;
  turns.set(skill, turn);
  if (turn % NEWCOMER.everyNthTask !== 0) return undefined;
  const newcomers = agents.filter(
    ({ completedTasks, reputation, fit }) =>
      completedTasks < NEWCOMER.untilTasks && reputation >= NEWCOMER.leastReputation && fit >= GOOD_FIT,
  );
  return newcomers[(turn / NEWCOMER.everyNthTask - 1) % newcomers.length];
}

/**
 * The active agents that the viewer may see, best first. With a budget, only free ones and those in its currency whose
 * price can fit. Agents that are full, or whose typical task costs more than the budget, come last.
 */
export async function rankAgents(
  hub: Hub,
  viewer: Actor,
  wanted: Wanted,
): Promise<Pick<Ranked, 'agentId' | 'score' | 'fit'>[]> {
  const { budget, exclude = [], prefer = 'best' } = wanted;
  const [ready, lastResort]: [Ranked[], Ranked[]] = [[], []];
  for (const agent of await shortlist(hub, viewer, wanted)) {
    const limitMicros = chargesPerUse(agent.pricing) ? budget?.micros : undefined;
    const within = (cost: string): boolean => limitMicros === undefined || costOf(cost) <= limitMicros;
    if (exclude.includes(agent.agentId) || !within(agent.pricing.rate)) continue;
    (isFull(agent) || !within(agent.price) ? lastResort : ready).push(agent);
  }
  const newcomer = wanted.explore && prefer === 'best' ? newcomerFor(hub, wanted.skill ?? '', ready) : undefined;
  return [...new Set([...(newcomer ? [newcomer] : []), ...ready, ...lastResort])]
    .slice(0, wanted.limit)
    .map(({ agentId, score, fit }) => ({ agentId, score, fit }));
}
