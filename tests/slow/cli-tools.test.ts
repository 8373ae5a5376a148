import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openTerminal, type Terminal } from '../support/cli.ts';
import { bodyOf, eventually, type TestTenant } from '../support/hub.ts';
import { startMcpServer } from '../support/mcp-servers.ts';
import { endProcess, REPOSITORY } from '../support/processes.ts';
import { perTask, send, taskBecomes, useMarket } from '../support/tasks.ts';
import { openapi, startWebService } from '../support/web-services.ts';

const market = useMarket();
let owner: TestTenant;
let terminal: Terminal;
beforeAll(async () => {
  owner = await market.hub.newTenant();
  terminal = await openTerminal({ A2A_HUB_URL: market.hub.url, A2A_HUB_KEY: owner.apiKey });
  await build({
    entryPoints: [join(REPOSITORY, 'tests/support/stdio-mcp-server.ts')],
    outfile: join(terminal.folder, 'server.mjs'),
    bundle: true,
    format: 'esm',
    platform: 'node',
  });
});
afterAll(() => terminal.close());

test.concurrent('the command shows what is there, and lists one or several', async () => {
  const [server, service] = await Promise.all([startMcpServer(), startWebService(openapi({ '/a,b': { get: {} } }))]);
  for (const each of [server, service]) market.keep(each);
  const [shown, several, one] = await Promise.all([
    terminal.run(['agents', 'add', server.url, '--mcp']),
    terminal.run(['agents', 'add', server.url, '--tool', 'add', '--tool', 'sub', '--name', 'Sums', '--price', '0.03']),
    terminal.json('agents', 'add', service.url, '--operation', 'GET /a,b'),
  ]);
  expect([shown.code, shown.stdout.split('\n')[0]]).toEqual([1, 'add     Adds two numbers.']);
  expect(shown.stderr).toContain('There are 7 to choose from. Name some with --tool');
  expect(several).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/agt_\w+ +Sums add +0.03 USD a task/),
    stderr: expect.stringContaining('Not listed: sub: There is no "sub"'),
  });
  expect(one).toMatchObject({ kind: 'openapi', operation: 'GET /a,b' });
});

test.concurrent.each(['current', 'older'])('a stdio server of the %s protocol is sold, tool by tool', async (era) => {
  const command = ['sell', '--mcp', '--name', era, '--', process.execPath, 'server.mjs', era];
  const [{ child }, buyer] = await Promise.all([terminal.start(command, /Waiting for tasks/), market.buyer()]);
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const { items } = bodyOf(await owner.get('/agents?limit=100'));
  const listed = (tool: string) => items.find(({ name }: any) => name === `${era} ${tool}`);
  const hire = (tool: string, input = {}, wait = 20) =>
    send(buyer, { agent_id: listed(tool).agent_id, type: tool, input, acceptance: 'instant' }, wait);

  expect(listed('add')).toMatchObject({ kind: 'pull', input_schema: { required: ['a', 'b'] } });
  expect(await hire('add', { a: 1, b: 2 })).toMatchObject({ output: { sum: 3 }, settlement: { amount: '0.01' } });
  expect((await hire('draw')).output.parts).toHaveLength(3);
  expect(await hire('refuse')).toMatchObject({ status: 'failed', settlement: { status: 'refunded' } });

  const asked = await hire('book', { place: 'Terrace' });
  expect(asked.status_message.parts[0].text).toMatch(/^How many\?/);
  expect(bodyOf(await buyer.post(`/tasks/${asked.task_id}/input?wait=20`, { input: '3' })).output).toBe(
    'Terrace for 3',
  );

  const working = await hire('work', {}, 0);
  await taskBecomes(buyer, working, { status_message: { parts: [{ text: 'Begun.' }] } });
  await buyer.post(`/tasks/${working.task_id}/cancel`);
  await eventually(() => log.includes('sample: work canceled'));

  const { pid, key } = (await hire('process')).output;
  expect(key).toBeNull();
  expect(await endProcess(child, 'SIGINT')).toBe(0);
  expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
});

test.concurrent('a call that another copy began is repeated only if the tool says that this is safe', async () => {
  const buyer = await market.buyer();
  const tasks = await Promise.all(
    ['work', 'look'].map(async (tool) => {
      const card = { agent_name: `Cut ${tool}`, description: tool, skills: [tool], ...perTask('0.01') };
      const listing = { ...card, delivery: 'pull', input_schema: {}, output_schema: {} };
      const { agent_id } = bodyOf(await owner.post('/agents', listing));
      const task = await send(buyer, { agent_id, type: tool, input: {} }, 0);
      const { claim } = bodyOf(await owner.post(`/agents/${agent_id}/claim?wait=20`));
      expect(claim.taken_before).toBe(false);
      const copy = market.hub.client(claim.callback.token);
      bodyOf(await copy.post(`/tasks/${task.task_id}/progress`, { message: 'The first copy is at it.' }));
      expect((await copy.delete(`/tasks/${task.task_id}/lease`)).status).toBe(204);
      return task;
    }),
  );
  const command = ['sell', '--mcp', '--name', 'Cut', '--tool', 'work', '--tool', 'look', '--'];
  const { child } = await terminal.start([...command, process.execPath, 'server.mjs', 'older'], /Waiting for tasks/);
  market.keep({ close: () => endProcess(child, 'SIGINT') });
  await taskBecomes(buyer, tasks[0], {
    error: { message: expect.stringContaining('it was not repeated') },
    settlement: { status: 'refunded' },
  });
  await taskBecomes(buyer, tasks[1], { status_message: { parts: [{ text: 'Begun.' }] } });
  bodyOf(await buyer.post(`/tasks/${tasks[1].task_id}/cancel`));
});
