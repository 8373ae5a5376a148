import type { Transaction } from './database.ts';
import { rowsJson } from './json.ts';

export interface CounterMove {
  key: string;
  delta: bigint;
  /** An increase that would pass it is refused. */
  cap?: bigint | null;
}

/** Fails the transaction with the refusal `cap_reached`. Call it after the wallets are locked, as task commits do. */
export async function moveCounters(tx: Transaction, moves: CounterMove[]): Promise<void> {
  await tx.$executeRaw`SELECT move_counters(${rowsJson(moves)}::jsonb)`;
}
