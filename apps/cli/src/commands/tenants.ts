import { nameKey } from '@a2a-hub/contracts/agents';
import type { Tenant } from '@a2a-hub/contracts/tenants';
import { CreditInput } from '@a2a-hub/contracts/wallets';
import type { HubClient } from '@a2a-hub/sdk/client';
import { Command } from 'commander';
import { UsageError } from '../exit.ts';
import { listCommand, moneyOf, show, withExamples } from '../options.ts';
import { details, table } from '../output.ts';
import { hubOf } from '../session.ts';
import { showKey } from './keys.ts';
import { logIn } from './login.ts';
import { WALLET_COLUMNS } from './money.ts';

async function amountOf(hub: HubClient, words: string[]): Promise<{ amount: string; currency: string }> {
  const { amount, currency = (await hub.info()).currency } = moneyOf(words.join(' '));
  return { amount, currency };
}

/** Names need not be unique, so money goes only to the one tenant that has exactly this name. */
async function tenantIdOf(hub: HubClient, idOrName: string): Promise<string> {
  if (/^\s*ten_\w+\s*$/.test(idOrName)) return idOrName;
  const found = await hub.tenants.list({ q: idOrName, limit: 100 }).toArray();
  const ids = found.filter(({ name }) => nameKey(name) === nameKey(idOrName)).map(({ tenant_id }) => tenant_id);
  if (ids.length > 1) throw new UsageError(`Several tenants are named "${idOrName}". Give one id: ${ids.join(', ')}.`);
  if (!ids[0]) throw new UsageError(`No tenant is named "${idOrName}". Find its name or id with \`a2a-hub tenants\`.`);
  return ids[0];
}

export const tenantsCommand: Command = withExamples(
  new Command('tenants').description('for the operator: tenants, their credit and their keys'),
  'tenants create "Research team" --credit 25',
  'tenants credit "Research team" 100 CNY --promotional',
).addCommand(
  listCommand<Tenant>(
    'list',
    { ID: (tenant) => tenant.tenant_id, NAME: (tenant) => tenant.name, STATUS: (tenant) => tenant.status },
    (command, page) => hubOf(command, 'operator').tenants.list({ ...page, q: command.opts()['name'] }),
  )
    .description('every tenant')
    .option('--name <text>', 'part of a name'),
  { isDefault: true },
);

tenantsCommand
  .command('create <name...>')
  .description('a tenant, with its first key')
  .option('--credit <amount>', 'money to start with')
  .option('--login', 'also save its key as your login')
  .action(async (name: string[], { credit, login }: { credit?: string; login?: boolean }, command: Command) => {
    const hub = hubOf(command, 'operator');
    const amount = credit === undefined ? undefined : await amountOf(hub, [credit]);
    const mistake = amount && CreditInput.safeParse(amount).error?.issues[0];
    if (mistake) throw new UsageError(`--credit: ${mistake.message}`);
    const tenant = await hub.tenants.create(name.join(' '));
    // Shown before the credit, which may be refused, since the key cannot be read again.
    show(
      command,
      tenant,
      details({ Tenant: tenant.tenant_id, Name: tenant.name, 'API key': `${tenant.api_key} (shown once)` }),
    );
    if (login) {
      await logIn(command, tenant.api_key);
      console.error('Its key is saved as your login.');
    }
    if (!amount) return;
    const { wallet } = await hub.tenants.credit(tenant.tenant_id, amount);
    console.error(`It has ${wallet.available} ${wallet.currency}.`);
  });

tenantsCommand
  .command('credit <tenant> <amount...>')
  .description("add money to a tenant's wallet")
  .option('--promotional', 'a gift, which never becomes cash')
  .option('--reason <text>', "shown on the tenant's statement")
  .action(
    async (tenant: string, amount: string[], flags: { promotional?: boolean; reason?: string }, command: Command) => {
      const hub = hubOf(command, 'operator');
      const credit = await hub.tenants.credit(await tenantIdOf(hub, tenant), {
        ...(await amountOf(hub, amount)),
        ...flags,
      });
      show(command, credit, table([credit.wallet], WALLET_COLUMNS));
    },
  );

tenantsCommand
  .command('debit <tenant> <amount...>')
  .description("take money from a tenant's wallet")
  .requiredOption('--reason <text>', "shown on the tenant's statement")
  .action(async (tenant: string, amount: string[], { reason }: { reason: string }, command: Command) => {
    const hub = hubOf(command, 'operator');
    const debit = await hub.tenants.debit(await tenantIdOf(hub, tenant), { ...(await amountOf(hub, amount)), reason });
    show(command, debit, table([debit.wallet], WALLET_COLUMNS));
  });

tenantsCommand
  .command('allowance <tenant> <amount...>')
  .description('fill its wallet to this amount once a month, with promotional credit; 0 ends that')
  .action(async (tenant: string, amount: string[], _options, command: Command) => {
    const hub = hubOf(command, 'operator');
    const changed = await hub.tenants.update(await tenantIdOf(hub, tenant), {
      monthly_allowance: await amountOf(hub, amount),
    });
    const allowance = changed.monthly_allowance;
    show(
      command,
      changed,
      details({
        Tenant: changed.name,
        Allowance: allowance ? `${allowance.amount} ${allowance.currency} a month` : 'none',
      }),
    );
  });

tenantsCommand
  .command('issue-key <tenant>')
  .description('a new key with every scope, for a tenant that has lost its own')
  .action(async (tenant: string, _options, command: Command) => {
    const hub = hubOf(command, 'operator');
    showKey(command, await hub.tenants.issueKey(await tenantIdOf(hub, tenant)));
  });
