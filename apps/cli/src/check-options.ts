import type { Agent } from '@a2a-hub/contracts/agents';
import type { TaskCheck } from '@a2a-hub/contracts/checks';
import type { HubClient } from '@a2a-hub/sdk/client';
import type { TaskRequest } from '@a2a-hub/sdk/tasks';
import type { Command } from 'commander';
import { agentIdOf, hiredAgentIdOf } from './agent-names.ts';
import { UsageError } from './exit.ts';
import { parseDocument, readText } from './files.ts';
import { moneyOf } from './options.ts';

export interface CheckFlags {
  checkSchema?: string;
  judge?: string;
  criteria?: string;
  judgeBudget?: string;
  redos?: string;
  review?: boolean;
}

export function withCheckOptions(command: Command): Command {
  return command
    .option('--check-schema <file>', 'pay only for output that fits this JSON Schema, in a JSON or YAML file')
    .option('--judge <agent>', 'pay only for output that this agent passes')
    .option('--criteria <text>', 'what the judge is to look for')
    .option('--judge-budget <amount>', 'the most that the judge may charge for one try')
    .option('--redos <count>', 'how often the agent tries again under its guarantee, up to 3 (default: 1)')
    .option('--review', 'wait for your acceptance, also when the check passes');
}

/** The check that the options ask for, and when the work is paid. */
export async function checkTerms(
  hub: HubClient,
  { checkSchema: file, judge, criteria, judgeBudget, redos, review, accept }: CheckFlags & { accept?: boolean },
): Promise<Pick<TaskRequest, 'check' | 'acceptance'>> {
  if (accept && review) throw new UsageError('Give --accept or --review, and not both.');
  if (judge === undefined && (criteria ?? judgeBudget) !== undefined) {
    throw new UsageError('--criteria and --judge-budget need --judge.');
  }
  if ((file ?? judge) === undefined) {
    if (redos !== undefined) throw new UsageError('--redos needs --check-schema or --judge.');
    return { acceptance: accept ? 'instant' : 'review' };
  }
  const schema =
    file === undefined ? undefined : ((await parseDocument(await readText(file), file)) as Agent['input_schema']);
  const agent_id = judge === undefined ? undefined : await hiredAgentIdOf(hub, judge);
  const budget = judgeBudget === undefined ? undefined : moneyOf(judgeBudget);
  return { check: { schema, agent_id, criteria, redos, budget }, acceptance: review ? 'review' : 'instant' };
}

/** `checks` holds `schema`, and judges by name or id. */
export async function guaranteeOf(hub: HubClient, checks: string[]): Promise<NonNullable<Agent['guarantee']>> {
  const isSchema = (check: string): boolean => check.toLowerCase() === 'schema';
  const judges = await Promise.all(checks.filter((check) => !isSchema(check)).map((judge) => agentIdOf(hub, judge)));
  return { schema: checks.some(isSchema), judges };
}

export function guaranteeInWords({ guarantee }: Agent): string | undefined {
  return guarantee ? [...(guarantee.schema ? ['any schema'] : []), ...guarantee.judges].join(', ') : undefined;
}

export function checkInWords(check: TaskCheck | undefined): string | undefined {
  if (!check) return undefined;
  const tries = check.tries > 1 ? ` after ${check.tries} tries` : '';
  const cost = Number(check.cost) > 0 ? ` (the judge cost ${check.cost})` : '';
  return `${check.status}${tries}${cost}${check.reason ? `: ${check.reason}` : ''}`;
}
