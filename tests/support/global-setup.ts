import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { queryOn } from './postgres.ts';
import { commandPath, startThrowawayPostgres } from './processes.ts';
import { startRedis } from './redis.ts';

/** A test that crashes Postgres starts one of its own, so nothing needs this one to reach the disk. */
async function startUnsyncedPostgres() {
  const postgres = await startThrowawayPostgres();
  for (const setting of ['fsync', 'full_page_writes']) await queryOn(postgres.url, `ALTER SYSTEM SET ${setting} = off`);
  await queryOn(postgres.url, 'SELECT pg_reload_conf()');
  return postgres;
}

/**
 * Provides `TEST_COMMAND`, `TEST_DATABASE_URL` unless it is set, and `TEST_REDIS_URL` when `TEST_QUEUE` is `redis`.
 * Every suite of a run calls this, and the first does the work.
 */
export default async function setUp() {
  if (process.env.TEST_COMMAND) return undefined;
  const [command, postgres, redis] = await Promise.all([
    commandPath(),
    process.env.TEST_DATABASE_URL ? undefined : startUnsyncedPostgres(),
    process.env.TEST_QUEUE === 'redis' ? startRedis() : undefined,
  ]);
  process.env.TEST_COMMAND = command;
  if (postgres) process.env.TEST_DATABASE_URL = postgres.url;
  if (redis) process.env.TEST_REDIS_URL = redis.url;
  return async () => {
    await Promise.all([postgres?.remove(), redis?.stop(), rm(dirname(command), { recursive: true, force: true })]);
  };
}
