import { randomUUID } from 'node:crypto';
import { WIRE_SERVICE } from '@a2a-hub/a2a/grpc';
import { USUAL_ASSETS } from '@a2a-hub/core/platform/x402-settings';
import { HubClient } from '@a2a-hub/sdk';
import * as grpc from '@grpc/grpc-js';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { beforeAll, describe, expect, test } from 'vitest';
import { echo, inTurn, startAgent } from '../support/agents.ts';
import { type ApiClient, bodyOf } from '../support/hub.ts';
import { expectRefusal, hire, walletOf } from '../support/money.ts';
import { load, NETWORK, newAccount } from './chain.ts';
import { billOf, decoded, type Market, outcomeOf, signed, topUpsOf, useRig } from './rig.ts';

const rig = useRig();
let market: Market;
beforeAll(async () => void (market = await rig.market({ HUB_GRPC_PORT: '0' })));

test("the tokens that the hub assumes are the x402 packages' own defaults", () => {
  for (const [network, [own]] of Object.entries(USUAL_ASSETS)) {
    const { address: asset, decimals, name, version } = own!;
    expect(load('@x402/evm').getDefaultAsset(network)).toEqual({ asset, decimals, name, version, symbol: 'USDC' });
  }
});

test('the official fetch pays the shortfall, and the books keep it apart from other money', async () => {
  const [tenant, wallet] = [await market.newTenant({ credit: '0.10' }), await rig.wallet()];
  const refusal = await market.send(tenant);
  expectRefusal(refusal, 402, 'insufficient_funds', { required: '0.25', available: '0.10' });
  expect(billOf(refusal)).toMatchObject({
    x402Version: 2,
    resource: { url: `${market.url}/a2a/v1/tasks/send` },
    accepts: [{ scheme: 'exact', network: NETWORK, amount: '150000', asset: rig.chain.token, payTo: rig.payTo }],
  });

  const request = { method: 'POST', headers: tenant.headers, body: JSON.stringify(market.task) };
  const response = await wallet.fetch(`${market.url}/a2a/v1/tasks/send?wait=30`, request);
  expect(await response.json()).toMatchObject({ status: 'completed', output: 'hello' });
  const { success, transaction } = outcomeOf(response);
  expect([success, await wallet.balance(), await rig.chain.balanceOf(rig.payTo)]).toEqual([true, 4_850_000n, 150_000n]);

  const x402 = { transaction, payer: wallet.address.toLowerCase(), proof: 'facilitator' };
  const topUps = await topUpsOf(tenant);
  expect(topUps).toMatchObject([{ method: 'x402', status: 'paid', amount: '0.15', x402 }]);
  const lines = bodyOf(await tenant.get('/statement')).items;
  expect(lines).toContainEqual(expect.objectContaining({ kind: 'top_up', note: `x402 ${NETWORK} ${transaction}` }));
  expect(bodyOf(await market.operator.get('/admin/balances')).items).toMatchObject([
    { cash: '0.25', x402_top_ups: '0.15' },
  ]);
  expect(bodyOf(await market.operator.get('/top-ups?method=stripe')).items).toEqual([]);
  expectRefusal(await market.operator.post(`/top-ups/${topUps[0].top_up_id}/refund`, {}), 409, 'invalid_state');
});

describe('a payment counts once', () => {
  test('when it is sent many times at once to two processes, and again later in another spelling', async () => {
    const { tenant, wallet, payment } = await market.asked();
    const other = await market.startAnother({ HUB_GRPC_PORT: undefined }, { worker: false });
    const clients = [tenant, other.client(tenant.apiKey)];
    const answers = await Promise.all([...clients, ...clients].map((client) => market.send(client, signed(payment))));
    expect(answers.map(({ status }) => status).filter((status) => status !== 402)).toHaveLength(1);
    await other.close();

    const { authorization } = payment.payload;
    authorization.nonce = `0x${authorization.nonce.slice(2).toUpperCase()}`;
    authorization.from = authorization.from.toLowerCase();
    const again = await market.send(tenant, signed(payment));
    expect([again.status, billOf(again).error]).toEqual([402, expect.stringContaining('credited already')]);
    expect([await wallet.balance(), (await topUpsOf(tenant)).length]).toEqual([4_750_000n, 1]);
  });

  test('when the request is repeated under its idempotency key', async () => {
    const { tenant, payment } = await market.asked();
    const headers = { ...signed(payment), 'idempotency-key': randomUUID() };
    const [first, second] = [await market.send(tenant, headers), await market.send(tenant, headers)];
    expect(bodyOf(second).task_id).toBe(bodyOf(first).task_id);
    expect(outcomeOf(second)).toEqual(outcomeOf(first));
  });

  test('for the tenant that presented it first, even before it could be verified', async () => {
    const [{ tenant, payment }, second] = [await market.asked(), await market.newTenant()];
    rig.facilitator.faults.verify!.push(async (_carryOut, response) => void response.destroy());
    expectRefusal(await market.send(tenant, signed(payment)), 503, 'provider_unavailable');
    const taken = { payment_error: expect.stringContaining('another tenant') };
    expectRefusal(await market.send(second, signed(payment)), 402, 'insufficient_funds', taken);
    bodyOf(await market.send(tenant, signed(payment)));
    expectRefusal(await market.send(second, signed(payment)), 402, 'insufficient_funds', taken);
    expect(await topUpsOf(second)).toEqual([]);
  });
});

describe('nothing is taken', () => {
  test('for a payment that is malformed, forged, too small, too large, misdirected or not covered', async () => {
    const { tenant, wallet, payment } = await market.asked();
    const bill = billOf(await market.send(tenant));
    const altered = (change: object) => wallet.sign({ ...bill, accepts: [{ ...bill.accepts[0], ...change }] });
    const forged = structuredClone(payment);
    forged.payload.signature = (await altered({})).payload.signature;
    const cases: [object, string][] = [
      [forged, 'signature'],
      [await altered({ amount: '249999' }), 'another amount'],
      [await altered({ amount: '250001' }), 'another amount'],
      [await altered({ payTo: newAccount().address }), 'recipient'],
      [{ ...payment, accepted: { ...payment.accepted, network: 'eip155:1' } }, 'network'],
      [await (await rig.wallet(0n)).sign(bill), 'insufficient_balance'],
    ];
    for (const [wrong, cause] of cases) {
      const refusal = await market.send(tenant, signed(wrong));
      expect([refusal.status, billOf(refusal).error]).toEqual([402, expect.stringContaining(cause)]);
    }
    for (const headers of [{ 'payment-signature': 'not base64' }, signed({ ...payment, x402Version: 1 }), signed([])]) {
      expectRefusal(await market.send(tenant, headers), 400, 'bad_request');
    }
    expect([await wallet.balance(), await topUpsOf(tenant)]).toEqual([5_000_000n, []]);
  });

  test('for a request that the wallet covers, that is wrong, or that a limit refuses', async () => {
    const { tenant, wallet, payment } = await market.asked();
    const keyWith = async (terms: object) =>
      market.client(bodyOf(await tenant.post('/keys', { name: 'Key', ...terms })).api_key);
    const subscribe = `/agents/${await market.list('0.25', 'subscription')}/subscriptions`;
    for (const limits of [{ per_day: '0.20' }, { per_task: '0.20' }]) {
      const limited = await keyWith({ scopes: ['tasks:send', 'billing'], limits });
      for (const refusal of [
        await market.send(limited, signed(payment)),
        await limited.post(subscribe, {}, signed(payment)),
      ]) {
        expectRefusal(refusal, 402, 'spend_limit_reached');
        expect(refusal.headers.has('payment-required')).toBe(false);
      }
    }
    expect((await market.send(await keyWith({ scopes: ['read'] }), signed(payment))).status).toBe(403);
    expect((await tenant.post('/tasks/send', { ...market.task, budget: '0.01' }, signed(payment))).status).toBe(422);
    bodyOf(await market.operator.post(`/tenants/${tenant.tenantId}/credits`, { amount: '1', currency: 'USD' }));
    bodyOf(await market.send(tenant, signed(payment)));
    expect([await wallet.balance(), await topUpsOf(tenant)]).toEqual([5_000_000n, []]);
  });

  test('in a currency that no token counts as', async () => {
    const inEuros = await market.list('0.25', 'per_task', {
      pricing: { model: 'per_task', rate: '0.25', currency: 'EUR' },
    });
    const task = { agent_id: inEuros, input: 'hello', budget: { amount: '1', currency: 'EUR' } };
    const refusal = await (await market.newTenant()).post('/tasks/send', task);
    expect([refusal.body.code, refusal.headers.has('payment-required')]).toEqual(['insufficient_funds', false]);
  });
});

describe('a payment is taken', () => {
  const message = () => ({ messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: 'hello' }] });
  const rpc = (method: string, params: object) => ({ jsonrpc: '2.0', id: 1, method, params });
  const calls: Record<string, () => Promise<[path: string, body: object, sign: string]>> = {
    'a subscription': async () => [
      `/a2a/v1/agents/${await market.list('0.25', 'subscription')}/subscriptions`,
      {},
      '"active"',
    ],
    "the hub's JSON-RPC": async () => ['/a2a/v1/rpc', rpc('tasks/send', market.task), '"task_id"'],
    "A2A's JSON-RPC": async () => [
      `/agents/${market.agentId}/a2a/jsonrpc`,
      rpc('SendMessage', { message: message() }),
      'COMPLETED',
    ],
    "A2A's HTTP+JSON stream": async () => [
      `/agents/${market.agentId}/a2a/rest/message:stream`,
      { message: message() },
      'COMPLETED',
    ],
  };

  test.each(Object.keys(calls))('for %s', async (name) => {
    const [tenant, wallet, [path, body, sign]] = [await market.newTenant(), await rig.wallet(), await calls[name]!()];
    const headers = { ...tenant.headers, 'a2a-version': '1.0', 'content-type': 'application/json' };
    const response = await wallet.fetch(market.url + path, { method: 'POST', headers, body: JSON.stringify(body) });
    expect(await response.text()).toContain(sign);
    expect([outcomeOf(response).success, await wallet.balance()]).toEqual([true, 4_750_000n]);
  });

  test('for an offer that is accepted, and for a refund that the seller has spent', async () => {
    const [buyer, seller, wallet] = [await market.newTenant(), await market.newTenant(), await rig.wallet()];
    const agent = await startAgent(inTurn(() => ({ status: 'offer', amount: '2' }), echo));
    const listed = await seller.post('/agents', agent.card({ pricing: { model: 'offer', currency: 'USD' } }));
    const pay = ({ headers }: ApiClient, path: string, body: object) =>
      wallet.fetch(`${market.url}/a2a/v1${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
    const { task_id, offer, settlement } = bodyOf(await hire(buyer, bodyOf(listed).agent_id));
    const accepted = await pay(buyer, `/tasks/${task_id}/offer/accept?wait=30`, { offer_id: offer.offer_id });
    expect(await accepted.json()).toMatchObject({ settlement: { status: 'settled', amount: '2.00' } });
    await agent.close();

    bodyOf(await market.send(seller));
    const refund = await pay(seller, `/settlements/${settlement.settlement_id}/refunds`, { reason: 'Sorry.' });
    expect([refund.status, await wallet.balance(), (await walletOf(buyer)).available]).toEqual([
      201,
      2_750_000n,
      '2.00',
    ]);
  });

  test("for A2A's gRPC, in metadata", async () => {
    const [tenant, wallet] = [await market.newTenant(), await rig.wallet()];
    const client = new grpc.Client(`127.0.0.1:${market.hub.settings.HUB_GRPC_PORT}`, grpc.credentials.createInsecure());
    const { path, requestSerialize, responseDeserialize } = WIRE_SERVICE.SendMessage;
    const send = (headers: object) =>
      new Promise<string>((resolve) => {
        const metadata = new grpc.Metadata();
        for (const [name, value] of Object.entries({ ...tenant.headers, 'a2a-version': '1.0', ...headers }))
          metadata.set(name, value);
        const request = { tenant: market.agentId, message: message() };
        client
          .makeUnaryRequest(path, requestSerialize, responseDeserialize, request, metadata, (error) => {
            if (error) resolve(String(error.metadata.get('payment-required')[0]));
          })
          .on('metadata', (told) => told.get('payment-response').forEach((value) => resolve(String(value))));
      });
    const payment = await wallet.sign(decoded(await send({})));
    expect(decoded(await send(signed(payment)))).toMatchObject({ success: true });
    client.close();
    expect(await wallet.balance()).toBe(4_750_000n);
  });

  test("for MCP's hire_agent, in _meta", async () => {
    const [tenant, wallet] = [await market.newTenant(), await rig.wallet()];
    const client = new Client({ name: 'Payer', version: '1' });
    await client.connect(
      new StreamableHTTPClientTransport(new URL('/mcp', market.url), { requestInit: { headers: tenant.headers } }),
    );
    const call = { name: 'hire_agent', arguments: market.task };
    const refusal = await client.callTool(call);
    expect(refusal).toMatchObject({ isError: true, structuredContent: { code: 'insufficient_funds', x402Version: 2 } });
    const payment = await wallet.sign(load('@x402/core/schemas').validatePaymentRequired(refusal.structuredContent));
    expect(await client.callTool({ ...call, _meta: { 'x402/payment': payment } })).toMatchObject({
      structuredContent: { status: 'completed' },
      _meta: { 'x402/payment-response': { success: true } },
    });
    await client.close();
  });
});

describe('the SDK', () => {
  test('pays for hires that run at once, and loses none of the money', async () => {
    const wallet = await rig.wallet();
    const { hub, api_key } = await HubClient.signUp({ name: 'Busy', url: market.url, payWith: wallet.fetch });
    const tasks = await Promise.all([1, 2, 3].map(() => hub.hire(market.task as never)));
    expect(tasks.map(({ output }) => output)).toEqual(['hello', 'hello', 'hello']);
    const left = Number((await walletOf(market.client(api_key))).available) * 1e6;
    expect(Number(await wallet.balance()) + left).toBe(4_250_000);
    expect((await hub.me()).tenant).not.toHaveProperty('unpaid');
  });

  test("keeps the hub's refusal when the payer declines, or when paying would not help", async () => {
    const wallet = await rig.wallet(5_000_000n, 1n);
    const { hub } = await HubClient.signUp({ name: 'Frugal', url: market.url, payWith: wallet.fetch });
    const declined = { code: 'insufficient_funds', message: expect.stringContaining('maxAmountPerPayment') };
    await expect(hub.hire(market.task as never)).rejects.toMatchObject(declined);
    const forSubscribers = { agent_id: await market.list('1', 'subscription'), input: 'hello' };
    await expect(hub.hire(forSubscribers)).rejects.toMatchObject({ code: 'subscription_required' });
  });
});
