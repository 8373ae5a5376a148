import { hash } from 'node:crypto';
import { endOfString } from '@a2a-hub/contracts/exact-numbers';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { configure } from 'safe-stable-stringify';
import { isoTime } from './clock.ts';
import { HubError, invalidField } from './errors.ts';

const [QUOTE, COLON, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('":[]{}');

/** Looks at the text, so that a document too deep or too wide is refused before it is built. */
function requireModestShape(text: string): void {
  const { jsonDepth, fieldsPerObject } = LIMITS;
  const outerFields: number[] = [];
  let fields = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) index = endOfString(text, index) - 1;
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) fields = outerFields.pop() ?? 0;
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (outerFields.push(fields) > jsonDepth) {
        throw new HubError('nested_too_deeply', say('json_too_deep', { limit: jsonDepth }));
      }
      fields = 0;
    } else if (code === COLON && ++fields > fieldsPerObject) {
      throw new HubError('too_large', say('json_too_wide', { limit: fieldsPerObject }));
    }
  }
}

const decoder = new TextDecoder('utf-8', { fatal: true });

export function decodeText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw new HubError('invalid_json', say('body_not_utf8'));
  }
}

/** Parses JSON from outside the hub: a request, a card or an agent's reply. */
export function parseJson(source: Uint8Array | string): unknown {
  const text = typeof source === 'string' ? source : decodeText(source);
  requireModestShape(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message can quote the text, which may hold a credential.
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    const lines = text.slice(0, Number(position)).split('\n');
    const place = position ? ` at line ${lines.length}, column ${(lines.at(-1) ?? '').length + 1}` : '';
    throw new HubError('invalid_json', say('body_not_json', { place }));
  }
}

function isStorable(text: string): boolean {
  return text.isWellFormed() && !text.includes('\0');
}

function unstorablePath(value: unknown): string[] | null {
  if (typeof value === 'string') return isStorable(value) ? null : [];
  if (typeof value !== 'object' || value === null) return null;
  const keys = Array.isArray(value) ? value.keys() : Object.keys(value);
  for (const key of keys) {
    const below = unstorablePath(key) ?? unstorablePath((value as Record<string, unknown>)[key]);
    if (below) return [storableText(String(key)), ...below];
  }
  return null;
}

/** Refuses a request that holds text which Postgres cannot store, and names the field. */
export function requireStorable(value: unknown): void {
  const path = unstorablePath(value);
  if (path) throw invalidField(path.join('.'), say('unstorable_character'));
}

/** For text that cannot be refused, such as an agent's error: replaces what Postgres cannot store. */
export function storableText(text: string, maxLength = Infinity): string {
  return text.slice(0, maxLength).toWellFormed().replaceAll('\0', '\uFFFD');
}

function columnJson(value: unknown): string {
  if (typeof value === 'bigint' || typeof value === 'boolean' || Number.isInteger(value)) return String(value);
  return value instanceof Date ? `"${isoTime(value)}"` : JSON.stringify(value);
}

/** One row for `jsonb_populate_record`, which takes a missing column as null. The names are the code's own. */
export function rowJson(row: object): string {
  let members = '';
  for (const column in row) {
    const value: unknown = row[column as keyof object];
    if (value != null) members += `${members && ','}"${column}":${columnJson(value)}`;
  }
  return `{${members}}`;
}

export function rowsJson(rows: object[]): string {
  return `[${rows.map(rowJson).join()}]`;
}

const stringifySorted = configure({ deterministic: true });

/** RFC 8785: sorted keys, and JavaScript's own spelling of numbers and strings. */
export function canonicalJson(value: unknown): string {
  return stringifySorted(value) ?? 'null';
}

export function sha256Hex(data: string | Uint8Array): string {
  return hash('sha256', data);
}
