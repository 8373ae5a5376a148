import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { openTerminal } from '../support/cli.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { startMcpServer } from '../support/mcp-servers.ts';
import { REPOSITORY } from '../support/processes.ts';
import { modules } from './chain.ts';
import { useRig } from './rig.ts';

const rig = useRig();

/** Runs the guide's program in a process of its own, which is given nothing but these variables. */
async function runGuide(env: Record<string, string>) {
  const folder = await mkdtemp(join(tmpdir(), 'a2a-hub-arrival-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const [, code] = /```js\n(.*?)```/s.exec(await readFile(join(REPOSITORY, 'docs/guides/arriving.md'), 'utf8'))!;
  const sdk = { entryPoints: [join(REPOSITORY, 'packages/sdk/src/index.ts')], outfile: join(folder, 'sdk.mjs') };
  await build({ ...sdk, bundle: true, format: 'esm', platform: 'node' });
  await symlink(modules, join(folder, 'node_modules'));
  await writeFile(join(folder, 'arrive.mjs'), code!.replace('@a2a-hub/sdk', './sdk.mjs'));
  return (await promisify(execFile)(process.execPath, ['arrive.mjs'], { cwd: folder, env })).stdout;
}

test("an agent with only the hub's address and a funded wallet gets a paid answer from a listed MCP tool", async () => {
  const [market, server, wallet] = await Promise.all([rig.market(), startMcpServer(), rig.wallet(1_000_000n)]);
  onTestFinished(() => server.close());
  const pricing = { model: 'per_task', rate: '0.05', currency: 'USD' };
  const { agent_id } = bodyOf(await market.seller.post('/agents', { mcp_url: server.url, tool: 'add', pricing }));
  await eventually(async () => bodyOf(await market.anonymous.get('/agents/discover?q=add')).items.length > 0);

  expect(await runGuide({ A2A_HUB_URL: market.url, WALLET_KEY: wallet.privateKey })).toBe('{ sum: 5 }\n');

  expect([await wallet.balance(), await rig.chain.balanceOf(rig.payTo)]).toEqual([950_000n, 50_000n]);
  const [settlement] = bodyOf(await market.seller.get('/settlements')).items;
  expect(settlement).toMatchObject({ executor_id: agent_id, amount: '0.05', status: 'settled' });
});

test('the command signs up and saves its key, but not over another', async () => {
  const terminal = await openTerminal({ A2A_HUB_URL: (await rig.market()).url });
  onTestFinished(() => terminal.close());
  const { api_key } = await terminal.json('sign-up', 'Research bot');
  expect(await terminal.run(['sign-up', 'Another'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('logout'),
  });
  expect(await readFile(terminal.env.A2A_HUB_CONFIG, 'utf8')).toContain(api_key);
});
