import type { HubFile } from '@a2a-hub/contracts/files';
import { say } from '@a2a-hub/contracts/reasons';
import { recordAudit } from '../events/index.ts';
import { type Actor, reaches, readingHirer, SYSTEM } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { File as FileRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { invalidState, isFileInUse, unlinkUnlessPaid } from '../tasks/index.ts';
import { readableFile } from './access.ts';
import { fileQuotas } from './quota.ts';
import { finishRemoval, lockFiles, removeUnheld } from './removal.ts';
import { fileView } from './view.ts';

/** A deleted file counts for a requester that keeps it and has room, and else for its owner. So it always counts. */
async function passToKeeper(hub: Hub, tx: Transaction, fileId: string): Promise<void> {
  const { unpaid, paid } = fileQuotas(hub);
  await tx.$executeRaw`
    UPDATE files f SET counted_for = coalesce((
      SELECT requester_id FROM task_files l JOIN tenants keeper ON keeper.id = l.requester_id
      LEFT JOIN file_usage used ON used.tenant_id = l.requester_id
      WHERE file_id = f.id AND NOT from_requester
        AND coalesce(used.bytes, 0) + f.size <= CASE WHEN keeper.unpaid THEN ${unpaid}::bigint ELSE ${paid}::bigint END LIMIT 1
    ), tenant_id)
    WHERE id = ${fileId} AND status = 'stored' AND deleted_at IS NOT NULL
      AND NOT EXISTS (SELECT FROM task_files WHERE file_id = f.id AND requester_id = f.counted_for AND requester_id <> f.tenant_id)`;
}

/**
 * Gives up a tenant's claim on a locked file: the owner's, or that of a requester who keeps it. With no tenant it ends
 * every claim. Returns the ids of what was removed, or null while a task that is not settled holds the file.
 */
async function letGo(hub: Hub, tx: Transaction, row: FileRow, tenantId: string | undefined): Promise<string[] | null> {
  const keeperId = row.deleted_at ? tenantId : undefined;
  if (await isFileInUse(tx, row.id, keeperId)) return null;
  if (tenantId && !keeperId) await unlinkUnlessPaid(tx, row);
  else await tx.taskFile.deleteMany({ where: { file_id: row.id, requester_id: keeperId } });
  await tx.file.update({ where: { id: row.id }, data: { deleted_at: row.deleted_at ?? hub.clock.now() } });
  const removed = await removeUnheld(hub, tx, [row]);
  await passToKeeper(hub, tx, row.id);
  return removed;
}

/** The operator's deletion also takes the file from those who paid for it. */
export async function deleteFile(hub: Hub, actor: Actor, fileId: string): Promise<HubFile> {
  const tenantId = readingHirer(actor, 'tasks:send', 'tasks:execute');
  const seen = await readableFile(hub, actor, fileId);
  if (!reaches(actor, seen.project_id)) throw new HubError('forbidden', say('project_key_confined'));
  const removed = await transact(hub, actor, async (tx) => {
    const [row] = await lockFiles(tx, [seen.id]);
    if (row?.status !== 'stored') throw notFound('file');
    if (tenantId && !row.deleted_at && row.tenant_id !== tenantId)
      throw new HubError('forbidden', say('not_the_files_owner'));
    if (!tenantId)
      await recordAudit(hub, tx, actor, { action: 'file.deleted', subject_id: row.id, tenant_id: row.tenant_id });
    const ids = await letGo(hub, tx, row, tenantId);
    if (!ids) throw invalidState(say('file_in_use'));
    return ids;
  });
  await finishRemoval(hub, removed);
  return fileView(hub, seen);
}

/** Takes their files from tasks that are being erased. Returns the ids of those that no other task holds, which go too. */
export async function releaseFiles(hub: Hub, tx: Transaction, taskIds: string[]): Promise<string[]> {
  const where = { task_id: { in: taskIds } };
  const links = await tx.taskFile.findMany({ where, select: { file_id: true } });
  if (links.length === 0) return [];
  const locked = await lockFiles(
    tx,
    links.map(({ file_id }) => file_id),
  );
  await tx.taskFile.deleteMany({ where });
  const removed = await removeUnheld(hub, tx, locked);
  for (const { id, deleted_at } of locked) if (deleted_at) await passToKeeper(hub, tx, id);
  return removed;
}

const FILES_PER_READ = 100;

/**
 * Deletes the files that the tenant had begun to upload by then, until `performance.now()` reaches `endMs`. It is
 * `waiting` while one of them is in use, or is still in the store.
 */
export async function eraseFiles(
  hub: Hub,
  tenantId: string,
  until: Date,
  endMs: number,
): Promise<'done' | 'waiting' | 'more'> {
  const own = { counted_for: tenantId, tenant_id: tenantId, created_at: { lte: until } };
  for (let after = '', rows: FileRow[] | undefined; rows?.length !== 0; after = rows.at(-1)?.id ?? '') {
    const where = { ...own, status: 'stored', deleted_at: null, id: { gt: after } };
    rows = await hub.db.file.findMany({ where, orderBy: { id: 'asc' }, take: FILES_PER_READ });
    for (const { id } of rows) {
      const removed = await transact(hub, SYSTEM, async (tx) => {
        const [row] = await lockFiles(tx, [id]);
        return row?.status === 'stored' && !row.deleted_at ? letGo(hub, tx, row, tenantId) : null;
      });
      if (!removed) continue;
      await finishRemoval(hub, removed);
      if (performance.now() >= endMs) return 'more';
    }
  }
  const left = await hub.db.file.count({ where: { ...own, OR: [{ deleted_at: null }, { status: 'removed' }] } });
  return left > 0 ? 'waiting' : 'done';
}
