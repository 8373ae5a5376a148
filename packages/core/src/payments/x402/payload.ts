import { decodePaymentSignatureHeader } from '@x402/core/http';
import { PaymentPayloadV2Schema } from '@x402/core/schemas';
import type { PaymentPayload } from '@x402/core/types';
import { z } from 'zod';
import { HubError } from '../../platform/errors.ts';
import { EvmAddress } from '../../platform/x402-settings.ts';

const Uint256 = z.string().regex(/^\d{1,78}$/);

/** EIP-3009's `transferWithAuthorization`, which is how x402's `exact` scheme pays on EVM networks. */
const SignedTransfer = z.object({
  signature: z.string().regex(/^\w{1,16384}$/),
  authorization: z.object({
    from: EvmAddress,
    to: EvmAddress,
    value: Uint256,
    validAfter: Uint256,
    validBefore: Uint256,
    nonce: z.string().regex(/^0x[\da-f]{64}$/i),
  }),
});

const Payment = PaymentPayloadV2Schema.pick({ x402Version: true, accepted: true }).extend({ payload: SignedTransfer });
export type Payment = z.output<typeof Payment>;

/** A payment as the facilitator is sent it: the payer's signature, under the hub's own requirements. */
export type Submission = PaymentPayload & Pick<Payment, 'payload'>;

function decoded(header: string): unknown {
  try {
    return decodePaymentSignatureHeader(header.trim());
  } catch {
    throw new HubError('bad_request', 'PAYMENT-SIGNATURE is not JSON in base64. Let an x402 client write it.');
  }
}

/** Reads a header, or the object that MCP carries in its place. */
export function readPayment(given: unknown): Payment {
  const { data, error } = Payment.safeParse(typeof given === 'string' ? decoded(given) : given);
  if (data) return data;
  const field = error.issues[0]?.path.join('.') || 'content';
  const wanted = 'Send an x402 version 2 payment of the scheme "exact", with an EIP-3009 authorization.';
  throw new HubError('bad_request', `The payment's ${field} is missing or malformed. ${wanted}`);
}

export function sameAddress(first: string, second: string): boolean {
  return first.toLowerCase() === second.toLowerCase();
}
