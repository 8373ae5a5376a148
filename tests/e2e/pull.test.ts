import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';
import { becomes, expectRefusal, expectSoundBooks, walletOf } from '../support/money.ts';

const LEASE_MS = 30_000;

let hub: TestHub;
beforeAll(async () => void (hub = await startTestHub()));
afterAll(async () => {
  await expectSoundBooks(hub);
  await hub.close();
});

async function pullAgent(card = {}, on = hub) {
  const [owner, buyer] = await Promise.all([on.newTenant(), on.newTenant({ credit: 10 })]);
  const { agent_id } = bodyOf(
    await owner.post('/agents', {
      agent_name: `Puller ${randomUUID()}`,
      description: 'Pulls its tasks.',
      skills: ['pulled'],
      delivery: 'pull',
      input_schema: {},
      output_schema: {},
      pricing: { model: 'per_task', rate: '1', currency: 'USD' },
      ...card,
    }),
  );
  return {
    owner,
    buyer,
    agent_id,
    send: async (input: unknown = 'work', from = buyer) =>
      bodyOf(await from.post('/tasks/send', { agent_id, input, acceptance: 'instant' })),
    /** Null, or the claim with a client for its token. */
    async claim(wait = 0) {
      const { claim } = bodyOf(await owner.post(`/agents/${agent_id}/claim?wait=${wait}`));
      if (!claim) return null;
      const copy = on.client(claim.callback.token);
      const post = (action: string, body?: object) => copy.post(`/tasks/${claim.task_id}/${action}`, body);
      return { ...claim, post, giveBack: () => copy.delete(`/tasks/${claim.task_id}/lease`) };
    },
  };
}

function hasAttempts({ buyer }, { task_id }, count: number) {
  return eventually(async () => bodyOf(await buyer.get(`/tasks/${task_id}`)).attempts.length === count);
}

test('a waiting copy gets the next task with its terms, and is paid on delivery', async () => {
  const agent = await pullAgent();
  expect(await agent.claim()).toBeNull();
  const waiting = agent.claim(30);
  const task = await agent.send({ n: 1 });
  const claim = await waiting;
  expect(claim).toMatchObject({
    task_id: task.task_id,
    type: 'pulled',
    input: { n: 1 },
    attempt: 1,
    lease_seconds: 30,
    max_payout: { amount: '0.975', currency: 'USD' },
    messages: [],
  });
  expect(bodyOf(await claim.post('complete', { output: 2 })).settlement.status).toBe('settled');
  expect(await walletOf(agent.owner)).toMatchObject({ available: '0.975' });
});

test('copies that claim at once never share a task', async () => {
  const agent = await pullAgent();
  const tasks = await Promise.all([1, 2, 3, 4, 5].map((input) => agent.send(input)));
  const claims = await Promise.all(Array.from({ length: 8 }, () => agent.claim()));
  const claimed = claims.flatMap<string>((claim) => claim?.task_id ?? []);
  expect(claimed.toSorted()).toEqual(tasks.map<string>(({ task_id }) => task_id).toSorted());
});

test('a renewed lease keeps the task, a lost one passes it on, and the late answer is not paid', async () => {
  const agent = await pullAgent();
  const task = await agent.send();
  const first = await agent.claim();
  for (let renewals = 0; renewals < 3; renewals++) {
    hub.clock.advance(LEASE_MS / 2);
    expect(bodyOf(await first.post('lease'))).toEqual({ status: 'working', lease_seconds: 30, answers: [] });
  }
  expect(await agent.claim()).toBeNull();

  hub.clock.advance(LEASE_MS);
  const second = await agent.claim(30);
  expect(second).toMatchObject({ task_id: task.task_id, input: 'work', attempt: 2 });
  expectRefusal(await first.post('lease'), 409, 'lease_lost');
  expectRefusal(await first.post('complete', { output: 'late' }), 409, 'invalid_state');
  bodyOf(await second.post('complete', { output: 'in time' }));
  expectRefusal(await first.post('complete', { output: 'in time' }), 409, 'invalid_state');
  await becomes(agent.buyer, `/tasks/${task.task_id}`, { output: 'in time' });
  expect(await walletOf(agent.buyer)).toMatchObject({ available: '9.00', held: '0.00' });
  expect(await walletOf(agent.owner)).toMatchObject({ available: '0.975' });
});

test('a task that is given back can be claimed at once, and is refunded after seven copies', async () => {
  const agent = await pullAgent();
  const task = await agent.send();
  for (let attempt = 1; attempt <= 7; attempt++) {
    const claim = await agent.claim();
    expect(claim.attempt).toBe(attempt);
    expect((await claim.giveBack()).status).toBe(204);
  }
  await becomes(agent.buyer, `/tasks/${task.task_id}`, { status: 'failed', settlement: { status: 'refunded' } });
});

test('a waiting renewal hears of an answer, and of a cancellation', async () => {
  const agent = await pullAgent();
  const { task_id } = await agent.send();
  const claim = await agent.claim();
  bodyOf(await claim.post('progress', { message: 'Which colour?', input_required: true }));
  const answered = claim.post('lease?wait=15');
  bodyOf(await agent.buyer.post(`/tasks/${task_id}/input`, { input: { colour: 'red' } }));
  expect(bodyOf(await answered)).toMatchObject({ status: 'working', answers: [{ colour: 'red' }] });
  const canceled = claim.post('lease?wait=15', { answers_seen: 1 });
  bodyOf(await agent.buyer.post(`/tasks/${task_id}/cancel`));
  expect(bodyOf(await canceled)).toMatchObject({ status: 'canceled', answers: [] });
});

test('a question outlives its copy: the next gets the request, the question and the answer', async () => {
  const agent = await pullAgent();
  const task = await agent.send('paint it');
  bodyOf(await (await agent.claim()).post('progress', { message: 'Which colour?', input_required: true }));
  hub.clock.advance(LEASE_MS);
  await hasAttempts(agent, task, 2);
  expect(await agent.claim()).toBeNull();
  await becomes(agent.buyer, `/tasks/${task.task_id}`, { status: 'input_required' });
  bodyOf(await agent.buyer.post(`/tasks/${task.task_id}/input`, { input: 'red' }));
  expect(await agent.claim()).toMatchObject({
    input: 'paint it',
    messages: [
      { role: 'agent', parts: [{ text: 'Which colour?' }] },
      { role: 'user', parts: [{ text: 'red' }] },
    ],
  });
});

test('max_concurrency binds all copies together, and requesters take turns', async () => {
  const agent = await pullAgent({ max_concurrency: 1 });
  for (const input of ['a1', 'a2', 'a3']) await agent.send(input);
  await agent.send('b1', await hub.newTenant({ credit: 1 }));
  const first = await agent.claim();
  expect(await agent.claim()).toBeNull();
  const waiting = agent.claim(30);
  bodyOf(await first.post('complete', { output: '' }));
  expect([first.input, (await waiting).input]).toEqual(['a1', 'b1']);
});

test('a task that no copy claims moves on if the hub chose the agent, and else waits until its deadline', async () => {
  const price = (rate: string) => ({ skills: ['absent'], pricing: { model: 'per_task', rate, currency: 'USD' } });
  const absent = await pullAgent(price('0.1'));
  const named = await absent.send();
  const matched = bodyOf(await absent.buyer.post('/tasks/send', { type: 'absent', input: 'matched' }));
  const present = await pullAgent(price('0.9'));
  hub.clock.advance(30_000);
  expect(await present.claim(30)).toMatchObject({ task_id: matched.task_id });
  hub.clock.advance(3_600_000);
  const refunded = { error: { code: 'deadline_exceeded' }, settlement: { status: 'refunded' } };
  await becomes(absent.buyer, `/tasks/${named.task_id}`, refunded);
});

test('a claim that is repeated with its Idempotency-Key is the same claim', async () => {
  const agent = await pullAgent();
  await Promise.all([agent.send(1), agent.send(2)]);
  const claim = () => agent.owner.post(`/agents/${agent.agent_id}/claim`, undefined, { 'idempotency-key': 'one' });
  const first = bodyOf(await claim());
  expect(first.claim.attempt).toBe(1);
  expect(bodyOf(await claim())).toEqual(first);
});

test("only the owner claims, and only the claim's own token renews", async () => {
  const agent = await pullAgent();
  await Promise.all([agent.send(), agent.send()]);
  const claimPath = `/agents/${agent.agent_id}/claim`;
  expectRefusal(await agent.buyer.post(claimPath), 404, 'not_found');
  const [one, other] = [await agent.claim(), await agent.claim()];
  expectRefusal(await agent.owner.post(`/tasks/${one.task_id}/lease`), 403, 'forbidden');
  expectRefusal(await hub.client(other.callback.token).post(`/tasks/${one.task_id}/lease`), 404, 'not_found');
  bodyOf(await agent.owner.delete(`/agents/${agent.agent_id}`));
  expectRefusal(await agent.owner.post(claimPath), 409, 'agent_unavailable');
});

test('a lease that ran out while the hub was down can still be renewed', async () => {
  const down = await startTestHub({}, { worker: false });
  const agent = await pullAgent({}, down);
  const task = await agent.send();
  const deadline = new Date(Date.now() + 60_000).toISOString();
  const unclaimed = bodyOf(await agent.buyer.post('/tasks/send', { agent_id: agent.agent_id, input: 2, deadline }));
  const claim = await agent.claim();
  down.clock.advance(120_000);
  await down.startAnother({}, { worker: true });
  await becomes(agent.buyer, `/tasks/${unclaimed.task_id}`, { status: 'failed' });
  bodyOf(await claim.post('lease'));
  expect(bodyOf(await claim.post('complete', { output: 1 }))).toMatchObject({ task_id: task.task_id, attempts: [{}] });
  await down.close();
});
