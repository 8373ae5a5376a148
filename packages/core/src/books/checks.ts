import { ALL_TIME } from '../ledger/index.ts';
import { CHECK_TOP_UP_JOB, SEND_PAYOUT_JOB } from '../payments/index.ts';
import { Prisma } from '../platform/generated/client.ts';
import { PERIOD_DAYS, PERIOD_END_JOB } from '../pricing/index.ts';
import { BATCH_JOB } from '../projects/index.ts';
import { BATCH_TASKS, NO_TENANT, TEND_JOB } from '../tasks/index.ts';
import { IS_LAPSED_COUNTER } from './lapsed-counters.ts';
import { priceChecks, UNIT_CHARGE } from './price-checks.ts';
import { amounts, because, money } from './problems.ts';

/** What the transfers whose references begin `<cause>:<id>` moved to the hub's own accounts, for each id. */
const movedFor = (cause: string): string => `(
  SELECT split_part(reference, ':', 2) AS id, max(currency) AS currency, sum(outside) AS outside, sum(payouts) AS on_its_way
  FROM transfer_references, LATERAL (SELECT * FROM transfers WHERE cause_id = transfer_id OFFSET 0) AS transfer
  WHERE starts_with(reference, '${cause}:') GROUP BY 1)`;

/** The hold that the settlement with this name points to. */
const holdOf = (settlement: string): string => `LATERAL (
  SELECT * FROM transfers WHERE cause_id = ${settlement}.cause_uuid AND id = ${settlement}.hold_uuid AND kind = 'hold' OFFSET 0)`;

/** The settlements that are open, or ended at `since` or later. */
const settlementsSince = (since: string): string =>
  `(SELECT * FROM settlements WHERE settled_at IS NULL OR settled_at >= ${since})`;

const COUNTS_MONEY = `key ~ '^(spend|mandate|children|project):'`;

/** The top-ups of one method, against the transfers whose references begin with its `cause`. */
const topUpCheck = (method: string, cause: string): string => `
  SELECT id, ${because('top_up_differs', amounts('coalesce(paid.currency, moved.currency)', { due: 'net', booked: '-outside' }))}
  FROM (
    SELECT id, currency, amount_micros + fee_micros - coalesce(
      (SELECT sum(amount_micros) FROM top_up_reversals WHERE top_up_id = top_ups.id AND NOT undone), 0) AS net
    FROM top_ups WHERE method = '${method}' AND status = 'paid') AS paid
  FULL JOIN ${movedFor(cause)} AS moved USING (id)
  WHERE net IS DISTINCT FROM -outside`;

/** `since` is SQL for a time. */
const checksSince = (since: string, isFull: boolean): Record<string, string> => ({
  open_holds_match_settlements: `
    WITH waiting AS (SELECT * FROM settlements WHERE settled_at IS NULL AND amount_micros > 0)
    SELECT coalesce(waiting.id, hold.id),
      ${because('hold_differs', {
        amount: money('waiting.amount_micros', 'waiting.currency'),
        held: money('hold.held', 'hold.currency'),
      })}
    FROM waiting FULL JOIN (
      SELECT id_of('trf', id) COLLATE "C" AS id, held, id_of('ten', tenant_id) AS tenant_id, currency FROM (
        SELECT * FROM transfers WHERE kind = 'hold' AND created_at >= ${since}
        UNION ALL SELECT older.* FROM waiting, ${holdOf('waiting')} AS older WHERE older.created_at < ${since}) AS placed
      WHERE NOT EXISTS (SELECT FROM transfers WHERE (cause_id, step, ends) = (placed.cause_id, placed.step, true) OFFSET 0)
    ) AS hold ON hold.id = waiting.hold_id
    WHERE (waiting.amount_micros, waiting.payer_id, waiting.currency) IS DISTINCT FROM (hold.held, hold.tenant_id, hold.currency)`,

  held_money_is_accounted_for: `
    SELECT wallets.id, ${because('held_differs', amounts('currency', { held: 'held_micros', sum: 'total' }))}
    FROM wallets LEFT JOIN (
      SELECT payer_id AS tenant_id, currency, sum(amount_micros) AS total FROM settlements WHERE settled_at IS NULL GROUP BY 1, 2
    ) AS waiting USING (tenant_id, currency)
    WHERE held_micros <> coalesce(total, 0)`,

  payments_match_settlements: `
    SELECT coalesce(done.id, id_of('trf', paid.id)), ${because('payment_differs', amounts('coalesce(done.currency, paid.currency)', { amount: 'done.amount_micros', fee: 'done.fee_micros', booked: 'paid.charge', bookedFee: 'paid.fee' }))}
    FROM (
      SELECT settlements.*, hold.cause_id, hold.step FROM settlements LEFT JOIN ${holdOf('settlements')} AS hold ON true
      WHERE settled_at >= ${since} AND amount_micros > 0) AS done
    FULL JOIN (
      SELECT *, payee_promotional + payee_earned + fees + promotional_fees AS charge, fees + promotional_fees AS fee
      FROM transfers WHERE created_at >= ${since} AND kind = 'settlement') AS paid USING (cause_id, step)
    WHERE (done.amount_micros, done.fee_micros, done.currency, done.payer_uuid, done.payee_uuid)
      IS DISTINCT FROM (paid.charge, paid.fee, paid.currency, paid.tenant_id, paid.payee_id)`,

  fees_follow_their_rate: `
    SELECT id, ${because('fee_differs', {
      fee: money('fee_micros', 'currency'),
      bps: 'fee_bps',
      amount: money('amount_micros', 'currency'),
    })}
    FROM settlements WHERE settled_at >= ${since} AND fee_micros <> div(amount_micros::numeric * fee_bps, 10000)`,

  settlements_follow_tasks: `
    SELECT id, ${because('settlement_differs', {
      status: 'task_status',
      budget: money('budget_micros', 'task_currency'),
      settlementStatus: 'status',
      amount: money('amount_micros', 'settlements.currency'),
    })}
    FROM ${settlementsSince(since)} AS settlements
    WHERE task_id IS NOT NULL AND (amount_micros <= budget_micros
      AND (settlements.status = 'held') = (completed_at IS NULL)
      AND (settlements.status IN ('settled', 'refunded')) = (settled_at IS NOT NULL)
      AND (settlements.status = 'refunded' OR task_status NOT IN ('failed', 'rejected'))
      AND (settlements.status <> 'refunded' OR amount_micros = 0)) IS NOT TRUE`,

  charges_follow_prices: `
    SELECT id, ${because('charge_differs', amounts('currency', { amount: 'amount_micros', due: 'due' }))}
    FROM (
      SELECT settlements.id, settlements.currency, amount_micros, ceil(coalesce((dispute #>> '{resolution,executor_share}')::numeric, 1) * CASE
        WHEN payee_id = '${NO_TENANT}' THEN 0
        WHEN agreed_micros IS NOT NULL THEN agreed_micros
        WHEN subscription_id IS NOT NULL OR trial IS NOT NULL THEN 0
        WHEN price_model = 'per_unit' THEN ${UNIT_CHARGE}
        WHEN rate = 0 THEN 0
        WHEN price_model = 'per_token' THEN least(budget_micros, ceil(rate * (usage ->> 'tokens')::numeric * 1000000))
        ELSE ceil(rate * 1000000) END) AS due
      FROM ${settlementsSince(since)} AS settlements WHERE task_id IS NOT NULL AND settlements.status <> 'refunded') AS priced
    WHERE amount_micros <> due
    UNION ALL
    SELECT id, ${because('period_charge_differs', {
      amount: money('amount_micros', 'currency'),
      days: 'refunded_days',
      due: money('due', 'currency'),
    })}
    FROM (
      SELECT settlements.*, held - div(held::numeric * refunded_days, ${PERIOD_DAYS}) AS due
      FROM settlements, ${holdOf('settlements')} AS hold
      WHERE refunded_days IS NOT NULL AND settled_at >= ${since}) AS periods
    WHERE amount_micros <> due`,

  // A counter that closed months may have added to is only known to be at least the sum of the rest.
  counters_equal_spending: `
    SELECT key, ${because('counter_differs', amounts('currency', { shown: 'value', sum: 'total' }))}
    FROM (SELECT * FROM counters WHERE ${COUNTS_MONEY}) AS counters
    FULL JOIN (
      SELECT key COLLATE "C", max(currency) AS currency, sum(amount_micros) AS total
      FROM (
        SELECT currency, amount_micros - refunded_micros AS amount_micros, counter_keys FROM ${settlementsSince(since)} AS settlements
        UNION ALL SELECT currency, reserved_micros, counter_keys FROM task_checks WHERE settled_at IS NULL
      ) AS counted, unnest(counter_keys) AS key WHERE ${COUNTS_MONEY} GROUP BY 1) AS sums USING (key)
    WHERE ${IS_LAPSED_COUNTER} IS NOT TRUE AND CASE
      WHEN ${isFull} OR starts_with(key, 'spend:') AND split_part(key, ':', 4) >= to_char(${since}, 'YYYY-MM')
      THEN coalesce(value, 0) <> coalesce(total, 0) ELSE coalesce(value, 0) < coalesce(total, 0) END`,

  projects_stay_within_budget: `
    SELECT id, ${because('project_over_budget', amounts('currency', { used: 'value', budget: 'budget_micros' }))}
    FROM projects JOIN counters ON key = 'project:' || id WHERE value > budget_micros`,

  // The judges and the agent together stay within the budget, and output that failed under a guarantee is not paid for.
  money_follows_checks: `
    SELECT task_id, ${because('check_differs', {
      status: 'status',
      settlementStatus: 'settlement_status',
      ...amounts('currency', { judges: 'judges_micros', aside: 'aside_micros' }),
    })}
    FROM task_checks WHERE (settled_at IS NULL OR settled_at >= ${since}) AND (
      judges_micros + reserved_micros <= aside_micros
      AND (completed_at IS NULL OR reserved_micros = 0)
      AND (NOT concealed OR task_status <> 'completed' AND NOT has_shown_output AND settlement_status IN ('held', 'refunded')
        OR status = 'pending' AND task_status = 'canceled')
      AND (task_status <> 'completed' OR status <> 'pending')
      AND (task_status <> 'completed' OR status <> 'failed' OR dispute IS NOT NULL OR amount_micros = 0)) IS NOT TRUE`,

  ...priceChecks(since, isFull),

  batch_rows_are_hired_once: `
    SELECT id_of('task', task.id), ${because('batch_row_differs', { index: 'task.batch_row' })}
    FROM ${BATCH_TASKS} AS task LEFT JOIN batch_rows r ON (r.batch_id, r.index) = (task.batch_id, task.batch_row)
    WHERE task.id >= first_id_at(greatest(${since}, 'epoch')) AND task.status <= 'completed' AND r.task_id IS DISTINCT FROM task.id`,

  waiting_money_has_a_timer: `
    SELECT id, ${because('timer_missing', { job: 'kind' })} FROM (
      SELECT id, coalesce(task_id, subscription_id) AS subject_id,
        CASE WHEN task_id IS NULL THEN '${PERIOD_END_JOB}' ELSE '${TEND_JOB}' END AS kind
      FROM settlements WHERE settled_at IS NULL
      UNION ALL SELECT id, id, '${BATCH_JOB}' FROM batches WHERE ended_at IS NULL
      UNION ALL SELECT id, id, '${CHECK_TOP_UP_JOB}' FROM top_ups WHERE status = 'pending'
      UNION ALL SELECT id, id, '${SEND_PAYOUT_JOB}' FROM payouts WHERE status = 'pending') AS waiting
    WHERE NOT EXISTS (SELECT FROM outbox WHERE outbox.kind = waiting.kind AND outbox.subject_id = waiting.subject_id)`,

  subscriptions_are_paid_for: `
    SELECT coalesce(running.id, period.id), ${because('period_not_held', {})}
    FROM (SELECT * FROM subscriptions WHERE live) AS running
    FULL JOIN (SELECT * FROM settlements WHERE task_id IS NULL AND settled_at IS NULL) AS period ON period.id = running.settlement_id
    WHERE (running.id, running.price_micros) IS DISTINCT FROM (period.subscription_id, period.amount_micros)`,

  top_ups_match_the_ledger: topUpCheck('stripe', 'top_up'),
  x402_top_ups_match_the_ledger: topUpCheck('x402', 'x402'),

  payouts_match_the_ledger: `
    SELECT id, ${because('payout_differs', {
      status: 'status',
      amount: money('amount_micros', 'payouts.currency'),
      pending: money('on_its_way', 'moved.currency'),
      gone: money('outside', 'moved.currency'),
    })}
    FROM payouts FULL JOIN ${movedFor('payout')} AS moved USING (id)
    WHERE payouts.currency IS DISTINCT FROM moved.currency
      OR on_its_way <> CASE WHEN status = 'pending' THEN amount_micros ELSE 0 END
      OR outside <> CASE WHEN status IN ('paid', 'reversed') THEN amount_micros - reversed_micros ELSE 0 END`,
});

/** Checks the settlements that are open or ended at `since` or later, and every top-up and payout, against the ledger. */
export function settlementChecks(since: Date): Record<string, Prisma.Sql> {
  const checks = checksSince(`timestamptz '${since.toISOString()}'`, since <= ALL_TIME.from);
  return Object.fromEntries(Object.entries(checks).map(([name, query]) => [name, Prisma.raw(query)]));
}
