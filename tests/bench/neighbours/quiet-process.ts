// The quiet tenant, with its agent and its webhook. It has a process of its own, so that making noise does not slow its clock.
import { startAgent, startListener } from '../../support/agents.ts';
import { bodyOf, clientsOf, eventually } from '../../support/hub.ts';
import { atRate } from './pace.ts';

export interface Timings {
  taskMs: number[];
  webhookMs: number[];
  errors: string[];
}

const TASKS_PER_SECOND = 10;
const WEBHOOK_PATIENCE_MS = 30_000;
/** The hub checks a format in the thread that all tenants' schemas share. */
const SCHEMA = { type: 'object', properties: { url: { type: 'string', format: 'uri' } } };

const { newTenant } = clientsOf(process.argv[2]!);
const [buyer, seller, agent] = await Promise.all([newTenant({ credit: 10_000 }), newTenant(), startAgent()]);
// An agent with a `max_concurrency` is called from a job, so each task also needs a slot in a lane.
const card = agent.card({ input_schema: SCHEMA, output_schema: SCHEMA, max_concurrency: 100 });
const { agent_id } = bodyOf(await seller.post('/agents', card));
const heardAtMs = new Map<string, number>();
const receiver = await startListener(({ body }, response) => {
  if (!heardAtMs.has(body.data.task_id)) heardAtMs.set(body.data.task_id, performance.now());
  response.end();
});
bodyOf(await buyer.post('/webhooks', { url: receiver.url, events: ['task.completed'] }));

async function trade({ taskMs, webhookMs }: Timings) {
  const sentMs = performance.now();
  const terms = { agent_id, input: { url: 'https://example.com/' }, acceptance: 'instant' };
  const { task_id, status } = bodyOf(await buyer.post('/tasks/send?wait=30', terms));
  taskMs.push(performance.now() - sentMs);
  if (status !== 'completed') throw new Error(`a task was ${status}`);
  const heardMs = await eventually(() => heardAtMs.get(task_id) ?? null, WEBHOOK_PATIENCE_MS).catch(() => null);
  webhookMs.push((heardMs ?? performance.now()) - sentMs);
  if (heardMs === null) throw new Error('a webhook did not come');
}

let isTrading = false;

async function keepTrading() {
  const timings: Timings = { taskMs: [], webhookMs: [], errors: [] };
  await atRate(
    TASKS_PER_SECOND,
    () => isTrading,
    () => trade(timings).catch((error: Error) => timings.errors.push(error.message)),
  );
  process.send!(timings);
}

process.on('disconnect', () => process.exit());
process.on('message', (order) => {
  isTrading = order === 'begin';
  if (isTrading) void keepTrading();
});
console.log('ready');
