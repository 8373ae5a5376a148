import { afterEach, expect, test, vi } from 'vitest';
import { newId } from './ids.ts';

afterEach(() => void vi.useRealTimers());

test('ids keep their order and form within a millisecond, and when the clock goes back', () => {
  vi.useFakeTimers();
  const ids = Array.from({ length: 10_000 }, () => newId('task'));
  vi.setSystemTime(Date.now() - 60_000);
  ids.push(newId('task'));
  expect(ids.toSorted()).toEqual(ids);
  expect(new Set(ids.map((id) => id.slice(0, 20))).size).toBe(ids.length);
  expect(ids.filter((id) => !/^task_[0-9a-f]{32}$/.test(id))).toEqual([]);
});
