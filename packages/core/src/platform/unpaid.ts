import { LRUCache } from 'lru-cache';
import { MINUTE_MS } from './clock.ts';

/** The party that every unpaid tenant takes its turns as. */
export const UNPAID = 'unpaid';

/** Kept for the whole process, as some of the turns are. Reading a tenant's row keeps its entry true. */
const unpaidTenants = new LRUCache<string, true>({ max: 50_000, ttl: MINUTE_MS });

export function noteUnpaid(tenantId: string, isUnpaid: boolean): void {
  if (isUnpaid) unpaidTenants.set(tenantId, true);
  else unpaidTenants.delete(tenantId);
}

/** Whose turn a tenant uses. Signing up is free, so those that have never paid share one, however many they are. */
export function turnOf(tenantId: string): string {
  return unpaidTenants.size > 0 && unpaidTenants.has(tenantId) ? UNPAID : tenantId;
}
