import { say } from '@a2a-hub/contracts/reasons';
import type { FailTask, Task } from '@a2a-hub/contracts/tasks';
import { withFailover } from '../hiring/index.ts';
import type { Actor } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import {
  commandTask,
  fail,
  failureReason,
  refuseWhileChecked,
  requireExecutor,
  requireOpen,
  withoutSecrets,
} from '../tasks/index.ts';

/** The executor gives up. The task fails and is refunded, unless it can move to another agent. */
export function failTask(hub: Hub, actor: Actor, taskId: string, { message, rejected }: FailTask): Promise<Task> {
  const outcome = rejected ? 'rejected' : 'failed';
  return withFailover(hub, (tryFailover) =>
    commandTask(hub, actor, taskId, async (draft) => {
      await requireExecutor(hub, actor, draft);
      requireOpen(draft);
      refuseWhileChecked(draft);
      const reason = failureReason(withoutSecrets(hub, draft, message), say(`agent_${outcome}`));
      const error = { code: `agent_${outcome}`, ...reason };
      if (!(await tryFailover(draft, outcome, error))) fail(draft, outcome, error);
    }),
  );
}
