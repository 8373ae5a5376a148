import { randomUUID } from 'node:crypto';
import Stripe from 'stripe';
import { type RecordedRequest, startListener } from './agents.ts';

const SECRET_KEY = 'sk_test_fake';
const WEBHOOK_SECRET = 'whsec_fake';
const SMALLEST_CHARGE = 50;
const DISPUTE_FEE = 1500;
/** The countries that these tests use and that Stripe pays under its full agreement. */
const FULL_AGREEMENT = ['US', 'DE'];

type StripeObject = { id: string; object: string } & Record<string, any>;
type Answer = { status: number; body: unknown };

/** `lose` does the work and drops the connection, as a crash would; `fail` answers 500 and does nothing. */
export type Fault = 'lose' | 'fail' | undefined | void;

class Refusal extends Error {
  readonly answer: Answer;

  constructor(message: string, code?: string, status = 400, type = 'invalid_request_error') {
    super(message);
    this.answer = { status, body: { error: { type, code, message } } };
  }
}

const nowSeconds = () => Math.floor(Date.now() / 1000);

function metadataIn(form: URLSearchParams) {
  const pairs = [...form].filter(([name]) => name.startsWith('metadata['));
  return Object.fromEntries(pairs.map(([name, value]) => [name.slice('metadata['.length, -1), value]));
}

/**
 * The part of Stripe's API that the hub uses, with state, idempotency keys, paging and signed events.
 * Start the hub with `env`. Events wait in `events` until `deliver` sends them.
 */
export async function startStripe() {
  const objects = new Map<string, StripeObject>();
  const replays = new Map<string, { request: string; answer: Answer }>();
  const events: StripeObject[] = [];

  function add(prefix: string, object: string, fields: Record<string, unknown>): StripeObject {
    const id = `${prefix}_${randomUUID().replaceAll('-', '')}`;
    objects.set(id, { id, object, created: nowSeconds(), metadata: {}, ...fields });
    return objects.get(id)!;
  }
  function find(id: string | null | undefined) {
    const found = objects.get(id ?? '');
    if (!found && id?.startsWith('acct_'))
      throw new Refusal(`The key has no access to '${id}'.`, 'account_invalid', 403);
    if (!found) throw new Refusal(`No such object: '${id}'`, 'resource_missing', 404);
    return found;
  }
  const all = (kind: string) => [...objects.values()].filter(({ object }) => object === kind);
  function emit(type: string, object: StripeObject) {
    events.push({ id: `evt_${randomUUID()}`, object: 'event', type, data: { object: structuredClone(object) } });
    return object;
  }
  const sessionOf = (url: string) => find(url.split('/').at(-1));

  function expanded(object: StripeObject, form: URLSearchParams) {
    if (object.object === 'payment_intent' && form.get('expand[0]') === 'latest_charge.balance_transaction') {
      const move = all('balance_transaction').find(({ source }) => source === object.id);
      return { ...object, latest_charge: { object: 'charge', balance_transaction: move ?? null } };
    }
    const wanted = form.get('expand[0]')?.endsWith('payment_intent') && object.payment_intent;
    return wanted ? { ...object, payment_intent: find(object.payment_intent) } : object;
  }
  function list(kind: string, form: URLSearchParams) {
    const filters = ['payment_intent', 'transfer_group', 'type'].filter((name) => form.has(name));
    const matching = all(kind)
      .filter((object) => filters.every((name) => object[name] === form.get(name)))
      .reverse();
    const rest = matching.slice(matching.findIndex(({ id }) => id === form.get('starting_after')) + 1);
    const limit = Math.min(Number(form.get('limit') ?? 10), stripe.pageSize);
    return {
      object: 'list',
      data: rest.slice(0, limit).map((each) => expanded(each, form)),
      has_more: rest.length > limit,
    };
  }

  function move(type: string, { id, currency }: Record<string, any>, amount: number, fee = 0) {
    return add('txn', 'balance_transaction', { type, source: id, currency, amount, fee, net: amount - fee });
  }
  const chargeFee = (payment: StripeObject) =>
    move('charge', payment, payment.amount, Math.round(payment.amount * 0.029) + 30);
  /** Brings a dispute's balance transactions in line with its status. */
  function settleDispute(dispute: StripeObject) {
    const moves: StripeObject[] = dispute.balance_transactions;
    const taken = -moves.reduce((sum, { amount }) => sum + amount, 0);
    const due = /^(warning_|won|prevented)/.test(dispute.status) ? 0 : dispute.amount;
    if (due !== taken) moves.push(move('adjustment', dispute, taken - due, moves.length === 0 ? DISPUTE_FEE : 0));
    return dispute;
  }
  const addAccount = (fields: object) => add('acct', 'account', { capabilities: { transfers: 'inactive' }, ...fields });
  const onboardingUrl = (id: string | null) => `${listener.url}/onboard/${find(id).id}`;

  function refund(paymentId: string | null, amount: number) {
    const payment = find(paymentId);
    const standing = all('refund').filter((each) => each.payment_intent === paymentId && each.status !== 'failed');
    if (amount + standing.reduce((sum, each) => sum + each.amount, 0) > payment.amount) {
      throw new Refusal('The refund is greater than the unrefunded amount.');
    }
    const fields = { amount, currency: payment.currency, payment_intent: paymentId };
    emit('charge.refunded', { ...fields, id: `ch_${paymentId}`, object: 'charge' });
    return add('re', 'refund', { ...fields, status: 'succeeded' });
  }

  const creators: Record<string, (form: URLSearchParams, text: string) => unknown> = {
    'checkout/sessions'(form) {
      if (stripe.isNewPlatform && form.get('managed_payments[enabled]') !== 'false') {
        throw new Refusal('The product tax code is missing. It is required for Managed Payments.');
      }
      const amount = [...form].reduce(
        (sum, [name, value]) => sum + (name.endsWith('[unit_amount]') ? Number(value) : 0),
        0,
      );
      if (amount < SMALLEST_CHARGE) throw new Refusal('The total must be at least 50 cents.', 'amount_too_small');
      const session = add('cs', 'checkout.session', {
        amount_total: amount,
        currency: form.get('line_items[0][price_data][currency]'),
        status: 'open',
        payment_status: 'unpaid',
        payment_intent: null,
        metadata: metadataIn(form),
      });
      return Object.assign(session, { url: `${listener.url}/pay/${session.id}` });
    },
    refunds: (form) => refund(form.get('payment_intent'), Number(form.get('amount'))),
    accounts(form) {
      if (stripe.isNewPlatform) {
        throw new Refusal(
          'Stripe no longer recommends Accounts v1 for new Connect integrations. Create connected accounts with POST /v2/core/accounts instead.',
        );
      }
      const country = form.get('country') ?? 'US';
      if ((form.get('tos_acceptance[service_agreement]') === 'recipient') === FULL_AGREEMENT.includes(country)) {
        throw new Refusal(`That service agreement is not supported for accounts in ${country}.`);
      }
      return addAccount({ country, metadata: metadataIn(form) });
    },
    account_links(form) {
      if (find(form.get('account')).isV2) throw new Refusal('Use /v2/core/account_links for this account.');
      return { object: 'account_link', url: onboardingUrl(form.get('account')), expires_at: nowSeconds() + 300 };
    },
    '/v2/core/accounts'(_form, text) {
      const { contact_email, identity, configuration, metadata } = JSON.parse(text);
      if (!stripe.isNewPlatform) throw new Refusal('Accounts v2 is not enabled.', 'accounts_v2_access_blocked');
      if (!contact_email || !identity?.country || !configuration.recipient)
        throw new Refusal('A field is missing.', 'invalid_fields');
      return addAccount({ country: identity.country.toUpperCase(), isV2: true, metadata });
    },
    '/v2/core/account_links': (_form, text) => ({
      url: onboardingUrl(JSON.parse(text).account),
      expires_at: new Date(Date.now() + 300_000).toISOString(),
    }),
    transfers(form) {
      const destination = find(form.get('destination'));
      if (destination.capabilities.transfers !== 'active') {
        throw new Refusal('The account lacks the transfers capability.', 'insufficient_capabilities_for_transfer');
      }
      const isCovered = Number(form.get('amount')) <= stripe.balance[form.get('source_type') ?? 'card']!;
      if (stripe.outOfFunds || !isCovered)
        throw new Refusal('You have insufficient available funds.', 'balance_insufficient');
      const transfer = add('tr', 'transfer', {
        amount: Number(form.get('amount')),
        amount_reversed: 0,
        currency: form.get('currency'),
        destination: destination.id,
        transfer_group: form.get('transfer_group'),
        metadata: metadataIn(form),
      });
      return emit('transfer.created', transfer);
    },
  };
  const LISTS: Record<string, string> = {
    'checkout/sessions': 'checkout.session',
    refunds: 'refund',
    disputes: 'dispute',
    transfers: 'transfer',
    accounts: 'account',
    balance_transactions: 'balance_transaction',
  };
  const singles: Record<string, () => object> = {
    account: () => ({
      country: 'US',
      default_currency: stripe.currencies[0],
      charges_enabled: true,
      settings: { payouts: { schedule: { interval: stripe.payoutInterval } } },
    }),
    balance() {
      const amount = Object.values(stripe.balance).reduce((sum, part) => sum + part, 0);
      const available = stripe.currencies.map((currency) => ({ currency, amount, source_types: stripe.balance }));
      return { livemode: stripe.isLive, available, pending: [] };
    },
    webhook_endpoints: () => ({ object: 'list', data: stripe.endpoints, has_more: false }),
  };

  function perform({ httpMethod, path, text, headers }: RecordedRequest): Answer {
    const url = new URL(path, listener.url);
    const resource = url.pathname.replace('/v1/', '');
    try {
      if (headers.authorization !== `Bearer ${SECRET_KEY}`) throw new Refusal('Invalid API Key.', undefined, 401);
      if (stripe.forbidden?.test(resource)) throw new Refusal('The key lacks a permission.', undefined, 403);
      if (httpMethod === 'POST')
        return { status: 200, body: structuredClone(creators[resource]!(new URLSearchParams(text), text)) };
      if (singles[resource]) return { status: 200, body: singles[resource]() };
      const kind = LISTS[resource];
      const body = kind ? list(kind, url.searchParams) : expanded(find(resource.split('/').at(-1)), url.searchParams);
      return { status: 200, body };
    } catch (error) {
      if (error instanceof Refusal) return error.answer;
      throw error;
    }
  }

  function performOnce(request: RecordedRequest): Answer {
    const key = request.headers['idempotency-key'] as string | undefined;
    if (!key || request.httpMethod !== 'POST') return perform(request);
    const first = replays.get(key) ?? { request: request.text, answer: perform(request) };
    replays.set(key, first);
    if (first.request === request.text) return first.answer;
    return new Refusal('This key was used with other parameters.', undefined, 400, 'idempotency_error').answer;
  }

  const listener = await startListener(async (request, response) => {
    const fault = await stripe.intercept?.(request);
    const { status, body } =
      fault === 'fail' ? new Refusal('Down.', undefined, 500, 'api_error').answer : performOnce(request);
    if (fault === 'lose') return response.destroy();
    response.writeHead(status, { 'content-type': 'application/json', 'stripe-should-retry': 'false' });
    return response.end(JSON.stringify(body));
  });

  const stripe = {
    env: { STRIPE_SECRET_KEY: SECRET_KEY, STRIPE_WEBHOOK_SECRET: WEBHOOK_SECRET, STRIPE_API_URL: listener.url },
    close: () => listener.close(),
    events,
    pageSize: 100,
    outOfFunds: false,
    requests: listener.requests,
    /** Has Managed Payments on, and only version 2 of the Accounts API to open accounts with. */
    isNewPlatform: false,
    isLive: false,
    /** What a restricted key may not reach. */
    forbidden: undefined as RegExp | undefined,
    /** The settlement currencies. Each has the same balance, by where it came from, which no transfer lowers. */
    currencies: ['usd'],
    balance: { card: 10 ** 12 } as Record<string, number>,
    payoutInterval: 'daily',
    endpoints: [] as object[],
    accounts: () => all('account'),
    deleteAccount: (id: string) => objects.delete(id),
    chargeAccountFee: (amount: number) => move('stripe_fee', { currency: 'usd' }, -amount),
    intercept: undefined as ((request: RecordedRequest) => Fault | Promise<Fault>) | undefined,
    /** As Stripe may after 24 hours. */
    forgetIdempotencyKeys: () => replays.clear(),
    /** Every transfer that was made, or those for one payout. */
    transfers: (payoutId?: string) =>
      all('transfer').filter((each) => each.transfer_group === (payoutId ?? each.transfer_group)),
    session: sessionOf,

    /** Completes the checkout at this URL. With `delayed`, as with a bank debit, `clear` later says how it went. */
    pay(checkoutUrl: string, { delayed = false } = {}) {
      const session = sessionOf(checkoutUrl);
      const { amount_total: amount, currency } = session;
      const payment = add('pi', 'payment_intent', { amount, currency, status: delayed ? 'processing' : 'succeeded' });
      if (!delayed) chargeFee(payment);
      const state = { status: 'complete', payment_status: delayed ? 'unpaid' : 'paid', url: null };
      emit('checkout.session.completed', Object.assign(session, state, { payment_intent: payment.id }));
    },
    clear(checkoutUrl: string, outcome: 'succeeded' | 'failed') {
      const session = sessionOf(checkoutUrl);
      find(session.payment_intent).status = outcome === 'succeeded' ? outcome : 'requires_payment_method';
      if (outcome === 'succeeded') session.payment_status = 'paid';
      emit(`checkout.session.async_payment_${outcome}`, session);
    },
    expire: (checkoutUrl: string) =>
      emit('checkout.session.expired', Object.assign(sessionOf(checkoutUrl), { status: 'expired', url: null })),
    /** A refund made in Stripe's dashboard. Amounts are in Stripe's units. */
    refund: (checkoutUrl: string, amount: number) => refund(sessionOf(checkoutUrl).payment_intent, amount).id,
    failRefund: (id: string) => emit('refund.failed', Object.assign(find(id), { status: 'failed' })),
    dispute(checkoutUrl: string, status = 'needs_response') {
      const { amount_total: amount, currency, payment_intent } = sessionOf(checkoutUrl);
      const dispute = add('du', 'dispute', { amount, currency, payment_intent, status, balance_transactions: [] });
      return emit('charge.dispute.created', settleDispute(dispute)).id;
    },
    updateDispute: (id: string, status: string) =>
      emit('charge.dispute.updated', settleDispute(Object.assign(find(id), { status }))),
    onboard(url: string) {
      find(url.split('/').at(-1)).capabilities.transfers = 'active';
    },
    reverseTransfer(id: string, amount: number) {
      find(id).amount_reversed += amount;
      emit('transfer.reversed', find(id));
    },

    /** Posts one event to a hub, signed as Stripe signs it, and answers with the status. */
    async send(hubUrl: string, event: unknown, signing: { secret?: string; timestamp?: number } = {}) {
      const payload = JSON.stringify(event, null, 2);
      const signature = Stripe.webhooks.generateTestHeaderString({ payload, secret: WEBHOOK_SECRET, ...signing });
      const headers = { 'content-type': 'application/json; charset=utf-8', 'stripe-signature': signature };
      const response = await fetch(`${hubUrl}/a2a/v1/stripe/events`, { method: 'POST', headers, body: payload });
      await response.arrayBuffer();
      return response.status;
    },
    /** Sends the waiting events in order. One that the hub does not take stays waiting, and the call throws. */
    async deliver(hubUrl: string) {
      for (const event of events.slice()) {
        const status = await stripe.send(hubUrl, event);
        if (status !== 200) throw new Error(`the hub answered ${status} to ${event.type}`);
        if (events.includes(event)) events.splice(events.indexOf(event), 1);
      }
    },
  };
  return stripe;
}

export type FakeStripe = Awaited<ReturnType<typeof startStripe>>;
