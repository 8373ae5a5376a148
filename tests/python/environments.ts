import { cp, readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { cached, lockOf, pythonTool, run } from '../frameworks/install.ts';
import { HUB_SDK, type Stack } from '../frameworks/peers.ts';
import { REPOSITORY } from '../support/processes.ts';

const PROJECT = 'packages/sdk-python';
const OLDEST = /requires-python = ">=(.+)"/.exec(
  await readFile(join(REPOSITORY, PROJECT, 'pyproject.toml'), 'utf8'),
)![1]!;
const PYTEST = HUB_SDK.packages.find((pin) => pin.startsWith('pytest'))!;

const uv = async (...args: string[]) => (await run(await pythonTool('uv'), args)).trim();

/** The oldest Python that the SDK supports: this machine's, or else conda-forge's. */
async function oldestPython() {
  const found = await uv('python', 'find', '--system', OLDEST).catch(() => undefined);
  if (found) return found;
  const folder = await cached('python', OLDEST, (draft) =>
    run('micromamba', ['create', '-qy', '-p', join(draft, 'env'), '-c', 'conda-forge', `python=${OLDEST}`]).catch(
      (cause) => Promise.reject(new Error(`Install Python ${OLDEST}, or micromamba.`, { cause })),
    ),
  );
  return join(folder, 'env/bin/python');
}

/** Puts the present source, committed or not, in a repository outside the checkout, and installs it from there. */
export async function packageIn(scratch: string) {
  const [repository, wheels] = [join(scratch, 'repository'), join(scratch, 'wheels')];
  const project = join(repository, PROJECT);
  const filter = (path: string) => !/^(\.|__pycache__$|dist$)/.test(basename(path));
  await cp(join(REPOSITORY, PROJECT), project, { recursive: true, filter });
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '--all'], ['commit', '--message=Source']]) {
    await run('git', [...identity, ...args], repository);
  }
  await uv('build', '--wheel', '--out-dir', wheels, project);
  const wheel = join(
    wheels,
    (await readdir(wheels)).find((file) => file.endsWith('.whl'))!,
  );

  async function environment(name: string, python: string, requirements: string[]) {
    await uv('venv', '--python', python, join(scratch, name));
    await uv('pip', 'install', '--python', join(scratch, name), PYTEST, ...requirements);
    return join(scratch, name, 'bin');
  }
  const usualPython = await uv('python', 'find', '--system', `>${OLDEST}`);
  return {
    tests: join(project, 'tests'),
    /** The folder of programs, for the wheel on the oldest Python and the oldest dependencies that it allows. */
    async oldest() {
      const lowest = ['--resolution=lowest-direct', '--requirement', join(project, 'pyproject.toml')];
      return environment('oldest', await oldestPython(), [wheel, ...lowest]);
    },
    /** The same for the git URL, with the locked dependencies. */
    locked() {
      const url = `git+${pathToFileURL(repository).href}#subdirectory=${PROJECT}`;
      return environment('locked', usualPython, [url, '--constraint', lockOf(HUB_SDK)]);
    },
    /** A folder for `PYTHONPATH`, with the wheel and what a framework lacks for it. A conflict of versions fails. */
    async beside(stack: Stack, programs: string) {
      const [target, python] = [join(scratch, stack.id), join(programs, 'python')];
      const pinsIn = async (...args: string[]) =>
        (await uv('pip', ...args, '--python', python)).split('\n').filter((line) => /^[\w.-]+==/.test(line));
      const needed = await pinsIn('compile', join(project, 'pyproject.toml'), '--constraint', lockOf(stack));
      const present = await pinsIn('freeze');
      const lacking = needed.filter((pin) => !present.includes(pin));
      await uv('pip', 'install', '--python', python, '--target', target, '--no-deps', wheel, ...lacking);
      return target;
    },
  };
}
