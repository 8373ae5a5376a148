import type { ApiKey, KeyChange } from '@a2a-hub/contracts/keys';
import type { Scope } from '@a2a-hub/contracts/scopes';
import type { HubClient } from '@a2a-hub/sdk/client';
import { Command } from 'commander';
import type { z } from 'zod';
import { agentIdOf } from '../agent-names.ts';
import { UsageError } from '../exit.ts';
import { listCommand, listOf, moneyOf, positiveInteger, show, withExamples } from '../options.ts';
import { details } from '../output.ts';
import { hubOf } from '../session.ts';

interface KeyFlags {
  scope?: Scope[];
  defaultBudget?: string;
  perTask?: string;
  perDay?: string;
  perMonth?: string;
  approveAbove?: string;
  agent?: string[];
}

function limitsOf({ limits }: ApiKey): string {
  const amounts = { task: limits.per_task, day: limits.per_day, month: limits.per_month };
  const set = Object.entries(amounts).flatMap(([span, amount]) =>
    amount ? `${amount} ${limits.currency} a ${span}` : [],
  );
  if (limits.approve_above) set.push(`approval above ${limits.approve_above} ${limits.currency}`);
  return set.join(', ') || 'none';
}

export function showKey(command: Command, key: ApiKey & { api_key?: string }): void {
  const fields = { Key: key.key_id, Name: key.name, Scopes: key.scopes.join(', '), Limits: limitsOf(key) };
  show(
    command,
    key,
    details({
      ...fields,
      'App at': key.client?.returns_to,
      'Only project': key.project_id,
      'Only agents': key.limits.allowed_agents?.join(', '),
      Revoked: key.revoked_at,
      'API key': key.api_key && `${key.api_key} (shown once)`,
    }),
  );
}

function withKeyOptions(command: Command): Command {
  return command
    .option('--scope <scope>', 'read, tasks:send, tasks:execute, agents:write, billing or admin', listOf)
    .option('--default-budget <amount>', 'the budget of a task that names none')
    .option('--per-task <amount>', 'the most that one task may cost, or "none"')
    .option('--per-day <amount>', 'the most to spend in a day, or "none"')
    .option('--per-month <amount>', 'the most to spend in a month, or "none"')
    .option('--approve-above <amount>', 'a task or a batch that can cost more waits for approval, or "none"')
    .option('--agent <agent...>', 'the only agents that it may hire, by name or id, or "any"');
}

function allowedAgents(hub: HubClient, agents: string[]): Promise<string[]> | null {
  return /^\s*any\s*$/i.test(agents.join()) ? null : Promise.all(agents.map((agent) => agentIdOf(hub, agent)));
}

async function changeOf(hub: HubClient, flags: KeyFlags): Promise<z.input<typeof KeyChange>> {
  const { scope, defaultBudget, perTask, perDay, perMonth, approveAbove, agent } = flags;
  const limits: Record<string, string | null> = {};
  const given = { per_task: perTask, per_day: perDay, per_month: perMonth, approve_above: approveAbove };
  for (const [span, text] of Object.entries(given)) {
    if (text === undefined) continue;
    const { amount, currency } = moneyOf(text);
    limits[span] = /^\s*none\s*$/i.test(text) ? null : amount;
    if (currency && (limits['currency'] ??= currency.toUpperCase()) !== currency.toUpperCase()) {
      throw new UsageError("A key's limits are all in one currency.");
    }
  }
  return {
    scopes: scope,
    limits: { ...limits, allowed_agents: agent && (await allowedAgents(hub, agent)) },
    default_budget: defaultBudget === undefined ? undefined : moneyOf(defaultBudget),
  };
}

export const keysCommand: Command = withExamples(
  new Command('keys').description("your tenant's API keys and their spending limits"),
  'keys create Assistant --scope read,tasks:send --per-day 5',
  'keys rotate key_… --overlap 3600',
).addCommand(
  listCommand<ApiKey>(
    'list',
    { ID: (key) => key.key_id, NAME: (key) => key.name, SCOPES: (key) => key.scopes.join(' '), LIMITS: limitsOf },
    (command, page) => hubOf(command).keys.list(page),
  ).description('the keys in use'),
  { isDefault: true },
);

withKeyOptions(keysCommand.command('create <name...>'))
  .description('a new key, by default with every scope but admin')
  .action(async (name: string[], flags: KeyFlags, command: Command) => {
    const hub = hubOf(command);
    showKey(command, await hub.keys.create({ ...(await changeOf(hub, flags)), name: name.join(' ') }));
  });

withKeyOptions(keysCommand.command('update <key>'))
  .description('change its scopes or limits')
  .action(async (id: string, flags: KeyFlags, command: Command) => {
    const hub = hubOf(command);
    showKey(command, await hub.keys.update(id, await changeOf(hub, flags)));
  });

keysCommand
  .command('rotate <key>')
  .description('give it a new secret')
  .option('--overlap <seconds>', 'how long the old secret keeps working', positiveInteger)
  .action(async (id: string, { overlap }: { overlap?: number }, command: Command) => {
    showKey(command, await hubOf(command).keys.rotate(id, { overlap_seconds: overlap }));
  });

keysCommand
  .command('revoke <key>')
  .description('end it, with its access tokens')
  .action(async (id: string, _options, command: Command) => showKey(command, await hubOf(command).keys.revoke(id)));
