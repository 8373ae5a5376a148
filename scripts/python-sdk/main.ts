/**
 * Writes the generated files of the Python SDK: its models, its keyword arguments, and the blocking client, which is
 * the asynchronous one less `async` and `await`. With `--check` it writes nothing, and fails if they are stale or if
 * mypy finds a fault.
 */
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { install, pythonTool, run } from '../../tests/frameworks/install.ts';
import { HUB_SDK } from '../../tests/frameworks/peers.ts';
import { REPOSITORY } from '../../tests/support/processes.ts';
import { answerSchemas, requestSchemas } from './schemas.ts';

const PROJECT = join(REPOSITORY, 'packages/sdk-python');
const PACKAGE = join(PROJECT, 'src/a2a_hub');
const HEADER = (source: string): string => `# Generated from ${source} by \`npm run generate:python\`. Do not edit.`;

const GENERATOR_OPTIONS = [
  '--input-file-type=jsonschema',
  '--target-python-version=3.10',
  '--enum-field-as-literal=all',
  '--skip-root-model',
  '--strict-nullable',
  '--use-field-description',
  '--use-schema-description',
  '--use-single-line-docstring',
  '--no-formatters',
  `--custom-file-header=${HEADER('the OpenAPI document')}`,
];
const MODELS = [
  '--output-model-type=pydantic_v2.BaseModel',
  '--base-class=a2a_hub._model.Model',
  '--snake-case-field',
  '--use-default-kwarg',
];
const PARAMS = ['--output-model-type=typing.TypedDict', '--no-use-closed-typed-dict'];

const UNASYNC = `
import json, sys, unasync
source, target, names, *files = sys.argv[1:]
unasync.unasync_files(files, [unasync.Rule(source, target, json.loads(names))])`;

const [{ programs = '' }, ruff] = await Promise.all([install(HUB_SDK), pythonTool('ruff')]);
const pythonFiles = async (folder: string): Promise<string[]> =>
  (await readdir(folder, { recursive: true }).catch(() => [])).filter((file) => file.endsWith('.py'));

async function writeClasses(folder: string, module: string, schemas: object, options: string[]): Promise<void> {
  const [input, output] = [join(folder, `${module}.json`), join(folder, `${module}.py`)];
  await writeFile(input, JSON.stringify(schemas));
  const files = [`--input=${input}`, `--output=${output}`];
  await run(join(programs, 'datamodel-codegen'), [...files, ...GENERATOR_OPTIONS, ...options]);
}

/** Beside unasync's own replacements, each `AsyncName` becomes `Name`, and each `async_name` becomes `name`. */
async function writeBlockingClient(folder: string): Promise<void> {
  const [source, target] = [join(PACKAGE, '_async'), join(folder, '_sync')];
  const files = await pythonFiles(source);
  const texts = await Promise.all(files.map((file) => readFile(join(source, file), 'utf8')));
  const marked = [...texts.join().matchAll(/\b(?:Async(?=[A-Z])|async_)(\w+)/g)].map(([name, plain]) => [name, plain]);
  const httpx = { aclose: 'close', aread: 'read', aiter_bytes: 'iter_bytes', aiter_sse: 'iter_sse' };
  const names = JSON.stringify({ ...Object.fromEntries(marked), ...httpx });
  await run(join(programs, 'python'), ['-c', UNASYNC, source, target, names, ...files.map((f) => join(source, f))]);
  for (const file of files) {
    await writeFile(join(target, file), `${HEADER(`_async/${file}`)}\n${await readFile(join(target, file), 'utf8')}`);
  }
}

async function generate(folder: string): Promise<void> {
  await Promise.all([
    writeClasses(folder, 'models', answerSchemas(), MODELS),
    writeClasses(folder, 'params', requestSchemas(), PARAMS),
    writeBlockingClient(folder),
  ]);
  const settings = ['--config', join(PROJECT, 'pyproject.toml'), '--no-cache', '--quiet', folder];
  await run(ruff, ['check', '--fix-only', ...settings]);
  await run(ruff, ['format', ...settings]);
}

async function staleFiles(fresh: string): Promise<string[]> {
  const blocking = (await pythonFiles(join(PACKAGE, '_sync'))).map((file) => join('_sync', file));
  const stale = [];
  for (const file of new Set([...(await pythonFiles(fresh)), ...blocking])) {
    const [wanted, kept] = await Promise.all(
      [fresh, PACKAGE].map((at) => readFile(join(at, file), 'utf8').catch(String)),
    );
    if (wanted !== kept) stale.push(file);
  }
  return stale;
}

const fresh = await mkdtemp(join(tmpdir(), 'a2a-hub-python-'));
try {
  if (process.argv.includes('--check')) {
    await Promise.all([generate(fresh), run(join(programs, 'mypy'), [], PROJECT)]);
    const stale = await staleFiles(fresh);
    if (stale.length > 0) throw new Error(`Run \`npm run generate:python\`. These are stale: ${stale.join(', ')}.`);
  } else {
    await generate(fresh);
    await rm(join(PACKAGE, '_sync'), { recursive: true, force: true });
    for (const file of await pythonFiles(fresh)) await cp(join(fresh, file), join(PACKAGE, file));
  }
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  await rm(fresh, { recursive: true });
}
