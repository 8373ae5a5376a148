import { z } from 'zod';
import { call } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { parseJson } from '../platform/json.ts';

const EmbeddingList = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1).max(16_000) })),
});

/** The endpoint works, but will not take one of the texts. */
export class TextRefused extends Error {}

function unitLength(vector: number[]): number[] {
  const length = Math.hypot(...vector) || 1;
  return vector.map((value) => Number((value / length).toFixed(7)));
}

/** A vector of length 1 for each text, from the hub's OpenAI-compatible endpoint. */
export async function embed(hub: Hub, texts: string[], timeoutMs: number): Promise<number[][]> {
  const { HUB_EMBEDDINGS_URL: base = '', HUB_EMBEDDINGS_KEY: key, HUB_EMBEDDINGS_MODEL: model } = hub.settings;
  const reply = await call(hub, base.replace(/(\/embeddings)?$/, '/embeddings'), {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ model, input: texts, encoding_format: 'float' }),
    timeoutMs,
  });
  const problem = `The embeddings endpoint answered with status ${reply.status}.`;
  if ([400, 413, 422].includes(reply.status)) throw new TextRefused(problem);
  if (reply.status !== 200) throw new Error(problem);
  const { data = [] } = EmbeddingList.safeParse(parseJson(reply.body)).data ?? {};
  if (data.length !== texts.length) throw new Error('The embeddings endpoint did not return one vector for each text.');
  return data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => unitLength(embedding));
}
