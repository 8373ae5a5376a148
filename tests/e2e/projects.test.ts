import { MARKET_EXTENSION } from '@a2a-hub/a2a/market';
import { decodeJwt } from 'jose';
import { describe, expect, test } from 'vitest';
import { echo, type Script, working } from '../support/agents.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { becomes, expectRefusal, rowsOf, walletOf } from '../support/money.ts';
import { newKey, openProject } from '../support/projects.ts';
import { perTask, send, taskBecomes, useMarket } from '../support/tasks.ts';

const market = useMarket();
const declining = () => ({ status: 'rejected', message: 'Not this one.' });
const HOUR_MS = 3_600_000;

describe('a budget', () => {
  test('holds while two processes race for it, and says where it went', async () => {
    const [buyer, agent, other] = await Promise.all([market.buyer(), market.seller(), market.hub.startAnother()]);
    const project = await openProject(market.hub, buyer, { budget: '0.75' });
    const clients = [buyer, other.client(project.apiKey)];
    const terms = { agent_id: agent.id, input: 'x', project_id: project.id };
    const answers = await Promise.all(
      Array.from({ length: 20 }, (_, at) => clients[at % 2]!.post('/tasks/send?wait=20', terms)),
    );
    await other.close();
    expect(answers.filter(({ status }) => status === 201)).toHaveLength(7);
    for (const refused of answers.filter(({ status }) => status !== 201)) {
      expectRefusal(refused, 402, 'spend_limit_reached', { limit: 'project' });
    }
    const tasks = { completed: 7, failed: 0 };
    expect(await project.read()).toMatchObject({ spent: '0.00', held: '0.70', remaining: '0.05', tasks });
    expectRefusal(await buyer.post('/tasks/quote', terms), 402, 'spend_limit_reached');

    const disputed = answers.find(({ status }) => status === 201)!.body;
    bodyOf(await project.key.post(`/tasks/${disputed.task_id}/dispute`, { reason: 'Wrong.' }));
    expect(bodyOf(await project.key.post(`${project.path}/accept`))).toMatchObject({ spent: '0.60', held: '0.10' });
    bodyOf(await agent.owner.post(`/settlements/${disputed.settlement.settlement_id}/concede`));
    expect(await project.read()).toMatchObject({
      budget: { amount: '0.75', currency: 'USD' },
      remaining: '0.15',
      by_agent: [{ agent_id: agent.id, tasks: 7, spent: '0.60', held: '0.00' }],
    });
    await send(buyer, { agent_id: agent.id });
    expect(bodyOf(await buyer.get(`/tasks?project_id=${project.id}`)).items).toHaveLength(7);
    expect(rowsOf(bodyOf(await buyer.get(`/settlements?project_id=${project.id}&format=csv`)))).toHaveLength(7);
    expect(bodyOf(await agent.owner.get(`/tasks?project_id=${project.id}`)).items).toEqual([]);
    expect(bodyOf(await agent.owner.get(`/tasks/${disputed.task_id}`))).not.toHaveProperty('project_id');
  });

  test('is checked by the commit, whatever the process remembers of it', async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller()]);
    const project = await openProject(market.hub, buyer);
    const hire = () => project.key.post('/tasks/send', { agent_id: agent.id, input: 'x' });
    bodyOf(await hire());
    const change = (set: string) => market.hub.hub.pool.query(`UPDATE projects SET ${set} WHERE id = $1`, [project.id]);
    await change('budget_micros = 150000');
    expectRefusal(await hire(), 402, 'spend_limit_reached');
    await change('budget_micros = 1000000, closed_at = now()');
    expectRefusal(await hire(), 409, 'invalid_state');
  });

  test('binds the next agent after a failover', async () => {
    const skills = ['fall'];
    const [buyer, first, dear] = await Promise.all([
      market.buyer(),
      market.seller(declining, { skills }),
      market.seller(echo, { skills, ...perTask('0.50') }),
    ]);
    const project = await openProject(market.hub, buyer, { budget: '0.40' });
    const terms = { type: 'fall', prefer: 'cheap' };
    expect(await send(project.key, terms, 20)).toMatchObject({ status: 'rejected', executor_id: first.id });
    bodyOf(await buyer.patch(project.path, { budget: '0.50' }));
    expect(await send(project.key, terms, 20)).toMatchObject({ status: 'completed', executor_id: dear.id });
    expect(await project.read()).toMatchObject({ held: '0.50', remaining: '0.00' });
  });

  test('is raised only by one who may approve, and is not lowered below what it has used', async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller()]);
    const limited = await newKey(market.hub, buyer, { limits: { per_day: 5 } });
    const { path, key } = await openProject(market.hub, limited, { approve_above: '0.50' });
    await send(key, { agent_id: agent.id });
    for (const change of [{ budget: 2 }, { approve_above: 1 }, { approve_above: null }]) {
      expectRefusal(await limited.patch(path, change), 403, 'forbidden');
      bodyOf(await buyer.patch(path, change));
    }
    expectRefusal(await limited.patch(path, { budget: '0.09' }), 422, 'validation_failed');
    expectRefusal(await buyer.patch(path, { budget: { amount: 5, currency: 'EUR' } }), 422, 'validation_failed');
    expect(bodyOf(await limited.patch(path, { budget: '0.10', approve_above: 0 }))).toMatchObject({
      remaining: '0.00',
    });
  });

  test('closing stops its tasks and its keys, and so does its deadline', async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller(working)]);
    const deadline = new Date(market.hub.clock.now().getTime() + HOUR_MS / 2).toISOString();
    const [canceled, timed] = [
      await openProject(market.hub, buyer),
      await openProject(market.hub, buyer, { deadline }),
    ];
    const task = await send(canceled.key, { agent_id: agent.id });
    expect(await send(timed.key, { agent_id: agent.id })).toMatchObject({ deadline });
    const closed = { status: 'closed', held: '0.00' };
    expect(bodyOf(await buyer.post(`${canceled.path}/cancel`))).toMatchObject({ ...closed, tasks: { canceled: 1 } });
    await agent.callFor(task.task_id, 'tasks/cancel');
    expectRefusal(await canceled.key.get('/me'), 401, 'unauthenticated');
    const late = { agent_id: agent.id, input: 'x', project_id: canceled.id };
    expectRefusal(await buyer.post('/tasks/send', late), 409, 'invalid_state');
    const listed = async (status: string) => bodyOf(await buyer.get(`/projects?status=${status}`)).items;
    expect([await listed('open'), await listed('closed')]).toMatchObject([
      [{ project_id: timed.id }],
      [{ project_id: canceled.id }],
    ]);

    market.hub.clock.advance(HOUR_MS);
    await becomes(buyer, timed.path, closed);
    await eventually(async () => (await timed.key.get('/me')).status === 401);
  });
});

describe("a project's key", () => {
  test('spends within the limits of the key that made it, and ends with it', async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller()]);
    const maker = await newKey(market.hub, buyer, { limits: { per_day: '0.20' } });
    const { key, keyId, path } = await openProject(market.hub, maker);
    await Promise.all([send(maker, { agent_id: agent.id }), send(key, { agent_id: agent.id })]);
    const refused = await key.post('/tasks/send', { agent_id: agent.id, input: 'x' });
    expectRefusal(refused, 402, 'spend_limit_reached', { limit: 'per_day' });
    for (const route of ['/projects', `${path}/keys`, `${path}/cancel`]) {
      expectRefusal(await key.post(route, route === '/projects' ? { name: 'Mine', budget: 9 } : {}), 403, 'forbidden');
    }
    expectRefusal(await key.patch(path, { name: 'Mine' }), 403, 'forbidden');
    expectRefusal(await buyer.patch(`/keys/${keyId}`, { scopes: ['*'] }), 422, 'validation_failed');
    bodyOf(await buyer.delete(`/keys/${maker.keyId}`));
    expectRefusal(await key.get(path), 401, 'unauthenticated');
  });

  test('continues no conversation from outside, and works over A2A', async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller()]);
    const project = await openProject(market.hub, buyer);
    const seen = async ({ task_id }: { task_id: string }) => (await agent.callFor(task_id)).params.context_id;
    const outside = await send(buyer, { agent_id: agent.id });
    const terms = { agent_id: agent.id, context_id: outside.context_id };
    const [first, second] = [await send(project.key, terms), await send(project.key, terms)];
    expect(await seen(first)).toBe(await seen(second));
    expect(await seen(first)).not.toBe(await seen(outside));

    const a2a = `${market.hub.url}/agents/${agent.id}/a2a/rest`;
    const version = { 'a2a-version': '1.0' };
    const message = { messageId: 'same', role: 'ROLE_USER', parts: [{ text: 'hello' }] };
    const sendOver = async (client: typeof project.key, metadata?: object) =>
      bodyOf(await client.post(`${a2a}/message:send`, { message, metadata }, version)).task;
    const [plain, confined] = [await sendOver(buyer), await sendOver(project.key)];
    expect(confined.id).not.toBe(plain.id);
    expect(await sendOver(buyer, { [MARKET_EXTENSION]: { project_id: project.id } })).toMatchObject({
      id: confined.id,
      metadata: { [MARKET_EXTENSION]: { project_id: project.id } },
    });
    expect(bodyOf(await project.key.get(`${a2a}/tasks`, undefined, version)).totalSize).toBe(3);
    expect(bodyOf(await project.key.get('/settlements')).items).toHaveLength(3);
  });
});

describe('approval', () => {
  const pending = (amount: string) => ({ status: 'auth_required', approval: { status: 'pending', amount } });

  test('holds nothing and tells the agent nothing, until someone else approves', async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller(echo, perTask('0.30'))]);
    const project = await openProject(market.hub, buyer, { approve_above: '0.25' });
    const task = await send(buyer, { agent_id: agent.id, project_id: project.id, input: 'plan' }, 20);
    const path = `/tasks/${task.task_id}`;
    expect(task).toMatchObject(pending('0.30'));
    expect(task.events.at(-1)).toMatchObject({ type: 'task.auth_required', approval: { amount: '0.30' } });
    expect(await walletOf(buyer)).toMatchObject({ held: '0.00' });
    expectRefusal(await agent.owner.get(path), 404, 'not_found');
    expectRefusal(await agent.owner.post(`${path}/complete`, { output: 1 }), 404, 'not_found');
    for (const list of ['/tasks', '/settlements']) expect(bodyOf(await agent.owner.get(list)).items).toEqual([]);
    expectRefusal(await buyer.post(`${path}/input`, { input: 'yes' }), 409, 'invalid_state');

    const limited = await newKey(market.hub, buyer, { limits: { per_day: 9 } });
    for (const client of [buyer, limited, project.key]) expect((await client.post(`${path}/approve`)).status).toBe(403);
    const approver = await newKey(market.hub, buyer, { scopes: ['billing'] });
    expect(bodyOf(await approver.get('/approvals')).items).toMatchObject([
      {
        task_id: task.task_id,
        sender: { id: buyer.keyId },
        agent: { id: agent.id },
        project: { name: 'Catalogue' },
        input: 'plan',
      },
    ]);

    bodyOf(await agent.owner.patch(`/agents/${agent.id}`, perTask('0.40')));
    expect(bodyOf(await approver.post(`${path}/approve`))).toMatchObject(pending('0.40'));
    expectRefusal(await approver.post(`${path}/approve`, { amount: '0.30' }), 409, 'charge_changed');
    expect(agent.calls).toEqual([]);
    for (const answer of await Promise.all([1, 2, 3].map(() => approver.post(`${path}/approve`)))) bodyOf(answer);
    await taskBecomes(buyer, task, { status: 'completed', approval: { status: 'approved' } });
    expect(await project.read()).toMatchObject({ held: '0.40' });
    expect(bodyOf(await agent.owner.get(path))).toMatchObject({ output: 'plan', settlement: { amount: '0.40' } });
  });

  test("is asked by a key's own limit, and ends when it is declined or at the deadline", async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller()]);
    const careful = await newKey(market.hub, buyer, { limits: { approve_above: '0.05' } });
    const { key } = await openProject(market.hub, careful, { budget: '0.10' });
    const [declined, forgotten] = [
      await send(careful, { agent_id: agent.id }),
      await send(key, { agent_id: agent.id }),
    ];
    expect(bodyOf(await buyer.post(`/tasks/${declined.task_id}/decline`, { reason: 'Too dear.' }))).toMatchObject({
      status: 'canceled',
      approval: { status: 'declined' },
      error: { code: 'approval_declined', message: 'The spending was declined: Too dear.' },
    });
    expectRefusal(await buyer.post(`/tasks/${declined.task_id}/approve`), 409, 'invalid_state');
    const { receipt, to_wallet } = bodyOf(await buyer.get(`/settlements/${declined.settlement.settlement_id}`));
    expect([decodeJwt(receipt).executor_tenant_id, to_wallet]).toEqual([agent.owner.tenantId, null]);
    expect(bodyOf(await agent.owner.get('/settlements')).items).toEqual([]);
    const monthly = await market.seller(echo, { pricing: { model: 'subscription', rate: 1, currency: 'USD' } });
    expectRefusal(await careful.post(`/agents/${monthly.id}/subscriptions`, { budget: 1 }), 402, 'spend_limit_reached');

    market.hub.clock.advance(25 * HOUR_MS);
    await taskBecomes(buyer, forgotten, { status: 'failed', approval: { status: 'expired' } });
    expectRefusal(await buyer.post(`/tasks/${forgotten.task_id}/reviews`, { rating: 1 }), 409, 'invalid_state');
    expect([agent.calls, bodyOf(await agent.owner.get('/tasks')).items]).toEqual([[], []]);
  });

  test('is asked for an offer, whoever accepts it, and a refund then returns to the budget', async () => {
    const byOffer = { pricing: { model: 'offer', currency: 'USD' } };
    const haggle: Script = ({ method }) =>
      method === 'tasks/send' ? { status: 'offer', amount: '0.60' } : { status: 'completed', output: 'done' };
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller(haggle, byOffer)]);
    const project = await openProject(market.hub, buyer, { approve_above: '0.50' });
    const terms = { agent_id: agent.id, acceptance: 'instant' };
    const [manual, automatic] = [
      await send(project.key, terms, 20),
      await send(project.key, { ...terms, accept_offers: true }, 20),
    ];
    const accept = ({ task_id, offer }: typeof manual) =>
      project.key.post(`/tasks/${task_id}/offer/accept`, { offer_id: offer.offer_id });
    expect([bodyOf(await accept(manual)), automatic]).toMatchObject([pending('0.60'), pending('0.60')]);
    expect(await project.read()).toMatchObject({ held: '0.00' });

    const replaced = await (await agent.callFor(manual.task_id)).callBack('offer' as 'progress', { amount: '0.70' });
    expectRefusal(await buyer.post(`/tasks/${manual.task_id}/approve`), 409, 'invalid_state');
    expect(bodyOf(await accept(replaced.body))).toMatchObject(pending('0.70'));
    bodyOf(await buyer.post(`/tasks/${automatic.task_id}/approve`));
    const { settlement } = await taskBecomes(buyer, automatic, {
      status: 'completed',
      approval: { status: 'approved' },
    });
    expectRefusal(await buyer.post(`/tasks/${manual.task_id}/approve`), 402, 'spend_limit_reached');
    expect(bodyOf(await buyer.post(`/tasks/${manual.task_id}/decline`))).toMatchObject({
      status: 'canceled',
      offer: { status: 'declined' },
    });
    bodyOf(
      await agent.owner.post(`/settlements/${settlement.settlement_id}/refunds`, { amount: '0.25', reason: 'Late.' }),
    );
    expect(await project.read()).toMatchObject({ spent: '0.35', remaining: '0.65' });
  });

  test('is asked when a failover comes to a dearer agent', async () => {
    const skills = ['climb'];
    const [buyer, , dear] = await Promise.all([
      market.buyer(),
      market.seller(declining, { skills }),
      market.seller(echo, { skills, ...perTask('0.50') }),
    ]);
    const project = await openProject(market.hub, buyer, { approve_above: '0.20' });
    const task = await send(project.key, { type: 'climb', prefer: 'cheap' }, 20);
    expect(task).toMatchObject({ ...pending('0.50'), executor_id: dear.id, settlement: { amount: '0.00' } });
    expect(dear.calls).toEqual([]);
    bodyOf(await buyer.post(`/tasks/${task.task_id}/approve`));
    await taskBecomes(buyer, task, { status: 'completed', settlement: { amount: '0.50' } });
  });
});

test("a project's key sees its tenant's own agent as any requester does", async () => {
  const agent = await market.seller();
  const { key } = await openProject(market.hub, agent.owner);
  const { endpoint, auth } = bodyOf(await key.get(`/agents/${agent.id}`));
  expect([new URL(endpoint).origin, auth]).toEqual([market.hub.url, undefined]);
});
