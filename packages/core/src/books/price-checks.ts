/** The audit's checks of per-unit charges, trials and refunds. */
import { amounts, because } from './problems.ts';

const MINIMUM = `(unit_price ->> 'minimum')::numeric`;
const UNITS = `coalesce((usage ->> 'units')::numeric, (${MINIMUM} IS NULL)::int)`;

/** Each tier changes the price of every unit from its first on, by the step from the rate before it. */
const COST = `rate * ${UNITS} + coalesce((
  SELECT sum(step * greatest(${UNITS} - first + 1, 0)) FROM (
    SELECT first, own_rate - lag(own_rate, 1, rate) OVER (ORDER BY first) AS step
    FROM ROWS FROM (jsonb_to_recordset(unit_price -> 'tiers') AS ("from" numeric, rate numeric)) AS tier (first, own_rate)) AS steps), 0)`;

/** SQL for what a settlement priced by the unit is due. Until it is delivered, its whole budget is held. */
export const UNIT_CHARGE = `CASE WHEN usage IS NULL THEN least(amount_micros, budget_micros)
  ELSE least(budget_micros, ceil(greatest(${COST}, ${MINIMUM}) * 1000000)) END`;

/** `since` is SQL for a time. */
export const priceChecks = (since: string, isFull: boolean): Record<string, string> => ({
  // A counter that closed months may have added to is only known to be at least the sum of the rest.
  trials_are_counted: `
    SELECT key, ${because('trials_differ', { shown: 'coalesce(value, 0)', count: 'coalesce(given, 0)' })}
    FROM (SELECT * FROM counters WHERE starts_with(key, 'trial:')) AS counters
    FULL JOIN (
      SELECT concat('trial:', agent_id, ':', payer_id) COLLATE "C" AS key, count(*) AS given FROM settlements
      WHERE (settled_at IS NULL OR settled_at >= ${since}) AND trial IN ('reserved', 'used') GROUP BY 1) AS trials USING (key)
    WHERE coalesce(value, 0) ${isFull ? '<>' : '<'} coalesce(given, 0)`,

  refunds_match_the_ledger: `
    SELECT coalesce(refund.id, id_of('trf', paid.id)), ${because('payment_differs', amounts('coalesce(refund.currency, paid.currency)', { amount: '-refund.amount_micros', fee: '-refund.fee_micros', booked: 'paid.charge', bookedFee: 'paid.fee' }))}
    FROM (SELECT * FROM refunds WHERE created_at >= ${since}) AS refund
    FULL JOIN (
      SELECT *, payee_promotional + payee_earned + fees + promotional_fees AS charge, fees + promotional_fees AS fee
      FROM transfers WHERE created_at >= ${since} AND kind = 'refund') AS paid ON paid.id = uuid_of(refund.id)
    WHERE (-amount_micros, -fee_micros, -earnings_micros, refund.currency, uuid_of(payer_id), uuid_of(refund.payee_id))
      IS DISTINCT FROM (charge, fee, payee_earned, paid.currency, tenant_id, paid.payee_id)`,

  // The settlement of a recent refund can lie in any month.
  refunds_match_settlements: `
    SELECT id, ${because('refund_differs', amounts('currency', { amount: 'total', fee: 'total_fee', due: 'refunded_micros', dueFee: 'due_fee' }))}
    FROM (
      SELECT id, currency, refunded_micros, fee_micros - div((amount_micros - refunded_micros)::numeric * fee_bps, 10000) AS due_fee
      FROM (
        SELECT * FROM settlements WHERE settled_at >= ${since} AND refunded_micros > 0
        UNION ALL
        SELECT own.* FROM (
          SELECT DISTINCT uuid_of(coalesce(task_id, settlement_id)) AS cause FROM refunds WHERE created_at >= ${since}) AS recent,
          LATERAL (SELECT * FROM settlements WHERE cause_uuid = cause OFFSET 0) AS own
        WHERE own.settled_at < ${since} OR own.refunded_micros = 0) AS found) AS refunded,
      LATERAL (SELECT sum(amount_micros) AS total, sum(fee_micros) AS total_fee FROM refunds WHERE settlement_id = refunded.id) AS sums
    WHERE (total, total_fee) IS DISTINCT FROM (refunded_micros, due_fee)`,
});
