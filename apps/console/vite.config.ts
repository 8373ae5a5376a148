import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import react from '@vitejs/plugin-react';
import { defineConfig, type Plugin } from 'vite';

/** The hub sends these as they are, and so compresses nothing while it runs. */
const gzipAssets: Plugin = {
  name: 'gzip-assets',
  async writeBundle({ dir = '' }, bundle) {
    for (const name of Object.keys(bundle).filter((file) => file.startsWith('assets/'))) {
      await writeFile(join(dir, `${name}.gz`), gzipSync(await readFile(join(dir, name)), { level: 9 }));
    }
  },
};

/** One file for the first page and one for the other screens. The charts and the Chinese texts come when needed. */
const groups = [
  { name: 'first-page', tags: ['$initial' as const], priority: 1 },
  { name: 'screens', test: /src[\\/]screens[\\/](?!overview)/ },
];

export default defineConfig({
  plugins: [react(), gzipAssets],
  build: {
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    rolldownOptions: { output: { codeSplitting: { groups } } },
  },
});
