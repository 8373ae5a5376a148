import { canonicalJson, sha256Hex } from '../../platform/json.ts';
import { mayHoldFiles, withFileHashes } from './attachments.ts';

/** The size that tokens are estimated from, and the hash that a receipt binds. Text counts without its quotes. */
export function measure(value: unknown): { bytes: number; sha256: string } {
  const stored = canonicalJson(value);
  const json = mayHoldFiles(stored) ? canonicalJson(withFileHashes(value)) : stored;
  return { bytes: Buffer.byteLength(typeof value === 'string' ? value : json), sha256: sha256Hex(json) };
}
