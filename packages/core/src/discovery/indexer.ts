import type { Guarantee } from '@a2a-hub/contracts/checks';
import type { Pricing } from '@a2a-hub/contracts/money';
import { NEW_AGENT_REPUTATION } from '@a2a-hub/contracts/reviews';
import { SYSTEM } from '../platform/actor.ts';
import { prepared, type Transaction } from '../platform/database.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { sha256Hex } from '../platform/json.ts';
import { transact } from '../platform/transaction.ts';
import {
  BY_ID_ONLY,
  EVERY_AGENT,
  guaranteeTags,
  comparedPrice,
  type ListingText,
  tagsOf,
  type Terms,
  termsOf,
  VERIFIED,
} from './documents.ts';
import { passagesOf } from './passages.ts';
import { placementOf } from './shelves.ts';

const AGENTS_PER_BATCH = 200;
const BYTES_PER_BATCH = 300_000;
/** Owners take turns among this many of the oldest changes, and as many of the newest. */
const CHANGES_CONSIDERED = 2000;
/** Since owners take turns, what is left after these belongs to those that changed very many listings. */
export const BATCHES_PER_SEARCH = 4;
/** One process at a time writes the index, so its counts are exact and it cannot deadlock. */
const INDEX_LOCK = 72_707_390;

interface Source extends ListingText {
  id: string;
  tenant_id: string;
  status: string;
  visibility: string;
  shared_with: string[];
  pricing: Pricing;
  max_concurrency: number | null;
  auto_match: boolean;
  verified_domain: string | null;
  guarantee: Guarantee | null;
  source: string;
}

interface Filed {
  id: number;
  shelves: string[];
  terms: string;
  tags: string[];
}

/** The agents whose document is missing, or was made from something else. */
function changedAgents(tx: Transaction, agentIds: string[]): Promise<Source[]> {
  return tx.$queryRaw`
    SELECT a.id, a.tenant_id, a.name, a.status, a.visibility, coalesce(a.shared_with, '{}') AS shared_with,
      v.description, v.skill_tags AS skills, v.skills AS skill_details, coalesce(v.examples, '{}') AS examples,
      v.pricing, v.max_concurrency, v.auto_match, v.guarantee, a.verified_domain, source.text AS source
    FROM agents a
    JOIN agent_versions v ON v.id = a.version_id
    CROSS JOIN concat((a.name, a.version_id, a.status, a.visibility, a.shared_with), a.verified_domain) AS facts
    CROSS JOIN encode(sha256(convert_to(facts, 'UTF8')), 'base64') AS source(text)
    WHERE a.id = ANY (${agentIds})
      AND source.text IS DISTINCT FROM (SELECT d.source FROM search_documents d WHERE d.agent_id = a.id)
    ORDER BY a.id`;
}

function postingsOf(documents: Filed[]): string {
  return JSON.stringify(
    documents.flatMap(({ id, shelves, terms }) =>
      (JSON.parse(terms) as Terms).flatMap(([term, weight]) =>
        shelves.map((shelf) => ({ shelf, term, weight, document_id: id })),
      ),
    ),
  );
}

async function moveCounts(tx: Transaction, removed: Filed[], added: Filed[]): Promise<void> {
  const moves = new Map<string, { shelf: string; key: string; agents: number; weight: number }>();
  for (const [documents, sign] of [
    [removed, -1],
    [added, 1],
  ] as const) {
    for (const { shelves, terms, tags } of documents) {
      const keys: Terms = [...(JSON.parse(terms) as Terms), ...tags.map((tag): Terms[number] => [tag, 0])];
      for (const shelf of shelves) {
        for (const [key, weight] of keys) {
          const { agents = 0, weight: sum = 0 } = moves.get(`${shelf} ${key}`) ?? {};
          moves.set(`${shelf} ${key}`, { shelf, key, agents: agents + sign, weight: sum + sign * weight });
        }
      }
    }
  }
  const emptied = await tx.$queryRaw<{ shelf: string; key: string }[]>`
    WITH moved AS (
      INSERT INTO search_counts AS c
      SELECT * FROM json_populate_recordset(NULL::search_counts, ${JSON.stringify([...moves.values()])}::json)
      ON CONFLICT (shelf, key) DO UPDATE SET agents = c.agents + excluded.agents, weight = c.weight + excluded.weight
      RETURNING *)
    SELECT shelf, key FROM moved WHERE agents = 0`;
  if (emptied.length === 0) return;
  await tx.$executeRaw`
    DELETE FROM search_counts c USING json_populate_recordset(NULL::search_counts, ${JSON.stringify(emptied)}::json) e
    WHERE (c.shelf, c.key) = (e.shelf, e.key)`;
  const emptyShelves = emptied.filter(({ key }) => key === EVERY_AGENT).map(({ shelf }) => shelf);
  await tx.searchReader.deleteMany({ where: { shelf: { in: emptyShelves } } });
}

/** Takes the documents of these agents off their shelves, with those of agents that no longer exist. */
async function unfile(tx: Transaction, changedIds: string[], queuedIds: string[]): Promise<Filed[]> {
  const documents = await tx.$queryRaw<Filed[]>`
    WITH erased AS (
      DELETE FROM search_documents d
      WHERE agent_id = ANY (${queuedIds}) AND NOT EXISTS (SELECT FROM agents WHERE id = d.agent_id OFFSET 0)
      RETURNING id, shelves, terms, tags),
    unembedded AS (DELETE FROM search_embeddings WHERE document_id = ANY (ARRAY(SELECT id FROM erased)))
    SELECT * FROM erased
    UNION ALL SELECT id, shelves, terms, tags FROM search_documents WHERE agent_id = ANY (${changedIds})`;
  if (documents.length === 0) return [];
  await tx.searchTag.deleteMany({ where: { document_id: { in: documents.map(({ id }) => id) } } });
  await tx.$executeRaw`
    DELETE FROM search_postings p USING json_populate_recordset(NULL::search_postings, ${postingsOf(documents)}::json) old
    WHERE (p.shelf, p.term, p.weight, p.document_id) = (old.shelf, old.term, old.weight, old.document_id)`;
  return documents;
}

/** A document keeps its id for good, so a kept page of results still names the same agent. */
async function file(tx: Transaction, agents: Source[]): Promise<Filed[]> {
  const rows = agents.map((agent) => ({
    ...placementOf(agent),
    agent_id: agent.id,
    source: agent.source,
    terms: JSON.stringify(termsOf(agent)),
    tags: [
      ...tagsOf(agent.skills, agent.pricing),
      ...guaranteeTags(agent.guarantee),
      ...(agent.verified_domain ? [VERIFIED] : []),
      ...(agent.auto_match ? [] : [BY_ID_ONLY]),
    ],
    pricing: agent.pricing,
    price: comparedPrice(agent.pricing),
    max_concurrency: agent.max_concurrency,
    text: sha256Hex(JSON.stringify(passagesOf(agent))),
  }));
  const documents = await tx.$queryRaw<Filed[]>`
    WITH given AS (
      SELECT * FROM json_to_recordset(${JSON.stringify(rows)}::json) AS g(agent_id text, source text, shelves text[],
        readers text[], terms text, tags text[], pricing jsonb, price numeric, max_concurrency integer, text text)),
    filed AS (
      INSERT INTO search_documents (agent_id, source, shelves, terms, tags, pricing, price, max_concurrency, reputation)
      SELECT agent_id, source, shelves, terms, tags, pricing, price, max_concurrency, ${NEW_AGENT_REPUTATION} FROM given
      ON CONFLICT (agent_id) DO UPDATE SET
        source = excluded.source, shelves = excluded.shelves, terms = excluded.terms, tags = excluded.tags,
        pricing = excluded.pricing, price = excluded.price, max_concurrency = excluded.max_concurrency
      RETURNING *),
    tagged AS (
      INSERT INTO search_tags SELECT id, shelf, tag, reputation, price FROM filed, unnest(shelves) shelf, unnest(tags) tag),
    opened AS (INSERT INTO search_readers SELECT DISTINCT unnest(readers), shelves[1] FROM given ON CONFLICT DO NOTHING),
    awaiting_vectors AS (
      INSERT INTO search_embeddings AS e (document_id, text) SELECT id, text FROM filed JOIN given USING (agent_id)
      ON CONFLICT (document_id) DO UPDATE SET text = excluded.text, model = '' WHERE e.text <> excluded.text)
    SELECT id, shelves, terms, tags FROM filed`;
  await tx.$executeRaw`
    INSERT INTO search_postings
    SELECT * FROM json_populate_recordset(NULL::search_postings, ${postingsOf(documents)}::json) ORDER BY shelf, term`;
  return documents;
}

async function copyReputations(tx: Transaction, agentIds: string[]): Promise<void> {
  await tx.$executeRaw`
    WITH moved AS (
      UPDATE search_documents d SET reputation = s.reputation FROM agent_standings s
      WHERE d.agent_id = ANY (${agentIds}) AND s.agent_id = d.agent_id AND s.reputation <> d.reputation
      RETURNING d.id, d.reputation)
    UPDATE search_tags t SET reputation = moved.reputation FROM moved WHERE t.document_id = moved.id`;
}

async function indexBatch(tx: Transaction): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(${INDEX_LOCK})`;
  const queued = await tx.$queryRaw<{ agent_id: string }[]>`
    WITH considered AS (
      (SELECT * FROM search_backlog ORDER BY id LIMIT ${CHANGES_CONSIDERED})
      UNION (SELECT * FROM search_backlog ORDER BY id DESC LIMIT ${CHANGES_CONSIDERED})),
    in_turn AS (
      SELECT b.id, a.version_id, row_number() OVER (PARTITION BY a.tenant_id ORDER BY b.id) AS place
      FROM considered b LEFT JOIN LATERAL (SELECT * FROM agents WHERE id = b.agent_id OFFSET 0) a ON true
      ORDER BY place, b.id LIMIT ${AGENTS_PER_BATCH}),
    weighed AS (
      SELECT id, sum((SELECT octet_length(concat(description, skills, examples)) FROM agent_versions WHERE id = version_id))
        OVER (ORDER BY place, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
      FROM in_turn)
    DELETE FROM search_backlog WHERE id = ANY (ARRAY(SELECT id FROM weighed WHERE coalesce(bytes_before, 0) < ${BYTES_PER_BATCH}))
    RETURNING agent_id`;
  if (queued.length === 0) return;
  const agentIds = queued.map((row) => row.agent_id);
  const agents = await changedAgents(tx, agentIds);
  const removed = await unfile(
    tx,
    agents.map(({ id }) => id),
    agentIds,
  );
  const added = agents.length > 0 ? await file(tx, agents) : [];
  if (removed.length + added.length > 0) await moveCounts(tx, removed, added);
  await copyReputations(tx, agentIds);
}

const backlogRange = prepared<{ first: string | null; last: string | null }>(
  'search_backlog_range',
  'SELECT min(id) AS first, max(id) AS last FROM search_backlog',
);

/** Searches that wait for the index share one batch, and so one connection. */
const indexing = perHub((): { batch?: Promise<void> } => ({}));

/** Returns once every change that was committed before the call is in the index, or after so many batches. */
export async function catchUpIndex(hub: Hub, mostBatches = Infinity): Promise<void> {
  const state = indexing(hub);
  let [range] = await backlogRange(hub);
  const goal = Number(range?.last);
  for (let batches = 0; batches < mostBatches && range?.first && Number(range.first) <= goal; batches++) {
    await (state.batch ??= transact(hub, SYSTEM, indexBatch).finally(() => delete state.batch));
    [range] = await backlogRange(hub);
  }
}
