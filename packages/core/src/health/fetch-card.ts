import { isObject, type JsonObject } from '@a2a-hub/a2a/cards/model';
import type { AgentAuth } from '@a2a-hub/contracts/agents';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { SECOND_MS } from '../platform/clock.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import { headerOf, type Reply } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { parseJson, requireStorable } from '../platform/json.ts';
import { type DocumentKind, requestDocument } from '../connectors/index.ts';

export interface FetchedCard {
  card: JsonObject;
  url: string;
  etag: string | null;
}

export const FETCH_TIMEOUT_MS = 10 * SECOND_MS;
const WELL_KNOWN = ['/.well-known/agent-card.json', '/.well-known/agent.json'];

/** Where a card may be, for the URL of an agent or of its card, the likeliest first. */
function placesFor(given: string): string[] {
  const url = new URL(given);
  if (url.pathname.endsWith('.json')) {
    const named = WELL_KNOWN.find((name) => url.pathname.endsWith(name));
    return [...new Set([given, ...(named ? WELL_KNOWN.map((name) => given.replace(named, name)) : [])])];
  }
  const under = (base: string): string[] => WELL_KNOWN.map((name) => base + name);
  return [...new Set([...under(url.origin + url.pathname.replace(/\/+$/, '')), given, ...under(url.origin)])];
}

const CARD: DocumentKind = {
  field: 'card_url',
  headers: { accept: 'application/json', 'a2a-version': '1.0' },
  timeoutMs: FETCH_TIMEOUT_MS,
  maxBytes: LIMITS.cardBytes,
};

function cardIn(reply: Reply, url: string): FetchedCard {
  if (reply.status === 401 || reply.status === 403) {
    throw invalidField('card_url', say('card_needs_credentials', { url, http: reply.status }), 'card_unreachable');
  }
  if (reply.status !== 200)
    throw invalidField('card_url', say('url_answered', { url, http: reply.status }), 'card_unreachable');
  let card: unknown;
  try {
    card = parseJson(reply.body);
    requireStorable(card);
  } catch (error) {
    throw invalidField('card_url', say('card_not_json', { url, cause: error as Error }), 'card_invalid');
  }
  if (!isObject(card) || !['agent_name', 'name', 'skills'].some((key) => key in card)) {
    throw invalidField('card_url', say('not_a_card', { url }), 'card_invalid');
  }
  return { card, url, etag: headerOf(reply, 'etag') ?? null };
}

/** Finds the card of an agent. A refusal names the most telling of the places tried. */
export async function findCard(hub: Hub, given: string, auth: AgentAuth): Promise<FetchedCard> {
  let telling: HubError | undefined;
  const places = placesFor(given);
  for (const url of places) {
    const reply = await requestDocument(hub, CARD, url, auth, null);
    try {
      return cardIn(reply, url);
    } catch (error) {
      if (!(error instanceof HubError)) throw error;
      if (reply.status !== 404) telling ??= error;
    }
  }
  throw telling ?? invalidField('card_url', say('card_not_found', { places: places.join(' or ') }), 'card_unreachable');
}

/** Reads a card again from where it was found. Null when it has not changed. */
export async function refetchCard(
  hub: Hub,
  url: string,
  auth: AgentAuth,
  etag: string | null,
): Promise<FetchedCard | null> {
  const reply = await requestDocument(hub, CARD, url, auth, etag);
  if (reply.status === 304 && etag) return null;
  // An agent that upgrades its SDK moves its card to the other well-known name.
  return reply.status === 404 && url.endsWith('.json') ? findCard(hub, url, auth) : cardIn(reply, url);
}
