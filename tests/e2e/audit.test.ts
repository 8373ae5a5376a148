import { auditBooks } from '@a2a-hub/core/books';
import { SYSTEM } from '@a2a-hub/core/platform/actor';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { bodyOf, startTestHub, type TestHub } from '../support/hub.ts';
import { becomes, expectSoundBooks, hire, listAt, startTopUp, walletOf } from '../support/money.ts';
import { openProject } from '../support/projects.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';

let hub: TestHub;
let agent: TestAgent;
let stripe: FakeStripe;

beforeAll(async () => {
  [stripe, agent] = await Promise.all([startStripe(), startAgent()]);
  hub = await startTestHub(stripe.env);
  const [buyer, seller] = [await hub.newTenant({ credit: 10 }), await hub.newTenant()];
  const agentId = await listAt(seller, agent, '1.00');
  const { settlement } = bodyOf(await hire(buyer, agentId));
  bodyOf(await seller.post(`/settlements/${settlement.settlement_id}/refunds`, { amount: 0.2, reason: 'Late.' }));
  const pricing = { model: 'per_unit', unit: 'page', rate: '0.10', currency: 'USD', free_tasks: 1 };
  const pages = bodyOf(await seller.post('/agents', agent.card({ pricing }))).agent_id;
  for (const _kind of ['trial', 'paid']) bodyOf(await hire(buyer, pages, { budget: 1 }));
  bodyOf(await hire(buyer, agentId, { acceptance: 'review' }));
  bodyOf(await hire(buyer, await listAt(seller, agent, '0.001', 'per_token'), { budget: 1 }));
  bodyOf(await hire(buyer, agentId, { check: { schema: { type: 'string' } } }));
  const split = bodyOf(await hire(buyer, agentId, { acceptance: 'review' }));
  bodyOf(await buyer.post(`/tasks/${split.task_id}/dispute`, { reason: 'Half of it is missing.' }));
  bodyOf(await hub.operator.post(`/settlements/${split.settlement.settlement_id}/resolve`, { executor_share: 0.5 }));
  bodyOf(await buyer.post(`/agents/${await listAt(seller, agent, '1.00', 'subscription')}/subscriptions`, {}));
  const project = await openProject(hub, buyer);
  const batch = bodyOf(await buyer.post(`${project.path}/tasks`, { agent_id: agentId, inputs: ['one'] }));
  await becomes(buyer, `/batches/${batch.batch_id}`, { completed: 1 });
  stripe.pay((await startTopUp(buyer, 5)).url);
  await stripe.deliver(hub.url);
  bodyOf(
    await hub.operator.post(`/tenants/${seller.tenantId}/payouts`, { amount: 0.5, currency: 'USD', reference: 'Cash' }),
  );
});
afterAll(() => Promise.all([hub.close(), agent.close(), stripe.close()]));

/** Audits books that were damaged with every trigger off, in a transaction that is then rolled back. */
async function failedChecksAfter(damage: string) {
  const rollback = new Error('rollback');
  let failed: string[] = [];
  const damaged = hub.hub.db.$transaction(async (tx) => {
    await tx.$executeRawUnsafe('SET LOCAL session_replication_role = replica');
    await tx.$executeRawUnsafe(damage);
    const db = { $transaction: (read: any) => read(tx) } as any;
    const audit = await auditBooks({ ...hub.hub, db }, SYSTEM);
    failed = audit.ok ? [] : audit.problems.map((problem) => problem.check);
    throw rollback;
  });
  await expect(damaged).rejects.toBe(rollback);
  return failed;
}

const strayInvoice = (sequence: number, micros: number) =>
  `INSERT INTO invoices VALUES ('doc', 'invoice', ${sequence}, 'requester', 'ten', 'USD', 'epoch', ${micros}, 0, 0, NULL, NULL, '{}', '[]', now())`;

const DAMAGE: [check: string, statement: string][] = [
  [
    'transfers_sum_to_zero',
    `DO $$ BEGIN ALTER TABLE transfers DROP CONSTRAINT transfers_sum_to_zero; UPDATE transfers SET outside = outside + 1; END $$`,
  ],
  ['entries_keep_their_currency', "UPDATE transfers SET currency = 'EUR' WHERE kind = 'credit'"],
  ['balances_equal_entries', 'UPDATE wallets SET earned_micros = earned_micros + 1'],
  ['open_holds_match_settlements', "UPDATE tasks SET hold_id = NULL WHERE settlement_status = 'awaiting_acceptance'"],
  ['held_money_is_accounted_for', 'UPDATE period_settlements SET amount_micros = amount_micros - 1'],
  [
    'payments_match_settlements',
    "UPDATE tasks SET executor_tenant_id = requester_id WHERE settlement_status = 'settled'",
  ],
  ['payments_match_settlements', "UPDATE tasks SET fee_micros = 0, fee_bps = 0 WHERE settlement_status = 'settled'"],
  ['payments_match_settlements', "DELETE FROM tasks WHERE settlement_status = 'settled'"],
  [
    'payments_match_settlements',
    "UPDATE tasks SET requester_id = executor_tenant_id WHERE settlement_status = 'settled'",
  ],
  [
    'payments_match_settlements',
    "UPDATE tasks SET settlement_status = 'refunded', amount_micros = 0, fee_micros = 0 WHERE settled_at IS NOT NULL AND refunded_micros IS NULL",
  ],
  ['fees_follow_their_rate', 'UPDATE tasks SET fee_bps = 251'],
  ['settlements_follow_tasks', "UPDATE tasks SET status = 'failed' WHERE completed_at IS NOT NULL"],
  ['settlements_follow_tasks', 'UPDATE tasks SET settled_at = NULL'],
  ['charges_follow_prices', "UPDATE tasks SET rate = '0.999999' WHERE price_model = 'per_task'"],
  ['charges_follow_prices', `UPDATE tasks SET usage = usage || '{"tokens": 2}'`],
  ['charges_follow_prices', `UPDATE tasks SET dispute = jsonb_set(dispute, '{resolution,executor_share}', '"0.4"')`],
  ['charges_follow_prices', "UPDATE tasks SET rate = '0.11' WHERE price_model = 'per_unit'"],
  ['charges_follow_prices', "UPDATE tasks SET agreed_micros = 1 WHERE price_model = 'per_task'"],
  ['trials_are_counted', "UPDATE counters SET value = 0 WHERE key LIKE 'trial:%'"],
  ['refunds_match_the_ledger', 'UPDATE refunds SET earnings_micros = 0'],
  ['refunds_match_settlements', 'UPDATE tasks SET refunded_micros = NULL'],
  ['counters_equal_spending', "UPDATE counters SET value = value - 1 WHERE key LIKE 'spend:%'"],
  ['projects_stay_within_budget', 'UPDATE projects SET budget_micros = 1'],
  ['batch_rows_are_hired_once', 'UPDATE batch_rows SET task_id = NULL'],
  ['money_follows_checks', `UPDATE tasks SET check_state = check_state || '{"status": "failed", "concealed": true}'`],
  ['money_follows_checks', `UPDATE tasks SET check_state = check_state || '{"status": "failed"}'`],
  ['money_follows_checks', `UPDATE tasks SET check_state = check_state || '{"reserved_micros": 1}'`],
  ['waiting_money_has_a_timer', "DELETE FROM outbox WHERE kind = 'task.tend'"],
  ['waiting_money_has_a_timer', "DELETE FROM outbox WHERE kind = 'subscription.period_end'"],
  ['subscriptions_are_paid_for', 'UPDATE subscriptions SET live = NULL'],
  ['top_ups_match_the_ledger', "UPDATE top_ups SET status = 'expired'"],
  ['x402_top_ups_match_the_ledger', "UPDATE top_ups SET method = 'x402'"],
  ['invoices_match_the_ledger', strayInvoice(2, 0)],
  [
    'invoices_match_the_ledger',
    `WITH closed AS (INSERT INTO closings (starts_at, ends_at, summed_until, invoiced_at) VALUES ('epoch', 'epoch', 'epoch', now())) ${strayInvoice(1, 5)}`,
  ],
  ['payouts_match_the_ledger', "UPDATE payouts SET status = 'failed'"],
];

test('sound books pass, and every check is shown below to fail', async () => {
  const audit = bodyOf(await hub.operator.get('/admin/audit'));
  expect(audit).toMatchObject({ ok: true, problems: [] });
  expect(new Set(audit.checks)).toEqual(new Set(DAMAGE.map(([check]) => check)));
});

test.each(DAMAGE)('%s fails after: %s', async (check, statement) => {
  expect(await failedChecksAfter(statement)).toContain(check);
});

test('the audit sees one moment, so it passes while money moves', async () => {
  const [buyer, seller] = [await hub.newTenant({ credit: 10 }), await hub.newTenant()];
  const agentId = await listAt(seller, agent, '0.01');
  let moving = true;
  const sends = Promise.all(Array.from({ length: 30 }, () => hire(buyer, agentId))).finally(() => (moving = false));
  do await expectSoundBooks(hub);
  while (moving);
  await sends;
  expect((await walletOf(buyer)).available).toBe('9.70');
});
