import { amountMicros, formatAmount } from '@a2a-hub/contracts/decimal';
import type { Checkout } from '@a2a-hub/contracts/mandates';
import { errors, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { z } from 'zod';
import { toMinorUnitsRoundedUp, walletIdOf } from '../../ledger/index.ts';
import { type Actor, requireHirer } from '../../platform/actor.ts';
import { later, MINUTE_MS } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { newId } from '../../platform/ids.ts';
import { SIGNING_ALGORITHM, verifyingKey } from '../../platform/signing-keys.ts';
import { signStatement } from '../signing.ts';
import { digestOf } from './chain.ts';
import { uncovered, unverified } from './refusal.ts';
import { Cart, type Purchase } from './shapes.ts';

const QUOTE_LIFE_MS = 15 * MINUTE_MS;
const CHECKOUT_TYPE = 'checkout+jwt';

export interface QuotedTask {
  agentId: string;
  agentName: string;
  type: string;
  holdMicros: bigint;
  currency: string;
}

/** Signs a quote as a UCP Checkout. Nothing is stored: its id is the nonce, which the paying commit reserves. */
export async function signCheckout(hub: Hub, actor: Actor, quote: QuotedTask): Promise<Checkout> {
  const tenantId = requireHirer(actor, 'tasks:send', 'read');
  const { type, currency } = quote;
  const amount = toMinorUnitsRoundedUp(quote.holdMicros, currency);
  const totals = ['subtotal', 'total'].map((total) => ({ type: total, amount }));
  const payee = { id: quote.agentId, name: quote.agentName };
  const id = newId('quo');
  const exp = Math.floor(later(hub.clock.now(), QUOTE_LIFE_MS).getTime() / 1000);
  const jwt = await signStatement(hub, CHECKOUT_TYPE, {
    id,
    merchant: payee,
    line_items: [{ id: 'task', item: { id: type, title: type, price: amount }, quantity: 1, totals }],
    status: 'ready_for_complete',
    currency,
    totals,
    links: [],
    sub: tenantId,
    exp,
    exact_amount: formatAmount(quote.holdMicros),
  });
  return {
    checkout_jwt: jwt,
    checkout_hash: digestOf(jwt),
    aud: hub.settings.HUB_PUBLIC_URL,
    nonce: id,
    payee,
    payment_amount: { amount, currency },
    payment_instrument: { id: walletIdOf(tenantId, currency), type: 'a2a_hub.wallet' },
    expires_at: new Date(exp * 1000).toISOString(),
  };
}

export interface SignedQuote extends Purchase {
  id: string;
  holdMicros: bigint;
  expiresAt: Date;
}

const OwnCheckout = Cart.extend({ id: z.string(), exp: z.number(), exact_amount: z.string() });

/** Reads a checkout that this hub signed for this tenant, while it is fresh. */
export async function readCheckout(hub: Hub, tenantId: string, jwt: string): Promise<SignedQuote> {
  const foreign = unverified('checkout_jwt', 'The checkout is not one that this hub quoted to this tenant.');
  const keyOf: JWTVerifyGetKey = async ({ kid }) =>
    (await verifyingKey(hub, 'receipt', kid)) ?? Promise.reject(foreign);
  const expected = { algorithms: [SIGNING_ALGORITHM], typ: CHECKOUT_TYPE, subject: tenantId };
  try {
    const { payload } = await jwtVerify(jwt, keyOf, { ...expected, currentDate: hub.clock.now() });
    const { id, exp, exact_amount: exact, ...cart } = OwnCheckout.parse(payload);
    return { id, cart, checkoutHash: digestOf(jwt), holdMicros: amountMicros(exact), expiresAt: new Date(exp * 1000) };
  } catch (error) {
    if (error instanceof errors.JWTExpired)
      throw uncovered('checkout_jwt', 'The quote has expired. Ask for a new one.');
    throw error instanceof errors.JOSEError ? foreign : error;
  }
}
