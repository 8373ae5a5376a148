import { feedConsumers } from '@a2a-hub/core/events/consumers';
import { runJob } from '@a2a-hub/core/events/outbox';
import { background as payments } from '@a2a-hub/core/payments/background';
import { background as pricing } from '@a2a-hub/core/pricing/background';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { BillingModel } from '../support/billing-model.ts';
import { bodyOf, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { expectSoundBooks, listAt, onboard, startTopUp } from '../support/money.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';

const DAY_MS = 86_400_000;
const CENT = 10_000;
const PRICES = [3_000_001, 7_770_000, 12_500_000];
const SEED = Number(process.env.HUB_MODEL_SEED ?? 20_261_225);
const STEPS = Number(process.env.HUB_MODEL_STEPS ?? 250);

const decimal = (micros: number) => (micros / 1e6).toFixed(6);
const micros = (amount: string) => Math.round(Number(amount) * 1e6);

let hub: TestHub;
let agent: TestAgent;
let stripe: FakeStripe;
const model = new BillingModel(PRICES);
const people: { client: TestTenant; agentId: string }[] = [];
const payins: { who: number; url: string; cents: number; refunded: number; disputed: boolean }[] = [];
const undoable: { who: number; amount: number; earned: number; undo(): unknown }[] = [];
const payouts: { who: number; id: string; cents: number }[] = [];
/** The outcomes that the run reached, so that it cannot pass by doing little. */
const seen = new Set<string>();

beforeAll(async () => {
  [stripe, agent] = await Promise.all([startStripe(), startAgent()]);
  hub = await startTestHub(stripe.env, { worker: false });
  for (const price of PRICES) {
    const client = await hub.newTenant();
    await onboard(client, stripe);
    people.push({ client, agentId: await listAt(client, agent, decimal(price), 'subscription') });
  }
});
afterAll(() => Promise.all([hub.close(), agent.close(), stripe.close()]));

/** Does the worker's part in a fixed order, since who renews first can decide who has the money to. */
async function runDueJobs() {
  for (const [kind, handler] of Object.entries({ ...pricing.jobs, ...payments.jobs })) {
    await feedConsumers(hub.hub, payments.consumers!);
    const due = await hub.hub.db.outbox.findMany({
      where: { kind, due_at: { lte: hub.clock.now() } },
      orderBy: { due_at: 'asc' },
    });
    for (const job of due) await runJob(hub.hub, job, handler);
  }
}

interface Step {
  who: number;
  other: number;
  /** From 50 to 2,000: an amount, and also what picks among things. */
  cents: number;
}

const ACTIONS: Record<string, (step: Step) => Promise<void>> = {
  async topUp({ who, cents }) {
    const { url } = await startTopUp(people[who]!.client, cents / 100);
    stripe.pay(url);
    payins.push({ who, url, cents, refunded: 0, disputed: false });
    model.tenants[who]!.receive(cents * CENT);
  },
  async gift({ who, cents }) {
    const credit = { amount: decimal(cents * 1001), currency: 'USD', promotional: true };
    bodyOf(await hub.operator.post(`/tenants/${people[who]!.client.tenantId}/credits`, credit));
    model.tenants[who]!.pots.promotional += cents * 1001;
  },
  /** Keeps wallets poor enough for a chargeback to leave a debt. */
  async debitPaidIn({ who }) {
    const { pots } = model.tenants[who]!;
    if (pots.paid_in === 0) return;
    const debit = { amount: decimal(pots.paid_in), currency: 'USD', reason: 'Returned by bank transfer' };
    bodyOf(await hub.operator.post(`/tenants/${people[who]!.client.tenantId}/debits`, debit));
    pots.paid_in = 0;
  },
  async subscribe({ who, other, cents }) {
    const { status } = await people[who]!.client.post(`/agents/${people[other]!.agentId}/subscriptions`, {
      budget: cents / 100,
    });
    expect(status).toBe(model.subscribe(model.tenants[who]!, model.tenants[other]!, cents * CENT));
    seen.add(`subscribe ${status}`);
  },
  async cancel({ who, other }) {
    const { client } = people[who]!;
    const running = model.find(model.tenants[who]!, model.tenants[other]!);
    const { items } = bodyOf(
      await client.get(`/subscriptions?role=requester&status=active&agent_id=${people[other]!.agentId}`),
    );
    expect(items).toHaveLength(running ? 1 : 0);
    if (!running) return;
    bodyOf(await client.post(`/subscriptions/${items[0].subscription_id}/cancel`));
    running.renews = false;
  },
  async changeListing({ who, other, cents }) {
    const seller = Object.assign(model.tenants[who]!, { paused: other === 0, price: cents * 7001 });
    const change = {
      status: seller.paused ? 'paused' : 'active',
      pricing: { model: 'subscription', rate: decimal(seller.price), currency: 'USD' },
    };
    bodyOf(await people[who]!.client.patch(`/agents/${people[who]!.agentId}`, change));
    model.notePauses();
  },
  async wait({ cents }) {
    hub.clock.advance((1 + (cents % 24)) * DAY_MS);
    model.wait(1 + (cents % 24));
  },
  async takeBack({ other, cents }) {
    const payin = payins[cents % payins.length];
    if (!payin || payin.disputed || payin.refunded > 0) return;
    payin.disputed = other > 0;
    payin.refunded = payin.disputed ? 0 : Math.min(cents, payin.cents);
    const id = payin.disputed ? stripe.dispute(payin.url) : stripe.refund(payin.url, payin.refunded);
    const amount = (payin.refunded || payin.cents) * CENT;
    const undo = () => (payin.disputed ? stripe.updateDispute(id, 'won') : stripe.failRefund(id));
    undoable.push({ who: payin.who, amount, earned: model.tenants[payin.who]!.surrender(amount), undo });
    seen.add(payin.disputed ? 'chargeback' : 'refund');
  },
  async giveBack({ cents }) {
    for (const { who, amount, earned, undo } of undoable.splice(cents % (undoable.length || 1), 1)) {
      undo();
      model.tenants[who]!.receive(amount, earned);
      seen.add('undone');
    }
  },
  async payOut({ who, other, cents: asked }) {
    const cents = Math.ceil(asked / 4);
    const tenant = model.tenants[who]!;
    const { status, body } = await people[who]!.client.post('/payouts', { currency: 'USD', amount: cents / 100 });
    expect(status).toBe(cents * CENT <= tenant.withdrawable(model.day) ? 201 : 402);
    stripe.outOfFunds = other === 0;
    seen.add(`payout ${status === 201 && stripe.outOfFunds ? 'failed' : status}`);
    if (status !== 201 || stripe.outOfFunds) return;
    tenant.pots.earned -= cents * CENT;
    payouts.push({ who, id: body.payout_id, cents });
  },
  async reversePayout() {
    const payout = payouts.pop();
    if (!payout) return;
    expect(stripe.transfers(payout.id)).toMatchObject([{ amount: payout.cents }]);
    stripe.reverseTransfer(stripe.transfers(payout.id)[0]!.id, payout.cents);
    model.tenants[payout.who]!.receive(payout.cents * CENT, Infinity);
    seen.add('payout reversed');
  },
};

async function expectAgreement(label: string) {
  const wallets = bodyOf(await hub.operator.get('/wallets')).items;
  const actual = people.map(({ client }) => {
    const wallet = wallets.find((each: any) => each.tenant_id === client.tenantId) ?? {};
    return ['promotional', 'paid_in', 'earned', 'debt', 'held', 'available'].map((field) =>
      micros(wallet[field] ?? '0'),
    );
  });
  const expected = model.tenants.map((each) => [
    ...Object.values(each.pots),
    each.debt,
    model.held(each),
    each.available,
  ]);
  expect({ label, wallets: actual }).toEqual({ label, wallets: expected });
  if (model.tenants.some(({ debt }) => debt > 0)) seen.add('debt');
}

test('random subscriptions, top-ups, refunds, chargebacks and payouts agree with the model', async () => {
  const often = ['subscribe', 'subscribe', 'subscribe', 'wait', 'wait', 'topUp', 'takeBack', 'payOut', 'payOut'];
  const tenant = fc.integer({ min: 0, max: PRICES.length - 1 });
  const step = fc.record({
    action: fc.constantFrom(...Object.keys(ACTIONS), ...often),
    who: tenant,
    other: tenant,
    cents: fc.integer({ min: 50, max: 2000 }),
  });
  const history: unknown[] = [];
  for (const [index, { action, ...given }] of fc
    .sample(step, { seed: SEED, numRuns: STEPS, unbiased: true })
    .entries()) {
    await ACTIONS[action]!(given);
    await runDueJobs();
    history.push(...stripe.events);
    await stripe.deliver(hub.url);
    // Any old event may come again.
    if (index % 4 === 0 && history.length > 0) await stripe.send(hub.url, history[given.cents % history.length]);
    await expectAgreement(`seed ${SEED}, step ${index}: ${action} ${JSON.stringify(given)}`);
  }

  await expectSoundBooks(hub);
  expect(micros(bodyOf(await hub.operator.get('/admin/balances')).items[0].fees)).toBe(model.fees);
  const subscribing = [200, 201, 402, 409, 422].map((status) => `subscribe ${status}`);
  const paying = ['201', '402', 'failed', 'reversed'].map((outcome) => `payout ${outcome}`);
  expect(seen).toEqual(new Set([...subscribing, ...paying, 'refund', 'chargeback', 'undone', 'debt']));
}, 600_000);
