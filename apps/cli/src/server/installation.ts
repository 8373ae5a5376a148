import { fileURLToPath } from 'node:url';
import { isDatabaseAway, postgresError } from '@a2a-hub/core/platform/database';
import { migrate, readMigrations } from '@a2a-hub/core/platform/migrate';
import { Environment, readSettings, SetupError } from '@a2a-hub/core/platform/settings';
import { dataFolder } from './data-folder.ts';
import type { Variables } from './environment.ts';

export interface Installation {
  /** The variables that are not blank. */
  given: Variables;
  /** Where the hub makes up for a missing database or secret. */
  dataDir: string;
  /** Variables that look like the hub's and are not: usually misspellings. */
  unknown: string[];
}

/** Stands in for the settings that the hub can supply itself. */
export const NOT_YET_KNOWN = {
  DATABASE_URL: 'postgres://',
  HUB_OPERATOR_KEY: '-'.repeat(32),
  HUB_SECRET: '-'.repeat(32),
};

/** Checks every setting, and creates nothing. */
export function checkSettings(env: Variables): Installation {
  const given = Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
  const dataDir = dataFolder(readSettings({ ...NOT_YET_KNOWN, ...given }).HUB_DATA_DIR);
  const unknown = Object.keys(given).filter((name) => /^hub_/i.test(name) && !(name in Environment.shape));
  return { given, dataDir, unknown };
}

/** The bundle has its migrations beside it. */
const MIGRATIONS = new URL(
  import.meta.url.endsWith('.ts') ? '../../../../prisma/migrations' : 'migrations',
  import.meta.url,
);
const BAD_DATABASE_URL = /^(28...|3D000|42501|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ERR_INVALID_URL|.*CERT.*|UNABLE_TO_.*)$/;

/** Throws the error again, as advice when the operator can mend it. */
export function refuseDatabase(error: unknown): never {
  const { code, message } = postgresError(error);
  if (!isDatabaseAway(error) && !BAD_DATABASE_URL.test(code) && !/SASL|SSL/.test(message)) throw error;
  throw new SetupError(
    `Cannot use the database: ${message || code}. Check DATABASE_URL, and that Postgres is running.`,
  );
}

export async function migrateDatabase(url: string): Promise<void> {
  await migrate(url, await readMigrations(fileURLToPath(MIGRATIONS))).catch(refuseDatabase);
}
