import { randomUUID } from 'node:crypto';
import Stripe from 'stripe';
import { type RecordedRequest, startListener } from './agents.ts';

const SECRET_KEY = 'sk_test_fake';
const WEBHOOK_SECRET = 'whsec_fake';
const SMALLEST_CHARGE = 50;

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
    const wanted = form.get('expand[0]')?.endsWith('payment_intent') && object.payment_intent;
    return wanted ? { ...object, payment_intent: find(object.payment_intent) } : object;
  }
  function list(kind: string, form: URLSearchParams) {
    const filters = ['payment_intent', 'transfer_group'].filter((name) => form.has(name));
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

  const creators: Record<string, (form: URLSearchParams) => unknown> = {
    'checkout/sessions'(form) {
      const amount = Number(form.get('line_items[0][price_data][unit_amount]'));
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
    accounts: (form) => add('acct', 'account', { capabilities: { transfers: 'inactive' }, metadata: metadataIn(form) }),
    account_links: (form) => ({
      object: 'account_link',
      url: `${listener.url}/onboard/${find(form.get('account')).id}`,
      expires_at: nowSeconds() + 300,
    }),
    transfers(form) {
      const destination = find(form.get('destination'));
      if (destination.capabilities.transfers !== 'active') {
        throw new Refusal('The account lacks the transfers capability.', 'insufficient_capabilities_for_transfer');
      }
      if (stripe.outOfFunds) throw new Refusal('You have insufficient available funds.', 'balance_insufficient');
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
  };

  function perform({ httpMethod, path, text, headers }: RecordedRequest): Answer {
    const url = new URL(path, listener.url);
    const resource = url.pathname.replace('/v1/', '');
    try {
      if (headers.authorization !== `Bearer ${SECRET_KEY}`) throw new Refusal('Invalid API Key.', undefined, 401);
      if (httpMethod === 'POST')
        return { status: 200, body: structuredClone(creators[resource]!(new URLSearchParams(text))) };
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
      return emit('charge.dispute.created', add('du', 'dispute', { amount, currency, payment_intent, status })).id;
    },
    updateDispute: (id: string, status: string) => emit('charge.dispute.updated', Object.assign(find(id), { status })),
    onboard(onboardingUrl: string) {
      find(onboardingUrl.split('/').at(-1)).capabilities.transfers = 'active';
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
