import { expect, test, vi } from 'vitest';
import { pacedFetch, pieceByPiece, takeThreadTurn, threadTurnFor, TURN_BYTES } from './thread-turns.ts';

test('parties take turns, and the event loop runs between any two turns', async () => {
  const order = [];
  const step = async (party) => {
    await takeThreadTurn(party);
    order.push(party);
    setImmediate(() => order.push('loop'));
  };
  await Promise.all(['busy', 'busy', 'busy', 'busy', 'quiet'].map(step));
  expect(order.join(' ')).toBe('busy loop busy loop quiet loop busy loop busy');
});

test("a party's large fetches follow one another, even past one that fails, and hold up no other fetch", async () => {
  const started = [];
  let fail;
  const fetch = (party, bytes, name) => pacedFetch(party, bytes, async () => started.push(name));
  const first = pacedFetch('busy', TURN_BYTES, () => new Promise((_resolve, reject) => (fail = reject)));
  const second = fetch('busy', TURN_BYTES, 'second');
  await Promise.all([fetch('busy', TURN_BYTES - 1, 'small'), fetch('quiet', TURN_BYTES, 'another party')]);
  expect(started).toEqual(['small', 'another party']);
  fail(new Error('The database is away.'));
  await expect(first).rejects.toThrow('away');
  await second;
  expect(started.at(-1)).toBe('second');
});

test('small content needs no turn, until its pieces add up', async () => {
  expect(threadTurnFor('any', TURN_BYTES - 1)).toBeUndefined();
  await expect(threadTurnFor('any', TURN_BYTES)).resolves.toBeUndefined();
  const pace = pieceByPiece('any');
  const waits = Array.from({ length: 64 }, () => pace());
  expect(waits.flatMap((wait, index) => (wait ? index : []))).toEqual([31, 63]);
  for (const wait of waits) await wait;
});

test('a pause of the process during a step is not followed by a rest of twice its length', async () => {
  await takeThreadTurn('paused');
  const timers = vi.spyOn(globalThis, 'setTimeout');
  vi.spyOn(performance, 'now').mockReturnValueOnce(performance.now() + 60_000);
  await new Promise(setImmediate);
  expect(timers).toHaveBeenCalledWith(expect.any(Function), 1000);
  vi.restoreAllMocks();
});
