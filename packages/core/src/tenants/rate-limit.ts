import { say } from '@a2a-hub/contracts/reasons';
import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import { type Actor, isOperator } from '../platform/actor.ts';
import { SECOND_MS } from '../platform/clock.ts';
import { HubError } from '../platform/errors.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { addToRateWindow, LONGEST_WINDOW_MS } from './rate-windows.ts';

/**
 * A process takes a hundredth of the limit at a time from the shared count and spends it alone. So the limit is never
 * passed, few requests touch the store, and at most 1% is left unspent in each other process.
 */
const SHARES_PER_LIMIT = 100;

interface Share {
  left: number;
  /** The shared count has nothing more to give before the window ends. */
  last: boolean;
  endsAtMs: number;
  refilling?: Promise<void>;
}

const sharesOf = perHub(() => new LRUCache<string, Share>({ max: 50_000 }));

async function refill(hub: Hub, key: string, limit: number, share: Share): Promise<void> {
  const size = Math.ceil(limit / SHARES_PER_LIMIT);
  try {
    const { granted, endsAtMs } = await addToRateWindow(hub, key, size);
    Object.assign(share, { left: Math.min(size, limit - (granted - size)), last: granted >= limit, endsAtMs });
  } finally {
    share.refilling = undefined;
  }
}

async function spend(hub: Hub, key: string, limit: number, advice: string): Promise<void> {
  const shares = sharesOf(hub);
  const share = shares.get(key) ?? { left: 0, last: false, endsAtMs: 0 };
  shares.set(key, share);
  for (;;) {
    const leftMs = share.endsAtMs - hub.clock.now().getTime();
    const isOpen = leftMs > 0 && leftMs <= LONGEST_WINDOW_MS;
    if (isOpen && share.left > 0) break;
    if (isOpen && share.last) {
      const seconds = Math.ceil(leftMs / SECOND_MS);
      const detail = say('too_many_requests', { limit, seconds, advice });
      throw new HubError('rate_limited', detail, { retry_after_seconds: seconds });
    }
    await (share.refilling ??= refill(hub, key, limit, share));
  }
  share.left--;
}

/** One IPv6 customer holds a whole /64, so that counts as one address. */
function networkOf(address: string): string {
  if (!ipaddr.isValid(address)) return 'unknown';
  const ip = ipaddr.process(address);
  return ip instanceof ipaddr.IPv6 ? ip.parts.slice(0, 4).join(':') : ip.toString();
}

/** Whose allowance a call draws on: its tenant's, its own for a callback token or a lone person, or its address's. */
export function allowanceKey(actor: Actor | null, address: string): string {
  if (!actor) return `ip:${networkOf(address)}`;
  return actor.kind === 'attempt' ? actor.id : (actor.tenantId ?? actor.id);
}

/** Counts one request, or refuses it with `rate_limited`. The operator has no limit. */
export async function countRequest(hub: Hub, actor: Actor | null, address: string): Promise<void> {
  const limit = actor ? hub.settings.HUB_RATE_LIMIT : hub.settings.HUB_ANONYMOUS_RATE_LIMIT;
  if (limit === 0 || isOperator(actor)) return;
  await spend(hub, allowanceKey(actor, address), limit, actor ? '' : ', or send a valid API key');
}

/** A payment service limits the calls of the hub's whole account: Stripe to as few as 25 a second. */
const PROVIDER_CALLS_PER_MINUTE = 120;

/** Counts a request that makes the hub call a payment service, or refuses it with `rate_limited`. */
export async function countProviderCall(hub: Hub, provider: 'stripe' | 'x402', tenantId: string): Promise<void> {
  if (hub.settings.HUB_RATE_LIMIT > 0) await spend(hub, `${provider}:${tenantId}`, PROVIDER_CALLS_PER_MINUTE, '');
}

/** The whole hub takes as many sign-ups as this many addresses may make. */
const SIGN_UP_ADDRESSES = 10;

/** Counts one sign-up against its address and against the whole hub, or refuses it with `rate_limited`. */
export async function countSignUp(hub: Hub, address: string): Promise<void> {
  const limit = hub.settings.HUB_AGENT_SIGN_UP_LIMIT;
  await spend(hub, `sign-up:${networkOf(address)}`, limit, '');
  await spend(hub, 'sign-up', limit * SIGN_UP_ADDRESSES, '');
}
