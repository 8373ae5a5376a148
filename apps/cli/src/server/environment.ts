import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';

export type Variables = Record<string, string | undefined>;

/** PowerShell saves text as UTF-16. Decoding drops either byte-order mark. */
function readText(file: string): string {
  const bytes = readFileSync(file);
  return new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
}

/** The process's variables, over those of `.env` in the current folder. */
export function readEnvironment(): Variables {
  return { ...(existsSync('.env') ? parseEnv(readText('.env')) : {}), ...process.env };
}
