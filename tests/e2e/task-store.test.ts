import { SYSTEM } from '@a2a-hub/core/platform/actor';
import { newId } from '@a2a-hub/core/platform/ids';
import { changeTask, type Draft, loadState } from '@a2a-hub/core/tasks';
import { ATTEMPT_FIELDS, SETTLEMENT_FIELDS, TASK_FIELDS } from '../../packages/core/src/tasks/store/fields.ts';
import { afterAll, expect, test } from 'vitest';
import { startAgent } from '../support/agents.ts';
import { bodyOf, startTestHub } from '../support/hub.ts';
import { listAt } from '../support/money.ts';
import { watchStatements } from '../support/statements.ts';

const [site, agent] = await Promise.all([startTestHub({}, { worker: false }), startAgent()]);
afterAll(() => Promise.all([site.close(), agent.close()]));
const { hub } = site;
const buyer = await site.newTenant({ credit: 100 });
const agent_id = await listAt(await site.newTenant(), agent, '1');

const newTask = async (): Promise<string> => bodyOf(await buyer.post('/tasks/send', { agent_id, input: 'x' })).task_id;
const change = (taskId: string, decide: (draft: Draft) => unknown) =>
  changeTask(hub, SYSTEM, taskId, (draft) => void decide(draft));

/** Another value for every field that can change. */
function otherValues(taskId: string) {
  const day = (number: number) => new Date(Date.UTC(2040, 0, number, 1, 2, 3, 456));
  const [agent_id, tenant, created_at] = [newId('agt'), newId('ten'), day(1)];
  const error = { code: 'agent_failed', message: '坏了 "x"\n' };
  const shared = { agent_id, currency: 'EUR', fee_bps: 7 };
  return {
    task: {
      actor: 'user:someone',
      executor_id: agent_id,
      executor_tenant_id: tenant,
      type: 'other',
      context_id: 'chat',
      status: 'canceled',
      status_at: day(2),
      status_message_seq: 3,
      budget_micros: 2n ** 52n,
      currency: 'CNY',
      acceptance: 'instant',
      matching: { skill: null, exclude: [agent_id] },
      parent_task_id: newId('task'),
      parent_assignment: 4,
      project_id: newId('prj'),
      batch_id: newId('bat'),
      batch_row: 10,
      approval: { status: 'declined' },
      deadline: day(3),
      queue_until: day(14),
      accept_offers: true,
      offer: { status: 'lapsed' },
      on_behalf_of: '某人',
      credentials: 'sealed',
      check_terms: 'terms',
      check_state: { status: 'failed' },
      judging: 'sealed',
      callback_url: 'http://127.0.0.1/',
      metadata: { a: [null] },
      extensions: ['a b', '"'],
      output_modes: ['text/plain'],
      last_attempt: 5,
      last_seq: 6,
      input_bytes: 77,
      content_bytes: 8,
      heard: true,
      asked: true,
      lone_message: true,
      acceptance_note: '',
      error,
      created_at,
      completed_at: day(4),
      erased_at: day(5),
      traceparent: 'trace',
      ending_version: 9,
      ending_until: day(6),
    },
    attempt: {
      ...shared,
      number: 5,
      assignment: 2,
      agent_tenant_id: tenant,
      agent_version_id: newId('ver'),
      price_model: 'per_token',
      rate: '1234567.000000000001',
      unit_price: { unit: '页' },
      max_concurrency: 3,
      pull: true,
      status: 'canceled',
      message_id: `other-${taskId}`,
      upstream_task_id: 'far',
      upstream_context_id: 'away',
      answer_seq: 4,
      due_at: day(7),
      retries: 1,
      lease_id: 'lease',
      lease_until: day(8),
      has_output: true,
      withholds_output: true,
      error: { ...error, message: 'too' },
      created_at: day(9),
      started_at: day(10),
      ended_at: day(11),
    },
    settlement: {
      ...shared,
      id: newId('stl'),
      subscription_id: newId('sub'),
      payee_id: tenant,
      status: 'settled',
      amount_micros: 12n,
      fee_micros: 11n,
      hold_id: newId('trf'),
      counter_keys: [`a:${buyer.keyId}`, 'b'],
      usage: { tokens: 1 },
      agreed_micros: 13n,
      trial: 'counter',
      refunded_micros: 2n,
      dispute: { reason: 'why' },
      mandate: { payment: 'p' },
      input_sha256: 'ab'.repeat(32),
      output_sha256: '0f'.repeat(32),
      accept_by: day(12),
      locked_out: 'executor',
      created_at,
      settled_at: day(13),
    },
  };
}

test('every field is stored when it changes, and again when it changes back', async () => {
  const taskId = await newTask();
  const [before, other] = [(await loadState(hub, taskId))!, otherValues(taskId)];
  const fixed = (fields: object, values: object) => Object.keys(fields).filter((name) => !(name in values));
  expect(fixed(TASK_FIELDS, other.task)).toEqual(['id', 'version', 'requester_id', 'key_id']);
  expect(fixed(ATTEMPT_FIELDS, other.attempt)).toEqual(['task_id', 'requester_id']);
  expect(fixed(SETTLEMENT_FIELDS, other.settlement)).toEqual(['task_id', 'payer_id', 'key_id']);

  for (const values of [other, before]) {
    const written = await change(taskId, ({ task, attempt, settlement }) => {
      Object.assign(task, values.task, { version: task.version });
      Object.assign(attempt, values.attempt);
      Object.assign(settlement, values.settlement);
    });
    expect(await loadState(hub, taskId)).toEqual(written);
  }
  expect(await loadState(hub, taskId)).toEqual({
    ...before,
    task: { ...before.task, version: before.task.version + 2 },
  });
});

test('Postgres is sent only what changed, and nothing when nothing did', async () => {
  const taskId = await newTask();
  const runsOf = watchStatements(hub);
  await change(taskId, ({ task }) => (task.deadline = new Date(task.deadline)));
  await change(taskId, ({ task }) => (task.type = 'other'));
  const job = { kind: 'note', subject_id: taskId, due_at: new Date(2040, 0) };
  await change(taskId, ({ jobs }) => jobs.push(job));
  expect(runsOf('commit_changes').map(([json]) => JSON.parse(json).changed_tasks)).toEqual([
    [{ version: 2, type: 'other' }],
    [{ version: 3 }],
  ]);
  expect(await hub.db.outbox.count({ where: job })).toBe(1);
});

test.each<[string, (draft: Draft) => unknown, RegExp]>([
  ['one of two fields that share a column', ({ settlement }) => (settlement.agent_id = newId('agt')), /must equal/],
  ['a list in place', ({ settlement }) => settlement.counter_keys.push('more'), /not extensible/],
  [
    'the key',
    ({ task, settlement }) => [task, settlement].map((row) => Object.assign(row, { key_id: null })),
    /cannot change/,
  ],
  [
    'a message without its event',
    ({ messages }) => messages.push({ seq: 9, attempt: 1, role: 'agent', content: '{}' }),
    /event/,
  ],
])('a change that could not be stored is an error: %s', async (_what, decide, error) => {
  await expect(change(await newTask(), decide)).rejects.toThrow(error);
});

test.each<[string, (draft: Draft) => unknown, RegExp]>([
  ['a charge above the budget', ({ task }) => (task.budget_micros = 1n), /charge_within_budget/],
  ['money that stays held after the end', ({ task }) => (task.status = 'failed'), /hold_while_open/],
])('Postgres refuses %s', async (_what, decide, error) => {
  await expect(change(await newTask(), decide)).rejects.toThrow(error);
});
