import type { ApproveTerms, DeclineTerms } from '@a2a-hub/contracts/approvals';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import type { Task } from '@a2a-hub/contracts/tasks';
import { visibleListing } from '../agents/index.ts';
import { auditRow } from '../events/index.ts';
import { type Actor, keyIdOf } from '../platform/actor.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { withTrialRaces } from '../pricing/index.ts';
import {
  approvalCurrency,
  askApproval,
  capsOf,
  commandTask,
  declineApproval,
  type Draft,
  grantApproval,
  hireApproved,
  loadMessage,
  openOffer,
  pendingApproval,
  REQUEST_SEQ,
  requested,
  shareOf,
} from '../tasks/index.ts';
import { requireApprover } from '../tenants/index.ts';
import { takeOffer } from './bargaining.ts';
import { deadlineOf, queueUntil } from './deadlines.ts';
import { withCheckOf } from './judges.ts';
import { needOfTask, wishOf } from './need.ts';
import { mostCostOf, offerFrom } from './offers.ts';

/** Runs a decision, and records who made it. Making the same one again does no harm. */
async function decide(
  hub: Hub,
  actor: Actor,
  taskId: string,
  outcome: 'approved' | 'declined',
  decision: (draft: Draft) => void | Promise<void>,
): Promise<Task> {
  await requireApprover(hub, actor);
  const command = async (draft: Draft): Promise<void> => {
    const { task } = draft;
    if (!requested(actor, draft)) throw notFound('task');
    if (task.key_id !== null && task.key_id === keyIdOf(actor)) {
      throw new HubError('forbidden', say('sender_cannot_approve'));
    }
    if (task.approval?.status === outcome) return;
    const details = { amount: formatAmount(BigInt(pendingApproval(draft).micros)), currency: approvalCurrency(task) };
    await decision(draft);
    if (task.approval?.status === 'pending') return;
    const action = outcome === 'approved' ? 'approval.given' : 'approval.declined';
    draft.audit.push(
      auditRow(actor, { action, subject_id: task.id, tenant_id: task.requester_id, details }, draft.now),
    );
  };
  return withTrialRaces(() => commandTask(hub, actor, taskId, command));
}

async function hireAtTodaysPrice(hub: Hub, draft: Draft): Promise<void> {
  const { task } = draft;
  const approval = pendingApproval(draft);
  const terms = await needOfTask(hub, task);
  const wish = wishOf((await loadMessage(hub, task.id, REQUEST_SEQ))?.parts, terms.skill);
  const need = await withCheckOf(hub, { ...terms, ...wish }, task);
  const { ask, ...offer } = await offerFrom(hub, need, await visibleListing(hub, need.viewer, task.executor_id));
  const [micros, caps] = [ask?.micros ?? mostCostOf(offer), capsOf(approval)];
  if (micros > shareOf(approval)) return askApproval(draft, { ...approval, micros, caps });
  hireApproved(draft, { ...offer, caps: [...offer.caps, ...caps] });
  if (!approval.restarts) return;
  task.deadline = deadlineOf(need, offer, undefined, draft.now);
  task.queue_until = queueUntil(need, offer, undefined, draft.now);
}

/** Holds the money and hires the agent. If its price has risen, the task asks again. A refusal leaves it waiting. */
export function approveTask(hub: Hub, actor: Actor, taskId: string, { amount }: ApproveTerms = {}): Promise<Task> {
  return decide(hub, actor, taskId, 'approved', (draft) => {
    const { micros, accepted } = pendingApproval(draft);
    if (amount !== undefined && BigInt(micros) > amount) {
      const asked = { amount: formatAmount(BigInt(micros)), currency: approvalCurrency(draft.task) };
      throw new HubError('charge_changed', say('approval_amount_changed', asked), asked);
    }
    if (!accepted) return hireAtTodaysPrice(hub, draft);
    grantApproval(draft, 'working');
    return takeOffer(hub, draft, openOffer(draft), accepted.key_id);
  });
}

export function declineTask(hub: Hub, actor: Actor, taskId: string, { reason }: DeclineTerms = {}): Promise<Task> {
  return decide(hub, actor, taskId, 'declined', (draft) => declineApproval(draft, reason));
}
