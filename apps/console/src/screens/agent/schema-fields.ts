import type { JsonSchema } from '@a2a-hub/contracts/agents';
import { inexactNumbers, isExact } from '@a2a-hub/contracts/exact-numbers';

type Schema = Record<string, unknown>;

/** One control of the form for an agent's input. */
export interface SchemaField {
  /** Where its value goes in the input. Empty when it is the whole input. */
  steps: string[];
  kind: 'line' | 'text' | 'number' | 'choice' | 'lines' | 'json';
  /** Set where a file can be chosen: what the value holds of it, and its media type. */
  file?: { as: 'address' | 'base64' | 'text'; mediaType: string };
  title: string | undefined;
  description: string | undefined;
  required: boolean;
  /** The optional object that this field lies in, and whether that object needs it. */
  group: { key: string; needsField: boolean } | null;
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

/** By JSON Schema, a string with a media type is the content itself. Bytes that are not encoded can only be an address. */
function fileOf(schema: Schema, root: Schema, isWholeInput: boolean): SchemaField['file'] {
  const isList = typeOf(schema) === 'array';
  const item = isList ? resolved(schema.items, root) : schema;
  const mediaType = textOf(item.contentMediaType);
  if (!mediaType || (typeOf(item) ?? 'string') !== 'string' || choicesOf(item).length > 0) return undefined;
  if (item.contentEncoding === 'base64' || item.format === 'base64' || item.format === 'byte')
    return { as: 'base64', mediaType };
  const isText = /^text\/|[/+](json|xml|yaml)\b/.test(mediaType) && !/^[ui]r[il]/.test(textOf(item.format) ?? '');
  if (isText && !isList) return { as: 'text', mediaType };
  // An input that is one string is text, in which an address names no file.
  return isText || (isWholeInput && !isList) ? undefined : { as: 'address', mediaType };
}

/** Whether an input of parts, with files, can fit the schema: `only` when nothing else can. */
export function takesParts(inputSchema: JsonSchema): 'no' | 'also' | 'only' {
  const schema = resolved(inputSchema, asSchema(inputSchema));
  const [required, names] = [[schema.required ?? []].flat(), Object.keys(asSchema(schema.properties))];
  if (![schema.type ?? 'object'].flat().includes('object') || required.some((name) => name !== 'parts')) return 'no';
  if (required.length > 0 || names.join() === 'parts') return 'only';
  return names.length === 0 || names.includes('parts') ? 'also' : 'no';
}

function kindOf(schema: Schema, root: Schema): SchemaField['kind'] {
  if (choicesOf(schema).length > 0) return 'choice';
  const type = typeOf(schema) ?? (schema.contentMediaType ? 'string' : undefined);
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
  function visit(
    given: unknown,
    steps: string[],
    required: boolean,
    group: SchemaField['group'] = null,
  ): SchemaField[] {
    const schema = resolved(given, root);
    const properties = Object.entries(asSchema(schema.properties));
    if (properties.length > 0 && properties.length <= room && steps.length < MAX_DEPTH) {
      room -= properties.length;
      const needed = [schema.required].flat();
      // A listing's schema is stored without the order of its keys, so `required` gives the best order there is.
      const rank = (name: string): number => (needed.includes(name) ? needed.indexOf(name) : needed.length);
      return properties
        .toSorted(([a], [b]) => rank(a) - rank(b))
        .flatMap(([name, property]) => {
          const needsField = needed.includes(name);
          const key = required ? null : group?.needsField ? group.key : JSON.stringify(steps);
          return visit(property, [...steps, name], required && needsField, key === null ? null : { key, needsField });
        });
    }
    const file = fileOf(schema, root, steps.length === 0);
    const kind = file && typeOf(schema) === 'array' ? 'lines' : kindOf(schema, root);
    const choices = choicesOf(schema);
    const title = textOf(schema.title) ?? textOf(steps.join(' › '));
    const initial = spelled(schema.default ?? schema.const, kind, choices);
    const sample = sampleOf(schema, kind);
    return [
      { steps, kind, file, title, description: textOf(schema.description), required, group, choices, initial, sample },
    ];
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
  return isExact(plain) ? { value } : { fault: 'inexact_number' };
}

export function readJson(text: string): Reading {
  try {
    const value: unknown = JSON.parse(text.trim());
    return inexactNumbers(text).next().done ? { value } : { fault: 'inexact_number' };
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

/** Blanks the defaults of each optional object that nobody has touched and that cannot be sent with its defaults alone. */
export function withoutIdleGroups(fields: SchemaField[], texts: string[]): string[] {
  return fields.map(({ group }, index) => {
    const members = fields.flatMap((field, at) =>
      group && field.group?.key === group.key ? [{ ...field, text: texts[at]!.trim() }] : [],
    );
    const isIdle =
      members.every(({ text, initial }) => text === '' || text === initial.trim()) &&
      members.some((member) => member.group?.needsField && member.text === '');
    return isIdle ? '' : texts[index]!;
  });
}

/** What each control holds for this input, or null when the controls cannot hold all of it. */
export function textsFor(fields: SchemaField[], input: unknown): string[] | null {
  const member = (within: unknown, step: string): unknown =>
    Object.hasOwn(asSchema(within), step) ? asSchema(within)[step] : undefined;
  const texts = fields.map(({ steps, kind, choices }) => spelled(steps.reduce(member, input), kind, choices));
  const values = fields.map((field, index) => (readField(field, texts[index]!) as { value?: unknown }).value);
  const sorted = (value: unknown): string =>
    JSON.stringify(value, (_key, each: unknown) =>
      each === asSchema(each) ? Object.entries(asSchema(each)).toSorted(([a], [b]) => (a < b ? -1 : 1)) : each,
    );
  return sorted(assemble(fields, values)) === sorted(input) ? texts : null;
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
  if (takesParts(inputSchema) === 'only') return { parts: [{ url: '<the url from POST /a2a/v1/files>' }] };
  const fields = fieldsOf(inputSchema);
  return assemble(
    fields,
    fields.map(({ required, sample }) => (required ? sample : undefined)),
  );
}
