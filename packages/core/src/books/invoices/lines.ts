/** What the ledger says for a document. */
import type { BillingProfile } from '@a2a-hub/contracts/billing-profile';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { type InvoiceLine, type InvoiceParty, MAX_INVOICE_LINES } from '@a2a-hub/contracts/invoices';
import type { Party as Role } from '@a2a-hub/contracts/settlements';
import { digitsOf, duringById, type Span, type WalletName } from '../../ledger/index.ts';
import type { Transaction } from '../../platform/database.ts';
import { Prisma } from '../../platform/generated/client.ts';

export interface Content {
  lines: InvoiceLine[];
  totalMicros: bigint;
  feeMicros: bigint;
  topUpFeeMicros: bigint;
  promotionalMicros: bigint;
}

interface LineSums {
  settlements: number;
  charged: bigint;
  refunded: bigint;
  fee: bigint;
  promotional: bigint;
}

interface AgentSums extends LineSums {
  party_id: string | null;
  agent_id: string | null;
  agent_name: string | null;
}

/** A refund or a chargeback of a top-up can return its fee. */
export const IS_TOP_UP_FEE = `kind IN ('top_up', 'top_up_refund', 'chargeback', 'reversal_undone') AND fees <> 0`;

const NO_PROFILE = { legal_name: null, address: null, country: null, tax_id: null };

export async function partiesOf(db: Transaction, tenantIds: string[]): Promise<Map<string, InvoiceParty>> {
  const select = { id: true, name: true, billing_profile: true };
  const tenants = await db.tenant.findMany({ where: { id: { in: tenantIds } }, select });
  return new Map(
    tenants.map(({ id, name, billing_profile: profile }) => [
      id,
      { tenant_id: id, name, ...NO_PROFILE, ...(profile as BillingProfile | null) },
    ]),
  );
}

function figuresOf({
  settlements,
  charged,
  refunded,
  fee,
}: LineSums): Pick<InvoiceLine, 'settlements' | 'charged' | 'refunded' | 'amount' | 'fee'> {
  const amount = formatAmount(charged - refunded);
  return {
    settlements,
    charged: formatAmount(charged),
    refunded: formatAmount(refunded),
    amount,
    fee: formatAmount(fee),
  };
}

/** A line for each agent and other party among these transfers. */
async function contentOf(db: Transaction, role: Role, which: Prisma.Sql): Promise<Content> {
  const other = Prisma.raw(role === 'requester' ? 'payee_id' : 'tenant_id');
  const rows = await db.$queryRaw<AgentSums[]>`
    SELECT listed.*, agents.name AS agent_name FROM (
      SELECT CASE WHEN place <= ${MAX_INVOICE_LINES} THEN id_of('ten', party_id) END AS party_id,
        CASE WHEN place <= ${MAX_INVOICE_LINES} THEN id_of('agt', agent_id) END COLLATE "C" AS agent_id, min(place) AS place,
        sum(settlements)::int AS settlements, coalesce(sum(charged), 0)::bigint AS charged,
        coalesce(sum(refunded), 0)::bigint AS refunded, sum(fee)::bigint AS fee, sum(promotional)::bigint AS promotional
      FROM (
        SELECT party_id, agent_id, row_number() OVER (ORDER BY sum(charge) DESC, agent_id, party_id) AS place,
          count(*) FILTER (WHERE kind = 'settlement') AS settlements, sum(charge) FILTER (WHERE kind = 'settlement') AS charged,
          -sum(charge) FILTER (WHERE kind = 'refund') AS refunded, sum(fee) AS fee, sum(promotional) AS promotional
        FROM (
          SELECT ${other} AS party_id, agent_id, kind, payee_promotional + payee_earned + fees + promotional_fees AS charge,
            fees + promotional_fees AS fee, payee_promotional + promotional_fees AS promotional
          FROM transfers WHERE payee_id IS NOT NULL AND ${which}) AS charges
        GROUP BY party_id, agent_id) AS ranked
      GROUP BY 1, 2) AS listed
    LEFT JOIN agents ON agents.id = listed.agent_id ORDER BY place`;
  const parties = await partiesOf(
    db,
    rows.flatMap((row) => row.party_id ?? []),
  );
  const sum = (of: (row: LineSums) => bigint): bigint => rows.reduce((total, row) => total + of(row), 0n);
  return {
    lines: rows.map((row) => ({
      type: row.agent_id ? 'agent' : 'other_agents',
      agent_id: row.agent_id,
      agent_name: row.agent_name,
      counterparty: parties.get(row.party_id ?? '') ?? null,
      ...figuresOf(row),
    })),
    totalMicros: sum((row) => row.charged - row.refunded),
    feeMicros: sum((row) => row.fee),
    topUpFeeMicros: 0n,
    promotionalMicros: sum((row) => row.promotional),
  };
}

async function withTopUpFees(db: Transaction, content: Content, which: Prisma.Sql): Promise<Content> {
  const [{ charged, refunded }] = await db.$queryRaw<[Pick<LineSums, 'charged' | 'refunded'>]>`
    SELECT coalesce(sum(greatest(fees, 0)), 0)::bigint AS charged, coalesce(sum(greatest(-fees, 0)), 0)::bigint AS refunded
    FROM transfers WHERE ${Prisma.raw(IS_TOP_UP_FEE)} AND ${which}`;
  if (charged + refunded === 0n) return content;
  const figures = figuresOf({ settlements: 0, charged, refunded, fee: 0n, promotional: 0n });
  const line: InvoiceLine = { type: 'top_up_fees', agent_id: null, agent_name: null, counterparty: null, ...figures };
  const topUpFeeMicros = charged - refunded;
  return {
    ...content,
    lines: [...content.lines, line],
    totalMicros: content.totalMicros + topUpFeeMicros,
    topUpFeeMicros,
  };
}

/** What a wallet bought or sold in a month. Refunds of earlier months' charges have credit notes, and are left out. */
export async function monthContent(db: Transaction, wallet: WalletName, role: Role, month: Span): Promise<Content> {
  const own = Prisma.raw(role === 'requester' ? 'tenant_id' : 'payee_id');
  const ofWallet = Prisma.sql`${own} = ${digitsOf(wallet.tenant_id)}::uuid AND currency = ${wallet.currency} AND ${await duringById(db, month)}`;
  const isOfMonth = Prisma.sql`(kind <> 'refund'
    OR (SELECT settled_at FROM refunds WHERE refunds.id = id_of('rfd', transfers.id)) >= ${month.from})`;
  const content = await contentOf(db, role, Prisma.sql`${ofWallet} AND ${isOfMonth}`);
  return role === 'requester' ? withTopUpFees(db, content, ofWallet) : content;
}

export function refundContent(db: Transaction, refundId: string, role: Role): Promise<Content> {
  return contentOf(db, role, Prisma.sql`cause_id = ${digitsOf(refundId)}::uuid`);
}
