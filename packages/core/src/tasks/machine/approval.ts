/** A task that waits for a person to approve its cost. */
import type { Approval } from '@a2a-hub/contracts/approvals';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import type { Payer, SpendCap } from '../../pricing/index.ts';
import { addEvent, addMessage, type Draft, invalidState, setStatus } from './draft.ts';
import { fund, type Funding } from './settlement.ts';
import type { ApprovalRow, TaskRow } from './state.ts';

/** Stands in for the agent's tenant until the agent is hired, so that no list, event or command reaches that tenant. */
export const NO_TENANT = `ten_${'0'.repeat(32)}`;

/** What is to be approved. */
export interface Ask extends Pick<ApprovalRow, 'rows' | 'restarts' | 'accepted'> {
  /** For one task. */
  micros: bigint;
  caps?: SpendCap[] | undefined;
}

export function payerOf({ requester_id, key_id, project_id }: TaskRow): Payer {
  return { tenantId: requester_id, keyId: key_id, projectId: project_id };
}

export function awaitsApproval({ approval, completed_at }: TaskRow): boolean {
  return approval?.status === 'pending' && completed_at === null;
}

/** The part of the amount that is for one task. */
export function shareOf({ micros, rows = 1 }: ApprovalRow): bigint {
  return BigInt(micros) / BigInt(rows);
}

/** The most that the task may hold without asking again. */
export function approvedMicros({ approval }: TaskRow): bigint {
  return approval?.status === 'approved' ? shareOf(approval) : 0n;
}

export function capsOf({ caps = [] }: ApprovalRow): SpendCap[] {
  return caps.map(({ cap, refusal, ...counter }) => ({
    ...counter,
    capMicros: cap === null ? null : BigInt(cap),
    refusal: () => refusal,
  }));
}

/** An offer can be in another currency than the budget, which follows it only once it is agreed. */
export function approvalCurrency({ offer, currency }: TaskRow): string {
  return offer?.amount ? offer.currency : currency;
}

export function approvalView(task: TaskRow): Approval | undefined {
  const { approval, error, completed_at } = task;
  if (!approval) return undefined;
  const lapsed = error?.code === 'deadline_exceeded' ? 'expired' : 'canceled';
  return {
    status: approval.status === 'pending' && completed_at ? lapsed : approval.status,
    amount: formatAmount(BigInt(approval.micros)),
    currency: approvalCurrency(task),
    ...(approval.rows !== undefined && { rows: approval.rows }),
  };
}

export function askApproval(draft: Draft, { micros, rows, restarts, accepted, caps }: Ask): void {
  const { task } = draft;
  const total = micros * BigInt(rows ?? 1);
  const kept = caps?.map(({ capMicros, refusal, ...counter }) => ({
    ...counter,
    cap: capMicros?.toString() ?? null,
    refusal: refusal(),
  }));
  task.approval = { status: 'pending', micros: total.toString(), rows, restarts, accepted, caps: kept };
  setStatus(draft, 'auth_required');
  const cost = { amount: formatAmount(total), currency: approvalCurrency(task) };
  const { message } = rows === undefined ? say('approval_asked', cost) : say('batch_approval_asked', { ...cost, rows });
  const seq = addEvent(draft, 'task.auth_required', { approval: approvalView(task) });
  addMessage(draft, seq, 'agent', { parts: [{ text: message }] });
}

/** Holds the money for the draft's attempt, or else holds nothing and asks for approval. */
export function fundOrAsk(draft: Draft, offer: Funding & { ask?: Ask | undefined }): void {
  if (!offer.ask) return fund(draft, offer);
  fund(draft, { holdMicros: 0n, caps: [], subscriptionId: null, check: offer.check && { ...offer.check, caps: [] } });
  askApproval(draft, offer.ask);
}

export function pendingApproval({ task, now }: Draft): ApprovalRow {
  if (!task.approval || !awaitsApproval(task)) throw invalidState(say('no_approval_pending'));
  if (task.deadline <= now) throw invalidState(say('approval_expired'));
  return task.approval;
}

/** Records the approval. The caller then holds the money. */
export function grantApproval(draft: Draft, status: 'submitted' | 'working'): void {
  const { micros, rows } = pendingApproval(draft);
  draft.task.approval = { status: 'approved', micros, rows };
  setStatus(draft, status);
  addEvent(draft, 'task.approved', { approval: approvalView(draft.task) });
}
