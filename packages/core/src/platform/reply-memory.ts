import { getHeapStatistics } from 'node:v8';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { SECOND_MS } from './clock.ts';
import { type Hub, perHub } from './hub.ts';

/** A reply up to this size is always taken. */
const SMALL_BYTES = 64 * 1024;
/** What the larger replies may hold together. Parsing and storing one takes several times its size. */
const BUDGET_BYTES = Math.min(Math.max(getHeapStatistics().heap_size_limit / 16, 2 * LIMITS.bodyBytes), 128 * 2 ** 20);
/** One origin leaves the rest to others. */
const SHARE_BYTES = BUDGET_BYTES / 2;
/** A reply that has been read still counts for this long, while it is parsed and stored. */
const STORING_MS = SECOND_MS;

const heldBy = perHub(() => ({ totalBytes: 0, byOrigin: new Map<string, number>() }));

/** The memory of one reply, or of one event after another. */
export interface ReplyMemory {
  /** False when there is no room for a reply of this size. It then holds nothing, so that others get through. */
  growTo(bytes: number): boolean;
  release(): void;
}

export function replyMemory(hub: Hub, origin: string): ReplyMemory {
  const held = heldBy(hub);
  let own = 0;
  function add(bytes: number): number {
    const share = (held.byOrigin.get(origin) ?? 0) + bytes;
    if (share > 0) held.byOrigin.set(origin, share);
    else held.byOrigin.delete(origin);
    held.totalBytes += bytes;
    return share;
  }
  return {
    growTo(bytes) {
      if (bytes <= SMALL_BYTES) return true;
      const fits = add(bytes - own) <= SHARE_BYTES && held.totalBytes <= BUDGET_BYTES;
      if (!fits) add(-bytes);
      own = fits ? bytes : 0;
      return fits;
    },
    release() {
      if (own > 0) setTimeout(add, STORING_MS, -own).unref();
      own = 0;
    },
  };
}
