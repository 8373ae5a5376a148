import { existsSync } from 'node:fs';
import { type FileHandle, open, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { auditBooks } from '@a2a-hub/core/books';
import { pausePayouts } from '@a2a-hub/core/payments';
import { SYSTEM } from '@a2a-hub/core/platform/actor';
import { ALLOW_LONG_WORK } from '@a2a-hub/core/platform/database-link';
import { checkPooler, openSession } from '@a2a-hub/core/platform/database-session';
import { openHub } from '@a2a-hub/core/platform/hub';
import { readSettings, type Settings, SetupError } from '@a2a-hub/core/platform/settings';
import { countTasks } from '@a2a-hub/core/tasks';
import { appendFiles, countFiles, restoreFiles } from './backup-files.ts';
import { storedSecret } from './data-folder.ts';
import type { Variables } from './environment.ts';
import { checkSettings, type Installation, migrateDatabase, NOT_YET_KNOWN, refuseDatabase } from './installation.ts';
import { runClient } from './postgres/client.ts';
import { hasCluster, runningUrl, startPrivatePostgres } from './postgres/cluster.ts';
import { clientProgram } from './postgres/programs.ts';

/** The queue refills itself from the outbox, and a restored hub has to earn its permit for payouts anew. */
const DUMP = [
  '--format=custom',
  '--exclude-schema=bullmq',
  '--exclude-table-data=payout_permits',
  '--no-unlogged-table-data',
];
const RESTORE = ['--single-transaction', '--no-owner', '--no-privileges', '--no-comments'];

interface Description {
  major: number;
  tables: number;
  pooled: boolean;
}

async function describeDatabase(url: string): Promise<Description> {
  const { pooled } = await checkPooler(url).catch(refuseDatabase);
  const session = await openSession(url).catch(refuseDatabase);
  const { rows } = await session
    .query<Description>(
      `SELECT current_setting('server_version_num')::int / 10000 AS major,
         (SELECT count(*)::int FROM pg_tables WHERE schemaname = current_schema()) AS tables`,
    )
    .finally(() => session.end());
  return { ...rows[0]!, pooled };
}

/** Runs `work` on the database at `url`, or else on the private Postgres, which it starts and stops. */
async function onDatabase<Result>(
  url: string | undefined,
  dataDir: string,
  work: (url: string) => Promise<Result>,
): Promise<Result> {
  if (url) return work(url);
  const postgres = await startPrivatePostgres(dataDir);
  return work(postgres.url).finally(() => postgres.stop());
}

function openFile(path: string, flags: 'r' | 'w', shown = path): Promise<FileHandle> {
  return open(path, flags, 0o600).catch(({ code }: NodeJS.ErrnoException) => {
    throw new SetupError(`Cannot ${flags === 'r' ? 'read' : 'write'} ${shown} (${code}).`);
  });
}

function settingsOf(given: Variables, dataDir: string): Settings {
  return readSettings({ ...NOT_YET_KNOWN, ...given, HUB_DATA_DIR: dataDir });
}

/** Saves one snapshot of the database, and the files, also while the hub runs. It has its name only once it is whole. */
export async function backUp(env: Variables, file: string, { files = true } = {}): Promise<string> {
  const { given, dataDir } = checkSettings(env);
  if (existsSync(file)) throw new SetupError(`${file} exists, and a backup replaces nothing. Choose another name.`);
  if (!given['DATABASE_URL'] && !hasCluster(dataDir)) {
    throw new SetupError(`There is no hub in ${dataDir}. Set HUB_DATA_DIR or DATABASE_URL as the hub has them.`);
  }
  let copied = { saved: 0, lost: 0 };
  await onDatabase(given['DATABASE_URL'] ?? (await runningUrl(dataDir)), dataDir, async (url) => {
    const { major, tables, pooled } = await describeDatabase(url);
    if (tables === 0) throw new SetupError('The database is empty. Set DATABASE_URL as the hub has it.');
    const draft = `${file}.partial`;
    const output = await openFile(draft, 'w', file);
    try {
      await runClient(clientProgram('pg_dump', dataDir, major), DUMP, { url, pooled }, ['ignore', output.fd]);
      if (files) copied = await appendFiles(settingsOf(given, dataDir), url, output);
      await output.sync();
      await rename(draft, file);
    } finally {
      await output.close();
      await rm(draft, { force: true });
    }
  });
  const secret = given['HUB_SECRET'] ? 'HUB_SECRET' : `the secret in ${join(dataDir, 'secret')}`;
  const saved = copied.saved > 0 ? `\nFiles in it: ${copied.saved}.` : '';
  const lost =
    copied.lost > 0
      ? `\nFiles left out, since the store lacks them or has damaged them: ${copied.lost}. Check HUB_FILES_URL.`
      : '';
  return `Saved ${resolve(file)}${saved}${lost}\nA restore also needs ${secret}, which is not in it. Keep a copy of that elsewhere.`;
}

async function secretOf({ given, dataDir }: Installation): Promise<string> {
  if (given['HUB_SECRET']) return given['HUB_SECRET'];
  if (existsSync(join(dataDir, 'secret'))) return (await storedSecret(dataDir, 'secret')).value;
  throw new SetupError(
    `A backup opens only with its hub's secret. Set HUB_SECRET, or copy that hub's file "secret" into ${dataDir}.`,
  );
}

/** Opens the database as a hub would, but runs no job, so nothing is sent or paid. */
async function auditRestored(variables: Variables): Promise<string> {
  const settings = readSettings({ ...NOT_YET_KNOWN, ...variables });
  await migrateDatabase(settings.DATABASE_URL);
  const hub = await openHub(settings);
  try {
    await pausePayouts(hub.db);
    await hub.link.patiently(() => hub.pool.query(`${ALLOW_LONG_WORK}; ANALYZE`));
    const { problems } = await auditBooks(hub, SYSTEM, { full: true });
    const found = problems.map(({ check, subject_id, detail }) => `\n  ${check}, ${subject_id}: ${detail}`);
    if (found.length > 0) throw new SetupError(`Its books do not balance:${found.join('')}`);
    const { files, missing } = await countFiles(settings, settings.DATABASE_URL);
    if (missing > 0) {
      throw new SetupError(
        `The books balance, but ${missing} of its ${files} files are neither in it nor in the store. Copy them there, or check HUB_FILES_URL.`,
      );
    }
    const [tenants, tasks] = await Promise.all([hub.db.tenant.count(), countTasks(hub.db)]);
    const stripe = '\nPayouts are off until you call POST /a2a/v1/admin/stripe/reconcile.';
    return `Restored. Tenants: ${tenants}. Tasks: ${tasks}.${files > 0 ? ` Files: ${files}.` : ''} The books balance.${settings.STRIPE_SECRET_KEY ? stripe : ''}`;
  } finally {
    await hub.close();
  }
}

/** Fills an empty database from a backup, whole or not at all, and audits it. */
export async function restore(env: Variables, file: string): Promise<string> {
  const installation = checkSettings(env);
  const { given, dataDir } = installation;
  const secret = await secretOf(installation);
  const input = await openFile(file, 'r');
  return onDatabase(given['DATABASE_URL'], dataDir, async (url) => {
    const { major, tables, pooled } = await describeDatabase(url);
    if (tables > 0) {
      throw new SetupError(
        'The database is not empty, and a restore replaces nothing. Name an empty one in DATABASE_URL, or a new HUB_DATA_DIR.',
      );
    }
    // First, so that a failure leaves the database empty for another try.
    await restoreFiles(settingsOf(given, dataDir), input);
    await runClient(clientProgram('pg_restore', dataDir, major), RESTORE, { url, pooled }, [input.fd, 'ignore']);
    return auditRestored({ ...given, DATABASE_URL: url, HUB_SECRET: secret, HUB_DATA_DIR: dataDir }).catch(
      (error: unknown) => {
        throw error instanceof SetupError
          ? new SetupError(`The backup was restored, with a problem. ${error.message}`)
          : error;
      },
    );
  }).finally(() => input.close());
}
