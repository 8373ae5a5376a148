import type { InvoiceLanguage, InvoiceLine, InvoiceParty, InvoiceSummary } from '@a2a-hub/contracts/invoices';
import type { Totals, TotalsQuery } from '@a2a-hub/contracts/statements';
import { Command } from 'commander';
import { UsageError } from '../exit.ts';
import { listCommand, show, withExamples } from '../options.ts';
import { type Columns, details, table } from '../output.ts';
import { hubOf } from '../session.ts';

const nameOf = (party: InvoiceParty | null): string | undefined => party?.legal_name ?? party?.name;

const COLUMNS: Columns<InvoiceSummary> = {
  ID: (invoice) => invoice.invoice_id,
  NUMBER: (invoice) => invoice.number,
  MONTH: (invoice) => invoice.month,
  TO: (invoice) => nameOf(invoice.recipient),
  TOTAL: ({ total, currency }) => `${total} ${currency}`,
  FEE: (invoice) => invoice.fee,
};

const LINE_COLUMNS: Columns<InvoiceLine> = {
  ITEM: (line) => line.agent_name ?? line.type.replaceAll('_', ' '),
  WITH: (line) => nameOf(line.counterparty),
  SETTLEMENTS: (line) => line.settlements,
  AMOUNT: (line) => line.amount,
  FEE: (line) => line.fee,
};

function withFilters(command: Command): Command {
  return command
    .option('--month <month>', 'such as 2030-01')
    .option('--kind <kind>', 'invoice, statement or credit_note')
    .option('--tenant <tenant>', "for the operator: one tenant's");
}

function filtersOf(command: Command): object {
  const { month, kind, tenant } = command.opts();
  return { month, kind, tenant_id: tenant };
}

export const invoicesCommand: Command = withExamples(
  new Command('invoices').description("invoices, sellers' statements and credit notes"),
  'invoices list --month 2030-01',
  'invoices print doc_… --language zh-CN > invoice.html',
  'invoices profile --legal-name "Example GmbH" --country DE',
).addCommand(
  withFilters(
    listCommand('list', COLUMNS, (command, page) => hubOf(command).invoices.list({ ...page, ...filtersOf(command) })),
  ).description('the latest month first'),
  { isDefault: true },
);

withFilters(invoicesCommand.command('export'))
  .description('print the list as CSV')
  .action(async (_options, command: Command) => {
    process.stdout.write(await hubOf(command).invoices.csv(filtersOf(command)));
  });

invoicesCommand
  .command('show <invoice>')
  .description('one document, with its lines')
  .action(async (id: string, _options, command: Command) => {
    const invoice = await hubOf(command).invoices.get(id);
    const { number, month, issuer, recipient, total, fee, earned, currency, corrects, taxes } = invoice;
    const heading = details({
      Number: number,
      Month: month,
      From: nameOf(issuer),
      To: nameOf(recipient),
      Corrects: corrects?.number,
      Total: `${total} ${currency}`,
      Fee: fee,
      Earned: earned,
      Tax: taxes.map((tax) => `${tax.amount}, included in ${tax.gross} at ${tax.rate}%`).join(),
    });
    show(command, invoice, `${heading}\n\n${table(invoice.lines, LINE_COLUMNS)}`);
  });

invoicesCommand
  .command('print <invoice>')
  .description('one document as an HTML page')
  .option('--language <language>', 'en (the default) or zh-CN')
  .action(async (id: string, { language }: { language?: InvoiceLanguage }, command: Command) => {
    console.log(await hubOf(command).invoices.html(id, { language }));
  });

invoicesCommand
  .command('profile')
  .description('show or change how invoices name your tenant')
  .option('--legal-name <name>', 'the name in law')
  .option('--address <address>', 'it may have several lines')
  .option('--country <code>', 'two letters, such as DE')
  .option('--tax-id <id>', 'such as a VAT number')
  .action(async (given: Partial<Record<'legalName' | 'address' | 'country' | 'taxId', string>>, command: Command) => {
    const hub = hubOf(command);
    const own = (await hub.me()).tenant;
    if (!own) throw new UsageError("This needs a tenant's key. The operator's own profile is in the hub's settings.");
    let { billing_profile: profile } = await hub.tenants.get(own.tenant_id);
    if (Object.keys(given).length > 0) {
      const {
        legalName = profile?.legal_name ?? own.name,
        address = profile?.address,
        country = profile?.country,
        taxId = profile?.tax_id,
      } = given;
      const billing_profile = { legal_name: legalName, address, country: country || null, tax_id: taxId };
      profile = (await hub.tenants.update(own.tenant_id, { billing_profile })).billing_profile;
    }
    const fields = profile && {
      'Legal name': profile.legal_name,
      Address: profile.address,
      Country: profile.country,
      'Tax ID': profile.tax_id,
    };
    show(command, profile, fields ? details(fields) : 'There is no billing profile yet.');
  });

const TOTAL_COLUMNS: Columns<Totals['items'][number]> = {
  NAME: (row) => row.name,
  ID: (row) => row.id,
  SETTLEMENTS: (row) => row.settlements,
  SPENT: (row) => row.spent,
  EARNED: (row) => row.earned,
};

export const totalsCommand: Command = withExamples(
  new Command('totals').description('what was spent and earned in a period'),
  'totals --by key',
  'totals --by tenant --from 2030-01-01 --to 2030-02-01',
)
  .option('--by <what>', 'agent (the default), key, or for the operator tenant')
  .option('--from <date>', 'such as 2030-01-01, in UTC')
  .option('--to <date>', 'not included')
  .option('--currency <code>', "default: the hub's")
  .action(async (query: { by?: TotalsQuery['by'] }, command: Command) => {
    const totals = await hubOf(command, query.by === 'tenant' ? 'operator' : undefined).wallets.totals(query);
    const last = { id: null, name: `Total in ${totals.currency}`, ...totals.total };
    show(command, totals, table([...totals.items, last], TOTAL_COLUMNS));
  });
