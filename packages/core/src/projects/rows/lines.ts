import { BATCH_LIMITS } from '@a2a-hub/contracts/batches';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { type HubError, invalidField } from '../../platform/errors.ts';

export const ROW_TOO_LARGE = say('batch_row_too_large', { mib: BATCH_LIMITS.rowBytes / 2 ** 20 });

/** A fault after which the rest of the file cannot be read. */
export function unreadable(cause: Said, line?: number): HubError {
  return invalidField('file_id', line === undefined ? cause : say('at_line', { line, cause }), 'input_invalid');
}

/** The lines of UTF-8 text, a few at a time, without a byte-order mark or line ends of any system. */
export async function* linesOf(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  function decode(piece?: Uint8Array): string {
    try {
      if (!piece?.includes(0)) return decoder.decode(piece, { stream: piece !== undefined });
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
    }
    throw unreadable(say('rows_not_text'));
  }
  let [rest, count] = ['', 0];
  for await (const piece of bytes) {
    // A last carriage return stays, since its line feed may be in the next piece.
    const lines = (rest + decode(piece)).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop()!;
    count += lines.length;
    if (lines.length > 0) yield lines;
    if (rest.length > BATCH_LIMITS.rowBytes) throw unreadable(ROW_TOO_LARGE, count + 1);
  }
  rest += decode();
  if (rest !== '') yield [rest.replace(/\r$/, '')];
}
