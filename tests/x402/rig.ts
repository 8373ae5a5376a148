/** The official facilitator and client, on the local chain, and hubs that use them. */
import type { ServerResponse } from 'node:http';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { startAgent, startListener, type TestAgent } from '../support/agents.ts';
import { type ApiClient, bodyOf, startTestHub, type TestHub, type TestResponse } from '../support/hub.ts';
import { expectSoundBooks, listAt } from '../support/money.ts';
import { type Chain, CHAIN_ID, load, NETWORK, newAccount, startChain } from './chain.ts';

const FACILITATOR_KEY = 'the-facilitators-key';

/** Stands between the hub and the facilitator for one call. It answers `response` itself, or returns what to answer. */
export type Fault = (carryOut: () => Promise<unknown>, response: ServerResponse) => Promise<unknown>;

export const loseAnswer: Fault = async (carryOut, response) => {
  await carryOut();
  response.destroy();
};
export const loseRequest: Fault = async (_carryOut, response) => void response.writeHead(502).end('Bad gateway');

async function startFacilitator(chain: Chain) {
  const sender = await chain.newSender();
  const signer = load('@x402/evm').toFacilitatorEvmSigner({ ...sender, address: sender.account.address });
  const scheme = new (load('@x402/evm/exact/facilitator').ExactEvmScheme)(signer);
  const facilitator = new (load('@x402/core/facilitator').x402Facilitator)().register(NETWORK, scheme);
  const faults: Record<string, Fault[]> = { verify: [], settle: [] };
  // Its transactions are numbered, so it sends one at a time.
  let last: Promise<unknown> = Promise.resolve();
  const listener = await startListener(async ({ path, headers, body }, response) => {
    if (headers.authorization !== `Bearer ${FACILITATOR_KEY}`) return response.writeHead(401).end();
    const step = path.slice(1);
    const carryOut = () => (last = last.then(() => facilitator[step](body.paymentPayload, body.paymentRequirements)));
    const fault = faults[step]!.shift();
    const answer = await (fault ? fault(carryOut, response) : carryOut());
    if (answer) response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
  });
  return { ...listener, faults };
}

/** A wallet with tokens and no ether, behind the official client. */
async function newWallet(chain: Chain, units: bigint, mostAtOnce = 10_000_000n) {
  const account = newAccount();
  if (units > 0n) await chain.call('mint', account.address, units);
  const { x402Client, wrapFetchWithPayment } = load('@x402/fetch');
  const client = x402Client.fromConfig({
    schemes: [{ network: NETWORK, client: new (load('@x402/evm/exact/client').ExactEvmScheme)(account) }],
    spendControls: {
      allowedAssets: [{ network: NETWORK, asset: chain.token, maxAmountPerPayment: String(mostAtOnce) }],
    },
  });
  return {
    address: account.address as string,
    privateKey: account.privateKey as string,
    fetch: wrapFetchWithPayment(fetch, client) as typeof fetch,
    sign: (required: object): Promise<any> => client.createPaymentPayload(required),
    balance: () => chain.balanceOf(account.address),
    /** Uses the nonce up on the chain, so that the payment can never be made. */
    async cancel({ payload: { authorization } }: any) {
      const fields = [
        { name: 'authorizer', type: 'address' },
        { name: 'nonce', type: 'bytes32' },
      ];
      const signature = await account.signTypedData({
        domain: { name: 'USDC', version: '2', chainId: CHAIN_ID, verifyingContract: chain.token },
        types: { CancelAuthorization: fields },
        primaryType: 'CancelAuthorization',
        message: { authorizer: account.address, nonce: authorization.nonce },
      });
      const { v, r, s } = load('viem').parseSignature(signature);
      await chain.call('cancelAuthorization', account.address, authorization.nonce, Number(v), r, s);
    },
  };
}

export const decoded = (header: string | null) => JSON.parse(Buffer.from(header!, 'base64').toString());
export const billOf = ({ headers }: Pick<TestResponse, 'headers'>) => decoded(headers.get('payment-required'));
export const outcomeOf = ({ headers }: Pick<TestResponse, 'headers'>) => decoded(headers.get('payment-response'));
export const signed = (payment: object) => ({
  'payment-signature': Buffer.from(JSON.stringify(payment)).toString('base64'),
});
export const topUpsOf = async (tenant: ApiClient) => bodyOf(await tenant.get('/top-ups')).items;

/** One chain and one facilitator for a test file. The books of its hubs are audited after every test. */
export function useRig() {
  const hubs: TestHub[] = [];
  let agent: TestAgent;
  const rig = {
    chain: undefined as unknown as Chain,
    facilitator: undefined as unknown as Awaited<ReturnType<typeof startFacilitator>>,
    payTo: newAccount().address as string,
    wallet: (units = 5_000_000n, mostAtOnce?: bigint) => newWallet(rig.chain, units, mostAtOnce),
    environment: () => ({
      HUB_AGENT_SIGN_UP: 'true',
      HUB_X402_FACILITATOR_URL: rig.facilitator.url,
      HUB_X402_FACILITATOR_KEY: FACILITATOR_KEY,
      HUB_X402_NETWORK: NETWORK,
      HUB_X402_PAY_TO: rig.payTo,
    }),
    /** A hub with an agent that costs 0.25. */
    async market(settings: Record<string, string> = {}) {
      const hub = await startTestHub({ ...rig.environment(), ...settings });
      hubs.push(hub);
      const seller = await hub.newTenant();
      const list = (rate: string, model?: string, card?: object) => listAt(seller, agent, rate, model, card);
      const agentId = await list('0.25');
      const task = { agent_id: agentId, input: 'hello', acceptance: 'instant' };
      const send = (tenant: ApiClient, headers?: Record<string, string>) =>
        tenant.post('/tasks/send?wait=30', task, headers);
      /** A tenant that was asked to pay, and the payment that it signed. */
      async function asked(credit?: string) {
        const [tenant, wallet] = [await hub.newTenant({ credit }), await rig.wallet()];
        return { tenant, wallet, payment: await wallet.sign(billOf(await send(tenant))) };
      }
      return { ...hub, seller, list, agentId, task, send, asked };
    },
  };
  beforeAll(async () => {
    rig.chain = await startChain();
    [rig.facilitator, agent] = await Promise.all([startFacilitator(rig.chain), startAgent()]);
  });
  afterEach(async () => {
    for (const faults of Object.values(rig.facilitator.faults)) faults.length = 0;
    await Promise.all(hubs.map(expectSoundBooks));
  });
  afterAll(async () => {
    await Promise.all(hubs.map((hub) => hub.close()));
    await Promise.all([rig.facilitator.close(), agent.close(), rig.chain.close()]);
  });
  return rig;
}
export type Market = Awaited<ReturnType<ReturnType<typeof useRig>['market']>>;
