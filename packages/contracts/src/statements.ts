import { z } from 'zod';
import { choice, DateOrTimeInput, PageQuery, Timestamp } from './common.ts';
import { Amount, Currency } from './money.ts';
import { TenantFilter } from './wallets.ts';

/** The most rows in one CSV. */
export const MAX_EXPORT_ROWS = 100_000;

export const Format = choice(['json', 'csv'])
  .default('json')
  .describe('`csv` answers with every matching row, at most 100,000, and ignores `limit` and `cursor`.');

export const Period = z.object({
  from: DateOrTimeInput.optional().describe('Included. A bare date is the start of that day in UTC.'),
  to: DateOrTimeInput.optional().describe('Not included.'),
});
export type Period = z.output<typeof Period>;

const Scope = Period.extend({
  currency: Currency.optional().describe("Defaults to the hub's currency."),
  tenant_id: TenantFilter,
  format: Format,
});

export const StatementQuery = Scope.extend(PageQuery.shape);
export type StatementQuery = z.output<typeof StatementQuery>;

export const STATEMENT_KINDS = [
  'credit',
  'debit',
  'top_up',
  'top_up_refund',
  'chargeback',
  'reversal_undone',
  'debt_repayment',
  'hold',
  'charge',
  'release',
  'earning',
  'payout',
  'payout_returned',
  'refund',
  'refund_given',
  'refund_cover',
] as const;

export const StatementLine = z
  .object({
    transfer_id: z.string(),
    created_at: Timestamp,
    kind: z.enum(STATEMENT_KINDS).describe('A hold ends in a `charge`, or in a `release` when nothing is charged.'),
    currency: z.string(),
    amount: Amount.describe('The change to `balance`, with its sign.'),
    held_change: Amount,
    net_change: Amount.describe('What the wallet gained or lost, held money included. A hold or a release is 0.'),
    charged: Amount.describe('What a `charge` cost. It is negative in a `refund`, and so is `fee`.'),
    returned: Amount.describe('The part of a hold that came back, in a `charge` or a `release`.'),
    fee: Amount.describe(
      "The hub's fee: part of `charged`, already taken from an `earning`, and paid on top of a `top_up`.",
    ),
    balance: Amount.describe('After this line: promotional, paid-in and earned money, less any debt.'),
    held: Amount.describe('After this line.'),
    task_id: z.string().nullable(),
    agent_id: z.string().nullable(),
    agent_name: z.string().nullable(),
    key_id: z.string().nullable().describe('Your key that caused it.'),
    note: z.string().nullable(),
    entries: z.array(z.object({ account: z.string(), amount: Amount })).describe("The wallet's ledger entries."),
  })
  .meta({ id: 'StatementLine' });
export type StatementLine = z.infer<typeof StatementLine>;

export const TotalsQuery = Scope.extend({
  by: choice(['agent', 'key', 'tenant']).default('agent').describe('`tenant` is for the operator, across tenants.'),
});
export type TotalsQuery = z.output<typeof TotalsQuery>;

const Sums = z.object({
  settlements: z.int(),
  spent: Amount,
  earned: Amount.describe('After fees.'),
  fees: Amount.describe('What the hub kept of your earnings.'),
  fees_in_spent: Amount.optional().describe('What the hub kept of `spent`. Left out when nothing was spent.'),
});

export const Totals = z
  .object({
    currency: z.string(),
    by: z.enum(['agent', 'key', 'tenant']),
    items: z.array(
      z.object({
        id: z.string().nullable().describe('Null gathers what no key of yours caused, such as earnings.'),
        name: z.string().nullable(),
        ...Sums.shape,
      }),
    ),
    total: Sums,
  })
  .meta({ id: 'Totals', description: 'What settled in the period, less what was refunded in it.' });
export type Totals = z.infer<typeof Totals>;
