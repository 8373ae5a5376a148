/** Keeps the time that a task waits in the hub's queue from counting against its agent's `max_duration_seconds`. */
import { needsRequester } from '@a2a-hub/contracts/tasks';
import { earliest, later } from '../../platform/clock.ts';
import type { Draft } from './draft.ts';
import type { TaskState } from './state.ts';

/** When the task runs out of time. While it is queued that can be later than its deadline, which moves as it starts. */
export function dueBy({ task, attempt }: Pick<TaskState, 'task' | 'attempt'>): Date {
  return task.queue_until && !attempt.started_at && !needsRequester(task.status) ? task.queue_until : task.deadline;
}

/** Moves the deadline by the time for which the attempt has waited. The pause before a retry is the agent's own. */
export function makeUpForQueue({ task, attempt, now }: Draft): void {
  if (!task.queue_until || attempt.started_at) return;
  const since = attempt.retries > 0 && !attempt.pull ? (attempt.due_at ?? now) : attempt.created_at;
  if (now > since) task.deadline = earliest(task.queue_until, later(task.deadline, now.getTime() - since.getTime()));
}
