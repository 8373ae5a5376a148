import { z } from 'zod';

/** By the schema of a value's usual form. A JSON Schema shows only what follows a rewrite, so it is told these apart. */
export const OTHER_SPELLINGS = new WeakMap<z.core.$ZodType, z.ZodType>();

/** Takes `usual`, and also `other`, which `rewrite` turns into it. Unlike a union, it reports the errors of one form. */
export function alsoSpelled<Given, Usual extends z.ZodType>(
  other: z.ZodType,
  rewrite: (given: Given) => unknown,
  usual: Usual,
): z.ZodPreprocess<Usual, Given> {
  OTHER_SPELLINGS.set(usual, other);
  return z.preprocess(rewrite, usual);
}

export const CommaSeparated = z.string().describe('One, or several separated by commas.');

const DIGITS = /^\s*\d+\s*$/;

/** A whole number, or its digits. */
export function wholeNumber(least: number, most: number): z.ZodType<number, number | string> {
  return alsoSpelled(
    z.string().regex(DIGITS),
    (given: number | string) => (typeof given === 'string' && DIGITS.test(given) ? Number(given) : given),
    z.int().min(least).max(most),
  );
}
