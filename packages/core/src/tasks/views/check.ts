import type { TaskCheck } from '@a2a-hub/contracts/checks';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import type { Task } from '@a2a-hub/contracts/tasks';
import type { Actor } from '../../platform/actor.ts';
import { checkTermsOf, isGuaranteed } from '../machine/checks.ts';
import type { CheckState, TaskRow } from '../machine/state.ts';

/** Goes by the tenant, so that it holds for each of the requester's keys and people. */
function isRequesters(actor: Actor, task: TaskRow): boolean {
  return actor.tenantId === task.requester_id;
}

/** `isWhole` is false for an executor, which is shown neither the terms nor the judge's money. */
export function checkView(actor: Actor, task: TaskRow, check: CheckState, isWhole: boolean): TaskCheck {
  const reason = check.concealed && isRequesters(actor, task) ? say('check_failed') : check.reason;
  return {
    status: check.status === 'pending' && task.completed_at ? 'skipped' : check.status,
    reason: reason?.message ?? null,
    ...(reason?.why && { why: reason.why }),
    guaranteed: isGuaranteed(check),
    tries: check.tries,
    redos: check.redos,
    agent_id: check.judge_id,
    ...(isWhole && {
      judge_task_ids: check.judge_task_ids,
      set_aside: formatAmount(BigInt(check.aside_micros)),
      cost: formatAmount(BigInt(check.spent_micros)),
      ...checkTermsOf(task),
    }),
  };
}

export function isSealedFor(actor: Actor, task: TaskRow): boolean {
  return task.judging === 'sealed' && isRequesters(actor, task);
}

/** A judge's task, as its requester or the operator sees it. */
export function asJudging(actor: Actor, task: TaskRow, view: Task): Task {
  const judging = { ...view, judged_task_id: task.parent_task_id!, sealed: task.judging === 'sealed' };
  if (!isSealedFor(actor, task)) return judging;
  return {
    ...judging,
    input: null,
    output: null,
    status_message: null,
    lone_message: false,
    messages: [],
    artifacts: [],
    events: view.events.map(({ message: _message, ...event }) => event),
    offer: view.offer && { ...view.offer, note: null },
    acceptance_request: view.acceptance_request && { note: null },
  };
}
