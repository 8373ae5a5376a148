import { storableText } from '../platform/json.ts';
import { isRedirectUri } from './addresses.ts';
import { oauthError } from './refusal.ts';

export interface Client {
  id: string;
  /** The app's own word. */
  name: string | null;
  redirectUris: string[];
}

const MAX_REDIRECT_URIS = 20;
const NAME_CHARACTERS = 100;

/** Without the characters that could hide or reorder the words around it on the consent page. */
function shownName(name: string): string | null {
  const visible = name.replace(/\s+/g, ' ').replace(/[\p{Cc}\p{Cf}]/gu, '');
  return storableText(visible.trim(), NAME_CHARACTERS) || null;
}

/** Reads what an app says of itself. Apps list addresses for several platforms, so one that cannot be used is left out. */
export function clientOf(id: string, metadata: Record<string, unknown>): Client {
  const { client_name: name, redirect_uris: uris, grant_types: grants } = metadata;
  const listed: unknown[] = Array.isArray(uris) && uris.length <= MAX_REDIRECT_URIS ? uris : [];
  const redirectUris = listed.filter((uri): uri is string => typeof uri === 'string' && isRedirectUri(uri));
  if (redirectUris.length === 0) {
    const detail = `Give redirect_uris: up to ${MAX_REDIRECT_URIS} addresses with https, or with http on loopback, and no fragment.`;
    throw oauthError('invalid_redirect_uri', detail);
  }
  if (name != null && typeof name !== 'string')
    throw oauthError('invalid_client_metadata', 'Give client_name as a string.');
  if (grants != null && !(Array.isArray(grants) && grants.includes('authorization_code'))) {
    const detail =
      'Name authorization_code in grant_types. For client credentials, use an API key and do not register.';
    throw oauthError('invalid_client_metadata', detail);
  }
  return { id, name: shownName(name ?? ''), redirectUris };
}
