import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { readOpenApi } from './read.ts';

const url = 'https://service.example/docs/openapi';

function read(document: string | Buffer): Promise<any> {
  const documents = new Map([[url, Buffer.from(document)]]);
  return readOpenApi({ url, documents, wish: { names: undefined, most: 1 }, ownHeaders: [] });
}

const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });

async function echoing(schema: object, schemas = {}) {
  const content = { 'application/json': { schema } };
  const post = { requestBody: { content }, responses: { 200: { content } } };
  const reading = await read(JSON.stringify({ openapi: '3.0.3', paths: { '/a': { post } }, components: { schemas } }));
  return reading.picked[0];
}

/** Whether a value fits as a request's body, and as an answer. */
async function fitsOf(schema: object, schemas = {}) {
  const { input_schema, output_schema } = (await echoing(schema, schemas)).described.card;
  const ajv = new Ajv2020({ strict: false, formats: { date: /^\d{4}-\d\d-\d\d$/ } });
  return (body: unknown) => [ajv.validate(input_schema, { body }), ajv.validate(output_schema, body)];
}

const PLAIN = 'openapi: 3.1.0\npaths:\n  /a:\n    get: &own\n      summary: 读取\n';

test.for([
  ['YAML', PLAIN],
  ['YAML from Windows', `\ufeff${PLAIN.replaceAll('\n', '\r\n')}`],
  ['YAML whose version is a number', PLAIN.replace('3.1.0', '3.0')],
  ['YAML with a merge', 'x: &own {summary: 读取}\nopenapi: 3.1.0\npaths: {/a: {get: {<<: *own}}}'],
  [
    'JSON with a comment and a last comma',
    '// Ours\n{"openapi": "3.1.0", "paths": {"/a": {"get": {"summary": "读取",}}}}',
  ],
])('%s is read', async ([, document]) => {
  const { choices, picked } = await read(document!);
  expect(choices).toEqual([{ name: 'GET /a', description: '读取' }]);
  expect(picked[0].described.tool).toMatchObject({ endpoint: 'https://service.example/', repeatable: true });
});

const aliases = Array.from({ length: 30 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`).join('\n');

test.for([
  ['a page', '<!doctype html>', /web page/],
  ['nothing', '', /is empty/],
  ['another document', 'name: a', /no "openapi" field/],
  ['Swagger', 'swagger: "2.0"', /version 2.0/],
  ['broken JSON', '{\n  "openapi" "3.1.0"}', /not valid JSON at line 2, column 13/],
  ['broken YAML', 'openapi: 3.1.0\npaths:\n\t/a: {}', /not valid YAML at line 3/],
  ['UTF-16', Buffer.from(PLAIN, 'utf16le'), /not UTF-8/],
  ['deep JSON', '['.repeat(100_000) + ']'.repeat(100_000), /more than 128 levels/],
  ['deep YAML', `a: ${'['.repeat(1000)}${']'.repeat(1000)}`, /more than 128 levels/],
  ['an alias in its own anchor', 'openapi: 3.1.0\na: &a [*a]', /more than 128 levels/],
  ['aliases that double', `openapi: 3.1.0\na0: &a0 [1]\n${aliases}`, /too much time or memory/],
] as const)('%s is refused with the cause', async ([, document, cause]) => {
  expect((await read(document)).refusal.message).toMatch(cause);
});

test.for([
  ['nothing', {}],
  ['itself', { A: ref('A') }],
  ['a ring of references', { A: ref('B'), B: ref('C'), C: ref('A') }],
] as const)('a reference to %s refuses its operation', async ([, schemas]) => {
  expect((await echoing(ref('A'), schemas)).refusal.why.code).toBe('openapi_ref_missing');
});

test("3.0's own keywords keep their meaning", async () => {
  const fits = await fitsOf({
    required: ['id', 'secret'],
    properties: {
      id: { type: 'integer', readOnly: true },
      secret: { writeOnly: true },
      size: { type: 'number', minimum: 0, exclusiveMinimum: true },
      kind: { type: 'string', enum: ['a'], nullable: true },
      day: { type: 'string', format: 'date', required: true },
    },
  });
  expect([fits({ secret: 1, kind: null }), fits({ id: 1, day: 'today' })]).toEqual([
    [true, false],
    [false, true],
  ]);
  expect(fits({ id: 1, secret: 1, size: 0 })).toEqual([false, false]);
});

test.for([{ type: 'String' }, { minimum: '1' }])(
  'the rule %j is not valid, and is named in a warning',
  async (schema) => {
    const { warnings } = (await echoing(schema)).described;
    expect(warnings[0]).toMatchObject({
      code: 'rule_ignored',
      message: expect.stringContaining(Object.keys(schema)[0]!),
    });
  },
);

test('schemas that lead back to themselves are checked at any depth, and with an end', async () => {
  const fits = await fitsOf(ref('Pet'), {
    Pet: { required: ['name'], properties: { mother: ref('Pet') }, oneOf: [ref('Cat'), ref('Dog')] },
    Cat: { allOf: [ref('Pet')] },
    Dog: { allOf: [ref('Pet')] },
  });
  expect(fits({ name: 'a', mother: { name: 'b' } })).toEqual([true, true]);
  expect(fits({ name: 'a', mother: { name: 'b', mother: {} } })).toEqual([false, false]);
});

test('of a very large schema the outer parts are kept, with a warning', async () => {
  const link = (_: unknown, at: number) => [
    `S${at}`,
    { required: ['id'], properties: { next: ref(`S${(at + 1) % 5000}`) } },
  ];
  const schemas = Object.fromEntries(Array.from({ length: 5000 }, link));
  const { card, warnings } = (await echoing(ref('S0'), schemas)).described;
  expect(warnings.map(({ path }: any) => path)).toEqual(['input_schema', 'output_schema']);
  expect(JSON.stringify(card).length).toBeLessThan(100_000);
  expect(card.output_schema.$defs.S1.required).toEqual(['id']);
});

test('servers, shared names and shared ids are worked out', async () => {
  const servers = [
    { url: 'http://plain.example' },
    { url: 'https://{region}.example/v1', variables: { region: { default: 'eu' } } },
  ];
  const parameters = [
    { name: 'id', in: 'query' },
    { name: 'X-HTTP-Method-Override', in: 'header' },
  ];
  const put = { operationId: 'same', parameters, servers };
  const { described } = (await read(JSON.stringify({ openapi: '3.1.0', paths: { '/{id}': { put } } }))).picked[0];
  expect(described.tool).toMatchObject({ endpoint: 'https://eu.example/v1', repeatable: false });
  expect(Object.keys(described.card.input_schema.properties)).toEqual(['id', 'query.id']);
  const { choices } = await read(JSON.stringify({ openapi: '3.1.0', paths: { '/a': { put, post: put } } }));
  expect(choices.map(({ name }: any) => name)).toEqual(['PUT /a', 'POST /a']);
});
