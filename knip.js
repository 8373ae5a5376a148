import manifest from './package.json' with { type: 'json' };

/** @type {import('knip').KnipConfig} */
export default {
  ignoreExportsUsedInFile: true,
  ignoreBinaries: ['openssl', 'pgbouncer', 'redis-server'],
  workspaces: {
    '.': {
      entry: [
        'scripts/*.mjs',
        'examples/*.{ts,mjs}',
        'tests/*/{main,lock}.ts',
        'tests/support/stdio-mcp-server.ts',
        'tests/bench/**/{*-process,echo-agent}.ts',
        'tests/bench/*.mjs',
      ],
      project: ['*.{ts,mjs}', '{scripts,tests,examples}/**/*.{ts,mjs}', '!examples/frameworks/**'],
      // The root is the package that users install, so it lists what the bundled workspaces need.
      ignoreDependencies: [...Object.keys(manifest.dependencies), /^@a2a-hub\//, '@swc/core'],
    },
    'apps/cli': { entry: ['src/main.ts!'] },
    'packages/core': {
      entry: ['src/**/{schema,openapi}-process.ts!', 'src/**/model-thread.ts!'],
      includeEntryExports: true,
    },
    // The SDK is published, and its users call what we do not. The contracts are bundled into it.
    'packages/sdk': { ignoreDependencies: ['@a2a-hub/contracts'] },
    '{apps,packages}/*': { includeEntryExports: true },
  },
};
