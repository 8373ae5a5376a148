import { AMOUNT_DECIMALS, formatAmount, RATE_DECIMALS, ratePicos } from '@a2a-hub/contracts/decimal';
import type { Pricing } from '@a2a-hub/contracts/money';
import type { TokenUsage } from '@a2a-hub/contracts/settlements';

const PICOS_PER_MICRO = 10n ** BigInt(RATE_DECIMALS - AMOUNT_DECIMALS);
const BYTES_PER_TOKEN = 4;

/** The rate times the units, rounded up once to a millionth. */
export function costOf(rate: string, units = 1): bigint {
  return (ratePicos(rate) * BigInt(units) + PICOS_PER_MICRO - 1n) / PICOS_PER_MICRO;
}

/** Rounded down. */
export function feeOn(chargeMicros: bigint, feeBps: number): bigint {
  return (chargeMicros * BigInt(feeBps)) / 10_000n;
}

/** False for a free agent and for a subscription, whose tasks need no budget. */
export function chargesPerUse({ model, rate }: Pick<Pricing, 'model' | 'rate'>): boolean {
  return model !== 'subscription' && ratePicos(rate) > 0n;
}

/** The most that a task can cost: the price, or the whole budget when it is priced by the token. */
export function holdFor(pricing: Pricing, budgetMicros: bigint): bigint {
  if (!chargesPerUse(pricing)) return 0n;
  return pricing.model === 'per_token' ? budgetMicros : costOf(pricing.rate);
}

export interface MeteredCharge {
  chargeMicros: bigint;
  usage: TokenUsage;
}

/** The charge for work priced by the token. `bytes` counts the input and the output. */
export function meter(rate: string, budgetMicros: bigint, bytes: number, reportedTokens?: number): MeteredCharge {
  const tokens = reportedTokens ?? Math.ceil(bytes / BYTES_PER_TOKEN);
  const costMicros = costOf(rate, tokens);
  const capped = costMicros >= budgetMicros;
  return {
    chargeMicros: capped ? budgetMicros : costMicros,
    usage: {
      tokens,
      estimated: reportedTokens === undefined,
      bytes,
      rate,
      cost: formatAmount(costMicros),
      budget: formatAmount(budgetMicros),
      capped,
      implausible: tokens > bytes,
    },
  };
}
