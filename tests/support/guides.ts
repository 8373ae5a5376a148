import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, symlink } from 'node:fs/promises';
import { basename, delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { build } from 'esbuild';
import { expect } from 'vitest';
import { openTerminal, type Terminal } from './cli.ts';
import { endProcess, REPOSITORY, waitForOutput } from './processes.ts';

/** Puts the command on the PATH, and the SDK where `import` finds it. */
async function install({ folder, main, save }: Terminal) {
  await chmod(join(folder, await save('a2a-hub', `#!/bin/sh\nexec '${process.execPath}' '${main}' "$@"\n`)), 0o755);
  const outfile = join(folder, 'node_modules/@a2a-hub/sdk/index.mjs');
  const entryPoints = [join(REPOSITORY, 'packages/sdk/src/index.ts')];
  await build({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node' });
  await save('node_modules/@a2a-hub/sdk/package.json', '{"exports": "./index.mjs"}');
}

function inOrder(lines: string[]) {
  const literal = lines.map((line) => line.replace(/[^\w ]/g, '\\$&'));
  return new RegExp(literal.map((line) => `(?<![\\w.])${line}(?!\\w)`).join('.*'), 's');
}

/**
 * Runs each `sh` block, whose output must hold its `# →` lines in order. A `text` block is what the latest program that
 * keeps running has printed by its end. Any other block is the file that it names.
 */
async function follow(page: string, terminal: Terminal, running: ChildProcess[]) {
  const options = {
    cwd: terminal.folder,
    env: { ...terminal.env, PATH: terminal.folder + delimiter + terminal.env.PATH },
  };
  const blocks = [...page.matchAll(/^```(\w*)\n(.*?)^```/gms)];
  expect(blocks.length).toBeGreaterThan(1);
  let printed = () => '';
  for (const [, language, code = ''] of blocks) {
    if (language === 'text') {
      const child = running.at(-1)!;
      if (child.exitCode === null) await once(child, 'close');
      expect(printed()).toMatch(inOrder(code.trim().split('\n')));
      continue;
    }
    if (language !== 'sh') {
      await terminal.save(/^(?:\/\/|#) (\S+)\n/.exec(code)![1]!, code);
      continue;
    }
    const expected = inOrder(code.match(/(?<=^# → ).+/gm)!);
    if (code.includes('# keeps running')) {
      running.push(spawn('bash', ['-c', `exec ${code}`], options));
      printed = (await waitForOutput(running.at(-1)!, expected)).output;
      continue;
    }
    const shell = spawn('bash', ['-e', '-o', 'pipefail', '-c', `exec 2>&1\n${code}`], options);
    const [output, [status]] = await Promise.all([text(shell.stdout), once(shell, 'close')]);
    expect({ status, output }, code).toEqual({ status: 0, output: expect.stringMatching(expected) });
  }
}

/** Follows a page of the manual in a new terminal with these variables, and with these folders of packages. */
export async function expectToWork(
  page: string,
  environment: Record<string, string | undefined>,
  packages: string[] = [],
) {
  const terminal = await openTerminal(environment);
  const running: ChildProcess[] = [];
  try {
    await install(terminal);
    for (const folder of packages) await symlink(folder, join(terminal.folder, 'node_modules', basename(folder)));
    await follow(page, terminal, running);
  } finally {
    await Promise.all(running.map((child) => endProcess(child, 'SIGTERM')));
    await terminal.close();
  }
}
