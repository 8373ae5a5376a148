import { z } from 'zod';
import { Approval } from './approvals.ts';
import { Credentials, OnBehalfOf } from './caller.ts';
import { CheckTerms, TaskCheck } from './checks.ts';
import {
  choice,
  choices,
  DateOrTimeInput,
  Flag,
  Id,
  Note,
  PageQuery,
  SkillTag,
  TimeInput,
  Timestamp,
} from './common.ts';
import { Artifact, ArtifactChunk, Message, Metadata } from './content.ts';
import { EVENT_TYPES } from './events.ts';
import { LIMITS } from './limits.ts';
import { Checkout, MandateInput } from './mandates.ts';
import { Amount, BudgetInput, Money, Pricing, UnitsInput } from './money.ts';
import { TaskOffer } from './offers.ts';
import { Reason } from './reasons.ts';
import { Settlement, SETTLEMENT_STATUSES, UnitUsage } from './settlements.ts';

export const OPEN_STATUSES = ['submitted', 'working', 'input_required', 'auth_required'] as const;
export const TASK_STATUSES = [...OPEN_STATUSES, 'completed', 'failed', 'canceled', 'rejected'] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export function hasEnded(status: TaskStatus): boolean {
  return !(OPEN_STATUSES as readonly string[]).includes(status);
}

export function needsRequester(status: TaskStatus): boolean {
  return status === 'input_required' || status === 'auth_required';
}

export const ACCEPTANCE_MODES = ['review', 'instant'] as const;
export const PREFERENCES = ['best', 'cheap', 'fast'] as const;
export const ATTEMPT_STATUSES = ['queued', 'running', 'completed', 'failed', 'rejected', 'canceled'] as const;

export const TaskError = z
  .object({ code: z.string(), message: z.string(), why: Reason.optional() })
  .meta({ id: 'TaskError' });
export type TaskError = z.infer<typeof TaskError>;

export const Attempt = z
  .object({
    attempt: z.int().describe('Counts from 1.'),
    agent_id: z.string(),
    status: z.enum(ATTEMPT_STATUSES),
    pricing: Pricing.describe('The price that the attempt was matched on.'),
    error: TaskError.nullable(),
    created_at: Timestamp,
    started_at: Timestamp.nullable(),
    ended_at: Timestamp.nullable(),
  })
  .meta({ id: 'Attempt' });
export type Attempt = z.infer<typeof Attempt>;

export const TaskEvent = z
  .object({
    id: z.int().describe('Rises within a task. It is the `id` of the server-sent event.'),
    type: z.enum(EVENT_TYPES),
    task_id: z.string(),
    status: z.enum(TASK_STATUSES).describe("The task's status after the event."),
    attempt: z.int(),
    agent_id: z.string(),
    created_at: Timestamp,
    message: z.string().optional().describe('The words of a progress note, a question or an answer.'),
    error: TaskError.optional(),
    settlement: Settlement.pick({
      settlement_id: true,
      status: true,
      amount: true,
      fee: true,
      currency: true,
    }).optional(),
    approval: Approval.optional().describe('On an event that asks for an approval, or gives it.'),
    offer: TaskOffer.omit({ note: true }).optional().describe('On the events that make and answer an offer.'),
    content: Message.optional().describe('In a stream: the whole message.'),
    chunk: ArtifactChunk.optional().describe('In a stream: the piece of an artifact.'),
  })
  .meta({ id: 'TaskEvent' });
export type TaskEvent = z.infer<typeof TaskEvent>;

export const Subcontracts = z.object({
  count: z.int(),
  currency: z.string(),
  max_payout: Amount.describe('The most that this task can pay its executor, and so the most that children can cost.'),
  earned: Amount.describe('What this task has paid its executor.'),
  cost: Amount.describe('What its children hold or were charged.'),
  margin: Amount.describe('`earned` less `cost`.'),
});
export type Subcontracts = z.infer<typeof Subcontracts>;

export const Task = z
  .object({
    task_id: z.string(),
    type: z.string(),
    status: z.enum(TASK_STATUSES),
    input: z.unknown(),
    output: z.unknown().describe('Null until the agent has delivered.'),
    requester_id: z.string().describe("The tenant's id."),
    executor_id: z.string().describe("The agent's id."),
    budget: Money,
    context_id: z.string(),
    parent_task_id: z.string().nullable(),
    project_id: z.string().optional().describe('This field and the next three are never shown to the executor.'),
    batch_id: z.string().optional(),
    batch_index: z.int().optional().describe("The place of the task's input in its batch, from 0."),
    approval: Approval.optional(),
    status_message: Message.nullable().describe('What the agent said with the present status, such as its question.'),
    lone_message: z.boolean().describe('An A2A agent answered with `status_message` alone.'),
    messages: z.array(Message).describe('The conversation, starting with the request.'),
    artifacts: z.array(Artifact),
    attempts: z.array(Attempt),
    events: z.array(TaskEvent),
    settlement: Settlement.nullable().describe('Null only for an executor that was replaced.'),
    subcontracts: Subcontracts.nullable().describe('For the executor of a task that has children.'),
    check: TaskCheck.optional().describe('For a task that was sent with one.'),
    judged_task_id: z.string().optional().describe("On a judge's task, for its requester: the task that it checks."),
    sealed: z.boolean().optional().describe('It judges under a guarantee, so its requester is shown no content.'),
    offer: TaskOffer.nullish().describe("The executor's latest offer."),
    acceptance: z.enum(ACCEPTANCE_MODES),
    acceptance_request: z.object({ note: z.string().nullable() }).nullable(),
    accept_by: Timestamp.nullable(),
    deadline: Timestamp,
    error: TaskError.nullable(),
    callback_url: z.string().optional().describe('Never shown to the executor.'),
    on_behalf_of: z.string().optional().describe('Whom the requester says that it acts for.'),
    metadata: Metadata.nullable(),
    created_at: Timestamp,
    updated_at: Timestamp.describe('When the status last changed.'),
    completed_at: Timestamp.nullable().describe('When the task ended, in whatever way.'),
    erased_at: Timestamp.nullable().describe('When its content was erased.'),
  })
  .meta({ id: 'Task' });
export type Task = z.infer<typeof Task>;

export const TaskSummary = Task.omit({
  input: true,
  output: true,
  status_message: true,
  messages: true,
  artifacts: true,
  events: true,
  metadata: true,
}).meta({ id: 'TaskSummary' });
export type TaskSummary = z.infer<typeof TaskSummary>;

const JsonValue = z.unknown().nonoptional('This field is required. Give any JSON value.');

/** The terms of a hire. Over A2A they travel in the market extension's metadata. */
export const MarketTerms = z.object({
  type: SkillTag.optional().describe('A skill tag. It may be left out when the agent is named.'),
  budget: BudgetInput.optional(),
  acceptance: choice(ACCEPTANCE_MODES)
    .optional()
    .describe('`review` waits for the requester to accept. It is the default, unless a `check` passes.'),
  check: CheckTerms.optional(),
  deadline: TimeInput.optional().describe('At most 30 days ahead.'),
  prefer: choice(PREFERENCES).optional().describe('How to choose when no agent is named.'),
  min_reputation: z
    .union([z.number(), z.string().trim().min(1).transform(Number)], { error: 'Give a number from 0 to 5.' })
    .pipe(z.number().min(0).max(5))
    .optional()
    .describe('No agent with a lower reputation gets the task, also in a failover. A new agent has 2.5.'),
  verified_only: Flag.optional().describe('Only an agent with a `verified_domain` gets the task, also in a failover.'),
  on_behalf_of: OnBehalfOf.optional(),
  parent_task_id: Id.optional().describe('For the executor of that task, to subcontract.'),
  mandate: MandateInput.optional(),
  project_id: Id.optional().describe("The project whose budget pays. A project's key needs none."),
  accept_offers: z
    .boolean()
    .optional()
    .describe('Accepts the first offer of an agent priced by offer, if it fits the budget and the deadline.'),
});
export type MarketTerms = z.output<typeof MarketTerms>;

export const SendTask = MarketTerms.extend({
  input: JsonValue,
  agent_id: Id.optional().describe('Without it the hub picks the agent, and moves on to the next if that one fails.'),
  context_id: z.string().min(1).max(512).optional().describe('Ties tasks into one conversation.'),
  callback_url: z.string().trim().max(2048).optional().describe("Receives this task's events as signed webhooks."),
  metadata: Metadata.optional(),
  credentials: Credentials.optional(),
});
export type SendTask = z.output<typeof SendTask>;

export const QuoteRequest = SendTask.pick({
  type: true,
  check: true,
  budget: true,
  prefer: true,
  min_reputation: true,
  verified_only: true,
  agent_id: true,
  parent_task_id: true,
  project_id: true,
  accept_offers: true,
}).extend({
  input: z.unknown().optional().describe("When given, it is checked against each agent's schema."),
  units: UnitsInput.optional().describe(
    "What to work out a `per_unit` price for. Defaults to the agent's typical task.",
  ),
});
export type QuoteRequest = z.output<typeof QuoteRequest>;

const QuotedAgent = z.object({ agent_id: z.string(), name: z.string(), pricing: Pricing });

export const Quote = z
  .object({
    agent_id: z.string(),
    name: z.string(),
    type: z.string(),
    pricing: Pricing,
    price: Money.describe('What would be held: the price, or the whole budget for `per_token` and `per_unit`.'),
    estimate: UnitUsage.optional().describe('For `per_unit`: what `units` would cost, outside a trial.'),
    free_tasks_left: z.int().optional().describe('For an agent with `free_tasks`. Above 0, this task would be one.'),
    budget: Money,
    needs_approval: z.boolean().describe('The task would first wait for approval.'),
    others: z.array(QuotedAgent.extend({ reason: z.string(), detail: z.string() })).describe('Why not these.'),
    checkout: Checkout.nullable().describe('What an AP2 mandate for this task is bound to. Null when it is free.'),
  })
  .meta({ id: 'Quote' });
export type Quote = z.infer<typeof Quote>;

export const WaitQuery = z.object({
  wait: z.coerce
    .number<number | string>()
    .min(0)
    .max(LIMITS.waitSeconds)
    .default(0)
    .describe('Seconds to wait for the task to end or to need input.'),
});

export const ListTasks = PageQuery.extend({
  role: choice(['requester', 'executor']).optional().describe('Both, when left out.'),
  status: choices(TASK_STATUSES).optional().describe('One or more, separated by commas.'),
  settlement_status: choices(SETTLEMENT_STATUSES).optional().describe('Of its money, such as `awaiting_acceptance`.'),
  type: SkillTag.optional(),
  agent_id: Id.optional(),
  requester_id: Id.optional(),
  context_id: z.string().max(512).optional(),
  parent_task_id: Id.optional(),
  project_id: Id.optional(),
  batch_id: Id.optional(),
  approval: choice(['pending']).optional().describe('Keeps only the tasks that wait for approval.'),
  view: choice(['full', 'summary'])
    .optional()
    .describe(
      '`summary` leaves out `input`, `output`, `status_message`, `messages`, `artifacts`, `events` and `metadata`.',
    ),
  created_after: DateOrTimeInput.optional(),
  created_before: DateOrTimeInput.optional(),
});
export type ListTasks = z.output<typeof ListTasks>;

const Count = z.union([z.number(), z.string().trim().min(1).transform(Number)]).pipe(z.int().min(0));

export const Usage = z
  .object({
    tokens: Count.optional().describe('For a `per_token` price.'),
    units: Count.optional().describe('For a `per_unit` price.'),
  })
  .refine(({ tokens, units }) => (tokens ?? units) !== undefined, { path: ['tokens'], error: 'Give tokens or units.' });
export type Usage = z.output<typeof Usage>;

export const CompleteTask = z.object({
  output: JsonValue,
  usage: Usage.nullish(),
  acceptance_request: z.object({ note: Note.nullish() }).nullish(),
});
export type CompleteTask = z.output<typeof CompleteTask>;

export const ReportProgress = z
  .object({
    message: Note.optional(),
    input_required: z.boolean().optional().describe('The message is a question, and the task waits for the answer.'),
    partial_output: z
      .string()
      .optional()
      .describe('The next piece of a text output, which the requester sees at once.'),
  })
  .refine((report) => report.message || (report.partial_output && !report.input_required), {
    path: ['message'],
    error: 'Say what is happening, or ask the question.',
  });
export type ReportProgress = z.output<typeof ReportProgress>;

export const FailTask = z.object({
  message: Note.min(1),
  rejected: z.boolean().optional().describe('The agent declines the task, rather than failing at it.'),
});
export type FailTask = z.output<typeof FailTask>;

export const AnswerTask = z.object({ input: JsonValue, credentials: Credentials.optional() });
export type AnswerTask = z.output<typeof AnswerTask>;
