import { fileURLToPath } from 'node:url';
import { configDefaults, defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

/** Suites that need more than Postgres. Each has its own `npm run test:<name>`. */
const SEPARATE_SUITES = {
  redis: '{apps,packages,tests}/**/*.redis.test.ts',
  browser: 'tests/browser/**/*.test.ts',
  packaging: 'tests/packaging/**/*.test.ts',
  reference: 'tests/reference/**/*.test.ts',
};

/** The examples import the SDK as its users do, by a name that otherwise means its built package. */
const alias = [
  { find: /^@a2a-hub\/sdk$/, replacement: fileURLToPath(new URL('packages/sdk/src/index.ts', import.meta.url)) },
];

function suite(name: string, include: string, exclude: string[] = []): TestProjectInlineConfiguration {
  const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };
  return {
    resolve: { alias },
    test: { name, include: [include], exclude: [...configDefaults.exclude, ...exclude], ...timeouts },
  };
}

export default defineConfig({
  test: {
    globalSetup: 'tests/support/global-setup.ts',
    projects: [
      suite('hub', '{apps,packages,examples,scripts,tests}/**/*.test.ts', Object.values(SEPARATE_SUITES)),
      ...Object.entries(SEPARATE_SUITES).map(([name, include]) => suite(name, include)),
    ],
  },
});
