import { type Actor, actorLabel, keyIdOf } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { Prisma, type Transfer as TransferRow, type TransferKind } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';

export type { TransferRow };

export type WalletAccount = 'promotional' | 'paid_in' | 'earned' | 'debt';
/** `outside` is the bank, `promotions` is where gifts come from, and `payouts` is money on its way out. */
export type HubAccount = 'outside' | 'promotions' | 'payouts' | 'fees';

const HUB_ACCOUNTS: ReadonlySet<string> = new Set<HubAccount>(['outside', 'promotions', 'payouts', 'fees']);

/** What each account gains. The amounts sum to zero, or Postgres refuses them. */
export type Legs = Partial<Record<WalletAccount | HubAccount, bigint>>;

export interface Cause {
  kind: Exclude<TransferKind, 'hold' | 'settlement' | 'release' | 'refund'>;
  /** Unique, so that one cause moves money once. Without one the transfer is its own cause. */
  reference?: string;
  note?: string | null;
}

/** The uuid in an id that the hub made itself. */
export function digitsOf(id: string): string {
  return id.slice(-32);
}

/** An actor's label without the ids that the transfer has in other columns: `key`, or `attempt:1`. */
export function shortActor(label: string, keyId: string | null, subjectId: string): string {
  return label === `key:${keyId}` ? 'key' : label.replace(`${subjectId}.`, '');
}

/** Moves money between one wallet, which the caller has locked, and the hub's accounts. Returns the transfer's id. */
export async function postTransfer(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  wallet: { tenant_id: string; currency: string },
  { kind, reference, note }: Cause,
  legs: Legs,
): Promise<string> {
  const [transferId, keyId] = [newId('trf'), keyIdOf(actor)];
  const id = digitsOf(transferId);
  const movesWallet = Object.entries(legs).some(([account, micros]) => micros !== 0n && !HUB_ACCOUNTS.has(account));
  if (reference) await tx.transferReference.createMany({ data: { reference, transfer_id: id } });
  await tx.transfer.createMany({
    data: {
      ...legs,
      id,
      cause_id: id,
      kind,
      note,
      // A fee that goes back to a card moves no wallet, and still belongs on its tenant's invoice.
      tenant_id: movesWallet || legs.fees ? digitsOf(wallet.tenant_id) : null,
      currency: wallet.currency,
      actor: shortActor(actorLabel(actor), keyId, transferId),
      key_id: keyId && digitsOf(keyId),
      created_at: hub.clock.now(),
    },
  });
  return transferId;
}

export async function findTransfer(db: Transaction, reference: string): Promise<TransferRow | null> {
  const named = await db.transferReference.findUnique({ where: { reference } });
  return named && db.transfer.findFirst({ where: { cause_id: named.transfer_id } });
}

/** SQL for the fee that was paid in cash for a task or a period, given the uuid of the task or of the period's settlement. */
export function cashFeeOf(causeId: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`(SELECT fees FROM transfers WHERE cause_id = ${causeId} AND kind = 'settlement')`;
}

export function smaller(first: bigint, second: bigint): bigint {
  return first < second ? first : second;
}
