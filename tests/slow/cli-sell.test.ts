import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { officialClient } from '../support/a2a-clients.ts';
import { startAgent } from '../support/agents.ts';
import { openTerminal, type Terminal } from '../support/cli.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { becomes, expectSoundBooks, walletOf } from '../support/money.ts';
import { endProcess } from '../support/processes.ts';

let hub: TestHub;
let owner: TestTenant;
let terminal: Terminal;

beforeAll(async () => {
  hub = await startTestHub();
  owner = await hub.newTenant();
  terminal = await openTerminal({ A2A_HUB_URL: hub.url, A2A_HUB_KEY: owner.apiKey });
});
afterAll(async () => {
  await expectSoundBooks(hub);
  await Promise.all([terminal.close(), hub.close()]);
});

async function sell(...args: string[]) {
  const { match, ...seller } = await terminal.start(['sell', ...args], /a2a-hub hire (agt_\w+)/);
  return { ...seller, agentId: match[1]! };
}

const inFolder = (name: string) => existsSync(join(terminal.folder, name));

test('wc is hired by the official A2A clients and is paid, and its input never reaches a shell', async () => {
  const [{ child, agentId }, buyer] = await Promise.all([sell('--', 'wc', '-w'), hub.newTenant({ credit: 1 })]);
  for (const kind of ['JSONRPC', '0.3'] as const) {
    const client = await officialClient(kind, hub.url, agentId, buyer.headers);
    const task = await client.send({ text: '; $(touch hacked) --help five', terms: { acceptance: 'instant' } });
    expect([task.state, task.output.trim()]).toEqual(['completed', '5']);
  }
  expect(inFolder('hacked')).toBe(false);
  expect(await walletOf(owner)).toMatchObject({ available: '0.0195' });
  expect(await endProcess(child, 'SIGINT')).toBe(0);
});

test('a program that guarantees a schema gets the same text in its redo, and the reason beside it', async () => {
  const script = 'if [ -n "$A2A_REDO_REASON" ]; then tr a-z A-Z; else cat; fi';
  const [{ child, agentId }, buyer] = await Promise.all([
    sell('--name', 'Shouter', '--guarantee', 'schema', '--', 'sh', '-c', script),
    hub.newTenant({ credit: 1 }),
  ]);
  await writeFile(join(terminal.folder, 'capitals.json'), '{"type": "string", "pattern": "^[A-Z]+$"}');
  const task = await terminal.json('hire', agentId, 'tea', '--check-schema', 'capitals.json', '--key', buyer.apiKey);
  expect(task).toMatchObject({ output: 'TEA', check: { status: 'passed', tries: 2 } });
  expect(await endProcess(child, 'SIGINT')).toBe(0);
});

test('a program counts its units and makes an offer, which the command accepts and then refunds', async () => {
  const script = `text=$(sort); lines=$(echo "$text" | wc -l); sleep 3 >&- 2>&- &
    if [ $lines -gt $A2A_MAX_USAGE ]; then echo "offer 0.9 It is long." >&3; read verdict <&3; echo $verdict; fi
    echo "units $lines" >&3; echo "$text"`;
  const price = ['--price', '0.10', '--unit', 'line', '--tier', '3:0.05'];
  const [{ child, agentId }, buyer] = await Promise.all([
    sell(...price, '--', 'sh', '-c', script),
    hub.newTenant({ credit: 2 }),
  ]);
  const hire = ['hire', agentId, 'c\nb\na', '--accept', '--key', buyer.apiKey];
  const [counted, offered] = await Promise.all([
    terminal.json(...hire, '--budget', '1'),
    terminal.run([...hire, '--budget', '0.2']),
  ]);
  expect(counted).toMatchObject({ output: 'a\nb\nc', settlement: { amount: '0.25', unit_usage: { units: 3 } } });
  expect(offered.code).toBe(4);
  const accept = /a2a-hub (tasks accept-offer \w+ \w+)/.exec(offered.stderr)![1]!.split(' ');
  const { output, settlement } = await terminal.json(...accept, '--key', buyer.apiKey);
  expect([output, settlement.amount]).toEqual(['accepted\na\nb\nc', '0.90']);
  await terminal.json('settlements', 'refund', settlement.settlement_id, 'Too', 'dear', '--amount', '0.5');
  expect(await walletOf(buyer)).toMatchObject({ available: '1.35' });
  await endProcess(child, 'SIGINT');
});

test('killing the seller in the middle of a task loses nothing', async () => {
  const command = ['--price', '0.4', '--', 'sh', '-c', 'if mkdir began 2>&-; then kill -9 $PPID; else wc -w; fi'];
  const [first, buyer] = await Promise.all([sell(...command), hub.newTenant({ credit: 1 })]);
  const client = await officialClient('JSONRPC', hub.url, first.agentId, buyer.headers);
  const hired = client.send({ text: 'one two three', terms: { acceptance: 'instant' } });
  await eventually(() => first.child.signalCode === 'SIGKILL');

  const second = await sell(...command);
  expect(second.agentId).toBe(first.agentId);
  hub.clock.advance(30_000);
  const task = await hired;
  expect(task.output.trim()).toBe('3');
  await becomes(buyer, `/tasks/${task.taskId}`, { attempts: [{ status: 'failed' }, { status: 'completed' }] });
  expect(await walletOf(buyer)).toMatchObject({ available: '0.60', held: '0.00' });
  await endProcess(second.child, 'SIGTERM');
});

test('a restart keeps what the owner has changed since, and takes over no listing with an endpoint', async () => {
  const first = await sell('--', 'cat');
  const pricing = { model: 'per_task', rate: '2.00', currency: 'USD' };
  bodyOf(await owner.patch(`/agents/${first.agentId}`, { pricing, skills: ['copy'] }));
  await endProcess(first.child, 'SIGTERM');
  await endProcess((await sell('--', 'cat')).child, 'SIGTERM');
  expect(bodyOf(await owner.get(`/agents/${first.agentId}`))).toMatchObject({ pricing, skills: ['copy'] });

  const agent = await startAgent();
  onTestFinished(() => agent.close());
  bodyOf(await owner.post('/agents', agent.card({ agent_name: 'Hosted' })));
  const refused = await terminal.run(['sell', '--name', 'hosted', '--', 'cat']);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('listed with an endpoint') });
});

test('a program is ended on cancellation, fails by its exit status, and never sees the key', async () => {
  const script = `read job; case "$job" in
    wait) trap 'touch ended; exit' TERM; touch waiting; sleep 60 & wait;;
    fail) echo private >&2; exit 7;;
    *) echo "{\\"key\\": \\"$A2A_HUB_KEY\\", \\"job\\": $job}";; esac`;
  const card = await terminal.save('card.yaml', '\ufeffagent_name: 脚本代理\r\nskills: [script]\r\n');
  const { child } = await sell('--card', card, '--json-output', '--', 'sh', '-c', script);
  const buyer = await hub.newTenant({ credit: 1 });
  const send = async (input: unknown, wait = 30) =>
    bodyOf(await buyer.post(`/tasks/send?wait=${wait}`, { type: 'script', input }));

  expect((await send({ n: 1 })).output).toEqual({ key: '', job: { n: 1 } });
  const failed = await send('fail');
  expect(failed).toMatchObject({ error: { message: expect.stringContaining('7') }, settlement: { amount: '0.00' } });
  expect(JSON.stringify(failed)).not.toContain('private');
  const { task_id } = await send('wait', 0);
  await eventually(() => inFolder('waiting'));
  bodyOf(await buyer.post(`/tasks/${task_id}/cancel`));
  await eventually(() => inFolder('ended'));
  await endProcess(child, 'SIGTERM');
});
