import { createReadStream } from 'node:fs';
import { extname } from 'node:path';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { UsageError } from './exit.ts';

const FILE_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'you may not read it',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8',
};

function nameOf(file: string): string {
  return file === '-' ? 'standard input' : file;
}

/** The text of a file, or of standard input for `-`, with no byte-order mark and with plain line ends. */
export async function readText(file: string, maxBytes: number = LIMITS.bodyBytes): Promise<string> {
  try {
    const pieces: Buffer[] = [];
    let bytes = 0;
    for await (const piece of (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
      bytes += piece.length;
      if (bytes > maxBytes) throw new Error(`it is over the limit of ${maxBytes / 1024} KiB`);
      pieces.push(piece);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(pieces)).replace(/\r\n?/g, '\n');
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new UsageError(`Cannot read ${nameOf(file)}: ${FILE_FAULTS[code] ?? message}.`);
  }
}

/** JSON or YAML. A syntax error is named by its line and column. */
export async function parseDocument(text: string, name: string): Promise<unknown> {
  if (!text.trim()) throw new UsageError(`${name} is empty.`);
  try {
    return JSON.parse(text);
  } catch {
    // The YAML parser reads JSON too, and knows where a mistake is.
  }
  const yaml = await import('yaml');
  const isJson = /\.json$/i.test(name) || (!/\.ya?ml$/i.test(name) && /^\s*[{[]/.test(text));
  const lineCounter = new yaml.LineCounter();
  const document = yaml.parseDocument(text, { lineCounter, prettyErrors: false, schema: isJson ? 'json' : 'core' });
  const [mistake] = document.errors.toSorted((a, b) => a.pos[0] - b.pos[0]);
  if (mistake) {
    const { line, col } = lineCounter.linePos(mistake.pos[0]);
    const cause = mistake.message.replace(/^Unresolved plain scalar/, 'JSON has no comments or bare words such as');
    throw new UsageError(`${name} is not valid ${isJson ? 'JSON' : 'YAML'} at line ${line}, column ${col}: ${cause}.`);
  }
  try {
    return document.toJS();
  } catch (error) {
    throw new UsageError(`${name} is not valid YAML: ${(error as Error).message}.`);
  }
}

export async function readCard(file: string): Promise<Record<string, unknown>> {
  const card = await parseDocument(await readText(file, LIMITS.cardBytes), nameOf(file));
  if (typeof card === 'object' && card !== null && !Array.isArray(card)) return card as Record<string, unknown>;
  throw new UsageError(`${nameOf(file)} must hold one card: an object with fields such as agent_name.`);
}

/** A JSON or YAML file is data, and any other is text. */
export async function readInput(file: string): Promise<unknown> {
  const text = await readText(file);
  return /^\.(json|ya?ml)$/i.test(extname(file)) ? parseDocument(text, file) : text;
}
