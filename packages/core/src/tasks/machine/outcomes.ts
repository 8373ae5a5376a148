import { needsRequester, type TaskError } from '@a2a-hub/contracts/tasks';
import { MINUTE_MS } from '../../platform/clock.ts';
import type { TaskState } from './state.ts';

/** What the end of an agent's work says about it. Work that waited for its requester says nothing of the agent's speed. */
export type WorkOutcome = 'delivered' | 'delivered_after_asking' | 'let_down';

function isAgentsFault({ task, attempt }: TaskState, { code }: TaskError, now: Date): boolean {
  // The check may be impossible, and then so is every redo.
  if (task.check_state?.failures) return false;
  if (code !== 'deadline_exceeded') return code !== 'interrupted';
  const neverCalled = !attempt.started_at && !attempt.pull && attempt.retries === 0;
  if (neverCalled && task.queue_until) return false;
  const hadTime = now.getTime() - attempt.created_at.getTime() >= MINUTE_MS || attempt.retries > 0;
  return hadTime && !needsRequester(task.status);
}

/**
 * For work that is about to end, and not to be retried. Declining a task is no failure, and nor is a restart of the
 * hub, or a deadline that gave the agent under a minute or passed while it waited for the requester. A free trial says
 * nothing either way, since anyone can take one.
 */
export function outcomeOf(
  state: TaskState,
  status: 'completed' | 'failed' | 'rejected' | 'canceled',
  error: TaskError | null,
  now: Date,
): { outcome?: WorkOutcome; verdict?: 'passed' | 'failed' } {
  if (state.settlement.trial) return {};
  const checked = state.task.check_state?.status;
  if (status === 'completed') {
    const outcome = state.task.asked ? 'delivered_after_asking' : 'delivered';
    return checked === 'passed' || checked === 'failed' ? { outcome, verdict: checked } : { outcome };
  }
  if (checked === 'failed') return { verdict: checked };
  return status === 'failed' && error && isAgentsFault(state, error, now) ? { outcome: 'let_down' } : {};
}
