import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { REPOSITORY, startThrowawayPostgres } from './processes.ts';
import { startRedis } from './redis.ts';

/** Provides `TEST_DATABASE_URL` unless it is set, and `TEST_REDIS_URL` when `TEST_QUEUE` is `redis`. */
export default async function setUp() {
  const bundles = (process.env.TEST_BUNDLES_DIR = join(REPOSITORY, '.cache', randomUUID()));
  const postgres = process.env.TEST_DATABASE_URL ? undefined : await startThrowawayPostgres();
  if (postgres) process.env.TEST_DATABASE_URL = postgres.url;
  const redis = process.env.TEST_QUEUE === 'redis' ? await startRedis() : undefined;
  if (redis) process.env.TEST_REDIS_URL = redis.url;
  return async () => {
    await Promise.all([postgres?.remove(), redis?.stop(), rm(bundles, { recursive: true, force: true })]);
  };
}
