import type { Scope } from '@a2a-hub/contracts/scopes';
import { type Actor, OPERATOR_ID, readableTenant } from '../platform/actor.ts';

/** Whose webhooks and deliveries the actor reaches: its tenant's, or the operator's own. */
export function webhookOwner(actor: Actor, ...scopes: [Scope, ...Scope[]]): string {
  return readableTenant(actor, ...scopes) ?? OPERATOR_ID;
}
