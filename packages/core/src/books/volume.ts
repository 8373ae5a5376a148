import type { Volume, VolumeQuery } from '@a2a-hub/contracts/books';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import { toCsv } from '../platform/csv.ts';
import { readClosedUntil, rowsToSum, spanOf } from '../ledger/index.ts';
import { type Actor, requireOperator } from '../platform/actor.ts';
import { DAY_MS, HOUR_MS, later } from '../platform/clock.ts';
import { invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { requireInOrder } from './statements.ts';
import { HUB_SUMS, OUTCOME_SUMS } from './summaries.ts';

const INTERVAL_MS = { hour: HOUR_MS, day: DAY_MS, week: 7 * DAY_MS, month: 30.5 * DAY_MS };
const DEFAULT_INTERVALS = 30;
const MAX_INTERVALS = 1000;

type Sums = Record<
  'volume' | 'fees' | 'promotional_fees' | 'settled' | 'refunded' | 'completed' | 'failed' | 'canceled',
  bigint | null
>;

function figuresOf(rows: Sums[]): Volume['total'] {
  const sum = (field: keyof Sums): bigint => rows.reduce((total, row) => total + (row[field] ?? 0n), 0n);
  const [completed, failed] = [Number(sum('completed')), Number(sum('failed'))];
  return {
    volume: formatAmount(sum('volume')),
    fees: formatAmount(sum('fees')),
    cash_fees: formatAmount(sum('fees') - sum('promotional_fees')),
    promotional_fees: formatAmount(sum('promotional_fees')),
    settled: Number(sum('settled')),
    refunded: Number(sum('refunded')),
    tasks_completed: completed,
    tasks_failed: failed,
    tasks_canceled: Number(sum('canceled')),
    success_rate: completed + failed === 0 ? null : Math.round((completed / (completed + failed)) * 10_000) / 10_000,
  };
}

/** Volume, fees and outcomes for each calendar hour, day, week or month in UTC. */
export async function readVolume(hub: Hub, actor: Actor, query: VolumeQuery): Promise<Volume> {
  requireOperator(actor);
  const { interval, currency = hub.settings.HUB_CURRENCY, to = later(hub.clock.now(), 1) } = query;
  if (query.from && to.getTime() - query.from.getTime() > MAX_INTERVALS * INTERVAL_MS[interval]) {
    throw invalidField('from', say('period_too_long', { limit: MAX_INTERVALS, interval }));
  }
  const step = `1 ${interval}`;
  const last = later(to, -1);
  const [{ from }] = await hub.db.$queryRaw<[{ from: Date }]>`
    SELECT coalesce(${query.from ?? null}::timestamptz,
      date_trunc(${interval}, ${last}::timestamptz) - ${step}::interval * ${DEFAULT_INTERVALS - 1}::int) AS "from"`;
  requireInOrder({ from, to });
  const span = spanOf({ from, to });
  const reading = {
    closedUntil: await readClosedUntil(hub.db),
    largest: interval === 'week' ? 'day' : interval,
  } as const;
  const rows = await hub.db.$queryRaw<(Sums & { start: Date })[]>`
    SELECT * FROM generate_series(date_trunc(${interval}, ${from}::timestamptz), ${last}::timestamptz, ${step}::interval) AS start
    LEFT JOIN (
      SELECT date_trunc(${interval}, at) AS start, sum(volume)::bigint AS volume, sum(fees + promotional_fees)::bigint AS fees,
        sum(promotional_fees)::bigint AS promotional_fees
      FROM ${await rowsToSum(hub.db, HUB_SUMS, span, reading)} AS moved WHERE currency = ${currency} GROUP BY 1
    ) AS money USING (start)
    LEFT JOIN (
      SELECT date_trunc(${interval}, at) AS start, sum(settled)::bigint AS settled, sum(refunded)::bigint AS refunded,
        sum(completed)::bigint AS completed, sum(failed)::bigint AS failed, sum(canceled)::bigint AS canceled
      FROM ${await rowsToSum(hub.db, OUTCOME_SUMS, span, reading)} AS ended WHERE currency IN (${currency}, '') GROUP BY 1
    ) AS work USING (start)
    ORDER BY start`;
  const items = rows.map((row) => ({ start: row.start.toISOString(), ...figuresOf([row]) }));
  return { currency, interval, items, total: figuresOf(rows) };
}

export function volumeCsv({ currency, items }: Volume): string {
  return toCsv(
    items.map((item) => ({ ...item, currency })),
    [
      'start',
      { signed: 'volume' },
      { signed: 'fees' },
      'currency',
      'settled',
      'refunded',
      'tasks_completed',
      'tasks_failed',
      'tasks_canceled',
      'success_rate',
      { signed: 'cash_fees' },
      { signed: 'promotional_fees' },
    ],
  );
}
