import { fromParts } from '@a2a-hub/contracts/content';
import { verdictIn } from '@a2a-hub/contracts/offers';
import type { Lease, LeaseRenewal } from '@a2a-hub/contracts/pull';
import { say } from '@a2a-hub/contracts/reasons';
import { hasEnded } from '@a2a-hub/contracts/tasks';
import { notePullContact } from '../../agents/index.ts';
import { noRoom, roomInAnswer } from '../../files/index.ts';
import { withFailover } from '../../hiring/index.ts';
import type { Actor } from '../../platform/actor.ts';
import { later, SECOND_MS } from '../../platform/clock.ts';
import { HubError } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import {
  changeTask,
  credentialsFor,
  loadAnswers,
  loadNews,
  loadState,
  ran,
  readForAnswer,
  requireExecutor,
  type TaskState,
  taskTopic,
} from '../../tasks/index.ts';
import { partsForAgent } from '../assignment.ts';
import { meetFault } from '../faults.ts';
import { longPoll, type Wait } from './long-poll.ts';

export const LEASE_SECONDS = 30;

function leaseLost(): HubError {
  return new HubError('lease_lost', 'The lease ran out, and the task has passed to another copy. Stop working on it.');
}

/** Only a claim's token tells one copy from another, so a tenant's key cannot hold a lease. */
async function requireHolder(hub: Hub, actor: Actor, state: TaskState): Promise<void> {
  const isTasksToken = actor.kind === 'attempt' && actor.id.startsWith(`${state.task.id}.`);
  if (isTasksToken && !ran(actor, state.attempt)) throw leaseLost();
  await requireExecutor(hub, actor, state);
  if (!isTasksToken || !state.attempt.pull) {
    throw new HubError('forbidden', 'Only the copy that claimed the task has its lease. Use the token in its claim.');
  }
}

/** Renews the lease, then waits for an answer or for the task's end, though never for more than half the lease. */
export async function renewLease(
  hub: Hub,
  actor: Actor,
  taskId: string,
  { answers_seen }: LeaseRenewal,
  { seconds, signal }: Wait,
): Promise<Lease> {
  const state = await changeTask(hub, actor, taskId, async (draft) => {
    await requireHolder(hub, actor, draft);
    if (draft.attempt.lease_until) draft.attempt.lease_until = later(draft.now, LEASE_SECONDS * SECOND_MS);
  });
  const { task, attempt } = state;
  await notePullContact(hub, attempt.agent_id);
  const lease: Lease = { status: task.status, lease_seconds: LEASE_SECONDS, answers: [] };
  await longPoll(hub, taskTopic(taskId), { seconds: Math.min(seconds, LEASE_SECONDS / 2), signal }, async () => {
    const news = await loadNews(hub, taskId, answers_seen);
    if (news?.attempt !== attempt.number) throw leaseLost();
    lease.status = news.status;
    if (news.sizes.length > 0) {
      const bytes = news.sizes.reduce((sum, size) => sum + size);
      const answers = await readForAnswer(actor, bytes, task, () =>
        loadAnswers(hub, taskId, answers_seen, news.sizes.length),
      );
      for (const answer of answers) {
        // Only the latest, which is the one that a copy waits for, may carry bytes.
        const room = answer === answers.at(-1) ? roomInAnswer(actor, task) : noRoom;
        lease.answers.push(fromParts(await partsForAgent(hub, state, answer.parts, room)));
      }
      Object.assign(lease, verdictIn(answers.at(-1) ?? {}));
      // An answer that came during the wait may have brought new ones.
      const latest = await loadState(hub, taskId);
      lease.credentials = (latest && credentialsFor(hub, latest.task, attempt.agent_id)) ?? undefined;
    }
    return hasEnded(lease.status) || lease.answers.length > 0 ? lease : null;
  });
  return lease;
}

/** Ends the lease now, so that another copy need not wait for it to run out. */
export async function giveBackLease(hub: Hub, actor: Actor, taskId: string): Promise<void> {
  await withFailover(hub, (tryFailover) =>
    changeTask(hub, actor, taskId, async (draft) => {
      await requireHolder(hub, actor, draft);
      if (draft.attempt.lease_id) await meetFault(draft, tryFailover, { reason: say('task_given_back') });
    }),
  );
}
