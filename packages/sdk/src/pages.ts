import type { Page } from '@a2a-hub/contracts/common';
import type { CallOptions, Connection } from './connection.ts';

/** A list of any length. Iterating it fetches each page when it is needed. */
export class Pages<Item> implements AsyncIterable<Item> {
  readonly #fetchPage: (cursor?: string) => Promise<Page<Item>>;

  constructor(connection: Connection, route: string, query: object = {}, options: CallOptions = {}) {
    this.#fetchPage = (cursor) =>
      connection.request('GET', route, { ...options, query: cursor ? { ...query, cursor } : query });
  }

  /** One page: the first, or the one after a `next_cursor`. */
  page(cursor?: string): Promise<Page<Item>> {
    return this.#fetchPage(cursor);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item, void> {
    let cursor: string | undefined;
    do {
      const { items, next_cursor } = await this.#fetchPage(cursor);
      yield* items;
      cursor = next_cursor ?? undefined;
    } while (cursor);
  }

  async toArray(atMost = Infinity): Promise<Item[]> {
    const items: Item[] = [];
    if (atMost < 1) return items;
    for await (const item of this) if (items.push(item) >= atMost) break;
    return items;
  }
}
