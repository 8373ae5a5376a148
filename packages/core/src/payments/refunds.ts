import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import type { Refund, RefundInput, RefundQuery } from '@a2a-hub/contracts/refunds';
import { auditRow, logEvent } from '../events/index.ts';
import { returnCharge } from '../ledger/index.ts';
import { type Actor, isOperator, readableTenant } from '../platform/actor.ts';
import { lowerCounters } from '../platform/counters.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, invalidField, notFound } from '../platform/errors.ts';
import type { Refund as RefundRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { fromUuid } from '../platform/ids.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { feeOn } from '../pricing/index.ts';
import { type AnySettlement, invalidState, loadSettlement, lockSettlement, markRefunded } from '../tasks/index.ts';
import { requireUnlimited } from '../tenants/index.ts';

function refundView(row: RefundRow): Refund {
  return {
    refund_id: row.id,
    settlement_id: row.settlement_id,
    task_id: row.task_id,
    requester_id: row.payer_id,
    executor_id: row.agent_id,
    amount: formatAmount(row.amount_micros),
    fee: formatAmount(row.fee_micros),
    currency: row.currency,
    refunded_amount: formatAmount(row.total_micros),
    by: row.by_operator ? 'operator' : 'executor',
    reason: row.reason,
    created_at: row.created_at.toISOString(),
  };
}

/** A settled charge that the actor may refund. Nothing of it changes any more, but for what has been refunded. */
async function refundable(hub: Hub, actor: Actor, settlementId: string): Promise<AnySettlement> {
  const tenantId = readableTenant(actor, 'billing');
  const settlement = await loadSettlement(hub, settlementId);
  if (!settlement || (tenantId && tenantId !== settlement.payee_id && tenantId !== settlement.payer_id)) {
    throw notFound('settlement');
  }
  if (tenantId && tenantId !== settlement.payee_id) throw new HubError('forbidden', say('not_the_payee'));
  if (tenantId) await requireUnlimited(hub, actor, say('key_cannot_refund'));
  if (settlement.status !== 'settled') throw invalidState(say('refund_needs_settled', { status: settlement.status }));
  return settlement;
}

/** Tells both tenants, and writes to the trail of each. The payer does not learn which of the payee's keys acted. */
async function announce(hub: Hub, tx: Transaction, actor: Actor, row: RefundRow, cashFeeMicros: bigint): Promise<void> {
  const { reason: _reason, ...facts } = refundView(row);
  const audience = [...new Set([row.payer_id, row.payee_id])];
  const data = { ...facts, cash_fee: formatAmount(cashFeeMicros) };
  await logEvent(hub, tx, actor, { subject_id: row.id, type: 'refund.created', data, audience });
  const details = { refund_id: row.id, amount: facts.amount, currency: row.currency };
  const records = audience.map((tenant_id) => {
    const change = { action: 'refund.created', subject_id: row.settlement_id, tenant_id, details };
    const record = auditRow(actor, change, row.created_at);
    return (actor.tenantId ?? tenant_id) === tenant_id ? record : { ...record, actor: `tenant:${actor.tenantId}` };
  });
  await tx.auditRecord.createMany({ data: records });
}

/** Returns all or part of a settled charge, with its share of the fee, to the payer and to the limits that counted it. */
export async function refundSettlement(
  hub: Hub,
  actor: Actor,
  settlementId: string,
  { amount, reason }: RefundInput,
): Promise<Refund> {
  const settlement = await refundable(hub, actor, settlementId);
  const { id, task_id, payer_id, payee_id, agent_id, currency, amount_micros, fee_bps } = settlement;
  return transact(hub, actor, async (tx) => {
    const leftMicros = amount_micros - (await lockSettlement(tx, settlement));
    const micros = amount ?? leftMicros;
    if (leftMicros === 0n) throw invalidState(say('nothing_to_refund'));
    if (micros > leftMicros) {
      throw invalidField('amount', say('refund_too_large', { limit: formatAmount(leftMicros), currency }));
    }
    const [before, after] = [leftMicros, leftMicros - micros].map((chargeMicros) => ({
      chargeMicros,
      feeMicros: feeOn(chargeMicros, fee_bps),
    }));
    const charge = { subjectId: task_id ?? id, holdId: settlement.hold_id!, payeeTenantId: payee_id };
    const transfer = await returnCharge(hub, tx, actor, { ...charge, before: before!, after: after! });
    const total_micros = amount_micros - leftMicros + micros;
    await markRefunded(tx, settlement, total_micros);
    await lowerCounters(tx, settlement.counter_keys, micros);
    const row = await tx.refund.create({
      data: {
        id: fromUuid('rfd', transfer.id),
        settlement_id: id,
        task_id,
        payer_id,
        payee_id,
        agent_id,
        currency,
        amount_micros: micros,
        fee_micros: -transfer.fees - transfer.promotional_fees,
        total_micros,
        earnings_micros: -transfer.payee_earned,
        settled_at: settlement.settled_at!,
        by_operator: isOperator(actor),
        reason,
        created_at: transfer.created_at,
      },
    });
    await announce(hub, tx, actor, row, -transfer.fees);
    return refundView(row);
  });
}

/** The refunds that a tenant got or gave, newest first. The operator reads everyone's. */
export function listRefunds(hub: Hub, actor: Actor, query: RefundQuery): Promise<Page<Refund>> {
  const tenantId = readableTenant(actor, 'read', 'billing', 'tasks:send', 'tasks:execute') ?? query.tenant_id;
  const filter = {
    settlement_id: query.settlement_id,
    created_at: { gte: query.from, lt: query.to },
    ...(tenantId !== undefined && { OR: [{ payer_id: tenantId }, { payee_id: tenantId }] }),
  };
  return newestFirst(
    query,
    (window) => hub.db.refund.findMany({ ...window, where: { ...window.where, ...filter } }),
    refundView,
  );
}
