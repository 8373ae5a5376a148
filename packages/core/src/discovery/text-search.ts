import type { Hub } from '../platform/hub.ts';
import {
  type Candidate,
  type Filter,
  listDocuments,
  loadCandidates,
  loadTerms,
  narrows,
  strongestDocuments,
} from './candidates.ts';
import { type Case, weigh } from './confidence.ts';
import type { Terms } from './documents.ts';
import { type Backdrop, closenessTo, directionOf, type EmbeddedPassage, meaningOf, NO_BACKDROP } from './geometry.ts';
import type { Fitting } from './merit.ts';
import { withVectors } from './passages.ts';
import { type Reading, readQuery, scorer } from './query.ts';
import { secondLook } from './second-look.ts';
import { backdropNow, embedRequest } from './semantic.ts';
import { loadPassages, NEAREST, nearestDocuments } from './vectors.ts';
import { isMostlyUnspaced } from './words.ts';

// These bound the work of a search, whatever the number of agents.
export const MAX_MATCHES = 500;
const MAX_READ_TERMS = 40;
const POSTINGS = { perSearch: 8000, leastPerTerm: 200, timesWithFilter: 4 };
/** When a filter leaves no more agents than this, each of them is scored. */
const FEW_AGENTS = 2000;
/** So many of the best by words are also judged by meaning, beside those that are nearest in meaning. */
const BEST_BY_WORDS = 100;
/** From this closeness on, meaning alone makes a listing match. */
const CLOSE = 0.15;

/** A listing that takes part in one search without being in the index, or in place of what the index has for it. */
export interface Guest {
  candidate: Candidate;
  terms: Terms;
  replaces?: Terms | undefined;
  passages: EmbeddedPassage[];
}

export interface TextSearch {
  text: string;
  /** Whose turn at the model it takes. */
  party: string;
  guest?: Guest;
}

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

/** The documents that have words of the request, best first. */
async function byWords(
  hub: Hub,
  filter: Filter,
  { text, guest }: TextSearch,
  few: Promise<number[] | undefined>,
): Promise<{ cases: Case[]; readings: Reading[]; exhaustive: boolean }> {
  const vocabulary = { shelves: filter.shelves, added: guest?.terms, removed: guest?.replaces };
  const [readings, among] = await Promise.all([readQuery(hub, vocabulary, text), few]);
  const deciding = readings.filter((reading) => !reading.weak);
  const { documents, exhaustive } = await likelyDocuments(hub, filter, deciding, among);
  const read = new Map(documents.map(({ id, terms }) => [id, JSON.parse(terms) as Terms]));
  if (guest) read.set(guest.candidate.id, guest.terms);
  const scoreOf = scorer(readings);
  const matching = [...read].map(([id, terms]) => ({ id, terms, ...scoreOf(terms) })).filter(({ score }) => score > 0);
  const corrected = await secondLook(hub, vocabulary, readings, matching);
  corrected.sort((a, b) => b.score - a.score || a.id - b.id);
  const best = corrected[0]?.score ?? 1;
  const cases = corrected.map(({ id, score, evidence }) => ({ id, byWords: score / best, evidence }));
  return { cases, readings, exhaustive };
}

interface Nearby {
  backdrop: Backdrop;
  vector: number[];
  unspaced: boolean;
  ids: number[];
}

async function byMeaning(
  hub: Hub,
  { shelves }: Filter,
  { text, party }: TextSearch,
  few: Promise<number[] | undefined>,
): Promise<Nearby | undefined> {
  const backdrop = backdropNow(hub);
  const [vector, among] = await Promise.all([embedRequest(hub, party, text), few]);
  if (!backdrop || !vector) return undefined;
  const direction = directionOf(meaningOf(withVectors([{ kind: 'example', text }], [vector]), backdrop), backdrop);
  const ids = await nearestDocuments(hub, shelves, { vector, direction }, among);
  return { backdrop, vector, unspaced: isMostlyUnspaced(text), ids };
}

/** Adds the nearest documents to the cases, and gives each that is near, or among the best by words, its meaning. */
async function withMeanings(hub: Hub, worded: Case[], nearby: Nearby, guest: Guest | undefined): Promise<Case[]> {
  const { backdrop, vector, unspaced, ids } = nearby;
  const judged = new Set([...ids, ...worded.slice(0, BEST_BY_WORDS).map(({ id }) => id)]);
  const embedded = await loadPassages(hub, [...judged], vector.length);
  if (guest) embedded.delete(guest.candidate.id);
  if (guest?.passages.length) embedded.set(guest.candidate.id, guest.passages);
  const closenessOf = closenessTo(vector, backdrop);
  const cases = new Map(worded.map((each, place) => [each.id, { ...each, distant: place >= BEST_BY_WORDS } as Case]));
  for (const [id, passages] of embedded) {
    const meaning = meaningOf(passages, backdrop);
    const closeness = closenessOf(meaning);
    if (backdrop === NO_BACKDROP) closeness.overall = onCommonScale(hub, closeness.overall);
    const foreign = passages.every((passage) => passage.unspaced !== unspaced);
    const { byWords: share = 0, evidence = new Map<string, number>() } = cases.get(id) ?? {};
    cases.set(id, { id, byWords: share, evidence, foreign, meaning: { ...meaning, ...closeness } });
  }
  return [...cases.values()];
}

/** An endpoint's model has no backdrop. Its operator says from which cosine texts are close. */
function onCommonScale({ settings: { HUB_EMBEDDINGS_MIN_SIMILARITY: least } }: Hub, cosine: number): number {
  return CLOSE + ((1 - CLOSE) * (cosine - least)) / (1 - least);
}

/** Since the scale of an endpoint's model is not known, words and meaning each count as a share of their best. */
function inEqualParts(cases: Case[]): (each: Case) => number {
  const beyond = ({ meaning }: Case): number => Math.max((meaning?.overall ?? 0) - CLOSE, 0);
  const best = Math.max(...cases.map(beyond)) || 1;
  return (each) => each.byWords + beyond(each) / best;
}

/** The agents that fit a text best, by its words and, while the hub can embed, by its meaning. */
export async function searchText(hub: Hub, filter: Filter, search: TextSearch): Promise<TextMatches> {
  const { guest } = search;
  const few = fewDocuments(hub, filter);
  const [worded, nearby] = await Promise.all([byWords(hub, filter, search, few), byMeaning(hub, filter, search, few)]);
  const cases = nearby ? await withMeanings(hub, worded.cases, nearby, guest) : worded.cases;
  const verdicts = weigh(cases, nearby?.backdrop ?? NO_BACKDROP);
  const strengthOf =
    nearby?.backdrop === NO_BACKDROP ? inEqualParts(cases) : ({ id }: Case): number => verdicts.get(id)?.strength ?? 0;
  const isClose = ({ meaning }: Case): boolean =>
    meaning !== undefined && meaning.overall > CLOSE && meaning.cosine > hub.settings.HUB_EMBEDDINGS_MIN_SIMILARITY;
  const matching = cases.filter((each) => each.byWords > 0 || isClose(each));
  matching.sort((a, b) => strengthOf(b) - strengthOf(a) || a.id - b.id);
  const best = matching.slice(0, MAX_MATCHES);
  const loaded = await loadCandidates(
    hub,
    filter,
    best.map(({ id }) => id),
  );
  const candidates = new Map([...loaded, ...(guest ? [guest.candidate] : [])].map((each) => [each.id, each]));
  const passing = best.filter(({ id }) => candidates.has(id));
  const strongest = Math.max(...passing.map(strengthOf));
  const matches = passing.flatMap((each): Fitting[] => {
    const candidate = candidates.get(each.id);
    const close = isClose(each) && { similarity: each.meaning?.cosine, closestPassage: each.meaning?.passage };
    const [fit, confidence] = [strengthOf(each) / strongest, verdicts.get(each.id)?.confidence];
    return candidate ? [{ ...candidate, fit, confidence, ...close }] : [];
  });
  // A close listing may be among those that the lookup left out.
  const allNear = !nearby || nearby.ids.length < NEAREST || cases.filter(isClose).length < NEAREST / 2;
  const exhaustive = worded.exhaustive && matching.length <= MAX_MATCHES && allNear;
  return { matches, readings: worded.readings, exhaustive, semantic: nearby !== undefined };
}
