// Compares two of the hub's OpenAPI documents. It knows the keywords that zod writes, and counts a change to any other
// as breaking, so that nothing passes unread.
import { isDeepStrictEqual } from 'node:util';

interface Schema {
  [keyword: string]: unknown;
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
}
interface Body {
  $ref?: string;
  required?: boolean;
  content?: Record<string, { schema: Schema }>;
}
interface Operation {
  operationId: string;
  security: object[];
  parameters: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Body;
  responses: Record<string, Body>;
}
export interface ApiDocument {
  paths: Record<string, Record<string, Operation>>;
}

/** A request may only become easier to make, and an answer only more definite. */
type Direction = 'request' | 'answer';
interface Comparison {
  kept: ApiDocument;
  present: ApiDocument;
  direction: Direction;
  /** The pairs of models being compared, since a model can contain itself. */
  within: string[];
}

const NOTES = ['description', 'examples', 'title', 'deprecated'];
const PARTS = ['items', 'additionalProperties', 'propertyNames'];
const STRUCTURE = ['type', 'enum', 'properties', 'required', ...PARTS];

function resolved<Part extends { $ref?: string }>(document: ApiDocument, { $ref, ...own }: Part): Part {
  const path = $ref?.split('/').slice(1) ?? [];
  const target = $ref && path.reduce<object>((part, name) => Reflect.get(part, name) as object, document);
  return (target ? resolved(document, { ...target, ...own }) : own) as Part;
}

/** Each form that a value may take, with one type. */
function formsOf(document: ApiDocument, schema: Schema): Schema[] {
  const { anyOf, oneOf, const: only, ...own } = resolved(document, schema);
  const choices = anyOf ?? oneOf;
  if (choices) return choices.flatMap((choice) => formsOf(document, { ...own, ...choice }));
  return [own.type].flat().map((type) => ({ ...own, type, ...(only !== undefined && { enum: [only] }) }));
}

function ruleChanges(direction: Direction, at: string, old: Schema, now: Schema): string[] {
  const keywords = Object.keys({ ...old, ...now }).filter((name) => ![...NOTES, ...STRUCTURE].includes(name));
  return keywords.flatMap((name) => {
    const [before, after] = [old[name], now[name]];
    const isBound = /^(exclusiveM|m)(in|ax)/.test(name);
    if (isDeepStrictEqual(before, after) || (name === 'default' && before === undefined)) return [];
    if (name !== 'default' && (direction === 'request' ? after : before) === undefined) return [];
    const isLooser = /min/i.test(name) ? Number(after) < Number(before) : Number(after) > Number(before);
    if (isBound && (direction === 'answer' || isLooser)) return [];
    return [`${at}: ${name} changed from ${JSON.stringify(before) ?? 'none'} to ${JSON.stringify(after) ?? 'none'}`];
  });
}

function valueChanges(direction: Direction, at: string, old: Schema, now: Schema): string[] {
  if (!now.enum) return [];
  if (!old.enum) return direction === 'request' ? [`${at}: now takes only some values`] : [];
  const lost = old.enum.filter((value) => !now.enum!.includes(value));
  return lost.map((value) => `${at}: the value ${JSON.stringify(value)} has gone`);
}

function fieldChanges(comparison: Comparison, at: string, old: Schema, now: Schema): string[] {
  const lacking = (a: Schema, b: Schema): string[] => a.required?.filter((name) => !b.required?.includes(name)) ?? [];
  const needs =
    comparison.direction === 'request'
      ? lacking(now, old).map((name) => `${at}.${name}: is now required`)
      : lacking(old, now).flatMap((name) => (now.properties?.[name] ? [`${at}.${name}: may now be missing`] : []));
  const fields = Object.entries(old.properties ?? {}).flatMap(([name, field]) => {
    const successor = now.properties?.[name];
    return successor ? schemaChanges(comparison, `${at}.${name}`, field, successor) : [`${at}.${name}: has gone`];
  });
  const parts = PARTS.filter((name) => (old[name] ?? now[name]) !== undefined).flatMap((name) => {
    const [before, after] = [old[name] ?? {}, now[name] ?? {}];
    if (after === false && before !== false && comparison.direction === 'request') return [`${at}: refuses ${name}`];
    return before && after ? schemaChanges(comparison, `${at}[]`, before as Schema, after as Schema) : [];
  });
  return [...needs, ...fields, ...parts];
}

function schemaChanges(outer: Comparison, at: string, old: Schema, now: Schema): string[] {
  const pair = JSON.stringify([old, now]);
  if (outer.within.includes(pair)) return [];
  const comparison = { ...outer, within: [...outer.within, pair] };
  const { direction } = comparison;
  const [olds, nows] = [formsOf(comparison.kept, old), formsOf(comparison.present, now)];
  const [sent, taken] = direction === 'request' ? [olds, nows] : [nows, olds];
  return sent.flatMap((form) => {
    const fitting = taken.filter(
      ({ type }) => !type || type === form.type || (type === 'number' && form.type === 'integer'),
    );
    const outcomes = fitting.map((other) => {
      const [before, after] = direction === 'request' ? [form, other] : [other, form];
      return [
        ...ruleChanges(direction, at, before, after),
        ...valueChanges(direction, at, before, after),
        ...fieldChanges(comparison, at, before, after),
      ];
    });
    const change = direction === 'request' ? 'no longer takes' : 'may now be';
    return outcomes.sort((a, b) => a.length - b.length)[0] ?? [`${at}: ${change} ${String(form.type ?? 'anything')}`];
  });
}

function bodyChanges(comparison: Comparison, at: string, old: Body = {}, now: Body = {}): string[] {
  const successors = resolved(comparison.present, now).content;
  return Object.entries(resolved(comparison.kept, old).content ?? {}).flatMap(([type, { schema }]) =>
    successors?.[type] ? schemaChanges(comparison, at, schema, successors[type].schema) : [`${at}: ${type} has gone`],
  );
}

function parametersOf({ parameters }: Operation): Schema {
  const nameOf = (parameter: Operation['parameters'][number]): string => `${parameter.in}.${parameter.name}`;
  return {
    properties: Object.fromEntries(parameters.map((parameter) => [nameOf(parameter), parameter.schema])),
    required: parameters.filter(({ required }) => required).map(nameOf),
  };
}

function operationChanges(kept: ApiDocument, present: ApiDocument, old: Operation, now: Operation): string[] {
  const request: Comparison = { kept, present, direction: 'request', within: [] };
  const waysIn = ({ security }: Operation): string[] =>
    (security.length > 0 ? security : [{}]).map((way) => JSON.stringify(way));
  const lostWays = waysIn(now).includes('{}') ? [] : waysIn(old).filter((way) => !waysIn(now).includes(way));
  return [
    ...(old.operationId === now.operationId ? [] : ['operationId: has changed']),
    ...lostWays.map((way) => `security: no longer takes ${way}`),
    ...schemaChanges(request, 'parameters', parametersOf(old), parametersOf(now)),
    ...(now.requestBody?.required && !old.requestBody?.required ? ['body: is now required'] : []),
    ...bodyChanges(request, 'body', old.requestBody, now.requestBody),
    ...Object.entries(old.responses).flatMap(([status, answer]) =>
      now.responses[status]
        ? bodyChanges({ ...request, direction: 'answer' }, status, answer, now.responses[status])
        : [`${status}: has gone`],
    ),
  ];
}

/** What in the present document would break a client that was written against the kept one. */
export function breakingChanges(kept: ApiDocument, present: ApiDocument): string[] {
  return Object.entries(kept.paths).flatMap(([path, operations]) =>
    Object.entries(operations).flatMap(([method, old]) => {
      const now = present.paths[path]?.[method];
      const changes = now ? operationChanges(kept, present, old, now) : ['has gone'];
      return [...new Set(changes)].map((change) => `${method.toUpperCase()} ${path} ${change}`);
    }),
  );
}
