import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { configDefaults, defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

/** Suites that need more than Postgres, or more time. Each has its own `npm run test:<name>`. */
const SEPARATE_SUITES = {
  slow: 'tests/slow/**/*.test.ts',
  redis: '{apps,packages,tests}/**/*.redis.test.ts',
  browser: 'tests/browser/**/*.test.ts',
  operations: 'tests/operations/**/*.test.ts',
  packaging: 'tests/packaging/**/*.test.ts',
  reference: 'tests/reference/**/*.test.ts',
  frameworks: 'tests/frameworks/**/*.test.ts',
  x402: 'tests/x402/**/*.test.ts',
  python: 'tests/python/**/*.test.ts',
};

/** A test beside its code needs no server and no other process, unless its name says so. */
const UNIT = '{apps,packages,scripts}/**/*.test.ts';
const INTEGRATION = ['{apps,packages}/**/*.integration.test.ts', '{examples,tests}/**/*.test.ts'];

/** These replace a module or a global. Other files share their worker's modules, which spares loading the hub for each. */
const ISOLATED = 'tests/e2e/{https,outbound,user-urls}.test.ts';

/** The examples import the SDK as its users do, by a name that otherwise means its built package. */
const alias = [
  { find: /^@a2a-hub\/sdk$/, replacement: fileURLToPath(new URL('packages/sdk/src/index.ts', import.meta.url)) },
];

/** The limit only ends a test that hangs, so it leaves room for a busy machine. */
const HANG_MS = 240_000;

function suite(name: string, include: string[], exclude: string[] = []): TestProjectInlineConfiguration {
  const options = {
    testTimeout: HANG_MS,
    hookTimeout: HANG_MS,
    isolate: include.includes(ISOLATED),
    // Keeps transformed modules between runs, which saves about five seconds of each.
    experimental: { fsModuleCache: true },
  };
  const globalSetup = include.includes(UNIT) ? [] : ['tests/support/global-setup.ts'];
  return {
    resolve: { alias },
    test: { name, include, exclude: [...configDefaults.exclude, ...exclude], globalSetup, ...options },
  };
}

export default defineConfig({
  test: {
    // A test spends much of its time waiting for timers and for Postgres.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      suite('unit', [UNIT], [...INTEGRATION, SEPARATE_SUITES.redis]),
      suite('hub', INTEGRATION, [ISOLATED, ...Object.values(SEPARATE_SUITES)]),
      suite('hub-isolated', [ISOLATED]),
      ...Object.entries(SEPARATE_SUITES).map(([name, include]) => suite(name, [include])),
    ],
  },
});
