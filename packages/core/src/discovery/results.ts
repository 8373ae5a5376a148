import type { DiscoveryPage, DiscoveryQuery } from '@a2a-hub/contracts/discovery';
import { say } from '@a2a-hub/contracts/reasons';
import { z } from 'zod';
import { HOUR_MS, later } from '../platform/clock.ts';
import { prepared } from '../platform/database.ts';
import { invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { sha256Hex } from '../platform/json.ts';
import { decodeCursor, encodeCursor } from '../platform/pages.ts';
import type { Position } from './candidates.ts';
import type { Reading } from './query.ts';

export type Search = Omit<DiscoveryQuery, 'limit' | 'cursor'>;

export type Hit = [
  documentId: number,
  score: number,
  fit: number,
  similarity: number | null,
  confidence?: number | null,
];

/** The order that a search had when it began. Its later pages are cut from this, whatever has changed since. */
export interface Results {
  audience: string;
  search: Search;
  readings: Reading[];
  hits: Hit[];
  summary: Omit<DiscoveryPage, 'items' | 'next_cursor'>;
  /** Where a list without text goes on after these hits. */
  resume?: Position;
}

const KEPT_MS = HOUR_MS;

const insertResults = prepared(
  'keep_search_results',
  `INSERT INTO search_results VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`,
);

/** Keeps the results, and returns the cursor to the hit at `offset`. Equal results share one row. */
export async function cursorTo(hub: Hub, results: Results, offset: number): Promise<string> {
  const content = JSON.stringify(results);
  const id = sha256Hex(content).slice(0, 32);
  await insertResults(hub, id, content, later(hub.clock.now(), KEPT_MS));
  return encodeCursor([id, offset]);
}

export async function openCursor(
  hub: Hub,
  audience: string,
  cursor: string,
): Promise<{ results: Results; offset: number }> {
  const [id, offset] = decodeCursor(cursor, z.tuple([z.string(), z.int().min(0)])) ?? ['', 0];
  const row = await hub.db.searchResult.findFirst({ where: { id, expires_at: { gt: hub.clock.now() } } });
  const results = row && (JSON.parse(row.content) as Results);
  if (results?.audience === audience) return { results, offset };
  throw invalidField('cursor', say('cursor_expired'));
}

export async function dropExpiredResults(hub: Hub): Promise<void> {
  await hub.db.searchResult.deleteMany({ where: { expires_at: { lte: hub.clock.now() } } });
}
