/**
 * A grant's code and its refresh tokens are one chain, in which each works once and buys the next. Each names its place
 * in the chain under the hub's signature, so one that comes back is known for a copy, however old it is.
 */
import { hash } from 'node:crypto';
import type { Revocation } from '@a2a-hub/contracts/grants';
import type { AccessToken, TokenRequest } from '@a2a-hub/contracts/keys';
import { SCOPES } from '@a2a-hub/contracts/scopes';
import { SYSTEM } from '../platform/actor.ts';
import { DAY_MS, later, MINUTE_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type { HubError } from '../platform/errors.ts';
import type { OauthGrant } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { isSameSecret } from '../platform/vault.ts';
import { countRequest, readAccessToken, revokeKey, signAccessToken } from '../tenants/index.ts';
import { resourceNamed } from './addresses.ts';
import { type ClientCredentials, requireClient } from './clients.ts';
import { oauthError } from './refusal.ts';

const CODE_MS = 5 * MINUTE_MS;
/** An app that has not refreshed for this long has to sign in again. */
const IDLE_MS = 90 * DAY_MS;
const CODE = 0;

interface Link {
  keyId: string;
  generation: number;
}

function credentialOf(hub: Hub, { keyId, generation }: Link): string {
  const link = `${keyId.slice('key_'.length)}_${generation}`;
  return `hubg_${link}_${hub.vault.mac('grant', link)}`;
}

function linkIn(hub: Hub, credential: string): Link | null {
  const [, id, generation] = /^hubg_([0-9a-f]{32})_(\d{1,9})_/.exec(credential) ?? [];
  const link = { keyId: `key_${id}`, generation: Number(generation) };
  return id && isSameSecret(credential, credentialOf(hub, link)) ? link : null;
}

/** Those of `known` that a `scope` parameter names. Apps add names of their own, such as `offline_access`. */
export function scopesAmong<Name extends string>(known: readonly Name[], scope = ''): Name[] {
  const named = scope.toLowerCase().split(/[\s,]+/);
  return known.filter((name) => named.includes(name));
}

/** Returns the code. */
export async function openGrant(
  hub: Hub,
  tx: Transaction,
  terms: Omit<OauthGrant, 'generation' | 'expires_at'>,
): Promise<string> {
  await tx.oauthGrant.createMany({ data: { ...terms, generation: CODE, expires_at: later(hub.clock.now(), CODE_MS) } });
  return credentialOf(hub, { keyId: terms.key_id, generation: CODE });
}

/** The key goes first, so that a crash in between leaves nothing that works. */
export async function endGrant(hub: Hub, keyId: string): Promise<void> {
  await revokeKey(hub, SYSTEM, keyId);
  await hub.db.oauthGrant.deleteMany({ where: { key_id: keyId } });
}

function invalidGrant(detail = 'It is wrong, expired or revoked. Sign in again.'): HubError {
  return oauthError('invalid_grant', detail);
}

/** The grant, once the caller has shown itself to be the app that it was given to. */
async function grantFor(hub: Hub, keyId: string | undefined, client: ClientCredentials): Promise<OauthGrant | null> {
  const grant = keyId === undefined ? null : await hub.db.oauthGrant.findUnique({ where: { key_id: keyId } });
  const clientId = client.id || grant?.client_id;
  if (clientId) await requireClient(hub, clientId, client.secret);
  if (grant && grant.client_id !== clientId) throw invalidGrant('It was given to another client.');
  return grant;
}

function requireProof(grant: OauthGrant, { code_verifier: verifier = '', redirect_uri: uri }: TokenRequest): void {
  const fits =
    /^[\w.~-]{43,128}$/.test(verifier) && isSameSecret(hash('sha256', verifier, 'base64url'), grant.code_challenge);
  if (!fits) throw invalidGrant('The code_verifier does not fit the code_challenge.');
  if (uri !== undefined && uri !== grant.redirect_uri) throw invalidGrant('The code was sent to another redirect_uri.');
}

/** Trades a code or a refresh token for an access token and the next refresh token. A refusal uses nothing up. */
export async function exchangeGrant(hub: Hub, client: ClientCredentials, request: TokenRequest): Promise<AccessToken> {
  const isCode = request.grant_type === 'authorization_code';
  const given = isCode ? request.code : request.refresh_token;
  if (!given || (isCode && !client.id)) {
    throw oauthError('invalid_request', isCode ? 'Send code, code_verifier and client_id.' : 'Send refresh_token.');
  }
  const link = linkIn(hub, given);
  const grant = await grantFor(hub, link?.keyId, client);
  const key = grant && (await hub.db.apiKey.findUnique({ where: { id: grant.key_id } }));
  const now = hub.clock.now();
  if (!link || !key || key.revoked_at || grant.expires_at <= now || isCode !== (link.generation === CODE))
    throw invalidGrant();
  if (isCode) requireProof(grant, request);
  if (request.resource && !resourceNamed(request.resource, [grant.resource])) {
    throw oauthError('invalid_target', `The grant is for ${grant.resource}.`);
  }
  const held = SCOPES.filter((scope) => key.scopes.includes('*') || key.scopes.includes(scope));
  const scopes = scopesAmong(SCOPES, request.scope).length > 0 ? scopesAmong(held, request.scope) : held;
  if (scopes.length === 0)
    throw oauthError('invalid_scope', `Ask only for scopes that were granted: ${held.join(' ')}.`);
  await countRequest(hub, { kind: 'key', id: key.id, tenantId: key.tenant_id, scopes: [] }, '');

  const token = await signAccessToken(hub, key, scopes, grant.resource);
  const generation = link.generation + 1;
  // A link can be ahead of the row, after the database was restored from a backup.
  const { count } = await hub.db.oauthGrant.updateMany({
    where: { key_id: key.id, generation: { lt: generation } },
    data: { generation, expires_at: later(now, IDLE_MS) },
  });
  if (count > 0) return { ...token, refresh_token: credentialOf(hub, { keyId: key.id, generation }) };
  await endGrant(hub, key.id);
  throw invalidGrant('It was used before, so someone may have a copy. The grant is revoked. Sign in again.');
}

/** Ends the whole grant that a token belongs to. As RFC 7009 asks, a token that is not valid is no error. */
export async function revokeGrant(hub: Hub, client: ClientCredentials, { token }: Revocation): Promise<void> {
  if (!token) throw oauthError('invalid_request', 'Send the token to revoke.');
  const claims = await readAccessToken(hub, token);
  const key = claims && (await hub.db.apiKey.findUnique({ where: { id: claims.client_id } }));
  if (key && !key.client) {
    throw oauthError('unsupported_token_type', 'This token is from client credentials. Rotate or revoke its key.');
  }
  const grant = await grantFor(hub, key?.id ?? linkIn(hub, token)?.keyId, client);
  if (grant) await endGrant(hub, grant.key_id);
}
