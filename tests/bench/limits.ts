import { execFileSync } from 'node:child_process';
import { type ClientRequest, get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '@a2a-hub/contracts/limits';
import pg from 'pg';
import { startAgent, type TestAgent, working } from '../support/agents.ts';
import { testEnvironment } from '../support/core.ts';
import { bodyOf, clientsOf, type TestResponse } from '../support/hub.ts';
import { listAt } from '../support/money.ts';
import { type Clients, type PastLimit, pastLimits, SMALL_HEAP, summaryOf } from '../support/past-limits.ts';
import { type HubProcess, startHubProcess, startThrowawayPostgres } from '../support/processes.ts';
import { atMost, type Finding } from './findings.ts';

const RATE_LIMIT = 6000;
/** As many one-digit items as the largest body holds. */
const LIST_ITEMS = LIMITS.bodyBytes / 2 - 1000;
const FLOOD = { waves: 6, requests: 60 };
/** Memory counts as flat while the later waves peak within this factor of the earlier ones. */
const FLAT = 1.5;

/** The limits that take thousands of requests to reach. */
async function pastAllowances(hub: Clients, agent: TestAgent): Promise<PastLimit[]> {
  const tenant = await hub.newTenant();
  const agent_id = await listAt(tenant, agent, '0');
  const { task_id } = bodyOf(await tenant.post('/tasks/send', { agent_id, input: 'a' }));
  const path = `/tasks/${task_id}/events`;
  const streams: ClientRequest[] = [];
  const openStream = () =>
    new Promise((resolve, reject) => {
      streams.push(
        get(`${hub.url}/a2a/v1${path}`, { headers: tenant.headers }, (response) => resolve(response.resume())).on(
          'error',
          reject,
        ),
      );
    });
  async function fillStreams() {
    while (streams.length < LIMITS.openStreamsPerTenant) await Promise.all(Array.from({ length: 100 }, openStream));
    return () => tenant.get(path).finally(() => streams.forEach((stream) => stream.destroy()));
  }
  async function fillRate() {
    const batch = Array(20).fill({ jsonrpc: '2.0', method: 'none' });
    while ((await tenant.post('/rpc', batch)).status !== 429);
    return () => tenant.get('/me');
  }
  return [
    ["A tenant's 5,001st open stream", /^429 .*streams/, fillStreams],
    ["A tenant's 6,001st request in a minute", /^429 /, fillRate],
  ];
}

function residentMb({ pid }: HubProcess): number {
  return Math.round(Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024);
}

/** Waves of the largest requests at once, half as one text and half as the most values, which cost the most to parse. */
async function flood(hub: Clients, server: HubProcess): Promise<Finding> {
  const [flooder, bystander] = [await hub.newTenant(), await hub.newTenant()];
  const inputs = ['a'.repeat(LIMITS.bodyBytes - 1000), Array(Math.floor(LIST_ITEMS / 1.5)).fill({})];
  const bodies = inputs.map((input) => Buffer.from(JSON.stringify({ agent_id: 'agt_none', input })));
  const answers: TestResponse[] = [];
  const peaks: number[] = [];
  let bystanderServed = true;
  for (let wave = 0; wave < FLOOD.waves; wave++) {
    let peak = 0;
    const sampling = setInterval(() => (peak = Math.max(peak, residentMb(server))), 100);
    const sent = Array.from({ length: FLOOD.requests }, (_unused, index) =>
      flooder.post('/tasks/send', bodies[index % 2]),
    );
    const beside = sleep(200).then(() => bystander.get('/me'));
    answers.push(...(await Promise.all(sent).finally(() => clearInterval(sampling))));
    bystanderServed &&= (await beside).status === 200;
    peaks.push(Math.max(peak, residentMb(server)));
  }
  const shed = answers.filter(({ status, headers }) => status === 503 && headers.has('retry-after')).length;
  const served = answers.filter(({ status }) => status === 404).length;
  const half = FLOOD.waves / 2;
  const growth = atMost(FLAT, Math.max(...peaks.slice(half)) / Math.max(...peaks.slice(0, half)));
  return {
    measure: `Peak memory late in a flood of ${FLOOD.waves} × ${FLOOD.requests} bodies of 8 MiB, to the peak early in it`,
    figures: `${peaks.join(', ')} MB; ${served} read and ${shed} shed; another tenant was ${bystanderServed ? '' : 'not '}served`,
    ...growth,
    met: growth.met && bystanderServed && shed > 0 && served > 0 && shed + served === answers.length,
  };
}

/** Times the refusal of input past each limit, and floods the hub, as a real process with a 512 MB heap. */
export async function* benchLimits(): AsyncIterable<Finding> {
  const [postgres, agent] = await Promise.all([startThrowawayPostgres(), startAgent(working)]);
  const pool = new pg.Pool({ connectionString: postgres.url });
  let server: HubProcess | undefined;
  try {
    const env = testEnvironment(postgres.url, { HUB_RATE_LIMIT: String(RATE_LIMIT) });
    server = await startHubProcess({ env, nodeArgs: [SMALL_HEAP] });
    const hub = { ...clientsOf(server.url), url: server.url };
    const cases = [
      ...(await pastLimits(hub, agent, (text) => pool.query(text), LIST_ITEMS)),
      ...(await pastAllowances(hub, agent)),
    ];
    for (const [name, refusal, prepare] of cases) {
      const call = await prepare();
      const started = performance.now();
      const answer = await call().catch((cause: unknown) => {
        throw new Error(`No answer to: ${name}\n${server!.output().slice(-2000)}`, { cause });
      });
      const ms = Math.round(performance.now() - started);
      const refused = refusal.test(summaryOf(answer));
      const time = atMost(1, ms / 1000, ' s');
      const figures = refused ? `refused with ${answer.status}` : `wrongly ${summaryOf(answer).slice(0, 200)}`;
      yield { measure: name, figures, ...time, met: refused && time.met };
      // After a costly schema the hub rests from checking schemas, which is not the next case's time.
      if (/\d ms/.test(refusal.source)) await sleep(3 * ms);
    }
    yield await flood(hub, server);
  } finally {
    await server?.kill();
    await Promise.all([pool.end(), agent.close()]);
    await postgres.remove();
  }
}
