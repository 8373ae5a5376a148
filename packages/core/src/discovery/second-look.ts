import type { Hub } from '../platform/hub.ts';
import type { Terms } from './documents.ts';
import { informationOf, type Reading, type Vocabulary } from './query.ts';
import { isUnspaced } from './words.ts';

interface Scored {
  id: number;
  terms: Terms;
  score: number;
}

const LOOKED_AT = 20;
/** At 1, a score would be divided by the whole length of the listing's vector, as a cosine is. */
const BREADTH_PENALTY = 0.7;
const PASSAGE_BONUS = 0.3;
/** A request of one word meets no listing by chance. The second look counts fully from this many words on. */
const LONG_REQUEST_WORDS = 5;

interface Shape {
  /** How much the listing says, in rare words above all. */
  breadth: number;
  /** How close the request is to the one example, or the description, that is closest. */
  closeness: number;
}

function shapeOf(terms: Terms, information: Map<string, number>, asked: Map<string, number>): Shape {
  const passages = new Map<number, { shared: number; squares: number }>();
  let squares = 0;
  for (const [term, weight, places = 0] of terms) {
    const rarity = information.get(term) ?? 0;
    squares += (weight * rarity) ** 2;
    for (let left = places; left !== 0; left &= left - 1) {
      const passage = passages.get(left & -left) ?? { shared: 0, squares: 0 };
      passage.shared += rarity * (asked.get(term) ?? 0);
      passage.squares += rarity ** 2;
      passages.set(left & -left, passage);
    }
  }
  const cosines = [...passages.values()].map((passage) => passage.shared / Math.sqrt(passage.squares || 1));
  return { breadth: Math.sqrt(squares) || 1, closeness: Math.max(0, ...cosines) };
}

/**
 * Corrects the best scores by what no posting can know. A listing with many rare words meets a long request by chance
 * more often, and words that stand together in one passage tell more than words that are scattered.
 */
export async function secondLook<Document extends Scored>(
  hub: Hub,
  vocabulary: Vocabulary,
  readings: Reading[],
  documents: Document[],
): Promise<Document[]> {
  const words = new Set(readings.filter(({ weak }) => !weak).map(({ query }) => query)).size;
  const strength = Math.min(1, (words - 1) / (LONG_REQUEST_WORDS - 1));
  if (strength <= 0 || documents.length < 2) return documents;

  // A translation of a listing into another script adds no chance of a match, so it must cost nothing.
  const scripts = new Set(readings.map(({ term }) => isUnspaced(term)));
  const sorted = documents.toSorted((a, b) => b.score - a.score || a.id - b.id);
  const best = sorted.slice(0, LOOKED_AT).map(({ terms }) => terms.filter(([term]) => scripts.has(isUnspaced(term))));
  const information = await informationOf(hub, vocabulary, [...new Set(best.flat().map(([term]) => term))]);
  // The strongest reading of a term comes first, and so is set last.
  const asked = new Map(readings.toReversed().map(({ term, weight }) => [term, weight]));
  const shapes = best.map((terms) => shapeOf(terms, information, asked));
  const closest = Math.max(...shapes.map(({ closeness }) => closeness)) || 1;
  const factors = shapes.map(
    ({ breadth, closeness }) => ((1 + (PASSAGE_BONUS * closeness) / closest) / breadth ** BREADTH_PENALTY) ** strength,
  );
  // The rest are treated like the last that was looked at, so that equal listings stay equal.
  return sorted.map((document, place) => ({
    ...document,
    score: document.score * (factors[place] ?? factors.at(-1) ?? 1),
  }));
}
