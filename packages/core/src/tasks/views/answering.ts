import type { Task } from '@a2a-hub/contracts/tasks';
import type { Actor } from '../../platform/actor.ts';
import { SMALL_CONTENT_BYTES } from '../../platform/answer-memory.ts';
import { notFound } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { loadOutline, type TaskOutline, wholeRecord } from '../store/record.ts';
import type { TaskRow } from '../machine/state.ts';
import { addressed } from './addresses.ts';
import { taskView } from './task.ts';

/** Whose turn a reading takes. A callback token has no tenant of its own, and draws on its executor's. */
export function readerOf(actor: Actor, task?: Pick<TaskRow, 'executor_tenant_id'>): string {
  return actor.tenantId ?? (actor.kind === 'attempt' ? task?.executor_tenant_id : undefined) ?? actor.id;
}

/** Reads this much stored content for an answer once there is memory for it, or refuses with `overloaded`. */
export function readForAnswer<Result>(
  actor: Actor,
  contentBytes: number,
  task: TaskRow | undefined,
  read: () => Promise<Result>,
): Promise<Result> {
  const memory = contentBytes > SMALL_CONTENT_BYTES ? actor.answerMemory : undefined;
  return memory ? memory.read(readerOf(actor, task), contentBytes, read) : read();
}

export async function existingOutline(hub: Hub, taskId: string, contentUpToBytes?: number): Promise<TaskOutline> {
  const outline = await loadOutline(hub, taskId, contentUpToBytes);
  if (!outline) throw notFound('task');
  return outline;
}

/** The task as of the outline, as the actor may see it. Large content is read only once there is memory for it. */
export async function answerWith(hub: Hub, actor: Actor, outline: TaskOutline): Promise<Task> {
  const record = await readForAnswer(actor, outline.bytes, outline.task, () => wholeRecord(hub, outline));
  return taskView(actor, addressed(hub, actor, record));
}
