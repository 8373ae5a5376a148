import { z } from 'zod';
import { Id, Note, TimeInput, Timestamp } from './common.ts';
import type { MessageContent } from './content.ts';
import { Amount, AmountInput, Currency, Money } from './money.ts';
import { asIssue, say } from './reasons.ts';

/** The key of the hub's own entry in the metadata of a message or a task. */
export const MARKET_EXTENSION = 'urn:a2a-hub:market:v1';

export const MakeOffer = z
  .object({
    amount: AmountInput.nullish().describe('The total price of the task, in place of any earlier one.'),
    currency: Currency.nullish().describe("If given, it must be the listing's."),
    deadline: TimeInput.nullish().describe('A later deadline, at most 30 days after the task was sent.'),
    note: Note.nullish().describe('Shown to the requester.'),
  })
  .refine(({ amount, deadline }) => amount != null || deadline, { path: ['amount'], ...asIssue(say('offer_empty')) });
export type MakeOffer = z.output<typeof MakeOffer>;

export const TaskOffer = z
  .object({
    offer_id: z.string(),
    amount: Amount.nullable().describe('The total price. Null when only more time is asked for.'),
    currency: z.string(),
    deadline: Timestamp.nullable().describe('Null when the deadline is to stay.'),
    note: z.string().nullable(),
    status: z
      .enum(['open', 'accepted', 'declined', 'lapsed'])
      .describe('It lapses when the task ends, or the agent asks something else, before it is answered.'),
  })
  .meta({ id: 'TaskOffer', description: 'A price, a later deadline, or both, that the executor named.' });
export type TaskOffer = z.infer<typeof TaskOffer>;

export const AcceptOffer = z.object({ offer_id: Id.describe('The offer that you read. A newer one is not accepted.') });
export type AcceptOffer = z.output<typeof AcceptOffer>;

export const DeclineOffer = AcceptOffer.partial();
export type DeclineOffer = z.output<typeof DeclineOffer>;

const AnsweredOffer = TaskOffer.extend({ max_payout: Money }).meta({ id: 'AnsweredOffer' });

/** What an agent is told when its offer has been answered. */
export const OfferVerdict = z.object({
  accepted_offer: AnsweredOffer.optional(),
  declined_offer: AnsweredOffer.optional(),
});
export type OfferVerdict = z.infer<typeof OfferVerdict>;

/** For a message of the requester's. The hub removes this entry from what requesters write, so only the hub sets it. */
export function verdictIn({ metadata }: Pick<MessageContent, 'metadata'>): OfferVerdict | undefined {
  return metadata?.[MARKET_EXTENSION] as OfferVerdict | undefined;
}
