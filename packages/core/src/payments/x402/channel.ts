import { WalletShort } from '../../ledger/index.ts';
import { type Actor, hasScope } from '../../platform/actor.ts';
import type { Hub } from '../../platform/hub.ts';

/** How one call carries x402: in HTTP headers, gRPC metadata or MCP's `_meta`. */
export interface PaymentChannel {
  /** The address that was called. */
  url: string;
  /** The payment that came with the call, if any: a header's text, or an object. */
  payment: unknown;
  /** Adds to the answer. `header` is `value` as a header spells it. */
  tell(name: 'payment-required' | 'payment-response', header: string, value: object): void;
}

/**
 * Runs a command that may find the caller's wallet short. With x402 on, that refusal then says what to pay, and a
 * payment that came with the call tops the wallet up, after which the command runs again.
 */
export function payable<Result>(
  hub: Hub,
  actor: Actor,
  openChannel: (() => PaymentChannel) | undefined,
  command: () => Promise<Result>,
): Promise<Result> {
  const { tenantId } = actor;
  const mayPay = hub.settings.HUB_X402_NETWORK && tenantId && actor.kind !== 'attempt' && hasScope(actor, 'tasks:send');
  if (!mayPay || !openChannel) return command();
  const channel = openChannel();
  if (channel.payment)
    return import('./paying.ts').then((x402) => x402.runWithPayment(hub, tenantId, channel, command));
  return command().catch(async (error: unknown) => {
    if (!(error instanceof WalletShort)) throw error;
    return (await import('./paying.ts')).refuseWithBill(hub, tenantId, channel, error);
  });
}
