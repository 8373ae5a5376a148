import { rm } from 'node:fs/promises';
import { startApi } from '@a2a-hub/api';
import { prepareSchemaProcess } from '@a2a-hub/core/agents';
import { startSearchModel } from '@a2a-hub/core/discovery';
import { announceStore } from '@a2a-hub/core/files';
import type { Clock } from '@a2a-hub/core/platform/clock';
import { type Hub, openHub } from '@a2a-hub/core/platform/hub';
import { readSettings, SetupError } from '@a2a-hub/core/platform/settings';
import { startProbe, startProducer, startWorker } from '@a2a-hub/worker';
import { type StoredSecret, storedSecret } from './data-folder.ts';
import type { Variables } from './environment.ts';
import { checkSettings, migrateDatabase } from './installation.ts';
import { startPrivatePostgres } from './postgres/cluster.ts';

export type Role = 'all' | 'api' | 'worker';

export interface HubOptions {
  role?: Role;
  env: Variables;
  clock?: Clock;
}

export interface RunningHub {
  hub: Hub;
  role: Role;
  /** The hub's public address. */
  url: string;
  operatorKey: string;
  /** Set when the operator's key is a generated one. */
  storedOperatorKey: StoredSecret | undefined;
  /** Set when the hub runs its own Postgres. */
  privateDataDir: string | undefined;
  unknownSettings: string[];
  /** False when another running process keeps its files elsewhere. */
  sharesFiles: boolean;
  /** Finishes what is in flight, then stops everything that was started. */
  close(): Promise<void>;
}

/** Turns what the system refused into advice. */
function explained(error: unknown): unknown {
  const { syscall, code, path, address, port } = error as NodeJS.ErrnoException & { address?: string; port?: number };
  if (syscall === 'listen') {
    const cause = code === 'EADDRINUSE' ? 'it is in use' : code;
    return new SetupError(`Cannot listen on ${address}:${port}: ${cause}. Choose another HOST or HUB_WORKER_PORT.`);
  }
  if (syscall === 'mkdir')
    return new SetupError(
      `Cannot create ${path} (${code}). Set HUB_DATA_DIR to a folder you can write, or set DATABASE_URL, HUB_SECRET and HUB_OPERATOR_KEY.`,
    );
  return error;
}

/** Starts a whole hub from `env` alone, making up for a missing database or secret in `HUB_DATA_DIR`. */
export async function startHub({ role = 'all', env, clock }: HubOptions): Promise<RunningHub> {
  const { given, dataDir, unknown } = checkSettings(env);
  if (role !== 'all' && !given['DATABASE_URL']) {
    throw new SetupError(`A process that runs only the ${role} shares its database with others. Set DATABASE_URL.`);
  }

  const stops: (() => Promise<void>)[] = [];
  async function stopAll(): Promise<void> {
    const stop = stops.pop();
    if (!stop) return;
    try {
      await stop();
    } finally {
      await stopAll();
    }
  }
  function started<Part extends { close(): Promise<void> }>(part: Part): Part {
    stops.push(() => part.close());
    return part;
  }

  let storedOperatorKey: StoredSecret | undefined;
  try {
    const postgres = given['DATABASE_URL'] ? undefined : await startPrivatePostgres(dataDir);
    if (postgres) stops.push(() => postgres.stop());
    storedOperatorKey = given['HUB_OPERATOR_KEY'] ? undefined : await storedSecret(dataDir, 'operator-key');
    const settings = readSettings({
      DATABASE_URL: postgres?.url,
      HUB_OPERATOR_KEY: storedOperatorKey?.value,
      HUB_SECRET: given['HUB_SECRET'] ?? (await storedSecret(dataDir, 'secret')).value,
      ...given,
      HUB_DATA_DIR: dataDir,
    });
    await migrateDatabase(settings.DATABASE_URL);
    const hub = started(await openHub(settings, { clock }));
    const sharesFiles = await announceStore(hub);
    // The API starts first, since callbacks need its real port. It also stops first: a waiting request needs the worker.
    const api = role === 'worker' ? undefined : started(await startApi(hub));
    const background = role === 'api' ? await startProducer(hub) : await startWorker(hub);
    stops.splice(api ? -1 : stops.length, 0, () => background.close());
    if (role === 'worker' && settings.HUB_WORKER_PORT) started(await startProbe(hub, settings.HUB_WORKER_PORT));

    prepareSchemaProcess();
    startSearchModel(hub);

    let closing: Promise<void> | undefined;
    return {
      hub,
      role,
      url: hub.settings.HUB_PUBLIC_URL,
      operatorKey: settings.HUB_OPERATOR_KEY,
      storedOperatorKey,
      privateDataDir: postgres && dataDir,
      unknownSettings: unknown,
      sharesFiles,
      close: () => (closing ??= stopAll()),
    };
  } catch (error) {
    // A key that nobody has seen is made again, so that the first start that works shows it.
    if (storedOperatorKey?.isNew && role === 'all') await rm(storedOperatorKey.file);
    await stopAll();
    throw explained(error);
  }
}
