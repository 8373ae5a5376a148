import type { Transaction } from './database.ts';
import { prepared } from './database.ts';
import type { Hub } from './hub.ts';
import { rowsJson } from './json.ts';

/** A key that only one commit can take, until it expires. */
export interface Claim {
  key: string;
  fingerprint?: string | null;
  value?: string | null;
  /** Null keeps it for good. */
  expires_at: Date | null;
}

/** Fails the transaction with the refusal `claim_taken` when one of the claims is taken. */
export async function takeClaims(tx: Transaction, claims: Claim[], now: Date): Promise<void> {
  await tx.$executeRaw`SELECT take_claims(${rowsJson(claims)}::jsonb, ${now})`;
}

const selectClaim = prepared<Required<Claim>>(
  'find_claim',
  'SELECT * FROM claims WHERE key = $1 AND (expires_at IS NULL OR expires_at > $2)',
);

export async function findClaim(hub: Hub, key: string): Promise<Required<Claim> | undefined> {
  return (await selectClaim(hub, key, hub.clock.now()))[0];
}
