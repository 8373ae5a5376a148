import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { MINUTE_MS } from '../../platform/clock.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import { SharedBudget } from '../../platform/shared-budget.ts';
import { type Backdrop, backdropOf, unitLength } from '../geometry.ts';
import { BACKDROP } from './backdrop.ts';

export interface LocalModel {
  backdrop: Backdrop;
  /** Embeds the text in the party's turn. Undefined when that turn does not come in time. */
  embed(text: string, party: string, patienceMs: number): Promise<number[] | undefined>;
}

const RETRY_MS = { first: 5000, longest: 30 * MINUTE_MS };
/** Far past the time that loading, or one text, takes on a busy machine. */
const STUCK_MS = 5 * MINUTE_MS;

function startThread(folder: string): Worker {
  const fromSource = import.meta.url.endsWith('.ts');
  const file = new URL(`model-thread.${fromSource ? 'ts' : 'js'}`, import.meta.url);
  const options = { workerData: folder, execArgv: [], env: {} };
  if (!fromSource) return new Worker(file, options);
  // A thread does not take the loader that its process has.
  const load = `import('tsx/esm/api').then(({ register }) => (register(), import(${JSON.stringify(file.href)})))`;
  return new Worker(load, { ...options, eval: true });
}

/** Hands over the model once it answers, and throws when its thread fails or the hub closes. */
async function runModel(folder: string, closing: AbortSignal, onReady: (model: LocalModel) => void): Promise<void> {
  closing.throwIfAborted();
  const thread = startThread(folder);
  const ended = new AbortController();
  const close = (): void => ended.abort();
  closing.addEventListener('abort', close);
  thread.on('error', (error) => ended.abort(error)).on('exit', () => ended.abort(new Error('Its thread ended.')));

  async function answer(): Promise<number[]> {
    const stuck = setTimeout(() => ended.abort(new Error('It stopped answering.')), STUCK_MS);
    const answered = once(thread, 'message', { signal: ended.signal }).finally(() => clearTimeout(stuck));
    return ((await answered) as [number[]])[0];
  }
  async function encode(text: string): Promise<number[]> {
    thread.postMessage(text);
    return unitLength(await answer());
  }
  const turns = new SharedBudget(1);
  async function embed(text: string, party: string, patienceMs: number): Promise<number[] | undefined> {
    if (!(await turns.take(party, 1, patienceMs))) return undefined;
    return encode(text)
      .catch(() => undefined)
      .finally(() => turns.add(party, -1));
  }

  try {
    await answer();
    const [spaced, unspaced]: [number[][], number[][]] = [[], []];
    for (const text of BACKDROP.spaced) spaced.push(await encode(text));
    for (const text of BACKDROP.unspaced) unspaced.push(await encode(text));
    onReady({ backdrop: backdropOf(spaced, unspaced), embed });
    await once(ended.signal, 'abort');
    ended.signal.throwIfAborted();
  } finally {
    closing.removeEventListener('abort', close);
    await thread.terminate();
  }
}

function reasonOf(error: unknown): string {
  const { name, message, cause } = error as Error;
  if (!(cause instanceof Error)) return message;
  return name === 'AbortError' ? cause.message : `${message}: ${cause.message}`;
}

async function keepRunning(hub: Hub, state: { model?: LocalModel }, closing: AbortSignal): Promise<void> {
  const model = hub.settings.HUB_EMBEDDINGS_MODEL;
  hub.log.info({ model }, 'search goes by words alone until its model is ready');
  for (let failures = 0; !closing.aborted; failures++) {
    try {
      const { modelFolder } = await import('./source.ts');
      await runModel(await modelFolder(hub, model, closing), closing, (ready) => {
        [state.model, failures] = [ready, 0];
        hub.log.info({ model }, 'the search model is ready');
      });
    } catch (error) {
      delete state.model;
      if (failures === 0 && !closing.aborted) {
        hub.log.warn(
          { model, reason: reasonOf(error) },
          'the search model cannot be had, so search goes by words alone',
        );
      }
    }
    const pauseMs = Math.min(RETRY_MS.first * 4 ** failures, RETRY_MS.longest);
    await sleep(pauseMs, null, { signal: closing }).catch(() => {});
  }
}

const running = perHub((hub) => {
  const state: { model?: LocalModel } = {};
  const { HUB_EMBEDDINGS_URL: url, HUB_EMBEDDINGS_MODEL: model } = hub.settings;
  if (url !== undefined || model === 'off') return state;
  const closing = new AbortController();
  const ended = keepRunning(hub, state, closing.signal);
  hub.onClose(() => {
    closing.abort();
    return ended;
  });
  return state;
});

/** The model that runs in this process, once it is ready. The first call starts it in the background. */
export function localModel(hub: Hub): LocalModel | undefined {
  return running(hub).model;
}

/** Begins to download and load the model, so that the first search does not find it missing. */
export function startSearchModel(hub: Hub): void {
  running(hub);
}
