import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { readFile, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { SECOND_MS } from '@a2a-hub/core/platform/clock';
import { SetupError } from '@a2a-hub/core/platform/settings';
import { claimFolder, isListening, type PostgresFolder } from './folder.ts';
import {
  type Machine,
  ownProgramsIn,
  type Programs,
  programsForCluster,
  programsForNewCluster,
  thisMachine,
} from './programs.ts';

export interface PrivatePostgres {
  url: string;
  /** The server's process id, which changes when it is started again after a crash. */
  pid(): number | undefined;
  stop(): Promise<void>;
}

const USER = 'hub';
const PORT = 5432;
const POLL_MS = 25;
const PREDECESSOR_PATIENCE_MS = 30 * SECOND_MS;
/** Sized for one hub beside its database. `fsync`, `synchronous_commit` and `full_page_writes` stay on. */
const TUNING = {
  listen_addresses: '',
  port: PORT,
  max_connections: 200,
  shared_buffers: '256MB',
  work_mem: '8MB',
  max_wal_size: '2GB',
  checkpoint_timeout: '15min',
  random_page_cost: 1.1,
  autovacuum_naptime: '10s',
  jit: 'off',
  log_checkpoints: 'off',
  // Refusals such as a lack of funds are raised as errors, and their statements hold users' content.
  log_min_messages: 'log',
  log_min_error_statement: 'panic',
};
/**
 * Becomes Postgres, and leaves behind a watcher that stops it when standard input closes. The hub holds the other
 * end of that pipe, so it closes however the hub ends.
 */
const STOP_WITH_PARENT = 'exec 3<&0; ( (read -r _ <&3; kill -INT $$) >/dev/null 2>&1 & ); exec "$@" 3<&- </dev/null';

/** Leaves out the hub's secrets, and any `PG*` variable meant for another server. */
function childOptions({ account }: PostgresFolder): {
  uid?: number;
  gid?: number;
  cwd: string;
  env: NodeJS.ProcessEnv;
} {
  return { ...account, cwd: '/', env: { PATH: process.env['PATH'], LC_ALL: 'C' } };
}

/** The cluster gets its name last, so an interrupted first start leaves nothing half made. */
async function createCluster(folder: PostgresFolder, programs: Programs, cluster: string): Promise<void> {
  const draft = `${cluster}.new`;
  await rm(draft, { recursive: true, force: true });
  const locale = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';
  const args = ['--pgdata', draft, '--username', USER, '--auth', 'trust', '--encoding', 'UTF8', '--locale', locale];
  await promisify(execFile)(join(programs.folder, 'initdb'), args, childOptions(folder)).catch((error: Error) => {
    throw new SetupError(`Could not create the hub's database. ${error.message}`);
  });
  await rename(draft, cluster);
}

async function readPidFile(cluster: string): Promise<{ pid: number; socket: string | undefined; status: string }> {
  const lines = (await readFile(join(cluster, 'postmaster.pid'), 'utf8').catch(() => '')).split('\n');
  const [pid, , , port, socketFolder, , , status = ''] = lines;
  return { pid: Number(pid), socket: socketFolder && join(socketFolder, `.s.PGSQL.${port}`), status: status.trim() };
}

/** Postgres trusts a lock whose process id is in use, which after a reboot can be any process. Its socket cannot lie. */
async function clearStaleLock(folder: PostgresFolder, cluster: string): Promise<void> {
  const { pid, socket } = await readPidFile(cluster);
  if (!socket) return;
  const deadlineMs = performance.now() + PREDECESSOR_PATIENCE_MS;
  while (await isListening(socket)) {
    if (performance.now() > deadlineMs) {
      throw new SetupError(`Postgres (process ${pid}) is still running on ${cluster}. Stop it, then start again.`);
    }
    await sleep(POLL_MS);
  }
  await rm(join(cluster, 'postmaster.pid'), { force: true });
  await rm(join(folder.path, `.s.PGSQL.${PORT}.lock`), { force: true });
}

const clusterIn = (dataDir: string): string => resolve(dataDir, 'postgres/cluster');
const urlOf = (socketFolder: string): string => `postgres://${USER}@localhost:${PORT}/postgres?host=${socketFolder}`;

export function hasCluster(dataDir: string): boolean {
  return existsSync(clusterIn(dataDir));
}

/** The address of the private Postgres in `dataDir`, while a hub is running it. */
export async function runningUrl(dataDir: string): Promise<string | undefined> {
  const { socket } = await readPidFile(clusterIn(dataDir));
  return socket && (await isListening(socket)) ? urlOf(dirname(socket)) : undefined;
}

const hasEnded = (child: ChildProcess): boolean => child.exitCode !== null || child.signalCode !== null;

async function launch(folder: PostgresFolder, programs: Programs, cluster: string): Promise<ChildProcess> {
  await clearStaleLock(folder, cluster);
  const settings = Object.entries({ ...TUNING, unix_socket_directories: folder.socketPath });
  const command = [
    join(programs.folder, 'postgres'),
    '-D',
    cluster,
    ...settings.flatMap(([name, value]) => ['-c', `${name}=${value}`]),
  ];
  const logFile = resolve(folder.path, '../postgres.log');
  const log = openSync(logFile, 'a', 0o600);
  // Detached, so that Ctrl-C reaches the hub alone, which needs its database to finish its work.
  const server = spawn('/bin/sh', ['-c', STOP_WITH_PARENT, 'sh', ...command], {
    ...childOptions(folder),
    detached: true,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  await once(server, 'spawn');
  while (!hasEnded(server)) {
    const { pid, status } = await readPidFile(cluster);
    if (pid === server.pid && status === 'ready') return server;
    await sleep(POLL_MS);
  }
  const lastLines = (await readFile(logFile, 'utf8')).trim().split('\n').slice(-5).join('\n');
  throw new SetupError(`Postgres did not start. The end of ${logFile}:\n${lastLines}`);
}

/** Starts the server again whenever it dies, until `stopping`. */
async function supervise(
  first: ChildProcess,
  relaunch: () => Promise<ChildProcess>,
  stopping: AbortSignal,
): Promise<void> {
  let server = first;
  const stopServer = (): void => void server.stdin?.destroy();
  stopping.addEventListener('abort', stopServer);
  for (;;) {
    if (stopping.aborted) stopServer();
    if (!hasEnded(server)) await once(server, 'exit');
    if (stopping.aborted) return;
    await sleep(SECOND_MS / 2);
    server = await relaunch().catch((error: Error) => {
      console.error(error.message);
      return server;
    });
  }
}

/** Runs a Postgres that only this user can reach, on the cluster in `dataDir`, which is created on first use. */
export async function startPrivatePostgres(dataDir: string, machine: Machine = thisMachine): Promise<PrivatePostgres> {
  const folder = await claimFolder(resolve(dataDir));
  try {
    const cluster = clusterIn(dataDir);
    const ownPrefix = ownProgramsIn(dataDir);
    const exists = hasCluster(dataDir);
    const programs = exists
      ? programsForCluster(machine, ownPrefix, cluster, Number(await readFile(join(cluster, 'PG_VERSION'), 'utf8')))
      : await programsForNewCluster(machine, ownPrefix);
    if (!exists) await createCluster(folder, programs, cluster);

    let server = await launch(folder, programs, cluster);
    const stop = new AbortController();
    const relaunch = async (): Promise<ChildProcess> => (server = await launch(folder, programs, cluster));
    const ended = supervise(server, relaunch, stop.signal).then(() => folder.release());
    return {
      url: urlOf(folder.socketPath),
      pid: () => server.pid,
      stop() {
        stop.abort();
        return ended;
      },
    };
  } catch (error) {
    await folder.release();
    throw error;
  }
}
