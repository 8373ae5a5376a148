import { getHeapStatistics } from 'node:v8';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { SECOND_MS } from './clock.ts';
import { type Hub, perHub } from './hub.ts';
import { SharedBudget } from './shared-budget.ts';
import { turnOf } from './unpaid.ts';

/** A reply up to this size is always taken. */
const SMALL_BYTES = 64 * 1024;
/** What the larger replies may hold together. Parsing and storing one takes several times its size. */
const BUDGET_BYTES = Math.min(Math.max(getHeapStatistics().heap_size_limit / 16, 2 * LIMITS.bodyBytes), 128 * 2 ** 20);
/** A reply that has been read still counts for this long, while it is parsed and stored. */
const STORING_MS = SECOND_MS;

const budgetOf = perHub(() => new SharedBudget(BUDGET_BYTES));

/** The memory of one reply, or of one event after another. */
export interface ReplyMemory {
  /** False when there is no room for a reply of this size. It then holds nothing, so that others get through. */
  growTo(bytes: number): boolean;
  release(): void;
}

/** Whose share a reply uses. Calls that name no tenant share one, since anyone can have many addresses. */
export function replyParty(ownerId: string | undefined): string {
  return ownerId === undefined ? 'unowned' : turnOf(ownerId);
}

export function replyMemory(hub: Hub, party: string): ReplyMemory {
  const budget = budgetOf(hub);
  const add = (bytes: number): void => budget.add(party, bytes);
  let own = 0;
  return {
    growTo(bytes) {
      if (bytes <= SMALL_BYTES) return true;
      const fits = budget.fits(party, bytes - own);
      add(fits ? bytes - own : -own);
      own = fits ? bytes : 0;
      return fits;
    },
    release() {
      if (own > 0) setTimeout(add, STORING_MS, -own).unref();
      own = 0;
    },
  };
}
