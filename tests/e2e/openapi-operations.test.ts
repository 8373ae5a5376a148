import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { beforeAll, expect, test } from 'vitest';
import { bodyOf, eventually, type TestTenant } from '../support/hub.ts';
import { listen } from '../support/mcp-servers.ts';
import { perTask, send, taskBecomes, useMarket } from '../support/tasks.ts';
import { type Call, json, openapi, startWebService, type WebService } from '../support/web-services.ts';

const market = useMarket();
let owner: TestTenant;
let buyer: TestTenant;
beforeAll(async () => {
  [owner, buyer] = await Promise.all([market.hub.newTenant(), market.buyer(100)]);
});

const string = { type: 'string' };
const carrying = (schema: object, type = 'application/json') => ({ content: { [type]: { schema } } });
const SHOP = openapi({
  '/shelves/{shelf}/books': {
    parameters: [{ name: 'shelf', in: 'path', required: true, schema: string }],
    get: { operationId: 'listBooks', summary: 'Lists books.', tags: ['Library'] },
    post: {
      operationId: 'addBook',
      parameters: [
        { name: 'tag', in: 'query', schema: { type: 'array', items: string } },
        { name: 'X-Note', in: 'header', schema: string },
        { name: 'Host', in: 'header', schema: string },
      ],
      requestBody: { required: true, ...carrying({ type: 'object', required: ['title'] }) },
    },
  },
  '/orders': { post: { operationId: 'order' } },
  '/payments': {
    post: { operationId: 'pay', parameters: [{ name: 'Idempotency-Key', in: 'header', required: true }] },
  },
  '/count': { get: { responses: { 200: carrying({ type: 'object', required: ['count'] }) } } },
});

async function serve(document: unknown = SHOP) {
  const service = await startWebService(document);
  return market.keep(service);
}

const register = ({ url }: WebService, operation?: string, terms = {}) =>
  owner.post('/agents', { openapi_url: url, operation, agent_name: randomUUID(), ...perTask('0.10'), ...terms });
const list = async (...given: Parameters<typeof register>) => bodyOf(await register(...given));
const hire = ({ agent_id }: { agent_id: string }, input: unknown = {}, wait = 20) =>
  send(buyer, { agent_id, type: undefined, input, acceptance: 'instant' }, wait);

test.concurrent('an operation is listed by its id or its route, from among the choices', async () => {
  const service = await serve();
  const { status, body } = await register(service);
  expect([status, body.code]).toEqual([422, 'choice_required']);
  expect(body.choices).toContainEqual({ name: 'listBooks', description: 'Lists books.' });
  expect(body.choices.map(({ name }: any) => name)).toEqual(['listBooks', 'addBook', 'order', 'pay', 'GET /count']);
  expect(await list(service, 'get /shelves/{shelf}/books', { agent_name: undefined })).toMatchObject({
    kind: 'openapi',
    name: 'listBooks',
    skills: ['listbooks', 'library'],
    endpoint: `${service.origin}/api`,
    openapi_url: service.url,
    operation: 'listBooks',
    repeatable: true,
  });
  const batch = bodyOf(await owner.post('/agents/batch', { openapi_url: service.url, visibility: 'private' }));
  expect([batch.agents.length, batch.refused]).toMatchObject([4, [{ name: 'listBooks', code: 'name_taken' }]]);
  expect(service.calls).toEqual([]);
});

test.concurrent('parameters stay values, also under a schema that takes anything', async () => {
  const service = await serve();
  const agent = await list(service, 'addBook');
  expect(Object.keys(agent.input_schema.properties)).toEqual(['shelf', 'tag', 'X-Note', 'body']);
  const input = { shelf: '../a/b?c#%2e', tag: ['x&y=z', '书'], 'X-Note': 'hi', body: { title: 'Emma' } };
  expect(await hire(agent, input)).toMatchObject({
    settlement: { status: 'settled' },
    output: {
      method: 'POST',
      url: '/api/shelves/..%2Fa%2Fb%3Fc%23%252e/books?tag=x%26y%3Dz&tag=%E4%B9%A6',
      headers: { 'x-note': 'hi', 'content-type': 'application/json', 'a2a-hub-caller': expect.any(String) },
      body: '{"title":"Emma"}',
    },
  });
  const loose = await list(service, 'addBook', { input_schema: {} });
  for (const { agent_id } of [agent, loose]) {
    for (const wrong of [
      { shelf: '.' },
      { shelf: '..' },
      { shelf: '' },
      { shelf: ['..'] },
      { 'X-Note': 'a\r\nb: c' },
    ]) {
      const { status, body } = await buyer.post('/tasks/send', { agent_id, input: { ...input, ...wrong } });
      expect([status, body.errors[0].path]).toEqual([422, `input.${Object.keys(wrong)[0]}`]);
    }
  }
  expect(service.calls).toHaveLength(1);
});

test.concurrent('only a 2xx is paid, and its body is the output', async () => {
  const service = await serve();
  const [order, count] = await Promise.all([list(service, 'order'), list(service, 'GET /count')]);
  const outcome = async (status: number, type = '', body = '', agent = order) => {
    service.answer = (reply) => reply.writeHead(status, { 'content-type': type, location: '/api/elsewhere' }).end(body);
    const { output, error, settlement } = await hire(agent);
    return [settlement.status, error?.code ?? output];
  };
  expect(await outcome(201, 'application/hal+json', '{"id":1}')).toEqual(['settled', { id: 1 }]);
  expect(await outcome(204)).toEqual(['settled', null]);
  expect(await outcome(200, 'text/csv; charset=utf-8', 'a,书')).toEqual(['settled', 'a,书']);
  const pdf = { parts: [{ raw: btoa('%PDF'), mediaType: 'application/pdf' }] };
  expect(await outcome(200, 'application/pdf', '%PDF')).toEqual(['settled', pdf]);
  expect(await outcome(200, 'application/json', '{"id":9007199254740993}')).toEqual([
    'refunded',
    'agent_reply_invalid',
  ]);
  expect(await outcome(200, 'application/json', '{}', count)).toEqual(['refunded', 'output_invalid']);
  expect(await outcome(307)).toEqual(['refunded', 'agent_error']);
  expect(await outcome(404)).toEqual(['refunded', 'agent_failed']);
  expect(await outcome(401)).toEqual(['refunded', 'agent_auth_failed']);
  expect(await outcome(503)).toEqual(['refunded', 'outcome_unknown']);
  expect(service.calls).toHaveLength(10);
});

test.concurrent('a call is repeated only when it is safe, or when it surely had no effect', async () => {
  async function after(operation: string, fault: (reply: ServerResponse) => unknown) {
    const service = await serve();
    service.answer = (reply) => (service.calls.length === 1 ? fault(reply) : json(reply, 200, { count: 1 }));
    const { status, error } = await hire(await list(service, operation));
    const keys = new Set(service.calls.map(({ headers }) => headers['idempotency-key']).filter(Boolean));
    return [error?.code ?? status, service.calls.length, keys.size];
  }
  const cut = (reply: ServerResponse) => reply.destroy();
  const outcomes = await Promise.all([
    after('order', cut),
    after('order', (reply) => json(reply, 500, {})),
    after('order', (reply) => json(reply, 429, {})),
    after('GET /count', cut),
    after('pay', cut),
  ]);
  expect(outcomes).toEqual([
    ['outcome_unknown', 1, 0],
    ['outcome_unknown', 1, 0],
    ['completed', 2, 0],
    ['completed', 2, 0],
    ['completed', 2, 1],
  ]);

  const closed = await listen(() => {});
  await closed.close();
  const task = await hire(await list(await serve(), 'order', { endpoint: closed.origin }), {}, 0);
  await eventually(async () => bodyOf(await buyer.get(`/tasks/${task.task_id}`)).attempts.length > 1);
  const opened = await listen((_request, reply) => json(reply, 200, 'ordered'), Number(new URL(closed.origin).port));
  market.keep(opened);
  await taskBecomes(buyer, task, { output: 'ordered' });
});

test.concurrent('a call that may have had an effect does not pass to another agent', async () => {
  const service = await serve();
  for (const _copy of [1, 2]) await list(service, 'order', { skills: ['ordering'] });
  await eventually(async () => bodyOf(await buyer.get('/agents/discover?skills=ordering')).items.length === 2);
  service.answer = (reply) => reply.destroy();
  expect((await send(buyer, { type: 'ordering', input: {} }, 20)).error.code).toBe('outcome_unknown');
  expect(service.calls).toHaveLength(1);
  service.answer = (reply) => json(reply, service.calls.length === 2 ? 404 : 200, 'ordered');
  expect((await send(buyer, { type: 'ordering', input: {} }, 20)).output).toBe('ordered');
});

test.concurrent('an output that fails a guaranteed check is asked for again only where that is harmless', async () => {
  const service = await serve();
  const check = { schema: { type: 'string' } };
  for (const operation of ['order', 'pay', 'listBooks']) {
    const { agent_id } = await list(service, operation, { guarantee: { schema: true }, input_schema: {} });
    const task = await send(buyer, { agent_id, type: undefined, input: { shelf: 'a' }, check }, 20);
    expect(task).toMatchObject({ error: { code: 'check_failed' }, settlement: { status: 'refunded' } });
  }
  expect(service.calls.map(({ method }) => method)).toEqual(['POST', 'POST', 'GET', 'GET']);
  expect((await register(service, 'order', { pricing: { model: 'offer', currency: 'USD' } })).status).toBe(422);
});

test.concurrent('a key goes where the document says, and never to the requester', async () => {
  const keyed = (place: string) =>
    openapi(
      {
        '/a': {
          get: {
            parameters: [
              { name: 'key', in: place, required: true },
              { name: 'more', in: 'query', schema: { type: 'object' } },
            ],
          },
        },
      },
      { security: [{ own: [] }], components: { securitySchemes: { own: { type: 'apiKey', in: place, name: 'key' } } } },
    );
  const [inHeader, inQuery] = await Promise.all([serve(keyed('header')), serve(keyed('query'))]);
  expect((await list(inHeader)).warnings).toMatchObject([{ code: 'credentials_missing' }]);
  const auth = { type: 'api_key', credentials: 'open/sesame' };
  await hire(await list(inHeader, undefined, { auth }));
  expect(inHeader.calls[0]!.headers.key).toBe('open/sesame');

  const agent = await list(inQuery, undefined, { auth });
  inQuery.answer = (reply, { url }) => json(reply, 400, { wrong: url });
  const { error } = await hire(agent, { more: { page: 2 } });
  expect(error.message).toBe('The service answered with HTTP 400: {"wrong":"/api/a?page=2&key=[secret]"}');
  expect(inQuery.calls[0]!.headers.authorization).toBeUndefined();
  expect((await buyer.post('/tasks/send', { agent_id: agent.agent_id, input: { more: { key: 'x' } } })).status).toBe(
    422,
  );
});

test.concurrent('a body goes as a form, as parts or as bytes', async () => {
  const posting = (type: string, schema = {}) => ({ post: { requestBody: carrying(schema, type) } });
  const service = await serve(
    openapi({
      '/form': posting('application/x-www-form-urlencoded'),
      '/parts': posting('multipart/form-data', { properties: { photo: { type: 'string', format: 'binary' } } }),
      '/bytes': posting('image/png'),
    }),
  );
  const sent = async (path: string, body: unknown): Promise<Call> =>
    (await hire(await list(service, `POST ${path}`), { body })).output;
  const photo = { raw: btoa('dot'), filename: 'a.png', mediaType: 'image/png' };
  expect((await sent('/form', { a: [1, 2], b: { c: 'd&e' } })).body).toBe('a=1&a=2&b%5Bc%5D=d%26e');
  expect((await sent('/parts', { photo })).body).toContain(
    'filename="a.png"\r\nContent-Type: image/png\r\n\r\ndot\r\n',
  );
  expect(await sent('/bytes', photo)).toMatchObject({ body: 'dot', headers: { 'content-type': 'image/png' } });
});

test.concurrent('other documents are fetched through the guard, only as needed, and with credentials only at home', async () => {
  const referring = (ref: string) => ({ post: { requestBody: carrying({ $ref: ref }) } });
  const elsewhere = await serve((reply: ServerResponse) => reply.writeHead(401).end());
  const service = await serve(
    openapi({
      '/near': referring('parts/book.yaml#/Book'),
      '/far': referring(elsewhere.url),
      '/hub': referring(`${market.hub.url}/openapi.json`),
      '/file': referring(import.meta.url),
    }),
  );
  service.files['/parts/book.yaml'] = (reply: ServerResponse, { headers }: Call) =>
    reply
      .writeHead(headers.authorization ? 200 : 401)
      .end('Book:\n  properties:\n    sequel: {$ref: "#/Book"}\n    by: {$ref: name.json}');
  service.files['/parts/name.json'] = string;
  const auth = { type: 'api_key', credentials: 'sesame' };
  const { agent_id } = await list(service, 'POST /near', { auth });
  const wrong = await buyer.post('/tasks/send', { agent_id, input: { body: { sequel: { sequel: { by: 7 } } } } });
  expect(wrong.body.errors[0].path).toBe('input.body.sequel.sequel.by');
  expect(elsewhere.fetched).toEqual([]);

  expect((await register(service, 'POST /far', { auth })).body.code).toBe('card_unreachable');
  expect(elsewhere.fetched.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  for (const path of ['/hub', '/file'])
    expect((await register(service, `POST ${path}`)).body.code).toBe('address_not_allowed');
  service.files['/openapi.json'] = { ...SHOP, servers: [{ url: market.hub.url }] };
  expect((await register(service, 'order')).body.code).toBe('address_not_allowed');
  service.files['/openapi.json'] = (reply: ServerResponse) =>
    reply.writeHead(200, { 'content-length': 2 ** 26 }).write('{');
  expect((await register(service, 'order')).body.detail).toMatch(/larger than 33,554,432 bytes/);
});

test.concurrent('a refresh follows the document, a new server waits for the owner, and a check calls no operation', async () => {
  const [service, other] = await Promise.all([serve(), serve()]);
  const agent = await list(service, 'order');
  const route = `/agents/${agent.agent_id}`;
  expect(bodyOf(await owner.post(`${route}/refresh`)).version).toBe(1);
  expect(bodyOf(await owner.post(`${route}/check`)).ok).toBe(true);
  expect(service.calls).toEqual([]);

  const paths = { '/v2/orders': { put: { operationId: 'order' } } };
  service.files['/openapi.json'] = openapi(paths);
  expect(bodyOf(await owner.post(`${route}/refresh`)).version).toBe(2);
  expect((await hire(agent)).output).toMatchObject({ method: 'PUT', url: '/api/v2/orders' });

  service.files['/openapi.json'] = openapi(paths, { servers: [{ url: `${other.origin}/api` }] });
  const { pending_endpoint } = bodyOf(await owner.post(`${route}/refresh`));
  expect(bodyOf(await owner.patch(route, { confirm_endpoint: pending_endpoint })).endpoint).toBe(`${other.origin}/api`);
  await hire(agent);
  expect(other.calls).toHaveLength(1);

  service.files['/openapi.json'] = openapi({ '/other': { get: {} } });
  expect((await owner.post(`${route}/refresh`)).status).toBe(422);
  expect(bodyOf(await owner.get(route)).refresh_error).toBe('There is no "order" at this address.');
  await other.close();
  expect(bodyOf(await owner.post(`${route}/check`)).ok).toBe(false);
});

test.concurrent('a whole hub card that mentions a document stays a hub card', async () => {
  const agent = await market.seller();
  const listed = bodyOf(await owner.post('/agents', agent.card({ agent_name: 'Mentions', openapi_url: agent.url })));
  expect(listed).toMatchObject({ kind: 'hub_card', warnings: [{ code: 'field_ignored', path: 'openapi_url' }] });
});

// It takes every lease and moves the clock, so it runs alone.
test('a worker that loses its lease hangs up, and the call is not made again', async () => {
  const service = await serve();
  let hungUp = false;
  service.answer = (reply) => reply.once('close', () => (hungUp = true));
  const task = await hire(await list(service, 'order'), {}, 0);
  await eventually(() => service.calls.length === 1);
  await market.hub.hub.db
    .$executeRaw`UPDATE tasks SET lease_id = gen_random_uuid(), lease_until = now() WHERE lease_id IS NOT NULL`;
  market.hub.clock.advance(15_000);
  await taskBecomes(buyer, task, { error: { code: 'outcome_unknown' }, settlement: { status: 'refunded' } });
  await eventually(() => hungUp);
  expect(service.calls).toHaveLength(1);
});
