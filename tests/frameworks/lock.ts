/** Writes the lock files again, after a pin in `peers.ts` has changed. Arguments narrow it to those stacks. */
import { copyFile, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EXAMPLES, lockOf, OLDEST_PYTHON, pythonTool, run, writeManifest } from './install.ts';
import * as peers from './peers.ts';
import type { Stack } from './peers.ts';

async function lock(stack: Stack, folder: string) {
  switch (stack.runtime) {
    case 'python': {
      await writeFile(join(folder, 'pins.in'), stack.packages.join('\n'));
      const options = ['--universal', '--python-version', OLDEST_PYTHON, '--no-header', '--no-annotate'];
      const versions = await run(await pythonTool('uv'), ['pip', 'compile', 'pins.in', ...options], folder);
      return writeFile(lockOf(stack), versions);
    }
    case 'node':
      await writeManifest(stack, folder);
      await run('npm', ['install', '--package-lock-only', '--omit-lockfile-registry-resolved'], folder);
      return copyFile(join(folder, 'package-lock.json'), lockOf(stack));
    case 'go':
      await run('go', ['get', ...stack.packages], join(EXAMPLES, stack.id));
      await run('go', ['mod', 'tidy'], join(EXAMPLES, stack.id));
  }
}

const named = process.argv.slice(2);
const alone = Object.values(peers).filter((each): each is Stack => 'runtime' in each);
for (const stack of [...peers.STACKS, ...alone].filter(({ id }) => named.length === 0 || named.includes(id))) {
  const folder = await mkdtemp(join(tmpdir(), 'a2a-hub-lock-'));
  await lock(stack, folder).finally(() => rm(folder, { recursive: true }));
}
