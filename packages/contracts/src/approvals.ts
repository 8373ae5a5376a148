import { z } from 'zod';
import { Note, Timestamp } from './common.ts';
import { Amount, AmountInput, Money } from './money.ts';

export const Approval = z
  .object({
    status: z
      .enum(['pending', 'approved', 'declined', 'expired', 'canceled'])
      .describe('The last two say that the deadline passed, or the task moved on, before anyone decided.'),
    amount: Amount.describe('The most that may be spent once it is approved.'),
    currency: z.string(),
    rows: z.int().optional().describe('For a batch: how many rows the amount is for.'),
  })
  .meta({ id: 'Approval' });
export type Approval = z.infer<typeof Approval>;

export function isPendingApproval({ approval }: { approval?: Pick<Approval, 'status'> | null | undefined }): boolean {
  return approval?.status === 'pending';
}

export const ApproveTerms = z.object({
  amount: AmountInput.optional().describe(
    'The amount that you were shown. If more is asked by now, nothing is approved.',
  ),
});
export type ApproveTerms = z.output<typeof ApproveTerms>;

export const DeclineTerms = z.object({ reason: Note.optional() });
export type DeclineTerms = z.output<typeof DeclineTerms>;

const Named = z.object({ id: z.string(), name: z.string() });

export const PendingApproval = z
  .object({
    task_id: z.string(),
    batch_id: z.string().nullable(),
    rows: z.int().nullable().describe('For a batch: how many rows the amount is for.'),
    amount: Money,
    sender: Named.extend({ kind: z.enum(['key', 'user']) }),
    agent: Named,
    project: Named.nullable(),
    input: z.unknown().describe("For a batch: its next row's."),
    asked_at: Timestamp,
    deadline: Timestamp,
  })
  .meta({ id: 'PendingApproval' });
export type PendingApproval = z.infer<typeof PendingApproval>;
