/** Lets a program give bytes wherever it gives an input or an output. JSON would turn them into a list of numbers. */
import { Readable } from 'node:stream';
import type { FilePart } from '@a2a-hub/contracts/file-parts';
import { HubFile } from '@a2a-hub/contracts/files';
import type { CallOptions } from './connection.ts';
import { type Bytes, filePart, type Files } from './files.ts';

function isBytes(value: unknown): value is Bytes {
  return [Uint8Array, ArrayBuffer, Blob, Readable, ReadableStream].some((kind) => value instanceof kind);
}

function isUploaded(value: unknown): value is HubFile {
  return typeof value === 'object' && value !== null && 'file_id' in value && HubFile.strict().safeParse(value).success;
}

function membersOf(value: unknown): [string, unknown][] {
  const isPlain = typeof value === 'object' && value !== null && !('toJSON' in value);
  return isPlain ? Object.entries(value) : [];
}

function holdsBytes(value: unknown): boolean {
  return isBytes(value) || membersOf(value).some(([, member]) => holdsBytes(member));
}

/**
 * The value with its bytes as files. A file, or a list of files, becomes parts. Bytes within data become their file's
 * address. `store` gives a part for some bytes.
 */
export async function withFiles(value: unknown, store: (bytes: Bytes) => Promise<FilePart>): Promise<unknown> {
  const items = [value].flat();
  if (items.length > 0 && items.every((item) => isBytes(item) || isUploaded(item))) {
    const parts: FilePart[] = [];
    for (const item of items) parts.push(isBytes(item) ? await store(item) : filePart(item));
    return { parts };
  }
  async function withAddresses(data: unknown): Promise<unknown> {
    if (isBytes(data))
      return store(data).then(({ url, raw, mediaType = '' }) => url ?? `data:${mediaType};base64,${raw}`);
    if (!holdsBytes(data)) return data;
    const members: [string, unknown][] = [];
    for (const [name, member] of membersOf(data)) members.push([name, await withAddresses(member)]);
    return Array.isArray(data) ? members.map(([, member]) => member) : Object.fromEntries(members);
  }
  return withAddresses(value);
}

/** Uploads the bytes in an input. Their keys follow from the call's, so that a repeated call is the same request. */
export function withUploads(
  files: Files,
  input: unknown,
  { signal, maxRetries, idempotencyKey }: CallOptions = {},
): Promise<unknown> {
  let count = 0;
  return withFiles(input, async (bytes) => {
    const key = idempotencyKey ? `file ${++count} of ${idempotencyKey}`.slice(0, 255) : undefined;
    return filePart(await files.upload(bytes, { signal, maxRetries, idempotencyKey: key }));
  });
}
