// The changes to an x402 top-up that move money or end it. It imports no x402 package, so any hub can load it.
import type { X402Payment } from '@a2a-hub/contracts/x402';
import { depositInto, lockWallet, postAndTell } from '../../ledger/index.ts';
import type { Actor } from '../../platform/actor.ts';
import type { Transaction } from '../../platform/database.ts';
import { Prisma, type X402Payment as PaymentRow } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';

export type Proof = NonNullable<X402Payment['proof']>;

export const WITH_TOP_UP = { top_up: true } as const;
export type PaymentRecord = Prisma.X402PaymentGetPayload<{ include: typeof WITH_TOP_UP }>;

export function paymentView(row: PaymentRow): X402Payment {
  const { network, asset, payer, nonce, needs_review, failure } = row;
  return {
    network,
    asset,
    payer,
    nonce,
    transaction: row.transaction_hash,
    proof: row.proof as Proof | null,
    needs_review,
    failure,
  };
}

const ENDED = { in_doubt: false, needs_review: false };

/** Credits the wallet, unless this top-up has done so already. */
export async function creditPayment(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  id: string,
  proof: Proof,
  transaction: string | null,
): Promise<void> {
  const [topUp] = await tx.topUp.updateManyAndReturn({
    where: { id, status: { not: 'paid' } },
    data: { status: 'paid', paid_at: hub.clock.now() },
  });
  if (!topUp) return;
  const data = { ...ENDED, proof, transaction_hash: transaction, payload: Prisma.DbNull, failure: null };
  const { network } = await tx.x402Payment.update({ where: { top_up_id: id }, data });
  const wallet = await lockWallet(hub, tx, topUp.tenant_id, topUp.currency);
  const legs = { outside: -topUp.amount_micros, ...depositInto(wallet, 'paid_in', topUp.amount_micros) };
  const note = ['x402', network, transaction].filter(Boolean).join(' ');
  await postAndTell(hub, tx, actor, wallet, { kind: 'top_up', reference: `x402:${id}`, note }, legs);
}

/** Ends a top-up that is not paid. With `isWatched` the signed transfer is kept, for the hub to look for on the chain. */
export async function failPayment(
  tx: Transaction,
  id: string,
  failure: string | null,
  isWatched = false,
): Promise<void> {
  const { count } = await tx.topUp.updateMany({ where: { id, status: { not: 'paid' } }, data: { status: 'failed' } });
  if (count === 0) return;
  const data = { ...ENDED, failure: failure ?? undefined, payload: isWatched ? undefined : Prisma.DbNull };
  await tx.x402Payment.update({ where: { top_up_id: id }, data });
}
