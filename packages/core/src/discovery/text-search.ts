import type { Hub } from '../platform/hub.ts';
import { type Filter, listDocuments, loadCandidates, loadTerms, narrows, strongestDocuments } from './candidates.ts';
import type { Terms } from './documents.ts';
import type { Fitting } from './merit.ts';
import { type Reading, readQuery, scorer } from './query.ts';
import { secondLook } from './second-look.ts';
import { similarDocuments } from './semantic.ts';

// These bound the work of a search, whatever the number of agents.
export const MAX_MATCHES = 500;
const MAX_READ_TERMS = 40;
const POSTINGS = { perSearch: 8000, leastPerTerm: 200, timesWithFilter: 4 };
/** When a filter leaves no more agents than this, each of them is scored. */
const FEW_AGENTS = 2000;

export interface TextMatches {
  matches: Fitting[];
  readings: Reading[];
  /** Whether no match was left out. */
  exhaustive: boolean;
  semantic: boolean;
}

async function likelyDocuments(
  hub: Hub,
  filter: Filter,
  readings: Reading[],
  few: number[] | undefined,
): Promise<{ documents: { id: number; terms: string }[]; exhaustive: boolean }> {
  if (readings.length === 0) return { documents: [], exhaustive: true };
  if (few) return { documents: await loadTerms(hub, filter, few, FEW_AGENTS), exhaustive: true };
  const read = readings.slice(0, MAX_READ_TERMS);
  const perTerm = Math.min(
    Math.max(Math.floor(POSTINGS.perSearch / read.length), POSTINGS.leastPerTerm),
    2 * MAX_MATCHES,
  );
  const depth = perTerm * (narrows(filter) ? POSTINGS.timesWithFilter : 1);
  const { ids, cut } = await strongestDocuments(hub, filter.shelves, read, depth);
  const documents = await loadTerms(hub, filter, ids, MAX_MATCHES + 1);
  return { documents, exhaustive: !cut && read.length === readings.length && documents.length <= MAX_MATCHES };
}

/** All the documents that pass the filter, when they are few. */
async function fewDocuments(hub: Hub, filter: Filter): Promise<number[] | undefined> {
  if (!narrows(filter)) return undefined;
  const order = filter.priceLimit?.amount && !filter.minReputation ? 'price' : 'reputation';
  const listed = await listDocuments(hub, filter, { order, limit: FEW_AGENTS + 1 });
  return listed.length <= FEW_AGENTS ? listed.map(([, id]) => id) : undefined;
}

/** Scales scores so that `floor` is 0 and the best is 1. */
function scaled(scores: Map<number, number>, floor: number): (id: number) => number {
  const best = Math.max(...scores.values());
  return (id) => (scores.has(id) ? ((scores.get(id) ?? floor) - floor) / (best - floor) : 0);
}

/** The agents that fit a text best, by its words and, where the hub has embeddings, by its meaning in equal parts. */
export async function searchText(hub: Hub, filter: Filter, text: string): Promise<TextMatches> {
  const [readings, few] = await Promise.all([readQuery(hub, filter.shelves, text), fewDocuments(hub, filter)]);
  const deciding = readings.filter((reading) => !reading.weak);
  const [likely, similarities] = await Promise.all([
    likelyDocuments(hub, filter, deciding, few),
    similarDocuments(hub, filter.shelves, text, few),
  ]);
  const scoreOf = scorer(readings);
  const matching = likely.documents.flatMap(({ id, terms: stored }) => {
    const terms = JSON.parse(stored) as Terms;
    const score = scoreOf(terms);
    return score > 0 ? { id, terms, score } : [];
  });
  const corrected = await secondLook(hub, filter.shelves, readings, matching);
  const worded = new Map(corrected.map(({ id, score }) => [id, score]));
  const byWords = scaled(worded, 0);
  const byMeaning = scaled(similarities ?? new Map<number, number>(), hub.settings.HUB_EMBEDDINGS_MIN_SIMILARITY);
  const fitOf = (id: number): number => byWords(id) + byMeaning(id);

  const ids = [...new Set([...worded.keys(), ...(similarities?.keys() ?? [])])];
  const best = ids.sort((a, b) => fitOf(b) - fitOf(a) || a - b).slice(0, MAX_MATCHES);
  const candidates = await loadCandidates(hub, filter, best);
  const bestFit = Math.max(...candidates.map(({ id }) => fitOf(id)));
  return {
    matches: candidates.map((candidate) => ({
      ...candidate,
      fit: fitOf(candidate.id) / bestFit,
      similarity: similarities?.get(candidate.id),
    })),
    readings,
    exhaustive: likely.exhaustive && ids.length <= MAX_MATCHES,
    semantic: similarities !== undefined,
  };
}
