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

async function usageOf(hub: Hub, shelves: string[], terms: string[]): Promise<[string, Usage][]> {
  return terms.length > 0 ? (await selectUsage(hub, shelves, terms)).map((usage) => [usage.term, usage]) : [];
}

/** A term tells more when few listings have it (BM25's idf), and when those that have it dwell on it. */
function information({ agents, weight }: Usage, allAgents: number): number {
  const rarity = Math.log(1 + (Math.max(allAgents - agents, 0) + 0.5) / (agents + 0.5));
  return (rarity * (weight / FULL_WEIGHT + USUAL.agents * USUAL.weight)) / (agents + USUAL.agents);
}

/** How much each of these terms tells on these shelves. */
export async function informationOf(hub: Hub, shelves: string[], terms: string[]): Promise<Map<string, number>> {
  const usages = await selectUsage(hub, shelves, [EVERY_AGENT, ...terms]);
  const allAgents = usages.find(({ term }) => term === EVERY_AGENT)?.agents ?? 0;
  return new Map(usages.map((usage) => [usage.term, information(usage, allAgents)]));
}

/** All the readings of a text that the shelves have, the strongest first. */
export async function readQuery(hub: Hub, shelves: string[], text: string): Promise<Reading[]> {
  const words = queryWords(text);
  const stems = words.filter(({ kind, term }) => kind === 'word' && term.length >= FORM.letters && !/\d/.test(term));
  const neighbours = await selectNeighbours(
    hub,
    shelves,
    stems.map(({ term }) => term),
  );
  const forms = neighbours.filter(({ term, neighbour }) => sharedShare(term, neighbour) >= FORM.share);
  const usages = new Map(
    await usageOf(hub, shelves, [
      EVERY_AGENT,
      ...words.map(({ term }) => term),
      ...forms.map((form) => form.neighbour),
    ]),
  );
  const unknown = words.filter((word) => !usages.has(word.term) && RESPELLABLE.test(word.text));
  const guesses = new Map(unknown.slice(0, MAX_RESPELLED_WORDS).map((word) => [word, respellings(word.text)]));
  for (const [term, usage] of await usageOf(hub, shelves, [...guesses.values()].flat())) usages.set(term, usage);

  const allAgents = usages.get(EVERY_AGENT)?.agents ?? 0;
  const lone = loneCharacters(text);
  const readings = words.flatMap((word): Reading[] => {
    const own = usages.get(word.term);
    // A rare form of a common word must not outweigh the word itself.
    const ceiling = own ? information(own, allAgents) : Infinity;
    const reading = (term: string, how: Reading['how'], likeness: number, weak: boolean): Reading[] => {
      const usage = usages.get(term);
      if (!usage) return [];
      const weight = word.emphasis * likeness * Math.min(information(usage, allAgents), ceiling);
      return [{ query: word.text, term, how, weight, weak }];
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

/** Scores documents, where 0 is no match. A word counts by its two best readings, so listing all its forms gains little. */
export function scorer(readings: Reading[]): (terms: Terms) => number {
  const byTerm = new Map<string, Reading[]>();
  for (const reading of readings) byTerm.set(reading.term, [...(byTerm.get(reading.term) ?? []), reading]);
  return (terms) => {
    const bestTwo = new Map<string, [number, number]>();
    let matches = false;
    for (const [term, weight] of terms) {
      for (const reading of byTerm.get(term) ?? []) {
        const [first, second] = bestTwo.get(reading.query) ?? [0, 0];
        const score = reading.weight * weight;
        bestTwo.set(reading.query, score > first ? [score, first] : [first, Math.max(score, second)]);
        matches ||= !reading.weak;
      }
    }
    return matches ? [...bestTwo.values()].reduce((sum, [first, second]) => sum + first + second, 0) : 0;
  };
}
