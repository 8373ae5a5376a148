import { DAY_MS, HOUR_MS, MINUTE_MS } from '@a2a-hub/core/platform/clock';
import { Webhook } from 'standardwebhooks';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { startAgent, startListener, type TestAgent } from '../support/agents.ts';
import { type ApiClient, bodyOf, eventually } from '../support/hub.ts';
import { useMailingHub } from '../support/mailing-hub.ts';
import { becomes, expectRefusal, hire, listAt, onboard, startTopUp } from '../support/money.ts';
import { tokenIn } from '../support/smtp.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';

let agent: TestAgent;
let stripe: FakeStripe;

const world = useMailingHub(async () => {
  stripe = await startStripe();
  agent = await startAgent(({ params: { input } }) =>
    input?.amount ? { status: 'offer', ...input } : { status: 'completed', output: 'confidential' },
  );
  return { ...stripe.env, HUB_OPERATOR_EMAILS: 'boss@example.com', HUB_PAYOUT_DELAY_DAYS: '0' };
});
afterAll(() => Promise.all([agent.close(), stripe.close()]));

const kindsOf = async (client: ApiClient) =>
  bodyOf(await client.get('/attention')).items.map(({ kind }: { kind: string }) => kind);
/** The subjects of the mails that have come to this address since the last call. */
function news(address: string) {
  const mails = world.smtp.mailsTo(address);
  for (const mail of mails) world.smtp.mails.splice(world.smtp.mails.indexOf(mail), 1);
  return mails.map(({ subject }) => subject).toSorted();
}

async function tenantAt(email: string, credit?: number, contact_language = 'en') {
  const tenant = await world.hub.newTenant({ credit });
  bodyOf(await world.hub.operator.patch(`/tenants/${tenant.tenantId}`, { contact_email: email, contact_language }));
  return tenant;
}

async function dispute(buyer: ApiClient, agentId: string): Promise<string> {
  const task = bodyOf(await hire(buyer, agentId, { acceptance: 'review', budget: 1 }));
  bodyOf(await buyer.post(`/tasks/${task.task_id}/dispute`, { reason: 'confidential' }));
  return task.settlement.settlement_id;
}

describe('a dispute', () => {
  test('is mailed to whom silence would cost it, again near its end, and many make one mail', async () => {
    const [buyer, seller] = [
      await tenantAt('buyer@example.com', 100),
      await tenantAt('seller@example.com', 0, 'zh-CN'),
    ];
    const agentId = await listAt(seller, agent, '1');
    const ids = await Promise.all([1, 2, 3].map(() => dispute(buyer, agentId)));
    await world.after();
    const mail = await world.smtp.take('seller@example.com');
    expect(mail.subject).toBe('有争议需要您处理（3 项）');
    for (const id of ids)
      expect(mail.links).toContain(`${world.hub.url}/settlements/${id}?acting_for=${seller.tenantId}`);
    expect(mail.text).not.toContain('confidential');
    expect([news('buyer@example.com'), news('boss@example.com')]).toEqual([[], ['A dispute needs you (3)']]);
    expect([await kindsOf(seller), await kindsOf(buyer)]).toEqual([['dispute', 'dispute', 'dispute'], []]);

    await dispute(buyer, agentId);
    bodyOf(await seller.post(`/settlements/${ids[0]}/statements`, { message: 'It is right.' }));
    bodyOf(await seller.post(`/settlements/${ids[1]}/concede`, {}));
    await world.after();
    expect([news('seller@example.com'), news('buyer@example.com')]).toEqual([[], ['A dispute needs you']]);
    await world.after(MINUTE_MS);
    expect(news('seller@example.com')).toEqual(['有争议需要您处理']);

    await world.after(11 * DAY_MS);
    expect([news('seller@example.com'), news('buyer@example.com')]).toEqual([
      ['争议即将到期（2 项）'],
      ['A dispute ends soon'],
    ]);
    await world.after(3 * DAY_MS);
    await eventually(async () => (await kindsOf(world.hub.operator)).length === 0);
    expect(news('seller@example.com')).toEqual([]);
  });

  test("reaches the operator's webhook, which is no tenant's", async () => {
    const [receiver, buyer, seller] = [
      await startListener(),
      await world.hub.newTenant({ credit: 9 }),
      await world.hub.newTenant(),
    ];
    onTestFinished(() => receiver.close());
    const { operator } = world.hub;
    const usual = bodyOf(await operator.post('/webhooks', { url: `${receiver.url}/usual` }));
    const named = bodyOf(
      await operator.post('/webhooks', { url: `${receiver.url}/named`, events: ['task.completed'] }),
    );
    await dispute(buyer, await listAt(seller, agent, '1'));
    await eventually(() => receiver.requests.length === 2);
    const [completed, disputed] = receiver.requests.toSorted((a, b) => a.path.localeCompare(b.path));
    expect(
      new Webhook(usual.secret).verify(JSON.stringify(disputed!.body), disputed!.headers as Record<string, string>),
    ).toMatchObject({
      type: 'settlement.disputed',
      data: { tenant_ids: [buyer.tenantId, seller.tenantId] },
    });
    expect(JSON.stringify([completed!.body, disputed!.body])).not.toContain('confidential');
    expect(bodyOf(await operator.get('/deliveries')).items).toHaveLength(2);
    expect(bodyOf(await buyer.get('/deliveries')).items).toEqual([]);
    expectRefusal(await buyer.get(`/webhooks/${usual.webhook_id}`), 404, 'not_found');
    for (const { webhook_id } of [usual, named]) bodyOf(await operator.delete(`/webhooks/${webhook_id}`));
  });
});

test('an approval and an offer go to the people who can answer and want them', async () => {
  const [buyer, seller] = [await world.hub.newTenant({ credit: 100 }), await world.hub.newTenant()];
  const people = [];
  for (const [name, role] of [
    ['owner', 'owner'],
    ['member', 'member'],
    ['viewer', 'viewer'],
    ['quiet', 'owner'],
  ]) {
    const person = await world.signIn(`${name}@example.com`);
    bodyOf(
      await person.send('POST', '/invitations/accept', {
        token: bodyOf(await buyer.post('/invitations', { role })).token,
      }),
    );
    people.push(person);
  }
  bodyOf(await people[3]!.send('PATCH', '/me/mail', { muted: ['approval'], language: 'zh-CN' }));
  const { project_id } = bodyOf(await buyer.post('/projects', { name: 'Big', budget: 50, approve_above: 1 }));
  const waiting = bodyOf(await hire(buyer, await listAt(seller, agent, '5'), { project_id, budget: 5 }));
  const byOffer = bodyOf(await seller.post('/agents', agent.card({ pricing: { model: 'offer', currency: 'USD' } })));
  bodyOf(await hire(buyer, byOffer.agent_id, { input: { amount: 4 }, budget: 1 }));
  await world.after();
  expect(['owner', 'member', 'viewer', 'quiet'].map((name) => news(`${name}@example.com`))).toEqual([
    ['An offer waits for your answer', 'Spending waits for your approval'],
    ['An offer waits for your answer'],
    [],
    ['有报价等待您答复'],
  ]);
  expect(await kindsOf(buyer)).toEqual(['approval', 'offer']);
  bodyOf(await people[0]!.send('POST', `/tasks/${waiting.task_id}/approve`, {}));
  expect(await kindsOf(buyer)).toEqual(['offer']);
  const { api_key } = bodyOf(await buyer.post(`/projects/${project_id}/keys`));
  expectRefusal(await world.hub.client(api_key).get('/attention'), 403, 'forbidden');
});

test('a low balance is mailed once, and so is a subscription that it cannot renew', async () => {
  const [buyer, seller] = [await tenantAt('low@example.com', 10), await world.hub.newTenant()];
  const [monthly, cheap] = [await listAt(seller, agent, '8.5', 'subscription'), await listAt(seller, agent, '0.4')];
  bodyOf(await buyer.post(`/agents/${monthly}/subscriptions`, { budget: 9 }));
  for (const expected of [[], ['Your balance is low'], []]) {
    bodyOf(await hire(buyer, cheap, { budget: 0.4 }));
    await world.after(HOUR_MS);
    expect(news('low@example.com')).toEqual(expected);
  }
  await world.after(27 * DAY_MS);
  expect(news('low@example.com')).toEqual(['A subscription will lapse']);
  expect(await kindsOf(buyer)).toEqual(['low_balance', 'subscription_lapsing']);
  bodyOf(await world.hub.operator.post(`/tenants/${buyer.tenantId}/credits`, { amount: 10, currency: 'USD' }));
  expect(await kindsOf(buyer)).toEqual([]);
});

test('a failed payout and an agent that is down are mailed, and are listed without mail too', async () => {
  const [buyer, seller, own] = [await world.hub.newTenant(), await tenantAt('down@example.com'), await startAgent()];
  const topUp = await startTopUp(buyer, 10);
  stripe.pay(topUp.url);
  world.hub.clock.advance(6 * MINUTE_MS);
  await becomes(buyer, `/top-ups/${topUp.id}`, { status: 'paid' });
  const agentId = await listAt(seller, own, '5');
  bodyOf(await hire(buyer, agentId, { budget: 5 }));
  await onboard(seller, stripe);
  stripe.outOfFunds = true;
  const { payout_id } = bodyOf(await seller.post('/payouts', { amount: 4, currency: 'USD' }));
  await becomes(seller, `/payouts/${payout_id}`, { status: 'failed' });
  await own.close();
  await eventually(async () => bodyOf(await seller.post(`/agents/${agentId}/check`, {})).status === 'unreachable');
  await world.after();
  expect(news('down@example.com')).toEqual(['A payout failed', 'An agent is down']);
  const silent = await world.hub.startAnother({ SMTP_URL: '', HUB_MAIL_FROM: '' }, { worker: false });
  expect(await kindsOf(silent.client(seller.apiKey))).toEqual(['payout_failed', 'agent_down']);
});

test('an address that a tenant names gets only a few requests to confirm it, until it does', async () => {
  const [buyer, seller] = [await world.hub.newTenant({ credit: 9 }), await world.hub.newTenant()];
  const name = async (contact_email: string | null) =>
    bodyOf(await seller.patch(`/tenants/${seller.tenantId}`, { contact_email }));
  const confirm = (link?: string) => world.hub.anonymous.post('/mail/confirmations', { token: tokenIn(link) });
  await name('former@example.com');
  for (let count = 0; count < 5; count++) {
    expect(await name('Desk@example.com')).toMatchObject({
      contact_email: 'desk@example.com',
      contact_email_confirmed: false,
    });
  }
  await dispute(buyer, await listAt(seller, agent, '1'));
  await world.after();
  const { links } = world.smtp.mailsTo('desk@example.com')[0]!;
  expect(news('desk@example.com')).toEqual([1, 2, 3].map(() => expect.stringMatching(/^Confirm this address/)));
  expectRefusal(await confirm((await world.smtp.take('former@example.com')).links[0]), 404, 'not_found');

  bodyOf(await confirm(links[0]));
  await world.after();
  expect(news('desk@example.com')).toEqual(['A dispute needs you']);
  expect(await name('desk@example.com')).toMatchObject({ contact_email_confirmed: true });
  expect(await name(null)).toMatchObject({ contact_email: null, contact_email_confirmed: false });
});
