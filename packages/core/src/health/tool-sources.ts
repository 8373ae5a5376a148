/** Reads the tools of an MCP server, or the operations of an OpenAPI document, as cards. */
import type { AgentAuth } from '@a2a-hub/contracts/agents';
import type { ToolChoice } from '@a2a-hub/contracts/errors';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { type FetchedSource, type ToolConnection, UNSIGNED, vetAuth } from '../agents/index.ts';
import { describeOperations, describeTools, type Offering, type Wish } from '../connectors/index.ts';
import { SECOND_MS } from '../platform/clock.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import { headerOf, type Reply, vetUrl } from '../platform/http.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { requireStorable } from '../platform/json.ts';
import { createTurns } from '../platform/turns.ts';
import { turnOf } from '../platform/unpaid.ts';
import { type DocumentKind, requestDocument } from './fetch-card.ts';

export interface ToolPlace {
  kind: ToolConnection['kind'];
  url: string;
  auth: AgentAuth;
  tenantId: string;
  /** The listing's `forward_headers`, which a requester gives as credentials and not as parameters. */
  forwarded: string[];
}

export interface Found extends Offering {
  place: ToolPlace;
  etag: string | null;
}

/** The names of a request's fields, for each kind. */
export const FIELDS = {
  mcp: { url: 'mcp_url', one: 'tool', several: 'tools' },
  openapi: { url: 'openapi_url', one: 'operation', several: 'operations' },
} as const;

const OPENAPI: DocumentKind = {
  field: 'openapi_url',
  headers: { accept: 'application/json, application/yaml, */*;q=0.8' },
  timeoutMs: 30 * SECOND_MS,
  maxBytes: LIMITS.openapiBytes,
};

/** Each step of a reading has its time limit, so a tenant's line moves. */
const readingsOf = perHub(() => createTurns({ total: Infinity, each: 2 }));

function bodyOf(reply: Reply, url: string): Buffer {
  if (reply.status === 200) return reply.body;
  const code = reply.status === 401 || reply.status === 403 ? 'openapi_needs_credentials' : 'url_answered';
  throw invalidField(OPENAPI.field, say(code, { url, http: reply.status }), 'card_unreachable');
}

async function readDocument(hub: Hub, place: ToolPlace, wish: Wish, knownEtag: string | null): Promise<Found | null> {
  const { url, auth, tenantId } = place;
  const request = (address: string, signIn: AgentAuth, etag: string | null): Promise<Reply> =>
    requestDocument(hub, OPENAPI, address, { ...signIn, ownerId: tenantId }, etag);
  const reply = await request(url, auth, knownEtag);
  if (reply.status === 304 && knownEtag) return null;
  const document = { url: reply.url.href.split('#', 1)[0]!, body: bodyOf(reply, url) };
  const keyHeader = auth.type === 'api_key' && auth.header ? [auth.header] : [];
  const terms = { wish, ownHeaders: [...place.forwarded, ...keyHeader, ...Object.keys(auth.headers ?? {})] };
  const { standsAlone, ...offering } = await describeOperations(turnOf(tenantId), document, terms, async (other) => {
    const isOwn = URL.parse(other)?.origin === new URL(url).origin;
    return bodyOf(await request(other, isOwn ? auth : { type: 'none' }, null), other);
  });
  // An ETag says nothing of the other documents.
  return { ...offering, place, etag: (standsAlone && headerOf(reply, 'etag')) || null };
}

/** Null when the document still has the ETag that was given. */
export async function findTools(
  hub: Hub,
  place: ToolPlace,
  wish: Wish,
  etag: string | null = null,
): Promise<Found | null> {
  const { kind, url, auth, tenantId } = place;
  vetUrl(hub, url, FIELDS[kind].url);
  vetAuth(hub, auth);
  const release = await readingsOf(hub).take(turnOf(tenantId));
  try {
    if (kind === 'openapi') return await readDocument(hub, place, wish, etag);
    return { ...(await describeTools(hub, url, { ...auth, ownerId: tenantId }, wish)), place, etag: null };
  } finally {
    release();
  }
}

function choiceRequired(path: string, said: Said, choices: ToolChoice[]): HubError {
  return new HubError('choice_required', said, { errors: [{ path, ...said }], choices });
}

/** Refuses a wish that named nothing, where there is nothing or too much. */
export function requirePicked({ place, picked, choices }: Found, field: 'one' | 'several'): void {
  const fields = FIELDS[place.kind];
  if (choices.length === 0) throw invalidField(fields.url, say('tools_none'), 'card_invalid');
  if (picked.length === 0)
    throw choiceRequired(fields[field], say('tool_choice_required', { count: choices.length }), choices);
}

/** The card of one that was picked, or else the refusal. */
export function sourceFrom(
  { place, choices, etag }: Found,
  { name, described, refusal }: Found['picked'][number],
): FetchedSource {
  const field = FIELDS[place.kind].one;
  if (refusal) throw invalidField(field, refusal, 'card_invalid');
  if (!described) throw choiceRequired(field, say('tool_unknown', { name }), choices);
  requireStorable({ [field]: described.tool });
  return { ...described, url: place.url, etag, signature: UNSIGNED };
}

/** The card of the tool of that name, or of the only one. Null when the document still has that ETag. */
export async function findTool(
  hub: Hub,
  place: ToolPlace,
  name: string | undefined,
  etag: string | null = null,
): Promise<FetchedSource | null> {
  const found = await findTools(hub, place, { names: name === undefined ? undefined : [name], most: 1 }, etag);
  if (!found) return null;
  requirePicked(found, 'one');
  return sourceFrom(found, found.picked[0]!);
}
