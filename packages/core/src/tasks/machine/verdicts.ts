/** The transitions of a delivery that is put to its requester's check. */
import type { MessageContent } from '@a2a-hub/contracts/content';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import type { TaskError } from '@a2a-hub/contracts/tasks';
import { endAttempt, redoAttempt } from './attempts.ts';
import { changeCheck, releaseReserve } from './checks.ts';
import { addEvent, type Draft, setAside } from './draft.ts';
import { lapseOffer, resumeWork } from './work.ts';

export type Verdict =
  | { status: 'passed'; reason: Said | null }
  | { status: 'failed'; reason: Said; by: 'schema' | 'judge' }
  | { status: 'unavailable'; reason: Said };

/** What is left to do after a verdict: show the output, wait for the agent's next try, or fail the attempt. */
export type Consequence = 'deliver' | 'redo' | 'give_up';

export const CHECK_FAILED: TaskError = { code: 'check_failed', ...say('check_failed') };

/** Ends the agent's work and keeps the task open. The task's own job then sees to the verdict. */
export function holdDelivery(draft: Draft, closing: Pick<MessageContent, 'parts'>, sha256: string): void {
  lapseOffer(draft);
  resumeWork(draft);
  endAttempt(draft, 'completed', null);
  draft.attempt.due_at = draft.now;
  draft.task.status_message_seq = null;
  changeCheck(draft, { held: { seq: setAside(draft, closing), sha256, judge_task_id: null } });
  addEvent(draft, 'task.checking');
}

/** Makes the judge's task in this same commit, in which the reserve for one try passes to it. */
export function hireJudge(draft: Draft, judge: Draft): void {
  const { held, judge_task_ids, per_try_micros } = draft.task.check_state!;
  releaseReserve(draft, per_try_micros);
  changeCheck(draft, {
    held: { ...held!, judge_task_id: judge.task.id },
    judge_task_ids: [...judge_task_ids, judge.task.id],
  });
  draft.attempt.due_at = null;
  draft.companion = judge;
  for (const [key, refusal] of judge.refusals) draft.refusals.set(key, refusal);
}

export function recordVerdict(draft: Draft, verdict: Verdict): Consequence {
  const { covers, failures, redos } = draft.task.check_state!;
  const { status, reason } = verdict;
  const concealed = status === 'failed' && covers[verdict.by];
  changeCheck(draft, { status, reason, concealed, held: null });
  if (!concealed) return 'deliver';

  // What this change would have stored is the output that failed.
  draft.chunks = [];
  changeCheck(draft, { failures: failures + 1 });
  if (failures >= redos || draft.now >= draft.task.deadline) return 'give_up';
  changeCheck(draft, { status: 'pending' });
  lapseOffer(draft);
  resumeWork(draft);
  redoAttempt(draft, CHECK_FAILED);
  return 'redo';
}
