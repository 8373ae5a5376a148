import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { startHub } from '../../apps/cli/src/server/serve.ts';
import { migrate, readMigrations } from '@a2a-hub/core/platform/migrate';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { movableClock, testEnvironment } from '../support/core.ts';
import { createTestDatabase, MIGRATIONS_FOLDER } from '../support/database.ts';
import { bodyOf, clientsOf, eventually, startInstance } from '../support/hub.ts';
import { expectRefusal, hire, walletOf } from '../support/money.ts';
import { queryOn } from '../support/postgres.ts';
import { useMarket } from '../support/tasks.ts';

const market = useMarket();

test("a wallet that stays locked holds up its own tenant's work, and nobody else's", async () => {
  const [stuck, other, seller] = await Promise.all([market.buyer(), market.buyer(), market.seller()]);
  const holder = new pg.Client(market.hub.databaseUrl);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('BEGIN');
  await holder.query('SELECT FROM wallets WHERE tenant_id = $1 FOR UPDATE', [stuck.tenantId]);

  let answered = 0;
  const credit = () => market.hub.operator.post(`/tenants/${stuck.tenantId}/credits`, { amount: 1, currency: 'USD' });
  const requests = Array.from({ length: 12 }, () => [hire(stuck, seller.id), credit()]).flat();
  for (const request of requests) void request.then(() => answered++);
  const waiters = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
  await eventually(async () => (await queryOn(market.hub.databaseUrl, waiters)).length >= 3);
  expect(bodyOf(await hire(other, seller.id)).status).toBe('completed');
  expect(answered).toBe(0);

  await holder.query('COMMIT');
  (await Promise.all(requests)).forEach(bodyOf);
  expect(await walletOf(stuck)).toMatchObject({ available: '20.80' });
});

test("options in the URL are added to the hub's own, on a database in another time zone", async () => {
  const url = new URL(market.hub.databaseUrl);
  await queryOn(url.href, `ALTER DATABASE ${url.pathname.slice(1)} SET timezone = 'Asia/Shanghai'`);
  url.searchParams.set('options', '-c work_mem=7MB -c timezone=Asia/Tokyo -c datestyle=German');
  const { hub, newTenant, operator } = await market.hub.startAnother({ DATABASE_URL: url.href });
  const { tenantId } = await newTenant();
  const { rows } = await hub.pool.query(
    `SELECT current_setting('work_mem') AS work_mem, created_at FROM tenants WHERE id = $1`,
    [tenantId],
  );
  expect(rows[0].work_mem).toBe('7MB');
  expect(Math.abs(rows[0].created_at - Date.now())).toBeLessThan(600_000);
  expect(JSON.stringify(bodyOf(await operator.get('/admin/queues')))).toContain('"lane":"tasks"');
});

test('a database that a newer release has migrated is refused', async () => {
  const database = await createTestDatabase();
  onTestFinished(database.drop);
  await migrate(database.url, [...(await readMigrations(MIGRATIONS_FOLDER)), { name: '9999_future', sql: 'SELECT' }]);
  await expect(startHub({ env: testEnvironment(database.url, { PORT: '0' }) })).rejects.toThrow(
    /newer than this hub: it has run 9999_future.*Start the newer release/,
  );
});

test("a tenant's burst of requests waits for its own turn, and not in the pool that all share", async () => {
  const [hasty, other] = await Promise.all([market.buyer(), market.buyer()]);
  const holder = new pg.Client(market.hub.databaseUrl);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('BEGIN; LOCK TABLE webhooks');
  const { pool } = market.hub.hub;
  const reads = Promise.all(Array.from({ length: 1200 }, () => hasty.get('/webhooks')));
  await eventually(() => pool.waitingCount > 0);
  await sleep(2000);
  expect(pool.waitingCount).toBeLessThan(500);
  const read = other.get('/wallets');
  await holder.query('COMMIT');
  bodyOf(await read);
  (await reads).forEach(bodyOf);
});

/** A hub that reaches a new database through connections which `join` ties together. */
async function startRelayedHub(join: (client: Socket, server: Socket) => void) {
  const database = await createTestDatabase();
  const { host, port } = new pg.Client(database.url);
  const relay = createServer((client) => {
    const server = connect(host.startsWith('/') ? { path: `${host}/.s.PGSQL.${port}` } : { host, port });
    client.on('error', () => {}).on('close', () => server.destroy());
    server.on('error', () => {}).on('close', () => client.destroy());
    join(client, server);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const url = Object.assign(new URL(database.url), { search: '' });
  url.host = `127.0.0.1:${(relay.address() as AddressInfo).port}`;
  const site = await startInstance(testEnvironment(url.href, { PORT: '0' }), movableClock(), { worker: false });
  onTestFinished(async () => {
    await site.close();
    relay.close();
    await database.drop();
  });
  return site;
}

test('a connection that is reset under any kind of statement gives 503', async () => {
  let fatalText: string | undefined;
  const site = await startRelayedHub((client, server) => {
    server.pipe(client);
    client.on('data', (bytes) =>
      fatalText && bytes.includes(fatalText) ? client.resetAndDestroy() : server.write(bytes),
    );
  });
  const tenant = await clientsOf(site.url).newTenant();
  const [raw, ofModel, inTransaction] = [
    ['FROM period_settlements', () => tenant.get('/settlements')],
    ['"webhooks"', () => tenant.get('/webhooks')],
    ['COMMIT', () => tenant.post('/projects', { name: 'Cut off', budget: 1 })],
  ] as const;
  for (const [text, call] of [raw, ofModel, inTransaction]) {
    fatalText = text;
    expectRefusal(await call(), 503, 'database_unavailable');
  }
  fatalText = undefined;
  bodyOf(await tenant.get('/settlements'));
});

test('an answer that left Postgres before it froze does not make the hub ready', async () => {
  let held: (() => void)[] | undefined;
  const site = await startRelayedHub((client, server) => {
    client.pipe(server).on('data', (bytes) => (held ? held.push(() => client.write(bytes)) : client.write(bytes)));
  });
  onTestFinished(() => (held = undefined));
  const readiness = async () => (await fetch(`${site.url}/readyz`)).status;
  expect(await readiness()).toBe(200);

  const onItsWay: typeof held = (held = []);
  await eventually(() => onItsWay.length > 0);
  const asked = readiness();
  await sleep(200);
  held = [];
  for (const deliver of onItsWay) deliver();
  expect(await asked).toBe(503);
  held = undefined;
  await eventually(async () => (await readiness()) === 200);
});
