import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { takeThreadTurn, TURN_BYTES } from '@a2a-hub/core/platform/thread-turns';

/** A list is written this many items at a time, and only shorter lists and objects are looked into. */
const RUN = 100;

function* textPieces(text: string, sliceCharacters: number): Generator<string> {
  yield '"';
  for (let start = 0; start < text.length;) {
    const cutsPair = text.codePointAt(start + sliceCharacters - 1)! > 0xffff;
    const end = start + sliceCharacters + (cutsPair ? 1 : 0);
    yield JSON.stringify(text.slice(start, end)).slice(1, -1);
    start = end;
  }
  yield '"';
}

function* listPieces(items: unknown[], sliceCharacters: number): Generator<string> {
  const step = items.length > RUN ? RUN : 1;
  yield '[';
  for (let start = 0; start < items.length; start += step) {
    if (start > 0) yield ',';
    if (step === 1) yield* pieces(items[start] ?? null, sliceCharacters);
    else yield JSON.stringify(items.slice(start, start + step)).slice(1, -1);
  }
  yield ']';
}

function* pieces(value: unknown, sliceCharacters: number): Generator<string> {
  if (typeof value === 'string' && value.length > sliceCharacters) return yield* textPieces(value, sliceCharacters);
  if (Array.isArray(value)) return yield* listPieces(value, sliceCharacters);
  const names = value && Object.getPrototypeOf(value) === Object.prototype ? Object.keys(value) : [];
  if (names.length === 0 || names.length > RUN || names.includes('toJSON')) return yield JSON.stringify(value);
  const fields = Object.entries(value as object).filter(([, field]) => field !== undefined);
  yield '{';
  for (const [index, [name, field]] of fields.entries()) {
    yield `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`;
    yield* pieces(field, sliceCharacters);
  }
  yield '}';
}

/** The bytes of `JSON.stringify`, made a slice at a time so that other requests are served in between. */
export async function largeJson(
  value: unknown,
  { reader = '', sliceCharacters = TURN_BYTES, isAbandoned = (): boolean => false } = {},
): Promise<Buffer[]> {
  const slices: Buffer[] = [];
  let text = '';
  for (const piece of pieces(value, sliceCharacters)) {
    text += piece;
    if (text.length < sliceCharacters) continue;
    slices.push(Buffer.from(text));
    text = '';
    await takeThreadTurn(reader);
    if (isAbandoned()) return [];
  }
  return [...slices, Buffer.from(text)];
}

/** Writing a slice to a socket takes about a millisecond. */
const REST_AFTER_WRITE_MS = 3;

async function* withRests(slices: Buffer[]): AsyncGenerator<Buffer> {
  for (const [index, slice] of slices.entries()) {
    if (index > 0) await sleep(REST_AFTER_WRITE_MS);
    yield slice;
  }
}

/** Without the rests, a fast reader would keep the thread writing until it had every slice. */
export function sliceStream(slices: Buffer[]): Readable {
  return Readable.from(withRests(slices), { objectMode: false });
}
