import { hash } from 'node:crypto';
import type { KeySet } from '@a2a-hub/contracts/keys';
import { RECEIPT_TYPE, type ReceiptClaims } from '@a2a-hub/contracts/receipts';
import { createLocalJWKSet, jwtVerify } from 'jose';
import { stringify as sortedJson } from 'safe-stable-stringify';
import type { HubClient } from './client.ts';
import { VerificationError } from './errors.ts';

export type ReceiptCheck = ({ hub: HubClient } | { /** A saved `/.well-known/jwks.json`. */ keys: KeySet }) & {
  /** When given, the receipt must be for exactly this input. */
  input?: unknown;
  output?: unknown;
};

export function publishedKeys({ connection }: HubClient): Promise<KeySet> {
  return connection.exchange('GET', '/.well-known/jwks.json', {}, (reply) => reply.json() as Promise<KeySet>);
}

/** Returns what a settlement's receipt states, once it is known to be signed by that hub. */
export async function verifyReceipt(receipt: string, check: ReceiptCheck): Promise<ReceiptClaims> {
  const { keys } = 'keys' in check ? check.keys : await publishedKeys(check.hub);
  const receiptKeys = createLocalJWKSet({ keys: keys.filter(({ kid }) => kid.startsWith('receipt_')) });
  const expected = { algorithms: ['ES256'], typ: RECEIPT_TYPE };
  const { payload } = await jwtVerify<ReceiptClaims>(receipt.trim(), receiptKeys, expected).catch((cause: Error) => {
    throw new VerificationError(`The receipt is not this hub's: ${cause.message}.`, { cause });
  });
  for (const content of ['input', 'output'] as const) {
    const json = sortedJson(check[content]);
    if (json !== undefined && hash('sha256', json) !== payload[`${content}_sha256`]) {
      throw new VerificationError(`The receipt is genuine, but is for another ${content}.`);
    }
  }
  return payload;
}
