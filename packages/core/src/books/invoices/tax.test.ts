import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvoiceEnvironment } from '../../platform/invoice-settings.ts';
import { includedTax } from './tax.ts';

const taxOf = (rate: string, micros: bigint, currency = 'USD') => includedTax({ name: 'VAT', rate }, micros, currency);

test.each([
  ['19', 119_000_000n, 'EUR', '19.00', '100.00'],
  ['19', 10_000_000n, 'EUR', '1.60', '8.40'],
  ['10', 1_000_000_000n, 'JPY', '91.00', '909.00'],
  ['8.1', 1000n, 'CHF', '0.000075', '0.000925'],
  ['20', -30_000n, 'USD', '-0.01', '-0.02'],
  ['0', 5_000_000n, 'USD', '0.00', '5.00'],
])('%s%% within %d millionths of %s', (rate, micros, currency, amount, net) => {
  expect(taxOf(rate, micros, currency)).toMatchObject({ amount, net });
});

test('a tax is within half a cent of the exact one, and a credit note mirrors it', () => {
  const property = fc.property(
    fc.integer({ min: 0, max: 9999 }),
    fc.bigInt(0n, 10n ** 9n),
    fc.constantFrom(1n, 10_000n),
    (bps, count, unit) => {
      const { gross, amount } = taxOf(String(bps / 100), count * unit);
      expect(Math.abs(Number(amount) - (Number(gross) * bps) / (10_000 + bps))).toBeLessThan(0.005001);
      expect(Number(taxOf(String(bps / 100), -count * unit).amount) + Number(amount)).toBe(0);
    },
  );
  fc.assert(property, { seed: 1 });
});

test.each([
  ['de = 19%; uk: 20, *=0', { DE: '19', GB: '20', '*': '0' }],
  ['8.10 %', { '*': '8.1' }],
  ['CH=8,1', undefined],
  ['7,7', undefined],
  ['DE=19 DE=7', undefined],
  ['XX=19', undefined],
  ['DE=119', undefined],
])('the rates "%s"', (HUB_TAX_RATES, rates) => {
  expect(InvoiceEnvironment.safeParse({ HUB_TAX_RATES }).data?.HUB_TAX_RATES).toEqual(rates);
});
