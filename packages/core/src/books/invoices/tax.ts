import { amountMicros, formatAmount } from '@a2a-hub/contracts/decimal';
import type { TaxLine } from '@a2a-hub/contracts/invoices';
import { minorUnitMicros } from '../../ledger/index.ts';
import { ANY_COUNTRY } from '../../platform/invoice-settings.ts';
import type { Settings } from '../../platform/settings.ts';

export type TaxRate = Pick<TaxLine, 'name' | 'rate'>;

export function taxRatesFor({ HUB_TAX_RATES: rates, HUB_TAX_NAME: name }: Settings, country: string | null): TaxRate[] {
  const rate = rates[country ?? ANY_COUNTRY] ?? rates[ANY_COUNTRY];
  return rate === undefined ? [] : [{ name, rate }];
}

/**
 * The tax that an amount includes. It is rounded to the currency's minor unit, or to a millionth where the amount is
 * finer than that unit. Halves go away from zero, so that a credit note mirrors its invoice.
 */
export function includedTax({ name, rate }: TaxRate, grossMicros: bigint, currency: string): TaxLine {
  const unit = grossMicros % minorUnitMicros(currency) === 0n ? minorUnitMicros(currency) : 1n;
  const sign = grossMicros < 0n ? -1n : 1n;
  const divisor = (amountMicros('100') + amountMicros(rate)) * unit;
  const micros = sign * unit * ((2n * sign * grossMicros * amountMicros(rate) + divisor) / (2n * divisor));
  return {
    name,
    rate,
    gross: formatAmount(grossMicros),
    net: formatAmount(grossMicros - micros),
    amount: formatAmount(micros),
  };
}
