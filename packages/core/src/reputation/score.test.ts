import { NEW_AGENT_REPUTATION } from '@a2a-hub/contracts/reviews';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY_MS, later } from '../platform/clock.ts';
import { faded, HALF_LIFE_MS, NO_TOTALS, ratingTally, recount, scoreOf, type Vote, withSeen } from './score.ts';

const START = new Date('2030-01-01T00:00:00Z');

function reviewedBy(tenants: number, backing: number) {
  const vote = withSeen(undefined, ratingTally(5), START, backing);
  return Array.from({ length: tenants }).reduce<typeof NO_TOTALS>(
    (totals) => recount(totals, 'reviews', undefined, vote, START),
    NO_TOTALS,
  );
}

test('an agent with no record is in the middle, with no evidence', () => {
  expect(scoreOf(NO_TOTALS)).toMatchObject({ reputation: NEW_AGENT_REPUTATION, evidence: 0, backedShare: null });
});

test('one five-star review is two thirds of a vote against two for the middle', () => {
  expect(scoreOf(reviewedBy(1, 1)).reputation).toBe(2.9375);
});

test('any number of tenants that paid no fees weigh less than three votes', () => {
  expect(scoreOf(reviewedBy(10_000, 0)).reviews.evidence).toBeCloseTo(2.998, 3);
});

test('evidence halves in 180 days', () => {
  expect(HALF_LIFE_MS).toBe(180 * DAY_MS);
  expect(scoreOf(faded(reviewedBy(30, 1), START, later(START, HALF_LIFE_MS))).reviews.evidence).toBe(10);
});

test('totals that are kept step by step equal totals counted afresh from the votes', () => {
  const step = fc.record({
    tenant: fc.nat(3),
    rating: fc.integer({ min: 1, max: 5 }),
    backing: fc.constantFrom(0, 0.3, 1),
    days: fc.nat(400),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
      const votes = new Map<number, Vote>();
      let [totals, now] = [NO_TOTALS, START];
      for (const { tenant, rating, backing, days } of steps) {
        const then = later(now, days * DAY_MS);
        const vote = withSeen(votes.get(tenant), ratingTally(rating), then, backing);
        [totals, now] = [recount(faded(totals, now, then), 'reviews', votes.get(tenant), vote, then), then];
        votes.set(tenant, vote);
      }
      const afresh = [...votes.values()].reduce(
        (sum, vote) => recount(sum, 'reviews', undefined, vote, now),
        NO_TOTALS,
      );
      expect(scoreOf(totals).reputation).toBeCloseTo(scoreOf(afresh).reputation, 3);
    }),
    { seed: 8 },
  );
});
