import { ERROR_STATUS, type ErrorCode, Problem } from '@a2a-hub/contracts/errors';
import { viaValue } from '@a2a-hub/core/platform/http';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { bodyOf, startTestHub, type TestHub, type TestResponse, type TestTenant } from '../support/hub.ts';
import { listAt } from '../support/money.ts';
import { databaseState } from '../support/surface/holdings.ts';

let hub: TestHub;
let agent: TestAgent;
let seller: TestTenant;
let buyer: TestTenant;
let agentId: string;
let openTask: string;
let doneTask: string;

const text = { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] };
const order = (changes = {}) => ({ type: 'echo', agent_id: agentId, input: { text: 'a' }, ...changes });
const send = (changes = {}, client = buyer, headers = {}) => client.post('/tasks/send', order(changes), headers);
const keyWith = async (terms: object) => ({
  ...buyer,
  ...hub.client(bodyOf(await buyer.post('/keys', { name: 'Key', ...terms })).api_key),
});

beforeAll(async () => {
  // With no worker, nothing but the calls under test can change the database.
  [hub, agent] = await Promise.all([startTestHub({}, { worker: false, log: pino({ level: 'silent' }) }), startAgent()]);
  [seller, buyer] = [await hub.newTenant(), await hub.newTenant({ credit: 10 })];
  agentId = await listAt(seller, agent, '0.50', 'per_task', {
    agent_name: 'Taken',
    input_schema: text,
    output_schema: text,
  });
  [openTask, doneTask] = [
    bodyOf(await send()).task_id,
    bodyOf(await send({}, buyer, { 'idempotency-key': 'used' })).task_id,
  ];
  bodyOf(await seller.post(`/tasks/${doneTask}/complete`, { output: { text: 'b' } }));
  bodyOf(await buyer.post(`/tasks/${doneTask}/reviews`, { rating: 5 }));
});
afterAll(() => Promise.all([hub.close(), agent.close()]));

interface Case {
  /** Sets the scene, and gives `call` what it needs. */
  given?(): Promise<any>;
  call(given: any): Promise<TestResponse>;
  /** The field that `errors` names. */
  path?: string;
  /** The fix, as `detail` gives it. */
  advice: RegExp;
  members?: object;
}

async function whileBroken(breaking: string, mending: string, call: () => Promise<TestResponse>) {
  await hub.hub.pool.query(breaking);
  return call().finally(() => hub.hub.pool.query(mending));
}

async function disputed() {
  const { task_id } = bodyOf(await send());
  bodyOf(await seller.post(`/tasks/${task_id}/complete`, { output: { text: 'b' } }));
  return bodyOf(await buyer.post(`/tasks/${task_id}/dispute`, { reason: 'Wrong.' })).settlement;
}

const CASES: Partial<Record<ErrorCode, Case>> = {
  invalid_json: { call: () => buyer.post('/tasks/send', '{\n"input": 1,}'), advice: /line 2, column 12\. Check/ },
  nested_too_deeply: { call: () => buyer.post('/tasks/send', '['.repeat(65)), advice: /64 levels deep\. Flatten/ },
  bad_request: { call: () => buyer.get('/tasks/%zz'), advice: /Check its address/ },
  unauthenticated: { call: () => hub.anonymous.post('/tasks/send', order()), advice: /Authorization: Bearer/ },
  insufficient_funds: {
    given: () => hub.newTenant({ credit: '0.20' }),
    call: (poor) => send({}, poor),
    advice: /top up|credit|add/i,
    members: { required: '0.50', available: '0.20' },
  },
  spend_limit_reached: {
    given: () => keyWith({ limits: { per_day: '0.10' } }),
    call: (key) => send({}, key),
    advice: /admin/,
  },
  subscription_required: {
    given: () => listAt(seller, agent, '5', 'subscription'),
    call: (agent_id) => send({ agent_id }),
    advice: /\/subscriptions/,
  },
  mandate_refused: { call: () => send({ mandate: { payment: 'a', checkout: 'b' } }), advice: /mandate/i },
  forbidden: { call: () => seller.post(`/tasks/${openTask}/cancel`), advice: /Use a key of the tenant that sent it/ },
  insufficient_scope: {
    given: () => keyWith({ scopes: ['read'] }),
    call: (key) => send({}, key),
    advice: /"tasks:send"\. Use/,
  },
  tenant_suspended: {
    async given() {
      const tenant = await hub.newTenant();
      bodyOf(await hub.operator.post(`/tenants/${tenant.tenantId}/suspension`, { reason: 'Spam.' }));
      return tenant;
    },
    call: (tenant) => send({}, tenant),
    advice: /operator/,
  },
  not_found: { call: () => buyer.get('/tasks/task_0'), advice: /No such task\. Check the id/ },
  method_not_allowed: { call: () => buyer.put('/tasks/quote', {}), advice: /Use .*POST/ },
  conflict: { call: () => buyer.post(`/agents/${agentId}/subscriptions`, { budget: 1 }), advice: /Send it tasks/ },
  invalid_state: { call: () => buyer.post(`/tasks/${doneTask}/cancel`), advice: /already completed\. Send/ },
  name_taken: {
    call: () => buyer.post('/agents', agent.card({ agent_name: ' TAKEN ' })),
    path: 'agent_name',
    advice: /another/,
  },
  already_reviewed: { call: () => buyer.post(`/tasks/${doneTask}/reviews`, { rating: 1 }), advice: /review/ },
  agent_unavailable: {
    async given() {
      const paused = await listAt(seller, agent, '5', 'subscription');
      return bodyOf(await seller.patch(`/agents/${paused}`, { status: 'paused' })).agent_id;
    },
    call: (paused) => buyer.post(`/agents/${paused}/subscriptions`, { budget: 5 }),
    advice: /when it is active again/,
  },
  not_configured: { call: () => buyer.post('/top-ups', { amount: 5, currency: 'USD' }), advice: /Ask its operator/ },
  dispute_open: {
    given: disputed,
    call: ({ task_id }) => buyer.post(`/tasks/${task_id}/accept?keep_dispute=true`),
    advice: /Nothing was paid/,
  },
  statement_unseen: {
    async given() {
      const route = `/settlements/${(await disputed()).settlement_id}`;
      bodyOf(await seller.post(`${route}/statements`, { message: 'It is right.' }));
      return route;
    },
    call: (route) => hub.operator.post(`${route}/resolve`, { executor_share: 0, statements_seen: 0 }),
    advice: /Read it, and rule again/,
    members: { statements: 1 },
  },
  charge_changed: {
    async given() {
      const { task_id } = bodyOf(await send({ agent_id: await listAt(seller, agent, '0.50') }));
      return bodyOf(await seller.post(`/tasks/${task_id}/progress`, { partial_output: 'Half' })).task_id;
    },
    call: (taskId) => buyer.post(`/tasks/${taskId}/cancel?max_charge=0`),
    advice: /costs 0\.50 USD.*decide again/,
  },
  session_changed: {
    given: () => hub.anonymous.post('/session', { api_key: seller.apiKey }),
    call: ({ headers }) =>
      hub.anonymous.post(
        '/keys',
        { name: 'Key' },
        { cookie: headers.get('set-cookie').split(';')[0], 'a2a-hub-acting-for': buyer.tenantId },
      ),
    advice: /Reload/,
  },
  agent_id_expected: {
    call: () => buyer.post('/keys', { name: 'Key', limits: { allowed_agents: ['Taken'] } }),
    path: 'limits.allowed_agents.0',
    advice: /Agents of that name: agt_/,
  },
  too_large: { call: () => send({ metadata: { a: 'a'.repeat(65_536) } }), path: 'metadata', advice: /64 KiB\. Move/ },
  unsupported_media_type: {
    call: () => send({}, buyer, { 'content-type': 'json;' }),
    advice: /Send "application\/json"/,
  },
  validation_failed: { call: () => send({ budget: '1,5' }), path: 'budget.amount', advice: /Use a point/ },
  idempotency_key_reused: { call: () => send({ budget: 2 }, buyer, { 'idempotency-key': 'used' }), advice: /new/ },
  input_invalid: { call: () => send({ input: { text: 1 } }), path: 'input.text', advice: /Must be string/ },
  output_invalid: {
    call: () => seller.post(`/tasks/${openTask}/complete`, { output: {} }),
    path: 'output.text',
    advice: /required/,
  },
  budget_too_low: { call: () => send({ budget: '0.49' }), path: 'budget', advice: /0\.50? USD a task.*Raise it/ },
  no_matching_agent: {
    call: () => send({ agent_id: undefined, type: 'juggle' }),
    path: 'type',
    advice: /\/agents\/discover/,
  },
  address_not_allowed: {
    call: () => send({ callback_url: hub.url }),
    path: 'callback_url',
    advice: /Give the address/,
  },
  card_unreachable: {
    async given() {
      const refusing = await startAgent();
      await refusing.close();
      return refusing.url;
    },
    call: (card_url) => seller.post('/agents', { card_url }),
    path: 'card_url',
    advice: /could not be read/,
  },
  card_invalid: {
    call: () => seller.post('/agents', { card_url: agent.url }),
    path: 'card_url',
    advice: /did not answer with a card/,
  },
  ownership_not_proven: {
    call: () => seller.post(`/agents/${agentId}/ownership`),
    advice: /Publish "a2a-hub-verification=/,
  },
  loop_detected: {
    call: () => send({}, buyer, { via: viaValue(hub.hub) }),
    advice: /Use an address that is not the hub/,
  },
  limit_reached: {
    async given() {
      for (let made = 0; made < 16; made++) bodyOf(await seller.post('/webhooks', { url: agent.url }));
    },
    call: () => seller.post('/webhooks', { url: agent.url }),
    advice: /16 webhooks\. Delete one/,
  },
  rate_limited: {
    async given() {
      const limited = (await hub.startAnother({ HUB_RATE_LIMIT: '1' })).client(buyer.apiKey);
      bodyOf(await limited.get('/me'));
      return limited;
    },
    call: (limited) => send({}, limited),
    advice: /again|wait/i,
  },
  internal_error: {
    call: () =>
      whileBroken(
        'ALTER TABLE tasks ADD CONSTRAINT broken CHECK (false) NOT VALID',
        'ALTER TABLE tasks DROP CONSTRAINT broken',
        send,
      ),
    advice: /^The hub failed\. Try again; if it lasts, give the hub's operator the request_id\.$/,
  },
  database_unavailable: {
    call: () =>
      whileBroken(
        `CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';
         CREATE TRIGGER hang_up BEFORE INSERT ON tasks FOR EACH ROW EXECUTE FUNCTION hang_up()`,
        'DROP FUNCTION hang_up CASCADE',
        send,
      ),
    advice: /Try again shortly, with the same Idempotency-Key/,
  },
  overloaded: {
    call() {
      const waiting = vi.spyOn(hub.hub.pool, 'waitingCount', 'get').mockReturnValue(1001);
      return send().finally(() => waiting.mockRestore());
    },
    advice: /try again shortly/,
  },
};

/** These need a worker, a peer or a file, and are reached in the tests of their own features. */
const REACHED_ELSEWHERE = [
  'lease_lost',
  'output_empty',
  'content_erased',
  'provider_unavailable',
  'choice_required',
  'offer_open',
  'range_not_satisfiable',
];

test('every error code has a case', () => {
  expect([...Object.keys(CASES), ...REACHED_ELSEWHERE].toSorted()).toEqual(Object.keys(ERROR_STATUS).toSorted());
});

test.each(Object.entries(CASES))('%s says what to do, and changes nothing', async (code, refusal) => {
  const given = await refusal.given?.();
  const before = await databaseState(hub);
  const { status, headers, body } = await refusal.call(given);
  expect(Problem.parse(body)).toMatchObject({
    code,
    status,
    detail: expect.stringMatching(refusal.advice),
    ...refusal.members,
  });
  expect(status).toBe(ERROR_STATUS[code as ErrorCode]);
  expect(body.errors?.[0].path).toBe(refusal.path);
  expect(headers.get('content-type')).toMatch(/^application\/problem\+json/);
  expect(headers.has('retry-after')).toBe(status === 429 || status === 503);
  expect(await databaseState(hub)).toEqual(before);
});

test.each([
  ['/tasks/send', {}, 'input', 'This field is required. Give any JSON value.'],
  ['/tasks/send', [], '', 'Give a JSON object.'],
  ['/tasks/send', { input: 1, agent_id: 7 }, 'agent_id', 'Give a string.'],
  ['/tasks/send', { input: 1, agent_id: ' ' }, 'agent_id', 'Must not be empty.'],
  ['/tasks/send', { input: 1, type: 'a'.repeat(129) }, 'type', 'Use at most 128 characters.'],
  ['/tasks/send', { input: 1, acceptance: 'later' }, 'acceptance', 'Use one of: review, instant.'],
  [
    '/tasks/send',
    { input: { 'a\0': 1 } },
    'input.a\uFFFD',
    'Holds a NUL character or half of a surrogate pair. Remove it.',
  ],
  ['/tasks/send?wait=61', { input: 1 }, 'wait', 'Must be at most 60.'],
  ['/tasks/send?wait=soon', { input: 1 }, 'wait', 'Give a number.'],
  ['/keys', { name: 'Key', scopes: [] }, 'scopes', 'Give at least 1.'],
  [
    '/keys',
    { name: 'Key', limits: { per_week: 1 } },
    'limits.per_week',
    'No such field. Check its spelling, or leave it out.',
  ],
])('%s with %j names the field and the fix', async (path, sent, field, message) => {
  expect(await buyer.post(path, sent)).toMatchObject({ status: 422, body: { errors: [{ path: field, message }] } });
});

test('JSON-RPC keeps the status and the problem, under the standard code where one fits', async () => {
  const call = async (method: string, params: object) => {
    const { status, body } = await buyer.post('/rpc', { jsonrpc: '2.0', id: 'a', method, params });
    return [status, body.id, body.error.code, body.error.data.code];
  };
  expect(await call('tasks/send', order({ input: 1 }))).toEqual([422, 'a', -32_602, 'input_invalid']);
  expect(await call('tasks/send', order({ budget: 0 }))).toEqual([422, 'a', 422, 'budget_too_low']);
  expect(await call('tasks/get', { task_id: 'task_0' })).toEqual([404, 'a', 404, 'not_found']);
  expect(await call('tasks/juggle', {})).toEqual([404, 'a', -32_601, 'not_found']);
  expect(await buyer.post('/rpc', '{')).toMatchObject({ status: 400, body: { id: null, error: { code: -32_700 } } });
});
