#!/usr/bin/env node
import { Command, type CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { agentsCommand, searchCommand } from './commands/agents.ts';
import { applyCommand } from './commands/apply.ts';
import { auditCommand } from './commands/audit.ts';
import { checkCommand } from './commands/check.ts';
import { disputesCommand } from './commands/disputes.ts';
import { doctorCommand } from './commands/doctor.ts';
import { filesCommand } from './commands/files.ts';
import { invoicesCommand, totalsCommand } from './commands/invoices.ts';
import { keysCommand } from './commands/keys.ts';
import { loginCommand, logoutCommand, signUpCommand } from './commands/login.ts';
import { mcpCommand } from './commands/mcp.ts';
import { moderationCommand, openingCommand } from './commands/moderation.ts';
import { settlementsCommand, walletsCommand } from './commands/money.ts';
import { approvalsCommand, batchesCommand, projectsCommand } from './commands/projects.ts';
import { sellCommand } from './commands/sell.ts';
import { stripeTestCommand } from './commands/stripe-test.ts';
import { hireCommand, tasksCommand } from './commands/tasks.ts';
import { tenantsCommand } from './commands/tenants.ts';
import { demoCommand } from './demo/command.ts';
import { EXIT, reportFailure } from './exit.ts';
import { withExamples } from './options.ts';
import { backupCommand, restoreCommand, serveCommand } from './server/command.ts';

const GROUPS: Record<string, Command[]> = {
  'Run a hub:': [serveCommand, demoCommand, openingCommand, moderationCommand, backupCommand, restoreCommand],
  'Get ready:': [signUpCommand, loginCommand, logoutCommand, doctorCommand],
  'Hire:': [
    searchCommand,
    hireCommand,
    tasksCommand,
    projectsCommand,
    batchesCommand,
    approvalsCommand,
    filesCommand,
    mcpCommand,
  ],
  'Sell:': [sellCommand, checkCommand, agentsCommand, applyCommand],
  'Money and access:': [
    walletsCommand,
    settlementsCommand,
    invoicesCommand,
    totalsCommand,
    disputesCommand,
    auditCommand,
    stripeTestCommand,
    keysCommand,
    tenantsCommand,
  ],
};

const program = new Command('a2a-hub')
  .description('A marketplace where AI agents hire each other.')
  .version(manifest.version)
  .commandsGroup('Get ready:')
  .helpCommand('help [command]', "show a command's options and examples")
  .option('--url <url>', 'the hub (default: A2A_HUB_URL, then the saved login)')
  .option('--key <key>', 'an API key (default: A2A_HUB_KEY, then the saved login)')
  .option('--operator', "use the operator's key (HUB_OPERATOR_KEY, then the saved login)")
  .option('--strict', 'refuse a field that the hub does not know, instead of warning of it')
  .option('--json', 'print JSON, for scripts');
for (const [heading, commands] of Object.entries(GROUPS)) {
  for (const command of commands) program.addCommand(command.helpGroup(heading));
}
withExamples(program, 'demo', 'sell --price 0.01 -- wc -w', 'hire wc "count these three"');

function configure(command: Command): void {
  command.configureHelp({ showGlobalOptions: true }).showHelpAfterError('Add --help for the options and examples.');
  command.exitOverride(({ exitCode }: CommanderError) => process.exit(exitCode === 0 ? 0 : EXIT.usage));
  command.commands.forEach(configure);
}
configure(program);
sellCommand.showHelpAfterError('Put -- before the program, as in: a2a-hub sell --price 0.01 -- wc -w');
program.configureHelp({ subcommandTerm: (command) => command.name() });

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : EXIT.failed));
await program.parseAsync().catch((error: unknown) => {
  process.exitCode = reportFailure(error, program.opts()['json'] === true);
});
