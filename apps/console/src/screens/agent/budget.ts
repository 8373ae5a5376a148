import { AMOUNT_DECIMALS, formatAmount, RATE_DECIMALS, ratePicos } from '@a2a-hub/contracts/decimal';
import type { Money, Pricing } from '@a2a-hub/contracts/money';

const PICOS_PER_MICRO = 10n ** BigInt(RATE_DECIMALS - AMOUNT_DECIMALS);
const TYPICAL_TOKENS = 1000;
/** Leaves room for a task that is longer than usual. */
const TOKEN_HEADROOM = 2n;

/** The price of one task or period as it is listed now, so that a later rise is refused. Per token, it is a guess. */
export function budgetFor({ model, rate, currency, typical_tokens = TYPICAL_TOKENS }: Pricing): Money {
  const picos = ratePicos(rate) * (model === 'per_token' ? BigInt(typical_tokens) * TOKEN_HEADROOM : 1n);
  return { amount: formatAmount((picos + PICOS_PER_MICRO - 1n) / PICOS_PER_MICRO), currency };
}
