import { setTimeout as sleep } from 'node:timers/promises';
import { type AgentCall, httpReply, type Script, startAgent } from '../support/agents.ts';
import { startStockAgent } from '../support/stock-agents.ts';
import { newOrder, place, seeThrough } from './buyers.ts';
import { startCheckedWork } from './checked-work.ts';
import type { Market } from './market.ts';
import { seeded } from './random.ts';
import {
  type AgentName,
  FREE_TASKS,
  type Order,
  outputFor,
  PAGES_USED,
  PRICES,
  SUBSCRIPTION_PRICE,
  toAmount,
  TOKENS_USED,
} from './records.ts';

const RUBBISH = ['<html>Welcome to nginx</html>', '{"result": {"status": "comp', '{"result": {"status": "sunny"}}'];
const WORKING = { status: 'working' };

/** A 409 is the hub's right answer to a delivery that comes second, or too late. */
async function deliver({ client }: Market, order: Order, { params }: AgentCall, output = outputFor(order.name)) {
  const { status, body } = await client.call(params.callback.token, `/tasks/${params.task_id}/complete`, { output });
  if (status === 200) order.outputsTaken.add(output);
  else if (status !== 409) throw new Error(`the delivery of ${order.name} answered ${status}: ${body.detail}`);
}

/** The buyer's cancellation is timed from here, so that it really races the delivery. */
async function cancel({ client }: Market, order: Order, { params }: AgentCall) {
  const { status, body } = await client.call(order.buyer.apiKey, `/tasks/${params.task_id}/cancel`, {});
  if (status === 200) order.canceled = true;
  else if (status !== 409) throw new Error(`canceling ${order.name} answered ${status}: ${body.detail}`);
}

function perform(market: Market, order: Order, ...[call, response]: Parameters<Script>) {
  const { client } = market;
  const random = seeded(market.seed, `act ${order.name}`);
  const first = order.callsAt.length === 1;
  const usage = { tokens: TOKENS_USED, units: PAGES_USED };
  const completed = { status: 'completed', output: outputFor(order.name), usage };
  const after = (ms: number, work: () => Promise<unknown>) => client.spawn(() => sleep(ms).then(work));
  switch (order.act) {
    case 'prompt':
      return completed;
    case 'later': {
      const delayMs = random.between(0, 300);
      if (order.handling === 'cancel') after(delayMs, () => cancel(market, order, call));
      after(delayMs, () => deliver(market, order, call));
      return WORKING;
    }
    case 'twice':
      after(0, () => deliver(market, order, call));
      after(0, () => deliver(market, order, call, `${outputFor(order.name)} again`));
      return sleep(random.between(0, 20), completed);
    case 'late':
      after(Date.parse(call.params.deadline) - Date.now() + random.between(-100, 1000), () =>
        deliver(market, order, call),
      );
      return WORKING;
    case 'answer on cue':
      return order.cue!.then(() => completed);
    case 'call back on cue':
      client.spawn(() => order.cue!.then(() => deliver(market, order, call)));
      return WORKING;
    case 'hang':
    case 'probe':
      return first ? undefined : completed;
    case 'drop':
      return first ? void sleep(random.between(0, 1000)).then(() => response.destroy()) : completed;
    case 'busy':
      return first ? httpReply(503, '', { 'retry-after': '1' })(call, response) : completed;
    case 'rubbish':
      return httpReply(200, random.pick(RUBBISH))(call, response);
    case 'ask':
      return call.method === 'tasks/send' ? { status: 'input_required', message: 'Which order?' } : completed;
  }
}

/** Hires another agent for the task, once however often it is called, and then delivers. */
function subcontract(market: Market, order: Order, call: AgentCall) {
  if (order.callsAt.length > 1) return WORKING;
  const buyer = market.listed.get('broker')!.seller;
  const child = newOrder(market, { name: `${order.name}-part`, buyer, agent: 'steady' });
  market.client.spawn(async () => {
    await place(market, child, call.params.task_id);
    await seeThrough(market, child);
    await deliver(market, order, call);
  });
  return WORKING;
}

function pricingOf(name: AgentName) {
  if (name === 'club') return { model: 'subscription', rate: toAmount(SUBSCRIPTION_PRICE), currency: 'USD' };
  if (name === 'bidder') return { model: 'offer', currency: 'USD' };
  if (name === 'pages') {
    return { model: 'per_unit', unit: 'page', rate: '0.009001', tiers: [{ from: 4, rate: '0.004' }], currency: 'USD' };
  }
  const free_tasks = name === 'taster' ? FREE_TASKS : undefined;
  if (name !== 'metered') return { model: 'per_task', rate: toAmount(PRICES[name]), currency: 'USD', free_tasks };
  return {
    model: 'per_token',
    rate: toAmount(PRICES.metered / BigInt(TOKENS_USED)),
    currency: 'USD',
    typical_tokens: 7,
  };
}

async function startHubCardAgent(market: Market, name: AgentName) {
  if (name === 'vouched' || name === 'judge') return startCheckedWork(market, name);
  const agent = await startAgent((call, response) => {
    // The verdict on an offer is in the hub's words, so the offer's note names the order.
    const order = market.records.orders.get(call.params.accepted_offer?.note ?? call.params.input)!;
    order.idsSeen.add(call.params.task_id);
    order.callsAt.push(performance.now());
    if (name === 'flaky') return { status: 'failed', message: 'Not today.' };
    if (name === 'bidder' && call.method === 'tasks/send')
      return { status: 'offer', amount: toAmount(PRICES.bidder), note: order.name };
    return name === 'broker' ? subcontract(market, order, call) : perform(market, order, call, response);
  });
  market.onEnd(() => agent.close());
  return agent.card({ skills: [name === 'flaky' || name === 'standby' ? 'relay' : name] });
}

/** An agent on the official SDK that streams its output a few characters at a time. */
async function startStreamer(market: Market) {
  const agent = await startStockAgent({
    async behaviour(turn) {
      const order = market.records.orders.get(turn.text)!;
      order.callsAt.push(performance.now());
      order.idsSeen.add(turn.metadata['urn:a2a-hub:market:v1'].task_id);
      for (const [index, piece] of outputFor(turn.text)
        .match(/.{1,4}/g)!
        .entries()) {
        turn.artifact(piece, { append: index > 0 });
        await sleep(100);
      }
      turn.status('completed');
    },
  });
  market.onEnd(() => agent.close());
  return { card_url: agent.url };
}

export async function listAgents(market: Market) {
  for (const name of Object.keys(PRICES) as AgentName[]) {
    const seller = market.sellers[['broker', 'standby', 'streamer', 'judge'].includes(name) ? 1 : 0]!;
    const card = await (name === 'streamer' ? startStreamer(market) : startHubCardAgent(market, name));
    const { agent_id: id } = await market.client.ok(seller.apiKey, '/agents', { ...card, pricing: pricingOf(name) });
    market.listed.set(name, { id, seller });
  }
}
