/** Works on a file of any size, and charges by the row. It makes an offer when the budget does not cover them all. */
import { hash } from 'node:crypto';
import { pipeline } from 'node:stream';
import { type HubFile, type Job, type JobFile, sell, type Seller, type SellOptions } from '@a2a-hub/sdk';
import { CsvError, parse } from 'csv-parse';
import { stringify } from 'csv-stringify/sync';

const MICROS_PER_ROW = 100;

async function* decoded(bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  for await (const piece of bytes) yield decoder.decode(piece, { stream: true });
  yield decoder.decode();
}

/** The rows that are not blank, the header first. A fault in any stage ends the loop that reads them. */
function rowsOf(file: JobFile): AsyncIterable<string[]> {
  const parser = parse({
    relax_column_count: true,
    record_delimiter: ['\r\n', '\n', '\r'],
    skip_records_with_empty_values: true,
    max_record_size: 2 ** 20,
  });
  return pipeline(file.stream(), decoded, parser, () => {});
}

async function countRows(file: JobFile, reject: Job['reject']): Promise<number> {
  let rows = 0;
  try {
    for await (const _row of rowsOf(file)) rows++;
  } catch (error) {
    if (error instanceof CsvError) reject(`The file is not valid CSV. ${error.message}`);
    if ((error as { code?: string }).code === 'ERR_ENCODING_INVALID_ENCODED_DATA') reject('Save the file as UTF-8.');
    throw error;
  }
  return Math.max(rows - 1, 0);
}

async function* cleanLines(file: JobFile): AsyncGenerator<string> {
  const seen = new Set<string>();
  let lines = '';
  for await (const row of rowsOf(file)) {
    const line = stringify([row.map((cell) => cell.trim())]);
    const digest = hash('sha256', line, 'base64');
    if (!seen.has(digest)) lines += line;
    seen.add(digest);
    if (lines.length < 2 ** 16) continue;
    yield lines;
    lines = '';
  }
  yield lines;
}

async function clean({ files, remaining, offer, addUnits, upload, reject }: Job): Promise<HubFile> {
  const file = files.length === 1 ? files[0]! : reject('Attach one CSV file.');
  const rows = await countRows(file, reject);
  const amount = ((rows * MICROS_PER_ROW) / 1e6).toFixed(6);
  if (rows > remaining() && !(await offer({ amount, note: `The file has ${rows} rows.` }))) {
    reject(`The budget does not cover the file's ${rows} rows.`);
  }
  addUnits(rows);
  const filename = `${(file.filename ?? 'rows')
    .replace(/\.csv$/i, '')
    .slice(0, 200)
    .toWellFormed()}.clean.csv`;
  return upload(cleanLines(file), { filename });
}

export function sellCsvCleaner(options?: SellOptions): Promise<Seller> {
  return sell(
    {
      agent_name: 'CSV Cleaner',
      description: {
        en: 'Trims the cells of a CSV file, and drops its blank and repeated rows.',
        'zh-CN': '去除 CSV 文件中单元格两端的空白，并删除空行和重复行。',
      },
      skills: ['clean-csv', 'spreadsheets'],
      examples: ['Remove the duplicates from this spreadsheet'],
      input_schema: { type: 'object', required: ['parts'] },
      pricing: { model: 'per_unit', unit: 'row', rate: MICROS_PER_ROW / 1e6, typical_units: 1000, currency: 'USD' },
    },
    clean,
    options,
  );
}
