import { HTTPFacilitatorClient } from '@x402/core/http';
import { SettleError, VerifyError } from '@x402/core/types';
import { SECOND_MS } from '../../platform/clock.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import type { Submission } from './payload.ts';

const TIMEOUT_MS = 30 * SECOND_MS;
/** The request never left the hub. */
const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
/** It was turned away at the door, as by a rate limit. The client gives the status only in its message. */
const TURNED_AWAY = /^Facilitator settle failed \(4(?!08)\d\d\)/;
/** These refusals leave open whether the transfer will still be made. */
const UNDECIDED = /pending|unexpected|time(d_?)?out/i;

const clientOf = perHub(({ settings }) => {
  const { HUB_X402_FACILITATOR_URL: url, HUB_X402_FACILITATOR_KEY: key } = settings;
  // Given no URL, the client would turn to a public facilitator.
  if (!url) throw new Error('x402 is off');
  const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  const createAuthHeaders = () => Promise.resolve({ verify: headers, settle: headers, supported: headers });
  return new HTTPFacilitatorClient({ url, timeoutMs: TIMEOUT_MS, createAuthHeaders });
});

type Refused = { kind: 'refused'; reason: string };

/** The facilitator's words are stored and shown, so only a short and plain form of them is kept. */
function plain(words: unknown): string {
  return typeof words === 'string' ? words.replace(/[^\w .:-]/g, '').slice(0, 200) : '';
}

function refused(reason: unknown): Refused {
  return { kind: 'refused', reason: plain(reason) || 'no reason given' };
}

function logFailure(hub: Hub, step: string, error: unknown): void {
  hub.log.warn({ step, reason: (error as Error).message }, 'the x402 facilitator gave no answer');
}

/** Asks whether the payment could be settled now. It moves nothing. */
export async function verify(hub: Hub, payment: Submission): Promise<{ kind: 'valid' | 'unanswered' } | Refused> {
  try {
    const { isValid, invalidReason } = await clientOf(hub).verify(payment, payment.accepted);
    return isValid ? { kind: 'valid' } : refused(invalidReason);
  } catch (error) {
    if (error instanceof VerifyError && error.statusCode < 500) return refused(error.invalidReason);
    logFailure(hub, 'verify', error);
    return { kind: 'unanswered' };
  }
}

export type Settling =
  | { kind: 'settled'; transaction: string | null }
  | { kind: 'unsent' | 'unanswered' }
  | { kind: 'undecided'; reason: string }
  | Refused;

function unsettled(reason = '', status = 200): Settling {
  return { ...refused(reason), kind: status >= 500 || UNDECIDED.test(reason) ? 'undecided' : 'refused' };
}

/** Asks for the transfer to be made. After `unanswered` or `undecided` it may have been, or may yet be. */
export async function settle(hub: Hub, payment: Submission): Promise<Settling> {
  try {
    const { success, errorReason, transaction, amount } = await clientOf(hub).settle(payment, payment.accepted);
    if (!success) return unsettled(errorReason);
    if (amount !== undefined && amount !== payment.accepted.amount) throw new Error('it settled another amount');
    return { kind: 'settled', transaction: plain(transaction) || null };
  } catch (error) {
    if (error instanceof SettleError) return unsettled(error.errorReason, error.statusCode);
    logFailure(hub, 'settle', error);
    const { message, cause } = error as Error & { cause?: { code?: string } };
    return { kind: TURNED_AWAY.test(message) || NOT_CONNECTED.test(cause?.code ?? '') ? 'unsent' : 'unanswered' };
  }
}
