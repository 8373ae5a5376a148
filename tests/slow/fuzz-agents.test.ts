import { MARKET_EXTENSION } from '@a2a-hub/a2a/market';
import { DAY_MS } from '@a2a-hub/core/platform/clock';
import { pino } from 'pino';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startListener } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { expectSoundBooks } from '../support/money.ts';
import { dice, FUZZ_RUNS } from '../support/surface/damage.ts';

const timeout = 240_000 * FUZZ_RUNS;
const pricing = { model: 'per_token', rate: '0.001', currency: 'USD' };

let hub: TestHub;
let tenant: TestTenant;
let peer: Awaited<ReturnType<typeof startListener>>;
/** What the peer answers to any request. */
let nextAnswer: () => unknown;
const logged: string[] = [];

beforeAll(async () => {
  const log = pino({ level: 'error' }, { write: (line) => void logged.push(line) });
  hub = await startTestHub({}, { log, worker: false });
  tenant = await hub.newTenant({ credit: 1_000_000 });
  peer = await startListener((_request, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify(nextAnswer())),
  );
});
afterEach(() => expect(logged.splice(0)).toEqual([]));
afterAll(() => Promise.all([hub.close(), peer.close()]));

function cards() {
  const url = `${peer.url}/rpc`;
  const common = {
    name: 'Translator',
    description: 'Translates.',
    version: '1',
    provider: { organization: 'Acme', url },
    iconUrl: url,
    capabilities: { streaming: false, extensions: [{ uri: MARKET_EXTENSION, required: false, params: { pricing } }] },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
    skills: [
      { id: 'translate', name: 'Translate', description: 'Any text.', tags: ['text'], examples: ['Say it in French'] },
    ],
    signatures: [{ protected: 'eyJhbGciOiJFUzI1NiJ9', signature: 'AA' }],
  };
  const word = { type: 'string', pattern: '^a+$', minLength: 1, format: 'date', enum: ['a'] };
  return {
    'hub card': {
      agent_name: 'Translator',
      description: { en: 'Translates.' },
      skills: ['translate'],
      endpoint: url,
      auth: { type: 'none' },
      input_schema: {},
      output_schema: {
        $id: 'urn:example:a',
        anyOf: [true, { $ref: '#/$defs/word' }],
        required: [],
        properties: { a: { multipleOf: 2 } },
        $defs: { word },
      },
      pricing,
    },
    '1.0': {
      ...common,
      supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0', tenant: 'a' }],
      securitySchemes: { key: { apiKeySecurityScheme: { location: 'header', name: 'X-Key' } } },
      securityRequirements: [{ schemes: { key: { list: [] } } }],
    },
    '0.3': {
      ...common,
      url,
      protocolVersion: '0.3.0',
      preferredTransport: 'JSONRPC',
      additionalInterfaces: [{ url, transport: 'JSONRPC' }],
    },
  };
}
const KINDS = ['hub card', '1.0', '0.3'] as const;

// No worker runs yet, so nothing calls an address in a damaged card.
test.each(KINDS)(
  'a damaged card (%s), pasted or fetched, is listed and served, or refused by field',
  { timeout },
  async (kind) => {
    const { damage, pick } = dice(`card ${kind}`);
    const statuses = new Set<number>();
    for (let left = 40 * FUZZ_RUNS; left > 0; left--) {
      const card = damage(cards()[kind]);
      nextAnswer = () => card;
      const source = pick([{ card }, { card_url: `${peer.url}/card.json` }]);
      const { status, body } = await tenant.post('/agents', { ...source, auth: { type: 'none' } });
      statuses.add(status);
      const shown = `${JSON.stringify(card).slice(0, 3000)} gave ${JSON.stringify(body)}`;
      expect([201, 400, 422], shown).toContain(status);
      expect(status !== 422 || body.errors.length > 0, shown).toBe(true);
      if (status !== 201) continue;
      for (const name of ['agent-card', 'agent'])
        bodyOf(await tenant.get(`${hub.url}/agents/${body.agent_id}/.well-known/${name}.json`));
      bodyOf(await tenant.delete(`/agents/${body.agent_id}`));
    }
    expect([...statuses]).toEqual(expect.arrayContaining([201, 422]));
  },
);

function replies(kind: (typeof KINDS)[number]): object[] {
  const terms = { usage: { tokens: 5 }, acceptance_request: { note: 'Look.' } };
  const states = ['completed', 'completed', 'input_required', 'failed'];
  const error = { error: { code: -32_602, message: 'Broken.' } };
  if (kind === 'hub card')
    return [error, ...states.map((status) => ({ result: { status, output: { a: 'b' }, message: 'So.', ...terms } }))];
  const old = kind === '0.3';
  const metadata = { [MARKET_EXTENSION]: terms };
  const parts = [
    { text: 'a' },
    { data: { b: 'c' } },
    old ? { file: { bytes: 'AA==', name: 'a' } } : { raw: 'AA==', filename: 'a' },
  ];
  const message = {
    kind: 'message',
    messageId: 'm',
    role: old ? 'agent' : 'ROLE_AGENT',
    contextId: 'c',
    parts,
    metadata,
  };
  const tasks = states.map((state) => {
    const status = { state: old ? state.replace('_', '-') : `TASK_STATE_${state.toUpperCase()}`, message };
    return {
      kind: 'task',
      id: 't',
      contextId: 'c',
      status,
      artifacts: [{ artifactId: 'a', name: 'A', parts }],
      metadata,
    };
  });
  return [error, { result: old ? message : { message } }, ...tasks.map((task) => ({ result: old ? task : { task } }))];
}

test('whatever agents answer, every task ends and can be read, and the books balance', { timeout }, async () => {
  await hub.startAnother({}, { log: hub.hub.log });
  const taskIds: string[] = [];
  for (const kind of KINDS) {
    const { damage, pick } = dice(`reply ${kind}`);
    nextAnswer = () => damage(pick(replies(kind)));
    for (let round = 0; round < FUZZ_RUNS; round++) {
      // A fresh listing, since the hub soon takes an agent that answers rubbish for unreachable.
      for (let listings = 0; listings < 5; listings++) {
        const terms = {
          agent_name: `${kind} ${round} ${listings}`,
          auth: { type: 'none' },
          output_schema: {},
          pricing,
        };
        const { agent_id } = bodyOf(await tenant.post('/agents', { card: cards()[kind], ...terms }));
        for (let sends = 0; sends < 5; sends++) {
          const heard = peer.requests.length;
          taskIds.push(bodyOf(await tenant.post('/tasks/send', { agent_id, input: 'hello' })).task_id);
          await eventually(() => peer.requests.length > heard);
        }
      }
    }
  }
  const open = async () =>
    bodyOf(await tenant.get('/tasks?status=submitted,working,input_required,auth_required')).items;
  await eventually(async () => {
    hub.clock.advance(DAY_MS / 24);
    expect(await open()).toEqual([]);
  });
  const statuses = new Set<string>();
  for (const taskId of taskIds) {
    statuses.add(bodyOf(await tenant.get(`/tasks/${taskId}`)).status);
    bodyOf(await tenant.get(`${hub.url}/a2a/rest/tasks/${taskId}`, undefined, { 'a2a-version': '1.0' }));
  }
  expect([...statuses]).toEqual(expect.arrayContaining(['completed', 'failed']));
  await expectSoundBooks(hub);
});
