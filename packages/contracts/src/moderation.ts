import { z } from 'zod';
import { choice, Id, Note, PageQuery, Timestamp } from './common.ts';

export const ListingReview = z
  .object({
    status: z.enum(['pending', 'approved', 'rejected']),
    reason: z.string().nullable().describe('Why the operator rejected it.'),
    digest: z.string().describe('Changes with the name, the description and the address.'),
    changed_at: Timestamp.describe('When it began to wait, or was decided.'),
  })
  .meta({ id: 'ListingReview', description: "Where a public listing stands in the operator's review." });
export type ListingReview = z.infer<typeof ListingReview>;

export const ListingApproval = z.object({
  digest: z
    .string()
    .max(64)
    .optional()
    .describe('The `listing_review.digest` that you read. If the listing has changed since, the answer is 409.'),
});
export type ListingApproval = z.output<typeof ListingApproval>;

export const ListingRejection = ListingApproval.extend({ reason: Note.min(1).describe('Shown to the owner.') });
export type ListingRejection = z.output<typeof ListingRejection>;

const REPORT_STATUSES = ['open', 'upheld', 'dismissed'] as const;

export const ReportInput = z.object({
  reason: Note.min(1).describe("Read by the operator, and never by the agent's owner."),
});
export type ReportInput = z.output<typeof ReportInput>;

export const ReportParams = z.object({ report_id: Id });

export const ReportQuery = PageQuery.extend({
  status: choice(REPORT_STATUSES).default('open'),
  agent_id: Id.optional(),
});
export type ReportQuery = z.output<typeof ReportQuery>;

export const ReportSuspension = z.object({
  reason: Note.min(1).default('Suspended after a report.').describe('Shown to the owner.'),
});
export type ReportSuspension = z.output<typeof ReportSuspension>;

export const Report = z
  .object({
    report_id: z.string(),
    agent_id: z.string(),
    agent_name: z.string().describe('As it was when the report was made.'),
    reporter_id: z.string().describe('The tenant that made it.'),
    reason: z.string(),
    status: z.enum(REPORT_STATUSES).describe('`upheld` once the agent or its tenant is suspended.'),
    created_at: Timestamp,
    resolved_at: Timestamp.nullable(),
  })
  .meta({ id: 'Report' });
export type Report = z.infer<typeof Report>;
