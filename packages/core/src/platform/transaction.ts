import type { Actor } from './actor.ts';
import { takeClaims } from './claims.ts';
import { isDeadlock, type Transaction } from './database.ts';
import type { Hub } from './hub.ts';
import { resultClaims } from './idempotency.ts';

const followUps = new WeakMap<Transaction, (() => unknown)[]>();
const MAX_TRIES = 4;

/**
 * One command's one commit. What `work` returns is the command's result, stored in that commit when the call has an
 * idempotency key, so it is plain JSON. `work` reads and writes through `tx` alone, calls nothing outside the
 * database, and is run again after a deadlock.
 */
export async function transact<Result>(
  hub: Hub,
  actor: Actor,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    const steps: (() => unknown)[] = [];
    let result: Result;
    try {
      result = await hub.db.$transaction(async (tx) => {
        followUps.set(tx, steps);
        const outcome = await work(tx);
        const claims = resultClaims(hub, actor, () => outcome);
        if (claims.length > 0) await takeClaims(tx, claims, hub.clock.now());
        return outcome;
      });
    } catch (error) {
      if (isDeadlock(error) && tries < MAX_TRIES) continue;
      throw error;
    }
    await Promise.all(steps.map(async (step) => step()));
    return result;
  }
}

/** Runs `step` once `transact` has committed, and never after a rollback. A crash can skip it. */
export function afterCommit(tx: Transaction, step: () => unknown): void {
  const steps = followUps.get(tx);
  if (!steps) throw new Error('afterCommit needs a transaction that transact() opened');
  steps.push(step);
}
