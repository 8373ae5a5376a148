import { afterAll, beforeAll, expect, test } from 'vitest';
import { seeded } from '../chaos/random.ts';
import { bodyOf } from '../support/hub.ts';
import { expectSoundBooks, rowsOf } from '../support/money.ts';
import { billingActions } from './billing-actions.ts';
import type { Task } from './market.ts';
import { taskActions } from './task-actions.ts';
import { feeOn, sum } from './wallets.ts';
import { type Actions, DAY_MS, micros, openWorld, type World } from './world.ts';

const SEED = Number(process.env.HUB_MODEL_SEED ?? 2);
const STEPS = Number(process.env.HUB_MODEL_STEPS ?? 700);

let world: World;
beforeAll(async () => {
  world = await openWorld();
});
afterAll(() => world.close());

async function expectSameWallets() {
  const wallets = bodyOf(await world.hub.operator.get('/wallets')).items;
  for (const { client, pots, debt, held, available } of world.people) {
    const wallet = wallets.find((each: any) => each.tenant_id === client.tenantId) ?? {};
    const expected = { ...pots, debt, held, available };
    expect(Object.fromEntries(Object.keys(expected).map((field) => [field, micros(wallet[field])]))).toEqual(expected);
    if (debt > 0) world.seen.add('debt');
  }
}

function stateOf(task: Task) {
  const { status, money, deal } = task;
  const [amount, { refunded }] = [deal.amount + deal.refunded, deal];
  return { status, money, amount, fee: feeOn(amount), refunded, cost: world.model.costOfChildren(task) };
}

async function expectSameTask(task: Task) {
  const { status, settlement, subcontracts, error } = bodyOf(await world.hub.operator.get(world.paths.get(task)!.task));
  const amounts = [settlement.amount, settlement.fee, settlement.refunded_amount, subcontracts?.cost];
  const [amount, fee, refunded, cost] = amounts.map((each) => micros(each));
  expect({ status, money: settlement.status, amount, fee, refunded, cost }).toEqual(stateOf(task));
  const { usage, dispute } = settlement;
  const marks = ['estimated', 'capped', 'implausible'].filter((mark) => usage?.[mark]);
  if (settlement.unit_usage) marks.push(settlement.unit_usage.capped ? 'units capped' : 'units counted');
  const ruling = dispute?.resolution && `${dispute.resolution.by} ${settlement.status}`;
  for (const outcome of [`${status} ${settlement.status}`, error?.code, ruling, ...marks]) world.seen.add(outcome);
}

/** Does the action and then all that is due, and compares every wallet and each task that should have changed. */
async function step(act: () => unknown) {
  const { hub, model, stripe } = world;
  const before = model.tasks.map((task) => JSON.stringify(stateOf(task)));
  if ((await act()) === 'idle') return [];
  model.runTimers();
  await world.runDueJobs();
  const events = [...stripe.events];
  await stripe.deliver(hub.url);
  const changed = model.tasks.filter((task, index) => JSON.stringify(stateOf(task)) !== before[index]);
  await Promise.all([expectSameWallets(), ...changed.map(expectSameTask)]);
  return events;
}

async function expectSameTotals() {
  const deals = world.people.flatMap(({ purchases }) => purchases);
  for (const person of world.people) {
    const sales = deals.filter(({ seller, hold }) => seller === person && !hold);
    const { total } = bodyOf(await person.client.get('/statement/totals'));
    expect([total.spent, total.earned].map((each) => micros(each))).toEqual([
      sum(person.purchases.map(({ amount }) => amount)) - person.held,
      sum(sales.map(({ amount }) => amount - feeOn(amount))),
    ]);
    const lines = rowsOf(bodyOf(await person.client.get('/statement?format=csv')));
    expect(sum(lines.map(({ charged }) => micros(charged)))).toBe(micros(total.spent));
  }
  const [sheet] = bodyOf(await world.hub.operator.get('/admin/balances')).items;
  expect(micros(sheet.fees)).toBe(world.model.fees);
  const { total } = bodyOf(await world.hub.operator.get('/admin/volume?interval=month&from=2020-01-01'));
  expect([total.fees, total.cash_fees]).toEqual([sheet.total_fees, sheet.fees]);
}

const each = (what: string, outcomes: string) => outcomes.split(' ').map((outcome) => `${what} ${outcome}`);
const OUTCOMES = [
  each('send', 'per_task per_token subscription budget_too_low insufficient_funds per_day subscription_required'),
  each('subcontract', 'per_task per_token max_payout invalid_state'),
  ['progress', 'input', 'complete', 'fail', 'cancel', 'accept', 'dispute', 'statements', 'concede', 'resolve'].flatMap(
    (route) => each(route, '200 409'),
  ),
  each('completed', 'awaiting_acceptance disputed settled refunded'),
  each('canceled', 'awaiting_acceptance settled refunded'),
  each('timeout', 'settled refunded'),
  each('operator', 'settled refunded'),
  [
    'withdrawal settled',
    'rejected refunded',
    'deadline_exceeded',
    'parent_ended',
    'estimated',
    'capped',
    'implausible',
  ],
  ['trial', 'offer_declined', 'units counted', 'units capped'],
  each('offer', 'open accepted accepted_trial'),
  each('offer/accept', '200 402 409'),
  each('offer/decline', '200'),
  each('refunds', '201 409 422'),
  each('subscribe', '200 201 402 404 409 422'),
  ['subscribers_locked_out', 'retired with subscribers'],
  each('payout', '201 402 failed reversed'),
  ['refund', 'chargeback', 'reversal undone', 'debt'],
].flat();
const PERIOD_REFUNDS = each('period refunds', '201 409 422');

test(`${STEPS} random steps with tasks and money agree with the model (seed ${SEED})`, async () => {
  const { hub, model, people, stripe, seen } = world;
  const random = seeded(SEED, 'model');
  const roll = (sides: number) => random.between(0, sides - 1);
  const history: unknown[] = [];
  const unreached = (outcomes: string[]) => outcomes.filter((outcome) => !seen.has(outcome));
  async function play(actions: Actions, steps: number, outcomes: string[]) {
    const deck = Object.entries(actions).flatMap(([name, [weight, act]]) =>
      Array.from({ length: weight }, () => ({ name, act })),
    );
    // A run that has missed a rare outcome goes on until it meets it.
    for (let number = 1; number <= steps || (number <= 4 * steps && unreached(outcomes).length > 0); number++) {
      const { name, act } = random.pick(deck);
      const given = { who: random.pick(people), other: random.pick(people), cents: random.between(50, 2000), roll };
      // Any old event of Stripe's may come again.
      if (history.length > 0 && random.chance(0.1)) await stripe.send(hub.url, random.pick(history));
      const events = await step(() => act(given)).catch((error: Error) => {
        throw Object.assign(error, { message: `Step ${number} of ${steps}, ${name}: ${error.message}` });
      });
      history.push(...events);
    }
  }
  const { refundPeriod, ...billing } = billingActions(world);
  await play({ ...taskActions(world), ...billing }, STEPS, OUTCOMES);
  // By now many subscriptions' periods have been paid for.
  await play({ ...billing, refundPeriod: refundPeriod! }, Math.ceil(STEPS / 10), PERIOD_REFUNDS);
  await expectSoundBooks(hub);

  // Left alone, every task ends and gives up its hold.
  await step(() => {
    hub.clock.advance(30 * DAY_MS);
    model.wait(30);
  });
  expect(model.tasks.filter(({ deal }) => deal.hold)).toEqual([]);
  for (const task of model.tasks) await expectSameTask(task);
  await expectSameTotals();
  await expectSoundBooks(hub);
  expect(unreached([...OUTCOMES, ...PERIOD_REFUNDS]), 'outcomes that the run never reached').toEqual([]);
}, 1_800_000);
