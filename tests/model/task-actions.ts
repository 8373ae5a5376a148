import { expect } from 'vitest';
import type { Order, Task } from './market.ts';
import { type Actions, DAY_MS, decimal, type Person, type Step, type World } from './world.ts';

const PRICINGS = [
  'per_task',
  'per_task',
  'per_token',
  'per_token',
  'per_unit',
  'per_unit',
  'offer',
  'subscription',
] as const;

const text = (bytes: number) => 'x'.repeat(bytes);
const running = (task: Task) => task.running;
const asking = (task: Task) => task.status === 'input_required';
const offering = (task: Task) => task.offer !== null;
const charged = (task: Task) => task.money === 'settled' && task.deal.amount > 0;
const awaiting = (task: Task) => task.money === 'awaiting_acceptance';
const disputed = (task: Task) => task.money === 'disputed';

export function taskActions({ hub, model, paths, seen }: World): Actions {
  const offerIds = new Map<Task, string>();

  /** Mostly a task that suits the command, and now and then any recent one, which may have to refuse it. */
  function pick({ roll }: Step, suits: (task: Task) => boolean): Task | undefined {
    const suitable = model.tasks.filter(suits);
    const among = roll(6) > 0 ? suitable : model.tasks.slice(-8);
    return among[roll(among.length)];
  }

  async function send({ who, other, cents, roll }: Step, parent?: Task) {
    const order: Order = {
      buyer: parent?.order.seller ?? who,
      seller: other,
      pricing: PRICINGS[roll(PRICINGS.length)]!,
      budget: cents * (parent ? 1501 : 5001),
      instant: roll(3) === 0,
      acceptOffers: roll(2) === 0,
      days: 1 + roll(29),
      bytes: 1 + roll(200),
      parent,
    };
    const { status, body } = await (order.buyer as Person).client.post('/tasks/send', {
      agent_id: other.agents[order.pricing],
      input: text(order.bytes),
      budget: decimal(order.budget),
      acceptance: order.instant ? 'instant' : 'review',
      accept_offers: order.acceptOffers,
      deadline: new Date(hub.clock.now().getTime() + order.days * DAY_MS),
      parent_task_id: parent && paths.get(parent)!.task.replace('/tasks/', ''),
    });
    expect(status, body.detail).toBe(model.send(order));
    seen.add(`${parent ? 'subcontract' : 'send'} ${body.limit ?? body.code ?? order.pricing}`);
    if (status !== 201) return;
    if (model.tasks.at(-1)!.trial) seen.add('trial');
    const settlement = `/settlements/${body.settlement.settlement_id}`;
    paths.set(model.tasks.at(-1)!, { task: `/tasks/${body.task_id}`, settlement });
  }

  type Command = (task: Task, roll: Step['roll']) => [route: string, body: object, expected: number];
  const command =
    (party: 'buyer' | 'seller' | 'operator', about: 'task' | 'settlement', suits: typeof running, make: Command) =>
    async (step: Step) => {
      const task = pick(step, suits);
      if (!task) return 'idle';
      const [route, body, expected] = make(task, step.roll);
      const client = party === 'operator' ? hub.operator : (task.order[party] as Person).client;
      const answer = await client.post(`${paths.get(task)![about]}/${route}`, body);
      expect(answer.status, answer.body.detail).toBe(expected);
      return void seen.add(`${route} ${expected}`);
    };

  const complete: Command = (task, roll) => {
    const [measure, most] = task.order.pricing === 'per_unit' ? ['units', 30] : ['tokens', 400];
    const [bytes, used] = [1 + roll(300), roll(3) === 0 ? undefined : roll(most)];
    const usage = used === undefined ? null : { [measure]: used };
    return ['complete', { output: text(bytes), usage }, task.complete(bytes, used)];
  };
  const progress: Command = (task, roll) => {
    if (roll(3) === 0) return ['progress', { message: 'Which one?', input_required: true }, task.ask()];
    const bytes = 1 + roll(50);
    return ['progress', { partial_output: text(bytes) }, task.progress(bytes)];
  };
  const fail: Command = (task, roll) => {
    const rejected = roll(2) === 0;
    return ['fail', { message: 'No.', rejected }, task.fail(rejected ? 'rejected' : 'failed')];
  };
  const resolve: Command = (task, roll) => {
    const percent = [0, 100, 33, 1 + roll(99)][roll(4)]!;
    return ['resolve', { executor_share: percent / 100 }, task.resolve(percent)];
  };
  const answer: Command = (task) => ['input', { input: text(40) }, task.answer(40)];
  const defend: Command = (task) => ['statements', { message: 'It is right.' }, task.defend()];

  async function offer(step: Step) {
    const unpriced = (task: Task) => task.running && task.order.pricing === 'offer';
    const task = pick(step, step.roll(2) === 0 ? unpriced : running);
    if (!task) return 'idle';
    const amount = step.cents * 3001;
    const seller = task.order.seller as Person;
    const { status, body } = await seller.client.post(`${paths.get(task)!.task}/offer`, { amount: decimal(amount) });
    expect(status, body.detail).toBe(task.makeOffer(amount));
    if (status !== 200) return undefined;
    offerIds.set(task, body.offer.offer_id);
    return void seen.add(`offer ${body.offer.status}${task.trial ? '_trial' : ''}`);
  }
  const answerOffer =
    (verdict: 'accept' | 'decline'): Command =>
    (task) => [
      `offer/${verdict}`,
      { offer_id: offering(task) ? offerIds.get(task) : 'ofr_none' },
      verdict === 'accept' ? task.acceptOffer() : task.declineOffer(),
    ];

  async function refund(step: Step) {
    const task = pick(step, charged);
    if (!task) return 'idle';
    const [byOperator, amount] = [step.roll(2) === 0, step.roll(3) === 0 ? undefined : step.cents * 701];
    const client = byOperator ? hub.operator : (task.order.seller as Person).banker;
    const asked = { amount: amount && decimal(amount), reason: 'Wrong.' };
    const { status, body } = await client.post(`${paths.get(task)!.settlement}/refunds`, asked);
    expect(status, body.detail).toBe(task.deal.answerRefund(amount, byOperator));
    return void seen.add(`refunds ${status}`);
  }

  return {
    send: [16, (step) => send(step)],
    subcontract: [10, (step) => send(step, pick(step, running))],
    progress: [9, command('seller', 'task', running, progress)],
    answer: [4, command('buyer', 'task', asking, answer)],
    complete: [11, command('seller', 'task', running, complete)],
    offer: [7, offer],
    acceptOffer: [5, command('buyer', 'task', offering, answerOffer('accept'))],
    declineOffer: [2, command('buyer', 'task', offering, answerOffer('decline'))],
    refund: [5, refund],
    fail: [2, command('seller', 'task', running, fail)],
    cancel: [3, command('buyer', 'task', running, (task) => ['cancel', {}, task.cancel()])],
    accept: [
      2,
      command(
        'buyer',
        'task',
        (task) => awaiting(task) || disputed(task),
        (task) => ['accept', {}, task.accept()],
      ),
    ],
    dispute: [8, command('buyer', 'task', awaiting, (task) => ['dispute', { reason: 'Wrong.' }, task.dispute()])],
    defend: [5, command('seller', 'settlement', disputed, defend)],
    concede: [2, command('seller', 'settlement', disputed, (task) => ['concede', {}, task.resolve(0)])],
    resolve: [3, command('operator', 'settlement', disputed, resolve)],
  };
}
