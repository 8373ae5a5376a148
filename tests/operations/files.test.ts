import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, expect, test, type TestContext } from 'vitest';
import { createTestDatabase } from '../support/database.ts';
import { beginUpload, bytesAt, holding, sha256, storedIn, upload } from '../support/files.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { expectTrade, runHub } from './rig.ts';
import { startSeaweed } from './seaweed.ts';

const MIB = 2 ** 20;
/** The first run installs the server. */
const INSTALL_MS = 600_000;
const scratch = await mkdtemp(join(tmpdir(), 'a2a-hub-stores-'));
const seaweed = startSeaweed();
seaweed.catch(() => {});
afterAll(async () => {
  await (await seaweed).stop();
  await rm(scratch, { recursive: true });
}, INSTALL_MS);

async function ownDatabase({ onTestFinished }: TestContext) {
  const database = await createTestDatabase();
  onTestFinished(async () => {
    await database.drop();
  });
  return database.url;
}

/** Spares the wait for the timers of a process that has died. */
async function passTime(databaseUrl: string) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await client.query(`UPDATE files SET expires_at = now() WHERE status = 'uploading'`);
  await client.query(`UPDATE outbox SET due_at = now() WHERE kind = 'file.tend'`);
  await client.end();
}

const STORES = {
  'a folder': async () => ({
    env: { HUB_DATA_DIR: join(scratch, 'one') },
    ids: async () => storedIn(join(scratch, 'one/files')),
  }),
  S3: async () => ({ env: (await seaweed).env('crash'), ids: async () => (await seaweed).idsUnder('crash') }),
};

test.for(Object.entries(STORES))(
  'in %s, an acknowledged file outlives a crash, and an upload that either side cuts leaves nothing',
  { timeout: INSTALL_MS },
  async ([_name, open], context) => {
    const [{ env, ids }, databaseUrl] = await Promise.all([open(), ownDatabase(context)]);
    const first = await runHub(context, databaseUrl, { env });
    const [owner, bytes] = [await first.newTenant(), randomBytes(12 * MIB)];
    async function halfUpload() {
      const { body } = beginUpload(first.url, owner, { 'content-length': 40 * MIB });
      body.write(bytes);
      await eventually(async () => (await ids()).length === 1);
      return body;
    }
    (await halfUpload()).destroy();
    await eventually(async () => (await ids()).length === 0);
    await halfUpload();
    const file = await upload(owner, bytes);
    await first.kill();

    await passTime(databaseUrl);
    await runHub(context, databaseUrl, { env: { ...env, PORT: String(first.port) } });
    expect(sha256(await bytesAt(file.url, owner.headers))).toBe(sha256(bytes));
    await eventually(async () => expect(await ids()).toEqual([file.file_id]));
  },
);

test('an API and a worker share files through S3', { timeout: INSTALL_MS }, async (context) => {
  const [s3, databaseUrl] = await Promise.all([seaweed, ownDatabase(context)]);
  const api = await runHub(context, databaseUrl, {
    role: 'api',
    env: { ...s3.env('shared'), HUB_DATA_DIR: join(scratch, 'a') },
  });
  const env = { ...s3.env('shared'), HUB_DATA_DIR: join(scratch, 'b'), HUB_PUBLIC_URL: api.url };
  const worker = await runHub(context, databaseUrl, { role: 'worker', env });
  const [buyer, seller] = [await api.newTenant({ credit: 1 }), await api.seller()];
  bodyOf(await seller.owner.patch(`/agents/${seller.id}`, { files: 'inline' }));
  const [small, empty] = [await upload(buyer, '0123456789'), await upload(buyer, '')];
  const task = bodyOf(
    await buyer.post('/tasks/send?wait=30', {
      agent_id: seller.id,
      input: holding(small, empty),
      acceptance: 'instant',
    }),
  );
  expect(task.output.parts).toMatchObject([{ raw: btoa('0123456789') }, { raw: '' }]);
  expect(await buyer.get(small.url, undefined, { range: 'bytes=3-5' })).toMatchObject({ status: 206, body: '345' });

  for (const { file_id } of [small, empty]) bodyOf(await buyer.delete(`/files/${file_id}`));
  expect(await s3.idsUnder('shared')).toEqual([]);
  expect(api.output() + worker.output()).not.toMatch(/HUB_FILES_URL|"level":[456]0/);
});

test('processes with no shared store say so, take no files, and go on with everything else', async (context) => {
  const databaseUrl = await ownDatabase(context);
  const api = await runHub(context, databaseUrl, { role: 'api', env: { HUB_DATA_DIR: join(scratch, 'c') } });
  const owner = await api.newTenant();
  const earlier = await upload(owner, 'before');
  const env = { HUB_DATA_DIR: join(scratch, 'd'), HUB_PUBLIC_URL: api.url };
  const worker = await runHub(context, databaseUrl, { role: 'worker', env });
  await eventually(() => expect(worker.output()).toContain('Uploads are refused'));
  expect(api.output()).toContain('HUB_FILES_URL');
  expect(await owner.post('/files', 'x')).toMatchObject({
    status: 409,
    body: { detail: expect.stringContaining('HUB_FILES_URL') },
  });
  expect(String(await bytesAt(earlier.url, owner.headers))).toBe('before');
  await expectTrade({ ...api, output: () => api.output().replace(/.*HUB_FILES_URL.*/g, '') });

  await worker.stop();
  expect(await upload(owner, 'after')).toMatchObject({ size: 5 });
});
