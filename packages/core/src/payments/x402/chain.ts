// Reads the outcome of a payment from the operator's node, for when the facilitator cannot tell it.
import { z } from 'zod';
import { SECOND_MS } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { sameAddress, type Submission } from './payload.ts';

/** The Keccak-256 hashes of `AuthorizationUsed(address,bytes32)` and of `Transfer(address,address,uint256)`. */
const AUTHORIZATION_USED = '0x98de503528ee59b575ef0c0a2576a82497bfc029a5685b209e9ec333479b10a5';
const TRANSFER = '0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef';
/** How far back to look for a payment that began while the node was away. Public nodes refuse much longer ranges. */
const BLOCKS_BACK = 2000n;
/** One address can lead to several nodes, of which some lag, so an authorization has lapsed only this much later. */
const LAG_SECONDS = 60n;
const TIMEOUT_MS = 5 * SECOND_MS;

const Quantity = z.string().transform((hex) => BigInt(hex));
const Block = z.object({ number: Quantity, timestamp: Quantity });
const Logs = z.array(
  z.object({
    address: z.string(),
    topics: z.array(z.string().toLowerCase()),
    data: z.string(),
    transactionHash: z.string(),
  }),
);

async function ask<Result>(hub: Hub, shape: z.ZodType<Result>, method: string, ...params: unknown[]): Promise<Result> {
  const response = await fetch(hub.settings.HUB_X402_RPC_URL!, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const { result, error } = (await response.json()) as { result?: unknown; error?: { message?: string } };
  if (error) throw new Error(`${method}: ${error.message}`);
  return shape.parse(result);
}

const hex = (quantity: bigint): string => `0x${quantity.toString(16)}`;
const topicOf = (address: string): string => `0x${address.slice(2).toLowerCase().padStart(64, '0')}`;

/** A payer can also use a nonce up on another transfer, so each authorization that it used needs a transfer that fits. */
function paysInFull(logs: z.output<typeof Logs>, { accepted, payload }: Submission): boolean {
  const { from, to, value } = payload.authorization;
  const own = logs.filter(({ address, topics }) => sameAddress(address, accepted.asset) && topics[1] === topicOf(from));
  const transfers = own.filter(
    ({ topics, data }) => topics[0] === TRANSFER && topics[2] === topicOf(to) && BigInt(data) === BigInt(value),
  );
  return transfers.length >= Math.max(1, own.filter(({ topics }) => topics[0] === AUTHORIZATION_USED).length);
}

function logFailure(hub: Hub, error: unknown): null {
  hub.log.warn({ reason: (error as Error).message }, 'the node at HUB_X402_RPC_URL gave no usable answer');
  return null;
}

/** Null without a node, or while it is away. */
export async function latestBlock(hub: Hub): Promise<bigint | null> {
  if (!hub.settings.HUB_X402_RPC_URL) return null;
  return ask(hub, Quantity, 'eth_blockNumber').catch((error: unknown) => logFailure(hub, error));
}

/** An `open` authorization can still be carried out, and a `lapsed` one never will be. */
export type Finding = { kind: 'settled'; transaction: string } | { kind: 'open' | 'lapsed' };

async function find(hub: Hub, payment: Submission, firstBlock: bigint | null): Promise<Finding> {
  const { asset, network } = payment.accepted;
  const { from, nonce, validBefore } = payment.payload.authorization;
  if (`eip155:${await ask(hub, Quantity, 'eth_chainId')}` !== network) throw new Error(`it is not on ${network}`);
  const latest = await ask(hub, Block, 'eth_getBlockByNumber', 'latest', false);
  const [used] = await ask(hub, Logs, 'eth_getLogs', {
    address: asset,
    topics: [AUTHORIZATION_USED, topicOf(from), nonce],
    fromBlock: hex(firstBlock ?? (latest.number > BLOCKS_BACK ? latest.number - BLOCKS_BACK : 0n)),
    toBlock: hex(latest.number),
  });
  if (used) {
    const { logs } = await ask(hub, z.object({ logs: Logs }), 'eth_getTransactionReceipt', used.transactionHash);
    return paysInFull(logs, payment) ? { kind: 'settled', transaction: used.transactionHash } : { kind: 'lapsed' };
  }
  const sawItsWholeLife = firstBlock !== null && latest.timestamp >= BigInt(validBefore) + LAG_SECONDS;
  return { kind: sawItsWholeLife ? 'lapsed' : 'open' };
}

/** Null without a node, or while it is away. */
export async function findOnChain(hub: Hub, payment: Submission, firstBlock: bigint | null): Promise<Finding | null> {
  if (!hub.settings.HUB_X402_RPC_URL) return null;
  return find(hub, payment, firstBlock).catch((error: unknown) => logFailure(hub, error));
}
