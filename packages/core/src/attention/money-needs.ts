import { ITEMS_PER_KIND } from '@a2a-hub/contracts/attention';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import type { LapseReason } from '@a2a-hub/contracts/subscriptions';
import { SYSTEM } from '../platform/actor.ts';
import { DAY_MS, HOUR_MS, later } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { Prisma } from '../platform/generated/client.ts';
import { subscriptionView } from '../pricing/index.ts';
import { keyOf, type Need, type Source } from './need.ts';

const FAILED_PAYOUT_MS = 14 * DAY_MS;
const LAPSE_WARNING_MS = 3 * DAY_MS;

/** A payout that failed, until another in its currency is tried. */
export const failedPayouts: Source<string> = async (hub, tenantId) => {
  const latest = await hub.db.$queryRaw<{ id: string; status: string; currency: string; micros: bigint }[]>`
    SELECT DISTINCT ON (currency) id, status, currency, amount_micros AS micros FROM payouts
    WHERE tenant_id = ${tenantId} AND created_at > ${later(hub.clock.now(), -FAILED_PAYOUT_MS)} ORDER BY currency, id DESC`;
  const failed = latest.filter(({ status }) => status === 'failed');
  return {
    needs: failed.map(({ id, currency, micros }) => ({
      kind: 'payout_failed',
      subject_id: id,
      said: say('needs_payout_retry', { amount: formatAmount(micros), currency }),
      path: '/earnings',
      scope: 'billing',
    })),
  };
};

const FUNDS = Prisma.sql`(promotional_micros + paid_in_micros + earned_micros)`;
/** In debt, or under a tenth of the last top-up or credit. A wallet that only ever earned is never low. */
const IS_LOW = Prisma.sql`(debt_micros < 0 OR ${FUNDS} < (
  SELECT (data ->> 'amount')::numeric * 1000000 / 10 FROM events
  WHERE subject_id = wallets.id AND type = 'wallet.credited' AND data ->> 'kind' IN ('top_up', 'credit')
  ORDER BY seq DESC LIMIT 1))`;

export const lowBalances: Source<string> = async (hub, tenantId) => {
  const low = await hub.db.$queryRaw<{ id: string; currency: string; funds: bigint; debt: bigint }[]>`
    SELECT id, currency, ${FUNDS} AS funds, -debt_micros AS debt FROM wallets
    WHERE tenant_id = ${tenantId} AND ${IS_LOW} ORDER BY currency LIMIT ${ITEMS_PER_KIND}`;
  return {
    needs: low.map(({ id, currency, funds, debt }) => ({
      kind: 'low_balance',
      subject_id: id,
      said: say(debt > 0n ? 'needs_debt_paid' : 'needs_funds', { amount: formatAmount(debt || funds), currency }),
      path: '/wallet',
      scope: 'billing',
    })),
  };
};

/** Those of the tenants with a low balance that has not been mailed. One query serves a whole batch of events. */
export async function newlyLow(tx: Transaction, tenantIds: string[]): Promise<string[]> {
  if (tenantIds.length === 0) return [];
  const prefix = `${keyOf({ kind: 'low_balance', subject_id: '' })}:`;
  const rows = await tx.$queryRaw<{ tenant_id: string }[]>`
    SELECT tenant_id FROM wallets WHERE tenant_id = ANY (${tenantIds}) AND ${IS_LOW}
      AND NOT EXISTS (SELECT FROM notices WHERE owner_id = wallets.tenant_id AND key = ${prefix} || wallets.id)`;
  return rows.map(({ tenant_id }) => tenant_id);
}

const LAPSES = {
  insufficient_funds: 'needs_renewal_funds',
  spend_limit_reached: 'needs_renewal_terms',
  over_budget: 'needs_renewal_terms',
  key_revoked: 'needs_renewal_terms',
  tenant_suspended: 'needs_renewal_terms',
  agent_unavailable: 'needs_renewal_agent',
  pricing_changed: 'needs_renewal_agent',
} as const satisfies Record<LapseReason, string>;

/** A subscription that is meant to renew soon, and as things stand cannot. */
export const lapsingSubscriptions: Source<string> = async (hub, tenantId) => {
  const now = hub.clock.now();
  const renewing = await hub.db.subscription.findMany({
    where: { tenant_id: tenantId, live: true, renews: true },
    orderBy: { period_end: 'asc' },
    take: ITEMS_PER_KIND,
  });
  const needs: Need[] = [];
  const changesAt: Date[] = [];
  for (const row of renewing) {
    const warnsFrom = later(row.period_end, -LAPSE_WARNING_MS);
    // Too many things can come between to wait for an event of each.
    changesAt.push(warnsFrom > now ? warnsFrom : later(now, HOUR_MS));
    if (warnsFrom > now) break;
    const { renewal_obstacle: obstacle, agent_name: name, period_end: time } = await subscriptionView(hub, SYSTEM, row);
    if (!obstacle) continue;
    needs.push({
      kind: 'subscription_lapsing',
      subject_id: row.id,
      occasion: time,
      said: say(LAPSES[obstacle], { name, time }),
      path: '/subscriptions',
      due_at: row.period_end,
      scope: 'tasks:send',
    });
  }
  return { needs, changesAt };
};
