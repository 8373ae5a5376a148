import { z } from 'zod';
import { LIMITS } from './limits.ts';
import { alsoSpelled, CommaSeparated } from './spellings.ts';

export const Id = z.string().trim().min(1).max(128);

export const Timestamp = z.iso.datetime().describe('RFC 3339, in UTC.');

/** Programs send the ends of the calendar to mean no bound, and a zone can move them past what can be stored. */
const EARLIEST_MS = Date.parse('0001-01-01T00:00:00Z');
const LATEST_MS = Date.parse('9999-12-31T23:59:59.999Z');

/** A time as people write it: with a space or a `T`, in either letter case, but always with its zone. */
export const TimeInput = z
  .string()
  .transform((text) =>
    text
      .trim()
      .toUpperCase()
      .replace(/^(\d{4}-\d\d-\d\d) /, '$1T')
      .replace(/(T\d\d:\d\d)(?![:\d])/, '$1:00')
      .replace(/ ?(UTC|GMT|Z)$/, 'Z')
      .replace(/ ?([+-]\d\d):?(\d\d)$/, '$1:$2'),
  )
  .pipe(z.iso.datetime({ offset: true, error: 'Give a date, a time and its zone, such as 2030-01-31T09:00:00Z.' }))
  .transform((text) => new Date(Math.min(Math.max(Date.parse(text), EARLIEST_MS), LATEST_MS)));

/** A bound of a period: a time, or a bare date, which means the start of that day in UTC. */
export const DateOrTimeInput = z
  .string()
  .transform((text) => text.trim().replace(/^(\d{4})[-/.](\d\d)[-/.](\d\d)$/, '$1-$2-$3T00:00:00Z'))
  .pipe(TimeInput);

/** One of `values`, in any letter case, with outer spaces, and with `-` or a space for `_`. */
export function choice<const Value extends string>(values: readonly Value[]): z.ZodType<Value, Value> {
  const spelling = (text: string): string => text.trim().toLowerCase().replace(/[- ]/g, '_');
  const known = new Map(values.map((value) => [spelling(value), value]));
  return z.preprocess(
    (given: Value) => (typeof given === 'string' ? (known.get(spelling(given)) ?? given) : given),
    z.enum(values),
  );
}

/** One or more of `values`: repeated, or separated by commas. */
export function choices<const Value extends string>(values: readonly Value[]): z.ZodType<Value[], string | string[]> {
  return alsoSpelled(
    CommaSeparated,
    (given: string | string[]) => [given].flat().join().split(','),
    z.array(choice(values)),
  );
}

/** A boolean, or its spelling in a query string. */
export const Flag = z.union([z.boolean(), z.string().trim().pipe(z.stringbool())], { error: 'Use true or false.' });

/** Text that a person writes: a reason, a comment, a note. */
export const Note = z.string().trim().max(LIMITS.noteCharacters);

/** The one spelling in which skill tags are compared. */
export function normalizeSkill(tag: string): string {
  return tag.normalize('NFKC').trim().replace(/\s+/g, ' ').toLowerCase();
}

export const SkillTag = z.string().transform(normalizeSkill).pipe(z.string().min(1).max(128));

export const PageQuery = z.object({
  limit: z.coerce.number<number | string>().int().min(1).max(LIMITS.pageSize).default(20),
  cursor: z.string().max(1024).optional().describe('The `next_cursor` of the page before.'),
});
export type PageQuery = z.output<typeof PageQuery>;

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next_cursor: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next_cursor: z.string().nullable() });
}
