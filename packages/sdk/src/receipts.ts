import { hash } from 'node:crypto';
import { filesIn, mapStrings, readFileAddress } from '@a2a-hub/contracts/file-parts';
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

/** A receipt binds a hub file by its hash. An address from a task names that, and the hub is asked for any other's. */
async function withFileHashes(content: unknown, check: ReceiptCheck): Promise<unknown> {
  const hashes = new Map<string, string | undefined>();
  for (const { url = '' } of filesIn(content)) {
    const named = readFileAddress(url);
    if (named)
      hashes.set(url, named.sha256 ?? ('hub' in check ? (await check.hub.files.get(named.fileId)).sha256 : undefined));
  }
  return mapStrings(content, (text) => (hashes.get(text) ? `sha256:${hashes.get(text)}` : text));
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
    const isBound = (value: unknown): boolean =>
      hash('sha256', sortedJson(value) ?? '') === payload[`${content}_sha256`];
    const value = check[content];
    if (value !== undefined && !isBound(value) && !isBound(await withFileHashes(value, check))) {
      throw new VerificationError(`The receipt is genuine, but is for another ${content}.`);
    }
  }
  return payload;
}
