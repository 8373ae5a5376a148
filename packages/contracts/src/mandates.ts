import { z } from 'zod';
import { Timestamp } from './common.ts';

const MAX_TOKEN_CHARACTERS = 64 * 1024;

const Token = z.string().trim().min(1).max(MAX_TOKEN_CHARACTERS);

export const MandateInput = z
  .object({
    payment: Token.describe('The closed AP2 Payment Mandate: an SD-JWT, or a chain of two joined by `~~`.'),
    checkout: Token.describe('The closed AP2 Checkout Mandate, in the same form.'),
    checkout_jwt: Token.optional().describe("The quote's Checkout JWT, if the Checkout Mandate does not disclose it."),
  })
  .describe('AP2 v0.2 mandates for the checkout that `POST /tasks/quote` returned.');
export type MandateInput = z.output<typeof MandateInput>;

export const Checkout = z
  .object({
    checkout_jwt: z.string().describe('The quote as a UCP Checkout, signed by the hub.'),
    checkout_hash: z.string().describe("The closed mandates' `checkout_hash` and `transaction_id`."),
    aud: z.string().describe('The `aud` of a delegated mandate.'),
    nonce: z.string().describe('The `nonce` of a delegated mandate.'),
    payee: z.object({ id: z.string(), name: z.string() }),
    payment_amount: z.object({ amount: z.int().describe('ISO 4217 minor units, rounded up.'), currency: z.string() }),
    payment_instrument: z.object({ id: z.string().describe('The wallet that pays.'), type: z.string() }),
    expires_at: Timestamp,
  })
  .meta({ id: 'Checkout', description: 'Everything that a closed AP2 mandate must repeat.' });
export type Checkout = z.infer<typeof Checkout>;

export const MandateRecord = z
  .object({
    mandate_id: z.string().describe('The same for every task that one open mandate paid for.'),
    mode: z.enum(['direct', 'delegated']),
    payment: z.string(),
    checkout: z.string(),
    checkout_jwt: z.string(),
    checkout_receipt: z.string().describe('The AP2 Checkout Receipt, a JWT.'),
  })
  .meta({ id: 'MandateRecord', description: 'The exact tokens that authorised a task.' });
export type MandateRecord = z.infer<typeof MandateRecord>;

export const MANDATE_ERRORS = ['invalid_credential', 'invalid_mandate', 'unresolved_constraint'] as const;
export type MandateError = (typeof MANDATE_ERRORS)[number];

export const MandateKeyInput = z.object({
  name: z.string().trim().min(1).max(100),
  jwk: z.object({
    kty: z.literal('EC', 'Use an EC key.'),
    crv: z.literal('P-256', 'Use a key on the curve P-256.'),
    x: z.string().max(64),
    y: z.string().max(64),
    kid: z.string().min(1).max(200).optional().describe("Defaults to the key's RFC 7638 thumbprint."),
    d: z.null('This is a private key. Keep it to yourself, and send the key without "d".').optional(),
  }),
});
export type MandateKeyInput = z.output<typeof MandateKeyInput>;

export const MandateKey = z
  .object({
    mandate_key_id: z.string(),
    name: z.string(),
    jwk: z.object({ kty: z.literal('EC'), crv: z.literal('P-256'), x: z.string(), y: z.string(), kid: z.string() }),
    created_at: Timestamp,
  })
  .meta({ id: 'MandateKey', description: 'A public key that may sign AP2 mandates for the tenant.' });
export type MandateKey = z.infer<typeof MandateKey>;
