import { seeded } from '../../chaos/random.ts';

export const FUZZ_SEED = Number(process.env.FUZZ_SEED ?? 1);
/** Multiplies the number of random cases. */
export const FUZZ_RUNS = Number(process.env.FUZZ_RUNS ?? 1);

export const UNSTORABLE = ['a\0b', 'a\uD800b'];

const nested = (depth: number): unknown => (depth === 0 ? 1 : { a: nested(depth - 1) });

const TEXTS = [
  ...UNSTORABLE,
  '',
  ' ',
  '\uFEFF',
  '\u200B\u200B\u200B',
  '\u202Eabc',
  'a\r\nb: c',
  '翻译',
  '😀'.repeat(70),
  'ﷺ'.repeat(60),
  'İ',
  '１２',
  '__proto__',
  'constructor',
  'toString',
  'null',
  'true',
  '%',
  '\\',
  '"',
  "' OR 1=1 --",
  '$1',
  '(',
  '*',
  ',',
  '{}',
  '=1+1',
  '<b>',
  '0',
  '-1',
  '1e400',
  '1e-400',
  'NaN',
  '0.0000001',
  '1000000000',
  '9223372036854775808',
  '2147483648',
  '0x10',
  '0000-01-01',
  '0000-01-01T00:00:00+23:59',
  '9999-12-31T23:59:59-23:59',
  '2030-02-30',
  '1969-12-31T23:59:59Z',
  'JPY',
  'kwd',
  'csv',
  'a'.repeat(129),
  'a'.repeat(3000),
  `${'a'.repeat(99)}😀`,
  `${'a'.repeat(199)}😀`,
  // Random letters do not compress, so they test what an index can hold.
  Array.from({ length: 500 }, (_unused, index) => String.fromCodePoint(0x2_0000 + ((index * 7919) % 40_000))).join(''),
];
const NUMBERS = [0, -1, 0.5, 5, 100, 1e-7, 1e9, 2 ** 31, 2 ** 53 - 1, 2 ** 63, 1e308, -1e308];
const SHAPES = [
  undefined,
  null,
  true,
  false,
  [],
  {},
  [[]],
  [null],
  [{}],
  ['a', 'a'],
  nested(58),
  { 'a\0': 1 },
  { '\uDC00': 1 },
];
const INHERITED = [
  '{"__proto__": {"a": 1}}',
  '{"constructor": null}',
  '{"toString": 1, "valueOf": 1}',
  '{"length": 1e9}',
  '{"toJSON": 1}',
];
const AWKWARD = [...TEXTS, ...NUMBERS, ...SHAPES, ...INHERITED.map((text) => JSON.parse(text))];

type Path = string[];

/** The path to each value in a document, with that value. */
export function placesIn(document: unknown, path: Path = []): [Path, unknown][] {
  if (typeof document !== 'object' || document === null) return [];
  return Object.entries(document).flatMap(([key, value]): [Path, unknown][] => [
    [[...path, key], value],
    ...placesIn(value, [...path, key]),
  ]);
}

/** An address only gains a path or stops being text, so that no damage can send the hub to another host or port. */
function inPlaceOf(original: unknown, value: unknown): unknown {
  if (typeof original !== 'string' || !original.startsWith('http://')) return value;
  if (typeof value === 'string') return value && `${original}/${value}`;
  return value === undefined || value === null ? value : {};
}

export function replaced(document: any, [key, ...below]: Path, value: unknown): any {
  if (key === undefined) return inPlaceOf(document, value);
  const copy = Array.isArray(document) ? [...document] : { ...document };
  return Object.defineProperty(copy, key, { value: replaced(document[key], below, value), enumerable: true });
}

/** A seeded source of choices. Each name has its own, so a new route does not change the cases of the others. */
export function dice(name: string) {
  const { pick } = seeded(FUZZ_SEED, name);
  /** Replaces one or two values, more often than not by one of the same type, which gets further. */
  function damage<Document>(document: Document): Document {
    let damaged = document;
    for (let left = pick([1, 1, 1, 2]); left > 0; left--) {
      const places = placesIn(damaged);
      if (places.length === 0) break;
      const [path, original] = pick(places);
      const alike = typeof original === 'string' ? TEXTS : typeof original === 'number' ? NUMBERS : AWKWARD;
      damaged = replaced(damaged, path, pick(pick([alike, alike, AWKWARD])));
    }
    return damaged;
  }
  return { pick, damage, awkward: () => pick(AWKWARD) };
}
