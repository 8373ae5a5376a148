import { HubClient, type Job, sell } from '@a2a-hub/sdk';
import { describe, expect, onTestFinished, test } from 'vitest';
import { collect, MARKET, officialClient } from '../support/a2a-clients.ts';
import { type Script, working } from '../support/agents.ts';
import { type ApiClient, bodyOf } from '../support/hub.ts';
import { approve, newSigner } from '../support/mandates.ts';
import { expectRefusal, walletOf } from '../support/money.ts';
import { startStockAgent } from '../support/stock-agents.ts';
import { perTask, send, useMarket } from '../support/tasks.ts';

const market = useMarket();

const BY_OFFER = { pricing: { model: 'offer', currency: 'USD' } } as const;
const inHours = (hours: number) => new Date(market.hub.clock.now().getTime() + hours * 3_600_000).toISOString();

/** Offers the terms that are its input, and delivers what it is told in answer. */
const bargaining: Script = ({ method, params: { input, accepted_offer, declined_offer } }) =>
  method === 'tasks/send'
    ? { status: 'offer', ...input }
    : { status: 'completed', output: { accepted_offer, declined_offer } };

const answer = (client: ApiClient, { task_id, offer }: any, verdict = 'accept') =>
  client.post(`/tasks/${task_id}/offer/${verdict}?wait=${offer.wait ?? 30}`, { offer_id: offer.offer_id });
const atOnce = (task: any) => ({ ...task, offer: { ...task.offer, wait: 0 } });

describe('an agent priced by offer', () => {
  test('is paid what the requester accepts, also above the budget', async () => {
    const [buyer, stranger, agent] = await Promise.all([
      market.buyer(),
      market.buyer(),
      market.seller(bargaining, BY_OFFER),
    ]);
    const input = { amount: 4, note: 'Forty pages.' };
    const task = await send(buyer, { agent_id: agent.id, input, budget: 1, acceptance: 'instant' }, 30);
    expect(task).toMatchObject({
      status: 'input_required',
      settlement: { status: 'held', amount: '0.00' },
      offer: { amount: '4.00', currency: 'USD', deadline: null, note: 'Forty pages.', status: 'open' },
    });
    expectRefusal(await buyer.post(`/tasks/${task.task_id}/input`, { input: 'Yes' }), 409, 'offer_open');
    expectRefusal(await answer(stranger, task), 404, 'not_found');
    expectRefusal(await answer(agent.owner, task), 403, 'forbidden');
    expectRefusal(await buyer.post(`/tasks/${task.task_id}/offer`, { amount: 0 }), 403, 'forbidden');

    const [done, again] = await Promise.all([answer(buyer, task), answer(buyer, task)]);
    expect(again.status).toBe(200);
    expect(bodyOf(done)).toMatchObject({
      budget: { amount: '4.00' },
      settlement: { status: 'settled', amount: '4.00', fee: '0.10', agreed: true },
      output: { accepted_offer: { offer_id: task.offer.offer_id, max_payout: { amount: '3.90' } } },
    });
    expect(await walletOf(buyer)).toMatchObject({ available: '6.00', held: '0.00' });
  });

  test('is told to stop when its price is declined, and fails when its offer is unusable', async () => {
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller(bargaining, BY_OFFER)]);
    const task = await send(buyer, { agent_id: agent.id, input: { amount: 4 } }, 30);
    expect(bodyOf(await answer(buyer, task, 'decline'))).toMatchObject({
      status: 'canceled',
      error: { code: 'offer_declined' },
      offer: { status: 'declined' },
      settlement: { status: 'refunded', amount: '0.00' },
    });
    await agent.callFor(task.task_id, 'tasks/cancel');
    expectRefusal(await answer(buyer, task), 409, 'invalid_state');
    for (const input of [{}, { amount: -1 }, { amount: 1, currency: 'EUR' }, { deadline: inHours(24 * 31) }]) {
      expect((await send(buyer, { agent_id: agent.id, input }, 30)).error.code).toBe('offer_invalid');
    }
  });

  test('is matched, and accepted without asking, only under accept_offers and within its terms', async () => {
    const [buyer] = await Promise.all([market.buyer(3), market.seller(bargaining, { ...BY_OFFER, skills: ['bid'] })]);
    expectRefusal(await buyer.post('/tasks/send', { type: 'bid', input: { amount: 1 } }), 422, 'no_matching_agent');
    const hire = (input: object) => send(buyer, { type: 'bid', input, budget: 5, accept_offers: true }, 30);
    const done = await hire({ amount: 2, deadline: inHours(0.5) });
    expect(done).toMatchObject({ status: 'completed', budget: { amount: '5.00' }, settlement: { amount: '2.00' } });
    expect(done.events.map(({ status }: any) => status)).not.toContain('input_required');
    const pastWallet = { amount: 2 };
    for (const input of [{ amount: 6 }, { amount: 0.5, deadline: inHours(2) }, pastWallet]) {
      expect(await hire(input)).toMatchObject({ offer: { status: 'open' }, settlement: { amount: '0.00' } });
    }
  });

  test('is not made to wait for the agreed price again in a redo', async () => {
    const [buyer, agent] = await Promise.all([
      market.buyer(),
      market.seller(
        ({ params: { accepted_offer, redo } }) =>
          accepted_offer ? { status: 'completed', output: redo ? 1 : 'one' } : { status: 'offer', amount: 2 },
        { ...BY_OFFER, guarantee: { schema: true } },
      ),
    ]);
    const terms = { agent_id: agent.id, budget: 2, accept_offers: true, check: { schema: { type: 'number' } } };
    expect(await send(buyer, terms, 30)).toMatchObject({
      output: 1,
      settlement: { status: 'settled', amount: '2.00' },
    });
  });

  test("has its offer approved in its own currency, and not in the budget's", async () => {
    const pricing = { model: 'offer', currency: 'EUR' };
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller(bargaining, { pricing })]);
    const limits = { currency: 'EUR', approve_above: 1 };
    const sender = market.hub.client(bodyOf(await buyer.post('/keys', { name: 'Watched', limits })).api_key);
    const budget = { amount: 1, currency: 'USD' };
    const task = await send(sender, { agent_id: agent.id, input: { amount: 4 }, budget }, 30);
    expect(bodyOf(await answer(sender, atOnce(task)))).toMatchObject({
      approval: { status: 'pending', amount: '4.00', currency: 'EUR' },
      status_message: { parts: [{ text: expect.stringContaining('4.00 EUR') }] },
    });
    expect(JSON.stringify(bodyOf(await buyer.get('/attention')))).toContain('4.00 EUR');
  });

  test('works for nothing on a trial', async () => {
    const pricing = { ...BY_OFFER.pricing, free_tasks: 1 };
    const [buyer, agent] = await Promise.all([market.buyer(), market.seller(bargaining, { pricing })]);
    const task = await send(buyer, { agent_id: agent.id, input: { amount: 4 } }, 30);
    expect(task).toMatchObject({ status: 'completed', offer: { amount: '0.00' }, settlement: { amount: '0.00' } });
  });

  test('passes its test task by making an offer', async () => {
    const { owner, card } = await market.seller(bargaining);
    const listing = card({ ...BY_OFFER, test_task: { input: { amount: 1 } } });
    expect(bodyOf(await owner.post('/agents?trial=true', listing)).trial.ok).toBe(true);
  });
});

describe('an offer halfway', () => {
  async function underWay(buyer: ApiClient, terms = {}) {
    const agent = await market.seller(working, perTask('1'));
    const { task_id } = await send(buyer, { agent_id: agent.id, ...terms });
    const call = await agent.callFor(task_id);
    const executor = market.hub.client(call.params.callback.token);
    const offer = async (terms: object) => atOnce(bodyOf(await executor.post(`/tasks/${task_id}/offer`, terms)));
    return { agent, task_id, call, executor, offer };
  }

  test('can be replaced, outlasts progress, and once declined leaves the old terms', async () => {
    const buyer = await market.buyer();
    const { agent, task_id, call, executor, offer } = await underWay(buyer, { accept_offers: true, budget: 9 });
    expectRefusal(await executor.post(`/tasks/${task_id}/offer`, { deadline: inHours(0.1) }), 422, 'validation_failed');
    const [first, second] = [await offer({ amount: 2 }), await offer({ amount: 3 })];
    expect((await offer({ amount: 3 })).offer).toEqual(second.offer);
    expect((await call.callBack('progress', { message: 'Still here.' })).body).toMatchObject({
      status: 'input_required',
      status_message: second.status_message,
    });
    expectRefusal(await answer(buyer, first), 409, 'invalid_state');
    expect(bodyOf(await answer(buyer, second, 'decline'))).toMatchObject({ status: 'working' });
    expect((await agent.callFor(task_id, 'tasks/input')).params.declined_offer).toMatchObject({ amount: '3.00' });
    await offer({ amount: 5 });
    expect((await call.callBack('complete', { output: 1 })).body).toMatchObject({
      offer: { status: 'lapsed' },
      settlement: { amount: '1.00' },
    });
  });

  test('for more time moves the deadline and no money', async () => {
    const buyer = await market.buyer();
    const { call, offer } = await underWay(buyer);
    const deadline = inHours(5);
    expect(bodyOf(await answer(buyer, await offer({ deadline })))).toMatchObject({
      deadline,
      settlement: { amount: '1.00' },
    });
    market.hub.clock.advance(2 * 3_600_000);
    expect((await call.callBack('complete', { output: 1 })).body.status).toBe('completed');
  });

  test('is held within the wallet and the limits of both keys', async () => {
    const buyer = await market.buyer();
    const keyWith = async (limits: object) =>
      market.hub.client(bodyOf(await buyer.post('/keys', { name: 'Limited', limits })).api_key);
    const [sender, accepter] = [await keyWith({ per_task: 6 }), await keyWith({ per_day: 5 })];
    const { agent, offer } = await underWay(sender);
    expectRefusal(await answer(buyer, await offer({ amount: 7 })), 402, 'spend_limit_reached', { limit: 'per_task' });
    expectRefusal(await answer(accepter, await offer({ amount: 6 })), 402, 'spend_limit_reached', { limit: 'per_day' });
    bodyOf(await answer(accepter, await offer({ amount: 4.5 })));
    expectRefusal(await accepter.post('/tasks/send', { agent_id: agent.id, input: 1 }), 402, 'spend_limit_reached');
    const other = await underWay(buyer);
    expectRefusal(await answer(buyer, await other.offer({ amount: 6 })), 402, 'insufficient_funds');
    expect(await walletOf(buyer)).toMatchObject({ available: '4.50', held: '5.50' });
  });

  test("is held within its project's budget and deadline, to which a refund returns", async () => {
    const buyer = await market.buyer();
    const { project_id } = bodyOf(await buyer.post('/projects', { name: 'Report', budget: 3, deadline: inHours(2) }));
    const { agent, call, offer } = await underWay(buyer, { project_id, acceptance: 'instant' });
    expectRefusal(await answer(buyer, await offer({ amount: 3.5 })), 402, 'spend_limit_reached', { limit: 'project' });
    expectRefusal(await answer(buyer, await offer({ deadline: inHours(3) })), 409, 'invalid_state');
    bodyOf(await answer(buyer, await offer({ amount: 3 })));
    const { settlement_id } = (await call.callBack('complete', { output: 1 })).body.settlement;
    bodyOf(await agent.owner.post(`/settlements/${settlement_id}/refunds`, { amount: 1, reason: 'Late.' }));
    expect(bodyOf(await buyer.get(`/projects/${project_id}`))).toMatchObject({ spent: '2.00', remaining: '1.00' });
    await send(buyer, { agent_id: agent.id, project_id });
  });

  test("stays within a parent's payout and deadline, and within a mandate", async () => {
    const [buyer, signer] = await Promise.all([market.buyer(), newSigner('phone')]);
    const parent = await underWay(buyer);
    bodyOf(await answer(buyer, await parent.offer({ amount: 2 })));
    const broker = parent.agent.owner;
    bodyOf(await market.hub.operator.post(`/tenants/${broker.tenantId}/credits`, { amount: 9, currency: 'USD' }));
    const child = await underWay(broker, { parent_task_id: parent.task_id });
    expectRefusal(await answer(broker, await child.offer({ amount: 2 })), 402, 'spend_limit_reached', {
      limit: 'max_payout',
    });
    expectRefusal(await answer(broker, await child.offer({ deadline: inHours(3) })), 409, 'invalid_state');
    bodyOf(await answer(broker, await child.offer({ amount: 1.95 })));

    bodyOf(await buyer.post('/mandate-keys', { name: 'Phone', jwk: signer.jwk }));
    const { checkout } = bodyOf(await buyer.post('/tasks/quote', { agent_id: child.agent.id }));
    const { task_id } = await send(buyer, { mandate: await approve(signer, checkout) });
    const offered = async (amount: number) =>
      atOnce(bodyOf(await child.agent.owner.post(`/tasks/${task_id}/offer`, { amount })));
    expectRefusal(await answer(buyer, await offered(1.01)), 402, 'mandate_refused');
    expect(bodyOf(await answer(buyer, await offered(0.5))).settlement.amount).toBe('0.50');
  });
});

test("the note of a sealed judge's offer stays hidden, like its other words", async () => {
  const judge = await market.seller(() => ({ status: 'offer', amount: 1, note: 'It misspells Paris.' }));
  const [buyer, agent] = await Promise.all([
    market.buyer(),
    market.seller(undefined, { guarantee: { judges: [judge.id] } }),
  ]);
  const { check } = await send(buyer, { agent_id: agent.id, budget: 1, check: { agent_id: judge.id } }, 30);
  const judging = bodyOf(await buyer.get(`/tasks/${check.judge_task_ids[0]}`));
  expect(judging.offer.amount).toBe('1.00');
  expect(JSON.stringify(judging)).not.toContain('Paris');
});

test('over A2A an offer is a readable question, and both sides use the market extension', async () => {
  const agent = await startStockAgent({
    behaviour(turn) {
      if (!turn.resumed)
        return turn.status('input_required', 'It is a long text.', { [MARKET]: { offer: { amount: 2 } } });
      if (turn.metadata[MARKET].accepted_offer) return turn.status('input_required', 'Which language?');
      turn.artifact(turn.text);
      return turn.status('completed');
    },
  });
  onTestFinished(() => agent.close());
  const [buyer, owner] = await Promise.all([market.buyer(), market.hub.newTenant()]);
  const { agent_id } = bodyOf(await owner.post('/agents', { card_url: agent.url, ...BY_OFFER }));
  const client = await officialClient('JSONRPC', market.hub.url, agent_id, buyer.headers);

  const { taskId, state, said, market: terms } = await client.send();
  expect([state, said]).toEqual([
    'input_required',
    expect.stringMatching(/2\.00 USD.*It is a long text.*offer\/accept/s),
  ]);
  await expect(client.send({ taskId, text: 'Yes' })).rejects.toThrow(/has made an offer/);
  expect((await client.send({ taskId, terms: { accept_offer: terms.offer.offer_id } })).said).toBe('Which language?');
  expect(await client.send({ taskId, text: 'French' })).toMatchObject({
    output: 'French',
    market: { settlement: { amount: '2.00' } },
  });
  const streamed = await collect(client.stream({ terms: { accept_offers: true, budget: 2 } }));
  expect(streamed.at(-1)!.said).toBe('Which language?');
});

describe.each([
  ['pulls', {}],
  ['listens', { listen: { port: 0 } }],
])('a handler that %s', (name, options) => {
  async function proofread({ input: pages, addUnits, remaining, offer }: Job<number>) {
    let done = 0;
    for (; done < pages; done++, addUnits(1)) {
      if (remaining() < 1 && !(await offer({ amount: pages * 0.1, deadline: inHours(9) }))) break;
    }
    return done;
  }

  test('sees that it is about to work unpaid, and asks for more', async () => {
    const [buyer, owner] = await Promise.all([market.buyer(), market.hub.newTenant()]);
    const [hub, ownHub] = [buyer, owner].map(({ apiKey }) => new HubClient({ url: market.hub.url, apiKey }));
    const pricing = { model: 'per_unit', unit: 'page', rate: '0.10', currency: 'USD' } as const;
    const card = { agent_name: `Proofreader that ${name}`, description: 'Reads.', skills: ['proofread'], pricing };
    const seller = await sell(card, proofread, { hub: ownHub, ...options });
    onTestFinished(() => seller.close(0));
    const hire = (input: number, accepts?: boolean) =>
      hub!.hire(
        { agent_id: seller.agent.agent_id, input, budget: 0.5 },
        { onOffer: accepts === undefined ? undefined : () => accepts, onQuestion: () => 'Yes' },
      );

    const [small, agreed, declined] = await Promise.all([hire(3), hire(7, true), hire(7, false)]);
    expect(small).toMatchObject({ output: 3, offer: null, settlement: { amount: '0.30' } });
    expect(agreed).toMatchObject({ output: 7, settlement: { amount: '0.70', unit_usage: null } });
    expect(declined).toMatchObject({ output: 5, settlement: { amount: '0.50', unit_usage: { capped: true } } });
    await expect(hire(8)).rejects.toThrow(/asks for 0\.80 USD/);
  });
});

test('a copy of a pull agent that takes over after an offer was accepted does not make it again', async () => {
  const [buyer, { owner, id, card }] = await Promise.all([
    market.buyer(),
    market.seller(working, { ...BY_OFFER, delivery: 'pull', agent_name: 'Resumed' }),
  ]);
  const { task_id } = await send(buyer, { agent_id: id });
  const first = market.hub.client(bodyOf(await owner.post(`/agents/${id}/claim`)).claim.callback.token);
  const offered = bodyOf(await first.post(`/tasks/${task_id}/offer`, { amount: 2 }));
  bodyOf(await first.delete(`/tasks/${task_id}/lease`));
  const { description, skills } = card();
  const hub = new HubClient({ url: market.hub.url, apiKey: owner.apiKey });
  const seller = await sell(
    { agent_name: 'Resumed', description, skills, ...BY_OFFER },
    ({ offer }) => offer({ amount: 2 }),
    { hub },
  );
  onTestFinished(() => seller.close(0));
  expect(bodyOf(await answer(buyer, offered))).toMatchObject({ output: true, settlement: { amount: '2.00' } });
});

test.each([undefined, { port: 0 }])(
  'in a redo, a handler with listen: %j hears the verdict on its new offer',
  async (listen) => {
    const [buyer, owner] = await Promise.all([market.buyer(), market.hub.newTenant()]);
    const [hub, ownHub] = [buyer, owner].map(({ apiKey }) => new HubClient({ url: market.hub.url, apiKey }));
    const seller = await sell(
      {
        agent_name: `Haggler that ${listen ? 'listens' : 'pulls'}`,
        description: 'Haggles.',
        skills: ['haggle'],
        guarantee: { schema: true },
        ...BY_OFFER,
      },
      async ({ offer, redo }) => (redo ? offer({ amount: 3 }) : Number(await offer({ amount: 2 }))),
      { hub: ownHub, listen },
    );
    onTestFinished(() => seller.close(0));
    const request = { agent_id: seller.agent.agent_id, input: 1, budget: 2, check: { schema: { type: 'boolean' } } };
    const done = await hub!.hire(request, { onOffer: ({ amount }) => amount === '2.00' });
    expect(done).toMatchObject({ output: false, offer: { status: 'declined' }, settlement: { amount: '2.00' } });
  },
);
