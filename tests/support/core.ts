import { openHub } from '@a2a-hub/core/platform/hub';
import { readSettings } from '@a2a-hub/core/platform/settings';
import { createTestDatabase } from './database.ts';

export const OPERATOR_KEY = 'operator-key-for-tests-0123456789abcdef';

/** A clock that runs, and that a test can move ahead instead of sleeping. */
export function movableClock() {
  let offsetMs = 0;
  return {
    now: () => new Date(Date.now() + offsetMs),
    advance(ms: number) {
      offsetMs += ms;
    },
  };
}

export function testEnvironment(databaseUrl: string, overrides: Record<string, string | undefined> = {}) {
  return {
    DATABASE_URL: databaseUrl,
    HUB_OPERATOR_KEY: OPERATOR_KEY,
    HUB_SECRET: 'secret-for-tests-0123456789abcdef0123',
    HUB_CHECK_SECONDS: '0',
    HUB_RATE_LIMIT: '0',
    HUB_EMBEDDINGS_MODEL: 'off',
    HUB_LOG_LEVEL: process.env.HUB_LOG_LEVEL ?? 'error',
    ...overrides,
  };
}

/** A hub on a database of its own, with no server and no workers. */
export async function openTestCore(overrides: Record<string, string | undefined> = {}) {
  const database = await createTestDatabase();
  const clock = movableClock();
  const hub = await openHub(readSettings(testEnvironment(database.url, overrides)), { clock });
  return {
    hub,
    clock,
    async close() {
      await hub.close();
      await database.drop();
    },
  };
}
