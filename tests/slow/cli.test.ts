import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { HubClient, sell, type Seller } from '@a2a-hub/sdk';
import stringWidth from 'string-width';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startAgent } from '../support/agents.ts';
import { openTerminal, type Terminal } from '../support/cli.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { bodyOf, startTestHub, type TestHub } from '../support/hub.ts';
import { freePort } from '../support/processes.ts';

let hub: TestHub;
let buyer: Terminal;
let sellers: Seller[];

beforeAll(async () => {
  hub = await startTestHub();
  const owner = { hub: new HubClient({ url: hub.url, apiKey: (await hub.newTenant()).apiKey }) };
  const card = (agent_name: string, skill: string, more = {}) => {
    const pricing = { model: 'per_task', rate: '0.05', currency: 'USD' } as const;
    return { agent_name, description: `It can ${skill}.`, skills: [skill], pricing, ...more };
  };
  sellers = await Promise.all([
    sell(card('回声 Echo', 'echo'), async ({ input, progress }) => (await progress('Echoing'), input), owner),
    sell(card('Greeter', 'greet'), async ({ ask }) => `Hello, ${String(await ask('Whom?'))}`, owner),
    sell(
      card('Grump', 'refuse', { description: 'Clears \u001b[2J screens.', input_schema: { type: 'object' } }),
      ({ fail }) => fail('Not\ntoday. \u001b[2J'),
      owner,
    ),
  ]);
  buyer = await openTerminal({ A2A_HUB_URL: hub.url, A2A_HUB_KEY: (await hub.newTenant({ credit: 10 })).apiKey });
});
afterAll(async () => {
  await Promise.all([buyer.close(), ...sellers.map((seller) => seller.close(0))]);
  await hub.close();
});

function expectOneLine(result: { code: number; stdout: string; stderr: string }, code: number, words: RegExp) {
  expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(/^[^\n]+\n$/) });
  expect(result.stderr).toMatch(words);
}

test('a newcomer signs in, makes a tenant, hires, pays, reviews and reads the books', async () => {
  const { run, json, env, close } = await openTerminal();
  const login = await run(['login', '--url', hub.url], { stdin: `\ufeff${hub.hub.settings.HUB_OPERATOR_KEY}\r\n` });
  expect(login.stdout).toContain('as the operator');
  expect((await stat(env.A2A_HUB_CONFIG)).mode & 0o777).toBe(0o600);
  await json('tenants', 'create', '研究', 'team', '--credit', 'usd 2', '--login');

  const hired = await run(['hire', 'ECHO', 'two', 'words']);
  expect(hired).toMatchObject({ code: 0, stdout: 'two words\n' });
  expect(hired.stderr).toMatch(/^Hired 回声 Echo for task_\w+\n.*progress: Echoing\n.*0.05 USD awaiting acceptance/s);
  const [, taskId] = /tasks accept (\w+)/.exec(hired.stderr)!;
  const { settlement } = await json('tasks', 'accept', taskId!);
  const [review, wallets, shown, exported, doctor, credit] = await Promise.all([
    json('tasks', 'review', taskId!, '5', 'Quick', 'work'),
    run(['wallets']),
    run(['settlements', 'show', settlement.settlement_id]),
    run(['settlements', 'export']),
    json('doctor'),
    json('tenants', 'credit', '研究 Team', '100', 'CNY').then(async () => json('wallets')),
  ]);
  expect(review).toMatchObject({ rating: 5, comment: 'Quick work' });
  expect(wallets.stdout).toMatch(/^CURRENCY +AVAILABLE.*\nUSD +1.95 /s);
  expect(shown.stdout).toMatch(/Status +settled.*signed by the hub/s);
  expect(exported.stdout).toContain(settlement.settlement_id);
  expect(doctor.findings.map(({ status }) => status)).toEqual(Array(6).fill('ok'));
  expect(credit).toContainEqual(expect.objectContaining({ currency: 'CNY', available: '100.00' }));
  expect(await run(['audit', '--operator', '--full'])).toMatchObject({
    code: 0,
    stdout: 'The books balance. The audit read the whole ledger.\n',
  });

  // A saved key goes to its own hub only.
  expectOneLine(await run(['wallets', '--url', hub.url.replace('127.0.0.1', 'localhost')]), 2, /no key for/);
  await json('logout');
  expectOneLine(await run(['tenants']), 2, /operator's key.*a2a-hub login/);
  await close();
});

test("a table lines up in any script, and other tenants' text cannot steer the terminal", async () => {
  const { stdout } = await buyer.run(['search'], { env: { A2A_HUB_KEY: '' } });
  const [heading, ...rows] = stdout.trimEnd().split('\n');
  expect(rows.map((row) => stringWidth(row.split('0.05 USD')[0]!))).toEqual(Array(3).fill(heading!.indexOf('PRICE')));
  expect(stdout).toContain('Clears \ufffd[2J');
  const page = await buyer.run(['search', '--limit', '2', '--json']);
  expect([JSON.parse(page.stdout).length, page.stderr]).toEqual([2, expect.stringContaining('--all')]);
});

test('a question has its own exit code, and a dispute goes to the operator', async () => {
  const asked = await buyer.run(['hire', 'greeter', 'hi', '--json', '--deadline', '10 min']);
  expect(asked).toMatchObject({ code: 4, stderr: expect.stringMatching(/Whom\?.*a2a-hub tasks answer task_/) });
  const { task_id, settlement, deadline, created_at } = JSON.parse(asked.stdout);
  expect((Date.parse(deadline) - Date.parse(created_at)) / 60_000).toBeCloseTo(10, 0);
  expect(await buyer.run(['tasks', 'answer', task_id, 'world'])).toMatchObject({ code: 0, stdout: 'Hello, world\n' });
  await buyer.json('tasks', 'dispute', task_id, 'Too', 'short');
  const operator = ['--key', hub.hub.settings.HUB_OPERATOR_KEY];
  const ruled = await buyer.json('settlements', 'resolve', settlement.settlement_id, '0.5', ...operator);
  expect(ruled).toMatchObject({ status: 'settled', amount: '0.025' });
});

test("a key's limits bind, and the same command with its idempotency key hires once", async () => {
  const key = await buyer.json('keys', 'create', 'Script', '--scope', 'read,tasks:send', '--per-day', '0.07');
  const hire = ['hire', '回声 echo', 'x', '--no-wait', '--key', key.api_key];
  const first = await buyer.json(...hire, '--idempotency-key', 'monday');
  expect((await buyer.json(...hire, '--idempotency-key', 'monday')).task_id).toBe(first.task_id);
  expectOneLine(await buyer.run(hire), 1, /0.07 USD/);
});

describe.concurrent('a failure is one line that says what to do', () => {
  test.each([
    [['wallets', '--key', 'hub_wrong'], 1, /wrong or revoked.*a2a-hub login/],
    [['mcp', '--key', 'hub_wrong'], 1, /a2a-hub login/],
    [['hire', 'juggle', 'x'], 1, /"juggle".*a2a-hub search/],
    [['hire', 'refuse', 'text'], 1, /Must be object.*--data/],
    [['hire', 'echo', 'x', '--budget', '1,50'], 1, /comma/],
    [['hire', 'echo', '--file', 'missing.txt'], 2, /missing.txt: there is no such file/],
    [['hire', 'echo'], 2, /Standard input is empty/],
    [['hire', 'echo', 'x', '--deadline', '1h', '--idempotency-key', 'k'], 2, /--deadline as a time/],
    [['tenants', 'credit', 'test TENANT', '1', '--key', OPERATOR_KEY], 2, /Several tenants are named/],
    [['keys', 'create', 'Mine', '--key', OPERATOR_KEY], 1, /tenants create <name> --login/],
    [['sell', '--', 'wc -w'], 2, /Cannot run "wc -w"/],
  ])('%j', async (args, code, words) => expectOneLine(await buyer.run(args), code, words));

  test('an unreachable hub', async () => {
    const result = await buyer.run(['tasks', '--url', `127.0.0.1:${await freePort()}`]);
    expectOneLine(result, 3, /Cannot reach the hub at http:\/\/127.0.0.1:\d+.*running/);
  });

  test('a task that fails', async () => {
    const { code, stdout, stderr } = await buyer.run(['hire', 'refuse', '--data', '{}']);
    expect([code, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(/ended as failed. Not today. \ufffd\[2J\n$/);
  });
});

describe.concurrent('a file as people save it', () => {
  const data = { text: '第一行\nsecond', count: 2 };
  const windows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

  test.each([
    ['a.JSON', windows(`// A note.\n${JSON.stringify(data, null, 2).replace(/\n}$/, ',\n}')}`), data],
    ['b.yml', windows('text: |-\n  第一行\n  second\ncount: 2\n'), data],
    ['fenced.yaml', `\`\`\`yaml\n${JSON.stringify(data)}\n\`\`\`\n`, data],
    ['c.txt', windows(data.text), data.text],
  ])('%s reads like a clean one', async (name, content, input) => {
    expect((await buyer.json('hire', 'echo', '--file', await buyer.save(name, content))).output).toEqual(input);
  });

  test.each([
    ['d.json', windows('{\n  "a": 1\n  "b": 2\n}'), /d.json is not valid JSON at line 3, column 3: comma expected/],
    ['e.json', '{\n  "名": “值”\n}', /e.json is not valid JSON at line 2, column 8: .*straight double quotes/],
    ['f.yaml', 'a: 1\nb: [\n', /f.yaml is not valid YAML at line 3, column 1/],
    ['colon.yaml', 'a: 1\n名：值\nb: 2\n', /colon.yaml is not valid YAML at line 2, column 2: .*plain colon/],
    ['g.txt', Buffer.from('\ufeffwide', 'utf16le'), /g.txt: it is not UTF-8/],
    ['h.txt', Buffer.alloc(9 * 2 ** 20, 'a'), /over the limit of 8192 KiB/],
  ])('%s is refused with its cause', async (name, content, words) => {
    expectOneLine(await buyer.run(['hire', 'echo', '--file', await buyer.save(name, content)]), 2, words);
  });

  test('an attachment keeps its bytes', async () => {
    const file = await buyer.save('i.bin', Buffer.from([0, 255, 13, 10]));
    const { output } = await buyer.json('hire', 'echo', 'look', '--attach', file);
    expect(output).toEqual({ parts: [{ text: 'look' }, { raw: 'AP8NCg==', filename: 'i.bin' }] });
  });
});

test('check names what is wrong with a card and its agent, and lists nothing', async () => {
  const [agent, tenant] = await Promise.all([startAgent(), hub.newTenant()]);
  const owner = await openTerminal({ A2A_HUB_URL: hub.url, A2A_HUB_KEY: tenant.apiKey });
  const name = `Checked ${randomUUID()}`;
  const save = (file: string, card = {}) => owner.save(file, JSON.stringify(agent.card({ agent_name: name, ...card })));
  const faults = { skills: [], pricing: { model: 'per_task', rate: '$1', currency: 'USD' } };
  const deadUrl = `http://127.0.0.1:${await freePort()}`;
  await Promise.all([save('good.json'), save('bad.json', faults), save('silent.json', { endpoint: `${deadUrl}/` })]);
  const [good, bad, offline, silent, byUrl] = await Promise.all([
    owner.run(['check', 'good.json']),
    owner.run(['check', 'bad.json']),
    owner.run(['check', 'bad.json'], { env: { A2A_HUB_KEY: '' } }),
    owner.run(['check', 'silent.json']),
    owner.run(['check', deadUrl]),
  ]);
  expect(good).toMatchObject({ code: 0, stdout: expect.stringContaining('No errors') });
  for (const result of [bad, offline]) {
    expect(result).toMatchObject({ code: 1, stdout: expect.stringMatching(/Error +skills:.*\nError +pricing.rate:/) });
  }
  expect(silent).toMatchObject({ code: 1, stdout: expect.stringContaining('cannot be reached') });
  expect(byUrl).toMatchObject({ code: 1, stdout: expect.stringContaining('Error') });
  expect(bodyOf(await tenant.get('/agents')).items).toEqual([]);

  const added = await owner.json('agents', 'add', 'good.json', '--price', '0.30 cny');
  expect(added).toMatchObject({ pricing: { rate: '0.30', currency: 'CNY' }, signing_secret: expect.any(String) });
  expect((await owner.json('agents', 'pause', name.toUpperCase())).status).toBe('paused');
  expect((await owner.json('agents', 'retire', name)).status).toBe('retired');
  await Promise.all([agent.close(), owner.close()]);
});
