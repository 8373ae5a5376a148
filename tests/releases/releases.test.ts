// Each folder here is the record of a release: see docs/operating/backups-and-upgrades.md. `npm run record-release` writes the present one.
import { execFile } from 'node:child_process';
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import { migrateDatabase } from '../../apps/cli/src/server/installation.ts';
import { clientProgram } from '../../apps/cli/src/server/postgres/programs.ts';
import pg from 'pg';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { startAgent } from '../support/agents.ts';
import { movableClock, testEnvironment } from '../support/core.ts';
import { createEmptyDatabase } from '../support/database.ts';
import { bodyOf, eventually, startInstance } from '../support/hub.ts';
import { expectWholeMarket, fillMarket, sampleScript } from '../support/sample-market.ts';
import { expectWholeWork, fillWork, workScript } from './sample-work.ts';

const RELEASES = import.meta.dirname;
const SETTINGS = { PORT: '0', HUB_PUBLIC_URL: 'https://hub.example.com', HUB_ALLOWED_NETWORKS: '127.0.0.0/8' };
/** Stands in a record for the address of the agent, which has another port in each run. */
const AGENT_HOST = 'sample-agent.invalid';

const agent = await startAgent((call, response) =>
  (call.headers['x-work-key'] ? workScript : sampleScript)(call, response),
);
const agentHost = new URL(agent.url).host;
afterAll(() => agent.close());

async function startOn(databaseUrl: string, files: string, clock = movableClock()) {
  await migrateDatabase(databaseUrl);
  return startInstance(
    testEnvironment(databaseUrl, { ...SETTINGS, HUB_FILES_URL: pathToFileURL(files).href }),
    clock,
    {},
  );
}

async function record(folder: string) {
  const database = await createEmptyDatabase();
  await rm(folder, { recursive: true, force: true });
  const site = await startOn(database.url, join(folder, 'files'));
  try {
    const work = await fillWork(site, agent);
    const market = await fillMarket(site, agent);
    const api = bodyOf(await site.anonymous.get(`${site.url}/openapi.json`));
    const [{ server_version }] = (await site.hub.pool.query('SHOW server_version')).rows;
    await site.close();
    const pgDump = clientProgram('pg_dump', folder, parseInt(server_version));
    const { stdout } = await promisify(execFile)(pgDump, ['--inserts', '--no-owner', '--no-privileges', database.url]);
    // Without psql's own commands and a setting of Postgres 17, any client loads it into any version.
    const sql = stdout.replace(/^(\\(un)?restrict |SET transaction_timeout).*\n/gm, '');
    const kept = JSON.stringify({ recordedAt: new Date(), market, work });
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, 'database.sql.gz'), gzipSync(sql.replaceAll(agentHost, AGENT_HOST)));
    await writeFile(join(folder, 'market.json'), `${kept.replaceAll(agentHost, AGENT_HOST)}\n`);
    await writeFile(join(folder, 'openapi.json'), `${JSON.stringify(api)}\n`);
  } finally {
    await site.close();
    await database.drop();
  }
}

if (process.env.RECORD_RELEASE) await record(join(RELEASES, manifest.version));
const versions = (await readdir(RELEASES)).filter((name) => /^\d/.test(name));

test('the present version is recorded', () => {
  expect(versions).toContain(manifest.version);
});

test.each(versions)('a database of %s opens whole, and its open tasks are finished and paid', async (version) => {
  const read = (name: string) => readFile(join(RELEASES, version, name));
  const withAgent = (bytes: Buffer) => bytes.toString().replaceAll(AGENT_HOST, agentHost);
  const { recordedAt, market, work } = JSON.parse(withAgent(await read('market.json')));
  const database = await createEmptyDatabase();
  onTestFinished(() => database.drop());
  const loader = new pg.Client(database.url);
  await loader.connect();
  await loader.query(withAgent(gunzipSync(await read('database.sql.gz')))).finally(() => loader.end());

  // Its deadlines are still ahead.
  const clock = movableClock();
  clock.advance(Date.parse(recordedAt) - Date.now());
  const files = await mkdtemp(join(tmpdir(), 'a2a-hub-files-'));
  onTestFinished(() => rm(files, { recursive: true }));
  if (work) await cp(join(RELEASES, version, 'files'), files, { recursive: true });
  const site = await startOn(database.url, files, clock);
  onTestFinished(() => site.close());
  await expectWholeMarket(site, market);
  if (work) await expectWholeWork(site, work);
  // Five were sent before the record was made, and three since.
  await eventually(async () => {
    const { items } = bodyOf(await site.client(market.keys.buyer).get('/deliveries'));
    expect(items).toMatchObject(Array(8).fill({ type: 'task.completed', status: 'delivered' }));
  });
});
