import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { filePart, filesIn, type Handler, HubClient, sell, type SellOptions, verifyReceipt } from '@a2a-hub/sdk';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sellCsvCleaner } from '../../examples/csv-cleaner.ts';
import { startListener } from '../support/agents.ts';
import { openTerminal } from '../support/cli.ts';
import { bytesAt, holding, sha256, statusAt, upload } from '../support/files.ts';
import { endProcess } from '../support/processes.ts';
import { useMarket } from '../support/tasks.ts';

const MIB = 2 ** 20;
const market = useMarket();
const newClient = async (options = {}) =>
  new HubClient({ url: market.hub.url, apiKey: (await market.buyer()).apiKey, ...options });

async function selling(handler: Handler<any>, options: SellOptions = {}) {
  const pricing = { model: 'per_task', rate: '0.10', currency: 'USD' } as const;
  const card = {
    agent_name: `files ${randomBytes(4).toString('hex')}`,
    description: 'Files.',
    skills: ['files'],
    pricing,
  };
  const seller = await sell(card, handler, { hub: await newClient(), ...options });
  onTestFinished(() => seller.close(0));
  return seller.agent.agent_id;
}

describe('the SDK', () => {
  test.each([
    ['pulls', {}],
    ['listens', { listen: { port: 0 } }],
  ])('a handler that %s reads a file and delivers a Buffer as one, under a receipt', async (_how, options) => {
    const [hub, agent_id] = [
      await newClient(),
      await selling(async ({ files }) => (await files[0]!.read()).reverse(), options),
    ];
    const bytes = randomBytes(100_000);
    const input = { parts: [filePart(await hub.files.upload(bytes, { filename: 'in.bin' }))] };
    const task = await hub.hire({ agent_id, input, acceptance: 'instant' });
    expect(task.output).toEqual({
      parts: [{ url: expect.any(String), filename: 'file.bin', mediaType: 'application/octet-stream' }],
    });
    expect(sha256(await hub.files.read(filesIn(task.output)[0]!))).toBe(sha256(bytes.toReversed()));

    const { receipt } = await hub.settlements.get(task.settlement!.settlement_id);
    for (const sent of [input, task.input]) await verifyReceipt(receipt!, { hub, input: sent, output: task.output });
    await expect(verifyReceipt(receipt!, { hub, output: task.input })).rejects.toThrow('another output');
  });

  test('bytes within data become addresses on both sides, and a repeated hire uploads once', async () => {
    const agent_id = await selling(async ({ files, input }) => ({
      pages: input.pages,
      copy: new File([await files[0]!.read()], 'copy.txt'),
    }));
    const hub = await newClient();
    const hire = () =>
      hub.hire<any>({ agent_id, input: { pages: 2, scan: Buffer.from('scanned') } }, { idempotencyKey: 'once' });
    const [task, again] = [await hire(), await hire()];
    expect([again.task_id, await hub.files.list().toArray()]).toEqual([task.task_id, [expect.anything()]]);
    expect([task.output.pages, String(await hub.files.read(task.output.copy))]).toEqual([2, 'scanned']);
  });

  test('an upload is repeated and a download resumed after a cut, and no outside address is fetched', async () => {
    const cuts = new Set(['POST', 'GET']);
    const cutting: typeof fetch = async (url, request) => {
      const response = await fetch(url, request);
      if (!cuts.delete(request!.method!)) return response;
      if (request!.method === 'POST') throw new TypeError('fetch failed');
      const start = new Uint8Array(await response.arrayBuffer()).subarray(0, 1000);
      const body = (async function* () {
        yield start;
        throw new TypeError('terminated');
      })();
      return new Response(body, response);
    };
    const [hub, bytes] = [await newClient({ fetch: cutting }), randomBytes(MIB)];
    const file = await hub.files.upload(bytes);
    expect(sha256(await hub.files.read(file))).toBe(sha256(bytes));
    expect([cuts.size, await hub.files.list().toArray()]).toEqual([0, [file]]);

    const outside = await startListener();
    onTestFinished(() => outside.close());
    await expect(hub.files.read({ url: outside.url })).rejects.toThrow('not a file on the hub');
    await expect(hub.files.upload('/no/such/file')).rejects.toThrow('Cannot read /no/such/file');
    expect(outside.requests).toEqual([]);
  });

  test('the CSV cleaner charges by the row, and is not paid for a file that it cannot read', async () => {
    const seller = await sellCsvCleaner({ hub: await newClient() });
    onTestFinished(() => seller.close(0));
    const hub = await newClient();
    const hire = (input: unknown) => hub.hire({ agent_id: seller.agent.agent_id, input, budget: 1 });
    const task = await hire(new File(['\ufeffname,note\r\n 张三 ,"a\nb"\r\n,\r\n张三,"a\nb"\nLi,c'], 'people.csv'));
    expect(String(await hub.files.read(filesIn(task.output)[0]!))).toBe('name,note\n张三,"a\nb"\nLi,c\n');
    expect(task.settlement).toMatchObject({ amount: '0.0003', unit_usage: { units: 3 } });
    await expect(hire(Buffer.from([0xd5, 0xc5]))).rejects.toThrow('UTF-8');
    await expect(hire(Buffer.from('a,"b'))).rejects.toThrow('not valid CSV');
  });
});

describe('the command', () => {
  async function terminalOf() {
    const terminal = await openTerminal({ A2A_HUB_URL: market.hub.url, A2A_HUB_KEY: (await market.buyer()).apiKey });
    onTestFinished(() => terminal.close());
    return terminal;
  }

  test('gzip is sold, and its bytes reach a pipe, whether they are few or more than a body holds', async () => {
    const [owner, buyer] = await Promise.all([terminalOf(), terminalOf()]);
    const { child, match } = await owner.start(['sell', '--', 'gzip', '-1c'], /a2a-hub hire (agt_\w+)/);
    onTestFinished(async () => {
      await endProcess(child, 'SIGTERM');
    });
    for (const bytes of [randomBytes(100), randomBytes(9 * MIB)]) {
      const args = [buyer.main, 'hire', match[1]!, '--attach', await buyer.save('in.bin', bytes)];
      const hire = spawn(process.execPath, args, {
        cwd: buyer.folder,
        env: buyer.env,
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      const [printed, [code]] = await Promise.all([buffer(hire.stdout), once(hire, 'close')]);
      expect([code, sha256(gunzipSync(printed))]).toEqual([0, sha256(bytes)]);
    }
  });

  test("--out keeps an agent's files inside its folder, and is checked before any money is spent", async () => {
    const [buyer, seller] = await Promise.all([terminalOf(), market.seller()]);
    const stored = await upload(seller.owner, 'one', '../../.profile');
    const parts = [{ text: 'Here.' }, { url: stored.url }, { raw: btoa('two'), filename: '/etc/profile' }];
    seller.script = () => ({ status: 'completed', output: { parts } });
    expect(await buyer.run(['hire', seller.id, 'go', '--out', 'no/such/place'])).toMatchObject({ code: 2 });
    expect(seller.calls).toEqual([]);

    expect(await buyer.run(['hire', seller.id, 'go', '--out', 'results'])).toMatchObject({
      code: 0,
      stdout: 'Here.\n',
    });
    const folder = join(buyer.folder, 'results');
    const saved = (await readdir(folder)).map(async (name) => [name, await readFile(join(folder, name), 'utf8')]);
    expect(Object.fromEntries(await Promise.all(saved))).toEqual({ profile: 'one', 'profile-2': 'two' });
  });

  test('a file is uploaded, downloaded and deleted', async () => {
    const terminal = await terminalOf();
    const file = await terminal.json('files', 'upload', await terminal.save('报告.txt', 'kept'));
    expect(file).toMatchObject({ filename: '报告.txt', media_type: 'text/plain' });
    expect((await terminal.run(['files', 'download', file.file_id, '--out', '-'])).stdout).toBe('kept');
    expect(await terminal.json('files', 'delete', file.file_id)).toEqual(file);
  });
});

test('MCP links to files, also to those that an agent sent as bytes', async () => {
  const [buyer, seller, bytes] = [await market.buyer(), await market.seller(), randomBytes(2 * MIB)];
  const client = new Client({ name: 'test', version: '1.0.0' });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${market.hub.url}/mcp`), { requestInit: { headers: buyer.headers } }),
  );
  onTestFinished(() => client.close());
  await upload(buyer, 'notes', 'notes.txt', 'text/plain');
  const { items }: any = (await client.callTool({ name: 'list_files', arguments: {} })).structuredContent;
  const drawing = { raw: bytes.toString('base64'), filename: 'drawing.png', mediaType: 'image/png' };
  seller.script = ({ params }) => ({ status: 'completed', output: { parts: [...params.input.parts, drawing] } });

  const result = await client.callTool({
    name: 'hire_agent',
    arguments: { agent_id: seller.id, input: holding(items[0]) },
  });
  expect(JSON.stringify(result).length).toBeLessThan(4000);
  const [notes, picture] = result.content.filter((block) => block.type === 'resource_link');
  expect([notes, picture]).toMatchObject([{ name: 'notes.txt' }, { name: 'drawing.png', mimeType: 'image/png' }]);
  expect(sha256(await bytesAt(picture!.uri))).toBe(sha256(bytes));
  const unsigned = picture!.uri.split('?')[0]!;
  expect([await statusAt(unsigned), await statusAt(unsigned, (await market.buyer()).headers)]).toEqual([401, 404]);
  expect((await client.readResource({ uri: notes!.uri })).contents).toMatchObject([{ text: 'notes' }]);
  expect((await client.readResource({ uri: picture!.uri })).contents[0]).toHaveProperty(
    'blob.length',
    drawing.raw.length,
  );
});
