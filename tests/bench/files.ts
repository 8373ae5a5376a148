import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { type IncomingMessage, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { finished, pipeline } from 'node:stream/promises';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { testEnvironment } from '../support/core.ts';
import { clientsOf } from '../support/hub.ts';
import { endProcess, startHubProcess, startThrowawayPostgres, waitForOutput } from '../support/processes.ts';
import { atLeast, atMost, type Finding, whole } from './findings.ts';
import { median } from './load.ts';

const ROUNDS = 3;
const PIECE = randomBytes(2 ** 20);

async function call(url: string, method: string, headers: object, body: Buffer[] = []) {
  const sent = request(url, { method, headers: { ...headers, 'content-length': body.length * PIECE.length } });
  const [[response]] = await Promise.all([once(sent, 'response') as Promise<[IncomingMessage]>, pipeline(body, sent)]);
  if (response.statusCode! >= 300) throw new Error(`${method} ${url} got ${response.statusCode}.`);
  return response;
}

/** Uploads a file, downloads it and deletes it. Gives the speeds in MB a second. */
async function move(origin: string, headers: object, mebibytes: number) {
  const speedSince = (startMs: number) => (mebibytes * PIECE.length) / 1000 / (performance.now() - startMs);
  let startMs = performance.now();
  const file: any = await json(await call(`${origin}/a2a/v1/files`, 'POST', headers, Array(mebibytes).fill(PIECE)));
  const up = speedSince(startMs);
  startMs = performance.now();
  await finished((await call(`${origin}/a2a/v1/files/${file.file_id}/content`, 'GET', headers)).resume());
  const down = speedSince(startMs);
  await finished((await call(`${origin}/a2a/v1/files/${file.file_id}`, 'DELETE', headers)).resume());
  return { up, down, sha256: file.sha256 as string };
}

async function residentMegabytes(pid: number) {
  return (1024 * Number((await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(pid)])).stdout)) / 1e6;
}

export async function* benchFiles(mebibytes: number): AsyncGenerator<Finding> {
  const [postgres, folder] = await Promise.all([startThrowawayPostgres(), mkdtemp(join(tmpdir(), 'a2a-hub-bench-'))]);
  const hub = await startHubProcess({
    env: testEnvironment(postgres.url, { HUB_FILES_URL: pathToFileURL(folder).href }),
  });
  const bare = spawn(process.execPath, [join(import.meta.dirname, 'bare-file-server.mjs'), join(folder, 'bare')]);
  try {
    const bareUrl = (await waitForOutput(bare, /listening at (\S+)/)).match[1]!;
    const { headers } = await clientsOf(hub.url).newTenant();
    for (const url of [hub.url, bareUrl]) await move(url, headers, 1);

    // In a run of its own, since looking takes processor time.
    const before = await residentMegabytes(hub.pid);
    const samples: Promise<number>[] = [];
    const sampler = setInterval(() => samples.push(residentMegabytes(hub.pid)), 100);
    await move(hub.url, headers, mebibytes).finally(() => clearInterval(sampler));
    const peak = Math.max(before, ...(await Promise.all(samples)));
    yield {
      measure: `Memory that moving a file of ${whole(mebibytes)} MiB adds`,
      figures: `${whole(peak)} MB at most, against ${whole(before)} MB before`,
      ...atMost(100, peak - before, ' MB'),
    };

    const rounds: Record<'own' | 'plain', Awaited<ReturnType<typeof move>>>[] = [];
    while (rounds.length < ROUNDS) {
      rounds.push({ own: await move(hub.url, headers, mebibytes), plain: await move(bareUrl, headers, mebibytes) });
    }
    if (rounds.some(({ own, plain }) => own.sha256 !== plain.sha256)) throw new Error('The two hashes differ.');
    for (const [way, measure] of [
      ['up', 'Uploading it'],
      ['down', 'Downloading it'],
    ] as const) {
      const [own, plain] = [
        median(rounds.map((round) => round.own[way])),
        median(rounds.map((round) => round.plain[way])),
      ];
      yield {
        measure,
        figures: `${whole(own)} MB/s, against ${whole(plain)} for a bare Node server`,
        ...atLeast(0.7, own / plain),
      };
    }
  } finally {
    await Promise.all([hub.stop(), endProcess(bare, 'SIGKILL')]);
    await Promise.all([postgres.remove(), rm(folder, { recursive: true })]);
  }
}
