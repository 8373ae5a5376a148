import { existsSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = process.argv[2] ?? join(root, 'dist');

/** @type {import('esbuild').Plugin} Workspaces go into the bundle; other packages are the root's dependencies. */
const onlyWorkspaces = {
  name: 'only-workspaces',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path }) => (path.startsWith('@a2a-hub/') ? null : { external: true }));
  },
};

await rm(outdir, { recursive: true, force: true });
// Every chunk lands directly in `outdir`, so code finds `migrations` and `console` beside its own `import.meta.url`.
await build({
  entryPoints: {
    main: join(root, 'apps/cli/src/main.ts'),
    'model-thread': join(root, 'packages/core/src/discovery/model/model-thread.ts'),
    'schema-process': join(root, 'packages/core/src/agents/schema-process.ts'),
    'openapi-process': join(root, 'packages/core/src/connectors/openapi/openapi-process.ts'),
  },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  plugins: [onlyWorkspaces],
});
await cp(join(root, 'prisma/migrations'), join(outdir, 'migrations'), { recursive: true });
const builtConsole = join(root, 'apps/console/dist');
if (existsSync(builtConsole)) await cp(builtConsole, join(outdir, 'console'), { recursive: true });
