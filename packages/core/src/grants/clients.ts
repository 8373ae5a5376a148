/** The apps that can ask for access: those that registered (RFC 7591), and those that publish a metadata document. */
import { randomBytes } from 'node:crypto';
import { CLIENT_AUTH_METHODS, type RegisteredClient } from '@a2a-hub/contracts/grants';
import { say } from '@a2a-hub/contracts/reasons';
import { DAY_MS, later, SECOND_MS } from '../platform/clock.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { sha256Hex } from '../platform/json.ts';
import { isSameSecret } from '../platform/vault.ts';
import { isDocumentUrl } from './addresses.ts';
import { clientDocument } from './documents.ts';
import { type Client, clientOf } from './metadata.ts';
import { oauthError } from './refusal.ts';

/** Anyone can register, so an app that nobody has let in is forgotten. */
const UNUSED_MS = 30 * DAY_MS;

export interface ClientCredentials {
  id?: string | undefined;
  secret?: string | undefined;
}

export async function registerClient(hub: Hub, metadata: Record<string, unknown>): Promise<RegisteredClient> {
  const { id, name, redirectUris } = clientOf(newId('client'), metadata);
  const method = CLIENT_AUTH_METHODS.find((each) => each === (metadata['token_endpoint_auth_method'] ?? 'none'));
  if (!method) {
    const detail = `Use one of these as token_endpoint_auth_method: ${CLIENT_AUTH_METHODS.join(', ')}.`;
    throw oauthError('invalid_client_metadata', detail);
  }
  const secret = method === 'none' ? undefined : randomBytes(24).toString('hex');
  const now = hub.clock.now();
  await hub.db.oauthClient.createMany({
    data: {
      id,
      name,
      redirect_uris: redirectUris,
      secret_hash: secret && sha256Hex(secret),
      expires_at: later(now, UNUSED_MS),
    },
  });
  return {
    client_id: id,
    client_id_issued_at: Math.floor(now.getTime() / SECOND_MS),
    ...(secret && { client_secret: secret, client_secret_expires_at: 0 }),
    client_name: name ?? undefined,
    redirect_uris: redirectUris,
    token_endpoint_auth_method: method,
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
  };
}

export async function findClient(hub: Hub, id: string): Promise<Client> {
  if (isDocumentUrl(id)) return clientDocument(hub, id);
  const row = await hub.db.oauthClient.findUnique({ where: { id } });
  if (!row) throw oauthError('invalid_client', say('app_unknown'));
  return { id, name: row.name, redirectUris: row.redirect_uris };
}

/** A public client has only its id to show. One that was given a secret must show that. */
export async function requireClient(hub: Hub, id: string, secret = ''): Promise<void> {
  if (isDocumentUrl(id)) return;
  const row = await hub.db.oauthClient.findUnique({ where: { id } });
  if (row && (row.secret_hash === null || isSameSecret(sha256Hex(secret), row.secret_hash))) return;
  const detail = 'Send the client_id that /oauth/register gave, with its client_secret if it gave one.';
  throw oauthError('invalid_client', detail, 'unauthenticated');
}
