import type { TaskError } from '@a2a-hub/contracts/tasks';
import type { Actor } from '../platform/actor.ts';
import { SECOND_MS } from '../platform/clock.ts';
import type { Hub } from '../platform/hub.ts';
import { cancelWork, changeTask, type Draft, findProjectTasks } from '../tasks/index.ts';

const TASKS_AT_ONCE = 32;
export const TURN_MS = 5 * SECOND_MS;

/** Changes the tasks that `find` gives, until it gives none. False when the turn ended first. */
export async function changeEach(
  hub: Hub,
  actor: Actor,
  find: (count: number) => Promise<string[]>,
  decide: (draft: Draft) => void | Promise<void>,
): Promise<boolean> {
  for (const endMs = performance.now() + TURN_MS; performance.now() < endMs;) {
    const taskIds = await find(TASKS_AT_ONCE);
    if (taskIds.length === 0) return true;
    await Promise.all(taskIds.map((taskId) => changeTask(hub, actor, taskId, decide)));
  }
  return false;
}

/** Cancels the open tasks of a project or a batch. False when the turn ended first. */
export function stopTasks(
  hub: Hub,
  actor: Actor,
  of: { projectId: string } | { batchId: string },
  error: TaskError,
): Promise<boolean> {
  return changeEach(
    hub,
    actor,
    (count) => findProjectTasks(hub.db, of, 'open', count),
    async (draft) => {
      if (!draft.task.completed_at) await cancelWork(hub, draft, error);
    },
  );
}
