/** Zod says what it expected. A caller is told what to do instead. */
import type { FieldError } from '@a2a-hub/contracts/errors';
import type { z } from 'zod';

const WANTED: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a JSON object',
  record: 'a JSON object',
};

function boundAdvice(origin: string, side: 'most' | 'least', bound: number | bigint): string {
  if (origin === 'array') return `Give at ${side} ${bound}.`;
  if (origin !== 'string') return `Must be at ${side} ${bound}.`;
  return side === 'least' && bound === 1 ? 'Must not be empty.' : `Use at ${side} ${bound} characters.`;
}

/** For a field whose schema has no words of its own. Undefined leaves zod's. */
export function adviceFor(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'This field is required.';
  if (issue.code === 'invalid_type') return `Give ${WANTED[issue.expected] ?? issue.expected}.`;
  if (issue.code === 'invalid_value') return `Use one of: ${issue.values.map(String).join(', ')}.`;
  if (issue.code === 'unrecognized_keys') return 'No such field. Check its spelling, or leave it out.';
  if (issue.code === 'too_big' && issue.inclusive) return boundAdvice(issue.origin, 'most', issue.maximum);
  if (issue.code === 'too_small' && issue.inclusive) return boundAdvice(issue.origin, 'least', issue.minimum);
  return undefined;
}

/** A path can hold the caller's own keys, which can be of any length. */
const PATH_CHARACTERS = 300;

export function fieldErrorsOf(issue: z.core.$ZodIssue): FieldError[] {
  const paths =
    issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 20).map((key) => [...issue.path, key]) : [issue.path];
  const message = issue.message.replace(/(?<!\.)$/, '.');
  return paths.map((path) => ({ path: path.join('.').slice(0, PATH_CHARACTERS).toWellFormed(), message }));
}
