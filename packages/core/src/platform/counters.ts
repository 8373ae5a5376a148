import type { Transaction } from './database.ts';
import type { Hub } from './hub.ts';
import { rowsJson } from './json.ts';
import type { Refusal } from './refusals.ts';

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

/**
 * A commit tries the wallet before the caps. Where an empty wallet is an invitation to pay, a cap that would refuse the
 * same request afterwards has to be told first. Null when no cap would, as things stand.
 */
export async function capBeforePaying(
  hub: Hub,
  moves: CounterMove[],
  db: Transaction = hub.db,
): Promise<Refusal | null> {
  const capped = moves.filter(({ delta, cap }) => delta > 0n && typeof cap === 'bigint');
  if (!hub.settings.HUB_X402_NETWORK || capped.length === 0) return null;
  const counters = await db.counter.findMany({ where: { key: { in: capped.map(({ key }) => key) } } });
  for (const { key, cap } of capped) {
    const used = counters.find((counter) => counter.key === key)?.value ?? 0n;
    const after = moves.reduce((sum, move) => (move.key === key ? sum + move.delta : sum), used);
    if (after > cap!) return { reason: 'cap_reached', key, used: String(used) };
  }
  return null;
}

/** Takes an old charge off the counters that it was added to. One whose period is long past may have been swept. */
export async function lowerCounters(tx: Transaction, keys: string[], micros: bigint): Promise<void> {
  await tx.$executeRaw`
    UPDATE counters SET value = value - ${micros}
    WHERE key = ANY (ARRAY(SELECT key FROM counters WHERE key = ANY (${keys}::text[]) ORDER BY key FOR NO KEY UPDATE))`;
}
