/** Turns the text of a CSV row into the input that an agent's schema asks for. */
import { inexactNumbers, isExact } from '@a2a-hub/contracts/exact-numbers';
import { say } from '@a2a-hub/contracts/reasons';
import { HubError, invalidField } from '../../platform/errors.ts';
import { parseJson } from '../../platform/json.ts';

type Schema = Record<string, unknown>;

const MOST_PARTS = 200;
const BOOLEANS = new Map([
  ...['true', 'yes', '1', '是'].map((word) => [word, true] as const),
  ...['false', 'no', '0', '否'].map((word) => [word, false] as const),
]);

function isObject(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function pointedAt(root: unknown, ref: unknown): unknown {
  if (typeof ref !== 'string' || !ref.startsWith('#/')) return undefined;
  const steps = ref.slice(2).split('/');
  return steps.reduce((at, step) => (isObject(at) ? at[step.replaceAll('~1', '/').replaceAll('~0', '~')] : at), root);
}

/** The schema, and those that it refers to or combines. */
function partsOf(root: unknown, ...schemas: unknown[]): Schema[] {
  const parts = new Set(schemas.filter(isObject));
  for (const { $ref, allOf, anyOf, oneOf } of parts) {
    const inner = [pointedAt(root, $ref), allOf, anyOf, oneOf].flat().filter(isObject);
    for (const part of inner.slice(0, MOST_PARTS - parts.size)) parts.add(part);
  }
  return [...parts];
}

function typesOf(parts: Schema[]): Set<unknown> {
  const typeOf = (value: unknown): string => (value === null ? 'null' : typeof value);
  return new Set(
    parts.flatMap((part) => [part['type'] ?? [], [part['enum'] ?? [], part['const'] ?? []].flat().map(typeOf)].flat()),
  );
}

/** A number with grouped digits or a decimal comma, in JSON's spelling. */
function plainNumber(given: string, path: string, pointsMayGroup: boolean): string {
  const text = given.replace(/^\u2212/, '-').replace(/(?<=\d)[ '’](?=\d{3}\b)/g, '');
  const mark = /^[+-]?[1-9]\d{0,2}([,.])\d{3}$/.exec(text)?.[1];
  if (mark === ',' || (mark && pointsMayGroup)) throw invalidField(path, say('cell_ambiguous_number', { text: given }));
  if (/^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text)) return text.replaceAll(',', '');
  if (/^[+-]?[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})$/.test(text)) return text.replaceAll('.', '').replace(',', '.');
  return text.replace(',', '.');
}

/** Parses JSON, unless that would change one of its numbers. */
export function exactJson(text: string, path: string): unknown {
  const value = parseJson(text);
  const inexact = inexactNumbers(text).next().value;
  if (inexact) throw invalidField([path, ...inexact.path].join('.'), say('inexact_number'));
  return value;
}

/** Text that is none of the types stays text, and the schema then says what is wrong with it. */
function valueOf(text: string, types: Set<unknown>, path: string, delimiter: string): unknown {
  if (types.has('string') || types.size === 0) return text;
  const word = text.normalize('NFKC').trim().toLowerCase();
  if (types.has('number') || types.has('integer')) {
    // Spreadsheets save with semicolons where the comma is the decimal mark.
    const literal = plainNumber(word, path, delimiter === ';' || !types.has('number'));
    if (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/.test(literal)) {
      if (!isExact(literal)) throw invalidField(path, say('inexact_number'));
      return Number(literal);
    }
  }
  if (types.has('boolean') && BOOLEANS.has(word)) return BOOLEANS.get(word);
  if (types.has('null') && (word === 'null' || word === '')) return null;
  try {
    return /^[[{]/.test(word) ? exactJson(text, path) : text;
  } catch (error) {
    if (error instanceof HubError && error.code === 'invalid_json') return text;
    throw error;
  }
}

/** The one spelling in which names of columns are compared. */
export function columnKey(name: string): string {
  return name
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, '_');
}

/**
 * A column fills the property of its name, in whatever letter case. An empty cell leaves out a property that may be left
 * out. Under a schema that wants no object, a lone column is the input itself.
 */
export function cellReader(schema: unknown, columns: string[], delimiter: string): (cells: string[]) => unknown {
  const parts = partsOf(schema, schema);
  const whole = typesOf(parts);
  if (columns.length === 1 && whole.size > 0 && !whole.has('object')) {
    return ([text = '']) => valueOf(text, whole, 'input', delimiter);
  }
  const properties = parts.flatMap((part) => (isObject(part['properties']) ? Object.entries(part['properties']) : []));
  const names = new Set(properties.map(([name]) => name));
  const alike = new Map([...names].filter((name) => !columns.includes(name)).map((name) => [columnKey(name), name]));
  const required = new Set(parts.flatMap((part) => part['required'] ?? []));
  const fields = columns.map((column) => {
    const name = names.has(column) ? column : (alike.get(columnKey(column)) ?? column);
    const own = names.has(name) ? properties.filter(([each]) => each === name).map(([, part]) => part) : [];
    const types = typesOf(
      partsOf(schema, ...(own.length > 0 ? own : parts.map((part) => part['additionalProperties']))),
    );
    const canBeEmpty = types.has('string') || types.has('null');
    return { name, types, keepsEmpty: types.size === 0 || (required.has(name) && canBeEmpty) };
  });
  return (cells) =>
    Object.fromEntries(
      fields.flatMap(({ name, types, keepsEmpty }, at) => {
        const text = cells[at] ?? '';
        return text === '' && !keepsEmpty ? [] : [[name, valueOf(text, types, `input.${name}`, delimiter)]];
      }),
    );
}
