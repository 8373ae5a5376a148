import type { Match } from '@a2a-hub/contracts/discovery';
import { prepared } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { EVERY_AGENT, FULL_WEIGHT, type Terms } from './documents.ts';
import { loneCharacters, respellings, type Word, wordsOf } from './words.ts';

/** One way in which a word of the query can be found in the index. */
export interface Reading {
  query: string;
  term: string;
  how: Match['words'][number]['how'];
  weight: number;
  /** What `weight` would be if no other listing had the term, and how rare the term is, from 0 to 1. */
  evidence: { weight: number; rarity: number };
  /** A weak reading adds to the fit of an agent that matches, but makes no agent match. */
  weak: boolean;
}

const MAX_WORDS = 200;
const MAX_RESPELLED_WORDS = 6;
const RESPELLABLE = /^[a-z]{4,20}$/;
/** Terms are forms of one word when they begin alike: for this many letters, and this share of the longer one. */
const FORM = { letters: 4, share: 0.5, surelyShare: 0.75, neighbours: 5, weight: 0.75 };
const TYPO = { corrections: 3, weight: 0.7 };
const CHARACTER_WEIGHT = 0.4;
/** People name the job first and add detail after, so the word at this position counts half. */
const HALF_WEIGHT_POSITION = 50;
/** Stands in for the mean weight of a term that few listings have. */
const USUAL = { agents: 3, weight: 0.4 };

/** A small catalogue cannot show how rare a word is, so evidence counts it as having this many listings. */
const LEAST_AGENTS = 100;
/** A word that a listing dwells on names its trade, and tells much even when the trade is a common one. */
const TRADE = { weight: 550, rarity: 0.7 };
/** How many words each term stands for, and the length of request at which evidence is not scaled. */
const LENGTH = { word: 1, pair: 0.5, character: 0, usual: 10, added: 2 };

/** The shelves that a search reads, as they would be with one listing added and another taken away. */
export interface Vocabulary {
  shelves: string[];
  added?: Terms;
  removed?: Terms;
}

interface Usage {
  term: string;
  agents: number;
  weight: number;
}

const selectUsage = prepared<Usage>(
  'search_term_usage',
  `SELECT c.key AS term, sum(c.agents)::integer AS agents, sum(c.weight)::float8 AS weight
   FROM unnest($1::text[]) s, LATERAL (SELECT * FROM search_counts WHERE shelf = s AND key = ANY ($2) OFFSET 0) c
   GROUP BY c.key`,
);

/** In sorted order, the terms that share the most first letters with a term are the ones next to it. */
const selectNeighbours = prepared<{ term: string; neighbour: string }>(
  'search_term_neighbours',
  `SELECT DISTINCT term, near.key AS neighbour FROM unnest($1::text[]) s, unnest($2::text[]) term, LATERAL (
     (SELECT key FROM search_counts WHERE shelf = s AND key > term ORDER BY key LIMIT ${FORM.neighbours})
     UNION ALL
     (SELECT key FROM search_counts WHERE shelf = s AND key < term ORDER BY key DESC LIMIT ${FORM.neighbours})) near
   WHERE left(near.key, ${FORM.letters}) = left(term, ${FORM.letters})`,
);

interface QueryWord extends Word {
  emphasis: number;
}

/** Each term once. Fillers are kept only when there is nothing else. */
function queryWords(text: string): QueryWord[] {
  const all = wordsOf(text);
  const telling = all.filter((word) => !word.filler);
  const seen = new Map<string, { word: Word; position: number; times: number }>();
  for (const [position, word] of (telling.length > 0 ? telling : all).entries()) {
    const earlier = seen.get(word.term);
    if (earlier) earlier.times++;
    else if (seen.size < MAX_WORDS) seen.set(word.term, { word, position, times: 1 });
  }
  return [...seen.values()].map(({ word, position, times }) => ({
    ...word,
    emphasis:
      (Math.sqrt(times) * (word.kind === 'character' ? CHARACTER_WEIGHT : 1)) / (1 + position / HALF_WEIGHT_POSITION),
  }));
}

function sharedShare(a: string, b: string): number {
  let shared = 0;
  while (shared < a.length && a[shared] === b[shared]) shared++;
  return shared / Math.max(a.length, b.length);
}

async function usageOf(
  hub: Hub,
  { shelves, added, removed }: Vocabulary,
  terms: string[],
): Promise<Map<string, Usage>> {
  const stored = terms.length > 0 ? await selectUsage(hub, shelves, terms) : [];
  const usages = new Map(stored.map((usage) => [usage.term, usage]));
  for (const [listing, sign] of [
    [added, 1],
    [removed, -1],
  ] as const) {
    if (!listing) continue;
    const wanted = new Set(terms);
    for (const [term, weight] of [[EVERY_AGENT, 0] as const, ...listing].filter(([term]) => wanted.has(term))) {
      const before = usages.get(term) ?? { agents: 0, weight: 0 };
      usages.set(term, { term, agents: before.agents + sign, weight: before.weight + sign * weight });
      if (before.agents + sign <= 0) usages.delete(term);
    }
  }
  return usages;
}

/** BM25's idf. */
function rarity(agents: number, allAgents: number): number {
  return Math.log(1 + (Math.max(allAgents - agents, 0) + 0.5) / (agents + 0.5));
}

function meanWeight({ agents, weight }: Usage): number {
  return (weight / FULL_WEIGHT + USUAL.agents * USUAL.weight) / (agents + USUAL.agents);
}

/** A term tells more when few listings have it, and when those that have it dwell on it. */
function information(usage: Usage, allAgents: number): number {
  return rarity(usage.agents, allAgents) * meanWeight(usage);
}

/** How much each of these terms tells on these shelves. */
export async function informationOf(hub: Hub, vocabulary: Vocabulary, terms: string[]): Promise<Map<string, number>> {
  const usages = await usageOf(hub, vocabulary, [EVERY_AGENT, ...terms]);
  const allAgents = usages.get(EVERY_AGENT)?.agents ?? 0;
  return new Map([...usages].map(([term, usage]) => [term, information(usage, allAgents)]));
}

async function neighboursOf(
  hub: Hub,
  { shelves, added = [] }: Vocabulary,
  terms: string[],
): Promise<{ term: string; neighbour: string }[]> {
  const stored = await selectNeighbours(hub, shelves, terms);
  const fresh = terms.flatMap((term) =>
    added
      .filter(([other]) => other !== term && other.startsWith(term.slice(0, FORM.letters)))
      .slice(0, 2 * FORM.neighbours)
      .map(([neighbour]) => ({ term, neighbour })),
  );
  return [...new Map([...stored, ...fresh].map((pair) => [`${pair.term} ${pair.neighbour}`, pair])).values()];
}

/** All the readings of a text that the shelves have, the strongest first. */
export async function readQuery(hub: Hub, vocabulary: Vocabulary, text: string): Promise<Reading[]> {
  const words = queryWords(text);
  const stems = words.filter(({ kind, term }) => kind === 'word' && term.length >= FORM.letters && !/\d/.test(term));
  const neighbours = await neighboursOf(
    hub,
    vocabulary,
    stems.map(({ term }) => term),
  );
  const forms = neighbours.filter(({ term, neighbour }) => sharedShare(term, neighbour) >= FORM.share);
  const usages = await usageOf(hub, vocabulary, [
    EVERY_AGENT,
    ...words.map(({ term }) => term),
    ...forms.map((form) => form.neighbour),
  ]);
  const unknown = words.filter((word) => !usages.has(word.term) && RESPELLABLE.test(word.text));
  const guesses = new Map(unknown.slice(0, MAX_RESPELLED_WORDS).map((word) => [word, respellings(word.text)]));
  for (const [term, usage] of await usageOf(hub, vocabulary, [...guesses.values()].flat())) usages.set(term, usage);

  const allAgents = usages.get(EVERY_AGENT)?.agents ?? 0;
  const counted = Math.max(allAgents, LEAST_AGENTS);
  // A long request meets some listing's words by chance.
  const length = words.reduce((sum, { kind }) => sum + LENGTH[kind], LENGTH.added);
  const brevity = Math.sqrt((LENGTH.usual + LENGTH.added) / length);
  const lone = loneCharacters(text);
  const readings = words.flatMap((word): Reading[] => {
    const own = usages.get(word.term);
    // A rare form of a common word must not outweigh the word itself.
    const ceiling = own ? information(own, allAgents) : Infinity;
    const reading = (term: string, how: Reading['how'], likeness: number, weak: boolean): Reading[] => {
      const usage = usages.get(term);
      if (!usage) return [];
      const weight = word.emphasis * likeness * Math.min(information(usage, allAgents), ceiling);
      const evidence = {
        weight: brevity * word.emphasis * likeness * meanWeight(usage),
        rarity: rarity(Math.max(usage.agents, own?.agents ?? 0), counted) / rarity(1, counted),
      };
      return [{ query: word.text, term, how, weight, evidence, weak }];
    };
    const corrections = (guesses.get(word) ?? [])
      .flatMap((term) => usages.get(term) ?? [])
      .sort((a, b) => b.agents - a.agents)
      .slice(0, TYPO.corrections);
    // In a long request, a word that no listing has is more often right than mistyped.
    const doubt = Math.min(1, 3 / words.length);
    return [
      ...reading(word.term, 'exact', 1, word.kind === 'character' && !lone.has(word.text)),
      ...corrections.flatMap(({ term }) => reading(term, 'typo', TYPO.weight * doubt, false)),
      ...forms
        .filter(({ term, neighbour }) => term === word.term && !corrections.some((typo) => typo.term === neighbour))
        .flatMap(({ neighbour }) => {
          const share = sharedShare(word.term, neighbour);
          const sure = share >= FORM.surelyShare || neighbour.startsWith(word.text);
          return reading(neighbour, 'form', FORM.weight * share, !sure);
        }),
    ];
  });
  return readings.sort((a, b) => b.weight - a.weight || Number(a.term > b.term) - Number(a.term < b.term));
}

export interface WordScore {
  /** Orders the documents of one search. 0 is no match. */
  score: number;
  /** For each word of the request that the document has. */
  evidence: Map<string, number>;
}

/** Scores documents. A word counts by its two best readings, so listing all its forms gains little. */
export function scorer(readings: Reading[]): (terms: Terms) => WordScore {
  const byTerm = new Map<string, Reading[]>();
  for (const reading of readings) byTerm.set(reading.term, [...(byTerm.get(reading.term) ?? []), reading]);
  return (terms) => {
    const bestTwo = new Map<string, [number, number]>();
    const evidence = new Map<string, number>();
    for (const [term, weight] of terms) {
      for (const reading of byTerm.get(term) ?? []) {
        const [first, second] = bestTwo.get(reading.query) ?? [0, 0];
        const score = reading.weight * weight;
        bestTwo.set(reading.query, score > first ? [score, first] : [first, Math.max(score, second)]);
        if (reading.weak) continue;
        const rare = Math.max(reading.evidence.rarity, weight >= TRADE.weight ? TRADE.rarity : 0);
        const told = (reading.evidence.weight * rare * weight) / FULL_WEIGHT;
        evidence.set(reading.query, Math.max(evidence.get(reading.query) ?? 0, told));
      }
    }
    const score = [...bestTwo.values()].reduce((sum, [first, second]) => sum + first + second, 0);
    return { score: evidence.size > 0 ? score : 0, evidence };
  };
}
