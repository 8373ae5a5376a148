import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';

// Generating needs no schema engine, but Prisma downloads one unless it is told of some executable.
execFileSync(process.execPath, [createRequire(import.meta.url).resolve('prisma/build/index.js'), 'generate'], {
  stdio: ['ignore', 'ignore', 'inherit'],
  env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' },
});
