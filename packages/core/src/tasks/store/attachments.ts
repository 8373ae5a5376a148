/** What tasks decide about files: who may read one, and when it may go. */
import { say } from '@a2a-hub/contracts/reasons';
import { allOf, given } from '../../platform/conditions.ts';
import type { Transaction } from '../../platform/database.ts';
import { type HubError, invalidField } from '../../platform/errors.ts';
import { type File as FileRow, Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';

/** The ways in which a caller may come by a file. */
export interface FileReader {
  /** Undefined for the operator, who reads every tenant's. */
  tenantId: string | undefined;
  /** Of the tenant's own files, only those of this uploader. */
  uploader?: string;
  /** Confines the reader to what this project's keys uploaded, and what its tasks hold. */
  projectId?: string | undefined;
  /** What executors have shown in the tasks that the tenant sent. */
  asRequester: boolean;
  /** What requesters have sent in the tasks that the tenant now executes, or in those that pass these filters. */
  asExecutor: { taskId?: string; requesterId?: string } | null;
}

export function unreadableFile(side: 'input' | 'output', fileId: string): HubError {
  return invalidField(
    side,
    say('file_not_readable', { file: fileId }),
    side === 'output' ? 'output_invalid' : undefined,
  );
}

/** A condition on the task of the link `l`, which is looked up by its key. */
function itsTask(condition: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`EXISTS (SELECT FROM tasks t WHERE t.id = uuid_of(l.task_id) AND ${condition} OFFSET 0)`;
}

function hasLink(condition: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`EXISTS (SELECT FROM task_files l WHERE l.file_id = f.id AND ${condition} OFFSET 0)`;
}

function mayRead({ tenantId, uploader, projectId, asRequester, asExecutor }: FileReader): Prisma.Sql {
  if (tenantId === undefined) return Prisma.sql`true`;
  const isOwn = Prisma.sql`f.tenant_id = ${tenantId} AND f.deleted_at IS NULL`;
  const ways = [allOf(isOwn, given('f.uploader =', uploader), given('f.project_id =', projectId))];
  if (asRequester) {
    const inProject = projectId !== undefined && itsTask(Prisma.sql`t.project_id = uuid_of(${projectId})`);
    const wasShown = Prisma.sql`l.requester_id = ${tenantId} AND l.shown AND (NOT l.from_requester OR ${isOwn})`;
    ways.push(hasLink(allOf(wasShown, inProject)));
  }
  if (asExecutor) {
    const filters = allOf(given('l.task_id =', asExecutor.taskId), given('l.requester_id =', asExecutor.requesterId));
    const executes = itsTask(Prisma.sql`t.executor_tenant_id = uuid_of(${tenantId})`);
    ways.push(hasLink(Prisma.sql`l.from_requester AND ${filters} AND ${executes}`));
  }
  return Prisma.join(ways, ' OR ', '(', ')');
}

/** Those of the files that are whole, and that the reader may read. */
export function readableFiles(hub: Hub, reader: FileReader, fileIds: string[]): Promise<FileRow[]> {
  return hub.db.$queryRaw`
    SELECT * FROM files f WHERE id = ANY (${fileIds}) AND status = 'stored'
      AND (expires_at IS NULL OR expires_at > ${hub.clock.now()}) AND ${mayRead(reader)}`;
}

/** True while a task that holds the file is not settled: any task, or one that this tenant sent. */
export async function isFileInUse(tx: Transaction, fileId: string, requesterId?: string): Promise<boolean> {
  const rows = await tx.$queryRaw<object[]>`
    SELECT true FROM task_files l
    WHERE file_id = ${fileId} AND ${allOf(given('requester_id =', requesterId), itsTask(Prisma.sql`t.settled_at IS NULL`))} LIMIT 1`;
  return rows.length > 0;
}

/** Takes a file from its tasks, except from those in which another tenant than its owner was given it and paid. */
export async function unlinkUnlessPaid(tx: Transaction, { id, tenant_id }: FileRow): Promise<void> {
  await tx.$executeRaw`
    DELETE FROM task_files l WHERE file_id = ${id} AND NOT (
      shown AND NOT from_requester AND requester_id <> ${tenant_id} AND ${itsTask(Prisma.sql`t.settlement_status = 'settled'`)})`;
}
