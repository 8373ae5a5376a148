/** A chain on loopback, with a token on it. The packages are installed apart, since together they weigh 150 MB. */
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { cached, nodeModules } from '../frameworks/install.ts';
import { X402_STACK } from '../frameworks/peers.ts';
import { endProcess, waitForOutput } from '../support/processes.ts';

export const modules = await nodeModules(X402_STACK);
export const load = createRequire(join(modules, 'x402.js'));

/** The chain takes Base Sepolia's id and its USDC's address, so that the hub and the client need only their defaults. */
export const CHAIN_ID = 84_532;
export const NETWORK = `eip155:${CHAIN_ID}`;
const TOKEN_ADDRESS: string = load('@x402/evm').getDefaultAsset(NETWORK).asset;
const MULTICALL_ADDRESS = '0xcA11bde05977b3631167028862bE2a173976CA11';

async function compile() {
  const content = await readFile(join(import.meta.dirname, 'contracts.sol'), 'utf8');
  const folder = await cached('x402-contracts', [content, X402_STACK], (draft) => {
    const outputSelection = { own: { '*': ['abi', 'evm.bytecode.object', 'evm.deployedBytecode.object'] } };
    const input = {
      language: 'Solidity',
      sources: { own: { content } },
      settings: { outputSelection, evmVersion: 'cancun' },
    };
    const files = { import: (path: string) => ({ contents: readFileSync(join(modules, path), 'utf8') }) };
    const output = JSON.parse(load('solc').compile(JSON.stringify(input), files));
    if (!output.contracts) throw new Error(JSON.stringify(output.errors));
    return writeFile(join(draft, 'contracts.json'), JSON.stringify(output.contracts.own));
  });
  return JSON.parse(await readFile(join(folder, 'contracts.json'), 'utf8'));
}

export function newAccount(privateKey: string = load('viem/accounts').generatePrivateKey()) {
  return { ...load('viem/accounts').privateKeyToAccount(privateKey), privateKey };
}

export async function startChain() {
  const { Token, Multicall } = await compile();
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const anvil = spawn(join(modules, `@foundry-rs/anvil-${platform}/bin/anvil`), [
    '--host',
    '127.0.0.1',
    '--port',
    '0',
    '--chain-id',
    String(CHAIN_ID),
  ]);
  const url = `http://${(await waitForOutput(anvil, /Listening on (\S+)\s/)).match[1]}`;

  const viem = load('viem');
  const nativeCurrency = { name: 'Ether', symbol: 'ETH', decimals: 18 };
  const chain = viem.defineChain({
    id: CHAIN_ID,
    name: 'Local',
    nativeCurrency,
    rpcUrls: { default: { http: [url] } },
  });
  /** An account that has ether for its gas. */
  async function newSender() {
    const account = newAccount();
    const options = { account, chain, transport: viem.http(url, { retryCount: 0 }), pollingInterval: 20, cacheTime: 0 };
    const client = viem.createWalletClient(options).extend(viem.publicActions);
    await client.request({ method: 'anvil_setBalance', params: [account.address, viem.toHex(10n ** 20n)] });
    return client;
  }

  const owner = await newSender();
  const place = (address: string, code: string) => owner.request({ method: 'anvil_setCode', params: [address, code] });
  await place(MULTICALL_ADDRESS, `0x${Multicall.evm.deployedBytecode.object}`);
  const hash = await owner.deployContract({ abi: Token.abi, bytecode: `0x${Token.evm.bytecode.object}` });
  const { contractAddress } = await owner.waitForTransactionReceipt({ hash });
  await place(TOKEN_ADDRESS, await owner.getCode({ address: contractAddress }));
  const token = { address: TOKEN_ADDRESS, abi: Token.abi };
  async function call(functionName: string, ...args: unknown[]) {
    await owner.waitForTransactionReceipt({ hash: await owner.writeContract({ ...token, functionName, args }) });
  }
  return {
    url,
    token: token.address,
    newSender,
    call,
    balanceOf: (address: string): Promise<bigint> =>
      owner.readContract({ ...token, functionName: 'balanceOf', args: [address] }),
    async passTime(seconds: number) {
      await owner.request({ method: 'evm_increaseTime', params: [seconds] });
      await owner.request({ method: 'evm_mine', params: [] });
    },
    close: () => endProcess(anvil, 'SIGKILL'),
  };
}
export type Chain = Awaited<ReturnType<typeof startChain>>;
