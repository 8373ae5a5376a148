import { earliest } from '../../platform/clock.ts';
import { dueBy } from './queue-time.ts';
import type { TaskState } from './state.ts';

/** The job that does whatever is due for one task. */
export const TEND_JOB = 'task.tend';
/** The job that starts an agent's waiting attempts as it has room. Its subject is the agent. */
export const NEXT_JOB = 'task.next';
/** The job that tells an agent to stop. Its subject is `<task id>.<attempt number>`. */
export const STOP_JOB = 'attempt.stop';

/**
 * When the task must next be looked at. Every commit stores this in the outbox, so no state that holds money is
 * without a timer. Null once the task and its settlement have both ended.
 */
export function wakeTime({ task, attempt, settlement }: TaskState): Date | null {
  if (settlement.settled_at) return null;
  if (settlement.dispute) return new Date(settlement.dispute.ends_at);
  if (task.completed_at) return settlement.accept_by;
  // A worker that holds the lease watches the deadline itself.
  if (attempt.lease_until) return attempt.pull ? earliest(task.deadline, attempt.lease_until) : attempt.lease_until;
  return earliest(dueBy({ task, attempt }), attempt.due_at);
}
