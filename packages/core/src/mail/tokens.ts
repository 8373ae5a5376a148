import type { Hub } from '../platform/hub.ts';
import { isSameSecret } from '../platform/vault.ts';

/** For a link in a mail. Whoever has it can read the facts, and only the hub can have written them. */
export function signLinkToken(hub: Hub, purpose: string, facts: object): string {
  const body = Buffer.from(JSON.stringify(facts)).toString('base64url');
  return `${body}.${hub.vault.mac(`mail_link:${purpose}`, body)}`;
}

/** Null for a token that the hub did not make for this purpose. */
export function readLinkToken<Facts>(hub: Hub, purpose: string, token: string): Facts | null {
  const [body = ''] = token.split('.');
  if (!isSameSecret(token, `${body}.${hub.vault.mac(`mail_link:${purpose}`, body)}`)) return null;
  return JSON.parse(Buffer.from(body, 'base64url').toString()) as Facts;
}
