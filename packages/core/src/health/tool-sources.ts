/** Reads the tools of an MCP server, or the operations of an OpenAPI document, as cards. */
import type { ToolChoice } from '@a2a-hub/contracts/errors';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { TOOL_KINDS } from '@a2a-hub/contracts/tool-kinds';
import { type FetchedSource, UNSIGNED, vetAuth } from '../agents/index.ts';
import { type Offering, toolConnectorOf, type ToolPlace, type Wish } from '../connectors/index.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import { vetUrl } from '../platform/http.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { requireStorable } from '../platform/json.ts';
import { createTurns } from '../platform/turns.ts';
import { turnOf } from '../platform/unpaid.ts';

export interface Found extends Offering {
  place: ToolPlace;
}

/** Each step of a reading has its time limit, so a tenant's line moves. */
const readingsOf = perHub(() => createTurns({ total: Infinity, each: 2 }));

/** Null when the document still has the ETag that was given. */
export async function findTools(
  hub: Hub,
  place: ToolPlace,
  wish: Wish,
  etag: string | null = null,
): Promise<Found | null> {
  const { kind, url, auth, tenantId } = place;
  vetUrl(hub, url, TOOL_KINDS[kind].url);
  vetAuth(hub, auth);
  const release = await readingsOf(hub).take(turnOf(tenantId));
  try {
    const offering = await toolConnectorOf(kind).describe(hub, place, wish, etag);
    return offering && { ...offering, place };
  } finally {
    release();
  }
}

function choiceRequired(path: string, said: Said, choices: ToolChoice[]): HubError {
  return new HubError('choice_required', said, { errors: [{ path, ...said }], choices });
}

/** Refuses a wish that named nothing, where there is nothing or too much. */
export function requirePicked({ place, picked, choices }: Found, field: 'one' | 'several'): void {
  const fields = TOOL_KINDS[place.kind];
  if (choices.length === 0) throw invalidField(fields.url, say('tools_none'), 'card_invalid');
  if (picked.length === 0)
    throw choiceRequired(fields[field], say('tool_choice_required', { count: choices.length }), choices);
}

/** The card of one that was picked, or else the refusal. */
export function sourceFrom(
  { place, choices, etag = null }: Found,
  { name, described, refusal }: Found['picked'][number],
): FetchedSource {
  const field = TOOL_KINDS[place.kind].one;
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
