import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { echo, type Script } from '../support/agents.ts';
import { bodyOf, type TestTenant } from '../support/hub.ts';
import { walletOf } from '../support/money.ts';
import { discover, listAgent, namesFound } from '../support/search.ts';
import { perTask, useMarket } from '../support/tasks.ts';

const market = useMarket();
let buyer: TestTenant;
let first: Seller, second: Seller, forecaster: Seller;

const seller = (agent_name: string, description: string, skill: string, rate: string) =>
  market.seller(echo, { agent_name, description, skills: [skill], ...perTask(rate) });
type Seller = Awaited<ReturnType<typeof seller>>;
const declining: Script = () => ({ status: 'rejected' });

beforeAll(async () => {
  buyer = await market.buyer(10);
  first = await seller('Polyglot', 'Translates contracts into French.', 'translate', '0.01');
  second = await seller('Dragoman', 'Translates contracts into French.', 'translate', '0.20');
  forecaster = await seller('Skies', 'Weather forecasts for French towns.', 'weather', '0.01');
});

async function tellHub(text: string) {
  const params = { message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] } };
  const response = await fetch(`${market.hub.url}/a2a/jsonrpc`, {
    method: 'POST',
    headers: { ...buyer.headers, 'content-type': 'application/json', 'a2a-version': '1.0' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SendMessage', params }),
  });
  return (await response.json()) as any;
}
const hiredFor = async (text: string) => bodyOf(await buyer.get(`/tasks/${(await tellHub(text)).result.task.id}`));
const UNSERVED = 'Plan the menu for a dinner party in a small town';

test('a request that only brushes a listing spends nothing, and gets the nearest agents', async () => {
  const nearest = [{ agent_id: forecaster.id, name: 'Skies', description: 'Weather forecasts for French towns.' }];
  const { error } = await tellHub(UNSERVED);
  expect(error.message).toContain(`Skies (${forecaster.id})`);
  expect(error.data[0].metadata.code).toBe('no_matching_agent');
  expect(JSON.parse(error.data[0].metadata.candidates)).toMatchObject(nearest);
  expect((await buyer.post('/tasks/quote', { input: UNSERVED })).body).toMatchObject({
    status: 422,
    code: 'no_matching_agent',
    candidates: nearest,
  });
  expect(bodyOf(await buyer.get('/tasks')).items).toEqual([]);
  expect((await walletOf(buyer)).available).toBe('10.00');
});

test('a skill or an id hires whatever the text says', async () => {
  for (const terms of [{ type: 'weather' }, { agent_id: forecaster.id }]) {
    expect(bodyOf(await buyer.post('/tasks/send', { ...terms, input: UNSERVED })).executor_id).toBe(forecaster.id);
  }
});

test('confidence tells the best of poor matches from a good one, and equal agents do not lower it', async () => {
  const matches = async (q?: string) => (await discover(buyer, { q })).items.map(({ match }: any) => match);
  expect(await matches(UNSERVED)).toMatchObject([{ fit: 1, quality: expect.stringMatching(/fair|poor/) }]);
  const [best, equal, last] = await matches('translate my contract into French');
  expect([best.quality, equal.confidence, last.quality]).toEqual(['good', best.confidence, 'poor']);
  expect((await matches())[0]).toMatchObject({ confidence: null, quality: null });
});

test('failover goes on to an agent that fits as well, and never to one that does not', async () => {
  first.script = declining;
  expect(await hiredFor('Translate my contract into French')).toMatchObject({
    status: 'completed',
    executor_id: second.id,
  });
  second.script = declining;
  const failed = await hiredFor('Please translate this contract into French');
  expect(failed).toMatchObject({ status: 'rejected', settlement: { status: 'refunded' } });
  expect(failed.executor_id).not.toBe(forecaster.id);
});

test('a quote says when another agent that it would hire fits less well', async () => {
  const owner = await market.hub.newTenant();
  const mine = { visibility: 'private' };
  const poet = await listAgent(owner, 'Moon sonnets', 'Writes rhyming sonnets about the moon.', mine);
  const rhymer = await listAgent(owner, 'Rhyming sonnets', 'Writes rhyming sonnets.', mine);
  expect(bodyOf(await owner.post('/tasks/quote', { input: 'Write a rhyming sonnet on the moon' }))).toMatchObject({
    agent_id: poet,
    others: [{ agent_id: rhymer, detail: 'It fits the request less well.' }],
  });
});

test('a request in Chinese is matched by its words too', async () => {
  const owner = await market.hub.newTenant();
  const agentId = await listAgent(owner, '晴雨表', '查询各城市的实时天气和未来七天预报。', { skills: ['天气'] });
  expect(bodyOf(await buyer.post('/tasks/quote', { input: '帮我查询上海明天的天气' })).agent_id).toBe(agentId);
  expect((await buyer.post('/tasks/quote', { input: '写一首关于城市夜晚的诗' })).body.code).toBe('no_matching_agent');
});

describe('the preview of a search', () => {
  const q = 'notarize a contract for my mortgage';
  const draft = { agent_name: 'Seal', description: 'Notarizes contracts.', skills: ['notary'] };
  const preview = (owner: TestTenant, body: object) => owner.post('/agents/search-preview', { q, ...body });

  test('shows a draft where it comes once it is published, and lists nothing', async () => {
    const owner = await market.hub.newTenant();
    const shown = bodyOf(await preview(owner, { ...draft, ...perTask('0') }));
    expect(shown).toMatchObject({ place: 1, total: 3, hirable: true, missing_words: ['mortgage'], semantic: false });
    expect(shown.leaders[0]).toMatchObject({ agent_id: null, name: 'Seal', quality: 'good' });
    expect(await namesFound(owner, { q })).not.toContain('Seal');

    const agent_id = await listAgent(owner, 'Seal', draft.description, { skills: draft.skills, visibility: 'private' });
    const [{ match }] = (await discover(owner, { q })).items;
    expect(match).toEqual({ ...shown.match, score: expect.closeTo(shown.match.score, 1) });
    expect(bodyOf(await preview(owner, { agent_id }))).toMatchObject({ place: 1, total: 3, match });
  });

  test('tries changes to a listing without making them', async () => {
    const { owner, id: agent_id } = forecaster;
    const rain = { agent_id, q: 'do I need an umbrella' };
    expect(bodyOf(await preview(owner, rain))).toMatchObject({ place: null, match: null, hirable: false });
    expect(bodyOf(await preview(owner, { ...rain, examples: ['Will I need my umbrella?'] }))).toMatchObject({
      place: 1,
      match: { words: expect.arrayContaining([expect.objectContaining({ query: 'umbrella', fields: ['examples'] })]) },
    });
    expect(await namesFound(owner, { q: 'umbrella' })).toEqual([]);
  });

  test("needs a listing, and not another tenant's", async () => {
    expect((await preview(buyer, {})).body).toMatchObject({ status: 422, errors: [{ path: 'description' }] });
    expect((await preview(buyer, { agent_id: first.id })).status).toBe(404);
  });
});
