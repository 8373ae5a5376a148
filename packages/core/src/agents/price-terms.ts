import type { CardWarning } from '@a2a-hub/contracts/agents';
import type { Pricing } from '@a2a-hub/contracts/money';
import { isFree } from '@a2a-hub/contracts/prices';
import { say } from '@a2a-hub/contracts/reasons';

const OF_UNITS = ['unit', 'minimum', 'typical_units', 'tiers'] as const;

/** The price without the fields that its model does not use, so that a listing shows no term that is never applied. */
export function priceInEffect(given: Pricing, warnings: CardWarning[]): Pricing {
  const pricing = { ...given };
  const leaveOut = (field: keyof Pricing): void => {
    warnings.push({
      code: 'field_ignored',
      path: `pricing.${field}`,
      ...say('not_of_this_model', { model: given.model }),
    });
    delete pricing[field];
  };
  if (given.model !== 'per_unit') OF_UNITS.filter((field) => given[field] !== undefined).forEach(leaveOut);
  if (given.model === 'offer') {
    if (Number(given.rate) > 0) leaveOut('rate');
    pricing.rate = '0';
  }
  // Nothing is gained by a trial of what is free, and its tasks would earn no reputation.
  if (isFree(pricing)) delete pricing.free_tasks;
  return pricing;
}
