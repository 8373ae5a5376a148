import { createHash } from 'node:crypto';
import type { HubFile } from '@a2a-hub/contracts/files';
import { say } from '@a2a-hub/contracts/reasons';
import { scheduleJobs } from '../events/index.ts';
import { type Actor, actorLabel, requireHirer } from '../platform/actor.ts';
import { DAY_MS, later, SECOND_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { transact } from '../platform/transaction.ts';
import { turnOf } from '../platform/unpaid.ts';
import { requireOpen } from '../tasks/index.ts';
import { assignedTask } from './access.ts';
import { nameAndType } from './naming.ts';
import { isStoreShared } from './places.ts';
import { fileQuota, requireFileSize, requireWithinQuota } from './quota.ts';
import { fileJob } from './removal.ts';
import { storeOf, storeRefusal } from './stores/open.ts';
import { fileView } from './view.ts';

/** A file that no task holds is removed after this long. */
const UNATTACHED_MS = DAY_MS;
/** What an upload wrote is removed this long after its process has died. */
const LEASE_MS = 20 * SECOND_MS;
const RENEW_MS = 4 * SECOND_MS;
/** An upload of unknown size is counted against the quota in steps of this many bytes. */
const COUNT_BYTES = 32 * 2 ** 20;

export interface NewFile {
  filename?: string | undefined;
  mediaType?: string | undefined;
  /** When it is known, a file that cannot fit is refused before any of it is read. */
  size?: number | undefined;
  bytes: AsyncIterable<Buffer>;
}

/** A file on its way into the store. */
interface Upload {
  id: string;
  tenantId: string;
  quota: number;
  /** The actor without its idempotency key, which belongs to the last commit. */
  writer: Actor;
}

async function ownerOf(hub: Hub, actor: Actor): Promise<string> {
  if (actor.kind !== 'attempt') return requireHirer(actor, 'tasks:send', 'tasks:execute');
  const state = await assignedTask(hub, actor);
  requireOpen(state);
  return state.attempt.agent_tenant_id;
}

/** Returns the size that the file can reach within the quota. */
async function count(tx: Transaction, { id, tenantId, quota }: Upload, size: number): Promise<number> {
  const counted = await tx.file.updateMany({ where: { id, status: 'uploading' }, data: { size } });
  if (counted.count === 0) throw new HubError('overloaded', say('upload_cut'), { retry_after_seconds: 1 });
  return size + (await requireWithinQuota(tx, tenantId, quota));
}

function keepLease(hub: Hub, { id }: Upload): NodeJS.Timeout {
  return setInterval(() => {
    const data = { expires_at: later(hub.clock.now(), LEASE_MS) };
    // If the lease runs out meanwhile, the upload fails at its end.
    hub.db.file.updateMany({ where: { id, status: 'uploading' }, data }).catch(() => {});
  }, RENEW_MS);
}

/** Writes the bytes to the store, within the limits, and returns their size and hash. */
async function receive(
  hub: Hub,
  upload: Upload,
  file: NewFile,
  room: number,
): Promise<{ size: number; sha256: string }> {
  const hash = createHash('sha256');
  let size = 0;
  let failure: { error: unknown } | undefined;
  async function* checked(): AsyncGenerator<Buffer> {
    let countAt = file.size ?? Math.min(room, COUNT_BYTES);
    try {
      for await (const piece of file.bytes) {
        size += piece.length;
        requireFileSize(hub, size);
        if (size > countAt)
          countAt = Math.min(await transact(hub, upload.writer, (tx) => count(tx, upload, size)), size + COUNT_BYTES);
        hash.update(piece);
        yield piece;
      }
    } catch (error) {
      failure = { error };
      throw error;
    }
  }
  const store = await storeOf(hub);
  await store.write(upload.id, checked(), turnOf(upload.tenantId)).catch((error: unknown) => {
    throw failure ? failure.error : storeRefusal(hub, error);
  });
  return { size, sha256: hash.digest('hex') };
}

/** A commit whose answer was lost may have stored the file, so the row decides. Its job does whatever fails here. */
async function discard(hub: Hub, { id }: Upload): Promise<void> {
  await hub.db.file.updateMany({ where: { id, status: 'uploading' }, data: { status: 'removed' } });
  if ((await hub.db.file.count({ where: { id, status: 'stored' } })) > 0) return;
  await (await storeOf(hub)).remove(id);
  await hub.db.file.deleteMany({ where: { id } });
}

/**
 * Streams a file into the store. Its row and its timer are committed before the first byte is written, so nothing is
 * left behind whenever the upload stops. It is answered only once the store has made the bytes durable.
 */
export async function storeFile(hub: Hub, actor: Actor, file: NewFile): Promise<HubFile> {
  const tenantId = await ownerOf(hub, actor);
  const described = nameAndType(file.filename, file.mediaType);
  requireFileSize(hub, file.size ?? 0);
  await storeOf(hub);
  if (!(await isStoreShared(hub))) throw new HubError('not_configured', say('files_not_shared'));

  const writer = { ...actor, tenantId, idempotency: undefined };
  const upload = { id: newId('file'), tenantId, quota: await fileQuota(hub, tenantId), writer };
  const room = await transact(hub, writer, async (tx) => {
    const [created_at, expires_at] = [hub.clock.now(), later(hub.clock.now(), LEASE_MS)];
    const owner = {
      tenant_id: tenantId,
      counted_for: tenantId,
      uploader: actorLabel(actor),
      project_id: actor.projectId,
    };
    const state = { status: 'uploading', size: file.size ?? 0, created_at, expires_at };
    await scheduleJobs(hub, tx, [
      fileJob(await tx.file.create({ data: { id: upload.id, ...owner, ...described, ...state } }), expires_at),
    ]);
    return requireWithinQuota(tx, tenantId, upload.quota);
  });
  const lease = keepLease(hub, upload);
  try {
    const { size, sha256 } = await receive(hub, upload, file, room);
    return await transact(hub, { ...actor, tenantId }, async (tx) => {
      await count(tx, upload, size);
      const data = { status: 'stored', sha256, expires_at: later(hub.clock.now(), UNATTACHED_MS) };
      const row = await tx.file.update({ where: { id: upload.id }, data });
      await scheduleJobs(hub, tx, [fileJob(row, data.expires_at)]);
      return fileView(hub, row);
    });
  } catch (error) {
    await discard(hub, upload).catch(() => {});
    throw error;
  } finally {
    clearInterval(lease);
  }
}
