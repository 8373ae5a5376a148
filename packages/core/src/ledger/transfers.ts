import { type Actor, actorLabel, keyIdOf } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { rowJson } from '../platform/json.ts';

export type WalletAccount = 'promotional' | 'paid_in' | 'earned' | 'debt';
/** `outside` is the bank, `promotions` is where gifts come from, and `payouts` is money on its way out. */
export type HubAccount = 'outside' | 'promotions' | 'payouts';

const HUB_ACCOUNTS: ReadonlySet<string> = new Set<HubAccount>(['outside', 'promotions', 'payouts']);

/** What each account gains. The amounts sum to zero, or Postgres refuses them. */
export type Legs = Partial<Record<WalletAccount | HubAccount, bigint>>;

export interface Cause {
  kind:
    | 'credit'
    | 'debit'
    | 'top_up'
    | 'top_up_refund'
    | 'chargeback'
    | 'reversal_undone'
    | 'debt_repayment'
    | 'payout'
    | 'payout_sent'
    | 'payout_returned';
  /** Unique, so that one cause moves money once. Without one the transfer is its own cause. */
  reference?: string;
  note?: string | null;
}

/** Moves money between one wallet, which the caller has locked, and the hub's accounts. Returns the transfer's id. */
export async function postTransfer(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  wallet: { id: string; currency: string },
  cause: Cause,
  legs: Legs,
): Promise<string> {
  const id = newId('trf');
  const transfer = {
    ...cause,
    id,
    reference: cause.reference ?? id,
    currency: wallet.currency,
    actor: actorLabel(actor),
    key_id: keyIdOf(actor),
    created_at: hub.clock.now(),
  };
  const accounts = Object.keys(legs);
  const walletIds = accounts.map((account) => (HUB_ACCOUNTS.has(account) ? null : wallet.id));
  await tx.$executeRaw`
    SELECT write_transfer(jsonb_populate_record(NULL::transfers, ${rowJson(transfer)}::jsonb),
      ${walletIds}::text[], ${accounts}::text[], ${Object.values(legs).map(String)}::bigint[])`;
  return id;
}

export function smaller(first: bigint, second: bigint): bigint {
  return first < second ? first : second;
}
