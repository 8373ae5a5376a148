import { expect } from 'vitest';
import { bodyOf } from '../support/hub.ts';
import { startTopUp } from '../support/money.ts';
import type { Deal } from './wallets.ts';
import { type Actions, DAY_MS, decimal, micros, type Person, priced, type Step, type World } from './world.ts';

const CENT = 10_000;

export function billingActions({ hub, stripe, model, seen, list }: World): Actions {
  const payins: { who: Person; url: string; cents: number }[] = [];
  const reversals: { who: Person; amount: number; earned: number; undo(): unknown }[] = [];
  const payouts: { who: Person; id: string; cents: number }[] = [];
  /** Where the hub has the settlement of each subscription's period. */
  const periods = new Map<Deal, string>();

  async function runningOn(buyer: Person, seller: Person) {
    const query = `role=requester&status=active&agent_id=${seller.agents.subscription}`;
    return bodyOf(await buyer.client.get(`/subscriptions?${query}`)).items;
  }

  /** A subscription names only its latest period, so this comes before any step that can end one. */
  async function notePeriods() {
    for (const { period } of model.subscriptions.filter((each) => !periods.has(each.period))) {
      const [{ settlement_id }] = await runningOn(period.buyer as Person, period.seller as Person);
      periods.set(period, `/settlements/${settlement_id}`);
    }
  }

  async function topUp({ who, cents }: Step) {
    const { url } = await startTopUp(who.client, cents / 100);
    stripe.pay(url);
    payins.push({ who, url, cents });
    who.receive(cents * CENT);
  }

  async function gift({ who, cents }: Step) {
    const credit = { amount: decimal(cents * 3001), currency: 'USD', promotional: true };
    bodyOf(await hub.operator.post(`/tenants/${who.client.tenantId}/credits`, credit));
    who.pots.promotional += cents * 3001;
  }

  /** Keeps wallets poor enough for a chargeback to leave a debt. */
  async function debit({ who }: Step) {
    if (who.pots.paid_in === 0) return;
    const all = { amount: decimal(who.pots.paid_in), currency: 'USD', reason: 'Returned by bank transfer' };
    bodyOf(await hub.operator.post(`/tenants/${who.client.tenantId}/debits`, all));
    who.pots.paid_in = 0;
  }

  async function subscribe({ who, other, cents }: Step) {
    const path = `/agents/${other.agents.subscription}/subscriptions`;
    const { status } = await who.client.post(path, { budget: cents / 100 });
    expect(status).toBe(model.subscribe(who, other, cents * CENT));
    seen.add(`subscribe ${status}`);
  }

  async function unsubscribe({ who, other }: Step) {
    const running = model.subscription(who, other);
    const items = await runningOn(who, other);
    expect(items).toHaveLength(running ? 1 : 0);
    if (!running) return;
    bodyOf(await who.client.post(`/subscriptions/${items[0].subscription_id}/cancel`));
    running.renews = false;
  }

  async function refundPeriod({ cents, roll }: Step) {
    const charged = [...periods].filter(([period]) => period.amount > 0);
    if (charged.length === 0) return 'idle';
    const [period, path] = charged[roll(charged.length)]!;
    const [byOperator, amount] = [roll(2) === 0, roll(3) === 0 ? undefined : cents * 3001];
    const client = byOperator ? hub.operator : (period.seller as Person).banker;
    const { status, body } = await client.post(`${path}/refunds`, {
      amount: amount && decimal(amount),
      reason: 'Slow.',
    });
    expect(status, body.detail).toBe(period.answerRefund(amount, byOperator));
    expect(micros(bodyOf(await hub.operator.get(path)).refunded_amount)).toBe(period.refunded);
    return void seen.add(`period refunds ${status}`);
  }

  async function changeListings({ who, cents, roll }: Step) {
    who.paused = roll(3) === 0;
    who.prices = {
      per_task: cents * 2003,
      per_token: cents * 10.5,
      subscription: cents * 5001,
      per_unit: cents * 301,
      offer: 0,
    };
    who.freeTasks = 1 + roll(3);
    for (const pricing of Object.keys(who.prices) as (keyof Person['prices'])[]) {
      const status = pricing === 'subscription' && who.paused ? 'paused' : 'active';
      bodyOf(await who.client.patch(`/agents/${who.agents[pricing]}`, { status, ...priced(pricing, who) }));
    }
  }

  async function changeAudience({ who, other, roll }: Step) {
    const shared = [null, null, [], [other]][roll(4)]!;
    who.sharedWith = shared;
    const audience = {
      visibility: shared ? 'private' : 'public',
      shared_with: shared?.map(({ client }) => client.tenantId) ?? [],
    };
    const { warnings } = bodyOf(await who.client.patch(`/agents/${who.agents.subscription}`, audience));
    for (const { code } of warnings) seen.add(code);
  }

  /** Retires the subscription agent, and lists another in its place. */
  async function replaceAgent({ who }: Step) {
    await notePeriods();
    const { subscribers } = bodyOf(await who.client.delete(`/agents/${who.agents.subscription}`));
    expect(subscribers).toBe(model.subscriptions.filter(({ period }) => period.seller === who).length);
    if (subscribers > 0) seen.add('retired with subscribers');
    model.retire(who);
    Object.assign(who, { paused: false, sharedWith: null });
    await list(who, 'subscription');
  }

  async function wait({ roll }: Step) {
    await notePeriods();
    const days = [1, 2, 3, 7, 13, 14][roll(6)]!;
    hub.clock.advance(days * DAY_MS);
    model.wait(days);
  }

  async function takeBack({ cents, roll }: Step) {
    for (const { who, url, cents: paid } of payins.splice(roll(payins.length), 1)) {
      const [chargeback, refund] = [roll(2) > 0, Math.min(cents, paid)];
      const id = chargeback ? stripe.dispute(url) : stripe.refund(url, refund);
      const amount = (chargeback ? paid : refund) * CENT;
      const undo = () => (chargeback ? stripe.updateDispute(id, 'won') : stripe.failRefund(id));
      reversals.push({ who, amount, earned: who.surrender(amount), undo });
      seen.add(chargeback ? 'chargeback' : 'refund');
    }
  }

  async function giveBack({ roll }: Step) {
    for (const { who, amount, earned, undo } of reversals.splice(roll(reversals.length), 1)) {
      undo();
      who.receive(amount, earned);
      seen.add('reversal undone');
    }
  }

  async function payOut({ who, cents: drawn, roll }: Step) {
    const cents = Math.ceil(drawn / 8);
    const { status, body } = await who.banker.post('/payouts', { currency: 'USD', amount: cents / 100 });
    expect(status).toBe(cents * CENT <= who.withdrawable(model.day) ? 201 : 402);
    stripe.outOfFunds = roll(3) === 0;
    seen.add(`payout ${status === 201 && stripe.outOfFunds ? 'failed' : status}`);
    if (status !== 201 || stripe.outOfFunds) return;
    who.pots.earned -= cents * CENT;
    payouts.push({ who, id: body.payout_id, cents });
  }

  async function reversePayout() {
    for (const { who, id, cents } of payouts.splice(-1)) {
      expect(stripe.transfers(id)).toMatchObject([{ amount: cents }]);
      stripe.reverseTransfer(stripe.transfers(id)[0]!.id, cents);
      who.receive(cents * CENT, Infinity);
      seen.add('payout reversed');
    }
  }

  return {
    topUp: [5, topUp],
    gift: [2, gift],
    debit: [1, debit],
    subscribe: [6, subscribe],
    unsubscribe: [1, unsubscribe],
    refundPeriod: [20, refundPeriod],
    changeListings: [2, changeListings],
    changeAudience: [2, changeAudience],
    replaceAgent: [1, replaceAgent],
    wait: [5, wait],
    takeBack: [2, takeBack],
    giveBack: [1, giveBack],
    payOut: [4, payOut],
    reversePayout: [1, reversePayout],
  };
}
