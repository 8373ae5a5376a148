import { randomBytes } from 'node:crypto';
import type { ApiKey as KeyRow } from '../platform/generated/client.ts';
import { sha256Hex } from '../platform/json.ts';

/** An API key names its row, so that one cached read by id checks it. The fixed prefix helps secret scanners. */
const API_KEY = /^hub_([0-9a-f]{32})_[0-9a-f]{48}$/;

/** The secret is 192 random bits, so a fast hash protects it as well as a slow one. */
export function newKeySecret(keyId: string): { apiKey: string; secret_hash: string; hint: string } {
  const apiKey = `hub_${keyId.slice('key_'.length)}_${randomBytes(24).toString('hex')}`;
  return { apiKey, secret_hash: sha256Hex(apiKey), hint: apiKey.slice(-4) };
}

export function keyIdIn(credential: string): string | null {
  const id = API_KEY.exec(credential)?.[1];
  return id ? `key_${id}` : null;
}

/** Hashes of the secrets that open this key now: none once it is revoked, two during a rotation's overlap. */
export function workingHashes(key: KeyRow, now: Date): string[] {
  if (key.revoked_at) return [];
  const overlapping = key.previous_hash && key.previous_expires_at && key.previous_expires_at > now;
  return overlapping ? [key.secret_hash, key.previous_hash!] : [key.secret_hash];
}
