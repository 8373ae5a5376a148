/** Projects whose budget a batch and single tasks compete for, and the approval that each batch waits for. */
import { setTimeout as sleep } from 'node:timers/promises';
import { newOrder, seeThrough } from './buyers.ts';
import type { Market } from './market.ts';
import { seeded } from './random.ts';
import { type Order, PRICES, toAmount, toMicros } from './records.ts';

const SINGLES = 3;
const PAUSE_MS = 2000;

async function runProject(market: Market, name: string) {
  const { client, records } = market;
  const random = seeded(market.seed, name);
  const [buyer, rowCount] = [random.pick(market.buyers), random.between(10, 20)];
  const affordable = random.between(6, rowCount + SINGLES);
  const ordersOf = (kind: string, length: number) =>
    Array.from({ length }, (_, at) => newOrder(market, { name: `${name}-${kind}-${at}`, buyer, agent: 'steady' }));
  const [rows, singles] = [ordersOf('row', rowCount), ordersOf('single', SINGLES)];
  const problems: string[] = [];
  const problem = (text: string) => problems.push(`${name}: ${text}`);
  records.projects.set(name, [`${name} did not end`]);

  const budget = BigInt(affordable) * PRICES.steady;
  const limits = { budget: toAmount(budget), approve_above: toAmount(PRICES.steady) };
  const { project_id } = await client.ok(buyer.apiKey, '/projects', { name, ...limits });
  const { api_key: apiKey } = await client.ok(buyer.apiKey, `/projects/${project_id}/keys`, {});
  const terms = { agent_id: market.listed.get('steady')!.id, budget: '0.10', acceptance: 'instant' };
  const inputs = rows.map((row) => row.name);
  let batch = await client.ok(apiKey, `/projects/${project_id}/tasks`, { ...terms, inputs, concurrency: 4 });
  const path = `/batches/${batch.batch_id}`;
  while (!batch.approval && batch.status === 'running') batch = await client.ok(apiKey, `${path}?wait=1`);
  if (rows.some(({ callsAt }) => callsAt.length > 0)) problem('a row was started before its approval');
  await client.ok(buyer.apiKey, `${path}/approve`, {});

  async function sendSingle(order: Order) {
    await sleep(random.between(0, 300));
    const { status, body } = await client.call(apiKey, '/tasks/send', { ...terms, input: order.name });
    if (status === 201) await seeThrough(market, Object.assign(order, { taskId: body.task_id }));
    else if (body.code !== 'spend_limit_reached') problem(`${order.name} was refused: ${body.detail}`);
  }
  await Promise.all(singles.map(sendSingle));
  while (batch.status === 'running') batch = await client.ok(apiKey, `${path}?wait=5`);

  const { items } = await client.ok(apiKey, `/tasks?batch_id=${batch.batch_id}&limit=100`);
  for (const { batch_index, task_id } of items) {
    if (rows[batch_index]!.taskId) problem(`row ${batch_index} has two tasks`);
    rows[batch_index]!.taskId = task_id;
  }
  const orders = [...rows, ...singles];
  const hired = orders.filter(({ taskId }) => taskId).length;
  const { spent, held } = await client.ok(apiKey, `/projects/${project_id}`);
  if (hired !== affordable) problem(`it hired ${hired} tasks with a budget for ${affordable}`);
  if (toMicros(spent) !== budget || toMicros(held) !== 0n) problem(`it has spent ${spent}, and holds ${held}`);
  if (batch.skipped !== rowCount - items.length) problem(`it counts ${batch.skipped} rows as skipped`);
  if (orders.some(({ taskId, callsAt }) => !taskId && callsAt.length > 0)) problem('unpaid work reached the agent');
  records.projects.set(name, problems);
}

/** Runs one project after another, until told to stop. */
export async function runProjects(market: Market, done: () => boolean) {
  for (let number = 1; !done(); number++) {
    await market.client.attempt(() => runProject(market, `project-${number}`));
    await sleep(PAUSE_MS);
  }
}
