import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startAgent, type TestAgent, working } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';
import { becomes, expectRefusal, expectSoundBooks, listAt, walletOf } from '../support/money.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

let hub: TestHub;
let agent: TestAgent;

beforeAll(async () => {
  [hub, agent] = await Promise.all([startTestHub(), startAgent(working)]);
});
afterAll(async () => {
  await expectSoundBooks(hub).finally(() => Promise.all([hub.close(), agent.close()]));
});

/** A running task between two new tenants. The buyer began with 100.00. */
async function running(rate = '2.00', model = 'per_task', terms = {}, card = {}) {
  const [buyer, seller] = await Promise.all([hub.newTenant({ credit: 100 }), hub.newTenant()]);
  const agentId = await listAt(seller, agent, rate, model, card);
  const sent = bodyOf(await buyer.post('/tasks/send', { agent_id: agentId, input: 'hello', budget: 5, ...terms }));
  await agent.callFor(sent.task_id);
  const [task, settlement] = [`/tasks/${sent.task_id}`, `/settlements/${sent.settlement.settlement_id}`];
  return {
    buyer,
    seller,
    agentId,
    task,
    settlement,
    deliver: async (delivery = {}) =>
      bodyOf(await seller.post(`${task}/complete`, { output: 'done', ...delivery })).settlement,
    /** The buyer's available and held money, and the seller's earnings. */
    balances: async () => {
      const [paying, earning] = await Promise.all([walletOf(buyer), walletOf(seller)]);
      return [paying.available, paying.held, earning?.earned ?? '0.00'];
    },
  };
}

async function disputed(rate?: string) {
  const deal = await running(rate);
  await deal.deliver();
  bodyOf(await deal.buyer.post(`${deal.task}/dispute`, { reason: '译文不完整' }));
  return deal;
}

const REFUNDED = { status: 'refunded', amount: '0.00', fee: '0.00' };
const UNTOUCHED = ['100.00', '0.00', '0.00'];
const PAID = ['98.00', '0.00', '1.95'];

describe('a price for each task', () => {
  test('a buyer never pays first: the price is held until the work is accepted, and then paid once', async () => {
    const { buyer, seller, agentId, task, deliver, balances } = await running();
    expect(await balances()).toEqual(['98.00', '2.00', '0.00']);
    expectRefusal(await buyer.post(`${task}/accept`), 409, 'invalid_state');
    bodyOf(await seller.patch(`/agents/${agentId}`, { pricing: { model: 'per_task', rate: 4, currency: 'USD' } }));
    expect(await deliver()).toMatchObject({ status: 'awaiting_acceptance', amount: '2.00', fee: '0.05' });
    expect(await balances()).toEqual(['98.00', '2.00', '0.00']);
    expectRefusal(await seller.post(`${task}/accept`), 403, 'forbidden');
    (await Promise.all([1, 2, 3].map(() => buyer.post(`${task}/accept`)))).forEach(bodyOf);
    expect(await balances()).toEqual(PAID);
    expectRefusal(await buyer.post(`${task}/dispute`, { reason: 'Too late' }), 409, 'invalid_state');
  });

  test.each([
    ['failed', 'seller', 'fail', { message: 'It broke.' }],
    ['rejected', 'seller', 'fail', { message: 'Not for me.', rejected: true }],
    ['canceled', 'buyer', 'cancel', {}],
  ] as const)('a task that is %s is refunded', async (status, party, action, body) => {
    const deal = await running();
    expect(bodyOf(await deal[party].post(`${deal.task}/${action}`, body))).toMatchObject({
      status,
      settlement: REFUNDED,
    });
    expectRefusal(await deal.seller.post(`${deal.task}/complete`, { output: 'late' }), 409, 'invalid_state');
    expect(await deal.balances()).toEqual(UNTOUCHED);
  });

  test('output that fails the schema is not paid for', async () => {
    const deal = await running('2.00', 'per_task', { acceptance: 'instant' }, { output_schema: { type: 'string' } });
    expectRefusal(await deal.seller.post(`${deal.task}/complete`, { output: 7 }), 422, 'output_invalid');
    expect(await deal.balances()).toEqual(['98.00', '2.00', '0.00']);
    expect(await deal.deliver()).toMatchObject({ status: 'settled' });
    expect(await deal.balances()).toEqual(PAID);
  });

  test.each([
    ['per_task', '2.00', '2.00'],
    ['per_token', '0.01', '0.04'],
  ])('canceled after part of the output, a %s charge awaits acceptance', async (model, rate, amount) => {
    const { buyer, seller, task } = await running(rate, model, { acceptance: 'instant' });
    bodyOf(await seller.post(`${task}/progress`, { partial_output: 'First part.' }));
    const { status, settlement } = bodyOf(await buyer.post(`${task}/cancel`));
    expect([status, settlement.status, settlement.amount]).toEqual(['canceled', 'awaiting_acceptance', amount]);
    await agent.callFor(settlement.task_id, 'tasks/cancel');
    expect((await walletOf(buyer)).held).toBe(amount);
  });

  test('a free task needs no wallet, and is settled on delivery with a receipt', async () => {
    const [buyer, seller] = [await hub.newTenant(), await hub.newTenant()];
    const sent = bodyOf(await buyer.post('/tasks/send', { agent_id: await listAt(seller, agent, '0'), input: 1 }));
    bodyOf(await seller.post(`/tasks/${sent.task_id}/complete`, { output: 1 }));
    const settlement = bodyOf(await buyer.get(`/settlements/${sent.settlement.settlement_id}`));
    expect(settlement).toMatchObject({
      status: 'settled',
      amount: '0.00',
      from_wallet: null,
      receipt: expect.any(String),
    });
  });
});

describe('a price for each token', () => {
  const metered = (acceptance: string, rate = '0.0002') => running(rate, 'per_token', { acceptance, budget: 1 });
  const using = (tokens: number, bytes: number) => ({ output: 'x'.repeat(bytes - 'hello'.length), usage: { tokens } });

  test('the whole budget is held, then only the charge, whose arithmetic is shown', async () => {
    const { buyer, task, deliver, balances } = await metered('review');
    expect(await balances()).toEqual(['99.00', '1.00', '0.00']);
    expect(await deliver(using(1500, 6000))).toMatchObject({
      amount: '0.30',
      fee: '0.0075',
      usage: { tokens: 1500, bytes: 6000, rate: '0.0002', cost: '0.30', budget: '1.00', estimated: false },
    });
    expect(await balances()).toEqual(['99.70', '0.30', '0.00']);
    bodyOf(await buyer.post(`${task}/accept`));
    expect(await balances()).toEqual(['99.70', '0.00', '0.2925']);
    const { items } = bodyOf(await buyer.get('/statement'));
    expect(items.map((line: any) => `${line.kind} ${line.balance} ${line.held}`).reverse()).toEqual([
      'credit 100.00 0.00',
      'hold 99.00 1.00',
      'release 100.00 0.00',
      'hold 99.70 0.30',
      'charge 99.70 0.00',
    ]);
  });

  test.each<[string, object, string, string, object]>([
    ['no usage is estimated by bytes', { output: '你好世界' }, 'settled', '0.001', { tokens: 5, estimated: true }],
    ['no tokens cost nothing', using(0, 10), 'settled', '0.00', { tokens: 0, estimated: false }],
    ['a token for every byte is believed', using(10, 10), 'settled', '0.002', { implausible: false }],
    ['more tokens than bytes wait', using(11, 10), 'awaiting_acceptance', '0.0022', { implausible: true }],
    ['just under the budget is paid', using(4999, 9000), 'settled', '0.9998', { capped: false }],
    ['the budget itself waits', using(5000, 9000), 'awaiting_acceptance', '1.00', { capped: true }],
    ['any more is capped', using(2 ** 53 - 1, 10), 'awaiting_acceptance', '1.00', { cost: '1801439850948.1982' }],
  ])('under instant acceptance, %s', async (_case, delivery, status, amount, usage) => {
    expect(await (await metered('instant')).deliver(delivery)).toMatchObject({ status, amount, usage });
  });

  test('a charge is rounded up once and its fee down, and usage that is no count is refused', async () => {
    const { seller, task, deliver } = await metered('instant', '0.000000079001');
    for (const tokens of [-1, 1.5, 'many', 1e30]) {
      expectRefusal(await seller.post(`${task}/complete`, { output: '', usage: { tokens } }), 422, 'validation_failed');
    }
    expect(await deliver(using(1000, 4000))).toMatchObject({ amount: '0.00008', fee: '0.000002' });
  });
});

describe('disputes', () => {
  test.each([
    ['2.00', 0.25, 'settled', '0.50', ['99.50', '0.00', '0.4875']],
    ['2.00', 1, 'settled', '2.00', PAID],
    ['2.00', '0', 'refunded', '0.00', UNTOUCHED],
    ['0.0001', 1 / 3, 'settled', '0.000034', ['99.999966', '0.00', '0.000034']],
  ])('a charge of %s with a share of %s is %s at %s', async (rate, share, status, amount, expected) => {
    const { settlement, balances } = await disputed(rate);
    const ruling = { executor_share: share, note: 'As far as it was usable.' };
    expect(bodyOf(await hub.operator.post(`${settlement}/resolve`, ruling))).toMatchObject({
      status,
      amount,
      dispute: { amount: rate, resolution: { by: 'operator', note: ruling.note } },
    });
    expectRefusal(await hub.operator.post(`${settlement}/resolve`, ruling), 409, 'invalid_state');
    expect(await balances()).toEqual(expected);
  });

  test("both sides state their case in the operator's queue, and each may do only its own part", async () => {
    const { buyer, seller, task, settlement, balances } = await disputed();
    const stranger = await hub.newTenant();
    bodyOf(await seller.post(`${settlement}/statements`, { message: 'It is all there.' }));
    bodyOf(await buyer.post(`${settlement}/statements`, { message: 'Page two is not.' }));
    const queue = bodyOf(await hub.operator.get('/settlements?status=disputed')).items;
    expect(queue).toMatchObject([
      { dispute: { reason: '译文不完整', statements: [{ party: 'executor' }, { party: 'requester' }] } },
    ]);

    expectRefusal(await buyer.post(`${task}/dispute`, { reason: 'Again' }), 409, 'invalid_state');
    expectRefusal(await buyer.post(`${settlement}/statements`, { message: ' ' }), 422, 'validation_failed');
    expect((await stranger.post(`${settlement}/statements`, { message: 'Me too' })).status).toBe(404);
    expect((await stranger.post(`${settlement}/concede`)).status).toBe(404);
    expect((await buyer.post(`${settlement}/concede`)).status).toBe(403);
    expect((await seller.post(`${settlement}/resolve`, { executor_share: 1 })).status).toBe(403);
    for (const share of [-0.1, 1.01, '50%', null]) {
      const ruled = await hub.operator.post(`${settlement}/resolve`, { executor_share: share });
      expectRefusal(ruled, 422, 'validation_failed', { errors: [{ path: 'executor_share' }] });
    }
    expect(await balances()).toEqual(['98.00', '2.00', '0.00']);

    const conceded = bodyOf(await seller.post(`${settlement}/concede`, { note: 'You are right.' }));
    expect(conceded).toMatchObject({ ...REFUNDED, dispute: { resolution: { by: 'concession' } } });
    expect(await balances()).toEqual(UNTOUCHED);
  });

  test('a withdrawal, a concession and a ruling at once end it in one way', async () => {
    const { buyer, seller, task, settlement, balances } = await disputed();
    await Promise.all([
      buyer.post(`${task}/accept`),
      seller.post(`${settlement}/concede`),
      hub.operator.post(`${settlement}/resolve`, { executor_share: 0.5 }),
    ]);
    const outcomes: any = { withdrawal: PAID, concession: UNTOUCHED, operator: ['99.00', '0.00', '0.975'] };
    expect(await balances()).toEqual(outcomes[bodyOf(await buyer.get(settlement)).dispute.resolution.by]);
  });
});

describe('no money is stuck', () => {
  test('every state that holds money ends by itself, at its time', async () => {
    const [silent, asking, halfDone, ignored] = await Promise.all([running(), running(), running(), running()]);
    const [unanswered, answered] = await Promise.all([disputed(), disputed()]);
    bodyOf(await asking.seller.post(`${asking.task}/progress`, { message: 'Which one?', input_required: true }));
    bodyOf(await halfDone.seller.post(`${halfDone.task}/progress`, { partial_output: 'A first part' }));
    await ignored.deliver();
    bodyOf(await unanswered.buyer.post(`${unanswered.settlement}/statements`, { message: 'Anyone there?' }));
    const ends = async (deal: typeof silent, fields: object, balances: string[]) => {
      expect((await becomes(deal.buyer, deal.settlement, fields)).receipt).toMatch(/^ey/);
      expect(await deal.balances()).toEqual(balances);
    };

    hub.clock.advance(71 * HOUR_MS);
    for (const overdue of [silent, asking, halfDone]) await ends(overdue, REFUNDED, UNTOUCHED);
    expect(bodyOf(await ignored.buyer.get(ignored.settlement)).status).toBe('awaiting_acceptance');
    hub.clock.advance(HOUR_MS);
    expectRefusal(await ignored.buyer.post(`${ignored.task}/dispute`, { reason: 'Late' }), 409, 'invalid_state');
    await ends(ignored, { status: 'settled' }, PAID);

    hub.clock.advance(11 * DAY_MS - HOUR_MS);
    bodyOf(await answered.seller.post(`${answered.settlement}/statements`, { message: 'It is all there.' }));
    hub.clock.advance(HOUR_MS);
    const late = await unanswered.seller.post(`${unanswered.settlement}/statements`, { message: 'Here now.' });
    expectRefusal(late, 409, 'invalid_state');
    await ends(unanswered, { ...REFUNDED, dispute: { resolution: { by: 'timeout' } } }, UNTOUCHED);
    await ends(answered, { status: 'settled', dispute: { resolution: { by: 'timeout' } } }, PAID);
  });

  test('when a task passes to another agent, only that one is paid, at its own price', async () => {
    const [buyer, first, second] = [await hub.newTenant({ credit: 3 }), await hub.newTenant(), await hub.newTenant()];
    const sellers = new Map([
      [await listAt(first, agent, '2.00', 'per_task', { skills: ['relay'] }), first],
      [await listAt(second, agent, '2.40', 'per_task', { skills: ['relay'] }), second],
    ]);
    const order = { type: 'relay', input: 1, budget: 3, acceptance: 'instant', prefer: 'cheap' };
    const sent = await eventually(async () => {
      expect(bodyOf(await buyer.post('/tasks/quote', order)).others).toHaveLength(1);
      return bodyOf(await buyer.post('/tasks/send', order));
    });
    const path = `/tasks/${sent.task_id}`;
    const quitter = sellers.get(sent.executor_id)!;
    const [finisher, left, earned] = quitter === first ? [second, '0.60', '2.34'] : [first, '1.00', '1.95'];
    expect(bodyOf(await quitter.post(`${path}/fail`, { message: 'Busy.' })).settlement).toBeNull();
    const { settlement } = bodyOf(await finisher.post(`${path}/complete`, { output: 1 }));
    expect(settlement).toMatchObject({ settlement_id: sent.settlement.settlement_id, status: 'settled' });
    expect(await walletOf(buyer)).toMatchObject({ available: left, held: '0.00' });
    expect([await walletOf(quitter), (await walletOf(finisher)).earned]).toEqual([undefined, earned]);
    expect((await quitter.get(`/settlements/${settlement.settlement_id}`)).status).toBe(404);
  });
});

test('a budget that is no sum of money is refused at its field, and a wallet that is short says by how much', async () => {
  const [buyer, seller] = [await hub.newTenant({ credit: 1 }), await hub.newTenant()];
  const order = { agent_id: await listAt(seller, agent, '2.00'), input: 1 };
  for (const budget of [-2, '2.0000001', 1e21, '2,5', '$2', { amount: 2, currency: 'XYZ' }]) {
    const refused = await buyer.post('/tasks/send', { ...order, budget });
    expectRefusal(refused, 422, 'validation_failed', { errors: [{ path: expect.stringMatching(/^budget/) }] });
  }
  expectRefusal(await buyer.post('/tasks/send', order), 422, 'budget_too_low');
  const short = await buyer.post('/tasks/send', { ...order, budget: { amount: ' ２.00', currency: 'usd' } });
  expectRefusal(short, 402, 'insufficient_funds', { required: '2.00', available: '1.00' });
  expect(bodyOf(await buyer.get('/settlements')).items).toEqual([]);
});
