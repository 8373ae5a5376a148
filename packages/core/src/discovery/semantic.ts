import { LRUCache } from 'lru-cache';
import { later, SECOND_MS } from '../platform/clock.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { storableText } from '../platform/json.ts';
import { embed, embedEach, TextRefused } from './embeddings.ts';
import { type Backdrop, NO_BACKDROP } from './geometry.ts';
import { localModel } from './model/local-model.ts';

const REQUEST = { characters: 1000, endpointMs: 1500, turnMs: 2000 };
const PASSAGES_MS = 60 * SECOND_MS;
/** After a failure the endpoint is left alone for this long, so that few searches wait for it in vain. */
const REST_MS = 30 * SECOND_MS;

const memory = perHub(() => ({
  vectors: new LRUCache<string, number[]>({ max: 2000, maxSize: 1_000_000, sizeCalculation: ({ length }) => length }),
  /** An owner who tries requests on a draft, or adds an example, leaves most passages as they were. */
  passages: new LRUCache<string, number[]>({ max: 1500 }),
  restsUntil: new Date(0),
}));

/** The backdrop of the hub's model. Undefined while the hub cannot embed. */
export function backdropNow(hub: Hub): Backdrop | undefined {
  const { HUB_EMBEDDINGS_URL: url, HUB_EMBEDDINGS_MODEL: model } = hub.settings;
  if (url === undefined || model === 'off') return localModel(hub)?.backdrop;
  return memory(hub).restsUntil <= hub.clock.now() ? NO_BACKDROP : undefined;
}

function noteFailure(hub: Hub, error: unknown): undefined {
  if (error instanceof TextRefused) return;
  memory(hub).restsUntil = later(hub.clock.now(), REST_MS);
  hub.log.warn({ reason: (error as Error).message }, 'the embeddings endpoint failed, so search goes by words alone');
}

/** A request's vector, or undefined when the hub cannot embed it just now. `party` is whose turn it takes. */
export async function embedRequest(hub: Hub, party: string, request: string): Promise<number[] | undefined> {
  const text = storableText(request.trim(), REQUEST.characters);
  if (!text || !backdropNow(hub)) return undefined;
  const { vectors } = memory(hub);
  const model = localModel(hub);
  const fromEndpoint = async (): Promise<number[] | undefined> =>
    (await embed(hub, [text], REQUEST.endpointMs).catch((error) => noteFailure(hub, error)))?.[0];
  const vector = vectors.get(text) ?? (await (model ? model.embed(text, party, REQUEST.turnMs) : fromEndpoint()));
  if (vector) vectors.set(text, vector);
  return vector;
}

/** A vector for each text, which is empty for a text that the model refuses. Undefined when the hub cannot embed. */
export async function embedPassages(hub: Hub, party: string, texts: string[]): Promise<number[][] | undefined> {
  if (!backdropNow(hub)) return undefined;
  const model = localModel(hub);
  if (!model) return embedEach(hub, texts, PASSAGES_MS).catch((error) => noteFailure(hub, error));
  const { passages } = memory(hub);
  const vectors: number[][] = [];
  const giveUpAt = performance.now() + PASSAGES_MS;
  for (const text of texts) {
    // Each text is a turn of its own, so that a search waits for one of them at most.
    const vector = passages.get(text) ?? (await model.embed(text, party, Math.max(giveUpAt - performance.now(), 0)));
    if (!vector) return undefined;
    passages.set(text, vector);
    vectors.push(vector);
  }
  return vectors;
}
