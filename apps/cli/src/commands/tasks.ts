import { createInterface } from 'node:readline/promises';
import { textOf, toParts } from '@a2a-hub/contracts/content';
import type { TaskOffer } from '@a2a-hub/contracts/offers';
import type { Task, TaskEvent, TaskSummary } from '@a2a-hub/contracts/tasks';
import type { HubClient } from '@a2a-hub/sdk/client';
import { ConnectionError, isRefusal, TaskError } from '@a2a-hub/sdk/errors';
import { Command } from 'commander';
import { agentIdOf, isAgentId, marketAgentNamed } from '../agent-names.ts';
import {
  type CallerFlags,
  callerTerms,
  withCallerOptions,
  withCredentialsOption,
  withStandardsOptions,
} from '../caller-options.ts';
import { withAttachments } from '../attachments.ts';
import { type CheckFlags, checkInWords, checkTerms, withCheckOptions } from '../check-options.ts';
import { EXIT, stopSignal, UsageError } from '../exit.ts';
import { parseDocument, readInput } from '../files.ts';
import { listCommand, moneyOf, show, timeAfter, wantsJson, withExamples } from '../options.ts';
import {
  arithmeticOf,
  details,
  inert,
  offerInWords,
  oneLine,
  priceDetails,
  priceOf,
  printJson,
  timeOf,
} from '../output.ts';
import { outputText, printOutput, requireWritable, saveOutput } from '../results.ts';
import { hubOf } from '../session.ts';
import { type EachFlags, hireEach, type Hiring, withEachOptions } from './hire-each.ts';

interface InputFlags {
  data?: string;
  file?: string;
  attach?: string[];
  idempotencyKey?: string;
}

interface HireFlags extends InputFlags, EachFlags, CheckFlags, CallerFlags {
  budget?: string;
  accept?: boolean;
  acceptOffers?: boolean;
  prefer?: 'best';
  deadline?: string;
  context?: string;
}

function withOutOption(command: Command): Command {
  return command
    .option('--out <path>', 'save the output, or its files, in this file or folder')
    .hook('preAction', () => {
      const { out } = command.opts<{ out?: string }>();
      if (out !== undefined) requireWritable(out);
    });
}

function withInputOptions(command: Command): Command {
  return withOutOption(command)
    .argument('[text...]', 'the input, as text (default: standard input)')
    .option('--data <json>', 'the input, as JSON')
    .option('--file <file>', 'the input from a file: .json and .yaml are data, any other is text')
    .option(
      '--attach <file>',
      'a file of any size, or - for standard input; may be repeated',
      (file, files?: string[]) => [...(files ?? []), file],
    );
}

export async function inputOf(words: string[], { data, file }: InputFlags): Promise<unknown> {
  const given = [words.length > 0, data !== undefined, file !== undefined].filter(Boolean).length;
  if (given > 1 || (given === 0 && process.stdin.isTTY)) {
    throw new UsageError('Give the input in one way: as text, with --data, with --file or on standard input.');
  }
  if (data !== undefined) return parseDocument(data, '--data');
  if (words.length > 0 && words.join() !== '-') return words.join(' ');
  const input = await readInput(file ?? '-');
  // A script that forgot its input, or whose pipe broke, must not pay for nothing.
  if (input === '') throw new UsageError(`${file ?? 'Standard input'} is empty. To send empty text, give "".`);
  return input;
}

async function inputWithFiles(hub: HubClient, words: string[], flags: InputFlags): Promise<unknown> {
  const { data, file, attach, idempotencyKey } = flags;
  if (!attach) return inputOf(words, flags);
  const said = words.length > 0 || (data ?? file) !== undefined ? toParts(await inputOf(words, flags)) : [];
  return { parts: await withAttachments(hub, said, attach, idempotencyKey) };
}

function chargeOf({ settlement }: Pick<TaskEvent, 'settlement'> | TaskSummary): string | undefined {
  return settlement ? `${settlement.amount} ${settlement.currency} ${settlement.status.replace('_', ' ')}` : undefined;
}

function showTask(command: Command, task: Task): void {
  const summary = details({
    Task: task.task_id,
    Type: task.type,
    Agent: task.executor_id,
    'On behalf of': task.on_behalf_of,
    Project: task.project_id,
    Batch: task.batch_id,
    Status: task.status,
    Approval: task.approval && `${task.approval.amount} ${task.approval.currency}, ${task.approval.status}`,
    Says: textOf(task.status_message?.parts ?? []),
    Error: task.error?.message,
    Check: checkInWords(task.check),
    Offer: task.offer && `${offerInWords(task.offer)}, ${task.offer.status} (${task.offer.offer_id})`,
    Money: chargeOf(task),
    ...(task.settlement && priceDetails(task.settlement)),
    Settlement: task.settlement?.settlement_id,
    'Accept by': task.settlement?.status === 'awaiting_acceptance' ? timeOf(task.accept_by) : null,
    'Timer paused': task.settlement?.locked_out && `the ${task.settlement.locked_out} is suspended`,
    Created: timeOf(task.created_at),
  });
  show(command, task, task.output === null ? summary : `${summary}\n\n${inert(outputText(task.output))}`);
}

function printEvent({ type, message, error, chunk, offer, approval }: TaskEvent): void {
  if (approval?.status === 'pending')
    return console.error(`waiting for approval of ${approval.amount} ${approval.currency}`);
  if (offer) return console.error(`offer ${offer.status === 'open' ? 'made' : offer.status}: ${offerInWords(offer)}`);
  if (!type.startsWith('task.') || type === 'task.submitted') return;
  const words = message ?? error?.message ?? (chunk && process.stderr.isTTY ? textOf(chunk.artifact.parts) : '');
  const step = type.slice('task.'.length).replace('_', ' ');
  if (words || !chunk) console.error(oneLine(words ? `${step}: ${words.slice(0, 200)}` : step));
}

async function askAtTerminal(question: string): Promise<string> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  prompt.on('SIGINT', () => process.exit(EXIT.interrupted));
  return prompt.question(`${inert(question)}\n> `).finally(() => prompt.close());
}

async function decideAtTerminal(offer: TaskOffer): Promise<boolean> {
  const question = [`The agent asks for ${offerInWords(offer)}.`, offer.note, 'Accept? [y/N]']
    .filter(Boolean)
    .join('\n');
  return /^y/i.test((await askAtTerminal(question)).trim());
}

/** Progress goes to standard error, and only the output to standard output. */
async function watch(command: Command, hub: HubClient, taskId: string): Promise<void> {
  const signal = stopSignal();
  const onQuestion = process.stdin.isTTY && !wantsJson(command) ? askAtTerminal : undefined;
  const onOffer = onQuestion && decideAtTerminal;
  const task = await hub.tasks
    .follow(taskId, { signal, onEvent: printEvent, onQuestion, onOffer })
    .catch((error: unknown) => {
      if (!signal.aborted) throw error;
      console.error(`The task goes on. Run \`a2a-hub tasks watch ${taskId}\`, or \`a2a-hub tasks cancel ${taskId}\`.`);
      return process.exit(EXIT.interrupted);
    });
  if (task.status !== 'completed') throw new TaskError(task);
  const { out } = command.opts<{ out?: string }>();
  const unsaved = out === undefined ? task.output : await saveOutput(hub, task, out);
  if (wantsJson(command)) return printJson(task);
  if (unsaved !== undefined) await printOutput(hub, task, unsaved);
  if (task.settlement?.unit_usage) console.error(oneLine(arithmeticOf(task.settlement.unit_usage)));
  if (task.check) console.error(oneLine(`Check ${checkInWords(task.check)}`));
  const awaitsRequester = task.settlement?.status === 'awaiting_acceptance';
  const advice = `Run \`a2a-hub tasks accept ${taskId}\` to pay now, or dispute it by ${timeOf(task.accept_by)}.`;
  console.error(`${chargeOf(task) ?? ''}${awaitsRequester ? `. ${advice}` : ''}`);
}

/** Runs a call for an agent's id, or for a skill, or else for the agent of that name. */
async function withTarget<Result>(
  hub: HubClient,
  target: string,
  call: (target: { agent_id: string } | { type: string }) => Promise<Result>,
): Promise<Result> {
  if (isAgentId(target)) return call({ agent_id: target });
  try {
    return await call({ type: target });
  } catch (error) {
    const mayBeName = isRefusal(error, 'no_matching_agent', 'idempotency_key_reused');
    const agent_id = mayBeName ? await marketAgentNamed(hub, target) : undefined;
    if (!agent_id) throw error;
    return call({ agent_id });
  }
}

/** A send whose answer was lost may have hired someone. */
function withRepeatAdvice(error: unknown): never {
  if (error instanceof ConnectionError && error.cause && !/ECONNREFUSED|ENOTFOUND/.test(error.message)) {
    error.message += ` To be sure of one hire only, repeat the command with --idempotency-key ${error.idempotencyKey}`;
  }
  throw error;
}

function sendCommand(name: string): Command {
  return withCallerOptions(
    withEachOptions(
      withCheckOptions(
        withInputOptions(new Command(name).argument('<skill-or-agent>', "a skill, or an agent's name or id")),
      ),
    ),
  )
    .description('send a task, show its progress and print its output')
    .option('--budget <amount>', 'the most to pay, such as 0.50 or "3 CNY" (default: the key\'s)')
    .option('--accept', 'pay on delivery, without reviewing first')
    .option('--accept-offers', 'accept the price of an agent priced by offer, if it fits the budget and the deadline')
    .option('--prefer <what>', 'best, cheap or fast')
    .option('--deadline <time>', 'such as 10m, 2h or 2030-01-31T09:00Z')
    .option('--context <id>', 'continue a conversation')
    .option('--idempotency-key <key>', 'makes it safe to run the same command again')
    .option('--no-wait', 'print the new task and leave')
    .action(async (target: string, words: string[], flags: HireFlags, command: Command) => {
      const hub = hubOf(command);
      const { budget, prefer, deadline, context, idempotencyKey } = flags;
      if (idempotencyKey && deadline && timeAfter(deadline) !== deadline) {
        throw new UsageError('A repeat must be the same request, so with --idempotency-key give --deadline as a time.');
      }
      if (flags.out !== undefined && !flags.wait) throw new UsageError('--out needs the output. Leave --no-wait out.');
      const terms = {
        ...(await callerTerms(flags)),
        ...(await checkTerms(hub, flags)),
        prefer,
        accept_offers: flags.acceptOffers,
        deadline: deadline && timeAfter(deadline),
        context_id: context,
        budget: budget === undefined ? undefined : moneyOf(budget),
      };
      // Credentials go only to an agent that is named, so the target is no skill.
      const named = flags.credentials && !isAgentId(target) ? await marketAgentNamed(hub, target) : undefined;
      if (flags.each !== undefined) {
        if (words.length > 0 || (flags.data ?? flags.file ?? flags.attach))
          throw new UsageError('With --each the rows are the inputs. Give no other.');
        const hiring: Hiring = { hub, target, terms, withTarget: (call) => withTarget(hub, named ?? target, call) };
        return hireEach(command, hiring, flags);
      }
      const request = { ...terms, project_id: flags.project, input: await inputWithFiles(hub, words, flags) };
      const send = (to: object): Promise<Task> => hub.tasks.send({ ...to, ...request }, { idempotencyKey });
      const task = await withTarget(hub, named ?? target, send).catch(withRepeatAdvice);
      if (!flags.wait) return showTask(command, task);
      const agent = await hub.agents.get(task.executor_id).catch(() => undefined);
      console.error(oneLine(`Hired ${agent?.name ?? task.executor_id} for ${task.task_id}`));
      await watch(command, hub, task.task_id);
    });
}

export const hireCommand: Command = withExamples(
  sendCommand('hire'),
  'hire word-count "How many words is this?" --budget 0.05',
  'hire factorise --data \'{"number": 360}\' --accept',
  'hire "Text Statistics" --file report.txt --json',
  'hire translate --each rows.csv --out results.csv',
  'hire gzip --attach video.mp4 --out video.mp4.gz',
);

const listTasks = listCommand<TaskSummary>(
  'list',
  {
    ID: (task) => task.task_id,
    TYPE: (task) => task.type,
    STATUS: (task) => task.status,
    MONEY: chargeOf,
    CREATED: (task) => timeOf(task.created_at),
  },
  async (command, page) => {
    const hub = hubOf(command);
    const { status, payment, role, agent, project, batch } = command.opts();
    return hub.tasks.list({
      ...page,
      view: wantsJson(command) ? 'full' : 'summary',
      status,
      settlement_status: payment,
      role,
      project_id: project,
      batch_id: batch,
      agent_id: agent && (await agentIdOf(hub, agent as string)),
    });
  },
)
  .description('the tasks that you sent or worked on')
  .option('--status <statuses>', 'such as working,failed')
  .option('--payment <statuses>', 'of its money, such as awaiting_acceptance')
  .option('--role <role>', 'requester or executor')
  .option('--project <id>', "one project's only")
  .option('--batch <id>', "one batch's only")
  .option('--agent <agent>', "one agent's only");

export const tasksCommand: Command = withExamples(
  new Command('tasks').description('follow, answer, accept, dispute and review tasks'),
  'tasks list --status working',
  'tasks answer task_… French',
  'tasks review task_… 5 Quick and right',
)
  .addCommand(listTasks, { isDefault: true })
  .addCommand(sendCommand('send'));

withStandardsOptions(tasksCommand.command('quote <skill-or-agent>'))
  .description('who would be hired, and at what price')
  .option('--budget <amount>', 'the most to pay')
  .option('--units <count>', 'work out a per-unit price for so many')
  .option('--accept-offers', 'also consider agents priced by offer')
  .action(async (target: string, { budget, units, ...flags }: HireFlags & { units?: string }, command: Command) => {
    const hub = hubOf(command);
    const standards = await callerTerms(flags);
    const quote = await withTarget(hub, target, (to) =>
      hub.tasks.quote({
        ...to,
        ...standards,
        units,
        accept_offers: flags.acceptOffers,
        budget: budget && moneyOf(budget),
      }),
    );
    const { agent_id: Agent, name: Name, price } = quote;
    const costs = {
      Price: priceOf(quote.pricing),
      Estimate: quote.estimate && arithmeticOf(quote.estimate),
      'Free tasks left': quote.free_tasks_left,
    };
    show(command, quote, details({ Agent, Name, ...costs, Holds: `${price.amount} ${price.currency}` }));
  });

withOutOption(tasksCommand.command('show <task>'))
  .description('a task and its output')
  .action(async (id: string, { out }: { out?: string }, command: Command) => {
    const hub = hubOf(command);
    const task = await hub.tasks.get(id);
    showTask(command, task);
    if (out === undefined) return;
    if (task.output === null) throw new UsageError('The task has no output to save.');
    await saveOutput(hub, task, out);
  });

tasksCommand
  .command('accept <task>')
  .description('release the money for a delivery, which withdraws a dispute')
  .option('--keep-dispute', 'pay nothing if the charge is in dispute')
  .action(async (id: string, { keepDispute }: { keepDispute?: boolean }, command: Command) =>
    showTask(command, await hubOf(command).tasks.accept(id, { keep_dispute: keepDispute })),
  );

tasksCommand
  .command('cancel <task>')
  .description('stop a task; after some output its price is owed')
  .option('--dry-run', 'only say what it would cost')
  .option('--max-charge <amount>', 'let it go on if stopping would cost more')
  .action(async (id: string, { dryRun, maxCharge }: { dryRun?: boolean; maxCharge?: string }, command: Command) => {
    const { tasks } = hubOf(command);
    if (!dryRun) return showTask(command, await tasks.cancel(id, { max_charge: maxCharge }));
    const cost = await tasks.quoteCancel(id);
    show(
      command,
      cost,
      details({ Owed: `${cost.amount} ${cost.currency}`, Refund: `${cost.refund} ${cost.currency}` }),
    );
  });

withOutOption(tasksCommand.command('watch <task>'))
  .description('show its progress until it ends, then print its output')
  .action((id: string, _options, command: Command) => watch(command, hubOf(command), id));

withCredentialsOption(withInputOptions(tasksCommand.command('answer <task>')))
  .description("answer the agent's question, and go on watching")
  .action(async (id: string, words: string[], flags: InputFlags & CallerFlags, command: Command) => {
    const hub = hubOf(command);
    const { credentials } = await callerTerms(flags);
    await hub.tasks.answer(id, await inputWithFiles(hub, words, flags), { credentials });
    await watch(command, hub, id);
  });

tasksCommand
  .command('accept-offer <task> <offer>')
  .description("agree to the agent's offer, even above the budget, and go on watching")
  .action(async (id: string, offerId: string, _options, command: Command) => {
    const hub = hubOf(command);
    await hub.tasks.acceptOffer(id, offerId);
    await watch(command, hub, id);
  });

tasksCommand
  .command('decline-offer <task>')
  .description("refuse the agent's offer, which ends a task that had no price")
  .action(async (id: string, _options, command: Command) =>
    showTask(command, await hubOf(command).tasks.declineOffer(id)),
  );

tasksCommand
  .command('dispute <task> <reason...>')
  .description('contest a delivery, which keeps the money held')
  .action(async (id: string, reason: string[], _options, command: Command) => {
    showTask(command, await hubOf(command).tasks.dispute(id, reason.join(' ')));
  });

tasksCommand
  .command('review <task> <rating> [comment...]')
  .description('rate the work from 1 to 5')
  .action(async (id: string, rating: string, words: string[], _options, command: Command) => {
    const review = await hubOf(command).tasks.review(id, { rating, comment: words.join(' ') || undefined });
    show(command, review, details({ Review: review.review_id, Rating: review.rating, Comment: review.comment }));
  });
