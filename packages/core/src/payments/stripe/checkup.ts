// Reads the operator's Stripe account, and says what would stop a top-up or a payout. It changes nothing.
import type { BalanceSheet } from '@a2a-hub/contracts/books';
import { amountMicros, formatAmount } from '@a2a-hub/contracts/decimal';
import type { StripeCheckup } from '@a2a-hub/contracts/payments';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import Stripe from 'stripe';
import { type Actor, requireOperator } from '../../platform/actor.ts';
import type { Hub } from '../../platform/hub.ts';
import { payoutsPaused } from '../payout-permit.ts';
import { fromStripeAmount } from './amounts.ts';
import { isLockedOut, isTurnedDown, stripeOf } from './client.ts';
import { settlementCurrencies } from './platform-account.ts';

type Finding = StripeCheckup['findings'][number];
type Verdict = [Finding['status'], Said];

const NEEDED_EVENTS = [
  ...['completed', 'async_payment_succeeded', 'async_payment_failed', 'expired'].map(
    (end) => `checkout.session.${end}`,
  ),
  'charge.refunded',
  'refund.updated',
  'refund.failed',
  'transfer.created',
  'transfer.reversed',
  ...['created', 'updated', 'closed', 'funds_withdrawn', 'funds_reinstated'].map((end) => `charge.dispute.${end}`),
];

const FEE_SETTINGS = 'HUB_TOP_UP_FEE_BPS, HUB_TOP_UP_FEE_FIXED, HUB_TOP_UP_MINIMUM, HUB_FEE_BPS';

function checkKey(account: Stripe.Account, isLive: boolean): Verdict {
  if (!isLive) return ['warning', say('stripe_test_mode')];
  return account.charges_enabled ? ['ok', say('stripe_key_works')] : ['problem', say('stripe_not_activated')];
}

async function checkWebhook(hub: Hub): Promise<Verdict> {
  const url = `${hub.settings.HUB_PUBLIC_URL}/a2a/v1/stripe/events`;
  const { data } = await stripeOf(hub).webhookEndpoints.list({ limit: 100 });
  // An endpoint that names an application gets the events of connected accounts, and not the platform's own.
  const own = data.filter(
    (each) => each.url.replace(/\/+$/, '') === url && each.status === 'enabled' && !each.application,
  );
  if (own.length === 0) return ['problem', say('stripe_webhook_missing', { url, events: NEEDED_EVENTS.join(', ') })];
  const enabled = new Set(own.flatMap((endpoint) => endpoint.enabled_events));
  const missing = enabled.has('*') ? [] : NEEDED_EVENTS.filter((event) => !enabled.has(event));
  if (missing.length > 0) return ['problem', say('stripe_events_missing', { events: missing.join(', ') })];
  return ['ok', say('stripe_webhook_works')];
}

/** Only opening an account proves that Connect is on, and a checkup opens none. */
async function checkConnect(hub: Hub): Promise<Verdict> {
  const { data } = await stripeOf(hub).accounts.list({ limit: 1 });
  return data.length > 0
    ? ['ok', say('stripe_connect_works')]
    : ['warning', say('stripe_connect_untried', { command: 'a2a-hub stripe-test' })];
}

/** A wallet pools many payments, so a transfer can name none as its source, and the money has to stay in the balance. */
async function checkPayouts(hub: Hub, { settings }: Stripe.Account): Promise<Verdict> {
  if (await payoutsPaused(hub.db)) return ['problem', say('stripe_unreconciled')];
  const isManual = settings?.payouts?.schedule.interval === 'manual';
  return isManual ? ['ok', say('stripe_payouts_manual')] : ['problem', say('stripe_payouts_automatic')];
}

function checkCurrencies({ settings }: Hub, settled: string[], sheets: BalanceSheet[]): Verdict {
  const earned = sheets.filter((sheet) => amountMicros(sheet.earned) > 0n).map(({ currency }) => currency);
  const lacking = [...new Set([settings.HUB_CURRENCY, ...earned])].filter((currency) => !settled.includes(currency));
  if (lacking.length === 0) return ['ok', say('stripe_currencies', { currencies: settled.join(', ') })];
  return ['problem', say('stripe_currency_lacking', { currencies: lacking.join(', '), setting: 'STRIPE_CURRENCIES' })];
}

function checkBalance({ available, pending }: Stripe.Balance, sheets: BalanceSheet[]): Verdict {
  for (const { currency, owed } of sheets) {
    const parts = [...available, ...pending].filter((part) => part.currency.toUpperCase() === currency);
    const micros = fromStripeAmount(
      parts.reduce((sum, { amount }) => sum + amount, 0),
      currency,
    );
    const lacking = amountMicros(owed) - micros;
    if (lacking > 0n)
      return ['problem', say('stripe_balance_short', { owed, currency, lacking: formatAmount(lacking) })];
  }
  return ['ok', say('stripe_balance_covers')];
}

function checkMargin(sheets: BalanceSheet[]): Verdict {
  const losing = sheets.find(({ margin }) => Number(margin) < 0);
  if (!losing) return ['ok', say('stripe_fees_covered')];
  return [
    'warning',
    say('stripe_fees_exceed', {
      cost: losing.stripe_fees,
      fees: losing.fees,
      currency: losing.currency,
      settings: FEE_SETTINGS,
    }),
  ];
}

function verdictOn(error: unknown): Verdict {
  if (error instanceof Stripe.errors.StripeAuthenticationError)
    return ['problem', say('stripe_key_wrong', { setting: 'STRIPE_SECRET_KEY' })];
  if (isLockedOut(error) || isTurnedDown(error))
    return ['problem', say('stripe_check_refused', { words: error.message })];
  if (error instanceof Stripe.errors.StripeError) return ['problem', say('stripe_silent')];
  throw error;
}

function findingsOf(verdicts: Partial<Record<Finding['check'], Verdict>>): Pick<StripeCheckup, 'ok' | 'findings'> {
  const findings = Object.entries(verdicts).map(([check, [status, { message, why }]]) => ({
    check: check as Finding['check'],
    status,
    detail: message,
    why,
  }));
  return { ok: findings.every(({ status }) => status !== 'problem'), findings };
}

/** `sheets` are the hub's own balances, which Stripe's have to cover. */
export async function checkStripe(hub: Hub, actor: Actor, sheets: BalanceSheet[]): Promise<StripeCheckup> {
  requireOperator(actor);
  const stripe = stripeOf(hub);
  let account: Stripe.Account, balance: Stripe.Balance;
  try {
    [account, balance] = await Promise.all([stripe.accounts.retrieveCurrent(), stripe.balance.retrieve()]);
  } catch (error) {
    return { mode: null, ...findingsOf({ key: verdictOn(error) }) };
  }
  const [webhook, connect] = await Promise.all([
    checkWebhook(hub).catch(verdictOn),
    checkConnect(hub).catch(verdictOn),
  ]);
  const settled = [...new Set([...settlementCurrencies(account, balance), ...(hub.settings.STRIPE_CURRENCIES ?? [])])];
  return {
    mode: balance.livemode ? 'live' : 'test',
    ...findingsOf({
      key: checkKey(account, balance.livemode),
      webhook,
      connect,
      payouts: await checkPayouts(hub, account),
      currencies: checkCurrencies(hub, settled, sheets),
      balance: checkBalance(balance, sheets),
      margin: checkMargin(sheets),
    }),
  };
}
