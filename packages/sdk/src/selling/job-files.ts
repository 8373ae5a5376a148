import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { type FilePart, filesIn } from '@a2a-hub/contracts/file-parts';
import type { HubFile } from '@a2a-hub/contracts/files';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type Connection, PATIENT_RETRIES } from '../connection.ts';
import { isRefusal } from '../errors.ts';
import { withFiles } from '../file-values.ts';
import { type Bytes, filePart, Files, type UploadOptions } from '../files.ts';

/** A file that the requester sent. Its name and type are only the requester's word. */
export interface JobFile extends FilePart {
  stream(): Readable;
  read(): Promise<Buffer>;
  save(path: string): Promise<void>;
}

export interface JobFiles {
  /** The files in the input. */
  files: JobFile[];
  /** The files in any other value, such as the answer to a question. */
  filesIn: (value: unknown) => JobFile[];
  /** Stores bytes, or the file at a path. Return the result to deliver it. */
  upload: (content: string | Bytes, options?: UploadOptions) => Promise<HubFile>;
}

export function jobFiles(connection: Connection, input: unknown, signal: AbortSignal): JobFiles {
  const hub = new Files(connection);
  const patiently = { signal, maxRetries: PATIENT_RETRIES };
  const opened = (value: unknown): JobFile[] =>
    filesIn(value).map((part) => ({
      ...part,
      stream: () => hub.stream(part, patiently),
      read: () => hub.read(part, patiently),
      save: (path) => hub.save(part, path, patiently),
    }));
  return {
    files: opened(input),
    filesIn: opened,
    upload: (content, options) => hub.upload(content, { ...patiently, ...options }),
  };
}

async function inline(bytes: Bytes): Promise<FilePart> {
  const blob =
    bytes instanceof Blob
      ? bytes
      : new Blob([Symbol.asyncIterator in bytes ? await buffer(bytes) : (bytes as ArrayBuffer)]);
  const raw = Buffer.from(await blob.arrayBuffer()).toString('base64');
  return { raw, filename: (blob as File).name, mediaType: blob.type || undefined };
}

function fitsInline(bytes: Bytes): boolean {
  const size = bytes instanceof Blob ? bytes.size : 'byteLength' in bytes ? bytes.byteLength : Infinity;
  return size <= LIMITS.inlineFileBytes;
}

/** A handler's result with its bytes as files. They go in the output itself for a test task, or a hub that takes no files. */
export function deliverable(output: unknown, { upload }: JobFiles, isTest: boolean): Promise<unknown> {
  return withFiles(output, async (bytes) => {
    if (isTest) return inline(bytes);
    return upload(bytes).then(filePart, (error: unknown) => {
      if (isRefusal(error, 'not_configured', 'not_found') && fitsInline(bytes)) return inline(bytes);
      throw error;
    });
  });
}
