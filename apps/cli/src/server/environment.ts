import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';

/** The process's variables, over those of `.env` in the current folder. */
export function readEnvironment(): Record<string, string | undefined> {
  const saved = existsSync('.env') ? parseEnv(new TextDecoder().decode(readFileSync('.env'))) : {};
  return { ...saved, ...process.env };
}
