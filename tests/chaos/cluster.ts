import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { testEnvironment } from '../support/core.ts';
import { createTestDatabase } from '../support/database.ts';
import { startPostgres } from '../support/postgres.ts';
import { freePort, type HubProcess, startHubProcess } from '../support/processes.ts';
import { startRedis } from '../support/redis.ts';

export const APIS = ['api 1', 'api 2'] as const;
export const WORKERS = ['worker 1', 'worker 2'] as const;
export const MEMBERS = [...APIS, ...WORKERS];
export type Member = (typeof MEMBERS)[number];

/** Two API and two worker processes, on a Postgres and a Redis of their own. `onEnd` is given what stops each part. */
export async function startCluster(settings: Record<string, string>, onEnd: (stop: () => unknown) => void) {
  const postgres = await startPostgres({ settings: { shared_buffers: '256MB', random_page_cost: '1.1' } });
  onEnd(() => postgres.remove());
  const redis = await startRedis();
  onEnd(() => redis.stop());
  process.env.TEST_DATABASE_URL = postgres.url;
  const { url: databaseUrl } = await createTestDatabase();
  const ports = { 'api 1': await freePort(), 'api 2': await freePort() };
  const urls = APIS.map((api) => `http://127.0.0.1:${ports[api]}`);
  const filesFolder = await mkdtemp(join(tmpdir(), 'a2a-hub-chaos-'));
  onEnd(() => rm(filesFolder, { recursive: true }));
  const env = testEnvironment(databaseUrl, {
    REDIS_URL: redis.url,
    HUB_FILES_URL: pathToFileURL(filesFolder).href,
    HUB_PUBLIC_URL: urls[0],
    ...settings,
  });

  const running = new Map<Member, HubProcess>();
  const everStarted: HubProcess[] = [];
  /** The last words of each process that ended without being killed. */
  const deaths: string[] = [];

  async function start(member: Member) {
    const port = (ports as Record<string, number | undefined>)[member];
    const started = await startHubProcess({ role: port ? 'api' : 'worker', env: { ...env, PORT: port?.toString() } });
    running.set(member, started);
    everStarted.push(started);
    started.child.once('exit', () => {
      if (running.get(member) === started) deaths.push(`${member}: ${started.output().slice(-1500)}`);
    });
  }
  async function kill(member: Member) {
    const victim = running.get(member);
    running.delete(member);
    await victim?.kill();
  }
  const signal = (member: Member, name: 'SIGSTOP' | 'SIGCONT') => void running.get(member)?.child.kill(name);
  /** As a deployment does: asks the process to stop, waits for it, and starts another. */
  async function replace(member: Member) {
    const leaving = running.get(member)!;
    running.delete(member);
    const code = await leaving.stop();
    if (code !== 0) deaths.push(`${member} left with code ${code}: ${leaving.output().slice(-1500)}`);
    await start(member);
  }

  onEnd(() => Promise.all([...running.keys()].map(kill)));
  await Promise.all(MEMBERS.map(start));
  const logs = () => everStarted.map((each) => each.output()).join('');
  return { urls, databaseUrl, filesFolder, postgres, redis, start, kill, signal, replace, deaths, logs };
}
export type Cluster = Awaited<ReturnType<typeof startCluster>>;
