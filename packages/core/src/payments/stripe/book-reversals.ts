// Makes the books agree with a refund or a dispute. The same or an older answer from Stripe changes nothing.
import type Stripe from 'stripe';
import { findTransfer, lockWallet, postAndTell, smaller, takeOrOwe } from '../../ledger/index.ts';
import { SYSTEM } from '../../platform/actor.ts';
import type { Transaction } from '../../platform/database.ts';
import type { TopUp, TopUpReversal } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { transact } from '../../platform/transaction.ts';
import { fromStripeAmount } from './amounts.ts';
import { idOf } from './client.ts';
import { bookCosts } from './costs.ts';

const UNDONE = new Set(['failed', 'canceled', 'won']);

/** An inquiry, or a dispute that was headed off, takes no money. */
function tookNothing(status: string): boolean {
  return status.startsWith('warning_') || status === 'prevented';
}

/** What a dispute has out of the balance now. An appeal can take back what was won, so its status does not tell. */
function withdrawnBy(
  { amount, currency }: Stripe.Refund | Stripe.Dispute,
  movements: Stripe.BalanceTransaction[],
): number {
  if (movements.every((move) => move.currency === currency)) {
    return Math.max(0, -movements.reduce((sum, move) => sum + move.amount, 0));
  }
  // Converted at another rate each time, the amounts do not cancel out.
  return movements.reduce((sum, move) => sum + Math.sign(move.amount), 0) < 0 ? amount : 0;
}

function referenceOf({ top_up_id, id, round }: Pick<TopUpReversal, 'top_up_id' | 'id' | 'round'>): string {
  return `top_up:${top_up_id}:${id}${round > 0 ? `:${round}` : ''}`;
}

/** Earnings that a reversal took return as earnings. The rest repays any debt, and is then paid-in money. */
async function undo(hub: Hub, tx: Transaction, topUp: TopUp, reversal: TopUpReversal): Promise<void> {
  const wallet = await lockWallet(hub, tx, topUp.tenant_id, topUp.currency);
  const { id, amount_micros: whole, fee_micros: fees } = reversal;
  const taken = await findTransfer(tx, referenceOf(reversal));
  const repaid = smaller(whole - fees, -wallet.debt_micros);
  const earned = smaller(whole - fees - repaid, -(taken?.earned ?? 0n));
  const legs = { outside: -whole, fees, debt: repaid, earned, paid_in: whole - fees - repaid - earned };
  await tx.topUpReversal.update({ where: { id }, data: { undone: true } });
  await postAndTell(
    hub,
    tx,
    SYSTEM,
    wallet,
    { kind: 'reversal_undone', reference: `${referenceOf(reversal)}:undone` },
    legs,
  );
}

/** The wallet gives back no more than it was credited. What is reversed beyond that is the hub's fee. */
async function take(
  hub: Hub,
  tx: Transaction,
  topUp: TopUp,
  reversal: Omit<TopUpReversal, 'fee_micros' | 'undone'>,
): Promise<void> {
  const wallet = await lockWallet(hub, tx, topUp.tenant_id, topUp.currency);
  const { id, amount_micros: whole } = reversal;
  const { _sum: earlier } = await tx.topUpReversal.aggregate({
    where: { top_up_id: topUp.id, undone: false },
    _sum: { amount_micros: true, fee_micros: true },
  });
  const creditLeft = topUp.amount_micros - (earlier.amount_micros ?? 0n) + (earlier.fee_micros ?? 0n);
  const beyond = whole > creditLeft ? smaller(whole - creditLeft, whole) : 0n;
  const fees = smaller(beyond, topUp.fee_micros - (earlier.fee_micros ?? 0n));
  const row = { ...reversal, fee_micros: fees, undone: false };
  await tx.topUpReversal.upsert({ where: { id }, create: row, update: row });
  const cause = { kind: reversal.kind as 'top_up_refund' | 'chargeback', reference: referenceOf(reversal) };
  await postAndTell(hub, tx, SYSTEM, wallet, cause, {
    ...takeOrOwe(wallet, 'paid_in', whole - fees),
    outside: whole,
    fees: -fees,
  });
}

/** Takes a refund or a chargeback out of the wallet, and puts it back if the refund fails or Stripe reinstates the money. */
export async function bookReversal(hub: Hub, reversal: Stripe.Refund | Stripe.Dispute): Promise<void> {
  const paymentId = idOf(reversal.payment_intent);
  const topUp = paymentId && (await hub.db.topUp.findFirst({ where: { payment_id: paymentId, status: 'paid' } }));
  const { id, currency } = reversal;
  const status = reversal.status ?? '';
  const movements = reversal.object === 'dispute' ? (reversal.balance_transactions ?? []) : [];
  if (!topUp || (movements.length === 0 && tookNothing(status))) return;
  const byStatus = UNDONE.has(status) ? 0 : reversal.amount;
  const micros = fromStripeAmount(movements.length > 0 ? withdrawnBy(reversal, movements) : byStatus, currency);
  const kind = reversal.object === 'refund' ? 'top_up_refund' : 'chargeback';
  const facts = { id, top_up_id: topUp.id, kind, movements: movements.length };

  await transact(hub, SYSTEM, async (tx) => {
    await lockWallet(hub, tx, topUp.tenant_id, topUp.currency);
    await bookCosts(tx, 'dispute', movements);
    const known = await tx.topUpReversal.findUnique({ where: { id } });
    if (!known) {
      if (micros > 0n) return take(hub, tx, topUp, { ...facts, amount_micros: micros, round: 0 });
      await tx.topUpReversal.create({
        data: { ...facts, amount_micros: fromStripeAmount(reversal.amount, currency), undone: true },
      });
      return;
    }
    // Movements are only ever added. Without any, a status can only go on to give the money back.
    const isNews = movements.length > known.movements || (known.movements === 0 && micros === 0n);
    if (!isNews) return;
    await tx.topUpReversal.update({ where: { id }, data: facts });
    if (micros === (known.undone ? 0n : known.amount_micros)) return;
    if (!known.undone) await undo(hub, tx, topUp, known);
    if (micros > 0n) await take(hub, tx, topUp, { ...facts, amount_micros: micros, round: known.round + 1 });
  });
}
