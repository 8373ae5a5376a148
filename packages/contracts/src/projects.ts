import { z } from 'zod';
import { choice, Id, PageQuery, TimeInput, Timestamp } from './common.ts';
import { Amount, BudgetInput, Money } from './money.ts';
import { TASK_STATUSES } from './tasks.ts';
import { DisplayName } from './tenants.ts';

export const PROJECT_STATUSES = ['open', 'closed'] as const;

export const ProjectParams = z.object({ project_id: Id });

export const ProjectInput = z.object({
  name: DisplayName,
  budget: BudgetInput.nonoptional().describe('The most that all its tasks may cost together. Nothing is held for it.'),
  approve_above: BudgetInput.nullish().describe('A task or a batch that can cost more waits for approval.'),
  deadline: TimeInput.nullish().describe('The project closes then, and none of its tasks runs longer.'),
});
export type ProjectInput = z.output<typeof ProjectInput>;

export const ProjectChange = ProjectInput.partial();
export type ProjectChange = z.output<typeof ProjectChange>;

export const ProjectQuery = PageQuery.extend({ status: choice(PROJECT_STATUSES).optional() });
export type ProjectQuery = z.output<typeof ProjectQuery>;

export const ProjectKeyInput = z.object({ name: DisplayName.optional().describe("By default the project's.") });
export type ProjectKeyInput = z.output<typeof ProjectKeyInput>;

const Spending = {
  spent: Amount.describe('What was paid, less refunds.'),
  held: Amount.describe('What is held for tasks that run, await acceptance or are in dispute.'),
};

export const ProjectSummary = z
  .object({
    project_id: z.string(),
    name: z.string(),
    status: z.enum(PROJECT_STATUSES),
    budget: Money,
    ...Spending,
    remaining: Amount,
    tasks: z.record(z.enum(TASK_STATUSES), z.int()).describe('How many have each status.'),
    awaiting_acceptance: z.int().describe('How many deliveries await acceptance.'),
    approve_above: Amount.nullable(),
    deadline: Timestamp.nullable(),
    created_at: Timestamp,
    closed_at: Timestamp.nullable(),
  })
  .meta({ id: 'ProjectSummary' });
export type ProjectSummary = z.infer<typeof ProjectSummary>;

export const Project = ProjectSummary.extend({
  by_agent: z
    .array(z.object({ agent_id: z.string(), name: z.string(), tasks: z.int(), ...Spending }))
    .describe('The costliest comes first.'),
}).meta({ id: 'Project' });
export type Project = z.infer<typeof Project>;
