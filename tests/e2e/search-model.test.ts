import { mkdir, mkdtemp, readdir, rm, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { startListener } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub } from '../support/hub.ts';
import { discover, listAgent, namesFound, untilEmbedded } from '../support/search.ts';
import { tinyModel } from '../support/tiny-model.ts';

const files = tinyModel([
  ['car', 'automobile', '车'],
  ['doctor', 'physician'],
  ['cake', 'pastry'],
  ['boat', 'vessel'],
]);
let openGate = () => {};
const gate = new Promise<void>((resolve) => (openGate = resolve));
const modelHub = await startListener(({ path }, response) => {
  const [, name, file = ''] = /^\/tests\/(\w+)\/resolve\/main\/(.*)/.exec(path) ?? [];
  const content = name === 'missing' ? undefined : files[file];
  if (!content) return response.writeHead(404).end();
  response.writeHead(200, { 'content-length': content.length });
  if (file !== 'model.safetensors') return response.end(content);
  response.write(content.subarray(0, 1000), () => name === 'cut' && response.destroy());
  return name === 'cut' || gate.then(() => response.end(content.subarray(1000)));
});
const cache = await mkdtemp(join(tmpdir(), 'a2a-hub-models-'));
const market = await startTestHub({
  HUB_EMBEDDINGS_MODEL: 'tests/tiny',
  HF_ENDPOINT: modelHub.url,
  HUB_MODELS_DIR: cache,
});
const info = vi.spyOn(market.hub.log, 'info');
const owner = await market.newTenant();
afterAll(async () => {
  await market.close();
  await Promise.all([modelHub.close(), rm(cache, { recursive: true })]);
});

test('search goes by words while the model downloads, and by meaning too once it is there', async () => {
  await listAgent(owner, 'Garage', 'Mends any car.');
  await listAgent(owner, 'Clinic', 'Books a doctor.', { visibility: 'private' });
  await listAgent(owner, 'Odd jobs', 'Does all.', { examples: ['Bake a cake', 'Paint my boat'] });
  expect(await discover(owner, { q: 'car' })).toMatchObject({ semantic: false, items: [{ name: 'Garage' }] });
  expect(await namesFound(owner, { q: 'automobile' })).toEqual([]);

  openGate();
  await untilEmbedded(market.hub);
  expect(await discover(owner, { q: 'automobile' })).toMatchObject({
    semantic: true,
    items: [{ name: 'Garage', match: { words: [], quality: 'good', similarity: expect.closeTo(1) } }],
  });
  expect(await namesFound(owner, { q: '车' })).toEqual(['Garage']);
  expect(info.mock.calls.map(([, message]) => message)).toContainEqual(expect.stringMatching(/^downloading.* MB$/));
});

test('each example has a meaning of its own, and a private listing stays private', async () => {
  expect(await namesFound(owner, { q: 'vessel' })).toEqual(['Odd jobs']);
  expect(await namesFound(owner, { q: 'physician' })).toEqual(['Clinic']);
  expect(await namesFound(market.anonymous, { q: 'physician' })).toEqual([]);
});

test('a quote goes by meaning, and a changed listing is embedded again', async () => {
  const quote = async (input: string) => (await owner.post('/tasks/quote', { input })).body;
  const { agent_id, name } = await quote('My automobile');
  expect(name).toBe('Garage');
  bodyOf(await owner.patch(`/agents/${agent_id}`, { description: 'Sells tyres.' }));
  await untilEmbedded(market.hub);
  expect(await quote('An automobile')).toMatchObject({ code: 'no_matching_agent', candidates: [] });
});

test("a draft's preview names the passage that is closest", async () => {
  const draft = { agent_name: 'Marina', description: 'Rents moorings.', examples: ['Store a boat'] };
  expect(bodyOf(await owner.post('/agents/search-preview', { ...draft, q: 'vessel' }))).toMatchObject({
    place: 1,
    semantic: true,
    closest_passage: { kind: 'example', text: 'Store a boat' },
    leaders: [{ name: 'Marina' }, { name: 'Odd jobs' }],
  });
});

test('another process finds the model in the cache, and clears what a killed download left there', async () => {
  const abandoned = join(cache, '.unfinished-long-ago');
  await mkdir(abandoned);
  await utimes(abandoned, 0, 0);
  const requests = modelHub.requests.length;
  const other = await market.startAnother({}, { worker: false });
  await eventually(
    async () => expect(await namesFound(other.anonymous, { q: 'pastry' })).toEqual(['Odd jobs']),
    50_000,
  );
  expect(modelHub.requests).toHaveLength(requests);
  expect(await readdir(cache)).toEqual(['tests--tiny@main']);
});

test.each([
  ['tests/missing', /config.json does not exist/],
  ['tests/cut', /terminated/],
  ['no such folder', /neither a folder nor a name/],
  [cache, /config.json/],
])('a model that cannot be had is reported once, and leaves nothing behind (%#)', async (model, reason) => {
  const other = await market.startAnother({ HUB_EMBEDDINGS_MODEL: model, HUB_LOG_LEVEL: 'silent' }, { worker: false });
  const warn = vi.spyOn(other.hub.log, 'warn');
  expect(await discover(other.anonymous, { q: 'cake' })).toMatchObject({
    semantic: false,
    items: [{ name: 'Odd jobs' }],
  });
  await eventually(async () => warn.mock.calls.length > 0, 50_000);
  await discover(other.anonymous, { q: 'boat' });
  await other.close();
  expect(warn.mock.calls).toEqual([
    [{ model, reason: expect.stringMatching(reason) }, expect.stringContaining('words alone')],
  ]);
  expect(await readdir(cache)).toEqual(['tests--tiny@main']);
});
