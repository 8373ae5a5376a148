import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { MandateRecord } from '@a2a-hub/contracts/mandates';
import { RECEIPT_TYPE, type ReceiptClaims } from '@a2a-hub/contracts/receipts';
import { getListing } from '../agents/index.ts';
import type { Receipt as ReceiptRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { signMandateReceipt, signStatement } from '../pricing/index.ts';
import { type AnySettlement, NO_TENANT } from '../tasks/index.ts';

function signPaymentReceipt(hub: Hub, row: AnySettlement, mandate: MandateRecord): Promise<string> {
  const outcome =
    row.status === 'settled'
      ? { psp_confirmation_id: row.id, network_confirmation_id: row.hold_id ?? row.id }
      : { error: 'payment_not_captured', error_description: 'The task was refunded, and nothing was charged.' };
  return signMandateReceipt(hub, mandate.payment, {
    ...outcome,
    payment_id: row.id,
    task_id: row.task_id,
    captured_amount: formatAmount(row.amount_micros),
    fee: formatAmount(row.fee_micros),
    currency: row.currency,
  });
}

/** A finished settlement never changes, so its receipts are signed on first use, off the task's path, and kept. */
export async function receiptsOf(hub: Hub, row: AnySettlement): Promise<ReceiptRow | null> {
  if (!row.settled_at) return null;
  const where = { settlement_id: row.id };
  const kept = await hub.db.receipt.findUnique({ where });
  if (kept) return kept;
  const claims: Omit<ReceiptClaims, 'iss' | 'iat'> = {
    settlement_id: row.id,
    task_id: row.task_id,
    subscription_id: row.subscription_id,
    requester_id: row.payer_id,
    executor_id: row.agent_id,
    // A task that was never approved had no payee.
    executor_tenant_id: row.payee_id === NO_TENANT ? (await getListing(hub, row.agent_id))!.tenantId : row.payee_id,
    status: row.status as ReceiptClaims['status'],
    amount: formatAmount(row.amount_micros),
    fee: formatAmount(row.fee_micros),
    currency: row.currency,
    input_sha256: row.input_sha256,
    // A sealed task has no hash of its input, and that of its output would give its verdict away.
    output_sha256: row.input_sha256 && row.output_sha256,
    settled_at: row.settled_at.toISOString(),
  };
  const { mandate } = row;
  const signed = {
    receipt: await signStatement(hub, RECEIPT_TYPE, claims),
    payment_receipt: mandate && (await signPaymentReceipt(hub, row, mandate)),
  };
  await hub.db.receipt.createMany({ data: { ...where, ...signed }, skipDuplicates: true });
  return hub.db.receipt.findUniqueOrThrow({ where });
}
