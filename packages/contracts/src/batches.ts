import { z } from 'zod';
import { Approval } from './approvals.ts';
import { TaskCheck } from './checks.ts';
import { choice, Id, PageQuery, Timestamp } from './common.ts';
import { Amount, Money } from './money.ts';
import { SendTask, TASK_STATUSES, TaskError } from './tasks.ts';

const MIB = 1024 * 1024;

export const BATCH_LIMITS = {
  rows: 100_000,
  rowBytes: MIB,
  bytes: 256 * MIB,
  keptBytesPerTenant: 1024 * MIB,
  /** How long the inputs are kept for a retry. */
  retryDays: 7,
  runningPerTenant: 100,
  defaultConcurrency: 32,
  /** For one batch, and for all of a tenant's together. */
  concurrency: 256,
} as const;

export const BatchParams = z.object({ batch_id: Id });

/** A mandate pays for one task only. */
export const BatchTerms = SendTask.omit({ input: true, mandate: true, project_id: true });
export type BatchTerms = z.output<typeof BatchTerms>;

export const BatchInput = BatchTerms.extend({
  budget: BatchTerms.shape.budget.describe('For each task.'),
  concurrency: z.coerce
    .number<number | string>()
    .int()
    .min(1)
    .transform((given) => Math.min(given, BATCH_LIMITS.concurrency))
    .optional()
    .describe(`The most tasks that are open at once: ${BATCH_LIMITS.defaultConcurrency} by default.`),
  inputs: z.array(z.unknown()).optional().describe('The input of each task.'),
  file_id: Id.optional().describe('In place of `inputs`: an uploaded CSV or JSON Lines file.'),
});
export type BatchInput = z.output<typeof BatchInput>;

export const BatchQuoteRequest = BatchInput.extend({ project_id: Id.optional() });
export type BatchQuoteRequest = z.output<typeof BatchQuoteRequest>;

export const BatchQuote = z
  .object({
    total: z.int(),
    max_cost: Money,
    needs_approval: z.boolean(),
  })
  .meta({ id: 'BatchQuote' });
export type BatchQuote = z.infer<typeof BatchQuote>;

export const BatchRetry = BatchTerms.pick({ credentials: true, deadline: true });
export type BatchRetry = z.output<typeof BatchRetry>;

export const BatchQuery = PageQuery.extend({ project_id: Id.optional() });
export type BatchQuery = z.output<typeof BatchQuery>;

export const Batch = z
  .object({
    batch_id: z.string(),
    project_id: z.string(),
    status: z.enum(['running', 'ended']),
    total: z.int(),
    completed: z.int(),
    failed: z.int().describe('Rows whose task ended in another way, or could not be sent.'),
    skipped: z.int().describe('Rows that were never sent, for the reason in `error`.'),
    running: z.int().describe('Rows whose task is open.'),
    needs_input: z.int().describe('Those of them whose agent waits for an answer.'),
    error: TaskError.nullable(),
    agent_id: z.string().nullable(),
    type: z.string().nullable(),
    concurrency: z.int(),
    max_cost: Money.describe('The most that all its rows could cost when it began.'),
    amount: Amount.describe('What its tasks hold or were charged, and what their judges have charged.'),
    approval: Approval.extend({ task_id: z.string().describe('The task that carries it.') }).optional(),
    created_at: Timestamp,
    ended_at: Timestamp.nullable(),
  })
  .meta({ id: 'Batch' });
export type Batch = z.infer<typeof Batch>;

export const ResultsQuery = z.object({ format: choice(['jsonl', 'csv']).default('jsonl') });

export const BatchResult = z.object({
  index: z.int().describe('The place of its input, from 0.'),
  task_id: z.string().nullable(),
  status: z.enum([...TASK_STATUSES, 'waiting', 'skipped']),
  output: z.unknown(),
  error: TaskError.nullable(),
  amount: Amount,
  check: TaskCheck.pick({ status: true, reason: true, tries: true, cost: true }).optional(),
});
export type BatchResult = z.infer<typeof BatchResult>;
