import type { Pricing } from '@a2a-hub/contracts/money';
import { prepared } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { EVERY_AGENT } from './documents.ts';
import { OPEN_TASKS } from './load.ts';
import type { Reading } from './query.ts';

export interface Filter {
  shelves: string[];
  /** A document must have all of them. */
  tags: string[];
  /** A document must have none of them. */
  unwantedTags?: string[];
  minReputation?: number;
  /** Free agents pass whatever their currency. Without an amount, any price in the currency passes. */
  priceLimit?: { currency: string; amount?: string };
}

/** What the ranking knows of an agent. */
export interface Candidate {
  id: number;
  agentId: string;
  tags: string[];
  pricing: Pricing;
  /** The expected cost of one task. */
  price: string;
  reputation: number;
  completedTasks: number;
  latencyMs: number | null;
  openTasks: number;
  maxConcurrency: number | null;
}

/** Where a list goes on: after this value of its order, and this document. A list by price names its currency. */
export type Position = [value: string, documentId: number, currency?: string];

/** The filter is `$1` to `$6` of every statement here, over the document `d`. */
const PASSES = `d.shelves && $1::text[] AND d.tags @> $2::text[] AND d.reputation >= $3::float8 AND NOT d.tags && $6::text[]
  AND ($4::text IS NULL OR d.price = 0 OR d.pricing ->> 'currency' = $4 AND d.price <= $5::numeric)`;

const NO_PRICE_LIMIT = '1e20';

function valuesOf({ shelves, tags, unwantedTags = [], minReputation = 0, priceLimit }: Filter): unknown[] {
  return [
    shelves,
    tags,
    minReputation,
    priceLimit?.currency ?? null,
    priceLimit?.amount ?? NO_PRICE_LIMIT,
    unwantedTags,
  ];
}

export function narrows({ tags, minReputation, priceLimit }: Filter): boolean {
  return tags.length > 0 || Boolean(minReputation) || priceLimit !== undefined;
}

const selectCandidates = prepared<Candidate>(
  'search_candidates',
  `SELECT d.id, d.agent_id AS "agentId", d.tags, d.pricing, d.price, d.reputation, d.max_concurrency AS "maxConcurrency",
     coalesce(s.tasks_completed, 0) AS "completedTasks", s.latency_ms AS "latencyMs", ${OPEN_TASKS} AS "openTasks"
   FROM unnest($7::integer[]) WITH ORDINALITY AS wanted(id, place)
   CROSS JOIN LATERAL (SELECT * FROM search_documents WHERE id = wanted.id OFFSET 0) d
   LEFT JOIN LATERAL (SELECT * FROM agent_standings WHERE agent_id = d.agent_id OFFSET 0) s ON true
   WHERE ${PASSES} ORDER BY place`,
);

/** Those of the documents that pass the filter, in the order given. */
export function loadCandidates(hub: Hub, filter: Filter, ids: number[]): Promise<Candidate[]> {
  return selectCandidates(hub, ...valuesOf(filter), ids);
}

const selectTerms = prepared<{ id: number; terms: string }>(
  'search_document_terms',
  `SELECT d.id, d.terms FROM unnest($7::integer[]) AS wanted(id),
     LATERAL (SELECT * FROM search_documents WHERE id = wanted.id OFFSET 0) d
   WHERE ${PASSES} LIMIT $8`,
);

/** The terms of the first `limit` of the documents that pass the filter. */
export function loadTerms(
  hub: Hub,
  filter: Filter,
  ids: number[],
  limit: number,
): Promise<{ id: number; terms: string }[]> {
  return selectTerms(hub, ...valuesOf(filter), ids, limit);
}

const selectRarestTag = prepared<{ tag: string }>(
  'search_rarest_tag',
  `SELECT tag FROM unnest($2::text[]) tag
   ORDER BY (SELECT coalesce(sum(agents), 0) FROM search_counts WHERE shelf = ANY ($1) AND key = tag) LIMIT 1`,
);

const ORDERS = {
  reputation: { column: 'reputation', type: 'float8', direction: 'DESC', beyond: '<', start: ['6', 0] },
  price: { column: 'price', type: 'numeric', direction: 'ASC', beyond: '>', start: ['-1', 0] },
  newest: { column: 'document_id', type: 'integer', direction: 'DESC', beyond: '<', start: ['2147483647', 0] },
} as const;
export type ListOrder = keyof typeof ORDERS;

/** The documents that pass the filter, read in index order under its rarest tag. */
export async function listDocuments(
  hub: Hub,
  filter: Filter,
  { order, limit, after }: { order: ListOrder; limit: number; after?: Position },
): Promise<Position[]> {
  const { column, type, direction, beyond, start } = ORDERS[order];
  const rarest =
    filter.tags.length > 1 ? (await selectRarestTag(hub, filter.shelves, filter.tags))[0]?.tag : filter.tags[0];
  // Planned for each call, since the best index depends on how much the limits on price and reputation leave.
  const { rows } = await hub.pool.query<Position>({
    rowMode: 'array',
    text: `SELECT value::text, id FROM unnest($1::text[]) s, LATERAL (
             SELECT t.${column} AS value, t.document_id AS id
             FROM search_tags t, LATERAL (SELECT * FROM search_documents WHERE id = t.document_id OFFSET 0) d
             WHERE t.shelf = s AND t.tag = $7 AND t.reputation >= $3 AND t.price <= $5 AND ${PASSES}
               AND (t.${column}, t.document_id) ${beyond} ($8::${type}, $9::integer)
             ORDER BY t.${column} ${direction}, t.document_id ${direction} LIMIT $10) listed
           ORDER BY listed.value ${direction}, id ${direction} LIMIT $10`,
    values: [...valuesOf(filter), rarest ?? EVERY_AGENT, ...(after ?? start).slice(0, 2), limit],
  });
  return rows;
}

const selectStrongest = prepared<{ ids: number[] | null; cut: boolean | null }>(
  'search_strongest_postings',
  `WITH postings AS (
     SELECT p.document_id, p.weight * reading.weight AS score, p.place
     FROM unnest($1::text[]) s, unnest($2::text[], $3::float8[]) AS reading(term, weight), LATERAL (
       SELECT *, row_number() OVER () AS place FROM (
         SELECT document_id, weight FROM search_postings WHERE shelf = s AND term = reading.term
         ORDER BY weight DESC, document_id DESC LIMIT $4) strongest) p),
   scored AS (SELECT document_id, sum(score) AS score, max(place) AS place FROM postings GROUP BY document_id)
   SELECT array_agg(document_id ORDER BY score DESC, document_id) AS ids, max(place) = $4 AS cut FROM scored`,
);

/** The documents in which the readings weigh most, likeliest first. `cut` says that a term had more than `depth`. */
export async function strongestDocuments(
  hub: Hub,
  shelves: string[],
  readings: Reading[],
  depth: number,
): Promise<{ ids: number[]; cut: boolean }> {
  const [terms, weights] = [readings.map(({ term }) => term), readings.map(({ weight }) => weight)];
  const [found] = await selectStrongest(hub, shelves, terms, weights, depth);
  return { ids: found?.ids ?? [], cut: found?.cut ?? false };
}
