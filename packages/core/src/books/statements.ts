import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import type { Period, StatementLine, StatementQuery, TotalsQuery } from '@a2a-hub/contracts/statements';
import { z } from 'zod';
import {
  billedTenant,
  digitsOf,
  duringById,
  inSnapshot,
  readClosedUntil,
  spanOf,
  type TransferRow,
  walletChange,
  walletIdOf,
  type WalletName,
} from '../ledger/index.ts';
import type { Actor } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { invalidField } from '../platform/errors.ts';
import { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { fromUuid, toUuid } from '../platform/ids.ts';
import { decodeCursor, encodeCursor } from '../platform/pages.ts';
import { exportPages } from '../platform/csv.ts';

export function requireInOrder({ from, to }: Period): void {
  if (from && to && to < from) throw invalidField('to', say('period_reversed'));
}

const Micros = z
  .string()
  .regex(/^-?\d{1,30}$/)
  .transform(BigInt);

/** Lines run newest first, so a page starts from the balances after its first line and works backwards. */
const Position = z.object({ before: z.string().regex(/^trf_[\da-f]{32}$/), balance: Micros, held: Micros });
type Position = z.output<typeof Position>;

/** Sorts after every transfer's id. */
const NEWEST = `trf_${'f'.repeat(32)}`;

/** The balances at the end of the period: from the closings if that is in a closed month, or else back from today's. */
async function lastPosition(db: Transaction, wallet: WalletName, to: Date | undefined): Promise<Position> {
  const closedUntil = to && (await readClosedUntil(db));
  if (to && closedUntil && to <= closedUntil) {
    return { before: NEWEST, ...(await walletChange(db, wallet, spanOf({ to }), closedUntil)) };
  }
  const row = await db.wallet.findUnique({ where: { id: walletIdOf(wallet.tenant_id, wallet.currency) } });
  if (!row) return { before: NEWEST, balance: 0n, held: 0n };
  const since = closedUntil && (await walletChange(db, wallet, spanOf({ from: to }), closedUntil));
  const balance = row.promotional_micros + row.paid_in_micros + row.earned_micros + row.debt_micros;
  return { before: NEWEST, balance: balance - (since?.balance ?? 0n), held: row.held_micros - (since?.held ?? 0n) };
}

/** Walks the wallet's two indexes backwards and stops at the limit, so that a page costs the same in a long history. */
async function transfersOf(
  db: Transaction,
  wallet: WalletName,
  period: Period,
  before: string,
  limit: number,
): Promise<Prisma.Sql> {
  const inPeriod = period.from || period.to ? await duringById(db, spanOf(period)) : Prisma.sql`true`;
  const tenantId = Prisma.sql`${digitsOf(wallet.tenant_id)}::uuid`;
  const side = (isOwn: Prisma.Sql): Prisma.Sql => Prisma.sql`(
    SELECT * FROM transfers WHERE ${isOwn} AND currency = ${wallet.currency} AND id < ${digitsOf(before)}::uuid AND ${inPeriod}
    ORDER BY id DESC LIMIT ${limit})`;
  const isPaidByAnother = Prisma.sql`payee_id = ${tenantId} AND tenant_id <> payee_id AND payee_promotional + payee_earned <> 0`;
  return Prisma.sql`${side(Prisma.sql`tenant_id = ${tenantId}`)} UNION ALL ${side(isPaidByAnother)} ORDER BY id DESC LIMIT ${limit}`;
}

type Account = 'promotional' | 'paid_in' | 'earned' | 'held' | 'debt';
type Entry = [account: Account, micros: bigint];

const ENDING: Account[] = ['held', 'promotional', 'paid_in', 'earned'];
const ARRIVING: Account[] = ['promotional', 'debt', 'earned', 'paid_in'];
const LEAVING: Account[] = ['paid_in', 'earned', 'promotional', 'debt'];

/** A line lists its entries in the order in which that kind of transfer fills or empties the accounts. */
const ACCOUNTS: Record<TransferRow['kind'], Account[]> = {
  hold: ['promotional', 'paid_in', 'earned', 'held'],
  settlement: ENDING,
  release: ENDING,
  credit: ARRIVING,
  top_up: ARRIVING,
  reversal_undone: ARRIVING,
  payout_returned: ARRIVING,
  debit: LEAVING,
  top_up_refund: LEAVING,
  chargeback: LEAVING,
  debt_repayment: LEAVING,
  payout: ['earned', 'paid_in', 'debt'],
  payout_sent: [],
  refund: ARRIVING,
  refund_cover: LEAVING,
};

interface LineRow extends TransferRow {
  agent_name: string | null;
  refund: { task_id: string | null; reason: string } | null;
}

function sumOf(entries: Entry[]): bigint {
  return entries.reduce((sum, [, micros]) => sum + micros, 0n);
}

/** Writes the line, and moves the position to just before it. A tenant that hires its own agent is on both sides of one. */
function stepBack(position: Position, tenantId: string, row: LineRow): StatementLine {
  const isOwn = (uuid: string | null): boolean => uuid !== null && fromUuid('ten', uuid) === tenantId;
  const own = isOwn(row.tenant_id) ? ACCOUNTS[row.kind].map((account): Entry => [account, row[account]]) : [];
  const pay = isOwn(row.payee_id)
    ? (['promotional', 'earned'] as const).map((account): Entry => [account, row[`payee_${account}`]])
    : [];
  const entries = [...own, ...pay].filter(([, micros]) => micros !== 0n);
  const heldChange = isOwn(row.tenant_id) ? row.held : 0n;
  const change = sumOf(entries) - heldChange;
  const charged = row.ends || row.kind === 'refund' ? -sumOf(own) : 0n;
  const settled = heldChange === 0n ? 'earning' : 'charge';
  const isGiven = row.kind === 'refund' && !isOwn(row.tenant_id);
  const kind = row.kind === 'settlement' ? settled : isGiven ? 'refund_given' : (row.kind as StatementLine['kind']);
  const line = {
    transfer_id: fromUuid('trf', row.id),
    created_at: row.created_at.toISOString(),
    kind,
    currency: row.currency,
    amount: formatAmount(change),
    held_change: formatAmount(heldChange),
    net_change: formatAmount(change + heldChange),
    charged: formatAmount(charged),
    returned: formatAmount(row.ends ? -heldChange - charged : 0n),
    fee: formatAmount(row.payee_id || row.kind === 'top_up' ? row.fees + row.promotional_fees : 0n),
    balance: formatAmount(position.balance),
    held: formatAmount(position.held),
    task_id: row.step > 0 ? fromUuid('task', row.cause_id) : (row.refund?.task_id ?? null),
    agent_id: row.agent_id && fromUuid('agt', row.agent_id),
    agent_name: row.agent_name,
    key_id: kind === 'earning' || isGiven ? null : row.key_id && fromUuid('key', row.key_id),
    note: row.refund?.reason ?? row.note,
    entries: entries.map(([account, micros]) => ({ account, amount: formatAmount(micros) })),
  };
  const [balance, held] = [position.balance - change, position.held - heldChange];
  Object.assign(position, { before: line.transfer_id, balance, held });
  return line;
}

/** The wallet that a statement or its totals are about. Null for an id that no tenant can have. */
export function statementWallet(hub: Hub, actor: Actor, query: StatementQuery | TotalsQuery): WalletName | null {
  const tenantId = billedTenant(actor, query);
  if (tenantId === undefined) throw invalidField('tenant_id', 'Name the tenant whose statement this is.');
  requireInOrder(query);
  const currency = query.currency ?? hub.settings.HUB_CURRENCY;
  return toUuid('ten', tenantId) === null ? null : { tenant_id: tenantId, currency };
}

/** One wallet's transfers, newest first, each with the balances after it. */
export async function readStatement(hub: Hub, actor: Actor, query: StatementQuery): Promise<Page<StatementLine>> {
  const wallet = statementWallet(hub, actor, query);
  const resumed = decodeCursor(query.cursor, Position);
  if (!wallet) return { items: [], next_cursor: null };
  return inSnapshot(hub, async (db) => {
    const position = resumed ?? (await lastPosition(db, wallet, query.to));
    const rows = await db.$queryRaw<LineRow[]>`
      SELECT page.*, (SELECT name FROM agents WHERE id = id_of('agt', page.agent_id)) AS agent_name,
        CASE WHEN kind = 'refund' THEN (
          SELECT json_build_object('task_id', task_id, 'reason', reason) FROM refunds WHERE id = id_of('rfd', page.id)) END AS refund
      FROM (${await transfersOf(db, wallet, query, position.before, query.limit + 1)}) AS page ORDER BY page.id DESC`;
    const items = rows.slice(0, query.limit).map((row) => stepBack(position, wallet.tenant_id, row));
    const next = { before: position.before, balance: String(position.balance), held: String(position.held) };
    return { items, next_cursor: rows.length > query.limit ? encodeCursor(next) : null };
  });
}

export async function exportStatement(hub: Hub, actor: Actor, query: StatementQuery): Promise<string> {
  const wallet = statementWallet(hub, actor, query);
  return exportPages(
    async (limit) => {
      if (!wallet) return 0;
      const [lines] = await hub.db.$queryRaw<[{ count: number }]>`
        SELECT count(*)::int AS count FROM (${await transfersOf(hub.db, wallet, query, NEWEST, limit)}) AS lines`;
      return lines.count;
    },
    (window) => readStatement(hub, actor, { ...query, ...window }),
    [
      'created_at',
      'kind',
      { signed: 'amount' },
      { signed: 'balance' },
      { signed: 'held_change' },
      'held',
      'currency',
      'agent_name',
      'note',
      'agent_id',
      'task_id',
      'key_id',
      'transfer_id',
      { signed: 'net_change' },
      { signed: 'charged' },
      'returned',
      { signed: 'fee' },
    ],
  );
}
