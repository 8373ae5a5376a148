import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { Money, Pricing } from '@a2a-hub/contracts/money';
import { costOf, typicalCost } from '@a2a-hub/contracts/prices';

/** Leaves room for a task that is longer than usual. */
const HEADROOM = 2;

export function isMetered({ model }: Pricing): boolean {
  return model === 'per_token' || model === 'per_unit';
}

/** The price of one task or period as it is listed now, so that a later rise is refused. If it is metered, a guess. */
export function budgetFor(pricing: Pricing): Money {
  const micros = costOf(typicalCost(pricing), isMetered(pricing) ? HEADROOM : 1);
  return { amount: formatAmount(micros), currency: pricing.currency };
}
