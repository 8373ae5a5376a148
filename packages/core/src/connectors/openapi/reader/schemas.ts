/**
 * OpenAPI's schemas as one JSON Schema 2020-12 that stands alone. Where it must differ from the document it is looser,
 * since the service checks its own input, and an answer that fails the schema is not paid for.
 */
import { isObject, type JsonObject } from '@a2a-hub/a2a/cards/model';
import type { CardWarning } from '@a2a-hub/contracts/agents';
import { say } from '@a2a-hub/contracts/reasons';
import { type Documents, isReference } from './documents.ts';

/** Both schemas of an operation must fit in a card, and compile quickly. */
const BUDGET_CHARACTERS = 40_000;
const INLINE_DEPTH = 16;
const TEXT_CHARACTERS = 500;
const TYPES = new Set<unknown>(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);

/** A file in a request, as A2A's part for it. */
export const FILE_SCHEMA = {
  type: 'object',
  required: ['raw'],
  properties: {
    raw: { type: 'string', description: 'The bytes, in base64.' },
    filename: { type: 'string' },
    mediaType: { type: 'string' },
  },
};

const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;
const isFlag = (value: unknown): boolean => typeof value === 'boolean';
const isText = (value: unknown): value is string => typeof value === 'string';

function isPattern(value: unknown): boolean {
  try {
    return isText(value) && Boolean(new RegExp(value, 'u'));
  } catch {
    return false;
  }
}

/** The keywords that are taken over as they are, each when its value is of the right kind. */
const PLAIN: Record<string, (value: unknown) => boolean> = {
  const: () => true,
  enum: (value) => Array.isArray(value) && value.length > 0,
  minimum: Number.isFinite,
  maximum: Number.isFinite,
  exclusiveMinimum: Number.isFinite,
  exclusiveMaximum: Number.isFinite,
  minLength: isCount,
  maxLength: isCount,
  minItems: isCount,
  maxItems: isCount,
  minProperties: isCount,
  maxProperties: isCount,
  uniqueItems: isFlag,
  pattern: isPattern,
};

const FOR_INPUT: typeof PLAIN = {
  ...PLAIN,
  format: isText,
  title: isText,
  default: () => true,
  multipleOf: (value) => Number.isFinite(value) && (value as number) > 0,
};

export function typesOf(schema: JsonObject): unknown[] {
  return [...new Set([schema.type].flat().filter((type) => TYPES.has(type)))];
}

export function describedBy(text: unknown): JsonObject {
  return isText(text) && text.trim() ? { description: text.trim().slice(0, TEXT_CHARACTERS).toWellFormed() } : {};
}

/** OpenAPI 3.0's `nullable`. */
function orNull(schema: JsonObject): JsonObject {
  const isPlain = schema.type !== undefined && !['allOf', 'anyOf', 'const'].some((keyword) => keyword in schema);
  if (!isPlain) return { anyOf: [schema, { type: 'null' }] };
  const choices = Array.isArray(schema.enum) && { enum: [...new Set([...(schema.enum as unknown[]), null])] };
  return { ...schema, type: [...new Set([...typesOf(schema), 'null'])], ...choices };
}

/** A parent that lists its kinds, each of which extends it, would be checked without end. */
function cutLoops(definitions: Map<string, JsonObject>): void {
  const states = new Map<string, 'open' | 'done'>();
  function visit(schema: JsonObject): void {
    for (const inner of [schema.allOf ?? [], schema.anyOf ?? []].flat()) visit(inner as JsonObject);
    const name = isReference(schema) ? schema.$ref.split('/').at(-1)! : undefined;
    if (name !== undefined && states.get(name) === 'open') delete schema.$ref;
    else if (name !== undefined) enter(name);
  }
  function enter(name: string): void {
    if (states.has(name)) return;
    states.set(name, 'open');
    visit(definitions.get(name)!);
    states.set(name, 'done');
  }
  for (const name of definitions.keys()) enter(name);
}

export class SchemaWriter {
  /** Whether a binary string is a file, as it is in a multipart body. */
  takesFiles = false;
  readonly #documents: Documents;
  readonly #side: 'input' | 'output';
  /** By reference, in the order in which they were met, so that the nearest are written first. */
  readonly #names = new Map<string, string>();
  #left = BUDGET_CHARACTERS;
  /** Some inner parts did not fit, and take anything. */
  #shortened = false;
  /** The first rule that is not valid, and so is not checked. */
  #ignored: string | undefined;

  constructor(documents: Documents, side: 'input' | 'output') {
    this.#documents = documents;
    this.#side = side;
  }

  /** A schema at the top, where a reference is written out so that a reader sees its fields. */
  write(schema: unknown): JsonObject {
    const written = this.#convert(this.#documents.resolve(schema), 0);
    return isReference(schema) && schema.nullable === true ? orNull(written) : written;
  }

  /** The whole, with the definitions that it refers to. */
  finish(root: JsonObject): JsonObject {
    const definitions = new Map<string, JsonObject>();
    for (const [$ref, name] of this.#names) {
      definitions.set(name, this.#hasRoom() ? this.#convert(this.#documents.resolve({ $ref }), 0) : {});
    }
    cutLoops(definitions);
    return definitions.size > 0 ? { ...root, $defs: Object.fromEntries(definitions) } : root;
  }

  warnings(path: string): CardWarning[] {
    const rule = this.#ignored;
    return [
      ...(this.#shortened ? [{ code: 'schema_shortened', path, ...say('schema_shortened') }] : []),
      ...(rule ? [{ code: 'rule_ignored', path, ...say('rule_ignored', { rule }) }] : []),
    ];
  }

  #hasRoom(characters = 0): boolean {
    const fits = this.#left > characters;
    if (fits) this.#left -= characters;
    else this.#shortened = true;
    return fits;
  }

  #ignore(keyword: string, value: unknown): void {
    this.#ignored ??= `${keyword}: ${JSON.stringify(value).slice(0, 100).toWellFormed()}`;
  }

  #referTo(reference: string): JsonObject {
    let name = this.#names.get(reference);
    if (name === undefined) {
      const plain =
        reference
          .split('/')
          .at(-1)!
          .replace(/[^\w.-]|^_/g, '')
          .slice(0, 60) || 'schema';
      name = [...this.#names.values()].includes(plain) ? `${plain}@${this.#names.size}` : plain;
      this.#names.set(reference, name);
    }
    this.#left -= 2 * name.length + 24;
    return { $ref: `#/$defs/${name}` };
  }

  #convert(given: unknown, depth: number): JsonObject {
    if (!isObject(given) || !this.#hasRoom(depth > INLINE_DEPTH ? Infinity : 20)) return {};
    const isFile = given.format === 'binary' || (given.contentMediaType !== undefined && !given.contentEncoding);
    if (this.takesFiles && isFile && this.#hasRoom(200)) return FILE_SCHEMA;
    const schema = isReference(given) ? this.#referTo(given.$ref) : this.#ownRules(given, depth);
    const words = this.#side === 'input' ? describedBy(given.description) : {};
    this.#left -= JSON.stringify(words).length;
    return { ...(given.nullable === true ? orNull(schema) : schema), ...words };
  }

  #ownRules(given: JsonObject, depth: number): JsonObject {
    const inner = (schema: unknown): JsonObject => this.#convert(schema, depth + 1);
    const list = (schemas: unknown): JsonObject[] | undefined =>
      Array.isArray(schemas) && schemas.length > 0 && this.#hasRoom(3 * schemas.length)
        ? schemas.map(inner)
        : undefined;
    const isTyped = [given.type ?? []].flat().every((type) => TYPES.has(type));
    if (!isTyped) this.#ignore('type', given.type);
    const types = isTyped ? typesOf(given) : [];
    const schema: JsonObject = { type: types.length > 1 ? types : types[0] };
    for (const [keyword, isValid] of Object.entries(this.#side === 'input' ? FOR_INPUT : PLAIN)) {
      const value = given[keyword];
      if (value === undefined || (isFlag(value) && keyword.startsWith('exclusive'))) continue;
      if (!isValid(value)) this.#ignore(keyword, value);
      else if (this.#hasRoom(keyword.length + JSON.stringify(value).length + 4)) schema[keyword] = value;
    }
    if (this.#side === 'input' && given.additionalProperties === false) schema.additionalProperties = false;
    // In 3.0 these are flags on the bound.
    if (given.exclusiveMinimum === true) [schema.exclusiveMinimum, schema.minimum] = [schema.minimum, undefined];
    if (given.exclusiveMaximum === true) [schema.exclusiveMaximum, schema.maximum] = [schema.maximum, undefined];
    if (!this.#addProperties(given, schema, inner) || given.patternProperties) schema.additionalProperties = undefined;
    schema.prefixItems = list(given.prefixItems);
    if (isObject(given.items) && (schema.prefixItems || !given.prefixItems)) schema.items = inner(given.items);
    schema.allOf = list(given.allOf);
    // The kinds of a `oneOf` often overlap, and are told apart only by a discriminator.
    schema.anyOf = list(given.anyOf ?? given.oneOf);
    return Object.fromEntries(Object.entries(schema).filter(([, value]) => value !== undefined));
  }

  /** False when their names did not fit. */
  #addProperties(given: JsonObject, schema: JsonObject, inner: (schema: unknown) => JsonObject): boolean {
    const properties = isObject(given.properties) ? given.properties : {};
    const names = Object.keys(properties);
    const listed = Array.isArray(given.required) ? [...new Set(given.required.filter(isText))] : [];
    if (!this.#hasRoom(JSON.stringify([names, listed]).length + 3 * names.length)) return false;
    const otherSide = this.#side === 'input' ? 'readOnly' : 'writeOnly';
    const isAbsent = (field: unknown): boolean =>
      isObject(field) && (field[otherSide] ?? this.#documents.resolve(field)[otherSide]) === true;
    const required = listed.filter((name) => !isAbsent(properties[name]));
    if (names.length > 0) schema.properties = Object.fromEntries(names.map((name) => [name, inner(properties[name])]));
    if (required.length > 0) schema.required = required;
    if (isObject(given.additionalProperties)) schema.additionalProperties = inner(given.additionalProperties);
    return true;
  }
}
