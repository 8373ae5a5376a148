/** One operation, as a card and as the plan by which it is called. */
import { isObject, type JsonObject } from '@a2a-hub/a2a/cards/model';
import { toolCard } from '@a2a-hub/a2a/tools/card';
import { DOT_SEGMENT, type OperationPlan, type Parameter, type Place } from '@a2a-hub/a2a/tools/http-target';
import { say } from '@a2a-hub/contracts/reasons';
import type { DescribedTool } from '../../tool-offering.ts';
import { BODY_FORMS, bodyFormOf, essenceOf } from '../media-types.ts';
import { type Documents, Unusable } from './documents.ts';
import { describedBy, FILE_SCHEMA, SchemaWriter, typesOf } from './schemas.ts';

export interface Operation {
  name: string;
  method: OperationPlan['method'];
  path: string;
  /** The path's own object, whose parameters and servers its operations share. */
  shared: JsonObject;
  own: JsonObject;
}

type Declared = JsonObject & { name: string; in: Place };

const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];
const PLACES: unknown[] = ['path', 'query', 'header', 'cookie'];
const HEADER_NAME = /^[\w-]{1,100}$/;
const MEDIA_TYPE = /^[\x20-\x7e]{3,200}$/;
const IDEMPOTENCY_HEADER = /^(x-)?idempotency-key$/i;
/** Headers that frame or route a request, or that the hub sets. No requester gives them. */
const CLOSED_HEADER =
  /^(accept|accept-encoding|authorization|cookie|host|via|te|trailer|connection|upgrade|expect|keep-alive|transfer-encoding|forwarded|traceparent|tracestate|(content|proxy|a2a|x-forwarded|x-original|x-rewrite)-.*|x-(http-)?method(-override)?)$/i;

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function entriesOf(value: unknown): [string, unknown][] {
  return isObject(value) ? Object.entries(value) : [];
}

export function wordsOf({ own, shared }: Operation): string {
  const texts = [own.summary ?? shared.summary, own.description ?? shared.description];
  return [...new Set(texts.flatMap((text) => (typeof text === 'string' && text.trim()) || []))].join('\n\n');
}

/** The server that the document is on, or else the first that has TLS, or else the first. */
function serverOf({ root, url }: Documents, { own, shared }: Operation): string {
  const servers = [own.servers, shared.servers, root.servers].map(listOf).find((list) => list.length > 0) ?? [];
  const addresses = servers.filter(isObject).map(({ url: template, variables }) => {
    const defaults = new Map(entriesOf(variables).map(([name, each]) => [name, isObject(each) && each.default]));
    const filled = String((template as string) ?? '/').replace(/{([^{}]+)}/g, (blank, name: string) =>
      ['string', 'number'].includes(typeof defaults.get(name)) ? String(defaults.get(name)) : blank,
    );
    return URL.parse(filled || '/', url)?.href ?? filled;
  });
  const home = new URL('/', url).href;
  return (
    addresses.find((each) => each.startsWith(home)) ??
    addresses.find((each) => each.startsWith('https:')) ??
    addresses[0] ??
    home
  );
}

/** Whether the operation needs credentials, and where its API keys go. */
function securityOf(documents: Documents, { own }: Operation): { needed: boolean; keys: Declared[]; bearer: boolean } {
  const ways = listOf(own.security ?? documents.root.security).map((way) => entriesOf(way).map(([name]) => name));
  const known = documents.resolve(documents.resolve(documents.root.components).securitySchemes);
  const schemes = [...new Set(ways.flat())].map((name) => documents.resolve(known[name]));
  const isKey = ({ type, name, in: place }: JsonObject): boolean =>
    type === 'apiKey' &&
    typeof name === 'string' &&
    HEADER_NAME.test(name) &&
    PLACES.includes(place) &&
    place !== 'path';
  return {
    needed: ways.length > 0 && ways.every((way) => way.length > 0),
    keys: schemes.filter(isKey) as Declared[],
    bearer: schemes.some(({ scheme }) => /^bearer$/i.test(String(scheme))),
  };
}

function placeKey({ name, in: place }: Pick<Declared, 'name' | 'in'>): string {
  return `${place}.${place === 'header' ? name.toLowerCase() : name}`;
}

/** An operation's own parameter replaces its path's. Every blank of the path has one, and no other is in the path. */
function declaredIn(documents: Documents, { own, shared }: Operation, path: string): Declared[] {
  const blanks = [...path.matchAll(/{([^{}/]+)}/g)].map(([, name]) => name!);
  const assumed = blanks.map((name) => ({ name, in: 'path', schema: { type: 'string' } }));
  const all = [...assumed, ...listOf(shared.parameters), ...listOf(own.parameters)]
    .map((parameter) => documents.resolve(parameter))
    .filter((parameter): parameter is Declared => typeof parameter.name === 'string' && PLACES.includes(parameter.in))
    .filter(({ name, in: place }) => place !== 'path' || blanks.includes(name));
  return [...new Map(all.map((parameter) => [placeKey(parameter), parameter])).values()];
}

function takesObject(documents: Documents, given: unknown, depth = 0): boolean {
  const schema = documents.resolve(given);
  if (typesOf(schema).includes('object') || schema.properties) return true;
  const kinds = depth < 3 ? [schema.anyOf, schema.oneOf, schema.allOf].flatMap(listOf) : [];
  return kinds.some((kind) => takesObject(documents, kind, depth + 1));
}

function bodyOf(
  documents: Documents,
  writer: SchemaWriter,
  { own }: Operation,
): { type: string; schema: JsonObject; required: boolean } | null {
  const body = documents.resolve(own.requestBody);
  const rank = ([type]: [string, unknown]): number => BODY_FORMS.indexOf(bodyFormOf(type));
  const [best] = entriesOf(body.content)
    .filter(([type]) => MEDIA_TYPE.test(type))
    .toSorted((a, b) => rank(a) - rank(b));
  if (!best) return null;
  const given = documents.resolve(best[1]).schema;
  const isLoose = best[0].includes('*') && (bodyFormOf(best[0]) === 'json' || takesObject(documents, given));
  const type = isLoose ? 'application/json' : best[0];
  writer.takesFiles = bodyFormOf(type) === 'multipart';
  const schema = bodyFormOf(type) === 'bytes' ? { anyOf: [{ type: 'string' }, FILE_SCHEMA] } : writer.write(given);
  return { type, schema: { ...schema, ...describedBy(body.description) }, required: body.required === true };
}

/** The schema of any 2xx answer. It is empty when one of them is not JSON, or is not described. */
function answersOf(
  documents: Documents,
  writer: SchemaWriter,
  { own, method }: Operation,
): { accept: string; schema: JsonObject } {
  const successes = entriesOf(documents.resolve(own.responses)).filter(([status]) => /^2(\d\d|xx)$/i.test(status));
  const answers = successes.map(([status, response]) => {
    const content = entriesOf(documents.resolve(response).content).filter(([type]) => MEDIA_TYPE.test(type));
    const json =
      content.find(([type]) => essenceOf(type) === 'application/json') ??
      content.find(([type]) => bodyFormOf(type) === 'json');
    const isEmpty = status === '204' || method === 'HEAD';
    return {
      type: (json ?? content[0])?.[0],
      schema: isEmpty ? { type: 'null' } : json && documents.resolve(json[1]).schema,
    };
  });
  const types = [...new Set(answers.flatMap(({ type }) => type ?? []))];
  const accept = types.slice(0, 10).join(', ') || 'application/json, */*;q=0.8';
  if (answers.length === 0 || answers.some(({ schema }) => !schema)) return { accept, schema: {} };
  const distinct = new Map(answers.map(({ schema }) => [JSON.stringify(schema), schema]));
  const kinds = [...distinct.values()].map((schema) => writer.write(schema));
  return { accept, schema: writer.finish(kinds.length === 1 ? kinds[0]! : { anyOf: kinds }) };
}

function pathOf({ path: given }: Operation): string {
  // Some documents tell operations on one path apart by a fragment, which is never sent.
  const path = given.split('#', 1)[0]!;
  const segments = path.split('?', 1)[0]!.split('/');
  const hasStrayBrace = segments.some((segment) => /[{}]/.test(segment.replace(/{[^{}]+}/g, '')));
  if (
    path.startsWith('/') &&
    !/[\\\p{Cc}]/u.test(path) &&
    !hasStrayBrace &&
    !segments.some((segment) => DOT_SEGMENT.test(segment))
  )
    return path;
  throw new Unusable(say('openapi_path_invalid', { path: given.slice(0, 200) }));
}

/** `ownHeaders` are those that the owner's credentials fill. */
export function describeOperation(documents: Documents, operation: Operation, ownHeaders: string[]): DescribedTool {
  const { name, method } = operation;
  const path = pathOf(operation);
  const security = securityOf(documents, operation);
  const declared = declaredIn(documents, operation, path.split('?', 1)[0]!);
  const idempotency = declared.find((each) => each.in === 'header' && IDEMPOTENCY_HEADER.test(each.name));
  const filled = new Set(
    [...security.keys, ...ownHeaders.map((header) => ({ name: header, in: 'header' as const }))].map(placeKey),
  );
  const isOpen = (each: Declared): boolean =>
    each !== idempotency &&
    !filled.has(placeKey(each)) &&
    (each.in !== 'header' || (HEADER_NAME.test(each.name) && !CLOSED_HEADER.test(each.name)));

  const [input, output] = [new SchemaWriter(documents, 'input'), new SchemaWriter(documents, 'output')];
  const takesBody = operation.own.requestBody !== undefined && method !== 'GET' && method !== 'HEAD';
  const fields = new Map<string, JsonObject>();
  const required: string[] = [];
  const parameters = declared.filter(isOpen).map((each): Parameter => {
    const isTaken = fields.has(each.name) || (takesBody && each.name === 'body');
    const field = isTaken ? `${each.in}.${each.name}` : each.name;
    const [type, media] = entriesOf(each.content)[0] ?? [];
    const schema = type ? documents.resolve(media).schema : each.schema;
    const usual = each.in === 'query' || each.in === 'cookie' ? 'form' : 'simple';
    const style =
      type && bodyFormOf(type) === 'json' ? 'json' : typeof each.style === 'string' ? each.style.slice(0, 20) : usual;
    fields.set(field, { ...input.write(schema), ...describedBy(each.description) });
    if (each.in === 'path' || each.required === true) required.push(field);
    const explode = typeof each.explode === 'boolean' ? each.explode : style === 'form';
    return { field, name: each.name, in: each.in, style, explode, takesObject: takesObject(documents, schema) };
  });
  const body = takesBody ? bodyOf(documents, input, operation) : null;
  if (body) fields.set('body', body.schema);
  if (body?.required) required.push('body');
  const inputSchema = input.finish({
    type: 'object',
    properties: Object.fromEntries(fields),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  });
  const { accept, schema: outputSchema } = answersOf(documents, output, operation);

  const [key] = security.bearer ? [] : security.keys;
  const plan: OperationPlan = {
    method,
    path,
    parameters,
    accept,
    ...(body && { bodyType: body.type }),
    ...(key && { key: { in: key.in as 'header', name: key.name } }),
    ...(idempotency && { idempotencyHeader: idempotency.name.toLowerCase() }),
  };
  const endpoint = serverOf(documents, operation);
  const tags = listOf(operation.own.tags).filter((tag) => typeof tag === 'string');
  const card = toolCard({ name, description: wordsOf(operation), tags, inputSchema, outputSchema });
  return {
    card: { ...card, endpoint, ...(security.needed && { auth: { type: 'api_key' } }) },
    tool: {
      kind: 'openapi',
      endpoint,
      name,
      plan,
      repeatable: SAFE_METHODS.includes(method) || idempotency !== undefined,
    },
    warnings: [...input.warnings('input_schema'), ...output.warnings('output_schema')],
  };
}
