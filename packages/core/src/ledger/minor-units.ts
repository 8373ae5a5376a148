const MICROS_PER_UNIT = 1_000_000n;

/** `Intl` rounds several currencies as shops do, so ISO 4217's own exponents are listed here. */
const NO_DECIMALS = 'BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF'.split(' ');
const THREE_DECIMALS = 'BHD IQD JOD KWD LYD OMR TND'.split(' ');

/** How many millionths make the currency's ISO 4217 minor unit: a cent, a yen, a fils. */
export function minorUnitMicros(currency: string): bigint {
  if (NO_DECIMALS.includes(currency)) return MICROS_PER_UNIT;
  return MICROS_PER_UNIT / (THREE_DECIMALS.includes(currency) ? 1000n : 100n);
}

export function toMinorUnitsRoundedUp(micros: bigint, currency: string): number {
  const unit = minorUnitMicros(currency);
  return Number((micros + unit - 1n) / unit);
}
