import { type Actor, actorLabel } from '../platform/actor.ts';
import { notFound } from '../platform/errors.ts';
import type { File as FileRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import {
  type FileReader,
  fileReaderOf,
  loadState,
  ran,
  readableFiles,
  requireExecutor,
  type TaskState,
} from '../tasks/index.ts';

async function taskOfToken(hub: Hub, actor: Actor): Promise<TaskState> {
  const state = await loadState(hub, actor.id.split('.')[0]!);
  if (!state) throw notFound('task');
  return state;
}

/** The task of a callback token, which must still be its holder's. */
export async function assignedTask(hub: Hub, actor: Actor): Promise<TaskState> {
  const state = await taskOfToken(hub, actor);
  await requireExecutor(hub, actor, state);
  return state;
}

/** A callback token reads the files of its task, and those that it uploaded. */
async function readerOf(hub: Hub, actor: Actor): Promise<FileReader> {
  if (actor.kind !== 'attempt') return fileReaderOf(actor);
  const { task, attempt } = await taskOfToken(hub, actor);
  if (!ran(actor, attempt)) throw notFound('file');
  return {
    tenantId: attempt.agent_tenant_id,
    uploader: actorLabel(actor),
    asRequester: false,
    asExecutor: { taskId: task.id },
  };
}

export async function readableFile(hub: Hub, actor: Actor, fileId: string): Promise<FileRow> {
  const [row] = await readableFiles(hub, await readerOf(hub, actor), [fileId]);
  if (!row) throw notFound('file');
  return row;
}
