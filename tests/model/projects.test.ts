import { afterAll, beforeAll, expect, test } from 'vitest';
import { stepBatch } from '../../packages/core/src/projects/batches/steps.ts';
import { loadStanding } from '../../packages/core/src/projects/batches/store.ts';
import { seeded } from '../chaos/random.ts';
import { type ApiClient, bodyOf, type TestResponse, type TestTenant } from '../support/hub.ts';
import { expectSoundBooks, walletOf } from '../support/money.ts';
import { openProject } from '../support/projects.ts';
import { Batch, type Hire, Project, THRESHOLD } from './projects.ts';
import { sum } from './wallets.ts';
import { DAY_MS, openWorld, type World } from './world.ts';

const SEED = Number(process.env.HUB_MODEL_SEED ?? 1);
const STEPS = Number(process.env.HUB_MODEL_STEPS ?? 100);
const CREDIT = 10_000_000;
const OUTCOMES = [
  ...['approved', 'declined', 'expired', 'canceled'].map((status) => `approval ${status}`),
  'send 402',
  'approve 402',
  'setBudget 422',
  'refund 201',
  'retry 202',
  'close 200',
  'asked again',
  'rows skipped',
  'rows all completed',
];

const [random, seen, agent] = [seeded(SEED, 'projects'), new Set<string>(), { price: 90 }];
const projects: Project[] = [];
/** Where the hub has each task and batch of the model. */
const ids = new Map<Hire | Batch, string>();
const amountOf = (cents: number) => (cents / 100).toFixed(2);
const pricing = () => ({ model: 'per_task', rate: amountOf(agent.price), currency: 'USD' });

let world: World;
let buyer: TestTenant, seller: TestTenant;
let agent_id: string, model: Project, project: Awaited<ReturnType<typeof openProject>>;
let action = '';

async function beginProject() {
  projects.push((model = new Project(agent)));
  project = await openProject(world.hub, buyer, { budget: amountOf(model.budget), approve_above: amountOf(THRESHOLD) });
}

beforeAll(async () => {
  world = await openWorld();
  [buyer, seller] = await Promise.all([world.hub.newTenant({ credit: CREDIT / 100 }), world.hub.newTenant()]);
  const card = { agent_name: 'Clerk', description: 'Works.', skills: ['work'], input_schema: {}, output_schema: {} };
  agent_id = bodyOf(await seller.post('/agents', { ...card, delivery: 'pull', pricing: pricing() })).agent_id;
  await beginProject();
});
afterAll(() => world.close());

function expectStatus(answer: TestResponse, status: number) {
  expect(answer.status, answer.body.detail).toBe(status);
  seen.add(`${action} ${status}`);
  return answer.body;
}

/** Acts on one of the tasks that suit. With `strays` it is now and then any recent one, which may have to refuse. */
function onTask(suits: (task: Hire) => boolean, act: (task: Hire, path: string) => Promise<unknown>, strays = false) {
  return async () => {
    const among = strays && random.chance(0.2) ? model.tasks.slice(-5) : model.tasks.filter(suits);
    const task = random.pick(among) as Hire | undefined;
    if (task) await act(task, `/tasks/${ids.get(task)}`);
  };
}

function command(verb: 'approve' | 'decline' | 'cancel', who: () => ApiClient, suits: (task: Hire) => boolean) {
  return onTask(suits, async (task, path) => expectStatus(await who().post(`${path}/${verb}`), task[verb]()), true);
}

async function setPrice(cents: number) {
  agent.price = cents;
  bodyOf(await seller.patch(`/agents/${agent_id}`, { pricing: pricing() }));
}

const isAsking = ({ stage }: Hire) => stage === 'asking';
const isOpen = ({ stage }: Hire) => stage === 'open';

const ACTIONS = {
  async send() {
    const review = random.chance(0.4);
    const order = { agent_id, input: 'work', budget: 5, acceptance: review ? 'review' : 'instant' };
    const { task_id } = expectStatus(await project.key.post('/tasks/send', order), model.hire(review));
    if (task_id) ids.set(model.tasks.at(-1)!, task_id);
  },
  async startBatch() {
    // Two at once would race for the budget.
    if (model.batches.some(({ ended }) => !ended) || model.remaining < agent.price) return;
    const batch = new Batch(model, random.between(1, 3));
    const order = { agent_id, inputs: [...batch.rows.keys()], budget: 5, acceptance: 'instant', concurrency: 1 };
    ids.set(batch, expectStatus(await project.key.post(`${project.path}/tasks`, order), 202).batch_id);
    model.batches.push(batch);
  },
  async retry() {
    const batch = model.batches.at(-1);
    if (!batch || model.remaining < agent.price) return;
    expectStatus(await project.key.post(`/batches/${ids.get(batch)}/retry`), batch.retry());
  },
  approve: command('approve', () => buyer, isAsking),
  decline: command('decline', () => buyer, isAsking),
  cancel: command(
    'cancel',
    () => project.key,
    ({ running }) => running,
  ),
  approveOwn: onTask(isAsking, async (_task, path) => expectStatus(await project.key.post(`${path}/approve`), 403)),
  complete: onTask(isOpen, async (task, path) =>
    expectStatus(await seller.post(`${path}/complete`, { output: 'done' }), task.complete()),
  ),
  fail: onTask(isOpen, async (task, path) =>
    expectStatus(await seller.post(`${path}/fail`, { message: 'No.' }), task.end('failed', undefined)),
  ),
  refund: onTask(
    ({ spent }) => spent > 0,
    async (task, path) => {
      const [cents, { settlement }] = [random.between(1, task.spent), bodyOf(await seller.get(path))];
      const refund = { amount: amountOf(cents), reason: 'As drawn.' };
      expectStatus(await seller.post(`/settlements/${settlement.settlement_id}/refunds`, refund), task.refund(cents));
    },
  ),
  async acceptAll() {
    expectStatus(await buyer.post(`${project.path}/accept`), 200);
    for (const task of model.tasks) task.accept();
  },
  async setBudget() {
    const cents = Math.max(
      1,
      model.spent + model.held + (random.chance(0.4) ? random.between(-100, 60) : random.between(300, 900)),
    );
    expectStatus(await buyer.patch(project.path, { budget: amountOf(cents) }), model.setBudget(cents));
  },
  reprice: () => setPrice(random.pick([60, 90, 150, 210, 250, 300])),
  approveDearer: onTask(isAsking, async (task, path) => {
    await setPrice(task.asked + 10);
    expectStatus(await buyer.post(`${path}/approve`), task.approve());
    seen.add('asked again');
  }),
  async close() {
    expectStatus(await buyer.post(`${project.path}/cancel`), model.close());
    expect((await project.key.get(project.path)).status).toBe(401);
  },
  wait() {
    world.hub.clock.advance(4 * DAY_MS);
    for (const each of projects) each.outwait();
  },
};
const WEIGHTS = {
  send: 14,
  startBatch: 8,
  retry: 4,
  approve: 16,
  decline: 3,
  cancel: 4,
  approveDearer: 4,
  approveOwn: 1,
  complete: 20,
  fail: 3,
  refund: 3,
  acceptAll: 2,
  setBudget: 10,
  reprice: 9,
  close: 2,
  wait: 3,
};

/** Does the worker's part for the latest batch, and finds the task that it has started. */
async function followBatch(batch: Batch) {
  const id = ids.get(batch)!;
  const place = { row: 0, isShort: false };
  for (let next = 'again'; next === 'again';) {
    const standing = (await loadStanding(world.hub.hub, id))!;
    next = standing.ended_at ? 'wait' : await stepBatch(world.hub.hub, standing, place);
  }
  batch.advance();
  const [view, results] = await Promise.all([buyer.get(`/batches/${id}`), buyer.get(`/batches/${id}/results`)]);
  const taskIds = [...results.body.matchAll(/"task_id":(?:"(\w+)"|null)/g)].map((match) => match[1]);
  for (const [index, row] of batch.rows.entries()) if (row && !ids.has(row)) ids.set(row, taskIds[index]!);
  expect(taskIds).toEqual(batch.rows.map((row) => (row ? ids.get(row) : undefined)));
  const count = (...stages: unknown[]) => batch.rows.filter((row) => stages.includes(row?.stage)).length;
  expect(view.body).toMatchObject({
    status: batch.ended ? 'ended' : 'running',
    completed: count('completed'),
    failed: count('failed', 'canceled'),
    ...(batch.ended && { skipped: count(undefined) }),
  });
  if (view.body.skipped > 0) seen.add('rows skipped');
  if (view.body.completed === view.body.total) seen.add('rows all completed');
}

function stateOf({ stage, approval, asked, rows }: Hire) {
  return { stage, approval, asked: approval && amountOf(asked * rows) };
}

async function expectSameTask(task: Hire) {
  const { status, completed_at, approval } = bodyOf(await buyer.get(`/tasks/${ids.get(task)}`));
  const stage = status === 'auth_required' ? 'asking' : completed_at ? status : 'open';
  expect({ stage, approval: approval?.status, asked: approval?.amount }).toEqual(stateOf(task));
  seen.add(`approval ${approval?.status}`);
  if (isAsking(task)) expect((await seller.get(`/tasks/${ids.get(task)}`)).status).toBe(404);
}

async function step(name: keyof typeof ACTIONS) {
  const before = model.tasks.map((task) => JSON.stringify(stateOf(task)));
  await ACTIONS[(action = name)]();
  await world.runDueJobs();
  if (model.batches.at(-1)?.ended === false) await followBatch(model.batches.at(-1)!);
  const changed = model.tasks.filter((task, index) => JSON.stringify(stateOf(task)) !== before[index]);
  const [wallet, view] = await Promise.all([walletOf(buyer), project.read(), ...changed.map(expectSameTask)]);
  const { spent, held, remaining } = model;
  expect([view.spent, view.held, view.remaining]).toEqual([spent, held, remaining].map(amountOf));
  expect(wallet.available).toBe(amountOf(CREDIT - sum(projects.map((each) => each.spent + each.held))));
  if (model.closed) await beginProject();
}

test(`${STEPS} random steps with projects, approvals and batches agree with the model (seed ${SEED})`, async () => {
  const unreached = () => OUTCOMES.filter((outcome) => !seen.has(outcome));
  for (let number = 1; number <= STEPS || (number <= 6 * STEPS && unreached().length > 0); number++) {
    const name = random.weighted(WEIGHTS);
    await step(name).catch((error: Error) => {
      throw Object.assign(error, { message: `Step ${number}, ${name}: ${error.message}` });
    });
    if (number % 50 === 0) await expectSoundBooks(world.hub);
  }
  for (const name of ['close', 'wait'] as const) await step(name);
  expect((await walletOf(buyer)).held).toBe('0.00');
  await expectSoundBooks(world.hub);
  expect(unreached(), 'outcomes that the run never reached').toEqual([]);
}, 1_800_000);
