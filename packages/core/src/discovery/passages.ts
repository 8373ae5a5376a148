import { storableText } from '../platform/json.ts';
import type { ListingText } from './documents.ts';
import type { EmbeddedPassage } from './geometry.ts';
import { isMostlyUnspaced } from './words.ts';

/** A part of a listing that gets a vector of its own. */
export interface Passage {
  kind: EmbeddedPassage['kind'];
  text: string;
}

/** These bound the time that one listing takes to embed, and the bytes that a search reads for it. */
const MOST = { description: 3, skill: 10, example: 12 };
/** Stays inside the context of small models. */
const CHARACTERS = 1500;

/** So many of the texts, spread evenly over all of them. */
function some(kind: Passage['kind'], texts: string[]): Passage[] {
  const distinct = [...new Set(texts)];
  const step = Math.max(1, distinct.length / MOST[kind]);
  return distinct.slice(0, MOST[kind]).map((_, place) => ({
    kind,
    text: storableText(distinct[Math.floor(place * step)] ?? '', CHARACTERS),
  }));
}

export function passagesOf({ name, description, skills, skill_details, examples }: ListingText): Passage[] {
  const title = name.replace(/(?<=\p{Ll})(?=\p{Lu})|_/gu, ' ');
  const descriptions = Object.entries(description)
    .sort(([a], [b]) => Number(/^(en|zh)/.test(b)) - Number(/^(en|zh)/.test(a)) || (a < b ? -1 : 1))
    .map(([, text]) => text);
  const described = skill_details.filter((skill) => skill.description && !descriptions.includes(skill.description));
  return [
    ...some(
      'description',
      descriptions.slice(0, MOST.description).map((text) => `${title}: ${text} (${skills.join(', ')})`),
    ),
    ...some(
      'skill',
      described.map((skill) => `${skill.name}: ${skill.description}`),
    ),
    ...some('example', examples),
  ];
}

/** Leaves out a passage whose text the model would not take. */
export function withVectors(passages: Passage[], vectors: number[][]): EmbeddedPassage[] {
  return passages.flatMap(({ kind, text }, place) => {
    const vector = vectors[place];
    return vector?.length ? { kind, unspaced: isMostlyUnspaced(text), vector } : [];
  });
}
