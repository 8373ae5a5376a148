import pg from 'pg';
import { afterEach, expect, test } from 'vitest';
import { startAgent } from '../support/agents.ts';
import { bodyOf, startTestHub } from '../support/hub.ts';
import {
  becomes,
  expectRefusal,
  expectSoundBooks,
  hire,
  listAt,
  onboard,
  startTopUp,
  walletOf,
} from '../support/money.ts';
import { startStripe } from '../support/stripe.ts';

const releases: (() => Promise<unknown>)[] = [];
afterEach(async () => {
  for (const release of releases.splice(0).reverse()) await release();
});

async function asAdmin(statement: string) {
  const admin = new pg.Client(process.env.TEST_DATABASE_URL);
  await admin.connect();
  await admin.query(statement).finally(() => admin.end());
}

test('a hub restored from a disk snapshot does not pay twice, and catches up with Stripe before it pays again', async () => {
  const [stripe, agent] = await Promise.all([startStripe(), startAgent()]);
  stripe.pageSize = 2;
  const original = await startTestHub({ ...stripe.env, HUB_FEE_BPS: '0', HUB_PAYOUT_DELAY_DAYS: '0' });
  releases.push(stripe.close, agent.close, () => original.close());
  const [buyer, seller] = [await original.newTenant(), await original.newTenant()];
  const early = await startTopUp(buyer, 20);
  stripe.pay(early.url);
  await stripe.deliver(original.url);
  await onboard(seller, stripe);
  bodyOf(await hire(buyer, await listAt(seller, agent, '10')));
  await original.stop();

  const backup = new URL(original.databaseUrl);
  const name = backup.pathname.slice(1);
  backup.pathname += '_backup';
  await asAdmin(`CREATE DATABASE ${name}_backup TEMPLATE ${name}`);
  releases.push(() => asAdmin(`DROP DATABASE ${name}_backup WITH (FORCE)`));

  const lost = await original.startAnother();
  const payOut = (hub: typeof lost, amount: number) =>
    hub.client(seller.apiKey).post('/payouts', { currency: 'USD', amount });
  await becomes(lost.operator, `/payouts/${bodyOf(await payOut(lost, 6)).payout_id}`, { status: 'paid' });
  const late = await startTopUp(lost.client(buyer.apiKey), 7);
  const strangers = await startTopUp(await lost.newTenant(), 1);
  for (const { url } of [late, strangers]) stripe.pay(url);
  stripe.refund(early.url, 200);
  await stripe.deliver(lost.url);
  await lost.close();

  const restored = await original.startAnother({ DATABASE_URL: backup.href });
  releases.push(restored.close);
  const second = bodyOf(await payOut(restored, 3));
  await becomes(restored.operator, '/billing', { payouts_paused: true });
  expectRefusal(await payOut(restored, 1), 409, 'invalid_state');
  expect(stripe.transfers()).toHaveLength(1);

  for (let run = 0; run < 2; run++) {
    const { unmatched } = bodyOf(await restored.operator.post('/admin/stripe/reconcile'));
    expect(unmatched).toEqual([stripe.session(strangers.url).id]);
  }
  await becomes(restored.operator, `/payouts/${second.payout_id}`, { status: 'paid' });
  expect(stripe.transfers().map((transfer) => transfer.amount)).toEqual([600, 300]);
  expect((await walletOf(restored.client(seller.apiKey))).available).toBe('1.00');
  expect((await walletOf(restored.client(buyer.apiKey))).available).toBe('15.00');
  await expectSoundBooks(restored);

  // Restoring a dump makes every table anew, and that alone turns payouts off.
  await restored.hub.pool.query(
    'ALTER TABLE payouts RENAME TO dumped; CREATE TABLE payouts (LIKE dumped INCLUDING ALL)',
  );
  expectRefusal(await payOut(restored, 1), 409, 'invalid_state');
});
