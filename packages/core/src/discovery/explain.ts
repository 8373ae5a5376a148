import type { Match, MatchField } from '@a2a-hub/contracts/discovery';
import { qualityOf } from './confidence.ts';
import { type ListingText, mentionsIn } from './documents.ts';
import type { Ranked } from './merit.ts';
import type { Reading } from './query.ts';
import type { Hit } from './results.ts';
import { wholeWords, wordsOf } from './words.ts';

const MAX_WORDS = 10;

/** Which words of the query the listing has, how, and where. */
function matchedWords(listing: ListingText, readings: Reading[]): Match['words'] {
  if (readings.length === 0) return [];
  const found = new Map<string, { spellings: string[]; fields: Set<MatchField> }>();
  for (const { field, word } of mentionsIn(listing)) {
    const places = found.get(word.term) ?? { spellings: [], fields: new Set() };
    places.spellings.push(word.text);
    places.fields.add(field);
    found.set(word.term, places);
  }
  const words = new Map<string, Match['words'][number]>();
  for (const { query, term, how, weak } of readings) {
    const places = found.get(term);
    if (!places || weak || words.has(query)) continue;
    const spelling = places.spellings.includes(query) ? query : (places.spellings[0] ?? term);
    const way = how === 'exact' && spelling !== query ? 'form' : how;
    words.set(query, { query, found: spelling, how: way, fields: [...places.fields] });
  }
  return [...words.values()].slice(0, MAX_WORDS);
}

/** The words of a request that a listing has in no form. */
export function missingWords(listing: ListingText, text: string, readings: Reading[]): string[] {
  const terms = new Set(mentionsIn(listing).map(({ word }) => word.term));
  const found = new Set(readings.filter(({ term, weak }) => !weak && terms.has(term)).map(({ query }) => query));
  const lacking = wholeWords(text).filter((whole) => {
    const telling = wordsOf(whole).filter(({ filler }) => !filler);
    return telling.length > 0 && !telling.some((word) => found.has(word.text));
  });
  return [...new Set(lacking.map((word) => word.toLowerCase()))].slice(0, MAX_WORDS);
}

export function hitOf({ id, score, fit, similarity, confidence }: Ranked): Hit {
  const rounded = (value: number): number => Number(value.toFixed(4));
  // Rounded down, so that a confidence which is shown as enough is enough.
  const shown = confidence === undefined ? null : Math.floor(confidence * 1000) / 1000;
  return [id, rounded(score), rounded(fit), similarity ? rounded(similarity) : null, shown];
}

export function matchOf(hit: Hit, listing: ListingText, readings: Reading[], skills: string[]): Match {
  const [, score, fit, similarity, confidence = null] = hit;
  const quality = confidence === null ? null : qualityOf(confidence);
  return { score, fit, confidence, quality, words: matchedWords(listing, readings), skills, similarity };
}
