import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { Totals, TotalsQuery } from '@a2a-hub/contracts/statements';
import { inLongSnapshot, readClosedUntil, rowsToSum, spanOf, type WalletName } from '../ledger/index.ts';
import { type Actor, requireOperator } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { toCsv } from '../platform/csv.ts';
import { requireInOrder, statementWallet } from './statements.ts';
import { CHARGE_SUMS, NO_KEY, OUTCOME_SUMS } from './summaries.ts';

interface SumsRow {
  id: string | null;
  name: string | null;
  settlements: number;
  spent: bigint;
  earned: bigint;
  fees: bigint;
  fees_in_spent: bigint;
}

function sumsOf(rows: SumsRow[]): Totals['total'] {
  const sum = (field: 'spent' | 'earned' | 'fees' | 'fees_in_spent'): string =>
    formatAmount(rows.reduce((total, row) => total + row[field], 0n));
  const settlements = rows.reduce((total, row) => total + row.settlements, 0);
  const spending = rows.some((row) => row.spent !== 0n) && { fees_in_spent: sum('fees_in_spent') };
  return { settlements, spent: sum('spent'), earned: sum('earned'), fees: sum('fees'), ...spending };
}

const GROUPS: Record<TotalsQuery['by'], [group: Prisma.Sql, prefix: string, names: Prisma.Sql]> = {
  agent: [Prisma.sql`agent_id`, 'agt', Prisma.sql`agents`],
  key: [Prisma.sql`nullif(key_id, ${NO_KEY})`, 'key', Prisma.sql`api_keys`],
  tenant: [Prisma.sql`tenant_id`, 'ten', Prisma.sql`tenants`],
};

/** Without a wallet, those of every tenant. */
async function findSums(
  db: Transaction,
  query: TotalsQuery,
  currency: string,
  wallet?: WalletName,
): Promise<SumsRow[]> {
  const [group, prefix, names] = GROUPS[query.by];
  const charges = await rowsToSum(db, CHARGE_SUMS, spanOf(query), { closedUntil: await readClosedUntil(db), wallet });
  return db.$queryRaw`
    SELECT sums.*, named.name FROM (
      SELECT id_of(${prefix}, ${group}) COLLATE "C" AS id, sum(settlements)::int AS settlements, sum(spent)::bigint AS spent,
        sum(earned)::bigint AS earned, sum(fees)::bigint AS fees, sum(fees_in_spent)::bigint AS fees_in_spent
      FROM ${charges} AS charges WHERE currency = ${currency} GROUP BY ${group}) AS sums
    LEFT JOIN ${names} AS named USING (id)
    ORDER BY spent + earned DESC, id`;
}

function totalsOf(by: TotalsQuery['by'], currency: string, rows: SumsRow[]): Totals {
  const items = rows.map((row) => ({ id: row.id, name: row.name, ...sumsOf([row]) }));
  return { currency, by, items, total: sumsOf(rows) };
}

/** A settlement is counted for both its tenants, and once in the total. */
function totalsOfAll(hub: Hub, query: TotalsQuery, currency: string): Promise<Totals> {
  requireInOrder(query);
  return inLongSnapshot(hub, async (db) => {
    const totals = totalsOf('tenant', currency, await findSums(db, query, currency));
    const outcomes = await rowsToSum(db, OUTCOME_SUMS, spanOf(query), { closedUntil: await readClosedUntil(db) });
    const [{ settlements }] = await db.$queryRaw<[{ settlements: number }]>`
      SELECT coalesce(sum(settled), 0)::int AS settlements FROM ${outcomes} AS outcomes WHERE currency = ${currency}`;
    return { ...totals, total: { ...totals.total, settlements } };
  });
}

/** What was spent and earned in a period, by a tenant's agents or keys, or by tenant. The largest come first. */
export async function readTotals(hub: Hub, actor: Actor, query: TotalsQuery): Promise<Totals> {
  const { by, currency = hub.settings.HUB_CURRENCY } = query;
  if (by === 'tenant') requireOperator(actor);
  if (by === 'tenant' && query.tenant_id === undefined) return totalsOfAll(hub, query, currency);
  const wallet = statementWallet(hub, actor, query);
  return totalsOf(by, currency, wallet ? await findSums(hub.db, query, currency, wallet) : []);
}

export function totalsCsv({ currency, items }: Totals): string {
  const rows = items.map((item) => ({ fees_in_spent: formatAmount(0n), ...item, currency }));
  return toCsv(rows, [
    'name',
    'id',
    'settlements',
    { signed: 'spent' },
    { signed: 'earned' },
    { signed: 'fees' },
    'currency',
    { signed: 'fees_in_spent' },
  ]);
}
