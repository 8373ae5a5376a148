import { randomUUID } from 'node:crypto';
import type { AccessToken } from '@a2a-hub/contracts/keys';
import { type Scope, SCOPES } from '@a2a-hub/contracts/scopes';
import { errors, jwtVerify, SignJWT } from 'jose';
import { LRUCache } from 'lru-cache';
import { type Actor, hasScope } from '../platform/actor.ts';
import { SECOND_MS } from '../platform/clock.ts';
import { HubError } from '../platform/errors.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { sha256Hex } from '../platform/json.ts';
import { currentSigningKey, SIGNING_ALGORITHM, verifyingKey } from '../platform/signing-keys.ts';

const LIFETIME_SECONDS = 3600;
/** RFC 9068's type, which keeps a receipt or a card signature from passing as a token. */
const TOKEN_TYPE = 'at+jwt';

/** A token for this resource works nowhere else on the hub. */
export const MCP_PATH = '/mcp';

export interface TokenClaims {
  aud: string;
  client_id: string;
  scope: string;
  /** Ties the token to the secret that bought it, so that rotating a leaked key ends its tokens too. */
  secret_tag: string;
  exp: number;
}

export function secretTag(secretHash: string): string {
  return sha256Hex(secretHash).slice(0, 16);
}

export function scopesOf(actor: Actor): Scope[] {
  return SCOPES.filter((scope) => hasScope(actor, scope));
}

/** A token for the key that `apiKey` opened, with all of its scopes or those in `scope`. */
export async function issueAccessToken(hub: Hub, key: Actor, apiKey: string, scope = ''): Promise<AccessToken> {
  const held: string[] = scopesOf(key);
  const asked = [...new Set(scope.toLowerCase().match(/[^\s,]+/g) ?? held)];
  if (!asked.every((name) => held.includes(name))) {
    throw new HubError('insufficient_scope', `Ask only for scopes that this key has: ${held.join(' ')}.`);
  }
  const holder = { id: key.id, tenant_id: key.tenantId, secret_hash: sha256Hex(apiKey) };
  return signAccessToken(hub, holder, asked, hub.settings.HUB_PUBLIC_URL);
}

/** For a caller whose right to these scopes of the key is already checked. */
export async function signAccessToken(
  hub: Hub,
  key: { id: string; tenant_id: string | null; secret_hash: string },
  scopes: string[],
  audience: string,
): Promise<AccessToken> {
  const granted = scopes.join(' ');
  const { kid, privateKey } = await currentSigningKey(hub, 'token');
  const nowSeconds = Math.floor(hub.clock.now().getTime() / SECOND_MS);
  const claims = {
    client_id: key.id,
    tenant_id: key.tenant_id,
    scope: granted,
    secret_tag: secretTag(key.secret_hash),
  };
  const token = await new SignJWT(claims)
    .setProtectedHeader({ alg: SIGNING_ALGORITHM, typ: TOKEN_TYPE, kid })
    .setIssuer(hub.settings.HUB_PUBLIC_URL)
    .setAudience(audience)
    .setSubject(key.id)
    .setJti(randomUUID())
    .setIssuedAt(nowSeconds)
    .setExpirationTime(nowSeconds + LIFETIME_SECONDS)
    .sign(privateKey);
  return { access_token: token, token_type: 'Bearer', expires_in: LIFETIME_SECONDS, scope: granted };
}

async function verify(hub: Hub, token: string): Promise<TokenClaims | null> {
  try {
    const { payload } = await jwtVerify<TokenClaims>(
      token,
      async ({ kid }) => (await verifyingKey(hub, 'token', kid)) ?? Promise.reject(new errors.JWKSNoMatchingKey()),
      {
        algorithms: [SIGNING_ALGORITHM],
        typ: TOKEN_TYPE,
        issuer: hub.settings.HUB_PUBLIC_URL,
        audience: [hub.settings.HUB_PUBLIC_URL, hub.settings.HUB_PUBLIC_URL + MCP_PATH],
        currentDate: hub.clock.now(),
      },
    );
    return payload;
  } catch (error) {
    if (error instanceof errors.JOSEError) return null;
    throw error;
  }
}

const verifiedTokens = perHub(() => new LRUCache<string, TokenClaims>({ max: 10_000 }));

/** Null unless the hub signed the token and it has not expired. The signature is checked once in each process. */
export async function readAccessToken(hub: Hub, token: string): Promise<TokenClaims | null> {
  const verified = verifiedTokens(hub);
  const claims = verified.get(token) ?? (await verify(hub, token));
  if (!claims || claims.exp * SECOND_MS <= hub.clock.now().getTime()) return null;
  verified.set(token, claims);
  return claims;
}
