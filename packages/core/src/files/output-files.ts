/** Gives an address to each file in a task's output, also to one that its agent sent as bytes. */
import { type Part, toParts } from '@a2a-hub/contracts/content';
import type { HubFile } from '@a2a-hub/contracts/files';
import { LIMITS } from '@a2a-hub/contracts/limits';
import type { Actor } from '../platform/actor.ts';
import { notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { sha256Hex, storableText } from '../platform/json.ts';
import { signedAddress } from '../platform/signed-addresses.ts';
import { getTask } from '../tasks/index.ts';
import { isMediaType, nameFor } from './naming.ts';

interface OutputFile {
  file: Pick<HubFile, 'filename' | 'media_type' | 'size' | 'sha256'>;
  bytes: Buffer;
}

export function outputFilePath(taskId: string, place: number): string {
  return `/tasks/${taskId}/output/${place}`;
}

function decoded({ raw = '', filename, mediaType = '' }: Part): OutputFile {
  const bytes = Buffer.from(raw, 'base64');
  const media_type = isMediaType(mediaType) ? mediaType : 'application/octet-stream';
  const name = filename ? storableText(filename, LIMITS.filenameCharacters) : nameFor(media_type);
  return { bytes, file: { filename: name, media_type, size: bytes.length, sha256: sha256Hex(bytes) } };
}

export async function openOutputFile(hub: Hub, actor: Actor, taskId: string, place: number): Promise<OutputFile> {
  const part = toParts((await getTask(hub, actor, taskId)).output)[place];
  if (part?.raw === undefined) throw notFound('file');
  return decoded(part);
}

/** The parts of the task's output, with a signed address in place of the bytes of each `raw` one. */
export function outputByAddress(hub: Hub, taskId: string, output: unknown): Part[] {
  return toParts(output).map((part, place) => {
    if (part.raw === undefined) return part;
    const [{ raw: _raw, ...rest }, { file }] = [part, decoded(part)];
    const url = signedAddress(hub, outputFilePath(taskId, place), file.sha256, hub.clock.now());
    return { ...rest, url, filename: file.filename, mediaType: file.media_type };
  });
}
