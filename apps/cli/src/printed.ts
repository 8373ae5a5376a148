import { type FileHandle, mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sizeText } from '@a2a-hub/contracts/file-parts';
import { LIMITS } from '@a2a-hub/contracts/limits';

export class TooMuch extends Error {}

/** What a program prints: in memory while it could fit in a request, and else in a temporary file. */
export class Printed {
  readonly #maxBytes: number;
  #pieces: Buffer[] = [];
  #folder: string | undefined;

  /** An older hub names no size, and takes no files. */
  constructor(maxFileBytes = 0) {
    this.#maxBytes = Math.max(maxFileBytes, LIMITS.bodyBytes);
  }

  async take(output: AsyncIterable<Buffer>): Promise<void> {
    let bytes = 0;
    let file: FileHandle | undefined;
    try {
      for await (const piece of output) {
        bytes += piece.length;
        if (bytes > this.#maxBytes) throw new TooMuch(`The program printed more than ${sizeText(this.#maxBytes)}.`);
        this.#pieces.push(piece);
        if (bytes <= LIMITS.bodyBytes) continue;
        this.#folder ??= await mkdtemp(join(tmpdir(), 'a2a-hub-output-'));
        file ??= await open(this.path(), 'w');
        await file.writeFile(Buffer.concat(this.#pieces.splice(0)));
      }
    } finally {
      await file?.close();
    }
  }

  /** Null when it is in the file at `path`. */
  inMemory(): Buffer | null {
    return this.#folder ? null : Buffer.concat(this.#pieces);
  }

  path(): string {
    return join(this.#folder!, 'output');
  }

  async discard(): Promise<void> {
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true });
  }
}
