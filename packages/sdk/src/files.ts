import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { PageQuery } from '@a2a-hub/contracts/common';
import { type FilePart, readFileAddress } from '@a2a-hub/contracts/file-parts';
import type { HubFile } from '@a2a-hub/contracts/files';
import type { z } from 'zod';
import { API_PREFIX, type CallOptions, type Connection, path } from './connection.ts';
import { ConnectionError, HubError } from './errors.ts';
import { Pages } from './pages.ts';

export type Bytes = Uint8Array | ArrayBuffer | Blob | AsyncIterable<Uint8Array | string>;

/** A file's id or address, a file part of a task, or what `upload` returned. */
export type FileRef = string | FilePart;

export interface UploadOptions extends CallOptions {
  filename?: string;
  /** Without it, the hub goes by the name's ending. */
  mediaType?: string;
  onProgress?: (sentBytes: number, size: number | undefined) => void;
}

interface Source {
  open: () => Iterable<Uint8Array> | AsyncIterable<Uint8Array | string>;
  /** Known for all that can be read again. */
  size?: number | undefined;
  filename?: string | undefined;
  mediaType?: string | undefined;
}

const PIECE_BYTES = 256 * 1024;
/** A download that breaks off goes on from where it was, unless this many tries in a row bring nothing. */
const FRUITLESS_TRIES = 3;

function* inPieces(bytes: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) yield bytes.subarray(start, start + PIECE_BYTES);
}

function cannotRead(what: string, cause: unknown): HubError {
  return new HubError(`Cannot read ${what}: ${(cause as Error).message}`, { cause });
}

async function sourceOf(given: string | Bytes): Promise<Source> {
  if (typeof given === 'string') {
    const found = await stat(given).catch((error: unknown) => Promise.reject(cannotRead(given, error)));
    const open = (): Readable => createReadStream(given, { highWaterMark: PIECE_BYTES });
    return { open, size: found.isFile() ? found.size : undefined, filename: basename(given) };
  }
  if (given instanceof ArrayBuffer) return sourceOf(new Uint8Array(given));
  if (given instanceof Uint8Array) return { open: () => inPieces(given), size: given.length };
  if (given instanceof Blob) {
    return { open: () => given.stream(), size: given.size, filename: (given as File).name, mediaType: given.type };
  }
  const { path: read } = given as { path?: unknown };
  return { open: () => given, filename: typeof read === 'string' ? basename(read) : undefined };
}

/** The part that attaches the file to an input, an answer or an output: `{ parts: [filePart(file)] }`. */
export function filePart({ url, filename, media_type }: HubFile): FilePart {
  return { url, filename, mediaType: media_type };
}

export class Files {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Streams bytes, or the file at a path, to the hub. A stream can be read only once, so its upload is not retried. */
  async upload(content: string | Bytes, { onProgress, ...options }: UploadOptions = {}): Promise<HubFile> {
    const source = await sourceOf(content);
    const { size } = source;
    const unreadable = new AbortController();
    async function* bytes(): AsyncGenerator<Uint8Array> {
      let sent = 0;
      try {
        for await (const given of source.open()) {
          const piece = typeof given === 'string' ? Buffer.from(given) : given;
          // `fetch` would stall on an empty piece.
          if (piece.length === 0) continue;
          yield piece;
          onProgress?.((sent += piece.length), size);
        }
      } catch (error) {
        unreadable.abort(cannotRead(typeof content === 'string' ? content : 'the bytes to upload', error));
        throw error;
      }
    }
    const mediaType = options.mediaType ?? source.mediaType;
    return this.#connection.request('POST', '/files', {
      ...options,
      ...(size === undefined && { maxRetries: 0 }),
      signal: AbortSignal.any([unreadable.signal, ...(options.signal ? [options.signal] : [])]),
      query: { filename: options.filename ?? source.filename },
      headers: { ...(mediaType && { 'content-type': mediaType }), ...(size && { 'content-length': String(size) }) },
      bytes,
    });
  }

  get(fileId: string, options?: CallOptions): Promise<HubFile> {
    return this.#connection.request('GET', path`/files/${fileId}`, options);
  }

  list(query?: z.input<typeof PageQuery>, options?: CallOptions): Pages<HubFile> {
    return new Pages(this.#connection, '/files', query, options);
  }

  delete(fileId: string, options?: CallOptions): Promise<HubFile> {
    return this.#connection.request('DELETE', path`/files/${fileId}`, options);
  }

  /** A file's bytes, checked against its hash at their end. Only this hub is ever asked, whatever address a part has. */
  stream(file: FileRef, options: CallOptions = {}): Readable {
    const { raw, url = '' } = typeof file === 'string' ? { raw: undefined, url: file } : file;
    const pieces = raw === undefined ? this.#download(url, options) : [Buffer.from(raw, 'base64')];
    return Readable.from(pieces, { objectMode: false });
  }

  read(file: FileRef, options?: CallOptions): Promise<Buffer> {
    return buffer(this.stream(file, options));
  }

  /** The file gets its name only once it is whole. */
  async save(file: FileRef, target: string, options?: CallOptions): Promise<void> {
    const draft = join(dirname(target), `.${randomUUID()}.partial`);
    try {
      await pipeline(this.stream(file, options), createWriteStream(draft));
      await rename(draft, target);
    } finally {
      await rm(draft, { force: true });
    }
  }

  async *#download(address: string, options: CallOptions): AsyncGenerator<Uint8Array> {
    const named = readFileAddress(address);
    if (!named && address.includes(':')) {
      throw new HubError(`${address.slice(0, 200)} is not a file on the hub. Fetch it yourself, if you trust it.`);
    }
    const route = API_PREFIX + path`/files/${named?.fileId ?? address}/content`;
    const query = named ? Object.fromEntries(new URL(address).searchParams) : {};
    const hash = createHash('sha256');
    let [received, fruitless] = [0, 0];
    for (;;) {
      const headers = received > 0 ? { range: `bytes=${received}-` } : undefined;
      const response = await this.#connection.exchange(
        'GET',
        route,
        { ...options, query, headers },
        async (each) => each,
      );
      try {
        for await (const piece of (response.body ?? []) as AsyncIterable<Uint8Array>) {
          [received, fruitless] = [received + piece.length, 0];
          hash.update(piece);
          yield piece;
        }
      } catch (cause) {
        options.signal?.throwIfAborted();
        if (++fruitless < FRUITLESS_TRIES) continue;
        throw new ConnectionError('The download keeps breaking off. Try again later.', { cause });
      }
      const stated = /[\da-f]{64}/.exec(response.headers.get('etag') ?? '')?.[0] ?? named?.sha256;
      if (stated === undefined || stated === hash.digest('hex')) return;
      throw new HubError("The downloaded bytes do not have the file's hash. Tell the hub's operator.");
    }
  }
}
