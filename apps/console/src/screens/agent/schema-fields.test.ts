import { expect, test } from 'vitest';
import {
  assemble,
  fieldsOf,
  readField,
  sampleInput,
  textsFor,
  withoutIdleGroups,
  takesParts,
} from './schema-fields.ts';

const [numberField] = fieldsOf({ type: 'number' });

test.each([
  [' 42 ', { value: 42 }],
  ['４２．５', { value: 42.5 }],
  ['−3', { value: -3 }],
  ['1,000,003', { value: 1_000_003 }],
  ['1,250.50', { value: 1250.5 }],
  ['1 000', { value: 1000 }],
  ['1e3', { value: 1000 }],
  ['', { value: undefined }],
  ['1,250', { fault: 'ambiguous_comma' }],
  ['1.250,5', { fault: 'ambiguous_comma' }],
  ['0x10', { fault: 'not_a_number' }],
  ['twelve', { fault: 'not_a_number' }],
  ['9007199254740993', { fault: 'inexact_number' }],
  ['1e999', { fault: 'inexact_number' }],
])('the number %j is read as %j', (typed, reading) => {
  expect(readField(numberField, typed)).toEqual(reading);
});

test('a generated schema becomes plain controls, the required ones first', () => {
  const schema = {
    type: 'object',
    required: ['to', 'text'],
    properties: {
      tags: { type: 'array', items: { type: 'string' }, default: ['a', 'b'] },
      text: { type: 'string' },
      formal: { anyOf: [{ type: 'boolean' }, { type: 'null' }], default: false },
      to: { $ref: '#/$defs/Place' },
      rows: { type: 'array', items: { type: 'object' } },
    },
    $defs: { Place: { required: ['country'], properties: { country: { enum: ['CN', 'US'] } } } },
  };
  expect(fieldsOf(schema).map(({ title, kind, required, initial }) => [title, kind, required, initial])).toEqual([
    ['to › country', 'choice', true, ''],
    ['text', 'text', true, ''],
    ['tags', 'lines', false, 'a\nb'],
    ['formal', 'choice', false, '1'],
    ['rows', 'json', false, ''],
  ]);
  expect(sampleInput(schema)).toEqual({ to: { country: 'CN' }, text: 'Hello' });
});

test('a schema that refers to itself gives a form of bounded size', () => {
  const properties = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`p${at}`, { $ref: '#/$defs/Node' }]));
  expect(fieldsOf({ $ref: '#/$defs/Node', $defs: { Node: { properties } } })).toHaveLength(58);
});

test('any property name is only a name', () => {
  const fields = fieldsOf(JSON.parse('{"properties": {"__proto__": {"properties": {"a.b": {"type": "string"}}}}}'));
  expect(JSON.stringify(assemble(fields, ['x']))).toBe('{"__proto__":{"a.b":"x"}}');
});

const grouped = fieldsOf({
  properties: {
    ship: { required: ['city'], properties: { city: { type: 'string' }, days: { type: 'integer', default: 3 } } },
  },
});

test.each([
  [
    ['', '3'],
    ['', ''],
  ],
  [
    ['', '4'],
    ['', '4'],
  ],
  [
    ['Oslo', '3'],
    ['Oslo', '3'],
  ],
])('of an optional group typed as %j, %j is sent', (typed, sent) => {
  expect(withoutIdleGroups(grouped, typed)).toEqual(sent);
});

test.each([
  [{ ship: { days: 2, city: 'Oslo' } }, ['Oslo', '2']],
  [{ ship: { city: 'Oslo' }, gift: true }, null],
  [{ ship: { days: 'soon' } }, null],
])('the JSON %j fills the controls with %j', (input, texts) => {
  expect(textsFor(grouped, input)).toEqual(texts);
});

test.each([
  [{ type: 'string', contentMediaType: 'application/pdf' }, 'address'],
  [{ contentMediaType: 'text/csv', format: 'uri' }, 'address'],
  [{ type: 'array', items: { type: 'string', contentMediaType: 'image/png' } }, 'address'],
  [{ type: 'string', contentMediaType: 'image/png', contentEncoding: 'base64' }, 'base64'],
  [{ type: 'string', contentMediaType: 'text/markdown' }, 'text'],
  [{ type: 'string', format: 'uri' }, undefined],
])('a field like %j takes a file as %s', (scan, as) => {
  expect(fieldsOf({ properties: { scan } })[0]!.file?.as).toBe(as);
});

test.each([
  [{}, 'also'],
  [{ type: ['string', 'object'] }, 'also'],
  [{ type: 'object', required: ['parts'] }, 'only'],
  [{ type: 'string' }, 'no'],
  [{ required: ['text'], properties: { text: {} } }, 'no'],
])('files can be attached under %j: %s', (schema, verdict) => expect(takesParts(schema)).toBe(verdict));
