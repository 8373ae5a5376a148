import type { Agent } from '@a2a-hub/contracts/agents';
import type { Report } from '@a2a-hub/contracts/moderation';
import { Command, Option } from 'commander';
import { agentIdOf } from '../agent-names.ts';
import { EXIT } from '../exit.ts';
import { listCommand, show, withExamples } from '../options.ts';
import { type Columns, inOwnLanguage, oneLine, table } from '../output.ts';
import { hubOf } from '../session.ts';
import { agentDetails } from './agents.ts';

const WAITING: Columns<Agent> = {
  ID: (agent) => agent.agent_id,
  NAME: (agent) => agent.name,
  ADDRESS: (agent) => (agent.kind === 'pull' ? null : agent.endpoint),
  DESCRIPTION: (agent) => inOwnLanguage(agent.description),
};

const REPORTS: Columns<Report> = {
  ID: (report) => report.report_id,
  AGENT: (report) => report.agent_name,
  STATUS: (report) => report.status,
  REASON: (report) => report.reason,
};

export const moderationCommand: Command = withExamples(
  new Command('moderation').description('for the operator: listings that wait for review, and reports'),
  'moderation approve "Contract reader"',
  'moderation reject "Contract reader" Say what it does',
  'moderation reports',
)
  .addCommand(
    listCommand<Agent>('list', WAITING, (command, page) =>
      hubOf(command, 'operator').agents.list({ ...page, status: 'pending_review' }),
    ).description('the listings that wait for review'),
    { isDefault: true },
  )
  .addCommand(
    listCommand<Report>('reports', REPORTS, (command, page) =>
      hubOf(command, 'operator').moderation.reports({ ...page, status: command.opts()['status'] }),
    )
      .description('what tenants have reported')
      .addOption(
        new Option('--status <status>', 'which reports').choices(['open', 'upheld', 'dismissed']).default('open'),
      ),
  );

moderationCommand
  .command('approve <agent>')
  .description('make a listing public')
  .option('--digest <digest>', 'the listing_review.digest that you read; refuse if the listing has changed since')
  .action(async (agent: string, { digest }: { digest?: string }, command: Command) => {
    const hub = hubOf(command, 'operator');
    const approved = await hub.moderation.approve(await agentIdOf(hub, agent), { digest });
    show(command, approved, agentDetails(approved));
  });

moderationCommand
  .command('reject <agent> <reason...>')
  .description('turn a listing down, and tell its owner why')
  .action(async (agent: string, reason: string[], _options, command: Command) => {
    const hub = hubOf(command, 'operator');
    const rejected = await hub.moderation.reject(await agentIdOf(hub, agent), { reason: reason.join(' ') });
    show(command, rejected, agentDetails(rejected));
  });

moderationCommand
  .command('suspend <report> [reason...]')
  .description('uphold a report, and suspend its agent')
  .action(async (reportId: string, reason: string[], _options, command: Command) => {
    const report = await hubOf(command, 'operator').moderation.suspend(reportId, reason.join(' ') || undefined);
    show(command, report, table([report], REPORTS));
  });

moderationCommand
  .command('dismiss <report>')
  .description('close a report, and leave its agent as it is')
  .action(async (reportId: string, _options, command: Command) => {
    const report = await hubOf(command, 'operator').moderation.dismiss(reportId);
    show(command, report, table([report], REPORTS));
  });

export const openingCommand: Command = withExamples(
  new Command('opening').description('for the operator: what is left to do before the market opens'),
  'opening',
).action(async (_options, command: Command) => {
  const opening = await hubOf(command, 'operator').opening();
  const steps = [...opening.first_steps, ...opening.before_opening];
  show(
    command,
    opening,
    steps.map(({ status, detail }) => status.replace('_', ' ').padEnd(9) + oneLine(detail)).join('\n'),
  );
  if (!opening.ready) process.exitCode = EXIT.failed;
});
