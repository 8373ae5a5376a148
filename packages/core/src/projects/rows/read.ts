/** Reads the rows of a batch from a list, from CSV as spreadsheets save it, or from JSON Lines. */
import { pipeline, Readable } from 'node:stream';
import { BATCH_LIMITS } from '@a2a-hub/contracts/batches';
import { say } from '@a2a-hub/contracts/reasons';
import { HubError, invalidField } from '../../platform/errors.ts';
import { cellReader, exactJson } from './cells.ts';
import { linesOf, ROW_TOO_LARGE, unreadable } from './lines.ts';

export interface GivenRow {
  /** Where it begins in its file. */
  line?: number;
  /** The input, for an agent with this schema. It throws what is wrong with the row. */
  inputFor(schema: unknown): unknown;
}

const SEPARATORS = [',', ';', '\t', '|'];
const MOST_COLUMNS = 2000;
const TOTALS_LABEL = /^((grand |sub-?)?totals?|sum|summe|gesamt|[合总總小]\s*[计計]|汇总)\s*:?$/i;

export function listedRows(inputs: unknown[]): GivenRow[] {
  return inputs.map((input) => ({ inputFor: () => input }));
}

function jsonOf(text: string): unknown {
  try {
    return exactJson(text, 'input');
  } catch (error) {
    throw error instanceof HubError && error.code === 'invalid_json' ? invalidField('', say('line_not_json')) : error;
  }
}

async function* jsonRows(pieces: AsyncIterable<string[]>, skipped: number): AsyncGenerator<GivenRow> {
  let line = skipped;
  for await (const lines of pieces) {
    for (const text of lines) {
      line++;
      if (text.trim() !== '') yield { line, inputFor: () => jsonOf(text) };
    }
  }
}

/** The one that the header has most of, outside its quotes. */
function separatorOf(header: string): string {
  const bare = header.replace(/"[^"]*"/g, '');
  return SEPARATORS.reduce((best, each) => (bare.split(each).length > bare.split(best).length ? each : best));
}

interface CsvRecord {
  line: number;
  cells: string[];
}

async function* csvRecords(
  pieces: AsyncIterable<string[]>,
  skipped: number,
  delimiter: string,
): AsyncGenerator<CsvRecord> {
  const { CsvError, parse } = await import('csv-parse');
  let linesRead = skipped;
  const parser = parse({
    delimiter,
    record_delimiter: '\n',
    relax_column_count: true,
    // A quote inside a bare cell, as in 5" nail, is text.
    relax_quotes: true,
    trim: true,
    max_record_size: BATCH_LIMITS.rowBytes,
    on_record(cells: string[], { lines }) {
      const line = linesRead + 1;
      linesRead = skipped + lines;
      return cells.some((cell) => cell !== '') ? ({ line, cells } as unknown as string[]) : null;
    },
  });
  async function* text(): AsyncGenerator<string> {
    for await (const lines of pieces) yield `${lines.join('\n')}\n`;
  }
  try {
    yield* pipeline(Readable.from(text(), { objectMode: false }), parser, () => {}) as AsyncIterable<CsvRecord>;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw unreadable(error.code === 'CSV_MAX_RECORD_SIZE' ? ROW_TOO_LARGE : say('csv_bad_quote'), linesRead + 1);
  }
}

/** Makes rows of the records under this header. A column with neither a name nor content is passed over. */
function rowsUnder({ line: headerLine, cells: header }: CsvRecord, delimiter: string): (record: CsvRecord) => GivenRow {
  const places = header.flatMap((name, at) => (name === '' ? [] : at));
  if (places.length > MOST_COLUMNS) throw unreadable(say('csv_too_many_columns', { limit: MOST_COLUMNS }), headerLine);
  const columns = places.map((at) => header[at]!);
  const twice = columns.find((name, at) => columns.indexOf(name) < at);
  if (twice !== undefined) throw unreadable(say('csv_column_twice', { name: twice }), headerLine);
  const readers = new Map<unknown, (cells: string[]) => unknown>();
  return ({ line, cells }) => ({
    line,
    inputFor(schema) {
      const stray = cells.findIndex((cell, at) => cell !== '' && !header[at]);
      if (stray !== -1) throw invalidField('', say('csv_column_unnamed', { column: stray + 1 }));
      const named = places.map((at) => cells[at] ?? '');
      if (columns.length > 1 && named.every((cell, at) => cell === columns[at])) {
        throw invalidField('', say('csv_header_repeated'));
      }
      if (!readers.has(schema)) readers.set(schema, cellReader(schema, columns, delimiter));
      return readers.get(schema)!(named);
    },
  });
}

/** Refuses a label such as "Total" with only figures after it. It is not dropped, since it could be an input. */
function totalsRow({ line, cells }: CsvRecord): GivenRow | undefined {
  const [label = '', ...rest] = cells.filter((cell) => cell !== '');
  const figures = rest.join('');
  if (!TOTALS_LABEL.test(label.normalize('NFKC')) || !/\d/.test(figures) || /\p{L}/u.test(figures)) return undefined;
  return {
    line,
    inputFor() {
      throw invalidField('', say('csv_totals_row', { label }));
    },
  };
}

/** Each record waits for the next, since only the last of several can be their totals. */
async function* csvRows(records: AsyncIterable<CsvRecord>, delimiter: string): AsyncGenerator<GivenRow> {
  let rowOf: ReturnType<typeof rowsUnder> | undefined;
  let last: CsvRecord | undefined;
  let isLone = true;
  for await (const record of records) {
    if (!rowOf) {
      rowOf = rowsUnder(record, delimiter);
      continue;
    }
    if (last) yield rowOf(last);
    [isLone, last] = [!last, record];
  }
  if (rowOf && last) yield (isLone ? undefined : totalsRow(last)) ?? rowOf(last);
}

/** The format goes by the file's name, or else by its media type, or else by its first character. */
export async function* rowsOfFile(
  bytes: AsyncIterable<Uint8Array>,
  { filename, media_type }: { filename: string | null; media_type: string },
): AsyncGenerator<GivenRow> {
  const pieces = linesOf(bytes);
  try {
    let [head, skipped]: [string[], number] = [[], 0];
    while (head.length === 0) {
      const { done, value: lines } = await pieces.next();
      if (done) return;
      const start = lines.findIndex((line) => line.trim() !== '');
      head = start === -1 ? [] : lines.slice(start);
      skipped += lines.length - head.length;
    }
    const first = head[0]!.trim();
    const all = (async function* (): AsyncGenerator<string[]> {
      if (head.length > 0) yield head;
      yield* pieces;
    })();
    const kind = /\.(csv|tsv|json|jsonl|ndjson)$/i.exec(filename ?? '')?.[1]?.toLowerCase() ?? media_type;
    if (/json/.test(kind) || (!/[ct]sv/.test(kind) && /^[[{]/.test(first))) {
      if (/^(application\/)?json$/.test(kind) && first.startsWith('[')) throw unreadable(say('rows_in_one_list'));
      return yield* jsonRows(all, skipped);
    }
    const declared = /^"?sep=(.)"?$/i.exec(head[0]!)?.[1];
    const delimiter = declared ?? separatorOf(head[0]!);
    if (declared) [head, skipped] = [head.slice(1), skipped + 1];
    yield* csvRows(csvRecords(all, skipped, delimiter), delimiter);
  } finally {
    await pieces.return(undefined);
  }
}
