import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { openSession } from '@a2a-hub/core/platform/database-session';
import { describe, expect, test } from 'vitest';
import { eventually } from '../support/hub.ts';
import { expectRefusal, expectSoundBooks, hire, walletOf } from '../support/money.ts';
import { taskBecomes } from '../support/tasks.ts';
import { ownPostgres, runHub } from './rig.ts';

describe.concurrent('a hub', () => {
  test('loses nothing when Postgres fails over to a synchronous standby under load', async (context) => {
    const postgres = await ownPostgres(context);
    await postgres.addStandby();
    const hub = await runHub(context, postgres.url);
    const [buyer, seller] = [await hub.newTenant({ credit: 1000 }), await hub.seller()];
    const tasks: { task_id: string }[] = [];
    const statuses = new Set<number>();
    let enough = 2000;
    async function keepSending() {
      while (tasks.length < enough) {
        const terms = { agent_id: seller.id, input: 'hello', acceptance: 'instant' };
        for (const key = randomUUID(); ; await sleep(50)) {
          const { status, body } = await buyer.post('/tasks/send', terms, { 'idempotency-key': key });
          statuses.add(status);
          if (status === 503) continue;
          tasks.push(body);
          break;
        }
      }
    }
    const senders = Promise.all(Array.from({ length: 8 }, keepSending));
    await eventually(() => tasks.length >= 50);
    await postgres.failOver();
    enough = tasks.length + 50;
    await senders;

    expect([...statuses].toSorted((a, b) => a - b)).toEqual([201, 503]);
    for (const task of tasks)
      await taskBecomes(buyer, task, { status: 'completed', settlement: { status: 'settled' } });
    expect(await postgres.query('SELECT count(*)::int FROM tasks')).toEqual([{ count: tasks.length }]);
    expect(Math.round(Number((await walletOf(buyer)).available) * 10)).toBe(10_000 - tasks.length);
    await expectSoundBooks(hub);
  });

  test('acknowledges nothing, and is not ready, while the synchronous standby is missing', async (context) => {
    const postgres = await ownPostgres(context);
    const standby = await postgres.addStandby();
    const hub = await runHub(context, postgres.url);
    const [buyer, seller] = [await hub.newTenant({ credit: 1 }), await hub.seller()];
    const terms = { agent_id: seller.id, input: 'hello', acceptance: 'instant' };
    const send = () => buyer.post('/tasks/send', terms, { 'idempotency-key': 'once' });
    await standby.stop();
    expectRefusal(await send(), 503, 'database_unavailable');
    expect((await hub.readiness()).body.detail).toMatch(/waiting for its standby/);
    await standby.start();
    await hub.becomesReady();
    await taskBecomes(buyer, (await send()).body, { status: 'completed' });
    expect(await walletOf(buyer)).toMatchObject({ available: '0.90' });
  });

  test('follows a database whose new sessions turn read-only and back', async (context) => {
    const postgres = await ownPostgres(context);
    const hub = await runHub(context, postgres.url);
    const [buyer, seller] = [await hub.newTenant({ credit: 1 }), await hub.seller()];
    await postgres.query(`ALTER DATABASE postgres SET default_transaction_read_only = on`);
    await postgres.query(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'a2a-hub'`);
    await eventually(async () => expect((await hire(buyer, seller.id)).body.detail).toMatch(/read-only/));
    expect((await buyer.get('/wallets')).status).toBe(200);
    await expect(runHub(context, postgres.url)).rejects.toThrow('Point DATABASE_URL at the primary');
    await postgres.query('BEGIN READ WRITE; ALTER DATABASE postgres RESET default_transaction_read_only; COMMIT');
    await hub.becomesReady();
    expect((await hire(buyer, seller.id)).body.status).toBe('completed');
  });

  test.for([
    ['between the statements of a transaction', 'SELECT 1'],
    ['while it reads rows', `SELECT repeat('x', 1000000) FROM generate_series(1, 20)`],
  ] as const)('gets the locks of a peer that froze %s', async ([, statement], context) => {
    const postgres = await ownPostgres(context);
    const hub = await runHub(context, postgres.url);
    const [buyer, seller] = [await hub.newTenant({ credit: 1 }), await hub.seller()];
    // A session that is set up as a hub's, and stops reading as a frozen process does.
    const peer = await openSession(postgres.url);
    context.onTestFinished(() => peer.cut('the test has ended'));
    await peer.query('BEGIN; SELECT FROM wallets FOR UPDATE');
    peer.connection.stream.pause();
    peer.query(statement).catch(() => {});
    await eventually(async () => expect((await hire(buyer, seller.id)).body.status).toBe('completed'));
  });
});
