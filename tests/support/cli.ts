import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { commandPath, waitForOutput } from './processes.ts';

type Environment = Record<string, string | undefined>;

/** A person's terminal: an empty folder, no saved login, and only the given variables. */
export async function openTerminal(defaults: Environment = {}) {
  const [main, folder] = await Promise.all([commandPath(), mkdtemp(join(tmpdir(), 'a2a-hub-terminal-'))]);
  const env = { PATH: process.env.PATH, A2A_HUB_CONFIG: join(folder, 'logins.json'), ...defaults };
  const launch = (args: string[], more?: Environment) =>
    spawn(process.execPath, [main, ...args], { cwd: folder, env: { ...env, ...more } });

  async function run(args: string[], options: { stdin?: string | Buffer; env?: Environment } = {}) {
    const child = launch(args, options.env);
    child.stdin.on('error', () => {}).end(options.stdin);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    return { code, stdout, stderr };
  }

  return {
    main,
    folder,
    env,
    run,
    /** What a command that must succeed prints with `--json`. */
    async json(...args: string[]) {
      const { code, stdout, stderr } = await run(['--json', ...args]);
      if (code !== 0) throw new Error(`a2a-hub ${args.join(' ')} ended with code ${code}:\n${stderr}`);
      return JSON.parse(stdout);
    },
    /** Starts a command that goes on, and waits until it prints `ready`. */
    async start(args: string[], ready: RegExp, more?: Environment) {
      const child = launch(args, more);
      return { child, ...(await waitForOutput(child, ready)) };
    },
    async save(name: string, content: string | Buffer) {
      await writeFile(join(folder, name), content);
      return name;
    },
    close: () => rm(folder, { recursive: true, force: true }),
  };
}
export type Terminal = Awaited<ReturnType<typeof openTerminal>>;
