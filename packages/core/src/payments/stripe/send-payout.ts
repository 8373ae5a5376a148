import { say } from '@a2a-hub/contracts/reasons';
import type Stripe from 'stripe';
import type { JobHandler } from '../../events/index.ts';
import { depositInto, lockWallet, postTransfer } from '../../ledger/index.ts';
import { SYSTEM } from '../../platform/actor.ts';
import { HOUR_MS, later } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { transact } from '../../platform/transaction.ts';
import { payoutsPaused } from '../payout-permit.ts';
import { announcePayout, type PayoutRow } from '../payout-records.ts';
import { toStripeAmount } from './amounts.ts';
import { bookTransfer } from './book-transfers.ts';
import { isTurnedDown, labelFor, labelOf, stripeOf } from './client.ts';
import { sourceTypeFor } from './platform-account.ts';

/** Finds a restore that kept the table's oid, such as a disk snapshot, by the payouts that it has forgotten. */
async function bookForgottenTransfers(hub: Hub): Promise<void> {
  const { data: latest } = await stripeOf(hub).transfers.list({ limit: 100 });
  const ids = latest.flatMap((transfer) => labelOf(transfer)?.id ?? []);
  const known = await hub.db.payout.findMany({ where: { id: { in: ids } }, select: { id: true } });
  for (const transfer of latest) {
    if (!known.some(({ id }) => id === labelOf(transfer)?.id)) await bookTransfer(hub, transfer);
  }
}

function returnToWallet(hub: Hub, payout: PayoutRow, error: Stripe.errors.StripeError): Promise<void> {
  const { id, amount_micros: micros } = payout;
  hub.log.warn({ payout_id: id, code: error.code, reason: error.message }, 'Stripe refused a payout');
  const { message: failure, why: failure_why } = say('transfer_refused', { code: error.code ?? 'invalid_request' });
  return transact(hub, SYSTEM, async (tx) => {
    const wallet = await lockWallet(hub, tx, payout.tenant_id, payout.currency);
    const { count } = await tx.payout.updateMany({
      where: { id, status: 'pending' },
      data: { status: 'failed', failure, failure_why },
    });
    if (count === 0) return;
    const cause = { kind: 'payout_returned', reference: `payout:${id}:failed` } as const;
    await postTransfer(hub, tx, SYSTEM, wallet, cause, { payouts: -micros, ...depositInto(wallet, 'earned', micros) });
    await announcePayout(hub, tx, SYSTEM, { ...payout, status: 'failed', failure, failure_why });
  });
}

/** The first choice stands, since Stripe refuses an idempotency key that comes with another request. */
async function chooseSource(hub: Hub, id: string, amount: number, currency: string): Promise<string> {
  const data = { source_type: await sourceTypeFor(hub, amount, currency) };
  await hub.db.payout.updateMany({ where: { id, source_type: null }, data });
  return (await hub.db.payout.findUniqueOrThrow({ where: { id } })).source_type!;
}

/**
 * Pays a pending payout once. The idempotency key covers two runs at the same time. Stripe forgets it after a day,
 * so an earlier run is looked for first. When the outcome is unknown this throws, and the money stays set aside.
 */
export const sendPayout: JobHandler = async (hub, id) => {
  const payout = await hub.db.payout.findUnique({ where: { id } });
  if (payout?.status !== 'pending') return null;
  const stripe = stripeOf(hub);
  let [transfer] = (await stripe.transfers.list({ transfer_group: id })).data;
  if (!transfer) {
    await bookForgottenTransfers(hub);
    if (await payoutsPaused(hub.db)) return later(hub.clock.now(), HOUR_MS);
    const [amount, currency] = [toStripeAmount(payout.amount_micros, payout.currency), payout.currency.toLowerCase()];
    const source = payout.source_type ?? (await chooseSource(hub, id, amount, currency));
    const request = {
      amount,
      currency,
      ...(source !== 'card' && { source_type: source }),
      destination: payout.account_id!,
      transfer_group: id,
      metadata: labelFor(payout.tenant_id, id),
    };
    try {
      transfer = await stripe.transfers.create(request, { idempotencyKey: id });
    } catch (error) {
      if (!isTurnedDown(error)) throw error;
      await returnToWallet(hub, payout, error);
      return null;
    }
  }
  await bookTransfer(hub, transfer);
  return null;
};
