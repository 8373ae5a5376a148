import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

export interface StoredSecret {
  value: string;
  file: string;
  isNew: boolean;
}

/** Root's default is outside its home, which the user that runs Postgres cannot enter. */
export function dataFolder(setting: string | undefined): string {
  if (setting) return resolve(setting.replace(/^~(?=\/|$)/, homedir()));
  return process.getuid?.() === 0 ? '/var/lib/a2a-hub' : envPaths('a2a-hub', { suffix: '' }).data;
}

/** The secret kept under `name`, generated on first use. Processes that start together agree on one value. */
export async function storedSecret(dataDir: string, name: string): Promise<StoredSecret> {
  const file = join(dataDir, name);
  const fresh = randomBytes(32).toString('hex');
  if (!existsSync(file)) {
    const draft = `${file}.${process.pid}`;
    await mkdir(dataDir, { recursive: true });
    await writeFile(draft, `${fresh}\n`, { mode: 0o600, flush: true });
    await link(draft, file).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
    await rm(draft);
  }
  const value = (await readFile(file, 'utf8')).trim();
  return { value, file, isNew: value === fresh };
}
