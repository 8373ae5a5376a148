import { setTimeout as sleep } from 'node:timers/promises';
import { newOrder, place, seeThrough } from './buyers.ts';
import { APIS, type Cluster, type Member, WORKERS } from './cluster.ts';
import type { Market } from './market.ts';
import { type Random, seeded } from './random.ts';

type Fault = (cluster: Cluster, random: Random, market: Market) => Promise<unknown>;

const PROBE_PATIENCE_MS = 30_000;

async function bounce(cluster: Cluster, random: Random, members: readonly Member[]) {
  await Promise.all(members.map((member) => cluster.kill(member)));
  await sleep(random.between(0, 1000));
  await Promise.all(members.map((member) => cluster.start(member)));
}

async function cameTrue(condition: () => boolean) {
  const end = performance.now() + PROBE_PATIENCE_MS;
  while (!condition() && performance.now() < end) await sleep(20);
  return condition();
}

/** Kills every process while an agent holds a call open, and times how long after the restart it is called again. */
const killEverything: Fault = async (cluster, random, market) => {
  const name = `probe-${market.records.faults.length}`;
  const probe = newOrder(market, { name, buyer: market.buyers[0]!, agent: 'steady', act: 'probe' });
  market.client.spawn(() => place(market, probe).then(() => seeThrough(market, probe)));
  const called = await cameTrue(() => probe.callsAt.length > 0);
  await bounce(cluster, random, [...APIS, ...WORKERS]);
  const restartedAt = performance.now();
  const resumed = called && (await cameTrue(() => probe.callsAt.length > 1));
  market.records.resumeSeconds.push(resumed ? Math.max(0, probe.callsAt[1]! - restartedAt) / 1000 : Infinity);
};

/** Kills the workers once Stripe has a transfer's request, so that it pays and nobody hears the answer. */
const killDuringPayout: Fault = async (cluster, random, { stripe, records }) => {
  const usual = stripe.intercept;
  let bouncing: Promise<void> | undefined;
  stripe.intercept = ({ httpMethod, path }) => {
    if (httpMethod !== 'POST' || path !== '/v1/transfers') return undefined;
    stripe.intercept = usual;
    bouncing = bounce(cluster, random, WORKERS);
    return 'lose';
  };
  if (!(await cameTrue(() => bouncing !== undefined))) records.surprises.push('no payout reached Stripe');
  stripe.intercept = usual;
  await bouncing;
};

const FAULTS: Record<string, Fault> = {
  'SIGKILL an API': (cluster, random) => bounce(cluster, random, [random.pick(APIS)]),
  'SIGKILL a worker': (cluster, random) => bounce(cluster, random, [random.pick(WORKERS)]),
  'SIGKILL the workers during a payout': killDuringPayout,
  'SIGKILL all four': killEverything,
  async 'restart Postgres'({ postgres }, random) {
    await postgres.stop();
    await sleep(random.between(0, 1500));
    await postgres.start();
  },
  async 'crash Postgres'({ postgres }, _random, { client, buyers }) {
    postgres.crash();
    await sleep(500);
    await client.ok(buyers[0]!.apiKey, '/wallets');
  },
  'flush Redis': ({ redis }) => redis.flush(),
  async 'stop Redis'({ redis }, random) {
    await redis.stop();
    await sleep(random.between(1000, 3000));
    await redis.start();
  },
};

export const FAULT_KINDS = Object.keys(FAULTS).length;

/** Strikes with every kind of fault in a seeded order, round after round. Each is mended before the next. */
export async function strike(cluster: Cluster, market: Market, done: () => boolean, say: (line: string) => void) {
  const random = seeded(market.seed, 'faults');
  for (let round: string[] = []; !done();) {
    if (round.length === 0) round = random.shuffled(Object.keys(FAULTS));
    await sleep(random.between(500, 2500));
    const name = round.pop()!;
    say(name);
    await FAULTS[name]!(cluster, random, market);
    market.records.faults.push(name);
  }
}
