import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { sha256Hex } from '@a2a-hub/core/platform/json';
import { migrate, readMigrations } from '@a2a-hub/core/platform/migrate';
import pg from 'pg';

export const MIGRATIONS_FOLDER = fileURLToPath(new URL('../../prisma/migrations', import.meta.url));

function urlOf(database: string) {
  const url = new URL(process.env.TEST_DATABASE_URL!);
  url.pathname = `/${database}`;
  return url.href;
}

async function asAdmin(work: (admin: pg.Client) => Promise<unknown>) {
  const admin = new pg.Client(process.env.TEST_DATABASE_URL);
  await admin.connect();
  try {
    await work(admin);
  } finally {
    await admin.end();
  }
}

function handleOf(name: string) {
  return { url: urlOf(name), drop: () => asAdmin((admin) => admin.query(`DROP DATABASE ${name} WITH (FORCE)`)) };
}

/** A database of its own, cloned from a migrated template on the server at `TEST_DATABASE_URL`. */
export async function createTestDatabase() {
  const migrations = await readMigrations(MIGRATIONS_FOLDER);
  const template = `template_${sha256Hex(JSON.stringify(migrations)).slice(0, 16)}`;
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await asAdmin(async (admin) => {
    await admin.query('SELECT pg_advisory_lock(hashtext($1))', [template]);
    if ((await admin.query('SELECT FROM pg_database WHERE datname = $1', [template])).rowCount === 0) {
      await admin.query(`CREATE DATABASE ${name}`);
      await migrate(urlOf(name), migrations);
      await admin.query(`ALTER DATABASE ${name} RENAME TO ${template}`);
    }
    await admin.query(`CREATE DATABASE ${name} TEMPLATE ${template}`);
  });
  return handleOf(name);
}

/** A database with no tables, as a managed Postgres gives one: its owner is no superuser. */
export async function createEmptyDatabase() {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const password = `p@ss/${randomUUID()}`;
  await asAdmin(async (admin) => {
    await admin.query(`CREATE USER ${name} PASSWORD '${password}'`);
    await admin.query(`CREATE DATABASE ${name} OWNER ${name}`);
  });
  const database = handleOf(name);
  return {
    url: Object.assign(new URL(database.url), { username: name, password }).href,
    drop: () => database.drop().then(() => asAdmin((admin) => admin.query(`DROP USER ${name}`))),
  };
}
