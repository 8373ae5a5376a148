/** Client ID metadata documents: an app's id is the address at which it describes itself. */
import { isObject } from '@a2a-hub/a2a/proto-json';
import { say } from '@a2a-hub/contracts/reasons';
import { LRUCache } from 'lru-cache';
import { HOUR_MS, later, MINUTE_MS, SECOND_MS } from '../platform/clock.ts';
import { HubError } from '../platform/errors.ts';
import { call, headerOf, type Reply } from '../platform/http.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { parseJson } from '../platform/json.ts';
import { type Client, clientOf } from './metadata.ts';
import { oauthError } from './refusal.ts';

const FETCH = { timeoutMs: 5 * SECOND_MS, maxBytes: 16 * 1024, headers: { accept: 'application/json' } };
/** Anyone can make the hub fetch a document, so only this many are on their way, and one host gets few of them. */
const AT_ONCE = { inAll: 200, perHost: 5 };
const KEPT_MS = { usually: 5 * MINUTE_MS, atMost: HOUR_MS };

const documentsOf = perHub(() => ({
  kept: new LRUCache<string, { client: Client; until: Date }>({ max: 500 }),
  fetching: new Map<string, { host: string; client: Promise<Client> }>(),
}));

function keptMs(reply: Reply): number {
  const rule = headerOf(reply, 'cache-control') ?? '';
  if (/no-(store|cache)/i.test(rule)) return 0;
  const seconds = /\bmax-age=(\d+)/i.exec(rule)?.[1];
  return seconds ? Math.min(Number(seconds) * SECOND_MS, KEPT_MS.atMost) : KEPT_MS.usually;
}

/** The person is told the short of it, and the app's maker finds the cause in `error_description`. */
function invalidDocument(cause: string): HubError {
  return new HubError('bad_request', say('app_document_invalid'), {
    error: 'invalid_client',
    error_description: cause,
  });
}

function readDocument(url: string, body: Buffer): Client {
  const document = parseJson(body);
  if (!isObject(document) || document.client_id !== url)
    throw invalidDocument('Its client_id must be its own address.');
  const methods = [document.token_endpoint_auth_method ?? 'none', document.token_endpoint_auth_methods_supported];
  if (!methods.flat().includes('none')) throw invalidDocument('Its token_endpoint_auth_method must be "none".');
  const client = clientOf(url, document);
  if (!client.name) throw invalidDocument('It needs a client_name.');
  return client;
}

/** It follows no redirect. Why a fetch failed is not told, since a stranger could map a network by that. */
async function fetchDocument(hub: Hub, url: string): Promise<Client> {
  const reply = await call(hub, url, FETCH).catch(() => null);
  if (reply?.status !== 200) throw oauthError('invalid_client', say('app_document_unreadable'));
  try {
    const client = readDocument(url, reply.body);
    documentsOf(hub).kept.set(url, { client, until: later(hub.clock.now(), keptMs(reply)) });
    return client;
  } catch (error) {
    const cause = error instanceof HubError ? error.members['error_description'] : undefined;
    throw invalidDocument(typeof cause === 'string' ? cause : 'It is not JSON.');
  }
}

export async function clientDocument(hub: Hub, url: string): Promise<Client> {
  const { kept, fetching } = documentsOf(hub);
  const known = kept.get(url);
  if (known && known.until > hub.clock.now()) return known.client;
  const running = fetching.get(url);
  if (running) return running.client;
  const { hostname: host } = new URL(url);
  const toHost = [...fetching.values()].filter((each) => each.host === host).length;
  if (fetching.size >= AT_ONCE.inAll || toHost >= AT_ONCE.perHost) {
    throw oauthError('temporarily_unavailable', say('app_document_unreadable'), 'overloaded');
  }
  const client = fetchDocument(hub, url).finally(() => fetching.delete(url));
  fetching.set(url, { host, client });
  return client;
}
