import type { AgentAuth } from '@a2a-hub/contracts/agents';
import { say } from '@a2a-hub/contracts/reasons';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { CallAuth } from '../agents/index.ts';
import { later, MINUTE_MS, SECOND_MS } from '../platform/clock.ts';
import { call, type CallOptions, openCall, type OpenReply, type Reply, retryAfterMs } from '../platform/http.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { canonicalJson, parseJson, sha256Hex } from '../platform/json.ts';
import { isSuccess, lastingFault, mayPass, passingFault } from './agent-fault.ts';

type Client = Extract<AgentAuth, { type: 'oauth2' }>['credentials'];
type Headers = Record<string, string>;

interface Token {
  authorization: string;
  renewAt: Date;
}

const TOKEN_TIMEOUT_MS = 15 * SECOND_MS;
const TOKEN_REPLY_BYTES = 64 * 1024;
const DEFAULT_LIFETIME_SECONDS = 3600;

const TokenReply = z.object({
  access_token: z.string().regex(/^[\x21-\x7e]+$/),
  expires_in: z.coerce.number().positive().max(1e8).catch(DEFAULT_LIFETIME_SECONDS),
});

function requestToken(hub: Hub, client: Client, place: 'header' | 'body'): Promise<Reply> {
  const { token_url: url, client_id: id, client_secret: secret, scope, audience, resource } = client;
  const headers: Headers = { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' };
  if (place === 'header') {
    headers.authorization = `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`)}`;
  }
  const form = new URLSearchParams({
    grant_type: 'client_credentials',
    ...(scope && { scope }),
    ...(audience && { audience }),
    ...(resource && { resource }),
    ...(place === 'body' && { client_id: id, client_secret: secret }),
  });
  const limits = { timeoutMs: TOKEN_TIMEOUT_MS, maxBytes: TOKEN_REPLY_BYTES };
  return call(hub, url, { method: 'POST', headers, body: form.toString(), ...limits });
}

async function fetchToken(hub: Hub, client: Client): Promise<Token> {
  let reply = await requestToken(hub, client, 'header');
  // Some servers take the client's secret only in the body.
  if (reply.status >= 400 && !mayPass(reply)) reply = await requestToken(hub, client, 'body');
  const answered = say('token_server_answered', { http: reply.status });
  if (mayPass(reply)) throw passingFault(answered, retryAfterMs(reply, hub.clock.now()));
  if (!isSuccess(reply)) throw lastingFault('agent_auth_failed', say('token_refused', { cause: answered }));
  try {
    const token = TokenReply.parse(parseJson(reply.body));
    const lifetimeMs = token.expires_in * SECOND_MS;
    const renewAt = later(hub.clock.now(), lifetimeMs - Math.min(lifetimeMs / 10, MINUTE_MS));
    return { authorization: `Bearer ${token.access_token}`, renewAt };
  } catch {
    throw lastingFault('agent_auth_failed', say('token_missing'));
  }
}

/** Far above any real token. It bounds the cache in bytes. */
const KEPT_TOKEN_CHARACTERS = 8192;
const tokensOf = perHub(() => new LRUCache<string, Promise<Token>>({ max: 10_000 }));

/** The cached token, unless it is about to expire or is the one just `refused`. Callers share one request. */
async function accessToken(hub: Hub, client: Client, refused?: string): Promise<string> {
  const tokens = tokensOf(hub);
  const key = sha256Hex(canonicalJson(client));
  const cached = tokens.get(key);
  const known = cached && (await cached);
  if (known && known.authorization !== refused && known.renewAt > hub.clock.now()) return known.authorization;

  let renewal = tokens.get(key);
  if (!renewal || renewal === cached) {
    renewal = fetchToken(hub, client);
    tokens.set(key, renewal);
    const drop = (): boolean => tokens.delete(key);
    renewal.then(({ authorization }) => authorization.length > KEPT_TOKEN_CHARACTERS && drop(), drop);
  }
  return (await renewal).authorization;
}

async function signInHeader(hub: Hub, auth: AgentAuth): Promise<Headers> {
  switch (auth.type) {
    case 'none':
      return {};
    case 'api_key':
      return auth.header
        ? { [auth.header.toLowerCase()]: auth.credentials }
        : { authorization: `Bearer ${auth.credentials}` };
    case 'oauth2':
      return { authorization: await accessToken(hub, auth.credentials) };
  }
}

/**
 * The headers that show the agent its credentials, and whose task this is. The listing's own win over a requester's.
 * A token server's failure is an `AgentFault` or a `CallFailure`.
 */
export async function authHeaders(hub: Hub, auth: CallAuth): Promise<Headers> {
  const extra = Object.entries(auth.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  return {
    ...(await auth.taskHeaders?.()),
    ...(Object.fromEntries(extra) as Headers),
    ...(await signInHeader(hub, auth)),
  };
}

/** The headers to try once more after the agent refused these, or null when there are no others. */
export async function renewedHeaders(hub: Hub, auth: AgentAuth, refused: Headers): Promise<Headers | null> {
  if (auth.type !== 'oauth2') return null;
  return { ...refused, authorization: await accessToken(hub, auth.credentials, refused.authorization) };
}

/** Calls an agent with its credentials. A 401 to an access token is tried once more with a new one. */
export async function callAgent(
  hub: Hub,
  auth: CallAuth,
  url: string | URL,
  options: Omit<CallOptions, 'ownerId'>,
): Promise<OpenReply> {
  const send = (credentials: Headers): Promise<OpenReply> =>
    openCall(hub, url, {
      ownerId: auth.ownerId,
      ...options,
      headers: { ...options.headers, ...hub.tracing?.headers(), ...credentials },
    });
  const first = await authHeaders(hub, auth);
  const reply = await send(first);
  if (reply.status !== 401) return reply;
  const second = await renewedHeaders(hub, auth, first);
  if (!second) return reply;
  void reply.discard();
  return send(second);
}
