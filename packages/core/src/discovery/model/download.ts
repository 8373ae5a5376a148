import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { EnvHttpProxyAgent, fetch, type Response } from 'undici';
import { HOUR_MS, MINUTE_MS } from '../../platform/clock.ts';
import { MODEL_FILES, weightsAmong } from './files.ts';

export interface Download {
  /** The address that the names of the model's files are appended to. */
  source: string;
  folder: string;
  /** The SHA-256 of those files whose content is known. */
  hashes?: Record<string, string>;
  signal: AbortSignal;
  /** Called for each tenth of the weights. */
  onProgress(bytes: number, total: number): void;
}

const IDLE_MS = MINUTE_MS;
const UNFINISHED = '.unfinished-';

/** Removes what a process that was killed while downloading has left. */
async function dropAbandoned(cache: string): Promise<void> {
  for (const name of (await readdir(cache)).filter((entry) => entry.startsWith(UNFINISHED))) {
    const found = await stat(join(cache, name)).catch(() => undefined);
    if (found && Date.now() - found.mtimeMs > 6 * HOUR_MS)
      await rm(join(cache, name), { recursive: true, force: true });
  }
}

async function save(response: Response, path: string, onProgress?: Download['onProgress']): Promise<string> {
  const total = Number(response.headers.get('content-length'));
  const hash = createHash('sha256');
  const tenthOf = (bytes: number): number => Math.floor((10 * bytes) / total);
  async function* counted(): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      bytes += chunk.length;
      if (tenthOf(bytes) > tenthOf(bytes - chunk.length) && total > 0) onProgress?.(bytes, total);
      yield chunk;
    }
  }
  await mkdir(dirname(path), { recursive: true });
  await pipeline(counted, createWriteStream(path, { flush: true }));
  return hash.digest('hex');
}

/** Fills the folder unless it exists. It appears whole or not at all, so that processes can share it. */
export async function downloadModel(download: Download): Promise<void> {
  const { source, folder, hashes = {}, signal } = download;
  // A cache that is missing has nothing to drop, and one that is read-only may still hold the model.
  await dropAbandoned(dirname(folder)).catch(() => {});
  if (existsSync(folder)) return;
  const draft = join(dirname(folder), UNFINISHED + randomUUID());
  // The operator chose this address, so the guard on tenants' addresses does not apply.
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: IDLE_MS, bodyTimeout: IDLE_MS });

  /** False when the model has no such file. */
  async function fetchFile(file: string, onProgress?: Download['onProgress']): Promise<boolean> {
    const response = await fetch(`${source}/${file}`, { dispatcher, signal });
    if (!response.ok) {
      await response.body?.cancel();
      if (response.status === 404) return false;
      throw new Error(`${source}/${file} answered with status ${response.status}.`);
    }
    const hash = await save(response, join(draft, file), onProgress);
    if (hash !== (hashes[file] ?? hash)) throw new Error(`${source}/${file} arrived damaged.`);
    return true;
  }

  try {
    await mkdir(draft, { recursive: true });
    for (const file of Object.values(MODEL_FILES)) {
      if (!(await fetchFile(file)) && file !== MODEL_FILES.pooling)
        throw new Error(`${source}/${file} does not exist.`);
    }
    const config: unknown = JSON.parse(await readFile(join(draft, MODEL_FILES.config), 'utf8'));
    await weightsAmong(config, (file) => fetchFile(file, (bytes, total) => download.onProgress(bytes, total)));
    await rename(draft, folder).catch((error: unknown) => {
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await Promise.all([dispatcher.destroy(), rm(draft, { recursive: true, force: true })]);
  }
}
