/** The transfers that return a charge after its settlement. */
import { say } from '@a2a-hub/contracts/reasons';
import { type Actor, actorLabel, isOperator } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { fromUuid, newId } from '../platform/ids.ts';
import { digitsOf, postTransfer, smaller, type TransferRow } from './transfers.ts';
import { drawFrom, lockWallet, tooLittle, type WalletRow, WalletShort } from './wallets.ts';

interface Charge {
  chargeMicros: bigint;
  feeMicros: bigint;
}

interface ChargeReturn {
  /** The id of the task, or of the settlement of a subscription's period. */
  subjectId: string;
  holdId: string;
  payeeTenantId: string;
  /** What stood of the charge, and what is to stand. */
  before: Charge;
  after: Charge;
}

type Shares = Record<'promotional' | 'paid_in' | 'earned' | 'promotional_fees' | 'fees', bigint>;

/** Which accounts a charge is paid from, and its fee goes to, as the SQL function `end_of_hold` has it. */
function sharesOf(hold: Shares, { chargeMicros, feeMicros }: Charge): Shares {
  const promotional = smaller(chargeMicros, -hold.promotional);
  const paid_in = smaller(chargeMicros - promotional, -hold.paid_in);
  const promotional_fees = chargeMicros === 0n ? 0n : (feeMicros * promotional) / chargeMicros;
  const earned = chargeMicros - promotional - paid_in;
  return { promotional, paid_in, earned, promotional_fees, fees: feeMicros - promotional_fees };
}

/**
 * Refills the two accounts that the refund takes from, where they are short, out of the payee's other cash. Cash
 * that stands in for a spent gift is kept by the hub, which issues the gift anew. Gifts never stand in for cash.
 */
async function cover(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  wallet: WalletRow,
  gifts: bigint,
  cash: bigint,
): Promise<void> {
  const beyond = (micros: bigint, has: bigint): bigint => micros - smaller(micros, has);
  const giftsShort = beyond(gifts, wallet.promotional_micros);
  const cashShort = beyond(cash, wallet.earned_micros);
  if (giftsShort + cashShort === 0n) return;
  const rest = { ...wallet, earned_micros: beyond(wallet.earned_micros, cash > 0n ? cash : 0n) };
  const { legs, missing } = drawFrom(rest, ['earned', 'paid_in'], giftsShort + cashShort);
  if (missing > 0n && !isOperator(actor)) {
    const { id: walletId, currency, debt_micros: debt } = wallet;
    const refusal = tooLittle(say('refundable_money'), currency, gifts + cash, gifts + cash - missing);
    throw new WalletShort(refusal, {
      walletId,
      currency,
      shortMicros: missing - debt,
      neededMicros: gifts + cash - debt,
    });
  }
  const reissued = { promotional: giftsShort, promotions: -giftsShort, fees: giftsShort };
  const covering = { ...legs, earned: (legs.earned ?? 0n) + cashShort, debt: -missing, ...reissued };
  await postTransfer(hub, tx, actor, wallet, { kind: 'refund_cover' }, covering);
}

/**
 * Leaves every account as if the smaller charge had been settled, so money returns to where it came from, gifts last.
 * Only the operator can leave the payee in debt. Returns the transfer, which is in the open month.
 */
export async function returnCharge(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  { subjectId, holdId, payeeTenantId, before, after }: ChargeReturn,
): Promise<TransferRow> {
  const hold = await tx.transfer.findFirstOrThrow({ where: { cause_id: digitsOf(subjectId), id: digitsOf(holdId) } });
  const { currency, agent_id, key_id } = hold;
  const payerTenantId = fromUuid('ten', hold.tenant_id!);
  const [stood, stands] = [sharesOf(hold, before), sharesOf(hold, after)];
  const back = (account: keyof Shares): bigint => stood[account] - stands[account];
  const gifts = back('promotional') - back('promotional_fees');
  const cash = back('paid_in') + back('earned') - back('fees');

  for (const tenantId of [payerTenantId, payeeTenantId].sort()) await lockWallet(hub, tx, tenantId, currency);
  await cover(hub, tx, actor, await lockWallet(hub, tx, payeeTenantId, currency), gifts, cash);
  const { debt_micros } = await lockWallet(hub, tx, payerTenantId, currency);
  // As with any cash that arrives, a debt is repaid first.
  const debt = smaller(back('paid_in') + back('earned'), -debt_micros);
  const fromPaidIn = smaller(debt, back('paid_in'));
  const id = digitsOf(newId('trf'));
  return tx.transfer.create({
    data: {
      id,
      cause_id: id,
      kind: 'refund',
      tenant_id: hold.tenant_id,
      promotional: back('promotional'),
      paid_in: back('paid_in') - fromPaidIn,
      earned: back('earned') - (debt - fromPaidIn),
      debt,
      payee_id: digitsOf(payeeTenantId),
      payee_promotional: -gifts,
      payee_earned: -cash,
      fees: -back('fees'),
      promotional_fees: -back('promotional_fees'),
      currency,
      agent_id,
      key_id,
      actor: actorLabel(actor),
      created_at: hub.clock.now(),
    },
  });
}
