import type { PendingApproval } from '@a2a-hub/contracts/approvals';
import type { Batch } from '@a2a-hub/contracts/batches';
import type { Project, ProjectSummary } from '@a2a-hub/contracts/projects';
import type { Task } from '@a2a-hub/contracts/tasks';
import { Command } from 'commander';
import { countsOf, saveResults, watchBatch } from '../batch-output.ts';
import { type CallerFlags, callerTerms, withCredentialsOption } from '../caller-options.ts';
import { listCommand, moneyOf, show, timeAfter, withExamples } from '../options.ts';
import { asText, details, table, timeOf } from '../output.ts';
import { hubOf } from '../session.ts';
import { showKey } from './keys.ts';

interface ProjectFlags {
  budget?: string;
  approveAbove?: string;
  deadline?: string;
}

function showProject(command: Command, project: Project): void {
  const { budget, approve_above, by_agent } = project;
  const inMoney = (amount: string): string => `${amount} ${budget.currency}`;
  const counts = Object.entries(project.tasks).flatMap(([status, count]) => (count > 0 ? `${count} ${status}` : []));
  const summary = details({
    Project: project.project_id,
    Name: project.name,
    Status: project.status,
    Budget: inMoney(budget.amount),
    Spent: inMoney(project.spent),
    Held: inMoney(project.held),
    Remaining: inMoney(project.remaining),
    'Approve above': approve_above && inMoney(approve_above),
    Deadline: timeOf(project.deadline),
    Tasks: counts.join(', '),
  });
  const agents = table(by_agent, {
    AGENT: (row) => row.name,
    TASKS: (row) => row.tasks,
    SPENT: (row) => row.spent,
    HELD: (row) => row.held,
  });
  show(command, project, by_agent.length > 0 ? `${summary}\n\n${agents}` : summary);
}

function withLimitOptions(command: Command): Command {
  return command
    .option('--approve-above <amount>', 'a task or a batch that can cost more waits for approval; or "none"')
    .option('--deadline <time>', 'when it closes, such as 7d or 2030-01-31T09:00Z; or "none"');
}

function unlessNone<Value>(text: string | undefined, read: (text: string) => Value): Value | null | undefined {
  if (text === undefined) return undefined;
  return /^\s*none\s*$/i.test(text) ? null : read(text);
}

function limitsOf({ approveAbove, deadline }: ProjectFlags): object {
  return { approve_above: unlessNone(approveAbove, moneyOf), deadline: unlessNone(deadline, timeAfter) };
}

export const projectsCommand: Command = withExamples(
  new Command('projects').description('one budget for many tasks'),
  'projects create Catalogue --budget 20 --approve-above 5',
  'projects key prj_…',
).addCommand(
  listCommand<ProjectSummary>(
    'list',
    {
      ID: (project) => project.project_id,
      NAME: (project) => project.name,
      STATUS: (project) => project.status,
      BUDGET: ({ budget }) => `${budget.amount} ${budget.currency}`,
      SPENT: (project) => project.spent,
      HELD: (project) => project.held,
    },
    (command, page) => hubOf(command).projects.list(page),
  ).description('your projects'),
  { isDefault: true },
);

withLimitOptions(projectsCommand.command('create <name...>'))
  .description('a new project')
  .requiredOption('--budget <amount>', 'the most that all its tasks may cost')
  .action(async (name: string[], flags: ProjectFlags, command: Command) => {
    const project = { name: name.join(' '), budget: moneyOf(flags.budget!), ...limitsOf(flags) };
    showProject(command, await hubOf(command).projects.create(project));
  });

withLimitOptions(projectsCommand.command('update <project>'))
  .description('change its budget or limits')
  .option('--budget <amount>', 'the most that all its tasks may cost')
  .option('--name <name>', 'another name')
  .action(async (id: string, { budget, name, ...flags }: ProjectFlags & { name?: string }, command: Command) => {
    const change = { name, budget: budget === undefined ? undefined : moneyOf(budget), ...limitsOf(flags) };
    showProject(command, await hubOf(command).projects.update(id, change));
  });

for (const [name, method, description] of [
  ['show', 'get', 'what it has spent, holds and has left, by agent'],
  ['accept', 'accept', 'pay for every delivery that awaits acceptance'],
  ['cancel', 'cancel', 'stop all its work, and close it'],
] as const) {
  projectsCommand
    .command(`${name} <project>`)
    .description(description)
    .action(async (id: string, _options, command: Command) =>
      showProject(command, await hubOf(command).projects[method](id)),
    );
}

projectsCommand
  .command('key <project> [name...]')
  .description('a key that only hires and reads within it')
  .action(async (id: string, name: string[], _options, command: Command) => {
    showKey(command, await hubOf(command).projects.createKey(id, { name: name.join(' ') || undefined }));
  });

function showBatch(command: Command, batch: Batch): void {
  const { batch_id: Batch, project_id: Project, status: Status, approval, amount, max_cost } = batch;
  const cost = `${amount} ${max_cost.currency}, of at most ${max_cost.amount}`;
  const fields = { Rows: countsOf(batch), Cost: cost, Approval: approval?.status, Stopped: batch.error?.message };
  show(command, batch, details({ Batch, Project, Status, ...fields }));
}

const OUT = ['--out <file>', 'where the results go: CSV for a .csv file, and else JSON Lines'] as const;
const resumeOf = (id: string): string => `Run \`a2a-hub batches watch ${id}\` to pick it up`;

export const batchesCommand: Command = withExamples(
  new Command('batches').description('follow, retry and cancel what `hire --each` started'),
  'batches retry bat_… --out results.csv',
).addCommand(
  listCommand<Batch>(
    'list',
    {
      ID: (batch) => batch.batch_id,
      STATUS: (batch) => batch.status,
      ROWS: countsOf,
      CREATED: (batch) => timeOf(batch.created_at),
    },
    (command, page) => hubOf(command).batches.list({ ...page, project_id: command.opts()['project'] }),
  )
    .description('your batches')
    .option('--project <id>', "one project's only"),
  { isDefault: true },
);

for (const [name, method, description] of [
  ['show', 'get', 'how it stands'],
  ['cancel', 'cancel', 'skip the rows that wait, and cancel its open tasks'],
] as const) {
  batchesCommand
    .command(`${name} <batch>`)
    .description(description)
    .action(async (id: string, _options, command: Command) =>
      showBatch(command, await hubOf(command).batches[method](id)),
    );
}

batchesCommand
  .command('results <batch>')
  .description('its results so far')
  .option(...OUT)
  .action((id: string, { out }: { out?: string }, command: Command) => saveResults(hubOf(command), id, out));

batchesCommand
  .command('watch <batch>')
  .description('show its progress until it ends, then give its results')
  .option(...OUT)
  .action((id: string, { out }: { out?: string }, command: Command) =>
    watchBatch(command, hubOf(command), id, out, resumeOf(id)),
  );

withCredentialsOption(batchesCommand.command('retry <batch>'))
  .description('run again the rows that did not complete, and watch')
  .option(...OUT)
  .option('--deadline <time>', 'a new deadline for its tasks')
  .action(async (id: string, flags: CallerFlags & { out?: string; deadline?: string }, command: Command) => {
    const hub = hubOf(command);
    const { credentials } = await callerTerms(flags);
    await hub.batches.retry(id, { credentials, deadline: flags.deadline && timeAfter(flags.deadline) });
    await watchBatch(command, hub, id, flags.out, resumeOf(id));
  });

function showDecision(command: Command, task: Task): void {
  const { status, amount, currency } = task.approval!;
  const outcome = status === 'pending' ? 'asked again, since the price has risen' : status;
  show(
    command,
    task,
    details({ Task: task.task_id, Batch: task.batch_id, Approval: outcome, Amount: `${amount} ${currency}` }),
  );
}

export const approvalsCommand: Command = withExamples(
  new Command('approvals').description('approve or decline spending that waits for you'),
  'approvals approve task_… --amount 12.50',
).addCommand(
  listCommand<PendingApproval>(
    'list',
    {
      TASK: (row) => row.task_id,
      WHO: (row) => row.sender.name,
      AMOUNT: ({ amount, rows }) => `${amount.amount} ${amount.currency}${rows === null ? '' : ` for ${rows} rows`}`,
      AGENT: (row) => row.agent.name,
      INPUT: (row) => asText(row.input),
    },
    (command, page) => hubOf(command).projects.approvals(page),
  ).description('what waits for approval'),
  { isDefault: true },
);

approvalsCommand
  .command('approve <task>')
  .description('let it spend; this takes a key with `billing` and no limits that did not send it')
  .option('--amount <amount>', 'approve nothing if it asks for more than this by now')
  .action(async (id: string, { amount }: { amount?: string }, command: Command) => {
    showDecision(command, await hubOf(command).tasks.approve(id, { amount: amount && moneyOf(amount).amount }));
  });

approvalsCommand
  .command('decline <task> [reason...]')
  .description('refuse the spending')
  .action(async (id: string, reason: string[], _options, command: Command) => {
    showDecision(command, await hubOf(command).tasks.decline(id, reason.join(' ') || undefined));
  });
