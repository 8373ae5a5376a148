/** Addresses that give bytes to whoever holds them, for a while. */
import type { AddressSignature } from '@a2a-hub/contracts/files';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from './clock.ts';
import type { Hub } from './hub.ts';
import { isSameSecret } from './vault.ts';

/** An address stays the same for this long, so that reading a task twice shows no change. */
const STEP_MS = 10 * MINUTE_MS;

export function addressOf(hub: Hub, path: string): string {
  return `${hub.settings.HUB_PUBLIC_URL}/a2a/v1${path}`;
}

export function filePath(fileId: string): string {
  return `/files/${fileId}/content`;
}

function signatureOf(hub: Hub, path: string, sha256: string, expires: string): string {
  return hub.vault.mac('address', JSON.stringify([path, sha256, expires]));
}

/** The address of the bytes at `path`, which have this hash. It lasts until `deadline`, and at least an hour. */
export function signedAddress(hub: Hub, path: string, sha256: string, deadline: Date): string {
  const untilMs = Math.max(deadline.getTime(), hub.clock.now().getTime() + HOUR_MS);
  const expires = String((Math.ceil(untilMs / STEP_MS) * STEP_MS) / SECOND_MS);
  return `${addressOf(hub, path)}?sha256=${sha256}&expires=${expires}&signature=${signatureOf(hub, path, sha256, expires)}`;
}

export function isSigned(hub: Hub, path: string, { sha256 = '', expires = '', signature }: AddressSignature): boolean {
  const isCurrent = hub.clock.now().getTime() <= Number(expires) * SECOND_MS;
  return isCurrent && signature !== undefined && isSameSecret(signature, signatureOf(hub, path, sha256, expires));
}
