import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sell } from '@a2a-hub/sdk/selling/sell';
import { describe, expect, test, type TestContext } from 'vitest';
import { hang } from '../support/agents.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { expectRefusal, expectSoundBooks, walletOf } from '../support/money.ts';
import { mountSmallDisk, type Postgres } from '../support/postgres.ts';
import { startStockAgent } from '../support/stock-agents.ts';
import { perTask, send, taskBecomes } from '../support/tasks.ts';
import { ownPostgres, runHub, type RunHub } from './rig.ts';

const DEADLINE_MS = 20_000;
/** Longer than a worker's lease. */
const OUTAGE_MS = 10_000;
/** Too large for the room that is left in a table's pages. */
const OUTPUT = randomBytes(60_000).toString('base64');

/** One agent of each kind. Each counts its calls, and delivers once `finishing` settles. */
async function listAgents({ onTestFinished }: TestContext, hub: RunHub, finishing: Promise<unknown>) {
  const calls: Record<string, number> = {};
  async function work(kind: string) {
    calls[kind] = (calls[kind] ?? 0) + 1;
    await finishing;
    return OUTPUT;
  }
  const owner = await hub.newTenant();
  async function stock(kind: string, streaming: boolean) {
    const agent = await startStockAgent({
      streaming,
      async behaviour(turn) {
        turn.status('working');
        for (const [index, piece] of (await work(kind)).match(/.{1,20000}/g)!.entries()) {
          turn.artifact(piece, { append: index > 0 });
          await sleep(20);
        }
        turn.status('completed');
      },
    });
    onTestFinished(() => agent.close());
    return bodyOf(await owner.post('/agents', { card_url: agent.url, ...perTask('0.10') })).agent_id;
  }
  const inCall = await hub.seller(async (call) => {
    await call.callBack('progress', { message: 'Begun.' });
    return { status: 'completed', output: await work('in the call') };
  });
  const callingBack = await hub.seller((call) => {
    void work('by callback').then(async (output) => {
      while ((await call.callBack('complete', { output })).status === 503) await sleep(2000);
    });
    return { status: 'working' };
  });
  const card = { agent_name: 'puller', description: 'Pulls.', skills: ['echo'], ...perTask('0.10') };
  const puller = await sell(card as never, () => work('pull'), { hub: hub.sdk(owner.apiKey), onError() {} });
  onTestFinished(() => puller.close(0));
  const ids = [inCall.id, callingBack.id, puller.agent.agent_id];
  return { calls, ids: [...ids, await stock('A2A, streaming', true), await stock('A2A, polled', false)] };
}

interface Outage {
  begin(): unknown;
  end(): unknown;
  told: RegExp;
}

async function expectTradeThrough(context: TestContext, postgres: Postgres, { begin, end, told }: Outage) {
  const hub = await runHub(context, postgres.url);
  await runHub(context, postgres.url, { role: 'worker', env: { HUB_PUBLIC_URL: hub.url } });
  let finish!: (value?: unknown) => void;
  const { calls, ids } = await listAgents(context, hub, new Promise((resolve) => (finish = resolve)));
  const [buyer, idler] = [await hub.newTenant({ credit: 1 }), await hub.seller(hang)];
  const deadline = new Date(Date.now() + DEADLINE_MS);
  const terms = { type: undefined, deadline, acceptance: 'instant' };
  const [undone, ...tasks] = await Promise.all([idler.id, ...ids].map((id) => send(buyer, { agent_id: id, ...terms })));
  await eventually(() => Object.keys(calls).length === ids.length);

  await begin();
  expect(Date.now(), 'the outage must begin before the deadline').toBeLessThan(deadline.getTime());
  const endsAt = Math.max(deadline.getTime() + 2000, Date.now() + OUTAGE_MS);
  finish();
  const refused = await buyer.post('/tasks/send', { agent_id: idler.id, input: OUTPUT });
  expectRefusal(refused, 503, 'database_unavailable');
  expect(refused.headers.get('retry-after')).toBe('2');
  await eventually(async () => expect((await hub.readiness()).body.detail).toMatch(told));
  await sleep(endsAt - Date.now());
  expectRefusal(await hub.readiness(), 503, 'database_unavailable');
  await end();

  await hub.becomesReady();
  for (const task of tasks) {
    const ended = await taskBecomes(buyer, task, { completed_at: expect.any(String) });
    expect(ended).toMatchObject({
      status: 'completed',
      error: null,
      settlement: { status: 'settled' },
      attempts: [{}],
    });
    expect(ended.artifacts[0].parts.map(({ text }: { text: string }) => text).join('') === OUTPUT).toBe(true);
  }
  expect(Object.values(calls)).toEqual(ids.map(() => 1));
  await taskBecomes(buyer, undone, { error: { code: 'deadline_exceeded' }, settlement: { status: 'refunded' } });
  expect(await walletOf(buyer)).toMatchObject({ available: '0.50', held: '0.00' });
  await expectSoundBooks(hub);
  expect(hub.output()).not.toContain('a request failed');
}

describe.concurrent('work that is delivered in time is paid, and done once', () => {
  test('while Postgres is stopped', async (context) => {
    const postgres = await ownPostgres(context);
    await expectTradeThrough(context, postgres, { begin: postgres.stop, end: postgres.start, told: /cannot reach/ });
  });

  test('while Postgres is frozen', async (context) => {
    const postgres = await ownPostgres(context);
    await expectTradeThrough(context, postgres, {
      begin: postgres.freeze,
      end: postgres.thaw,
      told: /does not answer/,
    });
  });

  test('while Postgres is read-only', async (context) => {
    const postgres = await ownPostgres(context);
    const setReadOnly = (value: string) => postgres.configure('default_transaction_read_only', value);
    const begin = () => setReadOnly('on').then(() => sleep(200));
    await expectTradeThrough(context, postgres, { begin, end: () => setReadOnly('off'), told: /read-only/ });
  });

  test('while its disk is full', async (context) => {
    const disk = mountSmallDisk();
    context.onTestFinished(disk.remove);
    const postgres = await ownPostgres(context, { disk: disk.path });
    await expectTradeThrough(context, postgres, { begin: () => disk.fill(), end: disk.free, told: /no room/ });
  });
});
