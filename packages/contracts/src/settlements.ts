import { z } from 'zod';
import { Flag, Note, Timestamp } from './common.ts';
import { AMOUNT_DECIMALS } from './decimal.ts';
import { Amount, AmountInput, decimalInput } from './money.ts';
import { asIssue, say } from './reasons.ts';

export const SETTLEMENT_STATUSES = ['held', 'awaiting_acceptance', 'disputed', 'settled', 'refunded'] as const;
export type SettlementStatus = (typeof SETTLEMENT_STATUSES)[number];

/** Whether its money is still held, so that nobody has earned any of it. */
export function isOpen(status: SettlementStatus): boolean {
  return status !== 'settled' && status !== 'refunded';
}

export const TokenUsage = z
  .object({
    tokens: z.number(),
    estimated: z.boolean().describe('The agent reported no usage, so four bytes counted as one token.'),
    bytes: z.number().describe('The size of the input and the output.'),
    rate: Amount,
    cost: Amount.describe('The tokens times the rate, rounded up.'),
    budget: Amount,
    capped: z.boolean().describe('The cost reached the budget, and the budget is the charge.'),
    implausible: z.boolean().describe('The agent claimed more tokens than there are bytes.'),
  })
  .meta({ id: 'TokenUsage', description: 'The arithmetic of a `per_token` charge.' });
export type TokenUsage = z.infer<typeof TokenUsage>;

export const UnitUsage = z
  .object({
    unit: z.string(),
    units: z.int().nullable().describe('Null when the agent reported none. The minimum, or one unit, is then charged.'),
    rate: Amount.describe('Before any tier.'),
    lines: z
      .array(z.object({ from: z.int(), units: z.int(), rate: Amount, cost: Amount }))
      .describe('The units at each rate, starting at unit number `from`.'),
    minimum: Amount.nullable(),
    cost: Amount.describe('The sum of the lines, rounded up, or the minimum if that is more.'),
    budget: Amount,
    capped: z.boolean().describe('The cost reached the budget, and the budget is the charge.'),
  })
  .meta({ id: 'UnitUsage', description: 'The arithmetic of a `per_unit` charge.' });
export type UnitUsage = z.infer<typeof UnitUsage>;

const Party = z.enum(['requester', 'executor']);
export type Party = z.infer<typeof Party>;

export const DisputeStatement = z.object({
  party: Party,
  message: z.string(),
  created_at: Timestamp,
});
export type DisputeStatement = z.infer<typeof DisputeStatement>;

export const DisputeResolution = z.object({
  by: z.enum(['operator', 'concession', 'withdrawal', 'timeout']),
  executor_share: z.string().describe('From 0 to 1.'),
  note: z.string().nullable(),
});
export type DisputeResolution = z.infer<typeof DisputeResolution>;

export const Dispute = z
  .object({
    reason: z.string(),
    batch_id: z.string().optional().describe('The batch whose group of disputes it belongs to.'),
    by_check: z.boolean().optional().describe('The hub opened it, because the output failed its check.'),
    amount: Amount.describe('The charge that was disputed.'),
    opened_at: Timestamp,
    ends_at: Timestamp.describe('Unless it is resolved by then, it is paid if the executor answered, else refunded.'),
    statements: z.array(DisputeStatement),
    resolution: DisputeResolution.nullable(),
  })
  .meta({ id: 'Dispute' });
export type Dispute = z.infer<typeof Dispute>;

export const Settlement = z
  .object({
    settlement_id: z.string(),
    task_id: z.string().nullable().describe('Null for a period of a subscription.'),
    subscription_id: z.string().nullable(),
    requester_id: z.string(),
    requester_name: z.string().optional().describe('Under `/settlements`, for the payee and the operator.'),
    executor_id: z.string().describe("The agent's id."),
    amount: Amount.describe('What the requester is charged: what is held until delivery, and 0 once refunded.'),
    fee: Amount.describe("The hub's part of `amount`. The executor gets the rest."),
    currency: z.string(),
    status: z.enum(SETTLEMENT_STATUSES),
    from_wallet: z.string().nullable().describe('Null when the task is free.'),
    to_wallet: z.string().nullable(),
    usage: TokenUsage.nullable(),
    unit_usage: UnitUsage.nullish(),
    agreed: z.boolean().optional().describe('The price is that of an accepted offer.'),
    trial: z.boolean().optional().describe("The task is one of the requester's free ones."),
    refunded_amount: Amount.optional().describe('What was returned after it had settled. `amount` and `fee` stay.'),
    refunded_days: z.int().optional().describe('For a period that has ended: its days without access, out of 30.'),
    accept_by: Timestamp.nullable(),
    dispute: Dispute.nullable(),
    locked_out: Party.nullish().describe(
      'The suspended party for which the timer pauses. `accept_by` or `ends_at` is then the latest that it can end.',
    ),
    created_at: Timestamp,
    settled_at: Timestamp.nullable().describe('When it was settled or refunded.'),
  })
  .meta({ id: 'Settlement' });
export type Settlement = z.infer<typeof Settlement>;

export const AcceptTerms = z.object({
  keep_dispute: Flag.default(false).describe('Refuse, in place of withdrawing a dispute that is open.'),
});
export type AcceptTerms = z.output<typeof AcceptTerms>;

export const CancelTerms = z.object({
  max_charge: AmountInput.optional().describe(
    'Refuse, and let the task go on, if canceling would cost more than this.',
  ),
});
export type CancelTerms = z.output<typeof CancelTerms>;

export const Cancellation = z
  .object({
    task_id: z.string(),
    amount: Amount.describe('What would await acceptance, to be paid unless it is disputed. 0 is a full refund.'),
    refund: Amount.describe('What would return to the wallet at once.'),
    currency: z.string(),
  })
  .meta({ id: 'Cancellation', description: 'What canceling a task would cost at this moment.' });
export type Cancellation = z.infer<typeof Cancellation>;

export const OpenDispute = z.object({ reason: Note.min(1).describe('What is wrong with the delivery.') });
export type OpenDispute = z.output<typeof OpenDispute>;

export const AddStatement = z.object({ message: Note.min(1) });
export type AddStatement = z.output<typeof AddStatement>;

export const ConcedeDispute = z.object({ note: Note.optional() });
export type ConcedeDispute = z.output<typeof ConcedeDispute>;

/** A share is counted in millionths. */
export const WHOLE_SHARE = 1_000_000n;

export const ResolveDispute = z.object({
  executor_share: z
    .preprocess(
      // A share that was computed, such as a third, has more places than it can use.
      (given: string | number) => (typeof given === 'number' ? given.toFixed(AMOUNT_DECIMALS) : given),
      decimalInput(AMOUNT_DECIMALS),
    )
    .refine((share) => share <= WHOLE_SHARE, asIssue(say('share_out_of_range')))
    .describe('The part of the charge that stands, from 0 to 1.'),
  note: Note.optional().describe('The reason for the ruling, which both parties can read.'),
  statements_seen: z.int().min(0).optional().describe('With more statements than this, the ruling is refused.'),
});
export type ResolveDispute = z.output<typeof ResolveDispute>;
