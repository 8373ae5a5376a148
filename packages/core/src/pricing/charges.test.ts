import { formatDecimal } from '@a2a-hub/contracts/decimal';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { costOf, feeOn, holdFor, meter } from './charges.ts';

const RUNS = { seed: 20_261_225, numRuns: 500 };
/** Small values as often as large ones, since that is where rounding shows. */
const upTo = (digits: number) =>
  fc.integer({ min: 1, max: digits }).chain((length) => fc.bigInt({ min: 1n, max: 10n ** BigInt(length) }));
const [picos, micros, count] = [upTo(21), upTo(15), upTo(15).map(Number)];
const rateOf = (value: bigint) => formatDecimal(value, 12);

test('a cost is the least number of millionths that covers the exact product', () => {
  const holds = fc.property(picos, count, (rate, units) => {
    const excess = costOf(rateOf(rate), units) * 1_000_000n - rate * BigInt(units);
    expect(excess >= 0n && excess < 1_000_000n).toBe(true);
  });
  fc.assert(holds, RUNS);
});

test('a fee is the most that does not pass its exact share', () => {
  const holds = fc.property(micros, fc.integer({ min: 0, max: 10_000 }), (charge, bps) => {
    const shortfall = charge * BigInt(bps) - feeOn(charge, bps) * 10_000n;
    expect(shortfall >= 0n && shortfall < 10_000n).toBe(true);
  });
  fc.assert(holds, RUNS);
});

test('a metered charge is its cost up to the hold, and says when the hold was reached', () => {
  const holds = fc.property(
    picos,
    micros,
    count,
    fc.option(count, { nil: undefined }),
    (price, budget, bytes, tokens) => {
      const rate = rateOf(price);
      const hold = holdFor({ model: 'per_token', rate, currency: 'USD' }, budget);
      const { chargeMicros, usage } = meter(rate, hold, bytes, tokens);
      const cost = costOf(rate, usage.tokens);
      expect(chargeMicros).toBe(cost < budget ? cost : budget);
      expect(usage).toMatchObject({
        tokens: tokens ?? Number((BigInt(bytes) + 3n) / 4n),
        estimated: tokens === undefined,
        capped: chargeMicros === budget,
        implausible: (tokens ?? 0) > bytes,
      });
    },
  );
  fc.assert(holds, RUNS);
});

test.each([
  ['per_task', '2.00', 2_000_000n],
  ['per_task', '0.000000000001', 1n],
  ['per_token', '0.0002', 5_000_000n],
  ['per_token', '0.00', 0n],
  ['subscription', '30.00', 0n],
] as const)('with a budget of 5.00, %s at %s holds %s millionths', (model, rate, hold) => {
  expect(holdFor({ model, rate, currency: 'USD' }, 5_000_000n)).toBe(hold);
});
