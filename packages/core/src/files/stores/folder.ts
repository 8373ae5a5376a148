import { type FileHandle, mkdir, open, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createTurns } from '../../platform/turns.ts';
import type { FileStore } from './store.ts';

const MIB = 2 ** 20;
/** Pieces are gathered into writes of this size. */
const WRITE_BYTES = MIB;
/** The disk is kept at work during a long upload, so that little is left to wait for at its end. */
const FLUSH_BYTES = 32 * MIB;

/** A flush holds one of Node's four threads, which every download and every look-up of a host name needs too. */
const flushes = createTurns({ total: 2, each: 2 });

async function inTurn(party: string, flush: () => Promise<void>): Promise<void> {
  const release = await flushes.take(party);
  await flush().finally(release);
}

function unlessAbsent(error: NodeJS.ErrnoException): null {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return null;
  throw error;
}

async function syncFolder(path: string): Promise<void> {
  // Windows cannot open a folder, and needs no such step.
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

/** A disk that is nearly full may take only the start of a write, and refuses the next. */
async function writeAll(file: FileHandle, pieces: Buffer[], length: number): Promise<void> {
  const { bytesWritten } = await file.writev(pieces);
  if (bytesWritten < length) await file.writeFile(Buffer.concat(pieces).subarray(bytesWritten));
}

/** Marks a promise as one whose failure is heard later. */
function begun(work: Promise<void>): Promise<void> {
  work.catch(() => {});
  return work;
}

/** One write and one flush run while the next pieces arrive. */
async function fill(file: FileHandle, bytes: AsyncIterable<Buffer>, party: string): Promise<void> {
  let [writing, flushing] = [Promise.resolve(), Promise.resolve()];
  let [pieces, gathered, unflushed]: [Buffer[], number, number] = [[], 0, 0];
  for await (const piece of bytes) {
    pieces.push(piece);
    gathered += piece.length;
    // A slow sender's tiny pieces cost far more than their length.
    if (gathered < WRITE_BYTES && pieces.length < 256) continue;
    await writing;
    writing = begun(writeAll(file, pieces, gathered));
    [pieces, gathered, unflushed] = [[], 0, unflushed + gathered];
    if (unflushed < FLUSH_BYTES) continue;
    [flushing, unflushed] = [begun(flushing.then(() => inTurn(party, () => file.datasync()))), 0];
  }
  await writing;
  if (gathered > 0) await writeAll(file, pieces, gathered);
  await flushing;
  await inTurn(party, () => file.sync());
}

export function folderStore(root: string): FileStore {
  // An id ends in random digits, which spread the files over 256 folders.
  const pathOf = (id: string): string => join(root, id.slice(-2), id);
  return {
    uploadBytes: 2 * WRITE_BYTES,
    async write(id, bytes, party = '') {
      const folder = dirname(pathOf(id));
      const firstMade = await mkdir(folder, { recursive: true, mode: 0o700 });
      const file = await open(pathOf(id), 'w', 0o600);
      await fill(file, bytes, party).finally(() => file.close());
      // A name is durable only once its folder is. Another upload may have made this one's, and not yet flushed it.
      await Promise.all(
        [folder, root, ...(firstMade && firstMade !== folder ? [dirname(firstMade)] : [])].map((path) =>
          inTurn(party, () => syncFolder(path)),
        ),
      );
    },
    async read(id, range) {
      const file = await open(pathOf(id), 'r').catch(unlessAbsent);
      return file && file.createReadStream({ ...range, highWaterMark: MIB / 4 });
    },
    has: async (id) => (await stat(pathOf(id)).catch(unlessAbsent)) !== null,
    async remove(id) {
      await rm(pathOf(id)).catch(unlessAbsent);
    },
    close() {},
  };
}
