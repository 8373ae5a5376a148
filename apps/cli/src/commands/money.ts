import { isOpen, type Settlement } from '@a2a-hub/contracts/settlements';
import type { Wallet } from '@a2a-hub/contracts/wallets';
import { Command } from 'commander';
import { listCommand, show, withExamples } from '../options.ts';
import { type Columns, details, priceDetails, timeOf } from '../output.ts';
import { hubOf } from '../session.ts';

export const WALLET_COLUMNS: Columns<Wallet> = {
  CURRENCY: (wallet) => wallet.currency,
  AVAILABLE: (wallet) => wallet.available,
  HELD: (wallet) => wallet.held,
  EARNED: (wallet) => wallet.earned,
  TENANT: (wallet) => wallet.tenant_id,
};

const SETTLEMENT_COLUMNS: Columns<Settlement> = {
  ID: (settlement) => settlement.settlement_id,
  TASK: (settlement) => settlement.task_id,
  STATUS: (settlement) => settlement.status,
  AMOUNT: ({ amount, currency }) => `${amount} ${currency}`,
  FEE: ({ status, fee }) => (isOpen(status) ? null : fee),
  CUSTOMER: (settlement) => settlement.requester_name,
};

export const walletsCommand: Command = withExamples(
  listCommand('wallets', WALLET_COLUMNS, (command, page) =>
    hubOf(command).wallets.list({ ...page, tenant_id: command.opts()['tenant'] }),
  )
    .description('your balances')
    .argument('[list]', 'may be left out')
    .option('--tenant <tenant>', "for the operator: one tenant's"),
  'wallets',
  'wallets --operator --all --json',
);

function withFilters(command: Command): Command {
  return command
    .option('--status <statuses>', 'such as disputed')
    .option('--role <role>', 'requester or executor')
    .option('--from <date>', 'such as 2030-01-01, in UTC')
    .option('--to <date>', 'not included')
    .option('--date <which>', 'what --from and --to go by: created (the default), or settled as totals do')
    .option('--search <text>', "part of an agent's or a customer's name, or the end of an id");
}

function filtersOf(command: Command): object {
  const { status, role, from, to, date, search } = command.opts();
  return { status, role, from, to, date, q: search };
}

function showSettlement(command: Command, settlement: Settlement, receipt?: string): void {
  const { settlement_id, task_id, status, amount, fee, currency, dispute, settled_at } = settlement;
  const money = {
    Amount: `${amount} ${currency}`,
    Fee: isOpen(status) ? null : `${fee} ${currency}`,
    ...priceDetails(settlement),
    Settled: timeOf(settled_at),
  };
  const fields = {
    Settlement: settlement_id,
    Task: task_id,
    Customer: settlement.requester_name,
    Status: status,
    ...money,
    Dispute: dispute?.reason,
  };
  const statements = (dispute?.statements ?? []).map(({ party, message }, index) => [
    `${index + 1}. ${party}`,
    message,
  ]);
  show(command, settlement, details({ ...fields, ...Object.fromEntries(statements), Receipt: receipt }));
}

export const settlementsCommand: Command = withExamples(
  new Command('settlements').description('what was paid, receipts and disputes'),
  'settlements export --date settled --from 2030-01-01 --to 2030-02-01 > january.csv',
  'settlements list --status disputed --operator',
  'settlements resolve stl_… 0.5 Half was usable',
).addCommand(
  withFilters(
    listCommand('list', SETTLEMENT_COLUMNS, (command, page) =>
      hubOf(command).settlements.list({ ...page, ...filtersOf(command) }),
    ).description('those that you are party to'),
  ),
  { isDefault: true },
);

withFilters(settlementsCommand.command('export'))
  .description('print them as CSV')
  .action(async (_options, command: Command) => {
    process.stdout.write(await hubOf(command).settlements.csv(filtersOf(command)));
  });

settlementsCommand
  .command('show <settlement>')
  .description("one settlement, with its receipt checked against the hub's keys")
  .action(async (id: string, _options, command: Command) => {
    const hub = hubOf(command);
    const [settlement, { verifyReceipt }] = await Promise.all([
      hub.settlements.get(id),
      import('@a2a-hub/sdk/receipts'),
    ]);
    if (settlement.receipt) await verifyReceipt(settlement.receipt, { hub });
    showSettlement(command, settlement, settlement.receipt ? 'signed by the hub; --json prints it' : undefined);
  });

settlementsCommand
  .command('refund <settlement> <reason...>')
  .description('for the payee or the operator: return a settled charge')
  .option('--amount <amount>', 'return only this much (default: all that is left)')
  .action(async (id: string, reason: string[], { amount }: { amount?: string }, command: Command) => {
    const refund = await hubOf(command).settlements.refund(id, { amount, reason: reason.join(' ') });
    const [Amount, total] = [refund.amount, refund.refunded_amount].map((each) => `${each} ${refund.currency}`);
    show(command, refund, details({ Refund: refund.refund_id, Amount, 'Refunded in all': total }));
  });

settlementsCommand
  .command('resolve <settlement> <executor-share> [note...]')
  .description('for the operator: end a dispute, giving the agent a share from 0 to 1')
  .action(async (id: string, share: string, words: string[], _options, command: Command) => {
    const ruling = { executor_share: share, note: words.join(' ') || undefined };
    showSettlement(command, await hubOf(command, 'operator').settlements.resolve(id, ruling));
  });
