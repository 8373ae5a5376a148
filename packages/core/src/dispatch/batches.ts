import { setImmediate as nextTurn } from 'node:timers/promises';

export interface Batch<Item> {
  items: Item[];
  /** The source has ended. */
  last: boolean;
}

const PAUSE = Symbol('pause');

/**
 * Groups the items that a source gives without waiting for anything. It reads one item ahead at most, so a source
 * that is faster than its reader is held back.
 */
export async function* inBatches<Item>(source: AsyncIterable<Item>, maxItems: number): AsyncGenerator<Batch<Item>> {
  const iterator = source[Symbol.asyncIterator]();
  const pull = (): Promise<IteratorResult<Item>> => {
    const next = iterator.next();
    // It is awaited later, or never when the reader stops.
    next.catch(() => {});
    return next;
  };
  let pending = pull();
  try {
    for (let last = false; !last;) {
      const items: Item[] = [];
      let next: IteratorResult<Item> | typeof PAUSE = await pending;
      const pause = nextTurn(PAUSE);
      while (next !== PAUSE && !next.done) {
        items.push(next.value);
        pending = pull();
        next = items.length < maxItems ? await Promise.race([pending, pause]) : PAUSE;
      }
      last = next !== PAUSE;
      yield { items, last };
    }
  } finally {
    iterator.return?.().catch(() => {});
  }
}
