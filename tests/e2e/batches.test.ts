import { setTimeout as sleep } from 'node:timers/promises';
import { HubClient } from '@a2a-hub/sdk';
import { expect, test } from 'vitest';
import { getListing } from '../../packages/core/src/agents/index.ts';
import { SYSTEM } from '../../packages/core/src/platform/actor.ts';
import { takeIn } from '../../packages/core/src/projects/batches/intake.ts';
import { echo, type Script, working } from '../support/agents.ts';
import { type ApiClient, bodyOf, eventually } from '../support/hub.ts';
import { becomes, expectRefusal, walletOf } from '../support/money.ts';
import { newKey, openProject } from '../support/projects.ts';
import { collect, perTask, send, useMarket } from '../support/tasks.ts';

const market = useMarket();
const numbers = (count: number) => Array.from({ length: count }, (_, n) => ({ n }));
const sdk = (apiKey: string) => new HubClient({ url: market.hub.url, apiKey });
const NUMBERED = { type: 'object', properties: { n: { type: 'integer' }, note: { type: 'string' } }, required: ['n'] };

async function setUp(script: Script, card = {}, terms = {}) {
  const [buyer, agent] = await Promise.all([market.buyer(), market.seller(script, { ...perTask('0.01'), ...card })]);
  const project = await openProject(market.hub, buyer, terms);
  const { batches } = sdk(project.apiKey);
  const start = (rows: object) => batches.create(project.id, { agent_id: agent.id, ...rows });
  return { buyer, agent, project, batches, start };
}

async function upload(client: ApiClient, filename: string, text: string): Promise<string> {
  return bodyOf(await client.post(`/files?filename=${filename}`, text, { 'content-type': 'text/plain' })).file_id;
}

test('each row is hired once, within the concurrency, while two workers share the batch', async () => {
  let [open, most] = [0, 0];
  const { agent, project, batches, start } = await setUp(async (call, response) => {
    most = Math.max(most, ++open);
    await sleep(10);
    open--;
    return echo(call, response);
  });
  const other = await market.hub.startAnother();
  const rows = { agent_id: agent.id, inputs: numbers(40), concurrency: 5 };
  const [first, again] = await Promise.all(
    [1, 2].map(() => batches.create(project.id, rows, { idempotencyKey: 'once' })),
  );
  expect(again!.batch_id).toBe(first!.batch_id);
  await other.close();
  const ended = await batches.follow(first!.batch_id);
  expect(ended).toMatchObject({
    total: 40,
    completed: 40,
    failed: 0,
    skipped: 0,
    amount: '0.40',
    max_cost: { amount: '0.40' },
  });
  expect(agent.calls).toHaveLength(40);
  expect(most).toBeLessThanOrEqual(5);
  const results = await collect(batches.results(ended.batch_id));
  expect(results).toMatchObject(
    numbers(40).map((output, index) => ({ index, output, status: 'completed', amount: '0.01' })),
  );
  expect(bodyOf(await project.key.get(`/tasks/${results[7]!.task_id}`))).toMatchObject({
    batch_id: ended.batch_id,
    batch_index: 7,
  });
  await expect(start({ inputs: [] })).rejects.toMatchObject({ status: 422 });
  const stored = () =>
    market.hub.hub.pool.query('SELECT count(*)::int AS rows, count(input)::int AS inputs FROM batch_rows');
  await eventually(async () => expect((await stored()).rows).toEqual([{ rows: 40, inputs: 0 }]));
});

test('rows past the budget are skipped, and a retry runs those and the failed ones', async () => {
  const failsOne: Script = (call, response) =>
    call.params.input.n === 1 ? { status: 'failed', message: '=1+1' } : echo(call, response);
  const { buyer, agent, project, batches, start } = await setUp(failsOne, {}, { budget: '0.03' });
  const { batch_id } = await start({ inputs: numbers(6), concurrency: 1 });
  expect(await batches.follow(batch_id)).toMatchObject({
    completed: 3,
    failed: 1,
    skipped: 2,
    error: { code: 'spend_limit_reached' },
  });
  const statuses = (await collect(batches.results(batch_id))).map(({ status }) => status);
  expect(statuses).toEqual(['completed', 'failed', 'completed', 'completed', 'skipped', 'skipped']);
  const csv = bodyOf(await buyer.get(`/batches/${batch_id}/results?format=csv`)).split('\r\n');
  expect(csv[0]).toBe('\ufeffindex,task_id,status,output,error,amount');
  expect(csv[1]).toMatch(/^0,task_\w+,completed,"{""n"":0}",,0.01$/);
  expect(csv[2]).toMatch(/,failed,,'=1\+1,0.00$/);
  expect(bodyOf(await buyer.get(`/tenants/${buyer.tenantId}/export`))).toContain('"index":5,"input":{"n":5}');

  agent.script = echo;
  bodyOf(await buyer.patch(project.path, { budget: 1 }));
  await batches.retry(batch_id);
  expect(await batches.follow(batch_id)).toMatchObject({ completed: 6, failed: 0, skipped: 0, error: null });
  expect([agent.calls.length, (await project.read()).held]).toEqual([7, '0.06']);
});

test('money that a row gives back pays for later ones', async () => {
  const metered = { pricing: { model: 'per_token', rate: '0.001', currency: 'USD' } };
  const { batches, start } = await setUp(
    () => ({ status: 'completed', output: 'done', usage: { tokens: 1 } }),
    metered,
    { budget: '0.25' },
  );
  const { batch_id } = await start({ inputs: numbers(8), budget: '0.10' });
  expect(await batches.follow(batch_id)).toMatchObject({ completed: 8, skipped: 0, amount: '0.008' });
});

test("a file's cells take the schema's types, and bad rows are named before anything is spent", async () => {
  const { buyer, agent, project, batches, start } = await setUp(echo, { input_schema: NUMBERED });
  const bad = await upload(project.key, 'bad.csv', 'n,note\n1,"two\nlines"\nmany,x\n\n3,a,b\n');
  const refused = await project.key.post(`${project.path}/tasks`, { agent_id: agent.id, file_id: bad });
  expectRefusal(refused, 422, 'input_invalid');
  expect(refused.body.errors.map(({ message }: { message: string }) => message.slice(0, 10))).toEqual([
    'Line 4: n:',
    'Line 6: Ce',
  ]);
  await expect(start({ inputs: [{ n: 1 }, { n: 'x' }] })).rejects.toMatchObject({ errors: [{ path: 'inputs.1.n' }] });
  await expect(start({ file_id: await upload(buyer, 'outside.csv', 'n\n1\n') })).rejects.toMatchObject({ status: 404 });
  expect([agent.calls, (await walletOf(buyer)).held]).toEqual([[], '0.00']);

  const file_id = await upload(project.key, 'rows.csv', '\ufeffN;Note\r\n1;007\r\n2;\r\n');
  expect(await batches.quote({ type: 'echo', agent_id: agent.id, file_id })).toMatchObject({
    total: 2,
    max_cost: { amount: '0.02' },
  });
  const { batch_id } = await batches.follow((await start({ file_id })).batch_id);
  expect((await collect(batches.results(batch_id))).map(({ output }) => output)).toEqual([
    { n: 1, note: '007' },
    { n: 2 },
  ]);
});

test('a batch asks once, for the most that it can cost, and again if the price rises', async () => {
  const { buyer, agent, project, batches, start } = await setUp(echo, {}, { approve_above: '0.03' });
  const { batch_id, approval } = await start({ inputs: numbers(5) });
  expect(approval).toMatchObject({ status: 'pending', amount: '0.05', rows: 5 });
  expect(bodyOf(await buyer.get('/approvals')).items).toMatchObject([{ batch_id, task_id: approval!.task_id }]);
  await expect(batches.approve(batch_id)).rejects.toMatchObject({ status: 403 });
  bodyOf(await agent.owner.patch(`/agents/${agent.id}`, perTask('0.04')));
  expect(bodyOf(await buyer.post(`/batches/${batch_id}/approve`)).approval).toMatchObject({
    status: 'pending',
    amount: '0.20',
  });
  expect([agent.calls, (await project.read()).held]).toEqual([[], '0.00']);
  bodyOf(await buyer.post(`/tasks/${approval!.task_id}/approve`));
  expect(await batches.follow(batch_id)).toMatchObject({ completed: 5, approval: { status: 'approved' } });

  const declined = await start({ inputs: numbers(3) });
  expect(await sdk(buyer.apiKey).batches.decline(declined.batch_id)).toMatchObject({
    status: 'ended',
    failed: 0,
    skipped: 3,
    error: { code: 'approval_declined' },
  });
  const skipped = { status: 'skipped', task_id: null, error: { code: 'approval_declined' } };
  expect(await collect(batches.results(declined.batch_id))).toMatchObject([skipped, skipped, skipped]);
  expect((await batches.retry(declined.batch_id)).approval).toMatchObject({ status: 'pending', amount: '0.12' });
  expect(agent.calls).toHaveLength(5);
});

test("a retry asks again once a judge has charged for the batch's rows", async () => {
  const referee = await market.seller(() => ({ status: 'completed', output: { pass: false } }), perTask('0.01'));
  const card = { guarantee: { judges: [referee.id] } };
  const { buyer, batches, start } = await setUp(echo, card, { approve_above: '0.01' });
  const { batch_id } = await start({ inputs: numbers(1), check: { agent_id: referee.id, redos: 0 } });
  bodyOf(await buyer.post(`/batches/${batch_id}/approve`));
  expect(await batches.follow(batch_id)).toMatchObject({ failed: 1, amount: '0.01' });
  const { approval } = await batches.retry(batch_id);
  expect(approval).toMatchObject({ status: 'pending', amount: '0.02' });
  bodyOf(await buyer.post(`/tasks/${approval!.task_id}/decline`));
  expect(await batches.follow(batch_id)).toMatchObject({ failed: 0, skipped: 1 });
});

test('a hire waits through its approval', async () => {
  const { buyer, agent, project } = await setUp(echo, {}, { approve_above: 0 });
  const onApproval = ({ task_id }: { task_id: string }) => sdk(buyer.apiKey).tasks.approve(task_id);
  expect(await sdk(project.apiKey).hire({ agent_id: agent.id, input: 'plan' }, { onApproval })).toMatchObject({
    output: 'plan',
  });
});

test("a batch keeps to the agent's max_concurrency, so a single task does not wait behind its rows", async () => {
  const { buyer, agent, project, batches, start } = await setUp(working, { max_concurrency: 2 });
  const { batch_id } = await start({ inputs: numbers(30) });
  await eventually(() => agent.calls.length === 2);
  const single = await send(buyer, { agent_id: agent.id });
  await agent.calls[0]!.callBack('complete', { output: 'done' });
  await agent.callFor(single.task_id);
  await expect(batches.retry(batch_id)).rejects.toMatchObject({ status: 409 });
  await becomes(buyer, `/batches/${batch_id}`, { completed: 1, running: 2 });
  bodyOf(await buyer.post(`${project.path}/cancel`));
  expect(bodyOf(await buyer.get(`/batches/${batch_id}`))).toMatchObject({
    status: 'ended',
    completed: 1,
    failed: 2,
    skipped: 27,
  });
});

test('a batch stops with the key that sent it, and its rows are erased with its tenant', async () => {
  const { buyer, agent, project } = await setUp(working);
  const key = await newKey(market.hub, buyer);
  const { batch_id } = bodyOf(
    await key.post(`${project.path}/tasks`, { agent_id: agent.id, inputs: numbers(3), concurrency: 1 }),
  );
  await eventually(() => agent.calls.length === 1);
  bodyOf(await buyer.delete(`/keys/${key.keyId}`));
  await agent.calls[0]!.callBack('complete', { output: 'done' });
  await becomes(buyer, `/batches/${batch_id}`, { status: 'ended', completed: 1, skipped: 2 });
  bodyOf(await buyer.post(`/tenants/${buyer.tenantId}/erasure`, { confirm: buyer.tenantId }));
  const kept = `SELECT FROM batch_rows WHERE batch_id = uuid_of($1) AND input IS NOT NULL`;
  await eventually(async () => (await market.hub.hub.pool.query(kept, [batch_id])).rowCount === 0);
  expectRefusal(await buyer.post(`/batches/${batch_id}/retry`), 410, 'content_erased');
});

test('batches that take long to check leave turns for the batch of another tenant', async () => {
  const { agent, start } = await setUp(echo);
  const { hub } = market.hub;
  const listing = await getListing(hub, agent.id);
  const othersTurn = new AbortController();
  const begun = new Set<string>();
  const slowOnes = ['a', 'b', 'c', 'd'].map((tenantId) =>
    takeIn(hub, SYSTEM, { inputs: numbers(100_000) }, { need: { payer: { tenantId } }, listing } as never, () => {
      begun.add(tenantId);
      return sleep(200, null, { signal: othersTurn.signal });
    }).catch((error: Error) => error.name),
  );
  await eventually(() => expect(begun.size).toBe(4));
  expect(await start({ inputs: numbers(2) })).toMatchObject({ total: 2 });
  othersTurn.abort();
  expect(await Promise.all(slowOnes)).toEqual(Array.from({ length: 4 }, () => 'AbortError'));
});
