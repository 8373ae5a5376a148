import type { JsonSchema } from '@a2a-hub/contracts/agents';

type Schema = Record<string, unknown>;

/** One control of the form for an agent's input. */
export interface SchemaField {
  /** Where its value goes in the input. Empty when it is the whole input. */
  steps: string[];
  kind: 'line' | 'text' | 'number' | 'choice' | 'lines' | 'json';
  title: string | undefined;
  description: string | undefined;
  required: boolean;
  /** For a `choice`. The control holds an index into them. */
  choices: unknown[];
  initial: string;
  /** A value for the code samples. */
  sample: unknown;
}

export type Unreadable = 'not_a_number' | 'ambiguous_comma' | 'inexact_number' | 'not_json';

/** Past these a part of the schema is typed as JSON, which also ends a schema that refers to itself. */
const MAX_DEPTH = 3;
const MAX_FIELDS = 60;
/** A string that may be longer than this gets several lines. */
const LINE_CHARACTERS = 200;

function asSchema(value: unknown): Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Schema) : {};
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value.trim() ? value : undefined;
}

/** Follows a local `$ref`, and looks through "this or null", as generated schemas write an optional field. */
function resolved(given: unknown, root: Schema): Schema {
  let schema = asSchema(given);
  const branches = [schema.anyOf ?? schema.oneOf ?? []]
    .flat()
    .map(asSchema)
    .filter(({ type }) => type !== 'null');
  if (branches.length === 1) schema = { ...branches[0], ...schema };
  if (typeof schema.$ref !== 'string' || !schema.$ref.startsWith('#/')) return schema;
  const steps = schema.$ref.slice(2).split('/');
  const target = steps.reduce(
    (within, step) => asSchema(within[step.replaceAll('~1', '/').replaceAll('~0', '~')]),
    root,
  );
  return { ...target, ...schema };
}

function typeOf({ type }: Schema): unknown {
  const types = [type].flat().filter((name) => name !== 'null');
  return types.length === 1 ? types[0] : undefined;
}

function choicesOf(schema: Schema): unknown[] {
  if (Array.isArray(schema.enum)) return schema.enum;
  if ('const' in schema) return [schema.const];
  return typeOf(schema) === 'boolean' ? [true, false] : [];
}

function kindOf(schema: Schema, root: Schema): SchemaField['kind'] {
  if (choicesOf(schema).length > 0) return 'choice';
  const type = typeOf(schema);
  if (type === 'number' || type === 'integer') return 'number';
  if (type === 'string') {
    return schema.format || schema.pattern || Number(schema.maxLength) <= LINE_CHARACTERS ? 'line' : 'text';
  }
  if (type === 'array' && typeOf(resolved(schema.items, root)) === 'string') return 'lines';
  return Object.keys(root).length === 0 ? 'text' : 'json';
}

function spelled(value: unknown, kind: SchemaField['kind'], choices: unknown[]): string {
  if (value == null) return '';
  if (kind === 'choice') return choices.includes(value) ? String(choices.indexOf(value)) : '';
  if (kind === 'lines' && Array.isArray(value)) return value.join('\n');
  return typeof value === 'string' && kind !== 'json' ? value : JSON.stringify(value);
}

function sampleOf(schema: Schema, kind: SchemaField['kind']): unknown {
  const stated = [schema.examples ?? []].flat()[0] ?? schema.default ?? choicesOf(schema)[0];
  if (stated !== undefined) return stated;
  if (kind === 'number') return typeof schema.minimum === 'number' ? schema.minimum : 1;
  if (kind === 'json') return typeOf(schema) === 'array' ? [] : {};
  return kind === 'lines' ? ['Hello'] : 'Hello';
}

/** The controls for a schema: one for each property, with those of nested objects side by side. */
export function fieldsOf(inputSchema: JsonSchema): SchemaField[] {
  const root = asSchema(inputSchema);
  let room = MAX_FIELDS;
  function visit(given: unknown, steps: string[], required: boolean): SchemaField[] {
    const schema = resolved(given, root);
    const properties = Object.entries(asSchema(schema.properties));
    if (properties.length > 0 && properties.length <= room && steps.length < MAX_DEPTH) {
      room -= properties.length;
      const needed = [schema.required].flat();
      // A listing's schema is stored without the order of its keys, so `required` gives the best order there is.
      const rank = (name: string): number => (needed.includes(name) ? needed.indexOf(name) : needed.length);
      return properties
        .toSorted(([a], [b]) => rank(a) - rank(b))
        .flatMap(([name, property]) => visit(property, [...steps, name], required && needed.includes(name)));
    }
    const kind = kindOf(schema, root);
    const choices = choicesOf(schema);
    const title = textOf(schema.title) ?? textOf(steps.join(' › '));
    const initial = spelled(schema.default ?? schema.const, kind, choices);
    const sample = sampleOf(schema, kind);
    return [{ steps, kind, title, description: textOf(schema.description), required, choices, initial, sample }];
  }
  return visit(root, [], true);
}

export type Reading = { value: unknown } | { fault: Unreadable };

function readNumber(typed: string): Reading {
  const text = typed.normalize('NFKC').trim().replace('−', '-');
  const grouped = /^[+-]?\d{1,3}((,\d{3})+\.\d*|(,\d{3}){2,}|( \d{3})+(\.\d*)?)$/.test(text);
  const plain = grouped ? text.replace(/[, ]/g, '') : text;
  if (/^[+-]?[\d.]+,[\d,]+$/.test(plain)) return { fault: 'ambiguous_comma' };
  if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain)) return { fault: 'not_a_number' };
  const value = Number(plain);
  const rounded = /^[+-]?\d+$/.test(plain) && !Number.isSafeInteger(value);
  return rounded || !Number.isFinite(value) ? { fault: 'inexact_number' } : { value };
}

export function readJson(text: string): Reading {
  try {
    return { value: JSON.parse(text.trim()) };
  } catch {
    return { fault: 'not_json' };
  }
}

/** What was typed into a field, as its JSON value. A blank field has none. */
export function readField({ kind, choices }: SchemaField, text: string): Reading {
  if (!text.trim()) return { value: undefined };
  if (kind === 'number') return readNumber(text);
  if (kind === 'json') return readJson(text);
  if (kind === 'choice') return { value: choices[Number(text)] };
  if (kind === 'lines') return { value: text.split('\n').flatMap((line) => line.trim() || []) };
  return { value: kind === 'line' ? text.trim() : text };
}

/** Puts each value where its field belongs. The objects have no prototype, so any property name is only a name. */
export function assemble(fields: SchemaField[], values: unknown[]): unknown {
  if (fields[0]?.steps.length === 0) return values[0];
  const input = Object.create(null) as Schema;
  for (const [index, { steps }] of fields.entries()) {
    if (values[index] === undefined) continue;
    const parent = steps.slice(0, -1).reduce((within, step) => (within[step] ??= Object.create(null)) as Schema, input);
    parent[steps.at(-1)!] = values[index];
  }
  return input;
}

/** A small input with the required fields. */
export function sampleInput(inputSchema: JsonSchema): unknown {
  const fields = fieldsOf(inputSchema);
  return assemble(
    fields,
    fields.map(({ required, sample }) => (required ? sample : undefined)),
  );
}
