import { Prisma } from '../../platform/generated/client.ts';
import { amounts, because } from '../problems.ts';
import { IS_TOP_UP_FEE } from './lines.ts';

const INVOICED = `(SELECT starts_at FROM closings WHERE invoiced_at IS NOT NULL)`;

/** Both are queries of a tenant, a currency, a month, a role, an amount and a fee. */
const differences = (shown: string, due: string): string => `
  SELECT tenant_id, ${because('invoice_differs', {
    month: `to_char(month AT TIME ZONE 'UTC', 'YYYY-MM')`,
    ...amounts('currency', { shown: 'shown.amount', shownFee: 'shown.fee', due: 'due.amount', dueFee: 'due.fee' }),
  })}
  FROM (${shown} FROM invoices WHERE month IN ${INVOICED} GROUP BY 1, 2, 3, 4) AS shown (tenant_id, currency, month, role, amount, fee)
  FULL JOIN (${due}) AS due (tenant_id, currency, month, role, amount, fee) USING (tenant_id, currency, month, role)
  WHERE coalesce(shown.amount, 0) <> coalesce(due.amount, 0) OR coalesce(shown.fee, 0) <> coalesce(due.fee, 0)`;

const CHARGES = differences(
  `SELECT tenant_id, currency, month, role, sum(total_micros - top_up_fee_micros), sum(fee_micros)`,
  `SELECT id_of('ten', tenant_id) COLLATE "C", currency, at, role, sum(amount), sum(fee)
   FROM charge_sums, LATERAL (VALUES ('requester', spent, fees_in_spent), ('executor', earned + fees, fees)) AS sides (role, amount, fee)
   WHERE grain = 'month' AND at IN ${INVOICED} GROUP BY 1, 2, 3, 4`,
);

const TOP_UP_FEES = differences(
  `SELECT tenant_id, currency, month, role, sum(top_up_fee_micros), sum(top_up_fee_micros)`,
  `SELECT id_of('ten', tenant_id) COLLATE "C", currency, date_trunc('month', created_at, 'UTC'), 'requester'::text, sum(fees), sum(fees)
   FROM transfers WHERE ${IS_TOP_UP_FEE} AND date_trunc('month', created_at, 'UTC') IN ${INVOICED} GROUP BY 1, 2, 3`,
);

const NUMBERS = `
  SELECT id, ${because('invoice_number_skipped', {})} FROM (
    SELECT id, sequence - lag(sequence, 1, 0) OVER (PARTITION BY kind ORDER BY sequence) AS step FROM invoices) AS numbered
  WHERE step <> 1`;

const LINES = `
  SELECT id, ${because('invoice_lines_differ', amounts('currency', { amount: 'total_micros', sum: 'total' }))}
  FROM invoices, LATERAL (
    SELECT coalesce(sum((line ->> 'amount')::numeric), 0) * 1000000 AS total FROM jsonb_array_elements(lines) AS line) AS sums
  WHERE total <> total_micros`;

/** Documents are written from the transfers, and checked against the closings' sums. */
export function invoiceChecks(isFull: boolean): Record<string, Prisma.Sql> {
  const queries = [CHARGES, NUMBERS, ...(isFull ? [TOP_UP_FEES, LINES] : [])];
  return { invoices_match_the_ledger: Prisma.raw(queries.join(' UNION ALL ')) };
}
