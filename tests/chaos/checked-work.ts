/** An agent that guarantees a judge's verdicts, and that judge. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Script, startAgent } from '../support/agents.ts';
import type { Market } from './market.ts';
import { seeded } from './random.ts';
import { type Order, outputFor, PRICES } from './records.ts';

/** Begins each output that the judge fails, and is in its reason. */
const DRAFT = 'rough draft';
const TRIES = 2;

const badTriesOf = ({ seed }: Market, order: Order) =>
  order.agent === 'vouched' ? seeded(seed, `tries ${order.name}`).pick([0, 0, 1, 1, TRIES]) : 0;

export const failsItsCheck = (market: Market, order: Order) => badTriesOf(market, order) === TRIES;

export function checkOf({ listed }: Market, order: Order) {
  return order.agent === 'vouched' ? { agent_id: listed.get('judge')!.id, redos: TRIES - 1 } : undefined;
}

/** One charge for each try that the order's judge rules on. */
export function judgesCharges(market: Market, order: Order): bigint[] {
  const rulings = order.agent === 'vouched' ? Math.min(badTriesOf(market, order) + 1, TRIES) : 0;
  return Array.from({ length: rulings }, () => PRICES.judge);
}

export async function startCheckedWork(market: Market, name: 'vouched' | 'judge') {
  const random = seeded(market.seed, name);
  const rule: Script = ({ params: { input } }) => {
    const output = { pass: !input.output.startsWith(DRAFT), reason: `It says: ${input.output}` };
    return sleep(random.between(0, 200), { status: 'completed', output });
  };
  const work: Script = ({ params }) => {
    const order = market.records.orders.get(params.input.split('\n')[0])!;
    order.idsSeen.add(params.task_id);
    order.callsAt.push(performance.now());
    const isBad = (params.redo?.number ?? 0) < badTriesOf(market, order);
    return { status: 'completed', output: isBad ? `${DRAFT} of ${order.name}` : outputFor(order.name) };
  };
  const agent = await startAgent(name === 'judge' ? rule : work);
  market.onEnd(() => agent.close());
  return agent.card({
    skills: [name],
    ...(name === 'vouched' && { guarantee: { judges: [market.listed.get('judge')!.id] } }),
  });
}

export function checkProblem(market: Market, order: Order, task: any): string | undefined {
  if (order.agent !== 'vouched') return undefined;
  if (JSON.stringify(task).includes(DRAFT)) return 'its buyer can read a try that failed';
  const [hired, due] = [task.check.judge_task_ids.length, judgesCharges(market, order).length];
  if (hired !== due) return `it hired ${hired} judges, not ${due}`;
  return task.check.status === (failsItsCheck(market, order) ? 'failed' : 'passed')
    ? undefined
    : `its check is ${task.check.status}`;
}
