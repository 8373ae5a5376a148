import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { Totals, TotalsQuery } from '@a2a-hub/contracts/statements';
import { readClosedUntil, rowsToSum, spanOf, type WalletName } from '../ledger/index.ts';
import type { Actor } from '../platform/actor.ts';
import { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { toCsv } from '../platform/csv.ts';
import { statementWallet } from './statements.ts';
import { CHARGE_SUMS, NO_KEY } from './summaries.ts';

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

async function findSums({ db }: Hub, wallet: WalletName, query: TotalsQuery): Promise<SumsRow[]> {
  const [group, prefix, names] =
    query.by === 'agent'
      ? [Prisma.sql`agent_id`, 'agt', Prisma.sql`agents`]
      : [Prisma.sql`nullif(key_id, ${NO_KEY})`, 'key', Prisma.sql`api_keys`];
  const charges = await rowsToSum(db, CHARGE_SUMS, spanOf(query), { closedUntil: await readClosedUntil(db), wallet });
  return db.$queryRaw`
    SELECT sums.*, named.name FROM (
      SELECT id_of(${prefix}, ${group}) COLLATE "C" AS id, sum(settlements)::int AS settlements, sum(spent)::bigint AS spent,
        sum(earned)::bigint AS earned, sum(fees)::bigint AS fees, sum(fees_in_spent)::bigint AS fees_in_spent
      FROM ${charges} AS charges GROUP BY ${group}) AS sums
    LEFT JOIN ${names} AS named USING (id)
    ORDER BY spent + earned DESC, id`;
}

/** What a tenant spent and earned in a period, for each agent or for each of its keys. The largest come first. */
export async function readTotals(hub: Hub, actor: Actor, query: TotalsQuery): Promise<Totals> {
  const { by, currency = hub.settings.HUB_CURRENCY } = query;
  const wallet = statementWallet(hub, actor, query);
  const rows = wallet ? await findSums(hub, wallet, query) : [];
  const items = rows.map((row) => ({ id: row.id, name: row.name, ...sumsOf([row]) }));
  return { currency, by, items, total: sumsOf(rows) };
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
