import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { Pricing } from '@a2a-hub/contracts/money';
import { costOf, isFree } from '@a2a-hub/contracts/prices';
import type { TokenUsage } from '@a2a-hub/contracts/settlements';

export { costOf };

const BYTES_PER_TOKEN = 4;

/** Rounded down. */
export function feeOn(chargeMicros: bigint, feeBps: number): bigint {
  return (chargeMicros * BigInt(feeBps)) / 10_000n;
}

/** False for a free agent, a subscription and an offer, whose tasks need no budget when they are sent. */
export function chargesPerUse(pricing: Pricing): boolean {
  return pricing.model !== 'subscription' && pricing.model !== 'offer' && !isFree(pricing);
}

/** The most that a task can cost: the price, or the whole budget when it is priced by the token or the unit. */
export function holdFor(pricing: Pricing, budgetMicros: bigint): bigint {
  if (!chargesPerUse(pricing)) return 0n;
  return pricing.model === 'per_task' ? costOf(pricing.rate) : budgetMicros;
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
