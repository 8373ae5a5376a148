import fc from 'fast-check';
import { expect, test } from 'vitest';
import { amountMicros, formatDecimal } from './decimal.ts';
import { PricingInput } from './money.ts';
import { isFree, meterUnits, typicalCost, unitsWithin } from './prices.ts';

const rate = (picos: number) => formatDecimal(BigInt(picos), 12);
const rates = fc.oneof(fc.constant(0), fc.integer({ min: 1, max: 5_000_000 }));
const prices = fc.record({
  picos: rates,
  tiers: fc.uniqueArray(fc.record({ from: fc.integer({ min: 1, max: 40 }), picos: rates }), {
    selector: ({ from }) => from,
    maxLength: 4,
  }),
});
type Drawn = typeof prices extends fc.Arbitrary<infer Value> ? Value : never;

function parsed({ picos, tiers }: Drawn) {
  const given = tiers.map((tier) => ({ from: tier.from, rate: rate(tier.picos) }));
  return PricingInput.parse({ model: 'per_unit', unit: 'page', rate: rate(picos), tiers: given, currency: 'USD' });
}

/** Prices each unit by itself. */
function countedMicros({ picos, tiers }: Drawn, units: number) {
  let total = 0;
  for (let unit = 1; unit <= units; unit++) {
    total += tiers.filter(({ from }) => from <= unit).sort((a, b) => b.from - a.from)[0]?.picos ?? picos;
  }
  return BigInt(Math.ceil(total / 1e6));
}

test('tiers, given in any order, cost what pricing each unit does', () => {
  const property = fc.property(prices, fc.nat(60), (price, units) => {
    const usage = meterUnits(parsed(price), units, 10n ** 9n);
    expect(amountMicros(usage.cost)).toBe(countedMicros(price, units));
    expect(usage.lines.reduce((sum, line) => sum + line.units, 0)).toBe(units);
  });
  fc.assert(property, { seed: 16 });
});

test('an amount pays for the units that it is said to, and not for one more', () => {
  const property = fc.property(prices, fc.bigInt({ min: 0n, max: 100n }), (price, micros) => {
    const most = unitsWithin(parsed(price), micros);
    const costOf = (units: number) => amountMicros(meterUnits(parsed(price), units, 0n).cost);
    expect(costOf(most ?? 1e9)).toBeLessThanOrEqual(micros);
    expect(most === null || costOf(most + 1) > micros).toBe(true);
  });
  fc.assert(property, { seed: 16 });
});

test.each([
  [{ model: 'per_task', rate: 0 }, true, '0.00'],
  [{ model: 'offer' }, false, '0.00'],
  [{ model: 'per_unit', unit: 'row', rate: 0, minimum: '0.5' }, false, '0.50'],
  [{ model: 'per_unit', unit: 'row', rate: 0, tiers: [{ from: 3, rate: 1 }], typical_units: '5' }, false, '3.00'],
])('%j: free is %s, and a typical task costs %s', (given, free, cost) => {
  const pricing = PricingInput.parse({ ...given, currency: 'USD' });
  expect([isFree(pricing), typicalCost(pricing)]).toEqual([free, cost]);
});
