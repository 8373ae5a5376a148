import { Agent, type CardWarning } from '@a2a-hub/contracts/agents';
import { ReviewInput } from '@a2a-hub/contracts/reviews';
import { OpenDispute } from '@a2a-hub/contracts/settlements';
import { SendTask } from '@a2a-hub/contracts/tasks';
import { ignoredWarning, unknownFieldErrors, unknownFields } from '@a2a-hub/core/platform/unknown-fields';
import type { z } from 'zod';

export interface Arguments<Input> {
  input: Input;
  warnings: CardWarning[];
}

/** What a client hands on from one tool's call or answer to the next tool, which is no misspelling. */
const HANDED_ON = new Set([
  ...[Agent, SendTask, ReviewInput, OpenDispute].flatMap(({ shape }) => Object.keys(shape)),
  'match',
  'task_id',
  'idempotency_key',
  'wait_seconds',
]);

/** A tool's schema, which parses to `Arguments`. It refuses an unknown field, since a warning comes after the money is spent. */
export function strictly(schema: z.ZodObject): z.ZodObject {
  const standard = schema['~standard'];
  async function validate(given: unknown): Promise<object> {
    const unknown = unknownFields(schema, given);
    const errors = unknownFieldErrors(unknown.filter(({ path }) => !HANDED_ON.has(path)));
    if (errors.length > 0) return { issues: errors.map(({ path, message }) => ({ path: [path], message })) };
    const parsed = await standard.validate(given);
    return parsed.issues ? parsed : { value: { input: parsed.value, warnings: unknown.map(ignoredWarning) } };
  }
  return { '~standard': { ...standard, jsonSchema: standard.jsonSchema, validate } } as z.ZodObject;
}
