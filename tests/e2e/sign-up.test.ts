import { readSettings } from '@a2a-hub/core/platform/settings';
import { turnOf } from '@a2a-hub/core/platform/unpaid';
import { HubClient } from '@a2a-hub/sdk';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MARKET } from '../support/a2a-clients.ts';
import { startListener, working } from '../support/agents.ts';
import { testEnvironment } from '../support/core.ts';
import { holding, upload } from '../support/files.ts';
import { bodyOf } from '../support/hub.ts';
import { becomes, expectRefusal, hire, walletOf } from '../support/money.ts';
import { perTask, send, useMarket } from '../support/tasks.ts';

const PAY_TO = `0x${'ab'.repeat(20)}`;
/** A test that presents a payment names a facilitator of its own. */
const X402 = {
  HUB_X402_FACILITATOR_URL: 'http://127.0.0.1:1',
  HUB_X402_NETWORK: 'eip155:84532',
  HUB_X402_PAY_TO: PAY_TO,
};
const market = useMarket({ HUB_AGENT_SIGN_UP: 'true', HUB_STARTING_CREDIT: '5', ...X402 });

async function signUp() {
  const { tenant_id: tenantId, api_key } = bodyOf(await market.hub.anonymous.post('/sign-up', { name: 'Newcomer' }));
  const credit = async (promotional: boolean) =>
    bodyOf(
      await market.hub.operator.post(`/tenants/${tenantId}/credits`, { amount: '1', currency: 'USD', promotional }),
    );
  return { ...market.hub.client(api_key), tenantId, apiKey: api_key as string, credit };
}

test('an agent signs up with a name, gets no gift, and is unpaid until cash arrives', async () => {
  const { hub, tenant_id, key_id, api_key } = await HubClient.signUp({ name: ' 研究助手 ', url: market.hub.url });
  expect(await hub.me()).toMatchObject({ id: key_id, tenant: { tenant_id, name: '研究助手', unpaid: true } });
  expect(await walletOf(market.hub.client(api_key))).toBeUndefined();
  for (const body of [{}, { name: ' ' }, { name: 'A', credit: 5 }]) {
    expectRefusal(await market.hub.anonymous.post('/sign-up', body), 422, 'validation_failed');
  }

  const tenant = await signUp();
  await tenant.credit(true);
  expect(bodyOf(await tenant.get('/me')).tenant.unpaid).toBe(true);
  await tenant.credit(false);
  expect(bodyOf(await tenant.get('/me')).tenant).not.toHaveProperty('unpaid');
});

test('the cards and every 401 say how', async () => {
  const { anonymous, client, url } = market.hub;
  const sign_up_url = `${url}/a2a/v1/sign-up`;
  const terms = {
    sign_up_url,
    x402: { version: 2, network: 'eip155:84532', pay_to: PAY_TO, assets: [{ currency: 'USD' }] },
  };
  expect(bodyOf(await anonymous.get('/hub'))).toMatchObject(terms);
  for (const base of [url, `${url}/agents/${(await market.seller()).id}`]) {
    const card = bodyOf(await anonymous.get(`${base}/.well-known/agent-card.json`));
    expect(card.capabilities.extensions).toMatchObject([{ uri: MARKET, params: terms }]);
  }
  for (const card of ['agent-card', 'agent']) {
    expect(JSON.stringify(bodyOf(await anonymous.get(`${url}/.well-known/${card}.json`)).description)).toContain(
      sign_up_url,
    );
  }

  const call = { jsonrpc: '2.0', id: 1, method: 'tasks/send', params: {} };
  for (const caller of [anonymous, client('wrong')]) {
    expectRefusal(await caller.get('/wallets'), 401, 'unauthenticated', { sign_up_url });
    for (const path of ['/rpc', `${url}/a2a/jsonrpc`, `${url}/a2a/rest/message:send`, `${url}/mcp`]) {
      const { status, body } = await caller.post(path, call);
      expect([status, JSON.stringify(body)]).toEqual([401, expect.stringContaining(sign_up_url)]);
    }
  }
  const grant = await anonymous.post(`${url}/oauth/token`, {
    grant_type: 'client_credentials',
    client_id: 'a',
    client_secret: 'b',
  });
  expect([grant.status, grant.headers.get('link')]).toEqual([401, expect.stringContaining(sign_up_url)]);
});

test('a hub that does not allow it answers 404, and says nothing of signing up or of paying', async () => {
  const off = Object.fromEntries(['HUB_AGENT_SIGN_UP', ...Object.keys(X402)].map((name) => [name, undefined]));
  const closed = await market.hub.startAnother(off, { worker: false });
  expectRefusal(await closed.anonymous.post('/sign-up', { name: 'Newcomer' }), 404, 'not_found');
  const answers = [
    await closed.anonymous.get('/wallets'),
    await closed.anonymous.get('/hub'),
    await closed.anonymous.get(`${closed.url}/.well-known/agent-card.json`),
    await hire(await closed.newTenant(), (await market.seller(undefined, perTask('1'))).id),
  ];
  expect(answers.map(({ status }) => status)).toEqual([401, 200, 200, 402]);
  expect(JSON.stringify(answers.map(({ body, headers }) => [body, [...headers]]))).not.toMatch(
    /sign-up|x402|payment-required/,
  );
  await closed.close();
});

test('an unpaid tenant has no vote', async () => {
  const [seller, tenant] = [await market.seller(undefined, perTask('0')), await signUp()];
  const review = async () => {
    const { task_id } = bodyOf(await hire(tenant, seller.id));
    return bodyOf(await tenant.post(`/tasks/${task_id}/reviews`, { rating: 5 }));
  };
  expect((await review()).counted).toBe(false);
  bodyOf(await hire(await market.buyer(), seller.id));
  await becomes(tenant, `/agents/${seller.id}`, { completed_tasks: 1 });
  await tenant.credit(false);
  expect((await review()).counted).toBe(true);
});

test('an unpaid tenant gets no trial and 10 MiB of files, until it pays', async () => {
  const seller = await market.seller(undefined, { pricing: { ...perTask('0.50').pricing, free_tasks: 1 } });
  const tenant = await signUp();
  expectRefusal(await hire(tenant, seller.id), 402, 'insufficient_funds');
  await upload(tenant, Buffer.alloc(10 * 2 ** 20));
  expectRefusal(await tenant.post('/files', Buffer.alloc(1)), 413, 'too_large');
  await tenant.credit(false);
  expect(bodyOf(await hire(tenant, seller.id)).settlement).toMatchObject({ amount: '0.00', trial: true });
  await upload(tenant, 'x');
});

test('a file that its seller deletes passes to an unpaid requester only within those 10 MiB', async () => {
  const [seller, tenant] = [await market.seller(working, perTask('0')), await signUp()];
  const [small, large] = [await upload(seller.owner, 'x'), await upload(seller.owner, Buffer.alloc(10 * 2 ** 20))];
  const call = await seller.callFor((await send(tenant, { agent_id: seller.id })).task_id);
  await call.callBack('complete', { output: holding(small, large) });
  for (const { file_id } of [small, large]) bodyOf(await seller.owner.delete(`/files/${file_id}`));
  expect(bodyOf(await tenant.get('/files')).items).toMatchObject([{ file_id: small.file_id }]);
  expect(bodyOf(await tenant.get(`/files/${large.file_id}`)).size).toBe(large.size);
});

test('unpaid tenants share one turn, also for their jobs, until they pay', async () => {
  const [seller, first, second] = [await market.seller(working, perTask('0')), await signUp(), await signUp()];
  const tasks = [await send(first, { agent_id: seller.id }), await send(second, { agent_id: seller.id })];
  const where = { subject_id: { in: tasks.map(({ task_id }) => task_id) } };
  const lines = await market.hub.hub.db.outbox.findMany({ where });
  expect(lines.map(({ tenant_id }) => tenant_id)).toEqual([turnOf(second.tenantId), turnOf(first.tenantId)]);
  expect(turnOf(first.tenantId)).toBe(turnOf(second.tenantId));
  await first.credit(false);
  bodyOf(await first.get('/me'));
  expect(turnOf(first.tenantId)).toBe(first.tenantId);
});

test('an address signs up 20 tenants a minute', async () => {
  market.hub.clock.advance(61_000);
  const answers = await Promise.all(
    Array.from({ length: 22 }, () => market.hub.anonymous.post('/sign-up', { name: 'Many' })),
  );
  const refused = answers.filter(({ status }) => status !== 201);
  expect(refused.map(({ status, headers }) => [status, headers.has('retry-after')])).toEqual([
    [429, true],
    [429, true],
  ]);
  market.hub.clock.advance(61_000);
  await signUp();
});

describe("x402's settings", () => {
  const read = (changes: object) => readSettings(testEnvironment('postgres://localhost/hub', { ...X402, ...changes }));

  test('declare tokens as people type them', () => {
    const assets = ` usd : ${PAY_TO} : 18 : USD Coin : 2, EUR:0x${'cd'.repeat(20)}:6:EURC:2,`;
    expect(read({ HUB_X402_ASSETS: assets }).HUB_X402_ASSETS).toMatchObject([
      { currency: 'USD', address: PAY_TO, decimals: 18, name: 'USD Coin', version: '2' },
      { currency: 'EUR', decimals: 6 },
    ]);
  });

  test.each([
    [{ HUB_X402_PAY_TO: '' }, 'Set all of'],
    [{ HUB_X402_PAY_TO: `0x${'ab'.repeat(32)}` }, '40 hex digits'],
    [{ HUB_X402_NETWORK: 'base' }, 'eip155:8453'],
    [{ HUB_X402_NETWORK: 'eip155:31337' }, 'knows no token'],
    [{ HUB_X402_ASSETS: `USD:${PAY_TO}` }, 'currency:address:decimals'],
    [{ HUB_X402_ASSETS: `USD:${PAY_TO}:6:A:1,EUR:${PAY_TO}:6:A:1` }, 'each token once'],
  ])('refuse %o', (changes, advice) => {
    expect(() => read(changes)).toThrow(advice);
  });
});

test('one tenant cannot use up the calls that the facilitator allows the hub', async () => {
  let verified = 0;
  const facilitator = await startListener((_request, response) => {
    verified++;
    response.setHeader('content-type', 'application/json').end('{"isValid": false, "invalidReason": "no_funds"}');
  });
  onTestFinished(() => facilitator.close());
  const settings = { HUB_X402_FACILITATOR_URL: facilitator.url, HUB_RATE_LIMIT: '6000' };
  const limited = await market.hub.startAnother(settings, { worker: false });
  onTestFinished(() => limited.close());
  const [greedy, other] = [await signUp(), await signUp()].map(({ apiKey }) => limited.client(apiKey));
  const task = { agent_id: (await market.seller(undefined, perTask('1'))).id, input: 'a', budget: 1 };
  const bill = (await greedy!.post('/tasks/send', task)).headers.get('payment-required')!;
  const [accepted] = JSON.parse(Buffer.from(bill, 'base64').toString()).accepts;
  const transfer = { from: PAY_TO, to: PAY_TO, value: accepted.amount, validAfter: '0', validBefore: '1' };
  const pay = (tenant = greedy!, signature = '0x1') => {
    const payload = { signature, authorization: { ...transfer, nonce: `0x${'0'.repeat(64)}` } };
    const payment = btoa(JSON.stringify({ x402Version: 2, accepted, payload }));
    return tenant.post('/tasks/send', task, { 'payment-signature': payment });
  };
  for (let count = 0; count < 120; count++) expect((await pay()).status).toBe(402);
  expectRefusal(await pay(), 429, 'rate_limited');
  expect([(await pay(other, '0x2')).status, verified]).toEqual([402, 121]);
});
