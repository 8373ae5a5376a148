import { z } from 'zod';
import { Id, TimeInput, Timestamp } from './common.ts';
import { Amount } from './money.ts';
import { AddStatement, ConcedeDispute, ResolveDispute } from './settlements.ts';

export const DisputeGroup = z
  .object({
    batch_id: z.string(),
    requester_id: z.string(),
    agent_id: z.string(),
    count: z.int(),
    answered: z.int().describe("Those that have a statement by the agent's owner."),
    amount: Amount,
    currency: z.string(),
    opened_at: Timestamp.describe('Of the first.'),
    ends_at: Timestamp.describe('When the first ends by itself.'),
    samples: z.array(z.object({ task_id: z.string(), reason: z.string() })).describe('The first few.'),
    as_of: Timestamp.describe('Give it back with a decision, which then leaves alone whatever has come since.'),
  })
  .meta({ id: 'DisputeGroup', description: "The open disputes over one agent's part of one batch." });
export type DisputeGroup = z.infer<typeof DisputeGroup>;

export const GroupChoice = z.object({
  agent_id: Id.optional().describe("Only this agent's, where the batch went to several."),
  as_of: TimeInput.optional().describe('Leaves out a dispute that was opened, or got a statement, after this.'),
});
export type GroupChoice = z.output<typeof GroupChoice>;

export const GroupStatement = GroupChoice.extend(AddStatement.shape);
export type GroupStatement = z.output<typeof GroupStatement>;

export const GroupConcession = GroupChoice.extend(ConcedeDispute.shape);
export type GroupConcession = z.output<typeof GroupConcession>;

export const GroupRuling = GroupChoice.extend(ResolveDispute.omit({ statements_seen: true }).shape);
export type GroupRuling = z.output<typeof GroupRuling>;

export const GroupProgress = z
  .object({
    changed: z.int(),
    remaining: z.int().describe('A call works for about 20 seconds. While this is above 0, make the same call again.'),
  })
  .meta({ id: 'GroupProgress' });
export type GroupProgress = z.infer<typeof GroupProgress>;
