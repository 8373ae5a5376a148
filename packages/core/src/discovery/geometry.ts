/** The arithmetic of meaning. Every vector that a model gives has the length 1. */

type Vector = ArrayLike<number>;

/** What a model's vectors share whatever their texts are about. Closeness is measured from there. */
export interface Backdrop {
  /** The mean vector of unrelated texts, in scripts with spaces and in those without. */
  spaced: Vector;
  unspaced: Vector;
  /** The usual cosine of two unrelated texts. */
  cosine: number;
}

/** For a model that the hub has not measured, closeness is the plain cosine. */
export const NO_BACKDROP: Backdrop = { spaced: [], unspaced: [], cosine: 0 };

export const PASSAGE_KINDS = ['description', 'skill', 'example'] as const;

export interface EmbeddedPassage {
  kind: (typeof PASSAGE_KINDS)[number];
  unspaced: boolean;
  vector: Vector;
}

/** A listing as a point among meanings. */
export interface Meaning {
  passages: EmbeddedPassage[];
  mean: Float32Array;
  /** The share of that mean which comes from passages in scripts without spaces. */
  unspaced: number;
  /** Passages that differ make a short mean. Dividing by this makes up for it. */
  focus: number;
}

const WEIGHTS = { description: 2, skill: 1, example: 1 };
const LEAST_FOCUS = 0.5;
/** How much the closest passage counts beside the mean, and by itself when it is one of several jobs or languages. */
const CLOSEST = { beside: 0.15, alone: 0.95 };

function dot(a: Vector, b: Vector): number {
  let sum = 0;
  for (let at = Math.min(a.length, b.length) - 1; at >= 0; at--) sum += (a[at] ?? 0) * (b[at] ?? 0);
  return sum;
}

function weightedMean(parts: { vector: Vector; weight: number }[]): Float32Array {
  const mean = new Float32Array(parts[0]?.vector.length ?? 0);
  const total = parts.reduce((sum, { weight }) => sum + weight, 0);
  for (const { vector, weight } of parts) {
    for (let at = 0; at < mean.length; at++) mean[at] = (mean[at] ?? 0) + ((vector[at] ?? 0) * weight) / total;
  }
  return mean;
}

export function unitLength(vector: number[]): number[] {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / length);
}

export function backdropOf(spacedTexts: Vector[], unspacedTexts: Vector[]): Backdrop {
  const meanOf = (vectors: Vector[]): Vector => weightedMean(vectors.map((vector) => ({ vector, weight: 1 })));
  const [spaced, count] = [meanOf(spacedTexts), spacedTexts.length];
  const cosine = Math.min((count * dot(spaced, spaced) - 1) / (count - 1), 0.99);
  return { spaced, unspaced: meanOf(unspacedTexts), cosine };
}

export function meaningOf(passages: EmbeddedPassage[], { cosine }: Backdrop): Meaning {
  const parts = passages.map(({ kind, unspaced, vector }) => ({ vector, unspaced, weight: WEIGHTS[kind] }));
  const mean = weightedMean(parts);
  const [unspaced = 0] = weightedMean(parts.map((part) => ({ ...part, vector: [Number(part.unspaced)] })));
  const focus = Math.sqrt(Math.max((dot(mean, mean) - cosine) / (1 - cosine), LEAST_FOCUS ** 2));
  return { passages, mean, unspaced, focus };
}

/** The one vector by which a listing is looked up: what sets it apart from the backdrop. */
export function directionOf({ mean, unspaced, focus }: Meaning, backdrop: Backdrop): number[] {
  const shared = (at: number): number =>
    (1 - unspaced) * (backdrop.spaced[at] ?? 0) + unspaced * (backdrop.unspaced[at] ?? 0);
  return Array.from(mean, (value, at) => (value - shared(at)) / focus);
}

export interface Closeness {
  /** About 0 for a listing that has nothing to do with the request, and 1 for one that says the same. */
  overall: number;
  /** The place of the closest passage, and its cosine. */
  passage: number;
  cosine: number;
}

export function closenessTo(request: Vector, backdrop: Backdrop): (listing: Meaning) => Closeness {
  const [toSpaced, toUnspaced] = [dot(request, backdrop.spaced), dot(request, backdrop.unspaced)];
  const beyondChance = (cosine: number, unspaced: number): number =>
    (cosine - (1 - unspaced) * toSpaced - unspaced * toUnspaced) / (1 - backdrop.cosine);
  return ({ passages, mean, unspaced, focus }) => {
    const cosines = passages.map(({ vector }) => dot(request, vector));
    const each = passages.map((passage, place) => beyondChance(cosines[place] ?? 0, Number(passage.unspaced)));
    const closest = Math.max(...each);
    const whole =
      ((1 - CLOSEST.beside) * beyondChance(dot(request, mean), unspaced)) / focus + CLOSEST.beside * closest;
    const jobs = each.filter((_, place) => passages[place]?.kind !== 'example');
    const overall = Math.max(whole, jobs.length > 1 ? CLOSEST.alone * Math.max(...jobs) : whole);
    const passage = each.indexOf(closest);
    return { overall, passage, cosine: Math.min(cosines[passage] ?? 0, 1) };
  };
}

/** About 0 for listings in unrelated trades, and 1 for two that say the same. */
export function likeness(a: Meaning, b: Meaning, { cosine }: Backdrop): number {
  return (dot(a.mean, b.mean) - cosine) / (1 - cosine) / a.focus / b.focus;
}

/** For each passage, a byte for its kind and script, and then one for each dimension. */
export function packed(passages: EmbeddedPassage[]): Buffer {
  const bytes = passages.flatMap(({ kind, unspaced, vector }) => {
    const values = Array.from(vector);
    const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
    return [
      2 * PASSAGE_KINDS.indexOf(kind) + Number(unspaced),
      ...values.map((value) => Math.round((127 * value) / largest)),
    ];
  });
  return Buffer.from(Int8Array.from(bytes).buffer);
}

export function unpacked(bytes: Buffer, dimensions: number): EmbeddedPassage[] {
  return Array.from({ length: bytes.length / (dimensions + 1) }, (_, place) => {
    const start = place * (dimensions + 1);
    const vector = new Float32Array(new Int8Array(bytes.buffer, bytes.byteOffset + start + 1, dimensions));
    const length = Math.sqrt(dot(vector, vector)) || 1;
    for (let at = 0; at < dimensions; at++) vector[at] = (vector[at] ?? 0) / length;
    const mark = bytes[start] ?? 0;
    return { kind: PASSAGE_KINDS[mark >> 1] ?? 'example', unspaced: mark % 2 === 1, vector };
  });
}
