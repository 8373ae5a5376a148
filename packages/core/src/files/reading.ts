import type { Readable } from 'node:stream';
import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import type { HubFile } from '@a2a-hub/contracts/files';
import { say } from '@a2a-hub/contracts/reasons';
import { type Actor, readingHirer } from '../platform/actor.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { newestFirst } from '../platform/pages.ts';
import { readableFile } from './access.ts';
import { storeOf, storeRefusal } from './stores/open.ts';
import type { ByteRange } from './stores/store.ts';
import { fileView } from './view.ts';

export interface OpenFile {
  file: HubFile;
  /** The tenant whose file it is. */
  ownerId: string;
  /** Whoever calls it reads the stream to its end, or destroys it. */
  read: (range?: ByteRange) => Promise<Readable>;
}

export async function readBytes(hub: Hub, fileId: string, range?: ByteRange): Promise<Readable> {
  const bytes = await (await storeOf(hub)).read(fileId, range).catch((error: unknown) => {
    throw storeRefusal(hub, error);
  });
  if (!bytes) throw new HubError('not_configured', say('file_bytes_missing'));
  return bytes;
}

export async function openFile(hub: Hub, actor: Actor, fileId: string): Promise<OpenFile> {
  const row = await readableFile(hub, actor, fileId);
  return { file: fileView(hub, row), ownerId: row.tenant_id, read: (range) => readBytes(hub, row.id, range) };
}

export async function getFile(hub: Hub, actor: Actor, fileId: string): Promise<HubFile> {
  return fileView(hub, await readableFile(hub, actor, fileId));
}

/** The files that use the tenant's quota and that it can delete: its own, and those that it keeps. */
export function listFiles(hub: Hub, actor: Actor, page: PageQuery): Promise<Page<HubFile>> {
  const tenantId = readingHirer(actor, 'read', 'tasks:send', 'tasks:execute');
  const filter = {
    counted_for: tenantId,
    project_id: actor.projectId,
    status: 'stored',
    OR: [{ expires_at: null }, { expires_at: { gt: hub.clock.now() } }],
    ...(tenantId && { NOT: { tenant_id: tenantId, deleted_at: { not: null } } }),
  };
  return newestFirst(
    page,
    ({ where, ...window }) => hub.db.file.findMany({ ...window, where: { ...where, ...filter } }),
    (row) => fileView(hub, row),
  );
}
