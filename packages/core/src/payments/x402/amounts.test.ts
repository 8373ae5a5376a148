import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromTokenUnits, toTokenUnits } from './amounts.ts';

test('what is asked for covers the amount, and one unit less does not', () => {
  const covers = (micros: bigint, decimals: number) => {
    const units = toTokenUnits(micros, decimals);
    expect(fromTokenUnits(units, decimals)).toBeGreaterThanOrEqual(micros);
    expect(fromTokenUnits(units - 1n, decimals)).toBeLessThan(micros);
  };
  fc.assert(fc.property(fc.bigInt(1n, 10n ** 15n), fc.integer({ min: 0, max: 29 }), covers), { seed: 402 });
});
