import { setTimeout as sleep } from 'node:timers/promises';
import { OPERATOR_KEY } from '../support/core.ts';
import { checkOf } from './checked-work.ts';
import type { Market } from './market.ts';
import { type Random, seeded } from './random.ts';
import { type Order, refundOf, toAmount, toMicros } from './records.ts';

const PASSING_ACTS = { prompt: 50, later: 25, twice: 8, busy: 3, drop: 3, ask: 4 };
const ACTS = { ...PASSING_ACTS, rubbish: 4, late: 2, hang: 1 };
const AGENTS = {
  steady: 58,
  metered: 6,
  flaky: 7,
  streamer: 8,
  broker: 4,
  club: 4,
  pages: 4,
  bidder: 6,
  taster: 3,
  vouched: 8,
};

export function newOrder(market: Market, terms: Pick<Order, 'name' | 'buyer' | 'agent'> & Partial<Order>): Order {
  const order: Order = {
    act: 'prompt',
    handling: 'instant',
    share: 100,
    callback: false,
    idsSeen: new Set(),
    callsAt: [],
    outputsTaken: new Set(),
    canceled: false,
    ...terms,
  };
  market.records.orders.set(order.name, order);
  return order;
}

function handlingOf(random: Random, { agent, act }: Pick<Order, 'agent' | 'act'>): Order['handling'] {
  if (agent === 'club') return 'instant';
  return act === 'later' && random.chance(0.4) ? 'cancel' : random.weighted({ instant: 70, accept: 24, dispute: 6 });
}

/** The run's order of that number. In a short run a hanging agent meets a deadline instead of being called again. */
export function planOrder(market: Market, number: number, short: boolean): Order {
  const random = seeded(market.seed, `order ${number}`);
  const agent = random.weighted(AGENTS);
  const act = agent === 'steady' ? random.weighted(market.rolling ? PASSING_ACTS : ACTS) : 'prompt';
  return newOrder(market, {
    name: `order-${number}`,
    buyer: random.pick(market.buyers),
    agent,
    act,
    handling: handlingOf(random, { agent, act }),
    share: random.pick([0, 25, 50, 100]),
    deadlineSeconds: act === 'late' || (act === 'hang' && (short || random.chance(0.5))) ? 8 : undefined,
    callback: random.chance(0.1),
    acceptOffers: random.chance(0.5),
    refundShare: random.chance(0.08) ? random.pick([33, 100]) : 0,
  });
}

/** Resolves once the hub has acknowledged the task. False when it rightly refused it. */
export async function place(market: Market, order: Order, parentTaskId?: string): Promise<boolean> {
  const { name, buyer, agent, deadlineSeconds } = order;
  const { status, body } = await market.client.call(buyer.apiKey, '/tasks/send', {
    ...(agent === 'flaky' ? { type: 'relay', prefer: 'cheap' } : { agent_id: market.listed.get(agent)!.id }),
    input: name,
    budget: agent === 'bidder' && !order.acceptOffers ? '0.01' : '0.10',
    accept_offers: order.acceptOffers,
    acceptance: order.handling === 'instant' ? 'instant' : 'review',
    deadline: deadlineSeconds && new Date(Date.now() + deadlineSeconds * 1000),
    callback_url: order.callback ? `${market.receiverUrl}/callback/${buyer.name}` : undefined,
    parent_task_id: parentTaskId,
    check: checkOf(market, order),
  });
  if (status === 201) Object.assign(order, { taskId: body.task_id, trial: body.settlement.trial });
  // An outage can outlast a short deadline.
  else if (body.errors?.[0]?.path !== 'deadline') throw new Error(`${name} was refused: ${body.detail}`);
  return status === 201;
}

/** Waits for the task, answers its question or accepts its offer, and accepts or disputes the work. */
export async function seeThrough({ client, seed }: Market, order: Order): Promise<void> {
  const { apiKey } = order.buyer;
  const path = `/tasks/${order.taskId}`;
  let task = await client.ok(apiKey, `${path}?wait=5`);
  while (task.completed_at === null) {
    if (task.offer?.status === 'open')
      await client.ok(apiKey, `${path}/offer/accept`, { offer_id: task.offer.offer_id });
    else if (task.status === 'input_required') await client.ok(apiKey, `${path}/input`, { input: order.name });
    task = await client.ok(apiKey, `${path}?wait=5`);
  }
  if (task.settlement.status !== 'awaiting_acceptance' || order.handling === 'instant') return;
  if (order.handling !== 'dispute') return client.ok(apiKey, `${path}/accept`, {});
  await client.ok(apiKey, `${path}/dispute`, { reason: 'Not what was asked for.' });
  await sleep(seeded(seed, `ruling ${order.name}`).between(0, 500));
  const ruling = { executor_share: order.share / 100, note: 'As drawn.' };
  await client.ok(OPERATOR_KEY, `/settlements/${task.settlement.settlement_id}/resolve`, ruling);
}

async function giveRefund({ client, listed }: Market, order: Order) {
  const { executor_id, settlement } = await client.ok(order.buyer.apiKey, `/tasks/${order.taskId}`);
  const micros = refundOf(order, toMicros(settlement.amount));
  if (micros === 0n) return;
  const { seller } = [...listed.values()].find(({ id }) => id === executor_id)!;
  const refund = { amount: toAmount(micros), reason: 'As drawn.' };
  await client.ok(seller.apiKey, `/settlements/${settlement.settlement_id}/refunds`, refund);
}

/** Sends orders until told to stop: at most `rate` a second, and fewer while the hub is behind. */
export async function trade(market: Market, options: { rate: number; short: boolean; done(paid: number): boolean }) {
  const mostOpen = 4 * options.rate;
  let paid = 0;
  for (let number = 1, dueMs = 0; !options.done(paid);) {
    if (market.client.busy() >= mostOpen || performance.now() < dueMs) {
      await sleep(5);
      continue;
    }
    dueMs = Math.max(dueMs, performance.now() - 100) + 1000 / options.rate;
    const order = planOrder(market, number++, options.short);
    market.client.spawn(async () => {
      if (!(await place(market, order))) return;
      if (order.agent !== 'club') paid++;
      await seeThrough(market, order);
      if (order.refundShare) await giveRefund(market, order);
    });
  }
}
