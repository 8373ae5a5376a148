import type { Transaction } from '../platform/database.ts';
import { Prisma } from '../platform/generated/client.ts';
import type { Span } from './spans.ts';
import { rowsToSum, type Summary, type WalletName } from './summaries.ts';

export const WALLET_SUMS: Summary = {
  table: 'wallet_sums',
  keys: ['tenant_id', 'currency'],
  sums: ['promotional', 'paid_in', 'earned', 'held', 'debt', 'earnings'],
  records: (inSpan) => Prisma.sql`
    SELECT created_at AS at, tenant_id, currency, promotional, paid_in, earned, held, debt, 0::bigint AS earnings
    FROM transfers WHERE tenant_id IS NOT NULL AND ${inSpan}
    UNION ALL
    SELECT created_at, payee_id, currency, payee_promotional, 0::bigint, payee_earned, 0::bigint, 0::bigint,
      CASE WHEN kind = 'settlement' THEN payee_earned ELSE 0 END
    FROM transfers WHERE payee_id IS NOT NULL AND ${inSpan}`,
};

export interface WalletChange {
  /** Promotional, paid-in and earned money, less any debt. */
  balance: bigint;
  held: bigint;
  /** The cash that the tenant's agents were paid, before any refund. */
  earnings: bigint;
}

/** What a wallet gained in a span, in millionths. */
export async function walletChange(
  db: Transaction,
  wallet: WalletName,
  span: Span,
  closedUntil: Date,
): Promise<WalletChange> {
  const [sums] = await db.$queryRaw<[Record<keyof WalletChange, string | null>]>`
    SELECT sum(promotional + paid_in + earned + debt)::text AS balance, sum(held)::text AS held, sum(earnings)::text AS earnings
    FROM ${await rowsToSum(db, WALLET_SUMS, span, { closedUntil, wallet })} AS changes`;
  return { balance: BigInt(sums.balance ?? 0), held: BigInt(sums.held ?? 0), earnings: BigInt(sums.earnings ?? 0) };
}
