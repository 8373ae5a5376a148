import { z } from 'zod';

const X402Asset = z.object({
  currency: z.string().describe('One whole token counts as one unit of this currency.'),
  address: z.string(),
  decimals: z.int(),
  name: z.string().describe("With `version`, the token's EIP-712 domain."),
  version: z.string(),
});
export type X402Asset = z.infer<typeof X402Asset>;

export const X402Terms = z
  .object({ version: z.literal(2), network: z.string(), pay_to: z.string(), assets: z.array(X402Asset) })
  .meta({ id: 'X402Terms', description: 'The tokens that can pay a 402 `insufficient_funds`.' });
export type X402Terms = z.infer<typeof X402Terms>;

export const X402Payment = z
  .object({
    network: z.string(),
    asset: z.string(),
    payer: z.string(),
    nonce: z.string().describe("With `payer`, it finds the token's `AuthorizationUsed` event."),
    transaction: z.string().nullable(),
    proof: z
      .enum(['facilitator', 'chain', 'unproven', 'operator'])
      .nullable()
      .describe('Whose word it was credited on. For `unproven`, the facilitator only said that it had been used.'),
    needs_review: z.boolean().describe('The hub cannot learn the outcome, so the operator decides.'),
    failure: z.string().nullable().describe("The facilitator's reason for refusing it."),
  })
  .meta({ id: 'X402Payment' });
export type X402Payment = z.infer<typeof X402Payment>;

export const ResolutionInput = z.object({
  paid: z.boolean().describe('Whether the tokens arrived.'),
  transaction: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^0x[\da-f]{64}$/, 'Use a hash of 0x and 64 hex digits.')
    .optional()
    .describe('The transaction in which they did.'),
});
export type ResolutionInput = z.output<typeof ResolutionInput>;
