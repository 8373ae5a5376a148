import { afterAll, beforeAll, expect, test } from 'vitest';
import { startAgent, type TestAgent, working } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { becomes, expectRefusal, expectSoundBooks, listAt, walletOf } from '../support/money.ts';

let hub: TestHub;
let agent: TestAgent;
let buyer: TestTenant;
let helper: TestTenant;
let helperId: string;

beforeAll(async () => {
  [hub, agent] = await Promise.all([startTestHub(), startAgent(working)]);
  [buyer, helper] = [await hub.newTenant({ credit: 1000 }), await hub.newTenant({ credit: 100 })];
  helperId = await listAt(helper, agent, '1.00');
});
afterAll(async () => {
  await expectSoundBooks(hub).finally(() => Promise.all([hub.close(), agent.close()]));
});

const send = (client: TestTenant, terms: object) =>
  client.post('/tasks/send', { input: 'work', budget: 10, acceptance: 'instant', ...terms });
const pathOf = (task: any) => `/tasks/${task.task_id}`;

/** A running task whose executor has 100.00 of its own. */
async function contract(rate = '4.00', card = {}) {
  const contractor = await hub.newTenant({ credit: 100 });
  const parent = bodyOf(await send(buyer, { agent_id: await listAt(contractor, agent, rate, 'per_task', card) }));
  const hire = (terms: object = { agent_id: helperId }) =>
    send(contractor, { parent_task_id: parent.task_id, ...terms });
  return { contractor, parent, path: pathOf(parent), hire };
}

test('the executor pays its children from its own wallet, and alone sees what the job earned and cost', async () => {
  const { contractor, parent, path, hire } = await contract();
  expect((await agent.callFor(parent.task_id)).params.max_payout).toMatchObject({ amount: '3.90' });
  const [done, failed] = [bodyOf(await hire()), bodyOf(await hire())];
  expect(bodyOf(await contractor.get(path)).subcontracts).toMatchObject({ earned: '0.00', cost: '2.00' });
  expect(bodyOf(await helper.post(`${pathOf(done)}/complete`, { output: 1 })).parent_task_id).toBeNull();
  bodyOf(await helper.post(`${pathOf(failed)}/fail`, { message: 'No.' }));

  const { subcontracts } = bodyOf(await contractor.post(`${path}/complete`, { output: 1 }));
  expect(subcontracts).toEqual({
    count: 2,
    currency: 'USD',
    max_payout: '3.90',
    earned: '3.90',
    cost: '1.00',
    margin: '2.90',
  });
  expect(await walletOf(contractor)).toMatchObject({ paid_in: '99.00', earned: '3.90', held: '0.00' });
  expect(bodyOf(await buyer.get(path))).toMatchObject({ subcontracts: null, settlement: { amount: '4.00' } });
  const childrenFor = async (client: TestHub['operator']) =>
    bodyOf(await client.get(`/tasks?parent_task_id=${parent.task_id}`)).items.length;
  expect(await Promise.all([contractor, hub.operator, buyer, helper].map(childrenFor))).toEqual([2, 2, 0, 0]);
});

test('ten children at once stay within max_payout, and a refund makes room again', async () => {
  const { contractor, hire } = await contract();
  const answers = await Promise.all(Array.from({ length: 10 }, () => hire()));
  const [hired, refused] = [
    answers.filter(({ status }) => status === 201),
    answers.filter(({ status }) => status !== 201),
  ];
  expect(hired).toHaveLength(3);
  for (const answer of refused) expectRefusal(answer, 402, 'spend_limit_reached', { limit: 'max_payout' });

  const metered = await listAt(helper, agent, '0.001', 'per_token');
  expect((await hire({ agent_id: metered, budget: '0.900001' })).status).toBe(402);
  expect((await hire({ agent_id: metered, budget: '0.90' })).status).toBe(201);
  bodyOf(await contractor.post(`${pathOf(hired[0]!.body)}/cancel`));
  expect((await hire()).status).toBe(201);
  expect((await walletOf(contractor)).held).toBe('3.90');
});

test('what pays nothing, or pays in another currency, can hire only free agents', async () => {
  const [free, paid] = [await contract('0'), await contract()];
  expectRefusal(await free.hire(), 402, 'spend_limit_reached', { limit: 'max_payout' });
  expect((await free.hire({ agent_id: await listAt(helper, agent, '0') })).status).toBe(201);

  bodyOf(await hub.operator.post(`/tenants/${paid.contractor.tenantId}/credits`, { amount: 9, currency: 'EUR' }));
  const inEuros = await listAt(helper, agent, '', '', { pricing: { model: 'per_task', rate: 1, currency: 'EUR' } });
  const refused = await paid.hire({ agent_id: inEuros, budget: { amount: 1, currency: 'EUR' } });
  expectRefusal(refused, 402, 'spend_limit_reached', { limit: 'max_payout' });
});

test.each([
  ['complete', { output: 1 }],
  ['fail', { message: 'No.' }],
  ['cancel', {}],
])("a parent's %s cancels all that still runs below it, and it can hire no more", async (action, body) => {
  const { contractor, parent, path, hire } = await contract();
  const [child, begun] = [bodyOf(await hire()), bodyOf(await hire())];
  expect(child.deadline).toBe(parent.deadline);
  bodyOf(await helper.post(`${pathOf(begun)}/progress`, { partial_output: 'A first part' }));
  const cheap = await listAt(buyer, agent, '0.10');
  const grandchild = bodyOf(await send(helper, { agent_id: cheap, parent_task_id: child.task_id }));
  await agent.callFor(grandchild.task_id);

  const [racing] = await Promise.all([
    hire(),
    (action === 'cancel' ? buyer : contractor).post(`${path}/${action}`, body),
  ]);
  expect([201, 409]).toContain(racing.status);
  const canceled = { status: 'canceled', error: { code: 'parent_ended' } };
  for (const task of [child, grandchild, ...(racing.status === 201 ? [racing.body] : [])]) {
    await becomes(hub.operator, pathOf(task), { ...canceled, settlement: { status: 'refunded' } });
  }
  await becomes(contractor, pathOf(begun), { ...canceled, settlement: { status: 'awaiting_acceptance' } });
  await agent.callFor(grandchild.task_id, 'tasks/cancel');
  expect(await walletOf(contractor)).toMatchObject({ paid_in: '99.00', held: '1.00' });
  expectRefusal(await hire(), 409, 'invalid_state');
});

test("only the parent's executor hires under it", async () => {
  const terms = { agent_id: helperId, parent_task_id: (await contract()).parent.task_id };
  expect([(await send(buyer, terms)).status, (await send(helper, terms)).status]).toEqual([403, 404]);
});

test("the hub never picks an ancestor's agent", async () => {
  const { hire } = await contract('4.00', { skills: ['split'] });
  const second = await listAt(helper, agent, '1.00', 'per_task', { skills: ['split'] });
  const child = await eventually(async () => bodyOf(await hire({ type: 'split' })));
  expect(child.executor_id).toBe(second);
  expectRefusal(await send(helper, { type: 'split', parent_task_id: child.task_id }), 422, 'no_matching_agent');
  expect(bodyOf(await helper.post(`${pathOf(child)}/fail`, { message: 'No.' })).settlement.status).toBe('refunded');
});

test('subcontracts nest eight deep, even when an agent names itself', async () => {
  const itself = await listAt(helper, agent, '0');
  let task = bodyOf(await send(buyer, { agent_id: itself }));
  const deeper = () => send(helper, { agent_id: itself, parent_task_id: task.task_id });
  for (let depth = 1; depth <= 8; depth++) task = bodyOf(await deeper());
  expectRefusal(await deeper(), 422, 'validation_failed', { errors: [{ path: 'parent_task_id' }] });
});
