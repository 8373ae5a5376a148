import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmod, copyFile, mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { backUp, restore } from '../../apps/cli/src/server/backup.ts';
import { type RunningHub, startHub } from '../../apps/cli/src/server/serve.ts';
import { payoutsPaused } from '@a2a-hub/core/payments';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { startAgent } from '../support/agents.ts';
import { createEmptyDatabase } from '../support/database.ts';
import { bytesAt, sha256, upload } from '../support/files.ts';
import { bodyOf, clientsOf } from '../support/hub.ts';
import { commandPath } from '../support/processes.ts';
import { expectWholeMarket, fillMarket, sampleScript } from '../support/sample-market.ts';

const scratch = await mkdtemp('/tmp/a2a-hub-test-');
await chmod(scratch, 0o755);
const dataDir = join(scratch, 'data');
const file = join(scratch, "-my 备份's.dump");
const NEW_SECRET = 'another-secret-for-tests-0123456789abcdef';
const common = {
  PORT: '0',
  HUB_PUBLIC_URL: 'https://hub.example.com',
  HUB_ALLOWED_NETWORKS: '127.0.0.0/8',
  HUB_CHECK_SECONDS: '0',
  HUB_EMBEDDINGS_MODEL: 'off',
  HUB_LOG_LEVEL: 'error',
  HUB_DATA_DIR: dataDir,
};

const [agent, own, spare] = await Promise.all([startAgent(sampleScript), createEmptyDatabase(), createEmptyDatabase()]);
let running: RunningHub | undefined;
async function start(env = {}) {
  await running?.close();
  running = await startHub({ env: { ...common, ...env } });
  const url = `http://127.0.0.1:${running.hub.settings.PORT}`;
  return { url, ...clientsOf(url, running.operatorKey) };
}
afterAll(async () => {
  await running?.close();
  await Promise.all([agent.close(), own.drop(), spare.drop(), rm(scratch, { recursive: true })]);
});
const market = await fillMarket(await start(), agent);

test('the command backs up a running hub into a private file, and never over one', async () => {
  const options = { cwd: scratch, env: { PATH: process.env.PATH, ...common } };
  const { stdout } = await promisify(execFile)(process.execPath, [await commandPath(), 'backup', file], options);
  expect(stdout).toContain(join(dataDir, 'secret'));
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  await expect(backUp(common, file)).rejects.toThrow('exists');
  await expect(backUp(common, join(scratch, 'no/folder'))).rejects.toThrow('Cannot write');
  await expect(backUp({ HUB_DATA_DIR: join(scratch, 'none') }, `${file}2`)).rejects.toThrow('There is no hub in');
  expect(await readdir(scratch)).toHaveLength(2);
});

test('a restore that cannot work names the cause and changes nothing', async () => {
  const target = { ...common, DATABASE_URL: own.url };
  const [whole, cut] = [await readFile(file), join(scratch, 'cut.dump')];
  await writeFile(cut, whole.subarray(0, whole.length - 2000));
  await expect(restore(target, cut)).rejects.toThrow(/end of file[^]*Nothing was changed/);
  await expect(restore(target, join(scratch, 'missing'))).rejects.toThrow('Cannot read');
  await expect(restore({ ...target, HUB_DATA_DIR: join(scratch, 'new') }, file)).rejects.toThrow('Set HUB_SECRET');
  await expect(restore(common, file)).rejects.toThrow('Another hub is using');
});

test('a hub moves from its private Postgres to another, and changes its secret there, with tasks in flight', async () => {
  const moved = { DATABASE_URL: own.url };
  expect(await restore({ ...common, ...moved }, file)).toBe('Restored. Tenants: 2. Tasks: 8. The books balance.');
  await expect(restore({ ...common, ...moved }, file)).rejects.toThrow('not empty');

  const oldSecret = await readFile(join(dataDir, 'secret'), 'utf8');
  await expect(start({ ...moved, HUB_SECRET: NEW_SECRET })).rejects.toThrow('HUB_PREVIOUS_SECRET');
  await start({ ...moved, HUB_SECRET: NEW_SECRET, HUB_PREVIOUS_SECRET: oldSecret });
  await expect(start(moved)).rejects.toThrow('HUB_SECRET is not the secret');
  await expectWholeMarket(await start({ ...moved, HUB_SECRET: NEW_SECRET }), market);
  expect(await payoutsPaused(running!.hub.db)).toBe(true);
});

test('a stopped hub is backed up, and restored into a new folder with a copy of its secret', async () => {
  const [later, folder] = [join(scratch, 'later.dump'), join(scratch, 'restored')];
  await backUp(common, later);
  await mkdir(folder);
  await copyFile(join(dataDir, 'secret'), join(folder, 'secret'));
  expect(await restore({ HUB_DATA_DIR: folder }, later)).toContain('The books balance.');
  const site = await start({ HUB_DATA_DIR: folder });
  expect(bodyOf(await site.client(market.keys.buyer).get('/tasks')).items).toHaveLength(8);
  expect(await payoutsPaused(running!.hub.db)).toBe(true);
});

test('a backup holds the files, and a restore names any that are lost', async () => {
  const client = (site: Awaited<ReturnType<typeof start>>) => site.client(market.keys.buyer);
  const [source, folder] = [{ HUB_DATA_DIR: join(scratch, 'restored') }, join(scratch, 'with-files')];
  const bytes = randomBytes(3 * 2 ** 20);
  const { file_id } = await upload(client(await start(source)), bytes);
  const [whole, bare] = [join(scratch, 'files.dump'), join(scratch, 'bare.dump')];
  expect(await backUp(source, whole)).toContain('Files in it: 1.');
  await backUp(source, bare, { files: false });

  const [first, second] = await Promise.all([createEmptyDatabase(), createEmptyDatabase()]);
  onTestFinished(async () => {
    await Promise.all([first.drop(), second.drop()]);
  });
  const target = { HUB_DATA_DIR: folder, HUB_SECRET: await readFile(join(dataDir, 'secret'), 'utf8') };
  await expect(restore({ ...target, DATABASE_URL: first.url }, bare)).rejects.toThrow('1 of its 1 files');
  expect(await restore({ ...target, DATABASE_URL: second.url }, whole)).toContain('Files: 1.');
  const site = await start({ ...target, DATABASE_URL: second.url });
  expect(sha256(await bytesAt(`${site.url}/a2a/v1/files/${file_id}/content`, client(site).headers))).toBe(
    sha256(bytes),
  );
  await start(source);
});

test('a restore reports books that do not balance', async () => {
  await running!.hub.pool.query(`UPDATE counters SET value = value + 1 WHERE key LIKE 'spend:%'`);
  const damaged = join(scratch, 'damaged.dump');
  await backUp({ HUB_DATA_DIR: join(scratch, 'restored') }, damaged);
  await expect(restore({ ...common, DATABASE_URL: spare.url }, damaged)).rejects.toThrow(
    /do not balance:\s+counters_equal/,
  );
});
