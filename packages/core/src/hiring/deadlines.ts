import { LIMITS } from '@a2a-hub/contracts/limits';
import type { Listing } from '../agents/index.ts';
import { DAY_MS, earliest, HOUR_MS, later, SECOND_MS } from '../platform/clock.ts';
import type { Offer } from '../tasks/index.ts';
import type { Need } from './offers.ts';

/** How long a person has to approve a task that was sent without a deadline. */
const APPROVAL_WINDOW_MS = DAY_MS;
/** How much waiting in the hub's queue is made up for. */
const QUEUE_ALLOWANCE_MS = HOUR_MS;

function usualMs({ version }: Listing): number {
  return version.maxDurationSeconds === null ? HOUR_MS : version.maxDurationSeconds * SECOND_MS;
}

/** The deadline that the requester gave, or else the usual one. No task outlasts its parent or its project. */
export function deadlineOf(need: Need, { listing, ask }: Offer, given: Date | undefined, now: Date): Date {
  const own = given ?? later(now, ask ? APPROVAL_WINDOW_MS : usualMs(listing));
  return earliest(own, need.parent?.task.deadline, need.endsBy);
}

/** The latest that waiting in the queue can move the deadline to. Null unless the agent's own duration gives it. */
export function queueUntil(need: Need, offer: Offer, given: Date | undefined, now: Date): Date | null {
  if (given || offer.ask || offer.listing.version.maxDurationSeconds === null) return null;
  const allowed = deadlineOf(need, offer, undefined, later(now, QUEUE_ALLOWANCE_MS));
  return earliest(allowed, later(now, LIMITS.deadlineDays * DAY_MS));
}
