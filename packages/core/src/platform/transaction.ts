import type { Actor } from './actor.ts';
import { reserve } from './reservations.ts';
import { databaseUnavailable, isDeadlock, type Transaction } from './database.ts';
import { POOL_WAIT_MS } from './database-pools.ts';
import { type Hub, perHub } from './hub.ts';
import { resultReservations } from './idempotency.ts';
import { createTurns, type Release } from './turns.ts';
import { turnOf } from './unpaid.ts';

const followUps = new WeakMap<Transaction, (() => unknown)[]>();
const MAX_TRIES = 4;

const turnsOf = perHub(({ settings }) =>
  createTurns({ total: Infinity, each: Math.max(1, Math.floor(settings.HUB_DATABASE_CONNECTIONS / 3)) }),
);

/** One caller's transactions hold at most a third of the pool, so those that wait for a lock leave the rest to others. */
async function takeTurn(hub: Hub, actor: Actor): Promise<Release | null> {
  if (actor.kind === 'system') return null;
  const askedAtMs = performance.now();
  const release = await turnsOf(hub).take(turnOf(actor.tenantId ?? actor.id));
  if (performance.now() - askedAtMs < POOL_WAIT_MS) return release;
  release();
  throw databaseUnavailable('busy');
}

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
    const release = await takeTurn(hub, actor);
    try {
      result = await hub.db.$transaction(async (tx) => {
        followUps.set(tx, steps);
        const outcome = await work(tx);
        const reservations = resultReservations(hub, actor, () => outcome);
        if (reservations.length > 0) await reserve(tx, reservations, hub.clock.now());
        return outcome;
      });
    } catch (error) {
      if (isDeadlock(error) && tries < MAX_TRIES) continue;
      throw error;
    } finally {
      release?.();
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
