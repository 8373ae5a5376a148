import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import envPaths from 'env-paths';
import { REPOSITORY } from '../support/processes.ts';
import type { Stack } from './peers.ts';

export const EXAMPLES = join(REPOSITORY, 'examples/frameworks');
export const OLDEST_PYTHON = '3.11';
const PYTHONS = `>=${OLDEST_PYTHON},<3.14`;
const PYTHON_TOOLS = ['uv==0.13.15', 'ruff==0.17.8'];
/** The oldest that Mastra supports. */
const OLDEST_NODE = '22.13.0';
const CACHE = process.env.HUB_FRAMEWORKS_CACHE ?? envPaths('a2a-hub-frameworks', { suffix: '' }).cache;

/** Container images often turn bytecode off, and then every start of Python compiles all that it imports. */
export const KEEP_BYTECODE = { PYTHONDONTWRITEBYTECODE: '' };

export async function run(program: string, args: string[], cwd = REPOSITORY) {
  const env = { ...process.env, ...KEEP_BYTECODE, UV_PYTHON_DOWNLOADS: 'never' };
  try {
    return (await promisify(execFile)(program, args, { cwd, env })).stdout;
  } catch (error: any) {
    if (error.code === 'ENOENT') throw new Error(`This needs ${program} on the PATH.`, { cause: error });
    throw new Error(`${error.message}${error.stdout}`, { cause: error });
  }
}

function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Waits while another live process has claimed the folder. A claim only saves work, so a race for it does no harm. */
async function claim(file: string) {
  for (;;) {
    try {
      return await writeFile(file, String(process.pid), { flag: 'wx' });
    } catch (error: any) {
      if (error.code !== 'EEXIST') throw error;
    }
    await sleep(250);
    const holder = Number(await readFile(file, 'utf8').catch(() => 0));
    if (holder && !isRunning(holder)) await rm(file, { force: true });
  }
}

const folders = new Map<string, Promise<string>>();

/** A folder that is filled once for these pins. It appears whole, so that runs can share the cache or be cut short. */
export function cached(name: string, pins: unknown, fill: (folder: string) => Promise<unknown>) {
  const folder = join(CACHE, `${name}-${createHash('sha256').update(JSON.stringify(pins)).digest('hex').slice(0, 12)}`);
  async function create() {
    await mkdir(CACHE, { recursive: true });
    await claim(`${folder}-claim`);
    const draft = await mkdtemp(`${folder}-draft-`);
    try {
      if (existsSync(folder)) return folder;
      await fill(draft);
      await rename(draft, folder);
    } catch (error) {
      if (!existsSync(folder)) throw error;
    } finally {
      await Promise.all([draft, `${folder}-claim`].map((path) => rm(path, { recursive: true, force: true })));
    }
    return folder;
  }
  if (!folders.has(folder)) folders.set(folder, existsSync(folder) ? Promise.resolve(folder) : create());
  return folders.get(folder)!;
}

export async function pythonTool(name: 'uv' | 'ruff') {
  const fill = (folder: string) => run('python3', ['-m', 'pip', 'install', '--target', folder, ...PYTHON_TOOLS]);
  return join(await cached('tools', PYTHON_TOOLS, fill), 'bin', name);
}

export function lockOf({ id, runtime }: Stack) {
  return join(import.meta.dirname, 'locks', `${id}.${runtime === 'node' ? 'json' : 'txt'}`);
}

export function writeManifest({ id, packages }: Stack, folder: string) {
  const dependencies = Object.fromEntries(packages.map((pin) => pin.split(/(?<=.)@/)));
  return writeFile(join(folder, 'package.json'), JSON.stringify({ name: id, dependencies }));
}

async function pythonEnvironment(stack: Stack) {
  const uv = await pythonTool('uv');
  const python = (await run(uv, ['python', 'find', '--system', PYTHONS])).trim();
  return cached(stack.id, [python, stack.packages, await readFile(lockOf(stack), 'utf8')], async (folder) => {
    await run(uv, ['venv', '--relocatable', '--python', python, folder]);
    await run(uv, ['pip', 'install', '--python', folder, '--constraint', lockOf(stack), ...stack.packages]);
  });
}

export async function nodeModules(stack: Stack) {
  const folder = await cached(stack.id, [stack.packages, await readFile(lockOf(stack), 'utf8')], async (draft) => {
    await writeManifest(stack, draft);
    await copyFile(lockOf(stack), join(draft, 'package-lock.json'));
    await run('npm', ['ci', '--ignore-scripts', '--no-audit', '--prefer-offline'], draft);
  });
  return join(folder, 'node_modules');
}

/** The folder of this Node if it is new enough, and else of one from conda-forge. */
async function nodePrograms() {
  if (process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0) return dirname(process.execPath);
  const folder = await cached('node', OLDEST_NODE, (draft) =>
    run('micromamba', ['create', '-qy', '-p', join(draft, 'env'), '-c', 'conda-forge', `nodejs=${OLDEST_NODE}`]).catch(
      (cause) => Promise.reject(new Error(`Use Node ${OLDEST_NODE} or later, or install micromamba.`, { cause })),
    ),
  );
  return join(folder, 'env/bin');
}

/** Installs the stack, and gives the folder of its programs and that of its Node modules, where it has them. */
export async function install(stack: Stack): Promise<{ programs?: string; modules?: string }> {
  switch (stack.runtime) {
    case 'python':
      return { programs: join(await pythonEnvironment(stack), 'bin') };
    case 'node': {
      const [programs, modules] = await Promise.all([nodePrograms(), nodeModules(stack)]);
      return { programs, modules };
    }
    case 'go':
      // Go keeps its own caches, by the pins in go.sum.
      await run('go', ['build', './...'], join(EXAMPLES, stack.id));
      return {};
  }
}
