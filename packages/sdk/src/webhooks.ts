import type { WebhookEvent } from '@a2a-hub/contracts/webhooks';
import { Webhook } from 'standardwebhooks';
import { VerificationError } from './errors.ts';

export type RequestHeaders = Headers | Record<string, string | string[] | undefined>;

/** The JSON of a body that the hub signed within the last five minutes. */
export function verifySignature(body: string | Buffer, headers: RequestHeaders, secret: string): unknown {
  if (typeof body !== 'string' && !(body instanceof Uint8Array)) {
    throw new TypeError('Give the body as it arrived, before any JSON parsing: the signature covers its bytes.');
  }
  const given = headers instanceof Headers ? Object.fromEntries(headers) : headers;
  const verifier = new Webhook(secret.trim());
  try {
    return verifier.verify(body, given as Record<string, string>);
  } catch (error) {
    throw new VerificationError(`The signature is not the hub's: ${(error as Error).message}.`, { cause: error });
  }
}

/** Checks a delivery and returns its event. One that is delivered again has the same `webhook-id` header. */
export function verifyWebhook(body: string | Buffer, headers: RequestHeaders, secret: string): WebhookEvent {
  return verifySignature(body, headers, secret) as WebhookEvent;
}
