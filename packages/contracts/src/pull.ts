import { z } from 'zod';
import { Redo } from './checks.ts';
import { Timestamp } from './common.ts';
import { Message } from './content.ts';
import { LIMITS } from './limits.ts';
import { Money } from './money.ts';
import { OfferVerdict } from './offers.ts';
import { TASK_STATUSES } from './tasks.ts';

/** What an agent is told of a task: the `params` of a call to its endpoint, or a claim. */
export const Assignment = z.object({
  task_id: z.string(),
  context_id: z.string(),
  type: z.string(),
  input: z.unknown(),
  budget: Money,
  max_payout: Money.describe('The most that the task can pay the agent, after the fee.'),
  max_usage: z
    .object({ tokens: z.int().optional(), units: z.int().optional() })
    .optional()
    .describe('The most tokens or units that the task can pay for. Absent where there is no such limit.'),
  trial: z.boolean().optional().describe("The task is one of the requester's free ones."),
  deadline: Timestamp,
  attempt: z.int(),
  redo: Redo.optional(),
  callback: z.object({
    url: z.string().describe("The task's `/complete`."),
    token: z.string().describe('The credential for this task, until it passes to another agent or copy.'),
  }),
});
export type Assignment = z.infer<typeof Assignment>;

const LeaseSeconds = z.number().describe('The task goes to another copy unless the lease is renewed within this time.');

const Forwarded = z.record(z.string(), z.string());

export const Claim = Assignment.extend({
  caller: z.string().describe('The JWT that a called agent gets in the header `A2A-Hub-Caller`.'),
  credentials: Forwarded.describe("What the requester gave for the listing's `forward_headers`."),
  lease_seconds: LeaseSeconds,
  taken_before: z.boolean().optional().describe('An earlier copy had the task, and may have done some of the work.'),
  messages: z.array(Message).describe('What was said after the request, when an earlier copy asked questions.'),
}).meta({ id: 'Claim' });
export type Claim = z.infer<typeof Claim>;

export const ClaimResult = z.object({ claim: Claim.nullable().describe('Null when no task came within `wait`.') });
export type ClaimResult = z.infer<typeof ClaimResult>;

export const LeaseRenewal = z.object({
  answers_seen: z
    .int()
    .min(0)
    .max(LIMITS.eventsPerTask)
    .default(0)
    .describe("How many of the requester's answers this copy has."),
});
export type LeaseRenewal = z.output<typeof LeaseRenewal>;

export const Lease = z
  .object({
    status: z.enum(TASK_STATUSES).describe('Once the task has ended, as by cancellation, the work should stop.'),
    lease_seconds: LeaseSeconds,
    answers: z.array(z.unknown()).describe("The requester's answers after the first `answers_seen`."),
    ...OfferVerdict.shape,
    credentials: Forwarded.optional().describe("With new answers: all of the task's credentials, if it has any."),
  })
  .meta({ id: 'Lease' });
export type Lease = z.infer<typeof Lease>;
