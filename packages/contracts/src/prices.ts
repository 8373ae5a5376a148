/** The arithmetic of prices, which the hub charges by and its clients show. */
import { AMOUNT_DECIMALS, amountMicros, formatAmount, formatDecimal, RATE_DECIMALS, ratePicos } from './decimal.ts';
import type { Pricing } from './money.ts';
import type { UnitUsage } from './settlements.ts';

export type UnitPrice = Pick<Pricing, 'rate' | 'unit' | 'minimum' | 'tiers'>;

const PICOS_PER_MICRO = 10n ** BigInt(RATE_DECIMALS - AMOUNT_DECIMALS);
const DEFAULT_TYPICAL_TOKENS = 1000;

function microsRoundedUp(picos: bigint): bigint {
  return (picos + PICOS_PER_MICRO - 1n) / PICOS_PER_MICRO;
}

/** The rate times the units, rounded up once to a millionth. */
export function costOf(rate: string, units = 1): bigint {
  return microsRoundedUp(ratePicos(rate) * BigInt(units));
}

/** True when no task can cost anything. A rate of 0 is not enough: an offer, a minimum or a tier may charge. */
export function isFree({ model, rate, minimum, tiers }: Pick<Pricing, 'model'> & UnitPrice): boolean {
  return model !== 'offer' && Number(rate) === 0 && !Number(minimum ?? 0) && !tiers?.some((tier) => Number(tier.rate));
}

/** The runs of units that share a rate. `until` is the first unit of the next. */
function bandsOf({ rate, tiers = [] }: UnitPrice): { from: number; until: number; rate: string }[] {
  return [{ from: 1, rate }, ...tiers].map((band, index) => ({ ...band, until: tiers[index]?.from ?? Infinity }));
}

/** What so many units cost, and why. With null the agent reported none, and the charge is the minimum, or one unit. */
export function meterUnits(price: UnitPrice, units: number | null, budgetMicros: bigint): UnitUsage {
  const counted = units ?? (price.minimum === undefined ? 1 : 0);
  const runs = bandsOf(price)
    .map(({ from, until, rate }) => ({ from, units: Math.min(counted + 1, until) - from, rate }))
    .filter((run) => run.units > 0);
  const picosOf = (run: (typeof runs)[number]): bigint => ratePicos(run.rate) * BigInt(run.units);
  const sumMicros = microsRoundedUp(runs.reduce((sum, run) => sum + picosOf(run), 0n));
  const leastMicros = amountMicros(price.minimum ?? '0');
  const costMicros = sumMicros > leastMicros ? sumMicros : leastMicros;
  return {
    unit: price.unit ?? '',
    units,
    rate: price.rate,
    lines: runs.map((run) => ({ ...run, cost: formatDecimal(picosOf(run), RATE_DECIMALS) })),
    minimum: price.minimum ?? null,
    cost: formatAmount(costMicros),
    budget: formatAmount(budgetMicros),
    capped: costMicros >= budgetMicros,
  };
}

/** The most units, or tokens, whose cost is within the amount. Null when there is no such limit. */
export function unitsWithin(price: UnitPrice, micros: bigint): number | null {
  let leftPicos = micros * PICOS_PER_MICRO;
  for (const { from, until, rate } of bandsOf(price)) {
    const picos = ratePicos(rate);
    if (picos === 0n) continue;
    const affordable = leftPicos / picos;
    if (affordable < until - from) return Math.min(from - 1 + Number(affordable), Number.MAX_SAFE_INTEGER);
    leftPicos -= picos * BigInt(until - from);
  }
  return null;
}

/** The smallest budget that a task can be sent with. */
export function leastCostMicros(pricing: Pricing): bigint {
  return pricing.model === 'per_unit' ? amountMicros(meterUnits(pricing, 1, 0n).cost) : costOf(pricing.rate);
}

/** What prices are compared by. For a subscription it is one period, which is what a first task costs. */
export function typicalCost(pricing: Pricing): string {
  const { model, rate, typical_tokens: tokens = DEFAULT_TYPICAL_TOKENS, typical_units: units = 1 } = pricing;
  if (model === 'per_unit') return meterUnits(pricing, units, 0n).cost;
  return formatDecimal(ratePicos(rate) * BigInt(model === 'per_token' ? tokens : 1), RATE_DECIMALS);
}
