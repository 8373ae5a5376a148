import type { Match, MatchField } from '@a2a-hub/contracts/discovery';
import { type ListingText, mentionsIn } from './documents.ts';
import type { Reading } from './query.ts';

const MAX_WORDS = 10;

/** Which words of the query the listing has, how, and where. */
export function matchedWords(listing: ListingText, readings: Reading[]): Match['words'] {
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
