import { z } from 'zod';
import { choice, Flag, Timestamp } from './common.ts';
import { Amount, Currency } from './money.ts';
import { Reason } from './reasons.ts';
import { Format, Period } from './statements.ts';

export const AuditQuery = z.object({
  full: Flag.optional().describe('Also reads the closed months, and recomputes their closings.'),
});
export type AuditQuery = z.output<typeof AuditQuery>;

export const BooksAudit = z
  .object({
    ok: z.boolean(),
    problems: z
      .array(z.object({ check: z.string(), subject_id: z.string(), detail: z.string(), why: Reason }))
      .describe('At most 100 for each check.'),
    checks: z.array(z.string()).describe('The checks that ran.'),
    checked_at: Timestamp,
    since: Timestamp.nullable().describe('Before this time it relied on the closings. Null when it read everything.'),
  })
  .meta({ id: 'BooksAudit' });
export type BooksAudit = z.infer<typeof BooksAudit>;

export const VolumeQuery = Period.extend({
  currency: Currency.optional().describe("Defaults to the hub's currency."),
  interval: choice(['hour', 'day', 'week', 'month']).default('day'),
  format: Format,
}).describe('Without `from`, the last 30 intervals. At most 1,000 intervals.');
export type VolumeQuery = z.output<typeof VolumeQuery>;

const Figures = z.object({
  volume: Amount.describe('What requesters were charged.'),
  fees: Amount.describe('All that the hub kept: the next two figures together.'),
  cash_fees: Amount,
  promotional_fees: Amount.describe('Fees that were paid with gifts. They are not cash.'),
  settled: z.int().describe('Settlements that paid.'),
  refunded: z.int(),
  tasks_completed: z.int().describe('Tasks are counted in every currency, when they end.'),
  tasks_failed: z.int().describe('Failed or rejected.'),
  tasks_canceled: z.int(),
  success_rate: z.number().nullable().describe('Completed, as a share of completed and failed. Null without either.'),
});

export const Volume = z
  .object({
    currency: z.string(),
    interval: z.string(),
    items: z.array(z.object({ start: Timestamp, ...Figures.shape })).describe('Oldest first, with no gaps.'),
    total: Figures,
  })
  .meta({ id: 'Volume' });
export type Volume = z.infer<typeof Volume>;

export const BalanceSheet = z
  .object({
    currency: z.string(),
    cash: Amount.describe('Money taken in, less money paid out. Equals `owed` plus `fees` less `debts`.'),
    x402_top_ups: Amount.describe(
      "The part of the money taken in that came by x402. It is in the operator's token wallet, not at Stripe.",
    ),
    owed: Amount.describe('The cash that belongs to tenants: the next four figures.'),
    paid_in: Amount,
    earned: Amount,
    held: Amount.describe('Without the promotional part of holds.'),
    payouts_pending: Amount,
    fees: Amount.describe('Fees that were paid in cash.'),
    stripe_fees: Amount.describe('What Stripe has charged the operator. `cash` is before these.'),
    margin: Amount.describe('`fees` less `stripe_fees`: what the operator really keeps. It can be negative.'),
    debts: Amount.describe('What tenants owe the hub.'),
    promotional: Amount.describe('Gifts that are still in wallets or holds. They are not cash.'),
    promotional_fees: Amount.describe('Fees that were paid with gifts.'),
    total_fees: Amount.describe('`fees` and `promotional_fees` together, as the volume counts them.'),
  })
  .meta({ id: 'BalanceSheet' });
export type BalanceSheet = z.infer<typeof BalanceSheet>;
