import { EventEmitter, once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { echo, type Script } from '../support/agents.ts';
import { openTerminal } from '../support/cli.ts';
import { bodyOf } from '../support/hub.ts';
import { perTask, useMarket } from '../support/tasks.ts';

const market = useMarket();
const NUMBERED = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
const ROWS = '\ufeffN\r\n1\r\n2\r\n3\r\n';

async function setUp(script: Script = echo) {
  const card = { ...perTask('0.01'), input_schema: NUMBERED };
  const [buyer, agent] = await Promise.all([market.buyer(), market.seller(script, card)]);
  const terminal = await openTerminal({ A2A_HUB_URL: market.hub.url, A2A_HUB_KEY: buyer.apiKey });
  onTestFinished(() => terminal.close());
  await terminal.save('rows.csv', ROWS);
  return { buyer, agent, terminal, read: (name: string) => readFile(join(terminal.folder, name), 'utf8') };
}

test('`hire --each` names bad rows, states the cost, and picks its batch up after Ctrl-C', async () => {
  const gate = new EventEmitter();
  const opened = once(gate, 'open');
  const { buyer, agent, terminal, read } = await setUp((...call) => opened.then(() => echo(...call)));
  const hire = (file: string) => ['hire', agent.id, '--each', file, '--out', 'results.csv', '--accept'];
  const refused = await terminal.run(hire(await terminal.save('bad.csv', 'n\n1\ntwo\n')));
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('bad.csv: Line 3: n:') });
  expect(bodyOf(await buyer.get('/projects')).items).toEqual([]);

  const { child } = await terminal.start(hire('rows.csv'), /3 rows can cost at most 0.03 USD[^]*0 of 3 completed/);
  child.kill('SIGINT');
  expect((await once(child, 'close'))[0]).toBe(130);
  gate.emit('open');
  const resumed = await terminal.run(hire('rows.csv'));
  expect(resumed).toMatchObject({ code: 0, stderr: expect.stringMatching(/Resuming bat_[^]*has spent 0.03 USD/) });
  expect((await read('results.csv')).split('\r\n')[3]).toMatch(/^2,task_\w+,completed,"{""n"":3}",/);
  expect(agent.calls).toHaveLength(3);
  expect(await readdir(terminal.folder)).not.toContain('results.csv.resume');
});

test("an assistant with a project's key runs a file's rows, once the command has approved them", async () => {
  const { agent, terminal, read } = await setUp();
  const { project_id } = await terminal.json('projects', 'create', 'Rows', '--budget', '1', '--approve-above', '0.02');
  const { api_key } = await terminal.json('projects', 'key', project_id);
  const client = new Client({ name: 'test', version: '1.0.0' });
  const args = [terminal.main, 'mcp', '--folder', terminal.folder];
  const env = { A2A_HUB_URL: market.hub.url, A2A_HUB_KEY: api_key };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  onTestFinished(() => client.close());
  async function call(name: string, input = {}): Promise<any> {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: input });
    return isError ? { refused: (content[0] as { text: string }).text } : structuredContent;
  }

  expect((await call('upload_file', { path: '..' })).refused).toContain('Give a path inside');
  const { file_id } = await call('upload_file', { path: 'rows.csv' });
  const batch = { agent_id: agent.id, file_id, acceptance: 'instant' };
  expect(await call('hire_batch', { ...batch, dry_run: true })).toMatchObject({ total: 3, needs_approval: true });
  const { batch_id, approval, next } = await call('hire_batch', batch);
  expect(next).toContain('approve');
  expect((await call('decide_approval', { task_id: approval.task_id, approve: true })).refused).toBeDefined();
  expect((await terminal.run(['approvals'])).stdout).toContain('0.03 USD for 3 rows');
  await terminal.json('approvals', 'approve', approval.task_id, '--amount', '0.03');
  expect(await call('get_batch', { batch_id })).toMatchObject({ status: 'ended', completed: 3 });

  const saved = await call('save_batch_results', { batch_id, format: 'csv' });
  expect((await call('download_file', { file_id: saved.file_id, path: 'rows.csv' })).refused).toContain('EEXIST');
  await call('download_file', { file_id: saved.file_id, path: 'results.csv' });
  expect((await read('results.csv')).match(/completed/g)).toHaveLength(3);
  expect((await call('get_balance')).project).toMatchObject({ spent: '0.03', remaining: '0.97' });
});
