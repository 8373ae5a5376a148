import { LRUCache } from 'lru-cache';
import { MINUTE_MS } from '../platform/clock.ts';
import { postgresError, prepared } from '../platform/database.ts';
import { ALLOW_LONG_WORK } from '../platform/database-link.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { type EmbeddedPassage, unpacked } from './geometry.ts';

/** How many of the nearest documents a search takes. */
export const NEAREST = 100;
/** The most that pgvector's HNSW index takes. */
const MAX_INDEXED_DIMENSIONS = 2000;

export function signsOf(vector: number[]): string {
  return vector.map((value) => (value > 0 ? '1' : '0')).join('');
}

const indexName = (dimensions: number): string => `search_embeddings_hnsw_${dimensions}`;

const indexes = perHub(
  (hub) =>
    new LRUCache<number, boolean>({
      max: 10,
      ttl: MINUTE_MS,
      ignoreFetchAbort: true,
      async fetchMethod(dimensions) {
        const { rowCount } = await hub.pool.query('SELECT WHERE to_regclass($1) IS NOT NULL', [indexName(dimensions)]);
        return rowCount === 1;
      },
    }),
);

/** Builds a pgvector index where the database can have one. No migration does, since only the model knows its size. */
export async function indexVectors(hub: Hub, dimensions: number): Promise<void> {
  if (dimensions > MAX_INDEXED_DIMENSIONS || (await indexes(hub).forceFetch(dimensions))) return;
  const { rowCount } = await hub.pool.query(`SELECT FROM pg_available_extensions WHERE name = 'vector'`);
  if (rowCount === 0) return;
  try {
    await hub.link.patiently(() =>
      hub.pool.query(
        `${ALLOW_LONG_WORK}; CREATE EXTENSION IF NOT EXISTS vector;
       CREATE INDEX IF NOT EXISTS ${indexName(dimensions)} ON search_embeddings
       USING hnsw ((vector::vector(${dimensions})) vector_ip_ops) WHERE length(signs) = ${dimensions}`,
      ),
    );
    indexes(hub).set(dimensions, true);
  } catch (error) {
    const reason = postgresError(error).message;
    hub.log.warn({ reason }, 'semantic search runs without an index until a superuser runs CREATE EXTENSION vector');
  }
}

const ON_SHELVES = '(SELECT shelves FROM search_documents WHERE id = document_id) && $3::text[]';

async function nearestByIndex(hub: Hub, shelves: string[], vector: number[]): Promise<{ id: number }[]> {
  const distance = `vector::vector(${vector.length}) <#> $1::real[]::vector(${vector.length})`;
  return hub.db.$transaction(async (tx) => {
    // The index finds this many neighbours, of which those on other shelves are then dropped.
    await tx.$executeRawUnsafe(`SET LOCAL hnsw.ef_search = ${4 * NEAREST}`);
    return tx.$queryRawUnsafe<{ id: number }[]>(
      `SELECT document_id AS id FROM search_embeddings
       WHERE model = $2 AND length(signs) = ${vector.length} AND ${ON_SHELVES} ORDER BY ${distance} LIMIT ${NEAREST}`,
      vector,
      hub.settings.HUB_EMBEDDINGS_MODEL,
      shelves,
    );
  });
}

/** Scans the signs, which are a thirty-second of the vectors, for those that agree most. */
async function nearestBySigns(hub: Hub, shelves: string[], signs: string, among?: number[]): Promise<{ id: number }[]> {
  const { rows } = await hub.pool.query<{ id: number }>(
    `SELECT document_id AS id FROM (
       SELECT document_id FROM search_embeddings
       WHERE model = $2 AND length(signs) = length($1::varbit) AND ($4::integer[] IS NULL OR document_id = ANY ($4))
       ORDER BY bit_count(signs # $1::varbit) OFFSET 0) by_signs
     WHERE ${ON_SHELVES} LIMIT ${NEAREST}`,
    [signs, hub.settings.HUB_EMBEDDINGS_MODEL, shelves, among ?? null],
  );
  return rows;
}

/** The documents on these shelves that are likely to be nearest to a request. `direction` is its vector less the backdrop. */
export async function nearestDocuments(
  hub: Hub,
  shelves: string[],
  { vector, direction }: { vector: number[]; direction: number[] },
  among?: number[],
): Promise<number[]> {
  const indexed = !among && (await indexes(hub).fetch(vector.length));
  const nearest = indexed
    ? nearestByIndex(hub, shelves, vector)
    : nearestBySigns(hub, shelves, signsOf(direction), among);
  return (await nearest).map(({ id }) => id);
}

const selectPassages = prepared<{ id: number; passages: Buffer }>(
  'search_passages',
  `SELECT id, passages FROM unnest($1::integer[]) id,
     LATERAL (SELECT * FROM search_embeddings WHERE document_id = id OFFSET 0) e
   WHERE model = $2 AND length(signs) = $3 AND passages IS NOT NULL`,
);

/** The passages of those of the documents that the hub's model has embedded. */
export async function loadPassages(
  hub: Hub,
  ids: number[],
  dimensions: number,
): Promise<Map<number, EmbeddedPassage[]>> {
  const rows = await selectPassages(hub, ids, hub.settings.HUB_EMBEDDINGS_MODEL, dimensions);
  return new Map(rows.map(({ id, passages }) => [id, unpacked(passages, dimensions)]));
}
