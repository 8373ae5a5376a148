import fc from 'fast-check';
import { expect, test } from 'vitest';
import { largeJson } from './large-json.ts';

const values = fc.anything({ stringUnit: 'binary', withDate: true, withNullPrototype: true, maxDepth: 3 });
const lists = fc.array(fc.oneof(fc.string({ unit: 'binary' }), fc.constant(undefined)), {
  maxLength: 250,
  size: 'max',
});

test('it writes what JSON.stringify does, wherever the slices end', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.record({ value: values, list: lists }),
      fc.integer({ min: 1, max: 8 }),
      async (value, sliceCharacters) => {
        expect(Buffer.concat(await largeJson(value, { sliceCharacters })).toString()).toBe(JSON.stringify(value));
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test('other work runs before a long text is written', async () => {
  const order: string[] = [];
  setImmediate(() => order.push('other work'));
  await largeJson({ output: 'x'.repeat(1_000_000) }).then(() => order.push('answer'));
  expect(order).toEqual(['other work', 'answer']);
});
