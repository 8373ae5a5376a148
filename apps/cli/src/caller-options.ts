import type { TaskRequest } from '@a2a-hub/sdk/tasks';
import type { Command } from 'commander';
import { parseDocument, readText } from './files.ts';

export interface CallerFlags {
  minReputation?: string;
  verifiedOnly?: boolean;
  onBehalfOf?: string;
  credentials?: string;
}

export function withStandardsOptions(command: Command): Command {
  return command
    .option('--min-reputation <score>', 'only an agent with at least this reputation, from 0 to 5')
    .option('--verified-only', 'only an agent whose owner has proved its domain');
}

/** In a file, since other users of the machine can read a command line. */
export function withCredentialsOption(command: Command): Command {
  return command.option(
    '--credentials <file>',
    'headers that the agent asks for, in a JSON or YAML file, or - for standard input',
  );
}

export function withCallerOptions(command: Command): Command {
  return withCredentialsOption(withStandardsOptions(command)).option(
    '--on-behalf-of <user>',
    'tell the agent whom you act for',
  );
}

export async function callerTerms(
  flags: CallerFlags,
): Promise<Pick<TaskRequest, 'min_reputation' | 'verified_only' | 'on_behalf_of' | 'credentials'>> {
  const file = flags.credentials;
  return {
    min_reputation: flags.minReputation,
    verified_only: flags.verifiedOnly,
    on_behalf_of: flags.onBehalfOf,
    credentials: file ? ((await parseDocument(await readText(file), file)) as TaskRequest['credentials']) : undefined,
  };
}
