import { createReadStream } from 'node:fs';
import { extname } from 'node:path';
import { type DocumentFault, readDocument, textOfFile } from '@a2a-hub/contracts/documents';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { UsageError } from './exit.ts';

const FILE_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'you may not read it',
};

function nameOf(file: string): string {
  return file === '-' ? 'standard input' : file;
}

export function cannotRead(file: string, error: unknown): UsageError {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new UsageError(`Cannot read ${nameOf(file)}: ${FILE_FAULTS[code] ?? message}.`);
}

async function readBytes(file: string, maxBytes: number): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const piece of (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
      bytes += piece.length;
      if (bytes > maxBytes) throw new Error(`it is over the limit of ${maxBytes / 1024} KiB`);
      pieces.push(piece);
    }
  } catch (error) {
    throw cannotRead(file, error);
  }
  return Buffer.concat(pieces);
}

/** The text of a file, or of standard input for `-`, with no byte-order mark and with plain line ends. */
export async function readText(file: string, maxBytes: number = LIMITS.bodyBytes): Promise<string> {
  const bytes = await readBytes(file, maxBytes);
  try {
    return textOfFile(bytes);
  } catch (error) {
    throw cannotRead(file, error);
  }
}

function faultIn(name: string, fault: DocumentFault): UsageError {
  const { kind, place, message } = fault;
  if (kind === 'empty') return new UsageError(`${name} is empty.`);
  if (!place) return cannotRead(name, fault);
  const at = `line ${place.line}, column ${place.column}`;
  return new UsageError(
    kind === 'inexact' ? `${name}, ${at}: ${message}` : `${name} is not valid ${kind} at ${at}: ${message}.`,
  );
}

/** JSON or YAML, by the name's ending or else by the first character. A mistake is named by line and column. */
export function parseDocument(text: string, name: string, { exact = true } = {}): Promise<unknown> {
  const format = /\.json$/i.test(name) ? 'JSON' : /\.ya?ml$/i.test(name) ? 'YAML' : undefined;
  return readDocument(text, { format, exact }).catch((fault: DocumentFault) => {
    throw faultIn(name, fault);
  });
}

export async function readCard(file: string): Promise<Record<string, unknown>> {
  const card = await parseDocument(await readText(file, LIMITS.cardBytes), nameOf(file), { exact: false });
  if (typeof card === 'object' && card !== null && !Array.isArray(card)) return card as Record<string, unknown>;
  throw new UsageError(`${nameOf(file)} must hold one card: an object with fields such as agent_name.`);
}

/** A JSON or YAML file is data, and any other is text. */
export async function readInput(file: string): Promise<unknown> {
  const text = await readText(file);
  return /^\.(json|ya?ml)$/i.test(extname(file)) ? parseDocument(text, file) : text;
}
