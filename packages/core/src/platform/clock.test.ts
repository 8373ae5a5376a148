import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isoTime } from './clock.ts';

test('isoTime spells every time as toISOString does', () => {
  const time = fc.date({ noInvalidDate: true, min: new Date(-8e15), max: new Date(8e15) });
  const property = fc.property(time, fc.array(fc.integer({ min: -1500, max: 1500 })), (start, steps) => {
    for (const near of steps.map((ms) => new Date(start.getTime() + ms)))
      expect(isoTime(near)).toBe(near.toISOString());
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
