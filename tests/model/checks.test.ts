import { afterAll, beforeAll, expect, test } from 'vitest';
import { seeded } from '../chaos/random.ts';
import { bodyOf, type TestResponse, type TestTenant } from '../support/hub.ts';
import { expectSoundBooks, walletOf } from '../support/money.ts';
import { CENTS, CheckedMarket, type CheckedTask, type Part } from './checked-market.ts';
import { DAY_MS, openWorld, type World } from './world.ts';

const SEED = Number(process.env.HUB_MODEL_SEED ?? 2);
const STEPS = Number(process.env.HUB_MODEL_STEPS ?? 150);
const PART_SETS: Part[][] = [['schema', 'judge'], ['judge'], ['schema'], []];
const OUTCOMES = [
  'completed passed settled',
  'completed passed awaiting_acceptance',
  'completed failed disputed',
  'completed unavailable awaiting_acceptance',
  'failed failed refunded',
  'failed skipped refunded',
  'canceled skipped refunded',
  'canceled skipped awaiting_acceptance',
  'passed after a redo',
  'budget_too_low',
  'spend_limit_reached',
  'insufficient_funds',
];

const [model, random, seen] = [new CheckedMarket(), seeded(SEED, 'checks'), new Set<string>()];
const paths = new Map<CheckedTask, string>();
const agents = new Map<Part[], string>();
const amountOf = (cents: number) => (cents / 100).toFixed(2);

let world: World;
let buyer: TestTenant, seller: TestTenant, referee: TestTenant;
let judgeId: string, project_id: string;

async function list(owner: TestTenant, name: string, cents: number, guarantee?: object) {
  const pricing = { model: 'per_task', rate: amountOf(cents), currency: 'USD' };
  const card = { agent_name: name, description: name, skills: ['work'], input_schema: {}, output_schema: {} };
  return bodyOf(await owner.post('/agents', { ...card, delivery: 'pull', pricing, guarantee })).agent_id as string;
}

beforeAll(async () => {
  world = await openWorld();
  [buyer, seller, referee] = await Promise.all([world.hub.newTenant(), world.hub.newTenant(), world.hub.newTenant()]);
  judgeId = await list(referee, 'Judge', CENTS.judge);
  for (const parts of PART_SETS) {
    const guarantee = { schema: parts.includes('schema'), judges: parts.includes('judge') ? [judgeId] : [] };
    agents.set(parts, await list(seller, `Guarantees ${parts.join()}`, CENTS.agent, guarantee));
  }
  model.budget = 400;
  project_id = bodyOf(await buyer.post('/projects', { name: 'Checked', budget: amountOf(model.budget) })).project_id;
});
afterAll(() => world.close());

const expectStatus = (answer: TestResponse, status: number) => expect(answer.status, answer.body.detail).toBe(status);

async function send() {
  const [parts, guaranteed] = [random.pick(PART_SETS.slice(0, -1)), random.pick(PART_SETS)];
  const order = {
    parts,
    guaranteed,
    redos: random.between(0, 2),
    review: random.chance(0.3),
    budget: random.between(105, 190),
  };
  const answer = await buyer.post('/tasks/send', {
    agent_id: agents.get(guaranteed),
    project_id,
    input: 'work',
    budget: amountOf(order.budget),
    acceptance: order.review ? 'review' : undefined,
    deadline: new Date(world.hub.clock.now().getTime() + 2 * DAY_MS),
    check: {
      schema: parts.includes('schema') ? { required: ['fits'] } : undefined,
      agent_id: parts.includes('judge') ? judgeId : undefined,
      redos: order.redos,
    },
  });
  expectStatus(answer, model.send(order));
  if (answer.status === 201) paths.set(model.tasks.at(-1)!, `/tasks/${answer.body.task_id}`);
  else seen.add(answer.body.code);
}

/** Acts on a task at one of these stages, and now and then on any recent one, which may have to refuse. */
function onTask(stages: string[], act: (task: CheckedTask, path: string) => Promise<unknown>, strays = true) {
  return async () => {
    const among =
      strays && random.chance(0.15) ? model.tasks.slice(-5) : model.tasks.filter(({ stage }) => stages.includes(stage));
    if (among.length === 0) return;
    const task = random.pick(among);
    await act(task, paths.get(task)!);
  };
}

async function deliver(task: CheckedTask, path: string) {
  const fits = random.chance(0.65);
  const output = { try: task.tries + 1, ...(fits && { fits }) };
  expectStatus(await seller.post(`${path}/complete`, { output }), task.deliver(fits));
}

async function rule(task: CheckedTask, path: string) {
  const judging = `/tasks/${bodyOf(await buyer.get(path)).check.judge_task_ids.at(-1)}`;
  expect(bodyOf(await referee.get(judging)).input.output.try).toBe(task.tries);
  expect(bodyOf(await buyer.get(judging)).input === null).toBe(task.order.guaranteed.includes('judge'));
  const answer = random.weighted({ pass: 4, fail: 5, unclear: 1, error: 1 });
  const output = answer === 'unclear' ? 'Hm.' : { pass: answer === 'pass' };
  const said =
    answer === 'error'
      ? referee.post(`${judging}/fail`, { message: 'No.' })
      : referee.post(`${judging}/complete`, { output });
  expectStatus(await said, task.rule(answer));
}

async function addMoney() {
  const cents = random.between(20, 250);
  if (model.available <= model.remaining) {
    model.credit += cents;
    bodyOf(
      await world.hub.operator.post(`/tenants/${buyer.tenantId}/credits`, { amount: amountOf(cents), currency: 'USD' }),
    );
    return;
  }
  model.budget += cents;
  bodyOf(await buyer.patch(`/projects/${project_id}`, { budget: amountOf(model.budget) }));
}

function wait(days: number) {
  world.hub.clock.advance(days * DAY_MS);
  model.wait(days);
}

const ACTIONS = {
  send,
  addMoney,
  deliver: onTask(['working'], deliver),
  rule: onTask(['judging'], rule, false),
  giveUp: onTask(['working'], async (task, path) =>
    expectStatus(await seller.post(`${path}/fail`, { message: 'No.' }), task.giveUp()),
  ),
  cancel: onTask(['judging'], async (task, path) => expectStatus(await buyer.post(`${path}/cancel`), task.cancel())),
  accept: onTask(['completed'], async (task, path) => expectStatus(await buyer.post(`${path}/accept`), task.accept())),
  wait: () => wait(1),
};
const WEIGHTS = { send: 20, addMoney: 14, deliver: 28, rule: 16, giveUp: 2, cancel: 5, accept: 3, wait: 3 };

function stateOf({ stage, check, money, shownTry, tries, amount, judgesPaid }: CheckedTask) {
  const status = stage === 'working' || stage === 'judging' ? 'open' : stage;
  return { status, check, money, shownTry, tries, amount: amountOf(amount), judgesPaid: amountOf(judgesPaid) };
}

async function expectSameTask(task: CheckedTask) {
  const { completed_at, status, check, settlement, output, artifacts } = bodyOf(await buyer.get(paths.get(task)!));
  expect({
    status: completed_at ? status : 'open',
    check: check.status,
    money: settlement.status,
    shownTry: output?.try ?? null,
    tries: check.tries,
    amount: settlement.amount,
    judgesPaid: check.cost,
  }).toEqual(stateOf(task));
  if (task.order.parts.some((part) => task.order.guaranteed.includes(part)) && output === null)
    expect(artifacts).toEqual([]);
  seen.add(`${status} ${check.status} ${settlement.status}`);
  if (check.status === 'passed' && check.tries > 1) seen.add('passed after a redo');
}

async function step(act: () => unknown) {
  const before = model.tasks.map((task) => JSON.stringify(stateOf(task)));
  await act();
  await world.runDueJobs();
  const changed = model.tasks.filter((task, index) => JSON.stringify(stateOf(task)) !== before[index]);
  const [wallet, project] = await Promise.all([
    walletOf(buyer),
    buyer.get(`/projects/${project_id}`),
    ...changed.map(expectSameTask),
  ]);
  expect([wallet?.available ?? '0.00', project.body.remaining]).toEqual(
    [model.available, model.remaining].map(amountOf),
  );
}

test(`${STEPS} random steps with checked tasks agree with the model (seed ${SEED})`, async () => {
  const unreached = () => OUTCOMES.filter((outcome) => !seen.has(outcome));
  for (let number = 1; number <= STEPS || (number <= 6 * STEPS && unreached().length > 0); number++) {
    const name = random.weighted(WEIGHTS);
    await step(ACTIONS[name]).catch((error: Error) => {
      throw Object.assign(error, { message: `Step ${number}, ${name}: ${error.message}` });
    });
    if (number % 50 === 0) await expectSoundBooks(world.hub);
  }
  for (const days of [2, 30]) await step(() => wait(days));
  expect((await walletOf(buyer)).held).toBe('0.00');
  await expectSoundBooks(world.hub);
  expect(unreached(), 'outcomes that the run never reached').toEqual([]);
}, 1_800_000);
