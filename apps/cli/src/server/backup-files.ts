/**
 * A backup's files follow its database in the same file, where `pg_restore` does not look. Each has a line with its id,
 * size and hash, and then its bytes. The last line says where the first begins.
 */
import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { type FileStore, openStore, type StoreSettings } from '@a2a-hub/core/files';
import { openSession } from '@a2a-hub/core/platform/database-session';
import { SetupError } from '@a2a-hub/core/platform/settings';

interface StoredFile {
  id: string;
  size: number;
  sha256: string;
}

const NUMBER_DIGITS = 16;
const digits = (number: number): string => String(number).padStart(NUMBER_DIGITS, '0');
const headOf = ({ id, size, sha256 }: StoredFile): string => `${id} ${digits(size)} ${sha256}\n`;
const HEAD = { bytes: 120, pattern: /^(file_[\da-f]{32}) (\d{16}) ([\da-f]{64})\n$/ };
const endOf = (start: number): string => `a2a-hub files 1 from ${digits(start)}\n`;
const END = { bytes: endOf(0).length, pattern: /^a2a-hub files 1 from (\d{16})\n$/ };
const PIECE_BYTES = 2 ** 20;

/** Read a page at a time, and without migrating: a hub is backed up before it is upgraded. */
async function* storedFiles(url: string): AsyncGenerator<StoredFile> {
  for (let after = ''; ;) {
    const session = await openSession(url);
    async function page(): Promise<StoredFile[]> {
      if ((await session.query(`SELECT WHERE to_regclass('task_files') IS NOT NULL`)).rowCount === 0) return [];
      const select = `SELECT id, size::float8, sha256 FROM files WHERE status = 'stored' AND id > $1 ORDER BY id LIMIT 500`;
      return (await session.query<StoredFile>(select, [after])).rows;
    }
    const files = await page().finally(() => session.end());
    if (files.length === 0) return;
    yield* files;
    after = files.at(-1)!.id;
  }
}

async function withStore<Result>(
  settings: StoreSettings,
  work: (store: FileStore) => Promise<Result>,
): Promise<Result> {
  const store = await openStore(settings);
  try {
    return await work(store);
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(
      `Cannot copy the files: ${(error as Error).message}. Check HUB_FILES_URL, and the room on the disks.`,
    );
  } finally {
    store.close();
  }
}

/** Passes the bytes on, and throws at their end unless they are the file's. */
async function* verified(
  bytes: AsyncIterable<Buffer>,
  { id, sha256 }: StoredFile,
  where: string,
): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  for await (const piece of bytes) {
    hash.update(piece);
    yield piece;
  }
  if (hash.digest('hex') !== sha256) throw new SetupError(`The bytes of ${id} in the ${where} are damaged.`);
}

/** Adds the hub's files after the dump in `output`. One that is gone or damaged is left out, and counted. */
export function appendFiles(
  settings: StoreSettings,
  url: string,
  output: FileHandle,
): Promise<{ saved: number; lost: number }> {
  return withStore(settings, async (store) => {
    const start = (await output.stat()).size;
    let position = start;
    async function append(bytes: Buffer): Promise<void> {
      for (let done = 0; done < bytes.length;)
        done += (await output.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
      position += bytes.length;
    }
    async function copy(file: StoredFile): Promise<boolean> {
      const [before, bytes] = [position, await store.read(file.id)];
      if (!bytes) return false;
      try {
        await append(Buffer.from(headOf(file)));
        for await (const piece of verified(bytes, file, 'store')) await append(piece);
        return true;
      } catch (error) {
        if (!(error instanceof SetupError)) throw error;
        await output.truncate((position = before));
        return false;
      }
    }
    const counts = { saved: 0, lost: 0 };
    for await (const file of storedFiles(url)) counts[(await copy(file)) ? 'saved' : 'lost']++;
    if (counts.saved > 0) await append(Buffer.from(endOf(start)));
    return counts;
  });
}

/** Each read names its position, which leaves the handle at the start for `pg_restore`. */
async function* bytesIn(input: FileHandle, start: number, length: number): AsyncGenerator<Buffer> {
  for (let done = 0; done < length;) {
    const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, length - done));
    const { bytesRead } = await input.read(piece, 0, piece.length, start + done);
    if (bytesRead === 0) return;
    done += bytesRead;
    yield piece.subarray(0, bytesRead);
  }
}

async function lineAt(input: FileHandle, position: number, { bytes, pattern }: typeof HEAD): Promise<string[] | null> {
  if (position < 0) return null;
  const { buffer } = await input.read(Buffer.alloc(bytes), 0, bytes, position);
  return pattern.exec(buffer.toString('latin1'))?.slice(1) ?? null;
}

async function isWhole(store: FileStore, { id, sha256 }: StoredFile): Promise<boolean> {
  const bytes = await store.read(id);
  if (!bytes) return false;
  const hash = createHash('sha256');
  for await (const piece of bytes) hash.update(piece as Buffer);
  return hash.digest('hex') === sha256;
}

/** Puts a backup's files into the store, but for those that it already has. */
export function restoreFiles(settings: StoreSettings, input: FileHandle): Promise<void> {
  return withStore(settings, async (store) => {
    const end = (await input.stat()).size - END.bytes;
    const [start = end] = (await lineAt(input, end, END)) ?? [];
    for (let position = Number(start); position < end;) {
      const [id, size, sha256] = (await lineAt(input, position, HEAD)) ?? [];
      if (!id || !sha256) throw new SetupError('The list of files in the backup is damaged.');
      const file = { id, size: Number(size), sha256 };
      position += HEAD.bytes;
      if (!(await isWhole(store, file))) {
        await store
          .write(id, verified(bytesIn(input, position, file.size), file, 'backup'))
          .catch(async (error: unknown) => {
            await store.remove(id);
            throw error;
          });
      }
      position += file.size;
    }
  });
}

/** How many files the database names, and how many of those the store lacks. */
export function countFiles(settings: StoreSettings, url: string): Promise<{ files: number; missing: number }> {
  return withStore(settings, async (store) => {
    const counts = { files: 0, missing: 0 };
    for await (const { id } of storedFiles(url)) {
      counts.files++;
      if (!(await store.has(id))) counts.missing++;
    }
    return counts;
  });
}
