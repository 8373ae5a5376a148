import { createHmac, randomBytes } from 'node:crypto';
import { SECOND_MS } from './clock.ts';

const SECRET_PREFIX = 'whsec_';

export function newSigningSecret(): string {
  return SECRET_PREFIX + randomBytes(32).toString('base64');
}

/** The Standard Webhooks headers for a body, with one signature for each secret. */
export function signatureHeaders(secrets: string[], id: string, body: string): Record<string, string> {
  // The receiver compares it with its own clock, so it is never the hub's movable one.
  const timestamp = String(Math.floor(Date.now() / SECOND_MS));
  const sign = (secret: string): string =>
    createHmac('sha256', Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64'))
      .update(`${id}.${timestamp}.`)
      .update(body)
      .digest('base64');
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': secrets.map((secret) => `v1,${sign(secret)}`).join(' '),
  };
}
