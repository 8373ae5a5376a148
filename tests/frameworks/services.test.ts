/** MCP servers and web services that other people's libraries serve. */
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bodyOf, eventually, startTestHub, type TestTenant } from '../support/hub.ts';
import { commandPath, freePort, REPOSITORY } from '../support/processes.ts';
import { perTask, send, useMarket } from '../support/tasks.ts';
import { MCP_SERVERS, PYTHON_SERVICES, type Stack } from './peers.ts';
import { openWorkspace, type Workspace } from './workspace.ts';

const INSTALL_MS = 900_000;
/** The reference server would listen on every interface. */
const ON_LOOPBACK = `--import=data:text/javascript,${encodeURIComponent(
  'import { Server } from "node:net"; const { listen } = Server.prototype; Server.prototype.listen = function (port, ...rest) { return listen.call(this, port, "127.0.0.1", ...rest); };',
)}`;

const market = useMarket();
let owner: TestTenant;
let buyer: TestTenant;
beforeAll(async () => {
  [owner, buyer] = await Promise.all([market.hub.newTenant(), market.buyer(100)]);
});

function useWorkspace(stack: Stack) {
  let workspace: Workspace;
  beforeAll(async () => void (workspace = await openWorkspace({ stack, folder: 'services' }, {})), INSTALL_MS);
  afterAll(async () => {
    await workspace.close();
    expect(workspace.outsideCalls).toEqual([]);
  });
  async function start(command: string, settings: Record<string, string>, ready: RegExp) {
    const program = workspace.start(command, settings);
    await eventually(() => expect(program.log).toMatch(ready), 50_000);
    return program;
  }
  async function serve(command: string, settings: object) {
    const PORT = String(await freePort());
    await start(command, { PORT, ...settings }, /running on|listening on/);
    return `http://127.0.0.1:${PORT}`;
  }
  const origins: Record<string, Promise<string>> = {};
  return {
    start,
    serve: (command: string, settings = {}) => (origins[command] ??= serve(command, settings)),
    /** The agents that `a2a-hub sell` lists, by their tools' names. */
    async sell(options: string, settings = {}) {
      const command = `'${process.execPath}' '${await commandPath()}' --json sell --price 0.10 ${options}`;
      const signedIn = { A2A_HUB_URL: market.hub.url, A2A_HUB_KEY: owner.apiKey, ...settings };
      return bySkill(JSON.parse((await start(command, signedIn, /Waiting for tasks/)).printed).agents);
    },
  };
}

const bySkill = (agents: any[]) => Object.fromEntries(agents.map((agent) => [agent.skills[0], agent]));

async function listAll(source: object) {
  const batch = { ...source, name_prefix: randomUUID().slice(0, 8), ...perTask('0.10') };
  const { agents, refused } = bodyOf(await owner.post('/agents/batch', batch));
  expect(refused).toEqual([]);
  return bySkill(agents);
}

const hire = ({ agent_id }: any, input: unknown = {}) =>
  send(buyer, { agent_id, type: undefined, input, acceptance: 'instant' }, 30);
const answer = async ({ task_id }: any, input: unknown) =>
  bodyOf(await buyer.post(`/tasks/${task_id}/input?wait=30`, { input }));
const notesOf = ({ events }: any) => events.filter(({ type }: any) => type === 'task.progress');
const paid = (output: unknown) => ({ output, settlement: { status: 'settled', amount: '0.10' } });

describe.concurrent('the official reference servers', () => {
  const workspace = useWorkspace(MCP_SERVERS);

  test('"everything" is listed by its URL, and answers in each of its ways', async () => {
    const origin = await workspace.serve('node_modules/.bin/mcp-server-everything streamableHttp', {
      NODE_OPTIONS: ON_LOOPBACK,
    });
    const mcp_url = `${origin}/mcp`;
    // Its other tools are not called: one of them fetches from the internet.
    const slow = 'trigger-long-running-operation';
    const asking = 'trigger-elicitation-request';
    const tools = await listAll({
      mcp_url,
      tools: ['echo', 'get-structured-content', 'get-tiny-image', 'get-resource-links', slow, asking],
    });
    expect(await hire(tools.echo, { message: '你好' })).toMatchObject(paid('Echo: 你好'));
    const weather = await hire(tools['get-structured-content'], { location: 'Chicago' });
    expect(weather).toMatchObject(paid({ temperature: expect.any(Number) }));
    expect((await hire(tools['get-tiny-image'])).output.parts[1]).toMatchObject({ mediaType: 'image/png' });
    expect((await hire(tools['get-resource-links'], { count: 1 })).output.parts[1].url).toMatch(/^demo:/);
    expect(notesOf(await hire(tools[slow], { duration: 0.3, steps: 3 })).length).toBeGreaterThan(1);
    const asked = await hire(tools[asking]);
    expect(asked.status).toBe('input_required');
    expect(JSON.stringify((await answer(asked, { name: 'Ada' })).output)).toContain('Name: Ada');
    expect(bodyOf(await owner.post(`/agents/${tools.echo.agent_id}/check`)).ok).toBe(true);
    const { body } = await owner.post('/agents', { mcp_url, tool: 'simulate-research-query' });
    expect(body.why.values.cause.code).toBe('tool_needs_tasks');
  });

  test('"memory" is sold from this machine', async () => {
    const tools = await workspace.sell(
      '--mcp -- sh -c \'MEMORY_FILE_PATH="$HOME/memory" node_modules/.bin/mcp-server-memory\'',
    );
    const entities = [{ name: 'Hydra', entityType: 'island', observations: ['No cars'] }];
    expect(await hire(tools.create_entities, { entities })).toMatchObject(paid({ entities }));
    expect(await hire(tools.search_nodes, { query: 'cars' })).toMatchObject(paid({ entities }));
  });
});

describe.concurrent('Python', () => {
  const workspace = useWorkspace(PYTHON_SERVICES);

  test.for(['HTTP', 'stdio'])('a FastMCP server answers, fails and asks over %s', async (transport) => {
    const tools = await (transport === 'HTTP'
      ? listAll({ mcp_url: `${await workspace.serve('python tools.py')}/mcp/` })
      : workspace.sell('--mcp -- python tools.py'));
    const found = await hire(tools.next_ferry, { to: 'Hydra' });
    expect([found, notesOf(found).length]).toMatchObject([paid({ to: 'Hydra', leaves: '09:00' }), 1]);
    expect(await hire(tools.next_ferry, { to: 'Atlantis' })).toMatchObject({
      error: { message: 'No ferry goes to Atlantis.' },
      settlement: { status: 'refunded' },
    });
    expect(await hire(tools.route_map)).toMatchObject(
      paid({ parts: [{ raw: btoa('a map'), mediaType: 'image/png' }] }),
    );
    for (const tool of [tools.book, tools.reserve]) {
      const asked = await hire(tool);
      expect(asked).toMatchObject({ status: 'input_required', error: null });
      expect(await answer(asked, '2')).toMatchObject(paid({ result: 'Booked 2.' }));
    }
  });

  test('a FastAPI service is listed by its document', async () => {
    const operations = await listAll({ openapi_url: `${await workspace.serve('python api.py')}/openapi.json` });
    const { book, cancel_bookings__number__delete: cancel } = operations;
    const body = { seats: 2, guests: [{ seats: 1, guests: [] }] };
    const input = { to: 'Ύδρα ?#%', extra: ['tea&cake', 'deck'], 'x-note': 'Window', body };
    const booking = { to: input.to, party: body, extras: input.extra, note: 'Window', leaves: '2030-01-01T09:00:00' };
    expect(await hire(book, input)).toMatchObject(paid(booking));
    expect(await hire(book, { ...input, to: 'Atlantis' })).toMatchObject({
      error: { message: expect.stringContaining('No ferry goes there.') },
      settlement: { status: 'refunded' },
    });
    const wrong = { agent_id: book.agent_id, input: { ...input, body: { seats: 1, guests: [{ seats: 0 }] } } };
    expect((await buyer.post('/tasks/send', wrong)).body.errors[0].path).toBe('input.body.guests.0.seats');
    expect(await hire(cancel, { number: 7 })).toMatchObject(paid(null));
    expect(bodyOf(await owner.post(`/agents/${book.agent_id}/check`)).ok).toBe(true);
  });

  test('the commands of the guide do what it says', async () => {
    const [guide, hub, tools, api] = await Promise.all([
      readFile(join(REPOSITORY, 'docs/guides/tools.md'), 'utf8'),
      startTestHub().then(market.keep),
      workspace.serve('python tools.py'),
      workspace.serve('python api.py'),
    ]);
    const commands = guide
      .replaceAll('https://tools.example.com', tools)
      .replaceAll('https://api.example.com', api)
      .replaceAll(/^a2a-hub/gm, `'${process.execPath}' '${await commandPath()}'`)
      .match(/(?<=^```sh\n).*?(?=\n```)/gms)!
      .flatMap((block) => block.split('\n'));
    const results = [
      /next_ferry +Says when the next ferry leaves/,
      /agt_\w+.*ended with 0/s,
      /09:00.*ended with 0/s,
      /^book .*Books seats on the next ferry/m,
      /agt_\w+.*ended with 0/s,
      /2030-01-01T09:00:00.*ended with 0/s,
      /Ferries reserve.*ended with 0/s,
      /Waiting for tasks/,
    ];
    expect(commands).toHaveLength(results.length);
    const signedIn = { A2A_HUB_URL: hub.url, A2A_HUB_KEY: (await hub.newTenant({ credit: 1 })).apiKey };
    for (const [index, command] of commands.entries()) {
      const { log } = await workspace.start(
        `${command} 2>&1; echo "ended with $?"`,
        signedIn,
        /ended with|Waiting for/,
      );
      expect(log, command).toMatch(results[index]!);
    }
  });
});
