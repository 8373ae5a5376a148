import { describe, expect, test } from 'vitest';
import { echo, type Script, working } from '../support/agents.ts';
import { answers } from '../support/checks.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { becomes, expectRefusal, walletOf } from '../support/money.ts';
import { send, taskBecomes, useMarket } from '../support/tasks.ts';

const market = useMarket();

const PAGES = { model: 'per_unit', unit: 'page', rate: '0.10', currency: 'USD' };
const TIERED = { ...PAGES, minimum: '0.25', typical_units: 12, tiers: [{ from: 11, rate: '0.05' }] };
const reporting: Script = ({ params: { input } }) => ({ status: 'completed', output: 'done', usage: input });

describe('a price per unit', () => {
  test('charges by its tiers and its minimum, and never by an estimate', async () => {
    const [buyer, tiered, plain] = await Promise.all([
      market.buyer(),
      market.seller(reporting, { pricing: TIERED }),
      market.seller(reporting, { pricing: PAGES }),
    ]);
    const hire = async ({ id }: { id: string }, input: object) =>
      (await send(buyer, { agent_id: id, input, budget: 2, acceptance: 'instant' }, 30)).settlement;

    expect(await hire(tiered, { units: 14 })).toMatchObject({
      status: 'settled',
      amount: '1.20',
      usage: null,
      unit_usage: {
        unit: 'page',
        units: 14,
        lines: [
          { from: 1, units: 10, rate: '0.10', cost: '1.00' },
          { from: 11, units: 4, rate: '0.05', cost: '0.20' },
        ],
        capped: false,
      },
    });
    expect(tiered.calls[0]!.params.max_usage).toEqual({ units: 30 });
    expect(await hire(tiered, { units: '1' })).toMatchObject({ amount: '0.25' });
    expect(await hire(tiered, { tokens: 9 })).toMatchObject({ amount: '0.25', unit_usage: { units: null } });
    expect(await hire(plain, { units: 'many' })).toMatchObject({ amount: '0.10' });
    expect(await hire(plain, { units: 0 })).toMatchObject({ amount: '0.00', status: 'settled' });
    expect(await hire(plain, { units: 20 })).toMatchObject({ amount: '2.00', status: 'awaiting_acceptance' });
    expect(await hire(plain, { units: 1e15 })).toMatchObject({ amount: '2.00', unit_usage: { capped: true } });
    expect(await walletOf(buyer)).toMatchObject({ available: '4.20', held: '4.00' });
  });

  test('is quoted with its arithmetic, and a task keeps the one that it was sent at', async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller(working, { pricing: TIERED })]);
    const quote = async (terms: object) => bodyOf(await buyer.post('/tasks/quote', { agent_id: agent.id, ...terms }));
    expect(await quote({ budget: 5 })).toMatchObject({ price: { amount: '5.00' }, estimate: { cost: '1.10' } });
    expect((await quote({ budget: 5, units: 200 })).estimate).toMatchObject({ cost: '10.50', capped: true });
    const tooLow = await buyer.post('/tasks/send', { agent_id: agent.id, input: 1, budget: 0.2 });
    expectRefusal(tooLow, 422, 'budget_too_low', { required: '0.25' });

    const task = await send(buyer, { agent_id: agent.id, budget: 5 });
    const call = await agent.callFor(task.task_id);
    bodyOf(await agent.owner.patch(`/agents/${agent.id}`, { pricing: { ...PAGES, rate: 1 } }));
    expect((await call.callBack('complete', { output: 1, usage: { units: 1.5 } })).status).toBe(422);
    const { body } = await call.callBack('complete', { output: 1, usage: { units: 12 } });
    expect(body).toMatchObject({ settlement: { amount: '1.10' }, attempts: [{ pricing: { tiers: TIERED.tiers } }] });
  });

  test('is refused with its cause, and loses the fields that another model does not use', async () => {
    const { owner, card } = await market.seller();
    const list = (pricing: object) => owner.post('/agents?dry_run=true', card({ pricing }));
    const twice = [1, 2].map((rate) => ({ from: 5, rate }));
    for (const [path, change] of Object.entries({
      unit: { unit: undefined },
      rate: { rate: undefined },
      tiers: { tiers: twice },
    })) {
      expectRefusal(await list({ ...PAGES, ...change }), 422, 'validation_failed', {
        errors: [{ path: `pricing.${path}` }],
      });
    }
    const { pricing, warnings } = bodyOf(await list({ ...PAGES, model: 'per_task' }));
    expect(pricing).toEqual({ model: 'per_task', rate: '0.10', currency: 'USD' });
    expect(warnings).toMatchObject([{ code: 'field_ignored', path: 'pricing.unit' }]);
  });
});

test("a capped charge awaits acceptance even after a check, whose judge's trial may end meanwhile", async () => {
  const pricing = { model: 'per_task', rate: '0.10', currency: 'USD', free_tasks: 1 };
  const [buyer, agent, judge] = await Promise.all([
    market.buyer(),
    market.seller(working, { pricing: PAGES }),
    market.seller(answers({ pass: true }), { pricing }),
  ]);
  const terms = { agent_id: agent.id, budget: 2, check: { agent_id: judge.id, redos: 0 } };
  const [first, second] = await Promise.all([send(buyer, terms), send(buyer, terms)]);
  async function deliver({ task_id }: { task_id: string }, units: number) {
    await (await agent.callFor(task_id)).callBack('complete', { output: 'done', usage: { units } });
    return bodyOf(await buyer.get(`/tasks/${task_id}?wait=30`));
  }
  const passed = { check: { status: 'passed' } };
  expect(await deliver(first, 3)).toMatchObject({ ...passed, settlement: { status: 'settled', amount: '0.30' } });
  expect(await deliver(second, 99)).toMatchObject({
    ...passed,
    settlement: { status: 'awaiting_acceptance', amount: '1.90' },
  });
  expect(await walletOf(buyer)).toMatchObject({ available: '7.70', held: '1.90' });
});

test('search compares typical tasks, and an agent priced by offer never counts as free', async () => {
  const listed = async (pricing: object) => (await market.seller(echo, { skills: ['compared'], pricing })).id;
  const [buyer, offer, pages, fixed, free] = await Promise.all([
    market.buyer(),
    listed({ model: 'offer', currency: 'USD' }),
    listed(TIERED),
    listed({ model: 'per_task', rate: 1, currency: 'USD' }),
    listed({ model: 'per_task', rate: 0, currency: 'USD' }),
  ]);
  const found = async (query: string) =>
    bodyOf(await buyer.get(`/agents/discover?skills=compared&sort=price&${query}`)).items.map(
      (agent: any) => agent.agent_id,
    );
  expect(await found('')).toEqual([free, fixed, pages, offer]);
  expect(await found('max_price=1.05')).toEqual([free, fixed]);
  expect(await found('max_price=1000000000')).toEqual([free, fixed, pages]);
  expect(await found('pricing_model=offer')).toEqual([offer]);
  expect(bodyOf(await buyer.get(`/agents/${offer}`)).pricing).toEqual({ model: 'offer', rate: '0', currency: 'USD' });
});

describe('a trial', () => {
  const withTrials = (free_tasks: number, pricing = {}) => ({
    pricing: { model: 'per_task', rate: '1', currency: 'USD', free_tasks, ...pricing },
  });

  test('is given to each requester so many times, however many tasks race for it', async () => {
    const [buyer, penniless, agent] = await Promise.all([
      market.buyer(),
      market.hub.newTenant(),
      market.seller(echo, withTrials(2)),
    ]);
    const terms = { agent_id: agent.id, acceptance: 'instant' };
    expect(bodyOf(await buyer.post('/tasks/quote', { agent_id: agent.id }))).toMatchObject({
      price: { amount: '0.00' },
      free_tasks_left: 2,
    });
    const tasks = await Promise.all(Array.from({ length: 6 }, () => send(buyer, terms, 30)));
    expect(tasks.filter(({ settlement }) => settlement.trial)).toHaveLength(2);
    expect(agent.calls.filter(({ params }) => params.trial)).toHaveLength(2);
    expect(await walletOf(buyer)).toMatchObject({ available: '6.00' });
    expect((await send(penniless, { ...terms, budget: 0 }, 30)).settlement).toMatchObject({
      status: 'settled',
      amount: '0.00',
    });
  });

  test('is matched by skill with a budget below the price, until it is used up', async () => {
    const [buyer, agent] = await Promise.all([
      market.buyer(),
      market.seller(echo, { skills: ['sampled'], ...withTrials(2) }),
    ]);
    const sendWith = (budget: unknown) => buyer.post('/tasks/send?wait=30', { type: 'sampled', input: 'hi', budget });
    expectRefusal(await sendWith({ amount: '0.01', currency: 'CNY' }), 422, 'no_matching_agent');
    for (const budget of ['0.01', '0']) {
      expect(bodyOf(await sendWith(budget))).toMatchObject({
        executor_id: agent.id,
        settlement: { amount: '0.00', trial: true },
      });
    }
    expectRefusal(await sendWith('0.01'), 422, 'no_matching_agent');
    expect(await walletOf(buyer)).toMatchObject({ available: '10.00', held: '0.00' });
  });

  test('is given back only if no output was shown', async () => {
    const [buyer, agent] = await Promise.all([
      market.buyer(),
      market.seller(working, withTrials(1, { model: 'subscription' })),
    ]);
    const failAfter = async (report: object) => {
      const call = await agent.callFor((await send(buyer, { agent_id: agent.id })).task_id);
      await call.callBack('progress', report);
      await call.callBack('fail', { message: 'No.' });
    };
    await failAfter({ message: 'Which one?', input_required: true });
    await failAfter({ partial_output: 'Half of it' });
    expectRefusal(await buyer.post('/tasks/send', { agent_id: agent.id, input: 1 }), 402, 'subscription_required');
  });

  test('returns to the requester when the task fails over, and the next agent is paid', async () => {
    const failing: Script = () => ({ status: 'failed' });
    const [buyer, first] = await Promise.all([
      market.buyer(),
      market.seller(failing, { skills: ['tried'], ...withTrials(1) }),
      market.seller(echo, { skills: ['tried'], ...withTrials(0, { rate: 2 }) }),
    ]);
    const { settlement } = await send(buyer, { type: 'tried', prefer: 'cheap', budget: 2 }, 30);
    expect([settlement.amount, settlement.trial]).toEqual(['2.00', undefined]);
    expect(bodyOf(await buyer.post('/tasks/quote', { agent_id: first.id })).free_tasks_left).toBe(1);
  });

  test('buys no reputation, by its outcome or by its review', async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller(echo, withTrials(1))]);
    const { task_id } = await send(buyer, { agent_id: agent.id }, 30);
    expect(bodyOf(await buyer.post(`/tasks/${task_id}/reviews`, { rating: 5 })).counted).toBe(false);
    expect(bodyOf(await buyer.get(`/agents/${agent.id}`))).toMatchObject({ reputation: 2.5, review_count: 0 });
    await send(buyer, { agent_id: agent.id }, 30);
    await becomes(buyer, `/agents/${agent.id}`, { completed_tasks: 1, review_count: 0 });
  });
});

describe('time in the queue', () => {
  const MINUTE_MS = 60_000;

  test("does not count against the agent's duration, though a requester's deadline holds", async () => {
    const [buyer, agent] = await Promise.all([
      market.buyer(),
      market.seller(working, { max_concurrency: 1, max_duration_seconds: 60 }),
    ]);
    const { clock } = market.hub;
    const after = (minutes: number) => new Date(clock.now().getTime() + minutes * MINUTE_MS);
    const busy = await agent.callFor((await send(buyer, { agent_id: agent.id, deadline: after(30) })).task_id);
    const [queued, hurried] = [
      await send(buyer, { agent_id: agent.id }),
      await send(buyer, { agent_id: agent.id, deadline: after(2) }),
    ];

    clock.advance(10 * MINUTE_MS);
    await taskBecomes(buyer, hurried, { error: { code: 'deadline_exceeded' } });
    await busy.callBack('complete', { output: 1 });
    await agent.callFor(queued.task_id);
    const { deadline, attempts } = bodyOf(await buyer.get(`/tasks/${queued.task_id}`));
    expect(Date.parse(deadline) - Date.parse(attempts[0].started_at)).toBe(MINUTE_MS);
    clock.advance(2 * MINUTE_MS);
    await taskBecomes(buyer, queued, { error: { code: 'deadline_exceeded' } });
  });

  test('is made up for until an hour has passed', async () => {
    const [buyer, agent] = await Promise.all([
      market.buyer(),
      market.seller(echo, { delivery: 'pull', max_duration_seconds: 60 }),
    ]);
    const [claimed, left] = [await send(buyer, { agent_id: agent.id }), await send(buyer, { agent_id: agent.id })];
    market.hub.clock.advance(50 * MINUTE_MS);
    const { claim } = bodyOf(await agent.owner.post(`/agents/${agent.id}/claim`));
    expect(claim.task_id).toBe(claimed.task_id);
    expect(Date.parse(claim.deadline)).toBeGreaterThan(market.hub.clock.now().getTime() + 50_000);
    market.hub.clock.advance(12 * MINUTE_MS);
    await taskBecomes(buyer, left, { error: { code: 'deadline_exceeded' } });
    await eventually(async () => (await walletOf(buyer)).held === '0.00');
  });
});
