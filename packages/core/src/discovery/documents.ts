import type { AgentSkill } from '@a2a-hub/contracts/agents';
import type { Guarantee } from '@a2a-hub/contracts/checks';
import { MATCH_FIELDS, type MatchField } from '@a2a-hub/contracts/discovery';
import type { Pricing } from '@a2a-hub/contracts/money';
import { typicalCost } from '@a2a-hub/contracts/prices';
import { type Word, wordsOf } from './words.ts';

/** What search reads of a listing. An `Agent` is one. */
export interface ListingText {
  name: string;
  description: Record<string, string>;
  skills: string[];
  skill_details: AgentSkill[];
  examples: string[];
}

/** `passages` has a bit for each example that the term is in, and its lowest bit for the rest of the listing. */
export type Terms = [term: string, weight: number, passages?: number][];

/** A term's weight approaches this the more a listing uses it, so repeating a word soon gains nothing. */
export const FULL_WEIGHT = 1000;

const MENTION: Record<MatchField, number> = { name: 2, skills: 1.5, description: 1, examples: 0.5 };
/** BM25's k1 and b, and the length at which b has no effect. */
const SATURATION = 1.5;
const LENGTH_PENALTY = 0.15;
const USUAL_LENGTH = 30;
const MAX_TERMS = 1000;
const EXAMPLE_BITS = 30;
const MAX_FIELD_CHARACTERS = 20_000;

function passagesOf(listing: ListingText): Record<MatchField, string[]> {
  const details = listing.skill_details;
  const names = details.map((skill) => skill.name).filter((name) => !listing.skills.includes(name));
  return {
    name: [listing.name],
    skills: [[...listing.skills, ...names].join('\n')],
    description: [...new Set([...Object.values(listing.description), ...details.map((skill) => skill.description)])],
    examples: listing.examples,
  };
}

/** A filler counts only where it can be a name, like the skill "c". An example or a skill counts a word once. */
export function mentionsIn(listing: ListingText): { field: MatchField; place: number; word: Word }[] {
  const passages = passagesOf(listing);
  return MATCH_FIELDS.flatMap((field) => {
    const share = MAX_FIELD_CHARACTERS / passages[field].length;
    const fits = passages[field].join('').length <= MAX_FIELD_CHARACTERS;
    return passages[field].flatMap((passage, place) => {
      const words = wordsOf(fits ? passage : passage.slice(0, share).toWellFormed());
      const counted = field === 'description' ? words : [...new Map(words.map((word) => [word.term, word])).values()];
      const naming = field === 'name' || field === 'skills';
      return counted.filter((word) => naming || !word.filler).map((word) => ({ field, place, word }));
    });
  });
}

export function termsOf(listing: ListingText): Terms {
  const frequencies = new Map<string, number>();
  const passages = new Map<string, number>();
  let length = 0;
  for (const { field, place, word } of mentionsIn(listing)) {
    const bit = field === 'examples' ? 2 << (place % EXAMPLE_BITS) : 1;
    passages.set(word.term, (passages.get(word.term) ?? 0) | bit);
    frequencies.set(word.term, (frequencies.get(word.term) ?? 0) + MENTION[field]);
    // A word of Chinese is about two characters, and so about four terms.
    length += MENTION[field] * (word.kind === 'word' ? 1 : 0.25);
  }
  const half = SATURATION * (1 - LENGTH_PENALTY + (LENGTH_PENALTY * length) / USUAL_LENGTH);
  return [...frequencies]
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_TERMS)
    .map(([term, frequency]) => [term, Math.ceil((FULL_WEIGHT * frequency) / (frequency + half)), passages.get(term)]);
}

/** Every document has this tag. Tags begin with a character that no term has, so one table counts both. */
export const EVERY_AGENT = '#';

/** The agent's owner has proved its domain. */
export const VERIFIED = '#verified';
/** The agent is hired only by its id, so matching passes over it. */
export const BY_ID_ONLY = '#by-id';

export type TagKind = 'skill' | 'model' | 'currency' | 'guarantee';

export function tag(kind: TagKind, value: string): string {
  return `#${kind}:${value}`;
}

export function guaranteeTags(guarantee: Guarantee | null): string[] {
  const checks = guarantee ? ['any', ...(guarantee.schema ? ['schema'] : []), ...guarantee.judges] : [];
  return [...new Set(checks)].map((check) => tag('guarantee', check));
}

export function tagsOf(skills: string[], pricing: Pricing): string[] {
  const skillTags = new Set(skills.map((skill) => tag('skill', skill)));
  return [EVERY_AGENT, tag('model', pricing.model), tag('currency', pricing.currency), ...skillTags];
}

/** Above every real price, so that an agent priced by offer sorts last and passes no limit on price. */
const UNKNOWN_PRICE = `1${'0'.repeat(19)}`;

export function comparedPrice(pricing: Pricing): string {
  return pricing.model === 'offer' ? UNKNOWN_PRICE : typicalCost(pricing);
}
