import { HubClient } from '@a2a-hub/sdk';
import { beforeAll, describe, expect, test } from 'vitest';
import { testEnvironment } from '../support/core.ts';
import { apiClient, type ApiClient, bodyOf, eventually } from '../support/hub.ts';
import { expectRefusal, walletOf } from '../support/money.ts';
import { startHubProcess } from '../support/processes.ts';
import { load, NETWORK } from './chain.ts';
import { type Fault, loseAnswer, loseRequest, type Market, outcomeOf, signed, topUpsOf, useRig } from './rig.ts';

const rig = useRig();
const settling = (...faults: Fault[]) => rig.facilitator.faults.settle!.push(...faults);
const after =
  (step: () => Promise<unknown>, fault: Fault = (carryOut) => carryOut()): Fault =>
  async (carryOut, response) => {
    await step();
    return fault(carryOut, response);
  };

/** Moves the hub's clock on until its jobs have brought the tenant's one top-up to this state. */
function topUpBecomes(market: Market, tenant: ApiClient, fields: object) {
  return eventually(async () => {
    market.clock.advance(3000);
    const topUps = await topUpsOf(tenant);
    expect(topUps).toMatchObject([fields]);
    return topUps[0];
  });
}

describe('with only a facilitator', () => {
  let market: Market;
  beforeAll(
    async () =>
      void (market = await rig.market({
        HUB_X402_UNPROVEN_LIMIT: '0.30',
        HUB_X402_ASSETS: `USD:${rig.chain.token}:6:USDC:2`,
        HUB_LOG_LEVEL: 'silent',
      })),
  );

  test('a payment that is verified and then cannot be settled credits nothing', async () => {
    const { tenant, wallet, payment } = await market.asked();
    settling(after(() => wallet.cancel(payment)));
    const refusal = await market.send(tenant, signed(payment));
    expect([refusal.status, outcomeOf(refusal).success]).toEqual([402, false]);
    expectRefusal(await market.send(tenant, signed(payment)), 402, 'insufficient_funds');
    expect([await topUpsOf(tenant), await walletOf(tenant)]).toMatchObject([[{ status: 'failed' }], undefined]);
  });

  test('a payment that was refused for a passing reason can be presented again', async () => {
    const { tenant, payment } = await market.asked();
    settling(async () => ({
      success: false,
      errorReason: 'out_of_gas',
      transaction: '',
      network: payment.accepted.network,
    }));
    expectRefusal(await market.send(tenant, signed(payment)), 402, 'insufficient_funds');
    bodyOf(await market.send(tenant, signed(payment)));
    expect(await topUpsOf(tenant)).toMatchObject([{ status: 'paid', x402: { failure: null } }]);
  });

  test('through an outage the SDK waits for its payment, and does not pay again', async () => {
    const wallet = await rig.wallet();
    const { hub, api_key } = await HubClient.signUp({ name: 'Patient', url: market.url, payWith: wallet.fetch });
    settling(loseRequest, loseRequest, loseRequest);
    const hired = hub.hire(market.task as never);
    const tenant = market.client(api_key);
    await eventually(() => rig.facilitator.faults.settle!.length === 0);
    expectRefusal(await market.send(tenant), 503, 'provider_unavailable', { top_up_id: expect.any(String) });
    await topUpBecomes(market, tenant, { status: 'paid', x402: { proof: 'facilitator' } });
    expect([(await hired).output, await wallet.balance()]).toEqual(['hello', 4_750_000n]);
  });

  const undecided: Fault = async () => ({
    success: false,
    errorReason: 'settlement_pending',
    transaction: '',
    network: NETWORK,
  });
  const rateLimited: Fault = async (_carryOut, response) => void response.writeHead(429).end('Slow down');
  const forTheOperator = { status: 'pending', x402: { needs_review: true } };

  test.for([
    ['in an outage', [loseRequest, loseRequest], forTheOperator],
    ['behind an undecided answer', [undecided], forTheOperator],
    ['behind a rate limit', [rateLimited], { status: 'failed' }],
  ] as const)('a payer that cancels %s gets nothing', async ([, faults, outcome]) => {
    const { tenant, wallet, payment } = await market.asked();
    settling(
      ...faults,
      after(() => wallet.cancel(payment)),
    );
    await market.send(tenant, signed(payment));
    expect([await topUpsOf(tenant), await walletOf(tenant)]).toMatchObject([[outcome], undefined]);
  });

  test("a lost answer is credited without proof up to the day's limit, and past it by the operator", async () => {
    const [first, second] = [await market.asked(), await market.asked()];
    settling(loseAnswer);
    bodyOf(await market.send(first.tenant, signed(first.payment)));
    expect(await topUpsOf(first.tenant)).toMatchObject([{ status: 'paid', x402: { proof: 'unproven' } }]);

    settling(loseAnswer);
    const { status, body } = await market.send(second.tenant, signed(second.payment));
    expect([status, await topUpsOf(second.tenant)]).toMatchObject([
      503,
      [{ status: 'pending', x402: { needs_review: true } }],
    ]);
    const decide = (client: ApiClient) => client.post(`/top-ups/${body.top_up_id}/resolution`, { paid: true });
    expect((await decide(second.tenant)).status).toBe(403);
    const decisions = await Promise.all([decide(market.operator), decide(market.operator)]);
    expect(new Set(decisions.map((decision) => decision.status))).toEqual(new Set([200, 409]));
    expect([(await walletOf(second.tenant)).available, await second.wallet.balance()]).toEqual(['0.25', 4_750_000n]);
  });

  test('a payment that is still in doubt when it expires is left to the operator', async () => {
    const { tenant, payment } = await market.asked();
    settling(...Array<Fault>(20).fill(loseRequest));
    expectRefusal(await market.send(tenant, signed(payment)), 503, 'provider_unavailable');
    market.clock.advance(8 * 60_000);
    const { top_up_id } = await topUpBecomes(market, tenant, { status: 'pending', x402: { needs_review: true } });
    const decided = bodyOf(await market.operator.post(`/top-ups/${top_up_id}/resolution`, { paid: false }));
    expect(decided).toMatchObject({ status: 'failed', x402: { needs_review: false } });
  });
});

describe('with a node to ask', () => {
  let market: Market;
  beforeAll(async () => void (market = await rig.market({ HUB_X402_RPC_URL: rig.chain.url })));
  const proven = { status: 'paid', x402: { proof: 'chain', transaction: expect.stringMatching(/^0x[\da-f]{64}$/) } };

  test('a lost answer is found on the chain, and the request goes on', async () => {
    const { tenant, wallet, payment } = await market.asked();
    settling(loseAnswer);
    expect(bodyOf(await market.send(tenant, signed(payment))).status).toBe('completed');
    expect([await topUpsOf(tenant), await wallet.balance()]).toMatchObject([[proven], 4_750_000n]);
  });

  test('a payment that someone else carried out first is credited', async () => {
    const { tenant, payment } = await market.asked();
    const { from, to, value, validAfter, validBefore, nonce } = payment.payload.authorization;
    const { v, r, s } = load('viem').parseSignature(payment.payload.signature);
    settling(
      after(() =>
        rig.chain.call('transferWithAuthorization', from, to, value, validAfter, validBefore, nonce, Number(v), r, s),
      ),
    );
    bodyOf(await market.send(tenant, signed(payment)));
    expect(await topUpsOf(tenant)).toMatchObject([proven]);
  });

  test('a process that is killed after the transfer leaves one credit', async () => {
    const { tenant, wallet, payment } = await market.asked();
    const settings = { ...rig.environment(), HUB_X402_RPC_URL: rig.chain.url, HUB_PUBLIC_URL: market.url };
    const doomed = await startHubProcess({ role: 'api', env: testEnvironment(market.databaseUrl, settings) });
    settling(async (carryOut) => {
      await carryOut();
      await doomed.kill();
    });
    await expect(market.send(apiClient(doomed.url, tenant.apiKey), signed(payment))).rejects.toThrow('fetch failed');
    await topUpBecomes(market, tenant, proven);
    expect(bodyOf(await market.send(tenant, signed(payment))).status).toBe('completed');
    expect([await wallet.balance(), (await walletOf(tenant)).available]).toEqual([4_750_000n, '0.00']);
  });

  // It moves the chain's time, after which no new payment is valid.
  test('a payer that cancels behind a lost answer gets nothing', async () => {
    const { tenant, wallet, payment } = await market.asked();
    settling(after(() => wallet.cancel(payment), loseRequest));
    expectRefusal(await market.send(tenant, signed(payment)), 503, 'provider_unavailable');
    await rig.chain.passTime(400);
    await topUpBecomes(market, tenant, { status: 'failed', x402: { needs_review: false } });
    expect([await wallet.balance(), await walletOf(tenant)]).toEqual([5_000_000n, undefined]);
  });
});
