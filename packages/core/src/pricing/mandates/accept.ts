import type { MandateInput, MandateRecord } from '@a2a-hub/contracts/mandates';
import { walletIdOf } from '../../ledger/index.ts';
import { type Actor, requireHirer } from '../../platform/actor.ts';
import { type Reservation, findReservation } from '../../platform/reservations.ts';
import { DAY_MS, later } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { newId } from '../../platform/ids.ts';
import { sha256Hex, storableText } from '../../platform/json.ts';
import { refusalError, type SpendCap, type SpendRefusal } from '../caps.ts';
import { disclosedCheckoutJwt, verifyChain } from './chain.ts';
import { checkCheckoutMandate } from './checkout-mandate.ts';
import { readCheckout, type SignedQuote } from './checkout.ts';
import { trustedKeys } from './keys.ts';
import { type Allowance, checkPaymentMandate, exhausted, requireRoom, type Usage } from './payment-mandate.ts';
import { signMandateReceipt } from './receipts.ts';
import { MandateRefusal, uncovered, unverified } from './refusal.ts';

/** What a mandate authorises. The task's commit takes the caps and the reservations, which decides every race. */
export interface AcceptedMandate {
  agentId: string;
  type: string;
  budget: { micros: bigint; currency: string };
  caps: SpendCap[];
  reservations: (Reservation & { refusal: SpendRefusal })[];
  record: MandateRecord;
}

const replayed = (): MandateRefusal => uncovered('nonce', 'This quote has been paid. Ask for a new one for each task.');

/** AP2 answers a refusal with signed receipts too. */
async function signedRefusal(hub: Hub, mandate: MandateInput, refusal: MandateRefusal): Promise<SpendRefusal> {
  const { error } = refusal;
  const detail = storableText(refusal.message, 500);
  const claims = { error, error_description: detail };
  return {
    code: 'mandate_refused',
    detail,
    members: {
      error,
      constraint: storableText(refusal.constraint, 200),
      checkout_receipt: await signMandateReceipt(hub, mandate.checkout, claims),
      payment_receipt: await signMandateReceipt(hub, mandate.payment, { ...claims, payment_id: newId('pay') }),
    },
  };
}

function keysOf(mandateId: string, quote: SignedQuote): Record<'spent' | 'uses' | 'pause' | 'quote', string> {
  return {
    spent: `mandate:${mandateId}:${quote.cart.currency}`,
    uses: `mandate-uses:${mandateId}`,
    pause: `mandate-pause:${mandateId}`,
    quote: `quote:${quote.id}`,
  };
}

async function usageOf(hub: Hub, keys: ReturnType<typeof keysOf>): Promise<Usage> {
  const counters = await hub.db.counter.findMany({ where: { key: { in: [keys.spent, keys.uses] } } });
  const valueOf = (wanted: string): bigint => counters.find(({ key }) => key === wanted)?.value ?? 0n;
  const lastUse = (await findReservation(hub, keys.pause))?.value;
  return { spentMicros: valueOf(keys.spent), uses: valueOf(keys.uses), lastUsedAt: lastUse ? new Date(lastUse) : null };
}

/** What the task itself says of the terms. Whatever it says must be what was quoted. */
export type StatedTerms = Record<'agent_id' | 'type' | 'currency', string | undefined>;

function requireAsQuoted(stated: StatedTerms, { cart }: SignedQuote): void {
  const quoted = { agent_id: cart.merchant.id, type: cart.line_items[0].item.id, currency: cart.currency };
  for (const [term, value] of Object.entries(quoted)) {
    if ((stated[term as keyof StatedTerms] ?? value) === value) continue;
    throw uncovered(term, `The mandate is bound to a quote whose ${term} is "${value}". Give that, or leave it out.`);
  }
}

async function verify(
  hub: Hub,
  tenantId: string,
  mandate: MandateInput,
  stated: StatedTerms,
): Promise<AcceptedMandate> {
  const checkoutJwt = mandate.checkout_jwt ?? disclosedCheckoutJwt(mandate.checkout);
  if (!checkoutJwt)
    throw unverified('checkout_jwt', 'Disclose checkout_jwt in the checkout mandate, or send it beside.');
  const quote = await readCheckout(hub, tenantId, checkoutJwt);
  const { merchant, line_items: items, currency } = quote.cart;
  const now = hub.clock.now();
  const trust = { keys: await trustedKeys(hub, tenantId), aud: hub.settings.HUB_PUBLIC_URL, nonce: quote.id, now };
  const checkout = await verifyChain(mandate.checkout, trust, 'checkout');
  const payment = await verifyChain(mandate.payment, trust, 'payment');
  checkCheckoutMandate(checkout, quote);
  const openCheckoutHash = checkout.open && checkout.rootHash;
  const allowance = checkPaymentMandate(payment, {
    ...quote,
    walletId: walletIdOf(tenantId, currency),
    openCheckoutHash,
    now,
  });

  requireAsQuoted(stated, quote);

  const mandateId = `mdt_${sha256Hex(`${tenantId} ${payment.rootText}`).slice(0, 32)}`;
  const keys = keysOf(mandateId, quote);
  if (await findReservation(hub, keys.quote)) throw replayed();
  requireRoom(allowance, await usageOf(hub, keys), quote.holdMicros, now);

  const over = (limit: keyof Allowance): Promise<SpendRefusal> =>
    signedRefusal(hub, mandate, exhausted(limit, allowance));
  const capOn = (limit: keyof Allowance): Promise<SpendCap['refusal']> => over(limit).then((signed) => () => signed);
  const reservations: AcceptedMandate['reservations'] = [
    {
      key: keys.quote,
      expires_at: later(quote.expiresAt, DAY_MS),
      refusal: await signedRefusal(hub, mandate, replayed()),
    },
  ];
  if (allowance.spacingMs > 0) {
    const pause = { key: keys.pause, value: now.toISOString(), expires_at: later(now, allowance.spacingMs) };
    reservations.push({ ...pause, refusal: await over('spacingMs') });
  }
  return {
    agentId: merchant.id,
    type: items[0].item.id,
    budget: { micros: quote.holdMicros, currency },
    caps: [
      { key: keys.spent, capMicros: allowance.budgetMicros, refusal: await capOn('budgetMicros') },
      { key: keys.uses, capMicros: allowance.uses, uses: true, refusal: await capOn('uses') },
    ],
    reservations,
    record: {
      mandate_id: mandateId,
      mode: payment.open ? 'delegated' : 'direct',
      payment: mandate.payment,
      checkout: mandate.checkout,
      checkout_jwt: checkoutJwt,
      checkout_receipt: await signMandateReceipt(hub, mandate.checkout, { order_id: quote.id }),
    },
  };
}

/** Verifies a task's mandates against its quote and the tenant's keys. It writes nothing. */
export async function acceptMandate(
  hub: Hub,
  actor: Actor,
  mandate: MandateInput,
  stated: StatedTerms,
): Promise<AcceptedMandate> {
  const tenantId = requireHirer(actor, 'tasks:send');
  try {
    return await verify(hub, tenantId, mandate, stated);
  } catch (error) {
    throw error instanceof MandateRefusal ? refusalError(await signedRefusal(hub, mandate, error)) : error;
  }
}
