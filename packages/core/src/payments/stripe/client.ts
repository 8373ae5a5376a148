import { say } from '@a2a-hub/contracts/reasons';
import Stripe from 'stripe';
import { SECOND_MS } from '../../platform/clock.ts';
import { HubError } from '../../platform/errors.ts';
import { type Hub, perHub } from '../../platform/hub.ts';

export function hasStripe(hub: Hub): boolean {
  return hub.settings.STRIPE_SECRET_KEY !== undefined;
}

export function requireStripe(hub: Hub): void {
  if (hasStripe(hub)) return;
  throw new HubError('not_configured', say('stripe_not_used'));
}

export const stripeOf = perHub((hub) => {
  requireStripe(hub);
  const { settings } = hub;
  const url = new URL(settings.STRIPE_API_URL ?? 'https://api.stripe.com');
  const protocol = url.protocol === 'http:' ? 'http' : 'https';
  return new Stripe(settings.STRIPE_SECRET_KEY!, {
    protocol,
    host: url.hostname,
    port: url.port || (protocol === 'http' ? 80 : 443),
    timeout: 20 * SECOND_MS,
    telemetry: false,
  });
});

/** True when Stripe has looked at the request and turned it down, so that nothing happened. */
export function isTurnedDown(error: unknown): error is Stripe.errors.StripeError {
  return error instanceof Stripe.errors.StripeInvalidRequestError;
}

/** True for a key that is wrong or may not do this, which no retry mends. */
export function isLockedOut(error: unknown): error is Stripe.errors.StripeError {
  return (
    error instanceof Stripe.errors.StripeAuthenticationError || error instanceof Stripe.errors.StripePermissionError
  );
}

/** For what the hub can do without: null where a restricted key may not read it, or Stripe does not have it. */
export async function ifReadable<Answer>(answer: Promise<Answer>): Promise<Answer | null> {
  try {
    return await answer;
  } catch (error) {
    if (isTurnedDown(error) || error instanceof Stripe.errors.StripePermissionError) return null;
    throw error;
  }
}

/** Calls Stripe for someone who is waiting, and turns its failures into the hub's own. */
export async function askStripe<Answer>(hub: Hub, ask: (stripe: Stripe) => Promise<Answer>): Promise<Answer> {
  try {
    return await ask(stripeOf(hub));
  } catch (error) {
    if (isTurnedDown(error)) throw new HubError('validation_failed', say('stripe_refused', { words: error.message }));
    if (!(error instanceof Stripe.errors.StripeError)) throw error;
    // Stripe answers 403 for a seller's account that it no longer has, though nothing is wrong with the key.
    if (error.code === 'account_invalid') throw new HubError('invalid_state', say('payout_account_gone'));
    const facts = { type: error.type, status: error.statusCode, request: error.requestId };
    if (isLockedOut(error)) {
      hub.log.error(facts, "Stripe refuses the hub's key: run `a2a-hub doctor --operator`");
      throw new HubError('not_configured', say('stripe_locked_out'));
    }
    hub.log.warn(facts, 'a call to Stripe failed');
    throw new HubError('provider_unavailable', say('stripe_silent'), {
      retry_after_seconds: 10,
    });
  }
}

/** Marks an object at Stripe as the hub's, so that it can be booked even if the hub has lost its own row. */
export function labelFor(tenantId: string, id: string): Record<string, string> {
  return { a2a_hub_tenant: tenantId, a2a_hub_id: id };
}

export interface Label {
  tenantId: string;
  id: string;
}

export function labelOf({ metadata }: { metadata: Stripe.Metadata | null }): Label | null {
  const { a2a_hub_tenant: tenantId, a2a_hub_id: id } = metadata ?? {};
  return tenantId && id ? { tenantId, id } : null;
}

/** Null for what the Stripe account does for other products, or for other hubs. */
export async function ownLabel(hub: Hub, object: { metadata: Stripe.Metadata | null }): Promise<Label | null> {
  const label = labelOf(object);
  return label && (await hub.db.tenant.count({ where: { id: label.tenantId } })) > 0 ? label : null;
}

export function idOf(object: string | { id: string } | null): string | null {
  return typeof object === 'string' ? object : (object?.id ?? null);
}
