import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type Market, openMarket } from '@a2a-hub/cli/demo/market';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openTerminal, type Terminal } from '../support/cli.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { startTestHub, type TestHub } from '../support/hub.ts';
import { endProcess, REPOSITORY, waitForOutput } from '../support/processes.ts';

let hub: TestHub;
let market: Market;
beforeAll(async () => {
  hub = await startTestHub();
  market = await openMarket(hub.url, OPERATOR_KEY);
});
afterAll(async () => {
  await market.close();
  await hub.close();
});

/** Puts the command on the PATH, and the SDK where `import` finds it. */
async function install({ folder, main, save }: Terminal) {
  await chmod(join(folder, await save('a2a-hub', `#!/bin/sh\nexec '${process.execPath}' '${main}' "$@"\n`)), 0o755);
  const outfile = join(folder, 'node_modules/@a2a-hub/sdk/index.mjs');
  const entryPoints = [join(REPOSITORY, 'packages/sdk/src/index.ts')];
  await build({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node' });
  await save('node_modules/@a2a-hub/sdk/package.json', '{"exports": "./index.mjs"}');
}

/** Runs each `sh` block, whose output must hold its `# →` lines in order. Any other block is the file that it names. */
async function expectToWork(guide: string, terminal: Terminal, running: ChildProcess[]) {
  const page = await readFile(join(REPOSITORY, `docs/guides/${guide}.md`), 'utf8');
  const options = {
    cwd: terminal.folder,
    env: { ...terminal.env, PATH: terminal.folder + delimiter + process.env.PATH },
  };
  const blocks = [...page.matchAll(/^```(\w*)\n(.*?)^```/gms)];
  expect(blocks.length).toBeGreaterThan(3);
  for (const [, language, code = ''] of blocks) {
    if (language !== 'sh') {
      await terminal.save(/^(?:\/\/|#) (\S+)\n/.exec(code)![1]!, code);
      continue;
    }
    const lines = code.match(/(?<=^# → ).+/gm)!.map((line) => line.replace(/[^\w ]/g, '\\$&'));
    const expected = new RegExp(lines.map((line) => `(?<![\\w.])${line}(?!\\w)`).join('.*'), 's');
    if (code.includes('# keeps running')) {
      running.push(spawn('bash', ['-c', `exec ${code}`], options));
      await waitForOutput(running.at(-1)!, expected);
      continue;
    }
    const shell = spawn('bash', ['-e', '-o', 'pipefail', '-c', `exec 2>&1\n${code}`], options);
    const [output, [status]] = await Promise.all([text(shell.stdout), once(shell, 'close')]);
    expect({ status, output }, code).toEqual({ status: 0, output: expect.stringMatching(expected) });
  }
}

test.concurrent.each(['requesters', 'agent-owners', 'operators'])(
  'the guide for %s works as written',
  async (guide) => {
    const key =
      guide === 'operators'
        ? { HUB_OPERATOR_KEY: OPERATOR_KEY }
        : { A2A_HUB_KEY: (await hub.newTenant({ credit: 10 })).apiKey };
    const terminal = await openTerminal({ A2A_HUB_URL: hub.url, ...key });
    const running: ChildProcess[] = [];
    try {
      await install(terminal);
      await expectToWork(guide, terminal, running);
    } finally {
      await Promise.all(running.map((child) => endProcess(child, 'SIGTERM')));
      await terminal.close();
    }
  },
  120_000,
);
