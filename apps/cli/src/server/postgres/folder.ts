import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmod, chown, mkdir, mkdtemp, rm, stat, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { SetupError } from '@a2a-hub/core/platform/settings';

export interface Account {
  uid: number;
  gid: number;
}

/** The folder that holds the cluster, its log and its socket. Only the account that runs Postgres can enter it. */
export interface PostgresFolder {
  path: string;
  /** The same folder, under a name that fits in a socket's address. */
  socketPath: string;
  /** Set when the hub is root, which Postgres refuses to be. */
  account: Account | undefined;
  release(): Promise<void>;
}

/** An address holds about 100 bytes, and Postgres reads commas and spaces in it as a list. */
const FIT_FOR_SOCKETS = /^[\w./-]{1,80}$/;
const OTHERS_MAY_ENTER = 0o001;

export async function isListening(socket: string): Promise<boolean> {
  const probe = connect(socket);
  try {
    await once(probe, 'connect');
    return true;
  } catch (error) {
    return !['ECONNREFUSED', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '');
  } finally {
    probe.destroy();
  }
}

function unprivilegedAccount(): Account {
  for (const name of ['postgres', 'nobody']) {
    const [uid, gid] = ['-u', '-g'].map((flag) => Number(spawnSync('id', [flag, name], { encoding: 'utf8' }).stdout));
    if (uid && gid) return { uid, gid };
  }
  throw new SetupError(
    'Postgres cannot run as root, and there is no user "postgres" or "nobody". Start as another user.',
  );
}

async function handTo(account: Account, dataDir: string, path: string): Promise<void> {
  await chmod(dataDir, (await stat(dataDir)).mode | OTHERS_MAY_ENTER);
  // Once made, the folder keeps its owner: a cluster opens only for the user who owns its files.
  await chown(path, account.uid, account.gid);
  if (spawnSync('/bin/sh', ['-c', 'test -w "$0"', path], { ...account, cwd: '/' }).status === 0) return;
  throw new SetupError(
    `Postgres cannot run as root, and its user (id ${account.uid}) cannot reach ${dataDir}. ` +
      'Set HUB_DATA_DIR to a folder whose parents every user may enter, such as /var/lib/a2a-hub, or start as another user.',
  );
}

/** The lock is a listening socket, which the system closes however the hub ends. */
async function lock(socket: string, dataDir: string): Promise<() => void> {
  if (await isListening(socket)) {
    throw new SetupError(`Another hub is using ${dataDir}. Stop it, or give this one its own HUB_DATA_DIR and PORT.`);
  }
  await rm(socket, { force: true });
  const server = createServer((visitor) => visitor.destroy()).unref();
  await once(server.listen(socket), 'listening');
  return () => void server.close();
}

/** Makes the folder if need be, and keeps other hubs out of it until `release`. */
export async function claimFolder(dataDir: string): Promise<PostgresFolder> {
  const path = join(dataDir, 'postgres');
  await mkdir(dataDir, { recursive: true });
  await mkdir(path, { recursive: true, mode: 0o700 });
  let account: Account | undefined;
  if (process.getuid?.() === 0) {
    const { uid, gid } = await stat(path);
    account = uid === 0 ? unprivilegedAccount() : { uid, gid };
    await handTo(account, dataDir, path);
  }

  const aliasParent = FIT_FOR_SOCKETS.test(path) ? undefined : await mkdtemp('/tmp/a2a-hub-');
  const socketPath = aliasParent ? join(aliasParent, 'postgres') : path;
  async function removeAlias(): Promise<void> {
    if (aliasParent) await rm(aliasParent, { recursive: true });
  }
  try {
    if (aliasParent) await Promise.all([chmod(aliasParent, 0o711), symlink(path, socketPath)]);
    const unlock = await lock(join(socketPath, 'hub.lock'), dataDir);
    async function release(): Promise<void> {
      unlock();
      await removeAlias();
    }
    return { path, socketPath, account, release };
  } catch (error) {
    await removeAlias();
    throw error;
  }
}
