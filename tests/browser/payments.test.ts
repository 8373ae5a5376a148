import { afterAll, beforeAll, expect, test } from 'vitest';
import { startListener } from '../support/agents.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { startTestHub, type TestHub } from '../support/hub.ts';
import { expectRefusal, expectSoundBooks, onboard } from '../support/money.ts';
import { listAgent } from '../support/search.ts';
import { type FakeStripe, startStripe } from '../support/stripe.ts';
import { perTask } from '../support/tasks.ts';
import {
  button,
  expectText,
  moveTo,
  photograph,
  region,
  row,
  seriousViolations,
  submitDialog,
  useBrowser,
} from './browser.ts';

const [PAYER, PAY_TO] = ['ab', 'cd'].map((byte) => `0x${byte.repeat(20)}`);

let hub: TestHub;
let stripe: FakeStripe;
let facilitator: Awaited<ReturnType<typeof startListener>>;
const visit = useBrowser(() => hub.url);

beforeAll(async () => {
  // It loses its first answer to a settlement, and then says that the payment has been used.
  facilitator = await startListener(({ path }, response) => {
    if (path === '/verify') return response.end('{"isValid": true}');
    if (facilitator.requests.length === 2) return response.destroy();
    return response.end(
      JSON.stringify({ success: false, errorReason: 'nonce_already_used', transaction: '', network: '' }),
    );
  });
  stripe = await startStripe();
  hub = await startTestHub({
    ...stripe.env,
    HUB_TOP_UP_MINIMUM: '5',
    HUB_TOP_UP_FEE_BPS: '290',
    HUB_TOP_UP_FEE_FIXED: '0.30',
    HUB_X402_FACILITATOR_URL: facilitator.url,
    HUB_X402_NETWORK: 'eip155:84532',
    HUB_X402_PAY_TO: PAY_TO,
    HUB_X402_UNPROVEN_LIMIT: '0',
    HUB_LOG_LEVEL: 'silent',
  });
});
afterAll(() => expectSoundBooks(hub).finally(() => Promise.all([hub.close(), stripe.close(), facilitator.close()])));

test('the operator checks Stripe and decides an x402 payment, and the tenant sees it and the terms of a top-up', async () => {
  const tenant = await hub.newTenant();
  const agentId = await listAgent(await hub.newTenant(), 'Proofreader', 'Reads proofs.', perTask('2'));
  const task = { agent_id: agentId, input: 'hello', budget: 2 };
  const [accepted] = JSON.parse(
    atob((await tenant.post('/tasks/send', task)).headers.get('payment-required')!),
  ).accepts;
  const authorization = {
    from: PAYER,
    to: PAY_TO,
    value: accepted.amount,
    validAfter: '0',
    validBefore: '9999999999',
    nonce: `0x${'1'.repeat(64)}`,
  };
  const payment = btoa(JSON.stringify({ x402Version: 2, accepted, payload: { signature: '0x00', authorization } }));
  expectRefusal(await tenant.post('/tasks/send', task, { 'payment-signature': payment }), 503, 'provider_unavailable');

  const books = await visit({ apiKey: OPERATOR_KEY });
  await books.goto('/books');
  await expectText(row(books, 'Payout schedule'), 'Needs mending', 'Set the payout schedule to manual');
  await expectText(region(books, 'x402 payments under way'), 'for the operator to decide', '$2.00');
  expect(await seriousViolations(books)).toEqual([]);
  await photograph(books, 'en-payment-checks');
  await submitDialog(button(books, 'It arrived'));
  await expectText(region(books, 'USD in cash'), 'Taken in by x402, as tokens $2.00');

  await onboard(tenant, stripe);
  const page = await visit({ apiKey: tenant.apiKey });
  await page.goto('/earnings');
  await submitDialog(button(page, 'Use another account'));
  await button(page, 'Set up payouts').waitFor();
  await moveTo(page, '/wallet');
  await expectText(region(page, 'Top-ups'), 'x402 Paid $2.00');
  await button(page, 'Top up').click();
  await expectText(page.getByRole('dialog'), 'The smallest top-up is $5.00.', 'A fee of 2.9% + $0.30 is added');
});
