import type { Transaction } from '../platform/database.ts';
import { newId } from '../platform/ids.ts';
import { rowsJson } from '../platform/json.ts';

/** Derived, so that a commit can name a wallet without looking it up. */
export function walletIdOf(tenantId: string, currency: string): string {
  return `wal_${tenantId.replace(/^ten_/, '')}_${currency.toLowerCase()}`;
}

/** Who moves the money, and what for. */
export interface TransferCause {
  currency: string;
  actor: string;
  key_id: string | null;
  agent_id: string | null;
  task_id: string | null;
  created_at: Date;
}

/** What the SQL function `move_holds` takes. */
export interface HoldMove {
  transfer: TransferCause & { id: string; kind: string; reference: string; ends_hold_id?: string };
  amount_micros: bigint;
  fee_micros?: bigint;
  payer_id: string;
  payee_id?: string;
  payee_tenant_id?: string;
  /** The money was held until this same commit, so a debt does not stand in its way. */
  already_held?: boolean;
}

/** Holds money in the payer's wallet. The hold's id is its transfer's. `reference` can be used once. */
export function placeHold(cause: TransferCause, reference: string, payerTenantId: string, micros: bigint): HoldMove {
  return {
    transfer: { id: newId('trf'), kind: 'hold', reference, ...cause },
    payer_id: walletIdOf(payerTenantId, cause.currency),
    amount_micros: micros,
  };
}

export interface HoldEnd {
  holdId: string;
  payerTenantId: string;
  payeeTenantId: string;
  /** Zero returns it all. */
  chargeMicros: bigint;
  feeMicros: bigint;
}

/** Pays the charge less the fee, and returns the rest of the hold to where it came from. */
export function endHold(cause: TransferCause, end: HoldEnd): HoldMove {
  const paid = end.chargeMicros > 0n;
  return {
    transfer: {
      id: newId('trf'),
      kind: paid ? 'settlement' : 'release',
      reference: `end:${end.holdId}`,
      ends_hold_id: end.holdId,
      ...cause,
    },
    payer_id: walletIdOf(end.payerTenantId, cause.currency),
    ...(paid && { payee_id: walletIdOf(end.payeeTenantId, cause.currency), payee_tenant_id: end.payeeTenantId }),
    amount_micros: end.chargeMicros,
    fee_micros: end.feeMicros,
  };
}

/** For holds outside a task's commit. Fails the transaction with the refusal `insufficient_funds`. */
export async function moveHolds(tx: Transaction, moves: HoldMove[]): Promise<void> {
  await tx.$executeRaw`SELECT move_holds(${rowsJson(moves)}::jsonb)`;
}
