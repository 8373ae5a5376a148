import { z } from 'zod';
import { Flag, Id, Note, PageQuery, Timestamp } from './common.ts';
import { Amount, Currency, PositiveAmountInput } from './money.ts';

export const Wallet = z
  .object({
    wallet_id: z.string(),
    tenant_id: z.string(),
    currency: z.string(),
    available: Amount.describe(
      'What can be spent now: promotional, paid-in and earned money, or nothing while in debt.',
    ),
    held: Amount.describe('Set aside for tasks and subscription periods that have not settled.'),
    promotional: Amount.describe('Gifts, and earnings that were paid with gifts. Spent first, and never paid out.'),
    paid_in: Amount.describe('Top-ups and credits. Spent second.'),
    earned: Amount.describe('Earnings. Spent last, and the only money that can be paid out.'),
    debt: Amount.describe('What the tenant owes after a refund or a chargeback. Later money repays it.'),
    created_at: Timestamp,
  })
  .meta({ id: 'Wallet' });
export type Wallet = z.infer<typeof Wallet>;

export const TenantFilter = Id.optional().describe("For the operator: one tenant's only.");

export const WalletQuery = PageQuery.extend({ tenant_id: TenantFilter, currency: Currency.optional() });
export type WalletQuery = z.output<typeof WalletQuery>;

export const MoneyInput = z.object({ amount: PositiveAmountInput, currency: Currency });
export type MoneyInput = z.output<typeof MoneyInput>;

export const CreditInput = MoneyInput.extend({
  promotional: Flag.optional().describe('A gift: it can be spent, but never becomes cash for anyone.'),
  reason: Note.optional().describe("Shown on the tenant's statement."),
});
export type CreditInput = z.output<typeof CreditInput>;

export const DebitInput = MoneyInput.extend({
  promotional: Flag.optional().describe('True takes only gifts, false only cash. Without it, cash goes first.'),
  reason: Note.min(1, 'Say why the money is taken.').describe("Shown on the tenant's statement."),
});
export type DebitInput = z.output<typeof DebitInput>;

export const WalletAdjustment = z
  .object({
    transfer_id: z.string(),
    kind: z.enum(['credit', 'debit']),
    amount: Amount,
    currency: z.string(),
    reason: z.string().nullable(),
    wallet: Wallet.describe('The wallet after the change.'),
  })
  .meta({ id: 'WalletAdjustment' });
export type WalletAdjustment = z.infer<typeof WalletAdjustment>;
