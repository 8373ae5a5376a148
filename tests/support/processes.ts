import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startPrivatePostgres } from '../../apps/cli/src/server/postgres/cluster.ts';

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
const KEPT_OUTPUT_CHARS = 100_000;

const children = new Set<ChildProcess>();
process.once('exit', () => children.forEach((child) => child.kill('SIGKILL')));

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Rejects with the child's output if it ends first. The child is killed when this process exits. */
export function waitForOutput(child: ChildProcess, pattern: RegExp) {
  children.add(child);
  let output = '';
  let match: RegExpExecArray | null = null;
  return new Promise<{ match: RegExpExecArray; output: () => string }>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => {
        output = (output + text).slice(-KEPT_OUTPUT_CHARS);
        match ??= pattern.exec(output);
        if (match) resolve({ match, output: () => output });
      });
    }
    child.once('close', (code) => {
      children.delete(child);
      reject(new Error(`The process ended with code ${code}:\n${output}`));
    });
  });
}

/** Returns the exit code, which is null after a signal that the process did not handle. */
export async function endProcess(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.kill(signal)) await once(child, 'exit');
  return child.exitCode;
}

let bundling: Promise<string> | undefined;

/** The path of the `a2a-hub` command, bundled from the present source once for each run. */
export function commandPath() {
  return (bundling ??= (async () => {
    if (process.env.TEST_COMMAND) return process.env.TEST_COMMAND;
    const parent = join(REPOSITORY, '.cache');
    mkdirSync(parent, { recursive: true });
    const folder = mkdtempSync(join(parent, 'bundle-'));
    process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
    await promisify(execFile)(process.execPath, [join(REPOSITORY, 'scripts/bundle.mjs'), folder]);
    return join(folder, 'main.js');
  })());
}

export interface HubProcessOptions {
  role?: 'all' | 'api' | 'worker';
  /** All its settings: see `testEnvironment`. `PORT` defaults to a free one. A worker needs `HUB_PUBLIC_URL`. */
  env: Record<string, string | undefined>;
  /** Such as `--cpu-prof`. */
  nodeArgs?: string[];
  cwd?: string;
  command?: string;
}

/** Runs `a2a-hub serve` until it is ready. `url` is its own address, and empty for a worker. */
export async function startHubProcess({ role = 'all', env, nodeArgs = [], cwd, command }: HubProcessOptions) {
  const main = command ?? (await commandPath());
  const port = Number(env.PORT) || (await freePort());
  // Release 0.1.0 has no model of its own, and refuses the setting without an endpoint.
  const model = command ? undefined : (env.HUB_EMBEDDINGS_MODEL ?? 'off');
  const child = spawn(process.execPath, [...nodeArgs, main, 'serve', '--role', role], {
    cwd: cwd ?? join(main, '..'),
    env: { PATH: process.env.PATH, ...env, HUB_EMBEDDINGS_MODEL: model, PORT: String(port) },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const { output } = await waitForOutput(child, /A2A Hub is running/);
  return {
    url: role === 'worker' ? '' : `http://127.0.0.1:${port}`,
    port,
    pid: child.pid!,
    child,
    output,
    stop: () => endProcess(child, 'SIGTERM'),
    kill: () => endProcess(child, 'SIGKILL'),
  };
}
export type HubProcess = Awaited<ReturnType<typeof startHubProcess>>;

/** A durable Postgres in a temporary folder. `url` stays the same through `stop`, `start` and `crash`. */
export async function startThrowawayPostgres() {
  const dataDir = await mkdtemp('/tmp/a2a-hub-test-');
  let postgres = await startPrivatePostgres(dataDir);
  return {
    url: postgres.url,
    pid: () => postgres.pid()!,
    stop: () => postgres.stop(),
    start: async () => void (postgres = await startPrivatePostgres(dataDir)),
    /** Ends it without a checkpoint. It comes back by itself, through crash recovery. */
    crash: () => void process.kill(postgres.pid()!, 'SIGQUIT'),
    async remove() {
      await postgres.stop();
      await rm(dataDir, { recursive: true });
    },
  };
}
