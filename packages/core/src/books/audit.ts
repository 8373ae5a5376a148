import type { AuditQuery, BalanceSheet, BooksAudit } from '@a2a-hub/contracts/books';
import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { type ReasonCode, sayAll } from '@a2a-hub/contracts/reasons';
import { ALL_TIME, inLongSnapshot, readClosedUntil, rowsToSum } from '../ledger/index.ts';
import { type Actor, requireOperator } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { settlementChecks } from './checks.ts';
import { invoiceChecks } from './invoices/checks.ts';
import { closingChecks, ledgerChecks } from './ledger-checks.ts';
import { HUB_SUMS } from './summaries.ts';

const PROBLEMS_PER_CHECK = 100;

/**
 * Recomputes the books in one snapshot, so that it can run on a busy hub. The routine audit starts from the closings.
 * A full one reads every transfer, and also recomputes the closings.
 */
export async function auditBooks(hub: Hub, actor: Actor, { full }: AuditQuery = {}): Promise<BooksAudit> {
  requireOperator(actor);
  const checkedAt = hub.clock.now().toISOString();
  return inLongSnapshot(hub, async (db) => {
    const since = full ? ALL_TIME.from : await readClosedUntil(db);
    const checks = {
      ...(await ledgerChecks(db, since)),
      ...settlementChecks(since),
      ...invoiceChecks(full ?? false),
      ...(full && (await closingChecks(db))),
    };
    const problems: BooksAudit['problems'] = [];
    for (const [check, query] of Object.entries(checks)) {
      // Materialised, so that the limit does not make the planner bet on finding problems early.
      const found = await db.$queryRaw<
        { subject_id: string; why: { code: ReasonCode; values: Record<string, string> } }[]
      >`
        WITH found (subject_id, why) AS MATERIALIZED (${query}) SELECT * FROM found LIMIT ${PROBLEMS_PER_CHECK}`;
      for (const { subject_id, why } of found) {
        problems.push({ check, subject_id, detail: sayAll(why.code, why.values).message, why });
      }
    }
    return {
      ok: problems.length === 0,
      problems,
      checks: Object.keys(checks),
      checked_at: checkedAt,
      since: since > ALL_TIME.from ? since.toISOString() : null,
    };
  });
}

function sheetOf(currency: string, sumOf: (account: string) => bigint): BalanceSheet {
  const gifts = -sumOf('promotions') - sumOf('promotional_fees');
  const heldCash = sumOf('held') - (gifts - sumOf('promotional'));
  return {
    currency,
    cash: formatAmount(-sumOf('outside')),
    x402_top_ups: formatAmount(sumOf('x402')),
    owed: formatAmount(sumOf('paid_in') + sumOf('earned') + heldCash + sumOf('payouts')),
    paid_in: formatAmount(sumOf('paid_in')),
    earned: formatAmount(sumOf('earned')),
    held: formatAmount(heldCash),
    payouts_pending: formatAmount(sumOf('payouts')),
    fees: formatAmount(sumOf('fees')),
    stripe_fees: formatAmount(sumOf('stripe')),
    margin: formatAmount(sumOf('fees') - sumOf('stripe')),
    debts: formatAmount(-sumOf('debt')),
    promotional: formatAmount(gifts),
    promotional_fees: formatAmount(sumOf('promotional_fees')),
    total_fees: formatAmount(sumOf('fees') + sumOf('promotional_fees')),
  };
}

/** What the hub has and owes in each currency. */
export async function balanceSheets(hub: Hub, actor: Actor): Promise<Page<BalanceSheet>> {
  requireOperator(actor);
  const sums = await inLongSnapshot(hub, async (db) => {
    const moved = await rowsToSum(db, HUB_SUMS, ALL_TIME, { closedUntil: await readClosedUntil(db) });
    return db.$queryRaw<{ currency: string; account: string; micros: string }[]>`
      SELECT currency, account, sum(micros)::text AS micros FROM (
        SELECT currency, unnest(ARRAY['outside', 'promotions', 'payouts', 'fees', 'promotional_fees']) AS account,
          unnest(ARRAY[sum(outside), sum(promotions), sum(payouts), sum(fees), sum(promotional_fees)]) AS micros
        FROM ${moved} AS moved GROUP BY currency
        UNION ALL
        SELECT currency, account, micros FROM wallets, unnest(ARRAY['promotional', 'paid_in', 'earned', 'held', 'debt'],
          ARRAY[promotional_micros, paid_in_micros, earned_micros, held_micros, debt_micros]) AS shown (account, micros)
        UNION ALL
        SELECT currency, 'x402', amount_micros FROM top_ups WHERE method = 'x402' AND status = 'paid'
        UNION ALL
        SELECT currency, 'stripe', amount_micros FROM stripe_costs
      ) AS accounts GROUP BY 1, 2 ORDER BY 1`;
  });
  const items = [...new Set(sums.map((sum) => sum.currency))].map((currency) =>
    sheetOf(currency, (account) =>
      BigInt(sums.find((sum) => sum.currency === currency && sum.account === account)?.micros ?? 0),
    ),
  );
  return { items, next_cursor: null };
}
