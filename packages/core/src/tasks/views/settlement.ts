import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { Settlement } from '@a2a-hub/contracts/settlements';
import { walletIdOf } from '../../ledger/index.ts';
import type { AnySettlement } from '../store/settlements.ts';

export function settlementView(row: AnySettlement): Settlement {
  const walletOf = (tenantId: string): string | null => row.hold_id && walletIdOf(tenantId, row.currency);
  return {
    settlement_id: row.id,
    task_id: row.task_id,
    subscription_id: row.subscription_id,
    requester_id: row.payer_id,
    executor_id: row.agent_id,
    amount: formatAmount(row.amount_micros),
    fee: formatAmount(row.fee_micros),
    currency: row.currency,
    status: row.status,
    from_wallet: walletOf(row.payer_id),
    to_wallet: walletOf(row.payee_id),
    usage: row.usage && 'tokens' in row.usage ? row.usage : null,
    unit_usage: row.usage && 'units' in row.usage ? row.usage : null,
    ...(row.agreed_micros !== null && { agreed: true }),
    ...(row.trial && { trial: true }),
    refunded_amount: formatAmount(row.refunded_micros ?? 0n),
    ...(typeof row.refunded_days === 'number' && { refunded_days: row.refunded_days }),
    accept_by: row.accept_by?.toISOString() ?? null,
    dispute: row.dispute,
    locked_out: row.locked_out,
    created_at: row.created_at.toISOString(),
    settled_at: row.settled_at?.toISOString() ?? null,
  };
}
