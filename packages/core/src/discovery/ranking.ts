import { leastCostMicros } from '@a2a-hub/contracts/prices';
import { NEW_UNTIL_TASKS } from '@a2a-hub/contracts/reviews';
import { LRUCache } from 'lru-cache';
import type { Actor } from '../platform/actor.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { sha256Hex } from '../platform/json.ts';
import { chargesPerUse, costOf } from '../pricing/index.ts';
import type { Standards } from '../tasks/index.ts';
import { type Filter, listDocuments, type ListOrder, loadCandidates } from './candidates.ts';
import { CONFIDENT } from './confidence.ts';
import { BY_ID_ONLY, tag, VERIFIED } from './documents.ts';
import { BATCHES_PER_SEARCH, catchUpIndex } from './indexer.ts';
import { beginOffer, type Load, loadReader } from './load.ts';
import { type Fitting, GOOD_FIT, isFull, type Preference, rank, type Ranked } from './merit.ts';
import { audienceOf, partyOf, shelvesFor } from './shelves.ts';
import { searchText } from './text-search.ts';

export interface Wanted {
  /** A normalised tag that the agent must have. */
  skill?: string;
  /** What the agent must match when there is no skill. */
  text?: string;
  prefer?: Preference;
  budget?: { micros: bigint; currency: string };
  standards?: Standards | undefined;
  /** With a budget, agents priced by offer are left out unless this is set. */
  acceptOffers?: boolean;
  exclude?: string[];
  /** For a task that is really sent. It counts towards the share of new agents, and as load while it is offered. */
  explore?: boolean;
  limit: number;
}

interface Shortlist {
  agents: Fitting[];
  /** Those that match a text, but not well enough to be hired for it. */
  doubtful: Fitting[];
  readLoad: () => Promise<Load>;
}

/** Of a skill that very many agents have, these are the ones considered. */
const SHORTLIST: Record<ListOrder, number> = { reputation: 100, price: 50, newest: 20 };
/** How old the statistics of a shortlist can be. A change to a listing or a review drops it at once. */
const SHORTLIST_MS = 1000;
const NEWCOMER = { everyNthTask: 20, untilTasks: NEW_UNTIL_TASKS, leastReputation: 2.4 };

const memory = perHub((hub) => {
  const shortlists = new LRUCache<string, Promise<Shortlist>>({ max: 500, ttl: SHORTLIST_MS });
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

async function makeShortlist(
  hub: Hub,
  viewer: Actor,
  { skill, text = '', budget, standards }: Wanted,
): Promise<Shortlist> {
  await catchUpIndex(hub, BATCHES_PER_SEARCH);
  const filter: Filter = {
    shelves: await shelvesFor(hub, viewer),
    tags: [...(skill ? [tag('skill', skill)] : []), ...(standards?.verified_only ? [VERIFIED] : [])],
    unwantedTags: [BY_ID_ONLY],
    minReputation: standards?.min_reputation,
    priceLimit: budget && { currency: budget.currency },
  };
  const found = skill
    ? await withSkill(hub, filter)
    : (await searchText(hub, filter, { text, party: partyOf(viewer) })).matches;
  const isSure = ({ confidence = 1 }: Fitting): boolean => confidence >= CONFIDENT;
  const agents = found.filter(isSure);
  return { agents, doubtful: found.filter((agent) => !isSure(agent)), readLoad: loadReader(hub, agents) };
}

function shortlist(hub: Hub, viewer: Actor, wanted: Wanted): Promise<Shortlist> {
  const { shortlists } = memory(hub);
  const { skill, text, budget, standards } = wanted;
  const key = JSON.stringify([audienceOf(viewer), skill, text && sha256Hex(text), budget?.currency, standards]);
  const known = shortlists.get(key);
  if (known) return known;
  const made = makeShortlist(hub, viewer, wanted);
  const drop = (): void => void shortlists.delete(key);
  shortlists.set(key, made);
  made.then(({ agents, doubtful }) => agents.length + doubtful.length === 0 && drop(), drop);
  return made;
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

/** Ranks at the first step and counts its offer in the same breath, so that the next send already sees that load. */
function* inTurn(hub: Hub, agents: Fitting[], load: Load | undefined, wanted: Wanted): Generator<Ranked> {
  const { budget, exclude = [], prefer = 'best', explore } = wanted;
  const loaded = load ? agents.map((agent) => ({ ...agent, openTasks: load(agent.agentId) })) : agents;
  const [ready, lastResort]: [Ranked[], Ranked[]] = [[], []];
  for (const agent of rank(loaded, prefer, budget?.currency ?? hub.settings.HUB_CURRENCY)) {
    const limitMicros = chargesPerUse(agent.pricing) ? budget?.micros : undefined;
    const within = (micros: bigint): boolean => limitMicros === undefined || micros <= limitMicros;
    const { model, free_tasks: hasTrials } = agent.pricing;
    if (exclude.includes(agent.agentId) || (model === 'offer' && budget && !wanted.acceptOffers)) continue;
    if (!hasTrials && !within(leastCostMicros(agent.pricing))) continue;
    (isFull(agent) || !within(costOf(agent.price)) ? lastResort : ready).push(agent);
  }
  // A task had better wait for an agent that fits than go to an idle one that does not.
  const fitting = (agent: Ranked): boolean => agent.fit >= GOOD_FIT;
  const all = [...ready, ...lastResort];
  const newcomer = explore && prefer === 'best' ? newcomerFor(hub, wanted.skill ?? '', ready) : undefined;
  for (const agent of [...new Set([...(newcomer ? [newcomer] : []), ...all.filter(fitting), ...all])].slice(
    0,
    wanted.limit,
  )) {
    const endOffer = explore ? beginOffer(hub, agent.agentId) : undefined;
    try {
      yield agent;
    } finally {
      endOffer?.();
    }
  }
}

/**
 * The active agents that the hub may choose for the viewer, best first. With a budget, only free ones and those in its
 * currency whose price can fit. For a text, only those that the hub is confident of.
 * Agents that are full, or whose typical task costs more than the budget, come after others that fit.
 */
export async function rankAgents(hub: Hub, viewer: Actor, wanted: Wanted): Promise<Iterable<Ranked>> {
  const { agents, readLoad } = await shortlist(hub, viewer, wanted);
  return inTurn(hub, agents, agents.length > 1 ? await readLoad() : undefined, wanted);
}

/** The agents that fit a text best, however well, and whether the hub is confident of any. */
export async function nearestAgents(
  hub: Hub,
  viewer: Actor,
  wanted: Wanted,
): Promise<{ nearest: Fitting[]; sure: boolean }> {
  const { agents, doubtful } = await shortlist(hub, viewer, wanted);
  const allowed = ({ agentId }: Fitting): boolean => !wanted.exclude?.includes(agentId);
  return { nearest: [...agents, ...doubtful].filter(allowed).slice(0, wanted.limit), sure: agents.some(allowed) };
}
