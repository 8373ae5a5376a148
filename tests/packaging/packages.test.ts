import { execFile, spawn } from 'node:child_process';
import { chmod, cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { clientsOf, eventually, startTestHub } from '../support/hub.ts';
import { endProcess, REPOSITORY, waitForOutput } from '../support/processes.ts';
import { discover } from '../support/search.ts';
import { tinyModel } from '../support/tiny-model.ts';

const TIMEOUT_MS = 900_000;
/** Every install reads the cache that the checkout's own install filled. */
const INSTALL = ['install', '--prefer-offline', '--no-audit', '--no-fund'];
/** npm puts the checkout's tools on the PATH, where they would hide what a package lacks. */
const PATH = process.env
  .PATH!.split(delimiter)
  .filter((folder) => !folder.includes('node_modules'))
  .join(delimiter);

let scratch: string;
beforeAll(async () => {
  scratch = await mkdtemp(join(tmpdir(), 'a2a-hub-packages-'));
  // For root, Postgres runs as another user.
  await chmod(scratch, 0o755);
});
afterAll(() => rm(scratch, { recursive: true, force: true }), TIMEOUT_MS);

async function run(cwd: string, [program, ...args]: string[], env = {}) {
  const options = { cwd, env: { ...process.env, PATH, ...env }, maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)(program!, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

async function newProject(name: string) {
  const folder = join(scratch, name);
  await mkdir(folder);
  await writeFile(join(folder, 'package.json'), '{"private": true, "type": "module"}');
  return folder;
}

async function pack(folder: string) {
  const printed = await run(folder, ['npm', 'pack', '--pack-destination', scratch]);
  return join(scratch, printed.trim().split('\n').at(-1)!);
}

/** The present source, committed or not, as a repository with nothing built. */
async function gitUrl() {
  const folder = join(scratch, 'repository');
  const filter = (path: string) => !['.git', 'node_modules', 'dist', '.cache', '.turbo'].includes(basename(path));
  await cp(REPOSITORY, folder, { recursive: true, filter });
  const git = ['git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '--all'], ['commit', '--message=Source']]) await run(folder, [...git, ...args]);
  return `git+${pathToFileURL(folder).href}`;
}

async function expectWorkingHub(cwd: string, command: string) {
  const model = await mkdtemp(join(cwd, 'model-'));
  for (const [file, content] of Object.entries(tinyModel([]))) await writeFile(join(model, file), content);
  const child = spawn(command, ['serve', '--port', '0'], {
    cwd,
    env: { PATH, HUB_DATA_DIR: join(cwd, 'data'), HUB_EMBEDDINGS_MODEL: model },
  });
  try {
    const url = (await waitForOutput(child, /running at (\S+)\n/)).match[1]!;
    const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
    expect(page).toContain('<title>A2A Hub</title>');
    const script = await fetch(new URL(/<script type="module"[^>]* src="([^"]+)"/.exec(page)![1]!, url));
    expect([script.status, script.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);
    expect((await fetch(`${url}/docs`)).status).toBe(200);
    await eventually(async () => (await discover(clientsOf(url).anonymous, { q: 'puppy' })).semantic, 60_000);
  } finally {
    await endProcess(child, 'SIGTERM');
  }
  expect(child.exitCode).toBe(0);
}

test.concurrent('the hub installs globally from a git URL', { timeout: TIMEOUT_MS }, async () => {
  const prefix = await newProject('from-git');
  await run(prefix, ['npm', ...INSTALL, '--global', '--prefix', prefix, await gitUrl()]);
  await expectWorkingHub(prefix, join(prefix, 'bin/a2a-hub'));
});

test.concurrent('the hub installs into a project from its tarball', { timeout: TIMEOUT_MS }, async () => {
  const project = await newProject('from-tarball');
  await run(project, ['npm', ...INSTALL, await pack(REPOSITORY)]);
  const command = join(project, 'node_modules/.bin/a2a-hub');
  await expectWorkingHub(project, command);
  const demo = await run(project, [command, 'demo']);
  expect(demo).toContain('Balances: Requester 9.8395 USD, Agent owner 0.156488 USD');
  expect(demo).toContain('The books balance');
});

const SDK_USER = `
import { HubClient, isRefusal, sell, verifyReceipt } from '@a2a-hub/sdk';

const pricing = { model: 'per_task', rate: '0.10', currency: 'USD' } as const;
const card = { agent_name: 'Doubler', description: 'Doubles.', skills: ['double'], pricing };
const seller = await sell<number>(card, ({ input }) => input * 2);
const hub = new HubClient();
const task = await hub.hire<number>({ type: 'double', input: 21, acceptance: 'instant' });
const { receipt } = await hub.settlements.get(task.settlement!.settlement_id);
const { status } = await verifyReceipt(receipt!, { hub, output: 42 });
console.log(task.output.toFixed(), status);
await seller.close();

export async function mistakes(error: unknown) {
  // @ts-expect-error A task has no such field.
  task.price;
  // @ts-expect-error There is no such mode.
  await hub.hire({ type: 'double', input: 1, acceptance: 'later' });
  // @ts-expect-error There is no such code.
  isRefusal(error, 'too_poor');
}
`;

test.concurrent('the SDK installs from its tarball, with its types', { timeout: TIMEOUT_MS }, async () => {
  const project = await newProject('sdk-user');
  await run(project, ['npm', ...INSTALL, await pack(join(REPOSITORY, 'packages/sdk')), '@types/node@20']);
  await writeFile(join(project, 'main.ts'), SDK_USER);
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2022', '--types', 'node'];
  await run(project, [join(REPOSITORY, 'node_modules/.bin/tsc'), ...flags, 'main.ts']);

  const hub = await startTestHub();
  try {
    const env = { A2A_HUB_URL: hub.url, A2A_HUB_KEY: (await hub.newTenant({ credit: 1 })).apiKey };
    expect(await run(project, [process.execPath, 'main.js'], env)).toBe('42 settled\n');
  } finally {
    await hub.close();
  }
});
