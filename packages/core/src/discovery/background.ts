import type { Background } from '../events/index.ts';
import { later, MINUTE_MS, SECOND_MS } from '../platform/clock.ts';
import { embedPending } from './embedder.ts';
import { catchUpIndex } from './indexer.ts';
import { dropExpiredResults } from './results.ts';

const INDEX_EVERY_MS = 2 * SECOND_MS;

export const background: Background = {
  recurring: {
    // A search catches the index up by itself. This only spares it the wait.
    async 'search.index'(hub, _subject, stepAside) {
      await catchUpIndex(hub);
      return later(hub.clock.now(), (await embedPending(hub, stepAside)) ? 0 : INDEX_EVERY_MS);
    },
    async 'search.expire'(hub) {
      await dropExpiredResults(hub);
      return later(hub.clock.now(), MINUTE_MS);
    },
  },
};
