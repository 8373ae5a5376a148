import { z } from 'zod';
import { call } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { parseJson } from '../platform/json.ts';
import { unitLength } from './geometry.ts';

const EmbeddingList = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1).max(16_000) })),
});

/** The endpoint works, but will not take one of the texts. */
export class TextRefused extends Error {}

/** A vector of length 1 for each text, from the hub's OpenAI-compatible endpoint. */
export async function embed(hub: Hub, texts: string[], timeoutMs: number): Promise<number[][]> {
  const { HUB_EMBEDDINGS_URL: base = '', HUB_EMBEDDINGS_KEY: key, HUB_EMBEDDINGS_MODEL: model } = hub.settings;
  const reply = await call(hub, base.replace(/(\/embeddings)?$/, '/embeddings'), {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ model, input: texts, encoding_format: 'float' }),
    timeoutMs,
    ownerId: 'hub',
  });
  const problem = `The embeddings endpoint answered with status ${reply.status}.`;
  if ([400, 413, 422].includes(reply.status)) throw new TextRefused(problem);
  if (reply.status !== 200) throw new Error(problem);
  const { data = [] } = EmbeddingList.safeParse(parseJson(reply.body)).data ?? {};
  if (data.length !== texts.length) throw new Error('The embeddings endpoint did not return one vector for each text.');
  return data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => unitLength(embedding));
}

/** As `embed`, but a text that the endpoint refuses gets an empty vector, so that it cannot hold up the others. */
export async function embedEach(hub: Hub, texts: string[], timeoutMs: number): Promise<number[][]> {
  try {
    return await embed(hub, texts, timeoutMs);
  } catch (error) {
    if (!(error instanceof TextRefused)) throw error;
    const vectors: number[][] = [];
    if (texts.length > 1) {
      for (const text of texts) vectors.push(...(await embedEach(hub, [text], timeoutMs)));
      return vectors;
    }
    // If it refuses even this, the fault is in the settings and not in the text.
    await embed(hub, ['agent'], timeoutMs).catch((refusal: Error) => Promise.reject(new Error(refusal.message)));
    return [[]];
  }
}
