import { fork } from 'node:child_process';
import { once } from 'node:events';
import { echo, type Script, startAgent } from '../../support/agents.ts';
import { testEnvironment } from '../../support/core.ts';
import { createTestDatabase } from '../../support/database.ts';
import { bodyOf, clientsOf } from '../../support/hub.ts';
import type { Postgres } from '../../support/postgres.ts';
import { endProcess, type HubProcessOptions, startHubProcess, waitForOutput } from '../../support/processes.ts';
import type { Timings } from './quiet-process.ts';

const SMALL_HEAP = ['--max-old-space-size=512'];

async function openScene(postgres: Postgres, onEnd: (stop: () => unknown) => void) {
  process.env.TEST_DATABASE_URL = postgres.url;
  const database = await createTestDatabase();
  onEnd(database.drop);

  async function startHub({ role, env }: Partial<HubProcessOptions> = {}) {
    const started = await startHubProcess({ role, env: testEnvironment(database.url, env), nodeArgs: SMALL_HEAP });
    onEnd(started.kill);
    return started;
  }
  const hub = await startHub();
  const clients = clientsOf(hub.url);

  /** Lists an agent of a new tenant. */
  async function list(card: object) {
    const owner = await clients.newTenant();
    return { owner, agent_id: bodyOf(await owner.post('/agents', card)).agent_id as string };
  }

  return {
    ...clients,
    hub,
    databaseUrl: database.url,
    /** The tenant that makes the trouble. */
    noisy: await clients.newTenant({ credit: 100_000 }),
    onEnd,
    startPeer: (role: 'api' | 'worker') => startHub({ role, env: { HUB_PUBLIC_URL: hub.url } }),
    list,
    async seller(script: Script = echo, terms: Record<string, unknown> = {}) {
      const agent = await startAgent(script);
      onEnd(agent.close);
      return { agent, ...(await list(agent.card(terms))) };
    },
  };
}
export type Scene = Awaited<ReturnType<typeof openScene>>;

/** Runs `play` on a new hub process with a 512 MB heap and an empty database, so that no abuse meets another's leavings. */
export async function withScene<Result>(postgres: Postgres, play: (scene: Scene) => Promise<Result>) {
  const stops: (() => unknown)[] = [];
  try {
    return await play(await openScene(postgres, (stop) => stops.push(stop)));
  } finally {
    for (const stop of stops.toReversed()) await stop();
  }
}

/** Returns the function that times the quiet tenant for as long as some work lasts. */
export async function startQuietTenant({ hub, onEnd }: Scene) {
  const file = new URL('quiet-process.ts', import.meta.url);
  const child = fork(file, [hub.url], { execArgv: ['--import', 'tsx'], silent: true });
  onEnd(() => endProcess(child, 'SIGKILL'));
  await waitForOutput(child, /ready/);
  return async (work: () => Promise<unknown>): Promise<Timings> => {
    const reported = once(child, 'message');
    child.send('begin');
    await work().finally(() => child.send('end'));
    return (await reported)[0];
  };
}

/** What a tenant or a process does to the others. */
export interface Abuse {
  measure: string;
  /** The rate of the ordinary load that it is compared with. */
  perSecond: number;
  /** Sets the abuse up, and returns the part that is timed. That throws if the hub treats the abuser wrongly. */
  prepare(scene: Scene): Promise<() => Promise<unknown>>;
}
