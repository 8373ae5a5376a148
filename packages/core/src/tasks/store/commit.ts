import { setTimeout as sleep } from 'node:timers/promises';
import { handOver } from '../../events/index.ts';
import { insufficientFunds } from '../../ledger/index.ts';
import type { Actor } from '../../platform/actor.ts';
import { capBeforePaying } from '../../platform/counters.ts';
import { HubError, notFound } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { projectClosed } from '../../pricing/index.ts';
import { threadTurnFor } from '../../platform/thread-turns.ts';
import { type Outcome, submitChange } from './commit-batch.ts';
import { type Draft, draftOf, invalidState, stateOf } from '../machine/draft.ts';
import { handEventsToStreams } from './fresh-events.ts';
import { noteCommit } from './fresh-records.ts';
import { pauseTimer } from '../commands/paused-timers.ts';
import { endsTask, mustGiveWay, takeRightOfWay } from './right-of-way.ts';
import type { TaskState } from '../machine/state.ts';
import { NEXT_JOB } from '../machine/timers.ts';
import { unreadableFile } from './attachments.ts';
import { type Change, toChange } from './change.ts';
import { loadState } from './states.ts';

/** Fires after every commit that logged an event of the task. */
export function taskTopic(taskId: string): string {
  return `task:${taskId}`;
}

/** Fires when a pull agent may have something new to claim. */
export function queueTopic(agentId: string): string {
  return `queue:${agentId}`;
}

/** Fires when a task of the batch has ended, or its approval has changed. */
export function batchTopic(batchId: string): string {
  return `batch:${batchId}`;
}

/** The task changed after the draft was begun. */
class StaleDraft extends Error {}

function errorFor(draft: Draft, outcome: NonNullable<Outcome>): Error {
  switch (outcome.reason) {
    case 'stale':
      return new StaleDraft();
    case 'insufficient_funds':
      return insufficientFunds(outcome);
    case 'parent_ended':
      return invalidState('The parent task has ended, or has passed to another agent. It can hire no more.');
    case 'project_closed':
      return projectClosed();
    case 'file_gone':
      return unreadableFile(draft.messages.at(-1)?.role === 'user' ? 'input' : 'output', outcome.key);
    case 'cap_reached':
    case 'key_taken':
      return (
        draft.refusals.get(outcome.key)?.() ?? new HubError('conflict', 'The same request was just made. Repeat it.')
      );
    case 'error':
      return new Error(`the commit of ${draft.task.id} failed: ${outcome.message}`);
  }
}

async function write(hub: Hub, draft: Draft, change: Change): Promise<TaskState> {
  const { task, attempt } = draft;
  const { jobs } = change;
  const outcome = await submitChange(hub, change);
  if (outcome?.reason === 'insufficient_funds')
    throw errorFor(draft, (await capBeforePaying(hub, draft.counters)) ?? outcome);
  if (outcome) throw errorFor(draft, outcome);

  noteCommit(hub, draft);
  handOver(hub, jobs);
  if (draft.before && draft.events.length > 0) {
    handEventsToStreams(hub, draft);
    void hub.bus.publish(taskTopic(task.id));
  }
  if (attempt.pull && (attempt.status === 'queued' || jobs.some((job) => job.kind === NEXT_JOB))) {
    void hub.bus.publish(queueTopic(attempt.agent_id));
  }
  if (task.batch_id !== null && draft.before && (endsTask(draft) || task.approval !== draft.before.task.approval)) {
    void hub.bus.publish(batchTopic(task.batch_id));
  }
  if (draft.companion?.attempt.pull) void hub.bus.publish(queueTopic(draft.companion.attempt.agent_id));
  return stateOf(draft);
}

function turnToEncode({ task, messages, chunks }: Draft): Promise<void> | undefined {
  const characters = [...messages, ...chunks].reduce((sum, { content }) => sum + content.length, 0);
  return threadTurnFor(task.requester_id, characters);
}

/** Writes the draft, whole or not at all, and then wakes whoever waits for it. */
export async function commit(hub: Hub, draft: Draft): Promise<TaskState> {
  await turnToEncode(draft);
  const change = toChange(draft);
  return change ? write(hub, draft, change) : draft.before!;
}

const MAX_RACES = 50;
const GIVE_WAY_MS = 50;

/**
 * Decides a change and commits it under the task's version. When another change came first, `decide` runs again on
 * the new state, so every race has one winner. `decide` may read, but writes only to the draft.
 */
export async function changeTask(
  hub: Hub,
  actor: Actor,
  task: string | TaskState,
  decide: (draft: Draft) => void | Promise<void>,
): Promise<TaskState> {
  const taskId = typeof task === 'string' ? task : task.task.id;
  let known = typeof task === 'string' ? null : task;
  for (let racesLost = 0; racesLost < MAX_RACES; known = null) {
    const state = known ?? (await loadState(hub, taskId));
    if (!state) throw notFound('task');
    const draft = draftOf(state, actor, hub.clock.now());
    // Before, so that nothing is decided on a timer that stood still, and after, for one that the change began.
    await pauseTimer(hub, draft);
    await decide(draft);
    await pauseTimer(hub, draft);
    await turnToEncode(draft);
    const change = toChange(draft);
    if (!change) return state;
    if (mustGiveWay(draft)) {
      await sleep(GIVE_WAY_MS);
      continue;
    }
    try {
      return await write(hub, draft, change);
    } catch (error) {
      if (!(error instanceof StaleDraft)) throw error;
    }
    // A state that was handed in may simply be old, which is no sign of a race.
    if (endsTask(draft) && !known) await takeRightOfWay(hub, taskId, racesLost);
    racesLost++;
  }
  throw new HubError('overloaded', 'The task is changing too fast. Try again.', { retry_after_seconds: 1 });
}
