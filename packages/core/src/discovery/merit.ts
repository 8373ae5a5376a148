import { formatDecimal, formatReputation, RATE_DECIMALS, ratePicos } from '@a2a-hub/contracts/decimal';
import type { PREFERENCES } from '@a2a-hub/contracts/tasks';
import type { Candidate } from './candidates.ts';

export type Preference = (typeof PREFERENCES)[number];

export interface Fitting extends Candidate {
  /** From 0 to 1. Without a text, every agent that has the skill fits fully. */
  fit: number;
  /** With a text: how sure the hub is that the agent does what it asks, from 0 to 1. */
  confidence?: number;
  similarity?: number;
  closestPassage?: number;
}

export interface Ranked extends Fitting {
  score: number;
}

const SHARES = { reputation: 0.7, price: 0.15, speed: 0.05, idleness: 0.1 };
/** The score is the fit times a factor from this to 1, so merit cannot lift a poor fit over a good one. */
const LEAST_FACTOR = 0.4;
/** A preference, and the share for new agents, choose among those that fit at least this well. */
export const GOOD_FIT = 0.6;
/** An agent without `max_concurrency` counts as half busy at this many open tasks. */
const HALF_BUSY_TASKS = 20;
/** Differences well below this are noise from the network and the queue. */
const QUICK_MS = 500;
/** An agent priced by offer counts as neither cheap nor dear. */
const AS_USUAL = 0.5;

function median(values: number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) / 2)];
}

/** 1 at zero, a half at the usual value, and towards 0 beyond it. */
function lowness(value: number, usual: number): number {
  return value === 0 ? 1 : usual / (usual + value);
}

function idleness({ openTasks, maxConcurrency }: Candidate): number {
  return maxConcurrency ? 1 - openTasks / maxConcurrency : lowness(openTasks, HALF_BUSY_TASKS);
}

export function isFull({ openTasks, maxConcurrency }: Candidate): boolean {
  return maxConcurrency !== null && openTasks >= maxConcurrency;
}

function hasPrice({ pricing }: Candidate): boolean {
  return pricing.model !== 'offer';
}

/** Prices are only ever compared with others in their own currency. */
function usualPrices(agents: Candidate[]): Map<string, number | undefined> {
  const paid = agents.filter((agent) => hasPrice(agent) && Number(agent.price) > 0);
  const currencies = new Set(paid.map(({ pricing }) => pricing.currency));
  const pricesIn = (currency: string): number[] =>
    paid.filter(({ pricing }) => pricing.currency === currency).map(({ price }) => Number(price));
  return new Map([...currencies].map((currency) => [currency, median(pricesIn(currency))]));
}

/** Nothing is converted, so free agents come first, then the home currency, then each other currency by itself. */
export function cheapestFirst(homeCurrency: string | undefined): (a: Candidate, b: Candidate) => number {
  const groupOf = ({ price, pricing: { currency } }: Candidate): string =>
    Number(price) === 0 || currency === homeCurrency ? '' : currency;
  return (a, b) => groupOf(a).localeCompare(groupOf(b), 'en') || Number(a.price) - Number(b.price);
}

/** The one ranking, which discovery, automatic matching and failover share. Best first. */
export function rank(agents: Fitting[], prefer: Preference, homeCurrency?: string): Ranked[] {
  const prices = usualPrices(agents);
  const usualLatencyMs = median(agents.flatMap(({ latencyMs }) => latencyMs ?? [])) ?? 0;
  const ranked = agents.map((agent) => {
    const merit =
      (SHARES.reputation * agent.reputation) / 5 +
      SHARES.price *
        (hasPrice(agent) ? lowness(Number(agent.price), prices.get(agent.pricing.currency) ?? 0) : AS_USUAL) +
      SHARES.speed * lowness(QUICK_MS + (agent.latencyMs ?? usualLatencyMs), QUICK_MS + usualLatencyMs) +
      SHARES.idleness * idleness(agent);
    return { ...agent, score: agent.fit * (LEAST_FACTOR + (1 - LEAST_FACTOR) * merit) };
  });
  ranked.sort((a, b) => b.score - a.score || a.id - b.id);
  if (prefer === 'best') return ranked;

  // An agent with no record yet comes just after the usual one.
  const wait = (agent: Ranked): number => (QUICK_MS + (agent.latencyMs ?? usualLatencyMs + 1)) * (2 - idleness(agent));
  const good = ranked.filter(({ fit }) => fit >= GOOD_FIT);
  good.sort(prefer === 'cheap' ? cheapestFirst(homeCurrency) : (a, b) => wait(a) - wait(b));
  return [...good, ...ranked.filter(({ fit }) => fit < GOOD_FIT)];
}

/** In what an agent is behind the one that was chosen, as a sentence. */
export function shortfall(agent: Fitting, chosen: Fitting): string {
  const { reputation, price, pricing, latencyMs, openTasks } = agent;
  const comparable = pricing.currency === chosen.pricing.currency || Number(chosen.price) === 0;
  const costOf = ({ price }: Fitting): string => formatDecimal(ratePicos(price), RATE_DECIMALS);
  const faults = [
    agent.fit < chosen.fit && 'fits the request less well',
    reputation < chosen.reputation &&
      `has a lower reputation (${formatReputation(reputation, 2)} against ${formatReputation(chosen.reputation, 2)})`,
    !hasPrice(agent) && hasPrice(chosen) && 'has no price until it makes an offer',
    comparable &&
      hasPrice(agent) &&
      Number(price) > Number(chosen.price) &&
      `costs more (${costOf(agent)} against ${costOf(chosen)} ${pricing.currency} for a typical task)`,
    chosen.latencyMs !== null && latencyMs === null && 'has no record of its speed yet',
    chosen.latencyMs !== null &&
      latencyMs !== null &&
      latencyMs > chosen.latencyMs &&
      `is slower (${latencyMs} against ${chosen.latencyMs} ms)`,
    idleness(agent) < idleness(chosen) && `is busier (${openTasks} open)`,
  ].filter((fault) => fault !== false);
  return faults.length > 0
    ? `It ${new Intl.ListFormat('en').format(faults)}.`
    : 'It is no better than the chosen agent.';
}
