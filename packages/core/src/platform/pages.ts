import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import { z } from 'zod';
import { invalidField } from './errors.ts';
import { requireStorable } from './json.ts';

export function encodeCursor(position: unknown): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

export function decodeCursor<Position>(cursor: string | undefined, shape: z.ZodType<Position>): Position | undefined {
  if (!cursor) return undefined;
  try {
    const position: unknown = JSON.parse(Buffer.from(cursor, 'base64url').toString());
    requireStorable(position);
    return shape.parse(position);
  } catch {
    throw invalidField('cursor', 'Pass the next_cursor of the page before, unchanged, or leave it out.');
  }
}

/** Makes a page of rows that were read with one more than the limit. */
export function toPage<Row>(rows: Row[], limit: number, positionOf: (row: Row) => unknown): Page<Row> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, next_cursor: rows.length > limit && last ? encodeCursor(positionOf(last)) : null };
}

/** What a Prisma `findMany` needs to read one page. */
export interface PageWindow {
  where: { id?: { lt: string } };
  orderBy: { id: 'desc' };
  take: number;
}

/** A page of rows by id, newest first. */
export async function newestFirst<Row extends { id: string }, Item>(
  { limit, cursor }: PageQuery,
  find: (window: PageWindow) => Promise<Row[]>,
  view: (row: Row) => Item,
): Promise<Page<Item>> {
  const before = decodeCursor(cursor, z.string());
  const rows = await find({ where: before ? { id: { lt: before } } : {}, orderBy: { id: 'desc' }, take: limit + 1 });
  const page = toPage(rows, limit, (row) => row.id);
  return { ...page, items: page.items.map(view) };
}
