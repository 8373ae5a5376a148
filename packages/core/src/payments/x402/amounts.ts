import { AMOUNT_DECIMALS } from '@a2a-hub/contracts/decimal';

const MICROS_PER_TOKEN = 10n ** BigInt(AMOUNT_DECIMALS);

/** The fewest of a token's smallest units that cover the amount. */
export function toTokenUnits(micros: bigint, decimals: number): bigint {
  return (micros * 10n ** BigInt(decimals) + MICROS_PER_TOKEN - 1n) / MICROS_PER_TOKEN;
}

/** Rounds down, so that the hub never credits more than it got. */
export function fromTokenUnits(units: bigint, decimals: number): bigint {
  return (units * MICROS_PER_TOKEN) / 10n ** BigInt(decimals);
}
