import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Part } from '@a2a-hub/contracts/content';
import { sizeText } from '@a2a-hub/contracts/file-parts';
import type { HubFile } from '@a2a-hub/contracts/files';
import { LIMITS } from '@a2a-hub/contracts/limits';
import type { HubClient } from '@a2a-hub/sdk/client';
import { filePart, type UploadOptions } from '@a2a-hub/sdk/files';
import { cannotRead } from './files.ts';
import { oneLine } from './output.ts';

/** The room for content in a body, beside the terms of a task. */
export const INLINE_CHARACTERS = LIMITS.bodyBytes - 16 * 1024;

/** Uploads a file, or standard input for `-`, and shows its progress at a terminal. */
export async function uploadShown(
  hub: HubClient,
  content: string | AsyncIterable<Buffer>,
  options: UploadOptions,
): Promise<HubFile> {
  let shownAtMs = performance.now();
  function onProgress(sent: number, size: number | undefined): void {
    if (!process.stderr.isTTY || performance.now() - shownAtMs < 200) return;
    shownAtMs = performance.now();
    process.stderr.write(`\r\x1b[K${oneLine(`Uploading ${sizeText(sent)}${size ? ` of ${sizeText(size)}` : ''}`)}`);
  }
  try {
    return await hub.files.upload(content === '-' ? process.stdin : content, { ...options, onProgress });
  } finally {
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  }
}

/** The file's bytes if they are at most `room`, and else what to upload. A pipe tells its size only by being read. */
async function sample(file: string, room: number): Promise<Buffer | string | AsyncIterable<Buffer>> {
  if (file !== '-' && (await stat(file)).size > room) return file;
  const rest = (file === '-' ? process.stdin : createReadStream(file))[
    Symbol.asyncIterator
  ]() as AsyncIterableIterator<Buffer>;
  const head: Buffer[] = [];
  for (let bytes = 0; bytes <= room; bytes += head.at(-1)!.length) {
    const next = await rest.next();
    if (next.done) return Buffer.concat(head);
    head.push(next.value);
  }
  return (async function* () {
    yield* head;
    yield* rest;
  })();
}

/** Adds a part for each file: its bytes while they fit in the request, and else the address of an upload. */
export async function withAttachments(
  hub: HubClient,
  said: Part[],
  files: string[],
  idempotencyKey?: string,
): Promise<Part[]> {
  const parts = [...said];
  let characters = Buffer.byteLength(JSON.stringify(said));
  for (const [index, file] of files.entries()) {
    const room = Math.max(Math.floor(((INLINE_CHARACTERS - characters) * 3) / 4), 0);
    const content = await sample(file, room).catch((error: unknown) => Promise.reject(cannotRead(file, error)));
    const options = {
      filename: file === '-' ? undefined : basename(file),
      idempotencyKey: idempotencyKey && `file ${index} of ${idempotencyKey}`.slice(0, 255),
    };
    const part = Buffer.isBuffer(content)
      ? { raw: content.toString('base64'), filename: basename(file) }
      : filePart(await uploadShown(hub, content, options));
    characters += Buffer.byteLength(JSON.stringify(part));
    parts.push(part);
  }
  return parts;
}
