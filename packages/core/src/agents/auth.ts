/** The rules for an agent's `auth`: what its owner may read of it, and how a change keeps the secrets. */
import type { AgentAuth, AuthChange, ShownAuth } from '@a2a-hub/contracts/agent-auth';
import type { CardWarning } from '@a2a-hub/contracts/agents';
import { headerKey } from '@a2a-hub/contracts/caller';
import { say } from '@a2a-hub/contracts/reasons';
import { invalidField } from '../platform/errors.ts';

export function hasCredentials({ type, headers = {} }: AgentAuth): boolean {
  return type !== 'none' || Object.keys(headers).length > 0;
}

/** A requester's value never takes the place of the listing's own, so a header that would be both is refused. */
export function vetForwardHeaders(names: string[], auth: AgentAuth): void {
  const signIn = auth.type === 'none' ? [] : [(auth.type === 'api_key' && auth.header) || 'authorization'];
  const own = new Set([...signIn, ...Object.keys(auth.headers ?? {})].map(headerKey));
  const name = names.find((each) => own.has(headerKey(each)));
  if (name) throw invalidField('forward_headers', say('header_in_auth', { name }));
}

/** Everything but the secrets. */
export function shownAuth(auth: AgentAuth): ShownAuth {
  const names = Object.keys(auth.headers ?? {});
  const shown = { type: auth.type, ...(names.length > 0 && { header_names: names }) };
  if (auth.type !== 'oauth2') return auth.type === 'api_key' && auth.header ? { ...shown, header: auth.header } : shown;
  const { token_url, client_id, scope, audience, resource } = auth.credentials;
  return { ...shown, token_url, client_id, scope, audience, resource };
}

function kept(given: string | true, stored: string | false | undefined, path: string): string {
  if (given !== true) return given;
  if (stored) return stored;
  throw invalidField(`auth.${path}`, say('secret_not_stored'));
}

function changedHeaders(given: Record<string, string | true>, stored: AgentAuth): Record<string, string> {
  const values = new Map(Object.entries(stored.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]));
  return Object.fromEntries(
    Object.entries(given).map(([name, value]) => [
      name,
      kept(value, values.get(name.toLowerCase()), `headers.${name}`),
    ]),
  );
}

/** The change, with the stored value in the place of each `true`. */
export function changedAuth(change: AuthChange, stored: AgentAuth): AgentAuth {
  const headers = change.headers && changedHeaders(change.headers, stored);
  if (change.type === 'none') return { type: 'none', headers };
  if (change.type === 'api_key') {
    const credentials = kept(change.credentials, stored.type === 'api_key' && stored.credentials, 'credentials');
    return { ...change, credentials, headers };
  }
  const path = 'credentials.client_secret';
  const { token_url: url, client_secret: given } = change.credentials;
  const client = stored.type === 'oauth2' ? stored.credentials : undefined;
  if (given === true && client && new URL(client.token_url).origin !== new URL(url).origin) {
    throw invalidField(`auth.${path}`, say('secret_bound_to_server'));
  }
  const credentials = { ...change.credentials, client_secret: kept(given, client?.client_secret, path) };
  return { type: 'oauth2', credentials, headers };
}

/** A new key alone would otherwise erase, in silence, the settings that make it work. */
export function droppedSettings(stored: AgentAuth, next: AgentAuth): CardWarning[] {
  if (stored.type !== next.type) return [];
  const [before, after] = [shownAuth(stored), shownAuth(next)];
  const dropped = {
    header: before.header && !after.header,
    headers: before.header_names && !next.headers,
    'credentials.scope': before.scope && after.scope === undefined,
    'credentials.audience': before.audience && after.audience === undefined,
    'credentials.resource': before.resource && after.resource === undefined,
  };
  const said = say('setting_removed');
  return Object.entries(dropped).flatMap(([path, gone]) =>
    gone ? [{ code: 'setting_removed', path: `auth.${path}`, ...said }] : [],
  );
}
