import { MINUTE_MS } from '@a2a-hub/core/platform/clock';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startListener } from '../support/agents.ts';
import { eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { discover, listAgent, namesFound } from '../support/search.ts';

/** A stand-in for a model, with one dimension for each meaning. */
const MEANINGS = [/car|automobile|汽车/i, /doctor|physician/i, /cake|pastry/i, /boat|vessel/i];
const vectorOf = (text: string) => [
  ...MEANINGS.map((meaning) => (meaning.test(text) ? 3 : 0)),
  /nonsense/.test(text) ? -1 : 0.1,
];

let market: TestHub;
let owner: TestTenant;
let endpoint: Awaited<ReturnType<typeof startListener>>;
let state: 'up' | 'failing' | 'garbled' | 'silent' = 'up';

beforeAll(async () => {
  endpoint = await startListener(({ body }, response) => {
    if (state === 'silent') return;
    if (state === 'garbled') return response.end('<html>');
    if (state === 'failing') return response.writeHead(503).end();
    if (body.input.some((text: string) => text.includes('unspeakable'))) return response.writeHead(400).end();
    const data = body.input.map((text: string, index: number) => ({ index, embedding: vectorOf(text) }));
    return response.end(JSON.stringify({ data: data.reverse() }));
  });
  market = await startTestHub({
    HUB_EMBEDDINGS_URL: `${endpoint.url}/v1`,
    HUB_EMBEDDINGS_MODEL: 'meanings',
    HUB_EMBEDDINGS_KEY: 'model-key',
  });
  owner = await market.newTenant();
  await listAgent(owner, 'Refused', 'Says unspeakable things.');
  await listAgent(owner, 'Garage', 'Repairs any car.', { skills: ['repair'] });
  await listAgent(owner, 'Dealer', 'Sells an automobile.');
  await listAgent(owner, 'Clinic', 'Books a doctor.', { visibility: 'private' });
  await eventually(async () => (await namesFound(owner, { q: 'physician' })).length > 0);
});
afterAll(async () => {
  await market.close();
  await endpoint.close();
});

test('meaning finds what words do not, and both together rank first', async () => {
  const page = await discover(market.anonymous, { q: 'automobile' });
  expect(page).toMatchObject({
    semantic: true,
    items: [{ name: 'Dealer' }, { name: 'Garage', match: { words: [], similarity: 1, fit: 0.5 } }],
  });
  expect(endpoint.requests[0]).toMatchObject({
    path: '/v1/embeddings',
    headers: { authorization: 'Bearer model-key' },
    body: { model: 'meanings' },
  });
});

test('filters, privacy and the empty list hold for meaning too', async () => {
  expect(await namesFound(market.anonymous, { q: '汽车', skills: 'repair' })).toEqual(['Garage']);
  expect(await namesFound(market.anonymous, { q: 'physician' })).toEqual([]);
  expect(await namesFound(market.anonymous, { q: 'nonsense' })).toEqual([]);
});

test('HUB_EMBEDDINGS_MIN_SIMILARITY sets how close a meaning must be', async () => {
  const strict = await market.startAnother({ HUB_EMBEDDINGS_MIN_SIMILARITY: '0.8' }, { worker: false });
  const halfway = { q: '汽车 vessel' };
  expect([await namesFound(market.anonymous, halfway), await namesFound(strict.anonymous, halfway)]).toEqual([
    ['Garage', 'Dealer'],
    [],
  ]);
});

test('the vectors have a pgvector index exactly where the database offers one', async () => {
  const offered = await market.hub.pool.query(`SELECT FROM pg_available_extensions WHERE name = 'vector'`);
  const built = await market.hub.pool.query(`SELECT FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%'`);
  expect(built.rowCount).toBe(offered.rowCount);
});

test.each(['failing', 'garbled', 'silent'] as const)('search goes by words while the endpoint is %s', async (fault) => {
  market.clock.advance(MINUTE_MS);
  state = fault;
  expect(await discover(market.anonymous, { q: `automobile ${fault}` })).toMatchObject({
    semantic: false,
    items: [{ name: 'Dealer' }],
  });
  const calls = endpoint.requests.length;
  await discover(market.anonymous, { q: `again ${fault}` });
  expect(endpoint.requests).toHaveLength(calls);
});

test('an agent that was listed during an outage is embedded after it', async () => {
  state = 'failing';
  await listAgent(owner, 'Bakery', 'Bakes a cake.');
  expect(await namesFound(market.anonymous, { q: 'cake' })).toEqual(['Bakery']);
  state = 'up';
  market.clock.advance(MINUTE_MS);
  await eventually(async () => expect(await namesFound(market.anonymous, { q: 'pastry' })).toEqual(['Bakery']));
});
