import type { Background } from '../events/index.ts';
import { later, MINUTE_MS } from '../platform/clock.ts';
import type { Hub } from '../platform/hub.ts';
import { endGrant } from './tokens.ts';

const GRANTS_PER_SWEEP = 100;
/** Strangers can add registrations and requests, so of each only the newest are kept. */
const KEPT_FOR_STRANGERS = 100_000;

async function sweepGrants(hub: Hub): Promise<Date> {
  const now = hub.clock.now();
  for (const table of ['oauth_clients', 'oauth_requests']) {
    await hub.pool.query(
      `DELETE FROM ${table} WHERE expires_at <= greatest($1,
         (SELECT expires_at FROM ${table} WHERE expires_at IS NOT NULL ORDER BY expires_at DESC OFFSET $2 LIMIT 1))`,
      [now, KEPT_FOR_STRANGERS],
    );
  }
  const lapsed = await hub.db.oauthGrant.findMany({ where: { expires_at: { lt: now } }, take: GRANTS_PER_SWEEP });
  for (const { key_id } of lapsed) await endGrant(hub, key_id);
  return lapsed.length < GRANTS_PER_SWEEP ? later(now, 10 * MINUTE_MS) : now;
}

export const background: Background = { recurring: { sweep_grants: sweepGrants } };
