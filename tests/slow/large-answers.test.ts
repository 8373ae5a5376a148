/** A hub with a small heap, and more readers of one large task than the heap could hold answers for. */
import { once } from 'node:events';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { WIRE_SERVICE } from '@a2a-hub/a2a/grpc';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { testEnvironment } from '../support/core.ts';
import { createTestDatabase } from '../support/database.ts';
import { bodyOf, clientsOf, eventually, type TestTenant } from '../support/hub.ts';
import { freePort, type HubProcess, startHubProcess } from '../support/processes.ts';

const PIECE = 'x'.repeat(4_000_000);
const READERS = 60;
const PRINT_HEAP = 'process.on("SIGUSR2",()=>{gc();gc();console.log("heap",process.memoryUsage().heapUsed)})';

let database: Awaited<ReturnType<typeof createTestDatabase>>;
let server: HubProcess;
let grpcPort: number;
let greedy: Awaited<ReturnType<typeof largeTask>>;
let quiet: typeof greedy;

/** A task that is still working, whose input and only chunk are each one piece. */
async function largeTask(piece: string) {
  const tenant = await clientsOf(server.url).newTenant();
  const pricing = { model: 'per_task', rate: '0', currency: 'USD' };
  const card = { agent_name: tenant.tenantId, description: 'Waits.', skills: ['wait'], delivery: 'pull', pricing };
  const { agent_id } = bodyOf(await tenant.post('/agents', { ...card, input_schema: {}, output_schema: {} }));
  const { task_id: id } = bodyOf(await tenant.post('/tasks/send', { agent_id, input: piece }));
  bodyOf(await tenant.post(`/tasks/${id}/progress`, { partial_output: piece }, { prefer: 'return=minimal' }));
  return { tenant, id };
}

beforeAll(async () => {
  [database, grpcPort] = await Promise.all([createTestDatabase(), freePort()]);
  const nodeArgs = ['--max-old-space-size=256', '--expose-gc', `--import=data:text/javascript,${PRINT_HEAP}`];
  server = await startHubProcess({ env: testEnvironment(database.url, { HUB_GRPC_PORT: `${grpcPort}` }), nodeArgs });
  [greedy, quiet] = await Promise.all([largeTask(PIECE), largeTask(PIECE.slice(0, 200_000))]);
});
afterAll(async () => {
  await server.kill();
  await database.drop();
});

function open(tenant: TestTenant, path: string, body?: object): ClientRequest {
  const accept = 'application/json, text/event-stream';
  const headers = { ...tenant.headers, accept, 'content-type': 'application/json', 'a2a-version': '1.0' };
  const sent = request(server.url + path, { method: body ? 'POST' : 'GET', headers, agent: false });
  onTestFinished(() => void sent.destroy());
  return sent.on('error', () => {}).end(body && JSON.stringify(body));
}

async function heapMegabytes() {
  const readings = () => [...server.output().matchAll(/^heap (\d+)\n/gm)];
  const earlier = readings().length;
  server.child.kill('SIGUSR2');
  return Number(await eventually(() => readings()[earlier]?.[1] ?? null)) / 1e6;
}

const rpc = (method: string, params: object) => ({ jsonrpc: '2.0', id: 1, method, params });
const getTool = (task_id: string) => rpc('tools/call', { name: 'get_task', arguments: { task_id, wait_seconds: 0 } });

async function expectQuietTenantServed() {
  expect(bodyOf(await quiet.tenant.get(`/tasks/${quiet.id}`)).input).toHaveLength(200_000);
  expect(await heapMegabytes()).toBeLessThan(200);
}

test.each<[string, () => [path: string, body?: object]]>([
  ['the task', () => [`/a2a/v1/tasks/${greedy.id}`]],
  ['the list', () => ['/a2a/v1/tasks']],
  ['the events', () => [`/a2a/v1/tasks/${greedy.id}/events`]],
  ['the export', () => [`/a2a/v1/tenants/${greedy.tenant.tenantId}/export`]],
  ['an A2A subscription', () => ['/a2a/jsonrpc', rpc('SubscribeToTask', { id: greedy.id })]],
  ['an MCP tool', () => ['/mcp', getTool(greedy.id)]],
])('readers of %s that take nothing hold up no other tenant', async (_name, call) => {
  const readers = Array.from({ length: READERS }, () => open(greedy.tenant, ...call()));
  const [response] = await Promise.race(readers.map((reader) => once(reader, 'response')));
  expect(response.statusCode).toBe(200);
  await expectQuietTenantServed();
});

test('nor do those over gRPC', async () => {
  const client = new Client(`127.0.0.1:${grpcPort}`, credentials.createInsecure(), {
    'grpc.max_receive_message_length': -1,
  });
  const { path, requestSerialize } = WIRE_SERVICE.GetTask;
  const metadata = Metadata.fromHttp2Headers({ ...greedy.tenant.headers, 'a2a-version': '1.0' });
  const calls = Array.from({ length: READERS }, () =>
    client.makeServerStreamRequest(path, requestSerialize, (bytes) => bytes, { id: greedy.id }, metadata),
  );
  onTestFinished(() => {
    for (const call of calls) call.on('error', () => {}).cancel();
    client.close();
  });
  await Promise.race(calls.map((call) => once(call, 'metadata')));
  await expectQuietTenantServed();
});

test('readers that keep up are all served in turn', async () => {
  const answers = await Promise.all(Array.from({ length: 4 }, () => greedy.tenant.get(`/tasks/${greedy.id}`)));
  expect(answers.map((answer) => bodyOf(answer).input.length)).toEqual(Array(4).fill(PIECE.length));
});

test('a batch is refused the answers that do not fit', async () => {
  const batch = Array(20).fill(rpc('tasks/get', { task_id: greedy.id }));
  const outcomes = bodyOf(await greedy.tenant.post('/rpc', batch)).map((each: any) => each.error?.data.code ?? 'read');
  expect([outcomes[0], outcomes[19]]).toEqual(['read', 'overloaded']);
});

test('waiters, and streams that have caught up, keep none of the content', async () => {
  const before = await heapMegabytes();
  async function catchUp(sent: ClientRequest, bytes: number) {
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    await new Promise<void>((resolve) => response.on('data', (chunk) => (bytes -= chunk.length) < 0 && resolve()));
  }
  const { tenant, id } = greedy;
  await Promise.all(
    Array.from({ length: 4 }).flatMap(() => {
      open(tenant, `/a2a/v1/tasks/${id}?wait=60`);
      return [
        catchUp(open(tenant, `/a2a/v1/tasks/${id}/events`), 2 * PIECE.length),
        catchUp(open(tenant, '/a2a/jsonrpc', rpc('SubscribeToTask', { id })), 2 * PIECE.length),
      ];
    }),
  );
  await eventually(async () => expect((await heapMegabytes()) - before).toBeLessThan(10));
});

test('a large answer states its length, also to HEAD', async () => {
  const url = `${server.url}/a2a/v1/tasks/${quiet.id}`;
  const [whole, head] = await Promise.all(
    ['GET', 'HEAD'].map((method) => fetch(url, { method, headers: quiet.tenant.headers })),
  );
  const length = String((await whole.arrayBuffer()).byteLength);
  expect([whole.headers.get('content-length'), head.headers.get('content-length')]).toEqual([length, length]);
});
