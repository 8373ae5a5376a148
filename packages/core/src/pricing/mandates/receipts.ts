import type { JWTPayload } from 'jose';
import type { Hub } from '../../platform/hub.ts';
import { signStatement } from '../signing.ts';
import { digestOf, jwtOf, splitChain } from './chain.ts';

/** AP2's SDK names a mandate by its last JWT alone, and its specification by that JWT with its disclosures. */
export function referencesTo(token: string): { reference: string; reference_sd_hash: string } {
  const last = splitChain(token).at(-1) ?? '';
  return { reference: digestOf(jwtOf(last)), reference_sd_hash: digestOf(last) };
}

/** An AP2 receipt for the mandate in `token`. Claims that have an `error` make it a refusal. */
export function signMandateReceipt(hub: Hub, token: string, claims: JWTPayload): Promise<string> {
  // The specification calls the outcome `result` in its prose and `status` in its schemas.
  const outcome = claims['error'] ? { status: 'Error', result: 'error' } : { status: 'Success', result: 'success' };
  return signStatement(hub, 'JWT', { ...outcome, ...referencesTo(token), ...claims });
}
