import { MINUTE_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';

/** Reads the books as they were at one moment, while money goes on moving. */
export function inSnapshot<Result>(hub: Hub, read: (db: Transaction) => Promise<Result>): Promise<Result> {
  return hub.db.$transaction(read, { isolationLevel: 'RepeatableRead', timeout: 15 * MINUTE_MS });
}

/** `entries_that_end` writes the payer's four lines first. The payee's and the fee's follow. */
export const PAYER_LINES = 4;
