import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { startAgent, startListener } from '../support/agents.ts';
import { bodyOf, clientsOf, eventually } from '../support/hub.ts';
import { endProcess, type HubProcess, startHubProcess } from '../support/processes.ts';

const scratch = await mkdtemp('/tmp/a2a-hub-test-');
await chmod(scratch, 0o755);
const dataDir = join(scratch, 'data');
const cluster = join(dataDir, 'postgres/cluster');
const env = { HUB_DATA_DIR: dataDir, HUB_CHECK_SECONDS: '0' };
const agent = await startAgent();
let hub: HubProcess;
afterAll(async () => {
  await hub?.stop();
  await agent.close();
  await rm(scratch, { recursive: true });
});

const processesOnFolder = () =>
  execFileSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(dataDir));

describe('a2a-hub serve on its private Postgres', () => {
  let operatorKey: string;
  let tenantKey: string;
  let taskId: string;

  test('names a port that is taken, and stops what it had started', async () => {
    const other = await startListener();
    const start = startHubProcess({ env: { ...env, PORT: new URL(other.url).port } });
    await expect(start).rejects.toThrow(/code 1:\nCannot listen on 127.0.0.1:\d+: it is in use/);
    await other.close();
    expect(processesOnFolder()).toEqual([]);
  });

  test('shows the operator key, a sign-in link that works once, and a curl command that works', async () => {
    hub = await startHubProcess({ env });
    const curl = await eventually(() => /curl [^]*My team"\}'/.exec(hub.output()));
    operatorKey = /Operator key +(\w{64})/.exec(hub.output())![1]!;
    expect(JSON.parse(execFileSync('sh', ['-c', curl[0]], { stdio: 'pipe' }).toString()).name).toBe('My team');

    const link = /http\S+token=\S+/.exec(hub.output())![0];
    const visit = async () => (await fetch(link, { redirect: 'manual' })).headers.getSetCookie().length;
    expect([await visit(), await visit()]).toEqual([1, 0]);
  });

  test('refuses a second hub on the same folder', async () => {
    await expect(startHubProcess({ env })).rejects.toThrow(`Another hub is using ${dataDir}`);
    expect((await fetch(`${hub.url}/readyz`)).status).toBe(200);
  });

  test('finishes the call in flight at Ctrl-C, and leaves no process', async () => {
    const tenant = await clientsOf(hub.url, operatorKey).newTenant({ credit: 1 });
    tenantKey = tenant.apiKey;
    const { agent_id } = bodyOf(await tenant.post('/agents', agent.card()));
    agent.script = async () => {
      await eventually(() => hub.output().includes('Finishing the work in flight'));
      return { status: 'completed', output: 'just in time' };
    };
    taskId = bodyOf(await tenant.post('/tasks/send', { agent_id, input: 'hi', acceptance: 'instant' })).task_id;
    await agent.callFor(taskId);
    expect(processesOnFolder()).not.toEqual([]);
    expect(await endProcess(hub.child, 'SIGINT')).toBe(0);
    expect(processesOnFolder()).toEqual([]);
  });

  test('starts again with its data and settings from .env, and does not show the key again', async () => {
    await writeFile(join(scratch, '.env'), `\uFEFFHUB_DATA_DIR = "${dataDir}"\r\nHUB_CHECK_SECONDS=0 # off\r\n`);
    hub = await startHubProcess({ env: {}, cwd: scratch });
    const task = bodyOf(await clientsOf(hub.url).client(tenantKey).get(`/tasks/${taskId}`));
    expect(task).toMatchObject({ status: 'completed', output: 'just in time', settlement: { status: 'settled' } });
    expect(agent.calls).toHaveLength(1);
    expect(hub.output()).not.toContain(operatorKey);
    expect((await readFile(join(dataDir, 'operator-key'), 'utf8')).trim()).toBe(operatorKey);
  });

  test('takes its Postgres with it when it is killed, and starts again afterwards', async () => {
    await hub.kill();
    await eventually(() => processesOnFolder().length === 0);
    expect(existsSync(join(cluster, 'postmaster.pid'))).toBe(false);
    expect(existsSync(join(dataDir, 'postgres/hub.lock'))).toBe(true);
    hub = await startHubProcess({ env });
    expect(bodyOf(await clientsOf(hub.url, operatorKey).operator.get('/admin/audit')).ok).toBe(true);
  });
});

test('names every wrong setting at once, before it creates anything', async () => {
  const folder = join(scratch, 'never-made');
  const start = startHubProcess({
    env: { HUB_DATA_DIR: folder, HUB_FEE_BPS: '2.5%', HUB_SECRET: 'short', HUB_PUBLIC_URL: 'https://example.com/hub' },
  });
  await expect(start).rejects.toThrow(
    /code 1:\nSome settings are wrong.\nHUB_PUBLIC_URL: Leave out the path.*\nHUB_SECRET: Use 32.*\nHUB_FEE_BPS: /,
  );
  expect(existsSync(folder)).toBe(false);
});
