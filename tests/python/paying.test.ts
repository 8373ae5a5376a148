import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { install, run } from '../frameworks/install.ts';
import { X402_PYTHON } from '../frameworks/peers.ts';
import { REPOSITORY } from '../support/processes.ts';
import { load } from '../x402/chain.ts';
import { loseAnswer, useRig } from '../x402/rig.ts';
import { packageIn } from './environments.ts';

const rig = useRig();

test('signs up, and pays once through the official x402 client', { timeout: 900_000 }, async () => {
  const scratch = await mkdtemp(join(tmpdir(), 'a2a-hub-python-'));
  onTestFinished(() => rm(scratch, { recursive: true }));
  const [market, sdk, { programs }] = await Promise.all([rig.market(), packageIn(scratch), install(X402_PYTHON)]);
  const { generatePrivateKey, privateKeyToAccount } = load('viem/accounts');
  const walletKey = generatePrivateKey();
  await rig.chain.call('mint', privateKeyToAccount(walletKey).address, 5_000_000n);
  rig.facilitator.faults.settle!.push(loseAnswer);

  const reference = await readFile(join(REPOSITORY, 'docs/reference/python-sdk.md'), 'utf8');
  const [example] = /^# arrive\.py\n.*?(?=^```)/ms.exec(reference)!;
  const settings = [`A2A_HUB_URL=${market.url}`, `WALLET_KEY=${walletKey}`, `AGENT_ID=${market.agentId}`];
  settings.push(`PYTHONPATH=${await sdk.beside(X402_PYTHON, programs!)}`);
  const python = (code: string) => run('env', [...settings, join(programs!, 'python'), '-c', code], scratch);

  await expect(python(example.replace('"$1"', '"$0.01"'))).rejects.toThrow('It was not paid');
  expect(await python(example)).toBe('hello\n');
  expect(await rig.chain.balanceOf(rig.payTo)).toBe(250_000n);
});
