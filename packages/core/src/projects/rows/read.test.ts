import { Readable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rowsOfFile } from './read.ts';

const ORDER = {
  type: 'object',
  properties: {
    sku: { type: 'string' },
    unit_price: { $ref: '#/$defs/price' },
    rush: { anyOf: [{ type: 'boolean' }, { type: 'null' }] },
    tags: { type: 'array' },
  },
  required: ['sku'],
  $defs: { price: { type: 'number' } },
};

/** Each row's input, or what is wrong with it. The bytes arrive in pieces of `size`. */
async function read(text: string | Buffer, schema: unknown = ORDER, filename = 'rows', size = 3) {
  const bytes = Buffer.from(text);
  const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  );
  const inputs: unknown[] = [];
  for await (const row of rowsOfFile(Readable.from(pieces), { filename, media_type: 'application/octet-stream' })) {
    try {
      inputs.push(row.inputFor(schema));
    } catch (error) {
      inputs.push(`${row.line}: ${(error as Error).message}`);
    }
  }
  return inputs;
}

test.each([
  ['plain', 'sku,unit_price,rush\n007,1234.5,true\n茶,,\n'],
  ['Excel in English', '\ufeffSKU,Unit Price,Rush,,\r\n007,"1,234.50",TRUE,,\r\n茶,,,,\r\n,,,,\r\n'],
  ['Excel in German', 'sep=;\r\nsku;unit_price;rush\r\n007;1.234,5;1\r\n茶'],
  ['tabs and old line ends', '\r\rsku\tunit_price\trush\r007\t1234,5\tyes\r茶\t\t\r'],
  ['typed with spaces', 'sku, unit_price, rush\n"007", 1234.5, true\n\n茶 ,\n'],
  ['JSON Lines', '\ufeff{"sku":"007","unit_price":1234.5,"rush":true}\r\n\r\n{"sku":"茶"}'],
])('%s gives the same inputs', async (_name, text) => {
  expect(await read(text)).toEqual([{ sku: '007', unit_price: 1234.5, rush: true }, { sku: '茶' }]);
});

test('a point that may group digits is not taken for a decimal point', async () => {
  const refusal = [expect.stringContaining('12.500')];
  expect(await read('sku;unit_price\na;12.500\n')).toEqual(refusal);
  expect(await read('count\n12.500\n', { type: 'integer' })).toEqual(refusal);
  expect(await read('sku,unit_price\na,12.500\n')).toEqual([{ sku: 'a', unit_price: 12.5 }]);
});

test.each(['Total,3\na,1', 'Total,3', 'a,1\nTotal,', 'a,1\nTotal,A4', 'a,1\nTotal Recall,3'])(
  'the rows %j hold no totals',
  async (rows) => {
    const inputs = rows.split('\n').map((row) => ({ name: row.split(',')[0], size: row.split(',')[1] }));
    expect(await read(`name,size\n${rows}`, null)).toEqual(inputs);
  },
);

test('cells follow the schema, and stay text without one', async () => {
  expect(await read('sku\tunit_price\ttags\n5" nail\t\t[1]\n')).toEqual([{ sku: '5" nail', tags: [1] }]);
  expect(await read('n,__proto__\n1,\n', null)).toEqual([JSON.parse('{"n":"1","__proto__":""}')]);
  expect(await read('count\n12\n', { type: 'integer' })).toEqual([12]);
});

test.each([
  ['sku,unit_price\n"a\nb",1\nc,"1,234"\n', /^4: input.unit_price: "1,234" can be read as two/],
  ['sku,unit_price\na,12345678901234567890\n', /^2: input.unit_price: .*number/],
  ['Orders for May\nsku,unit_price\n', /^2: Cell 2 has no name/],
  ['sku,rush\n\nsku,rush\n', /^3: It repeats the header/],
  ['sku,unit_price\na,1\nb,2\n\nGrand Total,3\n,\n', /^5: "Grand Total" looks like a row of totals/],
  ['rush;sku;unit_price\n;a;1,5\n;合计：;1,5\n', /^3: "合计：" looks like a row of totals/],
  ['\n{"sku":"a"}\n{"sku":\n', /^3: It is not valid JSON/],
])('a bad row of %j is named by its line', async (text, problem) => {
  expect((await read(text)).at(-1)).toMatch(problem);
});

test.each([
  [Buffer.from('sku\na\n', 'utf16le'), 'rows.csv', 'not UTF-8'],
  [Buffer.from([0x61, 0x0a, 0xb2, 0xe8]), 'rows.csv', 'not UTF-8'],
  ['sku,rush\na,1\n"b,1\nc,1\n', 'rows.csv', 'Line 3: A cell opens a quote'],
  ['sku,sku\n', 'rows.csv', 'Line 1: The header names'],
  ['[{"sku":"a"}]', 'rows.json', 'one JSON list'],
  [`"${'a'.repeat(2 ** 21)}"`, 'rows.jsonl', 'at most 1 MiB'],
])('file %# is refused whole', async (text, filename, problem) => {
  await expect(read(text, ORDER, filename, 65_536)).rejects.toThrow(problem);
});

test('any text comes back as it was written, however its bytes arrive', async () => {
  const cell = fc.string({ unit: fc.constantFrom('a', '茶', '"', ',', ';', '\t', '\n', ' ', '=', '😀'), minLength: 1 });
  const rows = fc.array(fc.record({ first: cell, second: cell }), { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(
    rows,
    fc.constantFrom(',', ';', '\t'),
    fc.integer({ min: 1, max: 9 }),
    async (given, delimiter, size) => {
      const text = stringify(given, { header: true, delimiter, quoted: true, record_delimiter: 'windows' });
      expect(await read(text, null, 'rows.csv', size)).toEqual(given);
    },
  );
  await fc.assert(property, { seed: 17, numRuns: 100 });
});
