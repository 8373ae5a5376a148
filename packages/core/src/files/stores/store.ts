import type { Readable } from 'node:stream';

/** The first and the last byte, counted from 0. */
export interface ByteRange {
  start: number;
  end: number;
}

/** Keeps bytes under a file's id. It knows nothing else of a file. */
export interface FileStore {
  /** About the most memory that one upload holds. */
  uploadBytes: number;
  /** Once this resolves, the bytes outlive a crash. After a failure, `remove` clears what is left. Parties take turns at a disk. */
  write(id: string, bytes: AsyncIterable<Buffer>, party?: string): Promise<void>;
  /** Null when the store has no such file. */
  read(id: string, range?: ByteRange): Promise<Readable | null>;
  has(id: string): Promise<boolean>;
  /** Also removes a part of a file. Removing what is not there does no harm. */
  remove(id: string): Promise<void>;
  close(): void;
}
