import { prepared } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import type { ListingText } from './documents.ts';
import { directionOf, meaningOf, packed } from './geometry.ts';
import { type Passage, passagesOf, withVectors } from './passages.ts';
import { backdropNow, embedPassages } from './semantic.ts';
import { indexVectors, signsOf } from './vectors.ts';

/** A round ends with the listing that brings it to this many passages. */
const PER_ROUND = 32;
/** Owners take turns among this many of the oldest listings that wait, and as many of the newest. */
const CONSIDERED = 500;

interface Pending extends ListingText {
  document_id: number;
  text: string;
}

const waiting = (model: string, order: string): string =>
  `(SELECT document_id, text FROM search_embeddings WHERE ${model} ORDER BY ${order} LIMIT ${CONSIDERED})`;

const selectPending = prepared<Pending>(
  'search_pending_embeddings',
  `SELECT document_id, text, name, v.description, v.skill_tags AS skills, v.skills AS skill_details,
     coalesce(v.examples, '{}') AS examples
   FROM (
     SELECT e.*, a.name, a.version_id, row_number() OVER (PARTITION BY a.tenant_id ORDER BY document_id DESC) AS place
     FROM (${waiting('model < $1', 'model, document_id')} UNION ${waiting('model > $1', 'model, document_id')}
       UNION ${waiting(`model = ''`, 'document_id DESC')}) e,
       LATERAL (SELECT * FROM agents WHERE id = (SELECT agent_id FROM search_documents WHERE id = document_id) OFFSET 0) a
     ORDER BY place, document_id LIMIT ${PER_ROUND}) in_turn
   JOIN agent_versions v ON v.id = version_id ORDER BY place, document_id`,
);

/** Embeds some of the listings that are new, changed, or were embedded by another model. True when it did. */
export async function embedPending(hub: Hub, stepAside: () => void): Promise<boolean> {
  const backdrop = backdropNow(hub);
  if (!backdrop) return false;
  const model = hub.settings.HUB_EMBEDDINGS_MODEL;
  const round: { listing: Pending; passages: Passage[]; start: number }[] = [];
  const texts: string[] = [];
  for (const listing of await selectPending(hub, model)) {
    if (texts.length >= PER_ROUND) break;
    const passages = passagesOf(listing);
    round.push({ listing, passages, start: texts.length });
    texts.push(...passages.map(({ text }) => text));
  }
  if (round.length === 0) return false;
  stepAside();
  const vectors = await embedPassages(hub, 'listings', texts);
  if (!vectors) return false;
  const dimensions = Math.max(0, ...vectors.map((vector) => vector.length));
  if (dimensions > 0) await indexVectors(hub, dimensions);
  const rows = round.map(({ listing: { document_id, text }, passages, start }) => {
    const embedded = withVectors(passages, vectors.slice(start));
    const vector = directionOf(meaningOf(embedded, backdrop), backdrop).map((value) => Number(value.toFixed(6)));
    return { document_id, text, vector, signs: signsOf(vector), passages: `\\x${packed(embedded).toString('hex')}` };
  });
  await hub.db.$executeRaw`
    UPDATE search_embeddings e SET model = ${model}, vector = made.vector, signs = made.signs, passages = made.passages
    FROM json_populate_recordset(NULL::search_embeddings, ${JSON.stringify(rows)}::json) made
    WHERE e.document_id = made.document_id AND e.text = made.text`;
  return true;
}
