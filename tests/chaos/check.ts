/** Holds the hub to the clients' own records. It reads the public API only, and does its own arithmetic. */
import { OPERATOR_KEY } from '../support/core.ts';
import { checkProblem, failsItsCheck, judgesCharges } from './checked-work.ts';
import type { Market } from './market.ts';
import {
  FEE_BPS,
  FREE_TASKS,
  type Order,
  outputFor,
  type Party,
  PRICES,
  refundOf,
  STARTING_CREDIT,
  SUBSCRIPTION_PRICE,
  toAmount,
  toMicros,
} from './records.ts';

/** The agent that is to do the work: the matched one always fails, and the task moves on. */
const executorOf = (order: Order) => (order.agent === 'flaky' ? 'standby' : order.agent);

/** The endings that agree with what the clients were told. */
function allowedEndings(order: Order): string[] {
  if (order.canceled) return order.outputsTaken.size > 0 ? [] : ['canceled'];
  if (order.outputsTaken.size > 0) return ['completed'];
  if (order.act === 'rubbish') return ['failed'];
  return order.deadlineSeconds && !order.inTime ? ['completed', 'failed'] : ['completed'];
}

function chargeFor(order: Order, status: string): bigint {
  const price = status === 'completed' && !order.trial ? PRICES[executorOf(order)] : 0n;
  return order.handling === 'dispute' ? (price * BigInt(order.share) + 99n) / 100n : price;
}

function outcomeProblem(market: Market, order: Order, task: any): string | undefined {
  const allowed = failsItsCheck(market, order) ? ['failed'] : allowedEndings(order);
  if (allowed.length === 0) return 'the buyer was told it was canceled, and the agent that it was delivered';
  if (!allowed.includes(task.status))
    return `it is ${task.status}, not ${allowed.join(' or ')} (${task.error?.message})`;
  if (order.outputsTaken.size > 1) return 'two different deliveries were both taken';
  if (task.status !== 'completed') return undefined;
  const [output = outputFor(order.name)] = order.outputsTaken;
  if (task.output !== output) return `its output is ${JSON.stringify(task.output)}`;
  return task.executor_id === market.listed.get(executorOf(order))!.id ? undefined : 'it names the wrong executor';
}

function paymentProblem(order: Order, { status, settlement }: any): string | undefined {
  if ([...order.idsSeen].some((id) => id !== order.taskId)) return 'one order became two tasks';
  const charge = chargeFor(order, status);
  if (settlement.settled_at === null) return `its money is still ${settlement.status}`;
  const refunded = settlement.refunded_amount ?? '0';
  if (toMicros(refunded) !== refundOf(order, charge)) return `${refunded} of its charge was refunded`;
  return toMicros(settlement.amount) === charge ? undefined : `it cost ${settlement.amount}, not ${toAmount(charge)}`;
}

function webhookProblem({ records, buyers }: Market, order: Order, task: any): string | undefined {
  const expected = [`settlement.${task.settlement.status}`, `task.${task.status}`].join();
  const receivers = [buyers.includes(order.buyer) && 'webhook', order.callback && 'callback'].filter(Boolean);
  for (const receiver of receivers) {
    const types = records.deliveries.get(`/${receiver}/${order.buyer.name} ${order.taskId}`)?.values() ?? [];
    const endings = [...types].filter((type) => /completed|failed$|canceled|rejected|settled|refunded/.test(type));
    const heard = endings
      .filter((type) => type !== 'task.attempt_failed')
      .sort()
      .join();
    if (heard !== expected) return `its ${receiver} heard of [${heard}], not [${expected}]`;
  }
  return undefined;
}

async function walletProblems(market: Market, tasks: Map<Order, any>): Promise<string[]> {
  const { records, client } = market;
  const parties = [...market.buyers, ...market.sellers, ...records.noisy];
  const available = new Map(parties.map((party) => [party, STARTING_CREDIT]));
  const add = (party: Party, micros: bigint) => available.set(party, available.get(party)! + micros);
  for (const [order, task] of tasks) {
    const settled = chargeFor(order, task.status);
    const charge = settled - refundOf(order, settled);
    add(order.buyer, -charge);
    add(market.listed.get(executorOf(order))!.seller, charge - (charge * FEE_BPS) / 10_000n);
    for (const price of judgesCharges(market, order)) {
      add(order.buyer, -price);
      add(market.listed.get('judge')!.seller, price - (price * FEE_BPS) / 10_000n);
    }
  }
  for (const { party, micros } of records.topUps) add(party, micros);
  for (const { party, micros } of records.payouts) add(party, -micros);

  const problems: string[] = [];
  for (const party of parties) {
    const held = records.subscribers.includes(party) ? SUBSCRIPTION_PRICE : 0n;
    const expected = `${toAmount(available.get(party)! - held)} with ${toAmount(held)} held`;
    const [wallet] = (await client.ok(party.apiKey, '/wallets')).items;
    const found = `${toAmount(toMicros(wallet.available))} with ${toAmount(toMicros(wallet.held))} held`;
    if (found !== expected) problems.push(`${party.name} has ${found}, not ${expected}`);
  }
  return problems;
}

function trialProblems({ buyers }: Market, orders: Order[]): string[] {
  return buyers.flatMap((buyer) => {
    const own = orders.filter((order) => order.buyer === buyer && order.agent === 'taster');
    const free = own.filter(({ trial }) => trial).length;
    return free === Math.min(own.length, FREE_TASKS) ? [] : `${buyer.name} got ${free} of ${own.length} tasks free`;
  });
}

function payoutProblems({ records, stripe }: Market): string[] {
  const wrong = records.payouts.flatMap(({ id, micros }) => {
    const cents = stripe.transfers(id).map(({ amount }) => amount);
    return cents.join() === String(micros / 10_000n) ? [] : `${id} became transfers of [${cents.join()}] cents`;
  });
  const unasked = stripe.transfers().length - records.payouts.length;
  return unasked > 0 ? [...wrong, `Stripe made ${unasked} more transfers than there are payouts`] : wrong;
}

function interruption(_order: Order, { attempts }: any): string | undefined {
  return attempts.find(({ error }: any) => error?.code === 'interrupted')?.error.message;
}

function slowResumptions({ records }: Market, tasks: Map<Order, any>, limitSeconds: number): string[] {
  return records.resumptions
    .filter(({ seconds }) => seconds > limitSeconds)
    .map(({ seconds, restartedAt, slowest }) => {
      const offset = (time: string) => ((Date.parse(time) - restartedAt) / 1000).toFixed(1);
      const events = tasks.get(slowest).events.map(({ type, created_at }: any) => `${type} ${offset(created_at)}`);
      return `${slowest.taskId} (${slowest.agent}, ${slowest.act}) took ${seconds.toFixed(1)} s: ${events.join(', ')}`;
    });
}

function longWaits({ records }: Market, limitSeconds: number): string[] {
  return records.waits
    .filter(({ seconds }) => seconds > limitSeconds)
    .map(({ during, seconds }) => `${seconds.toFixed(1)} s beside ${during}`);
}

/** Every acknowledged task as the hub now shows it. */
export async function readTasks({ client, records }: Market): Promise<Map<Order, any>> {
  const tasks = new Map<Order, any>();
  const orders = records.orders.values();
  async function read() {
    for (const order of orders) {
      if (!order.taskId) continue;
      const { status, body } = await client.call(order.buyer.apiKey, `/tasks/${order.taskId}`);
      tasks.set(order, status === 200 ? body : { status: 'unknown', completed_at: null });
    }
  }
  await Promise.all(Array.from({ length: 8 }, read));
  return tasks;
}

/** What is wrong, under the promise that it breaks. */
export async function check(market: Market, tasks: Map<Order, any>, resumeSeconds: number) {
  const { records, client } = market;
  const each = (problemOf: (order: Order, task: any) => string | undefined, ended = true) =>
    [...tasks].flatMap(([order, task]) => {
      const problem = (task.completed_at !== null) === ended && problemOf(order, task);
      return problem ? `${order.taskId} (${order.agent}, ${order.act}, ${order.handling}): ${problem}` : [];
    });
  const audit = await client.ok(OPERATOR_KEY, '/admin/audit');
  return {
    'Every acknowledged task ends': each((_order, task) => `it is ${task.status}`, false),
    'Each ends as its parties were told': each((order, task) => outcomeProblem(market, order, task)),
    'Each is paid once, at its price': each(paymentProblem),
    'Each buyer gets its free tasks, and no more': trialProblems(market, [...tasks.keys()]),
    'Each try is judged once, and none that failed is shown': each((order, task) => checkProblem(market, order, task)),
    'No webhook is missing': each((order, task) => webhookProblem(market, order, task)),
    "Wallets match the clients' own sums": await walletProblems(market, tasks),
    'Each project spends its budget and no more, and hires each row once': [...records.projects.values()].flat(),
    'Each payout is one transfer': payoutProblems(market),
    "The hub's audit finds nothing": audit.ok ? [] : audit.problems.map((problem: unknown) => JSON.stringify(problem)),
    'No client gets a 500 or a wrong refusal': records.surprises,
    ...(market.rolling
      ? { 'No restart interrupts a call to an agent': each(interruption) }
      : {
          [`Work resumes within ${resumeSeconds} s of a restart`]: slowResumptions(market, tasks, resumeSeconds),
          [`A bystander is answered within ${resumeSeconds} s`]: longWaits(market, resumeSeconds),
        }),
  } as Record<string, string[]>;
}
