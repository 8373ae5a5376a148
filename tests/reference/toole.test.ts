import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { bodyOf, startTestHub } from '../support/hub.ts';
import { listAgent, searchQuality, untilEmbedded } from '../support/search.ts';
import paraphrases from './paraphrases.json' with { type: 'json' };

function readLines(file: string) {
  const path = join(process.env.HUB_REFERENCE_DATA ?? '../shared', 'toole', file);
  return readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

const SLOW = { timeout: 1_200_000 };
/** Every constant was chosen on the first, third, fifth… request. These are the others, or an even sample of them. */
const heldOut = readLines('queries.jsonl').filter((_, line) => line % 2 === 1);
const step = Math.max(1, Math.floor(heldOut.length / Number(process.env.HUB_REFERENCE_REQUESTS ?? 125)));
const requests = heldOut.filter((_, place) => place % step === 0);
/** What sampling alone may take from a score: two standard errors. */
const SLACK = 0.85 / Math.sqrt(requests.length);

// With none of these set, it measures the default model.
const { HUB_EMBEDDINGS_URL, HUB_EMBEDDINGS_MODEL, HUB_EMBEDDINGS_KEY, HUB_MODELS_DIR, HF_ENDPOINT } = process.env;
const market = await startTestHub({
  HUB_EMBEDDINGS_URL,
  HUB_EMBEDDINGS_MODEL,
  HUB_EMBEDDINGS_KEY,
  HUB_MODELS_DIR,
  HF_ENDPOINT,
});
const plain = await market.startAnother({ HUB_EMBEDDINGS_MODEL: 'off' }, { worker: false });
afterAll(() => market.close());

// Private listings let each set have the hub to itself.
const owner = await market.newTenant();
const byWords = plain.client(owner.apiKey);
const agents = readLines('agents.jsonl');
const ids = new Map<string, string>();

function report(measure: string, figures: Record<string, number>) {
  const shown = Object.entries(figures).map(([name, value]) => `${name} ${value.toFixed(3)}`);
  console.log(`${measure}: ${shown.join(', ')}`);
}

async function measureSearch(listings: string) {
  await untilEmbedded(market.hub, SLOW.timeout);
  const labelled = requests.map(({ query, agent }) => ({ query, agentId: ids.get(agent)! }));
  const scores = { model: await searchQuality(owner, labelled), words: await searchQuality(byWords, labelled) };
  report(`nDCG@5 of ${requests.length} requests, from ${listings}`, scores);
  return scores;
}

test('ToolE from descriptions alone', SLOW, async () => {
  for (const { name, description } of agents) {
    // A name has at least three characters.
    ids.set(name, await listAgent(owner, name.padEnd(3, '_'), description, { visibility: 'private' }));
  }
  const { model, words } = await measureSearch('descriptions');
  expect(model).toBeGreaterThanOrEqual(Math.max(0.65 - SLACK, words));
  expect(words).toBeGreaterThanOrEqual(0.56 - SLACK);
});

test('ToolE with five examples each', SLOW, async () => {
  for (const { name, examples } of agents) bodyOf(await owner.patch(`/agents/${ids.get(name)}`, { examples }));
  const { model, words } = await measureSearch('descriptions and examples');
  expect(model).toBeGreaterThanOrEqual(Math.max(0.8 - SLACK, words));
  expect(words).toBeGreaterThanOrEqual(0.73 - SLACK);
});

/** Lists one agent in so many for a new tenant, whose quotes then show whom the hub would hire. */
async function listSome(every: number, withExamples: boolean) {
  const buyer = await market.newTenant();
  const listed = new Map<string, string>();
  for (const { name, description, examples } of agents.filter((_, place) => place % every === 0)) {
    const more = { visibility: 'private', examples: withExamples ? examples : [] };
    listed.set(name, await listAgent(buyer, name.padEnd(3, '_'), description, more));
  }
  await untilEmbedded(market.hub, SLOW.timeout);
  return async function measureHires(by: 'the model' | 'words') {
    const client = by === 'words' ? plain.client(buyer.apiKey) : buyer;
    let [hires, right] = [0, 0];
    for (const { query, agent } of requests) {
      const { body } = await client.post('/tasks/quote', { input: query });
      if (body.code === 'no_matching_agent') continue;
      expect(body).toHaveProperty('agent_id');
      hires++;
      if (body.agent_id === listed.get(agent)) right++;
    }
    const shares = { right: right / hires, served: right / requests.filter(({ agent }) => listed.has(agent)).length };
    report(`${hires} hires by ${by}, of ${listed.size} agents ${withExamples ? 'with' : 'without'} examples`, shares);
    return shares;
  };
}
/** Half as many requests have an agent to hire. */
const HIRING_SLACK = SLACK * Math.SQRT2;

test('hiring by text when half of the agents are listed', SLOW, async () => {
  const measureHires = await listSome(2, true);
  const [model, words] = [await measureHires('the model'), await measureHires('words')];
  expect(model.right).toBeGreaterThanOrEqual(0.72 - HIRING_SLACK);
  expect(model.served).toBeGreaterThanOrEqual(0.57 - HIRING_SLACK);
  expect(words.right).toBeGreaterThanOrEqual(0.66 - HIRING_SLACK);
  expect(words.served).toBeGreaterThanOrEqual(0.45 - HIRING_SLACK);
});

test('listings without examples are hired less often, and no less rightly', SLOW, async () => {
  const { right, served } = await (await listSome(2, false))('the model');
  expect(right).toBeGreaterThanOrEqual(0.72 - 2 * HIRING_SLACK);
  expect(served).toBeGreaterThanOrEqual(0.29 - HIRING_SLACK);
});

test('requests in Chinese find listings in English', SLOW, async () => {
  const seller = await market.newTenant();
  const listed: ((typeof paraphrases.agents)[number] & { agentId: string })[] = [];
  for (const agent of paraphrases.agents) {
    listed.push({
      ...agent,
      agentId: await listAgent(seller, agent.name, agent.description, { visibility: 'private' }),
    });
  }
  await untilEmbedded(market.hub, SLOW.timeout);
  const scoreIn = (language: 'english' | 'chinese') =>
    searchQuality(
      seller,
      listed.map((agent) => ({ query: agent[language], agentId: agent.agentId })),
    );
  const [english, chinese] = [await scoreIn('english'), await scoreIn('chinese')];
  report('nDCG@5 of paraphrases', { english, chinese, ratio: chinese / english });
  for (const language of ['english', 'chinese'] as const) {
    const hires = { right: 0, wrong: 0 };
    for (const agent of listed) {
      const { agent_id } = (await seller.post('/tasks/quote', { input: agent[language] })).body;
      if (agent_id) hires[agent_id === agent.agentId ? 'right' : 'wrong']++;
    }
    report(`Hires for ${listed.length} paraphrases in ${language}`, hires);
    expect(hires.right).toBeGreaterThanOrEqual(2 * hires.wrong);
  }
  expect(english).toBeGreaterThanOrEqual(0.6);
  expect(chinese / english).toBeGreaterThanOrEqual(0.8);
});
