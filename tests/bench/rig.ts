import { execFileSync, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { testEnvironment } from '../support/core.ts';
import { bodyOf, clientsOf } from '../support/hub.ts';
import { endProcess, startHubProcess, startThrowawayPostgres, waitForOutput } from '../support/processes.ts';
import { startRedis } from '../support/redis.ts';
import { drive, paidMessage, type Sending, sendMessage, type Workload } from './load.ts';

export const CONNECTIONS = 32;
const WARM_UP_SECONDS = 20;

export interface RigOptions {
  redis?: boolean;
  /** How the agent echoes. */
  answers?: 'message' | 'task';
  acceptance?: Sending['acceptance'];
  /** Runs the API and the worker as two processes. */
  separate?: boolean;
  /** Another build of the hub. */
  command?: string;
  nodeArgs?: string[];
  settings?: Record<string, string>;
}

async function startEchoAgent(answers: string) {
  const file = fileURLToPath(new URL('echo-agent.ts', import.meta.url));
  // The SDK's store keeps every task.
  const child = spawn(process.execPath, ['--max-old-space-size=8192', '--import', 'tsx', file, answers]);
  const { match } = await waitForOutput(child, /listening at (\S+)/);
  return { url: match[1]!, pid: child.pid!, stop: () => endProcess(child, 'SIGKILL') };
}

export async function startRig(options: RigOptions) {
  const { redis: withRedis = false, answers = 'message', acceptance, separate, command, nodeArgs } = options;
  const [postgres, agent] = await Promise.all([startThrowawayPostgres(), startEchoAgent(answers)]);
  const redis = withRedis ? await startRedis() : undefined;
  // The rate limit is counted, but never reached.
  const env = testEnvironment(postgres.url, {
    REDIS_URL: redis?.url,
    HUB_RATE_LIMIT: '100000000',
    ...options.settings,
  });
  const hub = await startHubProcess({ role: separate ? 'api' : 'all', env, nodeArgs, command });
  const worker = separate
    ? await startHubProcess({ role: 'worker', env: { ...env, HUB_PUBLIC_URL: hub.url }, nodeArgs, command })
    : undefined;
  const clients = clientsOf(hub.url);
  const database = new pg.Client(postgres.url);
  await database.connect();

  async function newPair(number: number) {
    const [requester, owner] = await Promise.all([clients.newTenant({ credit: 1_000_000 }), clients.newTenant()]);
    const pricing = { model: 'per_task', rate: '0.01', currency: 'USD' };
    const listing = { card_url: agent.url, agent_name: `Echo ${number}`, pricing };
    const { agent_id } = bodyOf(await owner.post('/agents', listing));
    const path = `/agents/${agent_id}/a2a/jsonrpc`;
    return {
      requester,
      agentId: agent_id as string,
      call: (sending?: Sending) => paidMessage(path, requester.apiKey, { acceptance, ...sending }),
    };
  }
  const pairs: Awaited<ReturnType<typeof newPair>>[] = [];
  while (pairs.length < CONNECTIONS) pairs.push(await newPair(pairs.length));

  return {
    ...clients,
    hub,
    worker,
    agent,
    postgres,
    database,
    pairs,
    direct: { origin: agent.url, next: () => sendMessage('/a2a') } satisfies Workload,
    onePair: { origin: hub.url, next: () => pairs[0]!.call() } satisfies Workload,
    manyPairs: { origin: hub.url, next: (connection) => pairs[connection]!.call() } satisfies Workload,
    residentBytes: () => 1024 * Number(execFileSync('ps', ['-o', 'rss=', '-p', String(hub.pid)]).toString()),
    async requireBalancedBooks() {
      const audit = bodyOf(await clients.operator.get('/admin/audit'));
      if (!audit.ok) throw new Error(`The books do not balance: ${JSON.stringify(audit.problems)}`);
    },
    async stop() {
      await Promise.all([database.end(), hub.stop(), worker?.stop()]);
      await Promise.all([agent.stop(), redis?.stop(), postgres.remove()]);
    },
  };
}
export type Rig = Awaited<ReturnType<typeof startRig>>;

/** Runs `measure` on a warm hub process with a durable Postgres, 32 requesters and 32 listings of one echo agent. */
export async function withRig<Result>(options: RigOptions, measure: (rig: Rig) => Promise<Result>) {
  const rig = await startRig(options);
  try {
    await drive(rig.direct, CONNECTIONS, WARM_UP_SECONDS / 5);
    await drive(rig.manyPairs, CONNECTIONS, WARM_UP_SECONDS);
    return await measure(rig);
  } finally {
    await rig.stop();
  }
}

export function withRigs<Result>(first: RigOptions, second: RigOptions, measure: (a: Rig, b: Rig) => Promise<Result>) {
  return withRig(first, (a) => withRig(second, (b) => measure(a, b)));
}
