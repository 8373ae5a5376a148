/** How fast each refusal comes is the benchmark's to measure: `npm run bench -- limits`. */
import { LIMITS } from '@a2a-hub/contracts/limits';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startAgent, type TestAgent, working } from '../support/agents.ts';
import { testEnvironment } from '../support/core.ts';
import { createTestDatabase } from '../support/database.ts';
import { bodyOf, clientsOf, eventually } from '../support/hub.ts';
import { listAt } from '../support/money.ts';
import { pastLimits, SMALL_HEAP, summaryOf } from '../support/past-limits.ts';
import { type HubProcess, startHubProcess } from '../support/processes.ts';
import { startStockAgent } from '../support/stock-agents.ts';

let database: Awaited<ReturnType<typeof createTestDatabase>>;
let agent: TestAgent;
let server: HubProcess;

beforeAll(async () => {
  [database, agent] = await Promise.all([createTestDatabase(), startAgent(working)]);
  server = await startHubProcess({ env: testEnvironment(database.url), nodeArgs: [SMALL_HEAP] });
});
afterAll(async () => {
  await server.kill();
  await Promise.all([database.drop(), agent.close()]);
});

test('a hub with a 512 MB heap refuses input past each limit, and names the limit', async () => {
  const sql = new pg.Client(database.url);
  await sql.connect();
  const hub = { ...clientsOf(server.url), url: server.url };
  try {
    for (const [name, refusal, prepare] of await pastLimits(hub, agent, (text) => sql.query(text), 500_000)) {
      const call = await prepare();
      expect.soft(summaryOf(await call()).slice(0, 2000), name).toMatch(refusal);
    }
  } finally {
    await sql.end();
  }
});

test('it sheds a flood with 503 and Retry-After, and then serves again', async () => {
  const tenant = await clientsOf(server.url).newTenant();
  const body = Buffer.from(JSON.stringify({ agent_id: 'agt_none', input: 'a'.repeat(LIMITS.bodyBytes - 1000) }));
  const answers = await Promise.all(Array.from({ length: 24 }, () => tenant.post('/tasks/send', body)));
  const kinds = answers.map(({ status, body, headers }) => `${status} ${body.code} ${headers.get('retry-after')}`);
  expect(new Set(kinds)).toEqual(new Set(['404 not_found null', '503 overloaded 1']));
  expect((await tenant.post('/tasks/send', body)).status).toBe(404);
});

test("one tenant's unfinished replies, from however many addresses, leave room for another's", async () => {
  const clients = clientsOf(server.url);
  const [noisy, quiet] = [await clients.newTenant({ credit: 1 }), await clients.newTenant({ credit: 1 })];
  const padding = 'a'.repeat(3_000_000);
  let dropped = 0;
  for (let origin = 0; origin < 16; origin++) {
    let isFirst = true;
    const stalling = await startAgent((_call, response) => {
      if (isFirst) response.on('close', () => dropped++).write(padding);
      else response.writeHead(404).end();
      isFirst = false;
    });
    onTestFinished(() => stalling.close());
    bodyOf(await noisy.post('/tasks/send', { agent_id: await listAt(noisy, stalling, '0.01'), input: 'a' }));
  }
  // Half of this heap's budget holds fewer than eight of them.
  await eventually(() => dropped > 8);
  const sound = await startAgent(() => ({ status: 'completed', output: 'done', padding }));
  onTestFinished(() => sound.close());
  const hire = { agent_id: await listAt(quiet, sound, '0.01'), input: 'a' };
  expect(bodyOf(await quiet.post('/tasks/send?wait=30', hire))).toMatchObject({ output: 'done', attempts: [{}] });
});

test('it outlasts an agent that answers many tasks at once with the largest replies', async () => {
  const reply = Buffer.from(
    JSON.stringify({ result: { status: 'failed', padding: 'a'.repeat(LIMITS.bodyBytes - 1000) } }),
  );
  const waiting: (() => void)[] = [];
  const loud = await startAgent((_call, response) => {
    waiting.push(() => response.end(reply));
    if (waiting.length === 40) for (const answer of waiting) answer();
    else if (waiting.length > 40) response.writeHead(404).end();
  });
  onTestFinished(() => loud.close());
  const tenant = await clientsOf(server.url).newTenant({ credit: 10 });
  const agent_id = await listAt(tenant, loud, '0.01');
  const sends = Array.from({ length: 40 }, () => tenant.post('/tasks/send?wait=30', { agent_id, input: 'a' }));
  const tasks = (await Promise.all(sends)).map(bodyOf);
  expect(new Set(tasks.map(({ status }) => status))).toEqual(new Set(['failed']));
  expect(JSON.stringify(tasks)).toContain('too many large replies');
});

test('large replies over gRPC share the same budget, and are asked for again when they do not fit', async () => {
  const waiting: (() => void)[] = [];
  const loud = await startStockAgent({
    binding: 'GRPC',
    async behaviour(turn) {
      if (waiting.length === 4) return turn.reply('small');
      await new Promise<void>((resolve) => waiting.push(resolve) === 4 && waiting.forEach((answer) => answer()));
      turn.reply('a'.repeat(7_000_000));
    },
  });
  onTestFinished(() => loud.close());
  const tenant = await clientsOf(server.url).newTenant();
  const { agent_id } = bodyOf(await tenant.post('/agents', { card_url: loud.url }));
  const sends = Array.from({ length: 4 }, () => tenant.post('/tasks/send?wait=30', { agent_id, input: 'a' }));
  const tasks = (await Promise.all(sends)).map(bodyOf);
  expect(new Set(tasks.map(({ status }) => status))).toEqual(new Set(['completed']));
  expect(JSON.stringify(tasks.map(({ attempts }) => attempts))).toContain('too many large replies');
});
