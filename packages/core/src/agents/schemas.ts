import type { CardWarning, JsonSchema } from '@a2a-hub/contracts/agents';
import type { FieldError } from '@a2a-hub/contracts/errors';
import type { ErrorObject } from 'ajv';
import { LRUCache } from 'lru-cache';
import { invalidField } from '../platform/errors.ts';
import { storableText } from '../platform/json.ts';
import { type CompiledSchema, compileSchema, draftOf, SchemaError } from './schema-compiler.ts';
import { sizeUpTo } from './schema-cost.ts';
import { OutOfTime, withinTime } from './schema-time.ts';
import type { VersionContent } from './versions.ts';

export const COMPILE_LIMIT_MS = 750;
export const RUN_LIMIT_MS = 400;
/** A check of at most this many steps takes a few milliseconds at worst, and runs with no time limit. */
const UNWATCHED_STEPS = 50_000;
/** A larger value is told only its first mistake, so that its mistakes cannot fill the memory. */
const ALL_ERRORS_SIZE = 2000;
const MAX_ERRORS = 20;

interface Validators {
  allErrors?: Promise<CompiledSchema>;
  firstError?: Promise<CompiledSchema | null>;
}

/** Equal schemas share their validators, across versions and agents. */
const validatorsByText = new LRUCache<string, Validators>({
  max: 5000,
  maxSize: 4_000_000,
  sizeCalculation: (_validators, text) => text.length,
});
const validatorsBySchema = new WeakMap<object, Validators>();

function validatorsOf(schema: JsonSchema): Validators {
  const known = typeof schema === 'object' && validatorsBySchema.get(schema);
  if (known) return known;
  const text = JSON.stringify(schema);
  const validators = validatorsByText.get(text) ?? {};
  validatorsByText.set(text, validators);
  if (typeof schema === 'object') validatorsBySchema.set(schema, validators);
  return validators;
}

async function compileWithin(limitMs: number, schema: JsonSchema, allErrors: boolean): Promise<CompiledSchema> {
  // This builds the drafts' own validators on first use, which must neither count nor be cut short.
  draftOf({ items: [true] });
  return withinTime(limitMs, () => compileSchema(schema, draftOf(schema), allErrors));
}

function withAllErrors(schema: JsonSchema, limitMs: number): Promise<CompiledSchema> {
  const validators = validatorsOf(schema);
  return (validators.allErrors ??= compileWithin(limitMs, schema, true).catch((error: unknown) => {
    validators.allErrors = undefined;
    throw error;
  }));
}

/** This form nests its code as deep as the schema is long, so a very long schema does without it. */
function withFirstError(schema: JsonSchema): Promise<CompiledSchema | null> {
  return (validatorsOf(schema).firstError ??= compileWithin(COMPILE_LIMIT_MS, schema, false).catch(() => null));
}

/** Refuses a schema that cannot be used, and warns of what in it will not be checked. */
export async function vetSchema(schema: JsonSchema | null, path: string): Promise<CardWarning[]> {
  if (schema === null) return [];
  try {
    const { skippedPatterns } = await withAllErrors(schema, COMPILE_LIMIT_MS);
    return skippedPatterns.slice(0, MAX_ERRORS).map((pattern) => ({
      code: 'pattern_skipped',
      path,
      message: `The pattern ${storableText(pattern, 200)} needs backtracking, as a lookahead does, so it is not checked.`,
    }));
  } catch (error) {
    if (error instanceof SchemaError) throw invalidField(path + error.path, error.message);
    if (!(error instanceof OutOfTime)) throw error;
    throw invalidField(path, `The schema takes more than ${COMPILE_LIMIT_MS} ms to compile. Make it smaller.`);
  }
}

function fieldError(
  side: string,
  { instancePath, keyword, params, message = 'is not valid' }: ErrorObject,
): FieldError {
  const steps = instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  const extra = (params.additionalProperty ?? params.unevaluatedProperty) as string | undefined;
  const member = (params.missingProperty as string | undefined) ?? extra;
  const allowed: unknown = params.allowedValues ?? params.allowedValue;
  let text = message.charAt(0).toUpperCase() + message.slice(1);
  if (keyword === 'required') text = 'This field is required';
  else if (extra !== undefined) text = 'The schema does not allow this field. Remove it';
  else if (allowed !== undefined) text += `: ${JSON.stringify(allowed)}`;
  const path = [side, ...steps, ...(member === undefined ? [] : [member])].join('.');
  return { path: storableText(path, 300), message: `${storableText(text, 300)}.` };
}

/** What is wrong with a task's input or output under a version's schema. Empty when it fits. */
export async function checkValue(
  version: Pick<VersionContent, 'inputSchema' | 'outputSchema'>,
  side: 'input' | 'output',
  value: unknown,
): Promise<FieldError[]> {
  const schema = side === 'input' ? version.inputSchema : version.outputSchema;
  if (schema === null || schema === true) return [];
  const size = sizeUpTo(value, ALL_ERRORS_SIZE);
  const small = size <= ALL_ERRORS_SIZE;
  // The schema met the limit when it was listed, so a slower process gets more time.
  const { validate, weight, quadratic } =
    (!small && (await withFirstError(schema))) || (await withAllErrors(schema, 4 * COMPILE_LIMIT_MS));
  const run = (): FieldError[] => {
    if (validate(value)) return [];
    const errors = validate.errors ?? [];
    validate.errors = null;
    return errors.slice(0, MAX_ERRORS).map((error) => fieldError(side, error));
  };
  try {
    if (small && weight * size * (quadratic ? size : 1) <= UNWATCHED_STEPS) return run();
    return await withinTime(RUN_LIMIT_MS, run);
  } catch (error) {
    // Ajv compares two objects by calling their members of these names.
    if (error instanceof TypeError && /valueOf|toString/.test(error.message)) {
      const message = 'The schema compares objects, and cannot if one has a field "valueOf" or "toString". Rename it.';
      return [{ path: side, message }];
    }
    if (!(error instanceof OutOfTime || error instanceof RangeError)) throw error;
    // A pattern that was stopped midway may have left its own tables half built.
    Object.assign(validatorsOf(schema), { allErrors: undefined, firstError: undefined });
    const message = `Checking it against the agent's schema takes more than ${RUN_LIMIT_MS} ms. Send a smaller or simpler value.`;
    return [{ path: side, message }];
  }
}
