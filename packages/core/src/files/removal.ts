/** A file goes in two steps. A commit marks it `removed`, and then its bytes and its row are deleted, by a job if need be. */
import { type ScheduledJob, scheduleJobs } from '../events/index.ts';
import { later, MINUTE_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type { File as FileRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { isStoreShared } from './places.ts';
import { storeOf } from './stores/open.ts';

/** Its subject is a file that expires, or that has been removed. */
export const FILE_JOB = 'file.tend';

export function fileJob({ id, tenant_id }: FileRow, dueAt: Date): ScheduledJob {
  return { kind: FILE_JOB, subject_id: id, tenant_id, due_at: dueAt };
}

/** While they are locked, no task can attach them. */
export function lockFiles(tx: Transaction, fileIds: string[]): Promise<FileRow[]> {
  return tx.$queryRaw`SELECT * FROM files WHERE id = ANY (${fileIds}) ORDER BY id FOR NO KEY UPDATE`;
}

/** Removes those of the locked files that no task holds, and returns their ids. */
export async function removeUnheld(hub: Hub, tx: Transaction, locked: FileRow[]): Promise<string[]> {
  const removed = await tx.$queryRaw<FileRow[]>`
    UPDATE files SET status = 'removed', filename = '', media_type = '', sha256 = NULL
    WHERE id = ANY (${locked.map(({ id }) => id)}) AND NOT EXISTS (SELECT FROM task_files WHERE file_id = files.id) RETURNING *`;
  await scheduleJobs(
    hub,
    tx,
    removed.map((row) => fileJob(row, hub.clock.now())),
  );
  return removed.map(({ id }) => id);
}

/** False when the bytes may be in another process's store. */
async function deleteBytes(hub: Hub, fileId: string): Promise<boolean> {
  const store = await storeOf(hub);
  if (!(await isStoreShared(hub)) && !(await store.has(fileId))) return false;
  await store.remove(fileId);
  await hub.db.file.deleteMany({ where: { id: fileId, status: 'removed' } });
  return true;
}

/** Does the second step at once, so that the bytes are gone when the caller hears so. It leaves a failure to the job. */
export async function finishRemoval(hub: Hub, fileIds: string[]): Promise<void> {
  for (const id of fileIds) if (!(await deleteBytes(hub, id).catch(() => false))) return;
}

export async function tendFile(hub: Hub, fileId: string, stepAside: () => void): Promise<Date | null> {
  const now = hub.clock.now();
  const hasExpired = { id: fileId, status: { not: 'removed' }, expires_at: { lte: now } };
  await hub.db.file.updateMany({ where: hasExpired, data: { status: 'removed' } });
  const row = await hub.db.file.findUnique({ where: { id: fileId } });
  if (row?.status !== 'removed') return row?.expires_at ?? null;
  stepAside();
  return (await deleteBytes(hub, fileId)) ? null : later(now, MINUTE_MS);
}
