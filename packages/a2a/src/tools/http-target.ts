/** Where the parameters of an OpenAPI operation go. Each stays a value: none can add a segment, a parameter or a header. */
import type { FieldError } from '@a2a-hub/contracts/errors';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { isObject, type JsonObject } from '../cards/model.ts';

export type Place = 'path' | 'query' | 'header' | 'cookie';

export interface Parameter {
  /** Its key in the input. That is its name, unless two parameters share one. */
  field: string;
  name: string;
  in: Place;
  /** One of OpenAPI's styles, or `json`. */
  style: string;
  explode: boolean;
  takesObject: boolean;
}

export const METHODS = ['GET', 'PUT', 'POST', 'DELETE', 'OPTIONS', 'HEAD', 'PATCH'] as const;

/** All that the hub keeps of a document in order to call one operation. */
export interface OperationPlan {
  method: (typeof METHODS)[number];
  /** A template, such as `/pets/{id}`. */
  path: string;
  parameters: Parameter[];
  /** The media type in which `body` is sent. */
  bodyType?: string;
  accept: string;
  /** Where the service wants an API key. */
  key?: { in: Exclude<Place, 'path'>; name: string };
  /** The header by which the service knows a repeated call. */
  idempotencyHeader?: string;
}

/** Everything is percent-encoded already. */
export interface Target {
  path: string;
  query: string[];
  cookies: string[];
  headers: Record<string, string>;
}

/** An input that cannot be sent. */
export class InputFault extends Error {
  readonly field: FieldError;

  constructor(name: string, said: Said) {
    super(said.message);
    this.field = { path: name ? `input.${name}` : 'input', ...said };
  }
}

const TARGET_CHARACTERS = 16_384;
const DELIMITERS = new Map([
  ['spaceDelimited', '%20'],
  ['pipeDelimited', '%7C'],
]);
/** A URL parser takes an encoded dot for a dot. */
export const DOT_SEGMENT = /^(\.|%2e){1,2}$/i;

export function encoded(text: string): string {
  return encodeURIComponent(text.toWellFormed());
}

/** `a[b][0]=c`, as most servers read a nested form. */
export function nestedPairs(name: string, value: unknown): [string, string][] {
  if (value == null) return [];
  if (typeof value !== 'object') return [[name, String(value as string)]];
  return Object.entries(value).flatMap(([key, inner]) => nestedPairs(`${name}[${key}]`, inner));
}

function plainText({ field }: Parameter, value: unknown): string {
  if (typeof value === 'object') throw new InputFault(field, say('parameter_not_plain'));
  return String(value as string);
}

/** The value's items. Those of an exploded object have their keys. */
function itemsOf(parameter: Parameter, value: unknown): { key?: string; text: string }[] {
  if (parameter.style === 'json') return [{ text: JSON.stringify(value) }];
  if (!parameter.takesObject || !isObject(value)) {
    return (Array.isArray(value) ? value : [value]).map((item) => ({ text: plainText(parameter, item) }));
  }
  return Object.entries(value).flatMap(([key, item]) => {
    if (item === null) return [];
    if (!parameter.explode) return [{ text: key }, { text: plainText(parameter, item) }];
    return [item].flat().map((each) => ({ key, text: plainText(parameter, each) }));
  });
}

function inPathOrHeader(parameter: Parameter, value: unknown, encode: (text: string) => string): string {
  const { style, explode, name } = parameter;
  const named = style === 'matrix' && explode ? name : undefined;
  const items = itemsOf(parameter, value).map(({ key = named, text }) =>
    key === undefined ? encode(text) : `${encode(key)}=${encode(text)}`,
  );
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`;
  if (style === 'matrix') return explode ? `;${items.join(';')}` : `;${encode(name)}=${items.join()}`;
  return items.join();
}

function pairsOf(parameter: Parameter, value: unknown, { parameters, key: apiKey, path }: OperationPlan): string[] {
  const { name, style, explode, field } = parameter;
  if (style === 'deepObject') return nestedPairs(name, value).map((pair) => pair.map(encoded).join('='));
  const items = itemsOf(parameter, value);
  if (items.length === 0) return [];
  if (!explode) return [`${encoded(name)}=${items.map(({ text }) => encoded(text)).join(DELIMITERS.get(style))}`];
  const others = parameters.filter((other) => other !== parameter && other.in === parameter.in);
  const fixed = new URLSearchParams(path.split('?')[1]).keys();
  const taken = new Set([...others.map((other) => other.name), apiKey?.name, ...fixed]);
  return items.map(({ key, text }) => {
    if (key !== undefined && taken.has(key)) throw new InputFault(field, say('parameter_repeated', { name: key }));
    return `${encoded(key ?? name)}=${encoded(text)}`;
  });
}

function valueIn(input: JsonObject, { field }: Parameter): unknown {
  return Object.hasOwn(input, field) ? input[field] : undefined;
}

function filledSegment(template: string, { parameters }: OperationPlan, input: JsonObject): string {
  let last: Parameter | undefined;
  const segment = template.replace(/{([^{}]+)}/g, (_blank, name: string) => {
    last = parameters.find((parameter) => parameter.in === 'path' && parameter.name === name)!;
    const value = valueIn(input, last);
    if (value == null) throw new InputFault(last.field, say('required'));
    const text = inPathOrHeader(last, value, encoded);
    if (text === '' || DOT_SEGMENT.test(text)) throw new InputFault(last.field, say('path_value_refused'));
    return text;
  });
  if (last && DOT_SEGMENT.test(segment)) throw new InputFault(last.field, say('path_value_refused'));
  return segment;
}

/** Throws `InputFault`. */
export function targetOf(plan: OperationPlan, input: unknown): Target {
  if (!isObject(input)) throw new InputFault('', say('arguments_expected'));
  const given = plan.parameters.filter((parameter) => valueIn(input, parameter) != null);
  if (JSON.stringify(given.map((parameter) => valueIn(input, parameter))).length > TARGET_CHARACTERS)
    throw new InputFault('', say('parameters_too_long', { limit: TARGET_CHARACTERS }));

  const [template = '', fixedQuery] = plan.path.split('?');
  const path = template.split('/').map((segment) => filledSegment(segment, plan, input));
  const target: Target = { path: path.join('/'), query: fixedQuery ? [fixedQuery] : [], cookies: [], headers: {} };
  for (const parameter of given) {
    const value = valueIn(input, parameter);
    if (parameter.in === 'query') target.query.push(...pairsOf(parameter, value, plan));
    if (parameter.in === 'cookie') target.cookies.push(...pairsOf(parameter, value, plan));
    if (parameter.in !== 'header') continue;
    const text = inPathOrHeader(parameter, value, String);
    if (!/^[\x20-\x7e]*$/.test(text)) throw new InputFault(parameter.field, say('header_not_ascii'));
    target.headers[parameter.name.toLowerCase()] = text;
  }
  return target;
}

/** Why the input's parameters cannot be sent. Empty when they can. */
export function targetErrors(plan: OperationPlan, input: unknown): FieldError[] {
  try {
    targetOf(plan, input);
    return [];
  } catch (error) {
    if (error instanceof InputFault) return [error.field];
    throw error;
  }
}
