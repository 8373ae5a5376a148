import { HOUR_MS } from '@a2a-hub/core/platform/clock';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type ApiClient, bodyOf, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { discover, listAgent, namesFound, searchQuality } from '../support/search.ts';
import chinese from './chinese-requests.json' with { type: 'json' };

let market: TestHub;
let owner: TestTenant;
let anonymous: ApiClient;

const priced = (rate: string, currency = 'USD', model = 'per_task') => ({ pricing: { model, rate, currency } });

beforeAll(async () => {
  // With no worker, nothing but a search itself can bring the index up to date.
  market = await startTestHub({}, { worker: false });
  ({ anonymous } = market);
  owner = await market.newTenant();
  await listAgent(
    owner,
    'Polyglot',
    { en: 'Translates legal documents.', de: 'Übersetzt Verträge.' },
    { skills: ['Translate', 'legal'], ...priced('0.50') },
  );
  await listAgent(owner, 'Phrasebook', 'Quick translation of menus and signs.', {
    skills: ['translate'],
    ...priced('0.0002', 'USD', 'per_token'),
  });
  await listAgent(owner, 'Dolmetscher', 'Interprets speeches.', { skills: ['translate'], ...priced('0.10', 'EUR') });
  await listAgent(owner, 'Volunteer', 'Does what it can.', { skills: ['translate', 'c'] });
  await listAgent(owner, 'WeatherWatch', 'Forecasts for any city.', {
    skills: ['forecast'],
    examples: ['Do I need an umbrella in Oslo?'],
  });
  await listAgent(owner, 'Freight', 'Books the transport of containers.', { skills: ['logistics'] });
});
afterAll(() => market.close());

describe('searching by text', () => {
  test.each([
    ['a word form', 'translating a document', 'Polyglot'],
    ['swapped letters', 'forceast', 'WeatherWatch'],
    ['a missing letter', 'contaners', 'Freight'],
    ['a word that is half typed', 'umbr', 'WeatherWatch'],
    ['a part of a name', 'weather', 'WeatherWatch'],
    ['a name in another case', 'weatherwatch', 'WeatherWatch'],
    ['another language, without its accents', 'vertrage', 'Polyglot'],
    ['full-width letters', 'ＭＥＮＵＳ', 'Phrasebook'],
    ['a skill', 'logistics', 'Freight'],
    ['a skill of one letter', 'C', 'Volunteer'],
  ])('finds an agent by %s', async (_kind, q, name) => {
    expect((await namesFound(anonymous, { q }))[0]).toBe(name);
  });

  test.each([
    ['C++', ['Checks C++17 for leaks.', 'Checks C# projects.', 'Checks C.']],
    ['c#开发', ['Checks C# projects.', 'Checks C++17 for leaks.']],
    ['台风预报', ['提供颱風預報。', '提供股票行情。']],
    ['郵件回覆', ['撰写邮件回复。', '撰写新闻。']],
  ])('"%s" finds the first of %j, and no other', async (q, descriptions) => {
    const tenant = await market.newTenant();
    for (const [index, text] of descriptions.entries()) {
      await listAgent(tenant, `Rival ${index}`, text, { visibility: 'private' });
    }
    expect(await namesFound(tenant, { q })).toEqual(['Rival 0']);
  });

  test('says which words matched, how and where', async () => {
    const { items } = await discover(anonymous, { q: 'forceast umbrellas in Oslo', skills: 'forecast' });
    expect(items[0].match).toMatchObject({ fit: 1, skills: ['forecast'], similarity: null });
    expect(items[0].match.words).toEqual([
      { query: 'umbrellas', found: 'umbrella', how: 'form', fields: ['examples'] },
      { query: 'oslo', found: 'oslo', how: 'exact', fields: ['examples'] },
      { query: 'forceast', found: 'forecast', how: 'typo', fields: ['skills', 'description'] },
    ]);
  });

  test('a long request favours the listing that has its words in one example, and a translation costs little', async () => {
    const tenant = await market.newTenant();
    const list = (name: string, description: unknown, examples: string[]) =>
      listAgent(tenant, name, description, { examples, visibility: 'private' });
    await list('Scattered', 'Gardens.', ['prune roses, lay gravel', 'water tulips, mend fences']);
    await list('Bilingual', { en: 'Gardens.', 'zh-CN': '修剪花木，浇水施肥，铺设石子路。' }, [
      'prune roses, water tulips',
      'lay gravel, mend fences',
    ]);
    await list('Together', 'Gardens.', ['prune roses, water tulips', 'lay gravel, mend fences']);
    const { items } = await discover(tenant, { q: 'prune my roses and water the tulips' });
    expect(items.map((agent: { name: string }) => agent.name)).toEqual(['Together', 'Bilingual', 'Scattered']);
    expect(items[1].match.fit).toBeGreaterThan(0.97);
  });

  test('a word that only begins like another is no match', async () => {
    expect(await namesFound(anonymous, { q: 'transport' })).toEqual(['Freight']);
  });

  test.each([
    'zxqvbn plorth',
    `'; DROP TABLE agents; --`,
    '"a" & !b | (c1:* <-> \\ % _',
    '🙂🚀',
    'the of and',
    '的了吗',
    '量子烹饪',
    '#',
    '__proto__ constructor',
    'x'.repeat(2000),
    Array.from({ length: 300 }, (_, index) => `qz${index.toString(26)}zq`)
      .join(' ')
      .replace(/\d/g, 'y'),
  ])('text that matches nothing gives an empty list (%#)', async (q) => {
    expect(await discover(anonymous, { q })).toMatchObject({ items: [], next_cursor: null, total: 0 });
  });

  test('no text is an error', async () => {
    const unit = fc.oneof(
      fc.string({ unit: 'binary', maxLength: 3 }),
      fc.constantFrom('\0', '\ud800', '\\', "'", '%', '译', ' translate '),
    );
    await fc.assert(
      fc.asyncProperty(fc.string({ unit, maxLength: 20, size: 'max' }), async (q) => {
        const answers = [
          await anonymous.get(`/agents/discover?${new URLSearchParams({ q, limit: '1' }).toString()}`),
          await anonymous.get(`/skills?${new URLSearchParams({ q }).toString()}`),
        ];
        expect(answers.map(({ status }) => status)).toEqual([200, 200]);
      }),
      { seed: 6, numRuns: 40 },
    );
  });

  test('a listing at every limit does not stop the index', async () => {
    const tenant = await market.newTenant();
    const run = (length: number, from: number) =>
      Array.from({ length }, (_, index) => String.fromCodePoint(from + index)).join('');
    await listAgent(tenant, run(32, 0x20000), `Quokka ${run(1900, 0x4e00)} \\u0000 ${'ﷺ'.repeat(50)}`, {
      skills: Array.from({ length: 200 }, (_, index) => run(60, 0x20000 + index)),
      pricing: { model: 'per_token', rate: '1000000000', currency: 'USD', typical_tokens: 100_000_000 },
      visibility: 'private',
    });
    expect(await namesFound(tenant, { q: 'quokka' })).toHaveLength(1);
  });

  test('operators are only text', async () => {
    expect(await namesFound(anonymous, { q: '-"containers" AND NOT (x)' })).toEqual(['Freight']);
  });

  test('2,000 Chinese characters fit in the address', async () => {
    const q = Array.from({ length: 2000 }, (_, index) => String.fromCodePoint(0x8000 + index)).join('');
    expect((await discover(anonymous, { q })).items).toEqual([]);
  });

  test('Chinese requests find their agents, with nDCG@5 of at least 0.9', async () => {
    const { anonymous: visitor, newTenant, close } = await startTestHub({}, { worker: false });
    onTestFinished(close);
    const tenant = await newTenant();
    const labelled = [];
    for (const { name, description, requests } of chinese.agents) {
      const agentId = await listAgent(tenant, name, { 'zh-CN': description });
      labelled.push(...requests.map((query) => ({ query, agentId })));
    }
    expect(await searchQuality(visitor, labelled)).toBeGreaterThanOrEqual(0.9);
  });
});

describe('filters', () => {
  test.each([
    [{ skills: ' TRANSLATE ，legal,' }, ['Polyglot']],
    [{ skills: 'translate,forecast' }, []],
    [{ skills: 'translate' }, ['Volunteer', 'Phrasebook', 'Polyglot', 'Dolmetscher']],
    [{ skills: 'translate', max_price: '0.20' }, ['Volunteer', 'Phrasebook']],
    [{ skills: 'translate', max_price: '0.199999' }, ['Volunteer']],
    [{ skills: 'translate', max_price: 1, currency: 'eur' }, ['Volunteer', 'Dolmetscher']],
    [{ currency: 'eur', q: '', max_price: ' ', skills: '' }, ['Dolmetscher']],
    [{ q: 'translate', pricing_model: 'Per-Token' }, ['Phrasebook']],
    [{ q: 'translate', min_reputation: 2.6 }, []],
  ])('%j, by price', async (query, names) => {
    expect(await namesFound(anonymous, { ...query, sort: 'price' })).toEqual(names);
  });

  test('skills can be repeated, and JSON-RPC gives the same page', async () => {
    const page = bodyOf(await anonymous.get('/agents/discover?skills=translate&skills=legal'));
    const params = { skills: ['translate', 'legal'] };
    const answer = await anonymous.post('/rpc', { jsonrpc: '2.0', id: 1, method: 'agents/discover', params });
    expect(page.items).toHaveLength(1);
    expect(answer.body.result).toEqual(page);
  });

  test.each(['min_reputation=6', 'max_price=-1', 'sort=best', 'currency=dollars', 'cursor=nonsense', 'limit=101'])(
    '%s is refused by name',
    async (query) => {
      const { status, body } = await anonymous.get(`/agents/discover?${query}`);
      expect([status, body.errors[0].path]).toEqual([422, query.split('=')[0]]);
    },
  );

  test('facets count the matches', async () => {
    expect(await discover(anonymous, { q: 'translate', limit: 1 })).toMatchObject({
      total: 4,
      exhaustive: true,
      facets: {
        skills: [
          { value: 'translate', count: 4 },
          { value: 'c', count: 1 },
          { value: 'legal', count: 1 },
        ],
        pricing_models: [
          { value: 'per_task', count: 3 },
          { value: 'per_token', count: 1 },
        ],
        currencies: [
          { value: 'USD', count: 3 },
          { value: 'EUR', count: 1 },
        ],
      },
    });
  });

  test('the list of skills is paged, the commonest first', async () => {
    const first = bodyOf(await anonymous.get('/skills?limit=2&q=L'));
    const rest = bodyOf(await anonymous.get(`/skills?q=L&cursor=${first.next_cursor}`));
    expect([...first.items, ...rest.items]).toEqual([
      { skill: 'translate', count: 4 },
      { skill: 'legal', count: 1 },
      { skill: 'logistics', count: 1 },
    ]);
  });
});

test('a change shows in the very next search', async () => {
  const id = await listAgent(owner, 'Chameleon', 'Counts penguins.', { skills: ['birds'] });
  expect(await namesFound(anonymous, { q: 'penguins' })).toEqual(['Chameleon']);
  bodyOf(await owner.patch(`/agents/${id}`, { description: 'Weighs walruses.', skills: ['seals'] }));
  expect(await namesFound(anonymous, { q: 'penguins birds' })).toEqual([]);
  expect(await namesFound(anonymous, { q: 'walrus', skills: 'seals' })).toEqual(['Chameleon']);
  bodyOf(await owner.patch(`/agents/${id}`, { status: 'paused' }));
  expect(await namesFound(owner, { q: 'walrus' })).toEqual([]);
  bodyOf(await owner.patch(`/agents/${id}`, { status: 'active' }));
  expect(await namesFound(anonymous, { q: 'walrus' })).toEqual(['Chameleon']);
  bodyOf(await owner.delete(`/agents/${id}`));
  expect(await namesFound(anonymous, { q: 'walrus' })).toEqual([]);
  expect(bodyOf(await anonymous.get('/skills?q=seals')).items).toEqual([]);
});

test('a private agent leaves no trace in what others find, count or score', async () => {
  const [friend, stranger] = [await market.newTenant(), await market.newTenant()];
  const look = async (client: ApiClient) => [
    await discover(client, { q: 'translate legal menus cuneifrom' }),
    await discover(client, {}),
    bodyOf(await client.get('/skills')),
  ];
  const before = [await look(anonymous), await look(stranger)];
  const id = await listAgent(owner, 'Scribe', 'Translates legal cuneiform.', {
    skills: ['translate', 'clay'],
    visibility: 'private',
    shared_with: [friend.tenantId],
  });
  expect([await look(anonymous), await look(stranger)]).toEqual(before);
  for (const client of [owner, friend, market.operator]) {
    expect(await namesFound(client, { q: 'cuneifrom' })).toEqual(['Scribe']);
    expect(bodyOf(await client.get('/skills')).items).toContainEqual({ skill: 'translate', count: 5 });
  }

  const { next_cursor: cursor } = await discover(friend, { skills: 'translate', sort: 'price', limit: 1 });
  expect(await namesFound(friend, { cursor })).toContain('Scribe');
  expect((await stranger.get(`/agents/discover?cursor=${cursor}`)).status).toBe(422);
  bodyOf(await owner.patch(`/agents/${id}`, { shared_with: [] }));
  expect(await namesFound(friend, { cursor })).not.toContain('Scribe');
});

describe('with more agents than a search ranks at once', () => {
  const COUNT = 520;
  const ids: string[] = [];

  beforeAll(async () => {
    const card = (index: number) => ({
      skills: ['knit'],
      ...priced(`0.0${index % 7}`),
      examples: ['a scarf', 'two socks'],
    });
    for (let start = 0; start < COUNT; start += 10) {
      const indexes = Array.from({ length: 10 }, (_, offset) => start + offset);
      ids.push(
        ...(await Promise.all(
          indexes.map((index) => listAgent(owner, `Knitter ${index}`, index % 4 ? 'Wool.' : 'Alpaca.', card(index))),
        )),
      );
    }
  });

  async function allPages(query: Record<string, string>, between?: () => Promise<unknown>) {
    const found = [];
    for (let cursor: string | undefined; ; await between?.()) {
      const page = await discover(anonymous, { ...query, limit: 90, cursor });
      found.push(...page.items);
      cursor = page.next_cursor;
      if (!cursor) return found;
    }
  }
  const idsOf = (agents: { agent_id: string }[]) => agents.map((agent) => agent.agent_id).sort();

  test.each(['relevance', 'reputation', 'price'])('pages by %s give every agent once', async (sort) => {
    const found = await allPages({ skills: 'knit', sort });
    expect(idsOf(found)).toEqual(ids.toSorted());
    const rates = found.map((agent) => agent.pricing.rate);
    expect(rates).toEqual(sort === 'price' ? rates.toSorted((a, b) => a - b) : rates);
  });

  test('a text gives its best 500, and says that there are more', async () => {
    expect(await discover(anonymous, { q: 'scarf' })).toMatchObject({ total: 500, exhaustive: false });
  });

  test('the catalogue lists every public agent once, one nested manifest deep, at both of its paths', async () => {
    const root = bodyOf(await anonymous.get(`${market.url}/.well-known/ard.json`));
    const entries = [];
    for (const entry of root.entries) {
      const nested = entry.type === 'application/ai-catalog+json';
      entries.push(...(nested ? bodyOf(await anonymous.get(entry.url)).entries : [entry]));
    }
    for (const { identifier } of [...root.entries, ...entries])
      expect(identifier).toMatch(/^urn:air:[\w.-]+(:[\w.-]+)+$/);
    const knitters = entries.filter((entry) => entry.capabilities?.includes('knit'));
    expect(knitters.map((entry) => entry.identifier).sort((a, b) => (a < b ? -1 : 1))).toEqual(
      ids.toSorted().map((id) => `urn:air:127.0.0.1:agents:${id}`),
    );
    expect(entries.map((entry) => entry.displayName)).not.toContain('Scribe');
    expect(knitters[0]).toMatchObject({
      type: 'application/a2a-agent-card+json',
      representativeQueries: ['a scarf', 'two socks'],
    });
    expect(bodyOf(await anonymous.get(knitters[0].url)).name).toBe(knitters[0].displayName);
    expect(bodyOf(await anonymous.get(`${market.url}/.well-known/ai-catalog.json`))).toEqual(root);
  });

  test('pages neither skip nor repeat while agents arrive and change', async () => {
    const alpacas = ids.filter((_, index) => index % 4 === 0);
    const found = await allPages({ q: 'alpaca', sort: 'price' }, async () => {
      await listAgent(owner, 'Alpaca Alpaca', 'Alpaca.');
      bodyOf(await owner.patch(`/agents/${alpacas[0]}`, priced('9')));
      bodyOf(await owner.patch(`/agents/${alpacas[5]}`, priced('0')));
    });
    expect(idsOf(found)).toEqual(alpacas.toSorted());
  });

  test('a cursor lasts an hour', async () => {
    const { next_cursor: cursor } = await discover(anonymous, { q: 'wool' });
    market.clock.advance(HOUR_MS);
    expect((await anonymous.get(`/agents/discover?cursor=${cursor}`)).body.detail).toMatch(/an hour old/);
  });
});

test('an internal hub needs a credential, and publishes no catalogue', async () => {
  const closed = await market.startAnother({ HUB_PUBLIC_CATALOG: 'false' });
  expect((await closed.anonymous.get('/agents/discover')).status).toBe(401);
  expect((await closed.anonymous.get('/skills')).status).toBe(401);
  expect((await closed.anonymous.get(`${closed.url}/.well-known/ard.json`)).status).toBe(404);
  expect(await namesFound(await closed.newTenant(), { q: 'containers' })).toEqual(['Freight']);
});
