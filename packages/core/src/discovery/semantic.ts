import { LRUCache } from 'lru-cache';
import { later, SECOND_MS } from '../platform/clock.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { storableText } from '../platform/json.ts';
import { embed, TextRefused } from './embeddings.ts';
import { indexVectors, nearestDocuments, signsOf } from './vectors.ts';

const QUERY = { characters: 1000, timeoutMs: 1500 };
const LISTINGS = { perCall: 32, timeoutMs: 60 * SECOND_MS };
/** After a failure the endpoint is left alone for this long, so that few searches wait for it in vain. */
const REST_MS = 30 * SECOND_MS;

const memory = perHub(() => ({ queries: new LRUCache<string, number[]>({ max: 500 }), restsUntil: new Date(0) }));

function isAvailable(hub: Hub): boolean {
  return hub.settings.HUB_EMBEDDINGS_URL !== undefined && memory(hub).restsUntil <= hub.clock.now();
}

function noteFailure(hub: Hub, error: unknown): void {
  memory(hub).restsUntil = later(hub.clock.now(), REST_MS);
  hub.log.warn({ reason: (error as Error).message }, 'the embeddings endpoint failed, so search goes by words alone');
}

async function queryVector(hub: Hub, text: string): Promise<number[] | undefined> {
  const { queries } = memory(hub);
  if (queries.has(text) || !isAvailable(hub)) return queries.get(text);
  try {
    const [vector] = await embed(hub, [text], QUERY.timeoutMs);
    queries.set(text, vector);
    return vector;
  } catch (error) {
    if (!(error instanceof TextRefused)) noteFailure(hub, error);
    return undefined;
  }
}

/** The cosines of the documents that are close in meaning. Undefined when the hub has no embeddings just now. */
export async function similarDocuments(
  hub: Hub,
  shelves: string[],
  text: string,
  among?: number[],
): Promise<Map<number, number> | undefined> {
  const vector = await queryVector(hub, storableText(text.trim(), QUERY.characters));
  if (!vector) return undefined;
  const nearest = await nearestDocuments(hub, shelves, vector, among);
  const close = nearest.filter(({ similarity }) => similarity > hub.settings.HUB_EMBEDDINGS_MIN_SIMILARITY);
  return new Map(close.map(({ id, similarity }) => [id, similarity]));
}

/** A text that the endpoint refuses gets an empty vector, so that it cannot hold up the others. */
async function embedListings(hub: Hub, texts: string[]): Promise<number[][]> {
  try {
    return await embed(hub, texts, LISTINGS.timeoutMs);
  } catch (error) {
    if (!(error instanceof TextRefused)) throw error;
    const vectors: number[][] = [];
    if (texts.length > 1) {
      for (const text of texts) vectors.push(...(await embedListings(hub, [text])));
      return vectors;
    }
    // If it refuses even this, the fault is in the settings and not in the text.
    await embed(hub, ['agent'], LISTINGS.timeoutMs);
    return [[]];
  }
}

/** Embeds some of the listings that are new, changed, or were embedded by another model. True when it did. */
export async function embedPending(hub: Hub): Promise<boolean> {
  if (!isAvailable(hub)) return false;
  const model = hub.settings.HUB_EMBEDDINGS_MODEL;
  const pending = await hub.db.searchEmbedding.findMany({
    where: { OR: [{ model: { lt: model } }, { model: { gt: model } }] },
    select: { document_id: true, text: true },
    take: LISTINGS.perCall,
  });
  if (pending.length === 0) return false;
  const vectors = await embedListings(
    hub,
    pending.map(({ text }) => text),
  ).catch((error) => noteFailure(hub, error));
  if (!vectors) return false;
  const dimensions = Math.max(...vectors.map((vector) => vector.length));
  if (dimensions > 0) await indexVectors(hub, dimensions);
  const rows = pending.map((row, index) => ({ ...row, vector: vectors[index], signs: signsOf(vectors[index] ?? []) }));
  await hub.db.$executeRaw`
    UPDATE search_embeddings e SET model = ${model}, vector = made.vector, signs = made.signs
    FROM json_populate_recordset(NULL::search_embeddings, ${JSON.stringify(rows)}::json) made
    WHERE e.document_id = made.document_id AND e.text = made.text`;
  return true;
}
