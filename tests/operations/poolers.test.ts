import { spawn } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test, type TestContext } from 'vitest';
import { openTerminal } from '../support/cli.ts';
import { testEnvironment } from '../support/core.ts';
import { AS_SERVER, type Postgres, serverFolder } from '../support/postgres.ts';
import { endProcess, freePort, waitForOutput } from '../support/processes.ts';
import { expectTrade, ownPostgres, runHub } from './rig.ts';

/** Returns the URL of a PgBouncer that has its defaults but for `settings`. */
async function startPgBouncer({ onTestFinished }: TestContext, postgres: Postgres, ...settings: string[]) {
  const [folder, port] = [serverFolder(), await freePort()];
  const [config, users] = [join(folder, 'pgbouncer.ini'), join(folder, 'users')];
  const listening = ['listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir ='];
  const lines = ['[databases]', `* = host=127.0.0.1 port=${postgres.port}`, '[pgbouncer]', ...listening];
  await writeFile(users, '"hub" "p@ss word"\n');
  await writeFile(config, [...lines, 'auth_type = scram-sha-256', `auth_file = ${users}`, ...settings, ''].join('\n'));
  const child = spawn('pgbouncer', [config], { ...AS_SERVER, env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  onTestFinished(() => endProcess(child, 'SIGKILL').then(() => rm(folder, { recursive: true })));
  await waitForOutput(child, /process up/);
  return `postgres://hub:p%40ss%20word@127.0.0.1:${port}/postgres`;
}

describe.concurrent('PgBouncer', () => {
  test('in session mode serves the hub, with options in the URL, and its backup', async (context) => {
    const postgres = await ownPostgres(context, { settings: { timezone: 'Asia/Shanghai' } });
    const url = `${await startPgBouncer(context, postgres)}?options=-c%20work_mem%3D8MB`;
    const hub = await runHub(context, url);
    await expectTrade(hub);
    const [{ skew }] = await postgres.query(
      'SELECT abs(extract(epoch FROM now() - min(created_at))) AS skew FROM tenants',
    );
    expect(Number(skew)).toBeLessThan(600);

    const terminal = await openTerminal(testEnvironment(url));
    context.onTestFinished(() => terminal.close());
    expect(await terminal.run(['backup', 'hub.dump'])).toMatchObject({ code: 0 });
    await postgres.query('CREATE DATABASE restored');
    const env = { DATABASE_URL: url.replace('/postgres?', '/restored?') };
    expect((await terminal.run(['restore', 'hub.dump'], { env })).stdout).toContain('Tasks: 1. The books balance.');

    await postgres.stop();
    expect((await hub.readiness()).status).toBe(503);
    await postgres.start();
    await hub.becomesReady();
  });

  test.for([
    ['pool_mode = transaction'],
    ['pool_mode = transaction', 'server_round_robin = 1', 'min_pool_size = 2'],
    ['pool_mode = statement'],
  ])('with %s is refused at the start, with the reason', async (settings, context) => {
    const postgres = await ownPostgres(context);
    const url = await startPgBouncer(context, postgres, ...settings);
    await expect(runHub(context, url)).rejects.toThrow(/code 1:\n.*Use pool_mode = session/);
    expect(await postgres.query(`SELECT FROM pg_tables WHERE schemaname = 'public'`)).toEqual([]);
  });
});
