import { z } from 'zod';
import { Flag, Id } from './common.ts';
import { formatAmount } from './decimal.ts';
import { JsonSchema } from './json-schema.ts';
import { CHECK_LIMITS } from './limits.ts';
import { Amount, BudgetInput } from './money.ts';
import { asIssue, Reason, say } from './reasons.ts';

export const CheckTerms = z
  .strictObject({
    schema: JsonSchema.nullish().describe('Your own JSON Schema for the output.'),
    agent_id: Id.nullish().describe('A judge: it gets `{input, output, criteria}`, and answers `{pass, reason}`.'),
    criteria: z.unknown().optional().describe('What the judge is to look for, as text or any JSON.'),
    redos: z
      .union([z.number(), z.string().trim().min(1).transform(Number)])
      .pipe(z.int().min(0).max(CHECK_LIMITS.redos))
      .nullish()
      .describe('How often the agent tries again under its guarantee. The default is 1.'),
    budget: BudgetInput.transform(({ micros, currency }) => ({ amount: formatAmount(micros), currency }))
      .nullish()
      .describe('The most that the judge may charge for one try.'),
  })
  .superRefine(({ schema, agent_id, criteria }, context) => {
    if (agent_id != null) return;
    if (criteria != null) context.addIssue({ code: 'custom', path: ['agent_id'], ...asIssue(say('criteria_alone')) });
    else if (schema == null) context.addIssue({ code: 'custom', ...asIssue(say('check_empty')) });
  })
  .describe('Pay only for output that passes your schema, a judge, or both.');
export type CheckTerms = z.output<typeof CheckTerms>;

export const CHECK_STATUSES = ['pending', 'passed', 'failed', 'unavailable', 'skipped'] as const;
export type CheckStatus = (typeof CHECK_STATUSES)[number];

const forRequester = 'Not shown to the executor.';

export const TaskCheck = z
  .object({
    status: z
      .enum(CHECK_STATUSES)
      .describe('`unavailable` could not be made. `skipped` means that the task ended before a verdict.'),
    reason: z.string().nullable().describe('Under a guarantee, only the executor learns why a try failed.'),
    why: Reason.optional(),
    guaranteed: z.boolean().describe("The listing's guarantee covers the check, or one of its two parts."),
    tries: z.int().describe('The deliveries that were put to the check.'),
    redos: z.int(),
    agent_id: z.string().nullable().describe('The judge.'),
    judge_task_ids: z.array(z.string()).optional().describe(forRequester),
    set_aside: Amount.optional().describe(`The part of the budget that is kept for the judge. ${forRequester}`),
    cost: Amount.optional().describe(`What the judge has charged for its answers. ${forRequester}`),
    schema: JsonSchema.optional().describe(forRequester),
    criteria: z.unknown().optional().describe(forRequester),
  })
  .meta({ id: 'TaskCheck' });
export type TaskCheck = z.infer<typeof TaskCheck>;

export const GuaranteeInput = z
  .strictObject({
    schema: Flag.default(false).describe("Stands behind any requester's JSON Schema."),
    judges: z
      .array(Id)
      .max(CHECK_LIMITS.judgesPerGuarantee)
      .default([])
      .transform((ids) => [...new Set(ids)])
      .describe('Stands behind the verdicts of these agents.'),
  })
  .describe('Output that fails one of these checks is redone, and otherwise neither shown nor paid for.');

export const Guarantee = z.object({ schema: z.boolean(), judges: z.array(z.string()) }).meta({ id: 'Guarantee' });
export type Guarantee = z.infer<typeof Guarantee>;

export const Redo = z
  .object({ number: z.int().describe('Counts from 1.'), reason: z.string() })
  .describe('Present when the last delivery failed a check that the listing guarantees.');
export type Redo = z.infer<typeof Redo>;

/** For an agent that knows nothing of checks, and so reads only its message. */
export function redoInWords({ reason }: Redo): string {
  return `Your last answer to this request did not pass its check, so please answer it again. The reason: ${reason}`;
}

/** What follows a text that is sent again. */
export function redoEnding(redo: Redo): string {
  return `\n\n${redoInWords(redo)}`;
}

/** What a judge is sent. */
export interface Case<Input = unknown, Output = unknown, Criteria = unknown> {
  input: Input;
  output: Output;
  /** Null when the requester gave none. */
  criteria: Criteria;
}

/** What a judge answers. */
export interface Ruling {
  pass: boolean;
  reason?: string | null | undefined;
}
