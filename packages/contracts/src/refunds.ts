import { z } from 'zod';
import { Id, Note, PageQuery, Timestamp } from './common.ts';
import { Amount, PositiveAmountInput } from './money.ts';
import { Period } from './statements.ts';
import { TenantFilter } from './wallets.ts';

export const RefundInput = z.object({
  amount: PositiveAmountInput.optional().describe('All that is left of the charge, when left out.'),
  reason: Note.min(1).describe('Shown to both parties.'),
});
export type RefundInput = z.output<typeof RefundInput>;

export const Refund = z
  .object({
    refund_id: z.string(),
    settlement_id: z.string(),
    task_id: z.string().nullable().describe('Null for a period of a subscription.'),
    requester_id: z.string(),
    executor_id: z.string().describe("The agent's id."),
    amount: Amount.describe('What the requester got back.'),
    fee: Amount.describe("The hub's part of `amount`. The executor gave the rest."),
    currency: z.string(),
    refunded_amount: Amount.describe("This refund and the settlement's earlier ones together."),
    by: z.enum(['executor', 'operator']),
    reason: z.string(),
    created_at: Timestamp,
  })
  .meta({ id: 'Refund', description: 'Money that was returned after its settlement.' });
export type Refund = z.infer<typeof Refund>;

export const RefundQuery = PageQuery.extend({ settlement_id: Id.optional(), tenant_id: TenantFilter, ...Period.shape });
export type RefundQuery = z.output<typeof RefundQuery>;
