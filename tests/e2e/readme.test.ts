import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { OPERATOR_KEY } from '../support/core.ts';
import { startTestHub } from '../support/hub.ts';
import { freePort, REPOSITORY } from '../support/processes.ts';

/** The shell blocks of the walk-through, which begins where the reader pastes the operator's key. */
async function walkThrough(file: string) {
  const sections = (await readFile(join(REPOSITORY, file), 'utf8')).split(/^## /m);
  const section = sections.find((text) => text.includes('OPERATOR_KEY=')) ?? '';
  return [...section.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block).join('');
}

test("the README's walk-through prints what its comments say", async () => {
  const hub = await startTestHub();
  onTestFinished(() => hub.close());
  const script = (await walkThrough('README.md'))
    .replace('paste-the-key-here', OPERATOR_KEY)
    .replaceAll('4200', String(await freePort()))
    .replaceAll('http://127.0.0.1:4100', hub.url);
  const promised = [...script.matchAll(/^# (.*)$/gm)].map(([, line]) => line);
  const stopAgent = 'trap "kill \\$! 2>/dev/null || true" EXIT\n';
  const options = { cwd: REPOSITORY, env: { PATH: process.env.PATH } };
  const { stdout } = await promisify(execFile)('bash', ['-eo', 'pipefail', '-c', stopAgent + script], options);
  expect(promised).toContain('settled');
  expect(stdout.trim().split('\n')).toEqual(promised);
});

test('the Chinese README runs the same commands', async () => {
  expect(await walkThrough('README.zh-CN.md')).toBe(await walkThrough('README.md'));
});
