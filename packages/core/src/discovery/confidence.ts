import type { MatchQuality } from '@a2a-hub/contracts/discovery';
import { type Backdrop, type Closeness, likeness, type Meaning } from './geometry.ts';

/** From this confidence on, the hub hires by text. */
export const CONFIDENT = 0.5;
const FAIR = 0.15;

export function qualityOf(confidence: number): MatchQuality {
  return confidence >= CONFIDENT ? 'good' : confidence >= FAIR ? 'fair' : 'poor';
}

/** What speaks for one listing. */
export interface Case {
  id: number;
  /** Its score by words, as a share of the best one. */
  byWords: number;
  /** How much each word of the request that it has tells, on a scale that is the same in every search. */
  evidence: Map<string, number>;
  /** Missing while the request or the listing has no vector. */
  meaning?: Meaning & Closeness;
  /** Neither near in meaning nor among the best by words, so its vectors were not read. */
  distant?: boolean;
  /** None of its passages is in the request's kind of script, so it can share few words with the request. */
  foreign?: boolean;
}

export interface Verdict {
  /** Orders the listings of one search. */
  strength: number;
  confidence: number;
}

/**
 * Logistic curves over a listing's strength, less a share of its rival's. Each crosses a half at `enough`.
 * A small catalogue may lack the rival that a larger one would have, so a rival counts as `leastRival` at least.
 */
const CURVES = {
  meaning: { enough: 0.31, steepness: 8.6, doubt: 0.76, leastRival: 0.3, mostRival: 0.55 },
  words: { enough: 0.26, steepness: 9, doubt: 0.65, leastRival: 0, mostRival: 0.35 },
};
const WORDS_BESIDE_MEANING = 0.5;
/** What words would have added to a foreign listing's closeness, as a share of it. */
const UNSHARED_WORDS = 0.4;
/** Listings that are this alike do the same job, so neither casts doubt on the other. */
const SAME_TRADE = 0.55;
const RIVALS = 10;

function chance(curve: (typeof CURVES)['words'], strength: number, rival: number): number {
  const lead = strength - curve.doubt * Math.min(Math.max(rival, curve.leastRival), curve.mostRival) - curve.enough;
  return 1 / (1 + Math.exp(-curve.steepness * lead));
}

function sum(evidence: Map<string, number>, except?: Map<string, number>): number {
  let total = 0;
  for (const [word, weight] of evidence) if (!except?.has(word)) total += weight;
  return total;
}

/**
 * Weighs words and meaning together. A listing is believed less when one in another trade also fits the request, or
 * has words of it that this one lacks. Any number of listings that do the same job leave each other's confidence alone.
 */
export function weigh(cases: Case[], backdrop: Backdrop): Map<number, Verdict> {
  const mostEvidence = Math.max(0, ...cases.map(({ evidence }) => sum(evidence)));
  const weighed = cases
    .map((each) => {
      const words = each.byWords * mostEvidence;
      // Until a listing has a vector, its words stand in for its meaning.
      const closeness = Math.max(each.meaning?.overall ?? (each.distant ? 0 : words), 0);
      const added = Math.max(WORDS_BESIDE_MEANING * words, each.foreign ? UNSHARED_WORDS * closeness : 0);
      return { ...each, words, strength: closeness + added };
    })
    .sort((a, b) => b.strength - a.strength);
  const rivals = weighed.slice(0, RIVALS);
  function confidenceIn({ meaning, evidence, words, strength }: (typeof weighed)[number]): number {
    if (!meaning) {
      const unexplained = Math.max(...rivals.map((rival) => sum(rival.evidence, evidence)));
      return chance(CURVES.words, Math.min(words, sum(evidence)), unexplained);
    }
    const rival = rivals.find((other) => other.meaning && likeness(meaning, other.meaning, backdrop) < SAME_TRADE);
    return chance(CURVES.meaning, strength, rival?.strength ?? 0);
  }
  const judged = weighed.map((each) => ({ ...each, confidence: confidenceIn(each) }));
  // Words that misled in a listing whose vectors were read may mislead in one whose vectors were not.
  const bestUnread = Math.max(0, ...judged.filter(({ distant }) => distant).map(({ byWords }) => byWords));
  const asWorded = judged.filter(({ meaning, byWords }) => meaning && byWords >= bestUnread);
  const mostUnread = Math.min(...asWorded.map(({ confidence }) => confidence));
  return new Map(
    judged.map(({ id, strength, confidence, distant }) => [
      id,
      { strength, confidence: distant ? Math.min(confidence, mostUnread) : confidence },
    ]),
  );
}
