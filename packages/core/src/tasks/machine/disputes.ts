import { AMOUNT_DECIMALS, formatAmount, formatDecimal } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import {
  type Dispute,
  type DisputeResolution,
  type DisputeStatement,
  WHOLE_SHARE,
} from '@a2a-hub/contracts/settlements';
import { auditRow } from '../../events/index.ts';
import { DAY_MS, later } from '../../platform/clock.ts';
import { type Draft, invalidState } from './draft.ts';
import { addSettlementEvent, close, requireAwaitingAcceptance } from './settlement.ts';

export const DISPUTE_WINDOW_MS = 14 * DAY_MS;
export const STATEMENTS_PER_PARTY = 20;

/** Writes to the trail of each party. Neither learns which of the other's keys or people acted. */
function audit(draft: Draft, action: string, details: Record<string, string>): void {
  const { actor, settlement, task, now } = draft;
  for (const tenant_id of new Set([settlement.payer_id, settlement.payee_id])) {
    const change = { action, subject_id: settlement.id, tenant_id, details: { task_id: task.id, ...details } };
    const row = auditRow(actor, change, now);
    const byOtherParty = actor.tenantId !== null && actor.tenantId !== tenant_id;
    draft.audit.push(byOtherParty ? { ...row, actor: `tenant:${actor.tenantId}` } : row);
  }
}

function runningDispute({ settlement }: Draft): Dispute {
  if (settlement.status === 'disputed' && settlement.dispute) return settlement.dispute;
  throw invalidState(say('no_open_dispute', { status: settlement.status }));
}

export function openDispute(draft: Draft, reason: string): void {
  const { task, settlement, now } = draft;
  requireAwaitingAcceptance(draft);
  if (settlement.accept_by && settlement.accept_by <= now) {
    throw invalidState(say('too_late_to_dispute'));
  }
  const amount = formatAmount(settlement.amount_micros);
  const times = { opened_at: now.toISOString(), ends_at: later(now, DISPUTE_WINDOW_MS).toISOString() };
  settlement.status = 'disputed';
  settlement.dispute = {
    reason,
    amount,
    ...times,
    statements: [],
    resolution: null,
    ...(task.batch_id !== null && { batch_id: task.batch_id }),
  };
  addSettlementEvent(draft, 'settlement.disputed');
  audit(draft, 'dispute.opened', { amount });
}

/** Output that failed a check which no guarantee covers is delivered, and its charge is disputed at once. */
export function disputeFailedCheck(draft: Draft): void {
  const { task, settlement } = draft;
  if (task.check_state?.status !== 'failed' || settlement.status !== 'awaiting_acceptance') return;
  openDispute(draft, task.check_state.reason!.message);
  settlement.dispute = { ...settlement.dispute!, by_check: true };
}

export function addStatement(draft: Draft, party: DisputeStatement['party'], message: string): void {
  const dispute = runningDispute(draft);
  // An answer decides who gets a lapsed dispute, so it must not count just because the timer is late.
  if (new Date(dispute.ends_at) <= draft.now) throw invalidState(say('too_late_for_statements'));
  if (dispute.statements.filter((statement) => statement.party === party).length >= STATEMENTS_PER_PARTY) {
    throw invalidState(say('too_many_statements', { limit: STATEMENTS_PER_PARTY }));
  }
  const statement = { party, message, created_at: draft.now.toISOString() };
  draft.settlement.dispute = { ...dispute, statements: [...dispute.statements, statement] };
  addSettlementEvent(draft, 'settlement.statement_added');
  audit(draft, 'dispute.statement_added', { party });
}

/** `share` counts millionths. The charge that stands is rounded up, like any other. */
export function endDispute(draft: Draft, by: DisputeResolution['by'], share: bigint, note: string | null = null): void {
  const { settlement } = draft;
  const resolution = { by, executor_share: formatDecimal(share, AMOUNT_DECIMALS), note };
  settlement.dispute = { ...runningDispute(draft), resolution };
  const chargeMicros = (settlement.amount_micros * share + WHOLE_SHARE - 1n) / WHOLE_SHARE;
  close(draft, chargeMicros > 0n ? 'settled' : 'refunded', chargeMicros);
  audit(draft, 'dispute.resolved', {
    by,
    executor_share: resolution.executor_share,
    amount: formatAmount(chargeMicros),
  });
}

/** A dispute that nobody ruled on goes to the executor only if the executor answered it. */
export function lapseDispute(draft: Draft): void {
  const answered = runningDispute(draft).statements.some((statement) => statement.party === 'executor');
  endDispute(draft, 'timeout', answered ? WHOLE_SHARE : 0n);
}
