import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { install, KEEP_BYTECODE, run } from '../frameworks/install.ts';
import { startModel } from '../frameworks/model.ts';
import { PEERS, X402_PYTHON } from '../frameworks/peers.ts';
import { ANSWER, PROMPTS } from '../frameworks/script.ts';
import { openWorkspace } from '../frameworks/workspace.ts';
import { startAgent } from '../support/agents.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { expectToWork } from '../support/guides.ts';
import { bodyOf, startTestHub, type TestHub } from '../support/hub.ts';
import { expectSoundBooks, walletOf } from '../support/money.ts';
import { REPOSITORY } from '../support/processes.ts';
import { perTask } from '../support/tasks.ts';
import { loseAnswer, useRig } from '../x402/rig.ts';
import { packageIn } from './environments.ts';

/** A first run installs Python and two frameworks. */
const TIMEOUT_MS = 900_000;
const GUIDE = await readFile(join(REPOSITORY, 'docs/guides/python.md'), 'utf8');
const [, , ...steps] = GUIDE.split(/^## /m);
const frameworks = steps.pop()!;

let scratch: string;
let sdk: Awaited<ReturnType<typeof packageIn>>;
let locked: Promise<string> | undefined;
const lockedPrograms = () => (locked ??= sdk.locked());
beforeAll(async () => {
  scratch = await mkdtemp(join(tmpdir(), 'a2a-hub-python-'));
  sdk = await packageIn(scratch);
}, TIMEOUT_MS);
afterAll(() => rm(scratch, { recursive: true, force: true }));

async function expectOfOwnHub(check: (hub: TestHub) => Promise<unknown>) {
  const hub = await startTestHub({ HUB_AGENT_SIGN_UP: 'true' });
  try {
    await check(hub);
    await expectSoundBooks(hub);
  } finally {
    await hub.close();
  }
}

test.concurrent.each([
  ['all its tests when installed from a wheel, on the oldest Python and dependencies', () => sdk.oldest(), ''],
  // The guide runs on this install too. These tests use the dependencies that the guide does not.
  ['some when installed from a git URL', lockedPrograms, 'test_verifying or type_hints'],
])(
  'the SDK passes %s',
  (_from, programs, chosen) =>
    expectOfOwnHub(async ({ url }) => {
      const settings = [`A2A_HUB_URL=${url}`, `HUB_OPERATOR_KEY=${OPERATOR_KEY}`];
      const pytest = [join(await programs(), 'pytest'), '--quiet', '--tb=short', '-k', chosen, sdk.tests];
      expect(await run('env', [...settings, ...pytest], scratch)).toMatch(/^\d+ passed/m);
    }),
  TIMEOUT_MS,
);

test.concurrent(
  'the guide works as written',
  () =>
    expectOfOwnHub(async (hub) => {
      const { apiKey } = await hub.newTenant({ credit: 10 });
      const PATH = (await lockedPrograms()) + delimiter + process.env.PATH;
      await expectToWork(steps.join(''), { A2A_HUB_URL: hub.url, A2A_HUB_KEY: apiKey, PATH, ...KEEP_BYTECODE });
    }),
  TIMEOUT_MS,
);

test.concurrent.each(['adk', 'langgraph'])(
  "the guide's %s agent finds, hires and pays an agent through the tools",
  (folder) =>
    expectOfOwnHub(async (hub) => {
      const peer = PEERS.find((one) => one.folder === folder)!;
      const [buyer, owner, model] = await Promise.all([hub.newTenant({ credit: 5 }), hub.newTenant(), startModel()]);
      const agent = await startAgent(() => ({ status: 'completed', output: ANSWER }));
      bodyOf(
        await owner.post('/agents', agent.card({ description: 'Knows the ferry timetable.', ...perTask('0.50') })),
      );
      const PYTHONPATH = await sdk.beside(peer.stack, (await install(peer.stack)).programs!);
      const workspace = await openWorkspace(peer, { ...model.environment, PYTHONPATH });
      try {
        const [CODE] = new RegExp(`^# ${folder}_buyer.py\n.*?(?=^\`\`\`)`, 'ms').exec(frameworks)!;
        const program = workspace.start('python -c "$CODE"', { CODE, A2A_HUB_URL: hub.url, A2A_HUB_KEY: buyer.apiKey });
        expect(await program.ended, program.log).toBe(0);
        expect(program.printed, program.log).toContain(`I paid to learn this: ${ANSWER}`);
        expect(agent.calls.map(({ params }) => params.input)).toEqual([{ question: PROMPTS.plain }]);
        expect(await walletOf(buyer)).toMatchObject({ available: '4.50', held: '0.00' });
        expect(workspace.outsideCalls).toEqual([]);
      } finally {
        await Promise.all([workspace.close(), agent.close(), model.close()]);
      }
    }),
  TIMEOUT_MS,
);

describe('with a wallet', () => {
  const rig = useRig();

  test('it signs up, and pays once through the official x402 client', { timeout: TIMEOUT_MS }, async () => {
    const [market, wallet, { programs }] = await Promise.all([rig.market(), rig.wallet(), install(X402_PYTHON)]);
    rig.facilitator.faults.settle!.push(loseAnswer);

    const reference = await readFile(join(REPOSITORY, 'docs/reference/python-sdk.md'), 'utf8');
    const [example] = /^# arrive\.py\n.*?(?=^```)/ms.exec(reference)!;
    const settings = [`A2A_HUB_URL=${market.url}`, `WALLET_KEY=${wallet.privateKey}`, `AGENT_ID=${market.agentId}`];
    settings.push(`PYTHONPATH=${await sdk.beside(X402_PYTHON, programs!)}`);
    const python = (code: string) => run('env', [...settings, join(programs!, 'python'), '-c', code], scratch);

    await expect(python(example.replace('"$1"', '"$0.01"'))).rejects.toThrow('It was not paid');
    expect(await python(example)).toBe('hello\n');
    expect(await rig.chain.balanceOf(rig.payTo)).toBe(250_000n);
  });
});
