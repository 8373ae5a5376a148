import { execFileSync } from 'node:child_process';
import { copyFile, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import { build } from 'esbuild';

const here = import.meta.dirname;
const outdir = process.argv[2] ?? join(here, 'dist');
const types = join(outdir, 'types');
const require = createRequire(import.meta.url);

await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: [join(here, 'src/index.ts')],
  outdir,
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(require('./package.json').dependencies),
});
await copyFile(join(here, '../../LICENSE'), join(outdir, 'LICENSE'));

const tsc = join(dirname(require.resolve('typescript/package.json')), 'bin/tsc');
execFileSync(process.execPath, [tsc, '-p', join(here, 'tsconfig.build.json'), '--outDir', types], { stdio: 'inherit' });

// The contracts are no package of their own, so their declarations travel inside this one.
for (const name of await readdir(types, { recursive: true })) {
  if (!name.endsWith('.d.ts')) continue;
  const file = join(types, name);
  const contracts = relative(dirname(file), join(types, 'contracts/src')).replaceAll(sep, '/');
  const declarations = (await readFile(file, 'utf8'))
    .replace(/(?<=['"])@a2a-hub\/contracts\/([\w-]+)/g, `${contracts}/$1.js`)
    .replace(/(?<=['"]\.{1,2}\/[\w./-]+)\.ts(?=['"])/g, '.js');
  await writeFile(file, declarations);
}
