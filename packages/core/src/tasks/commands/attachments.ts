/** The way of a hub file into a task. Whatever takes parts from a party passes them through here. */
import type { Part } from '@a2a-hub/contracts/content';
import { mapAddresses, readFileAddress } from '@a2a-hub/contracts/file-parts';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { type Actor, hasScope, readingHirer } from '../../platform/actor.ts';
import { invalidField } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { readStoredAddress, storedAddress } from '../machine/attachments.ts';
import type { TaskState } from '../machine/state.ts';
import { type FileReader, readableFiles, unreadableFile } from '../store/attachments.ts';

/** What a tenant's credential, or the operator's, may read. */
export function fileReaderOf(actor: Actor): FileReader {
  const tenantId = readingHirer(actor, 'read', 'tasks:send', 'tasks:execute');
  const may = (scope: 'tasks:send' | 'tasks:execute'): boolean => hasScope(actor, 'read') || hasScope(actor, scope);
  const { projectId } = actor;
  const asExecutor = may('tasks:execute') && projectId === undefined ? {} : null;
  return { tenantId, projectId, asRequester: may('tasks:send'), asExecutor };
}

/** The id of the file on this hub that the text is an address of. */
function fileIdIn(hub: Hub, text: string): string | undefined {
  if (!text.startsWith('http')) return undefined;
  const isOwn = text.startsWith(`${hub.settings.HUB_PUBLIC_URL}/`);
  return isOwn ? readFileAddress(text)?.fileId : readStoredAddress(text)?.id;
}

/** A signature gives no right to attach a file, since a task that holds one makes fresh addresses for it. */
async function attach(hub: Hub, parts: Part[], side: 'input' | 'output', reader: () => FileReader): Promise<Part[]> {
  const ids = new Set<string>();
  mapAddresses(parts, (text) => {
    const id = fileIdIn(hub, text);
    if (id) ids.add(id);
    return text;
  });
  if (ids.size === 0) return parts;
  if (ids.size > LIMITS.filesPerMessage) {
    throw invalidField(side, say('too_many_attachments', { limit: LIMITS.filesPerMessage }), 'too_large');
  }
  const files = new Map((await readableFiles(hub, reader(), [...ids])).map((file) => [file.id, file]));
  for (const id of ids) if (!files.has(id)) throw unreadableFile(side, id);

  const described = parts.map((part) => {
    const file = files.get(fileIdIn(hub, part.url ?? '') ?? '');
    if (!file) return part;
    return { ...part, filename: part.filename || file.filename, mediaType: part.mediaType || file.media_type };
  });
  return mapAddresses(described, (text) => {
    const file = files.get(fileIdIn(hub, text) ?? '');
    return file ? storedAddress({ id: file.id, sha256: file.sha256!, size: Number(file.size) }) : text;
  });
}

/** A requester's parts as they are stored. A subcontract may pass on the files of its parent. */
export function attachInput(hub: Hub, actor: Actor, parts: Part[], parentTaskId?: string | null): Promise<Part[]> {
  return attach(hub, parts, 'input', () => {
    const reader = fileReaderOf(actor);
    const isSubcontract = parentTaskId && reader.projectId === undefined;
    return isSubcontract ? { ...reader, asExecutor: reader.asExecutor ?? { taskId: parentTaskId } } : reader;
  });
}

/** An executor's parts as they are stored. It cannot hand one requester a file that another has sent it. */
export function attachOutput(hub: Hub, { task, attempt }: TaskState, parts: Part[]): Promise<Part[]> {
  return attach(hub, parts, 'output', () => ({
    tenantId: attempt.agent_tenant_id,
    asRequester: true,
    asExecutor: { requesterId: task.requester_id },
  }));
}
