import { timingSafeEqual } from 'node:crypto';
import type { GrantedScope, Scope } from '@a2a-hub/contracts/scopes';
import { type Actor, hasScope } from '../platform/actor.ts';
import { HubError } from '../platform/errors.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { sha256Hex } from '../platform/json.ts';
import { readAccessToken, secretTag } from './access-tokens.ts';
import { keyIdIn, workingHashes } from './key-secret.ts';
import { keyRows } from './key-terms.ts';
import { ROLE_SCOPES, roleIn } from './members.ts';
import { refuseSuspended } from './tenant-state.ts';

export const OPERATOR: Actor = { kind: 'operator', id: 'operator', tenantId: null, scopes: ['*'] };

export function invalidCredential(): HubError {
  return new HubError(
    'unauthenticated',
    'The credential is wrong, expired or revoked. Send a current API key or access token as "Authorization: Bearer".',
  );
}

/** The actor of a key, when a secret that works now passes `matches`. */
export async function keyActor(hub: Hub, keyId: string, matches: (secretHash: string) => boolean): Promise<Actor> {
  const key = await keyRows.get(hub, keyId);
  if (!key || !workingHashes(key, hub.clock.now()).some(matches)) throw invalidCredential();
  await refuseSuspended(hub, key.tenant_id);
  const actor: Actor = { kind: 'key', id: key.id, tenantId: key.tenant_id, scopes: key.scopes as GrantedScope[] };
  if (key.project_id === null) return actor;
  // A project's key can do no more than the key that made it can do now.
  const maker = key.maker_key_id === null ? null : await keyActor(hub, key.maker_key_id, () => true);
  return { ...actor, projectId: key.project_id, scopes: !maker || hasScope(maker, 'tasks:send') ? actor.scopes : [] };
}

/** The key or the person behind an actor's label, for work that goes on after its request. Throws once it is barred. */
export async function standingActor(hub: Hub, tenantId: string, label: string): Promise<Actor> {
  const [kind, id = ''] = label.split(':');
  if (kind === 'key') return keyActor(hub, id, () => true);
  await refuseSuspended(hub, tenantId);
  const role = await roleIn(hub, tenantId, id);
  return { kind: 'user', id, tenantId, scopes: role ? ROLE_SCOPES[role] : [] };
}

/** A token acts as its key does now, so it shares the key's limits and revocation, and loses a scope with it. */
async function tokenActor(hub: Hub, token: string, isAtMcp?: () => boolean): Promise<Actor> {
  const claims = await readAccessToken(hub, token);
  if (!claims) throw invalidCredential();
  if (claims.aud !== hub.settings.HUB_PUBLIC_URL && !isAtMcp?.()) {
    throw new HubError(
      'unauthenticated',
      "This token is for /mcp alone. Ask for one with the hub's address as `resource`.",
    );
  }
  const key = await keyActor(hub, claims.client_id, (hash) => secretTag(hash) === claims.secret_tag);
  return { ...key, scopes: (claims.scope.split(' ') as Scope[]).filter((scope) => hasScope(key, scope)) };
}

const operatorHash = perHub((hub) => Buffer.from(sha256Hex(hub.settings.HUB_OPERATOR_KEY)));

/** Who holds this API key, access token or operator key. It makes no query in the common case. */
export async function authenticate(hub: Hub, credential: string, isAtMcp?: () => boolean): Promise<Actor> {
  const hash = sha256Hex(credential);
  if (timingSafeEqual(Buffer.from(hash), operatorHash(hub))) return OPERATOR;
  const keyId = keyIdIn(credential);
  return keyId ? keyActor(hub, keyId, (stored) => stored === hash) : tokenActor(hub, credential, isAtMcp);
}
