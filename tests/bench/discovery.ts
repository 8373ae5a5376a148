// Compares the latency of discovery on a small and a large catalogue, through the HTTP route.
// Usage: tsx tests/bench/discovery.ts [--small 10000] [--large 100000] [--searches 600]
import { parseArgs } from 'node:util';
import { catchUpIndex } from '@a2a-hub/core/discovery/indexer';
import { startTestHub, type TestHub } from '../support/hub.ts';
import { discover } from '../support/search.ts';

const MAX_RATIO = 3;
const { values: flags } = parseArgs({
  options: {
    small: { type: 'string', default: '10000' },
    large: { type: 'string', default: '100000' },
    searches: { type: 'string', default: '600' },
  },
});

/** Evenly spread over [0, 1), and the same in every run. */
function randomFrom(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x6d2b79f5;
    return ((state ^ (state >>> 13)) >>> 0) / 2 ** 32;
  };
}
type Random = ReturnType<typeof randomFrom>;

/** Zipf's law, which the words of real texts follow: rank r comes up in proportion to 1/r. */
const zipf = (random: Random, ranks: number) => Math.floor(ranks ** random());
const several = <Item>(count: number, make: () => Item) => Array.from({ length: count }, make);

function wordOf(rank: number) {
  const random = randomFrom(rank);
  const letter = (letters: string) => letters[Math.floor(random() * letters.length)]!;
  return several(2 + (rank % 3), () => letter('bcdfghklmnprstvz') + letter('aeiou')).join('') + letter('kmnpt');
}

/** Half of an agent's words come from its trade, and half from the language at large. */
function agentOf(index: number) {
  const random = randomFrom(1_000_000 + index);
  const trade = zipf(random, 2000);
  const rank = () => (random() < 0.5 ? zipf(random, 200_000) : 1000 + trade * 60 + zipf(random, 60));
  const words = (count: number) => several(count, () => wordOf(rank())).join(' ');
  const chinese = several(30, () => String.fromCodePoint(0x4e00 + zipf(random, 3000))).join('');
  const perToken = random() < 0.2;
  return {
    id: `agt_${index.toString().padStart(8, '0')}`,
    name: `${words(2)} ${index}`,
    description: { en: words(10 + Math.floor(random() * 30)), ...(random() < 0.2 && { 'zh-CN': chinese }) },
    skill_tags: [...new Set([wordOf(trade), ...several(Math.floor(random() * 4), () => wordOf(zipf(random, 5000)))])],
    examples: several(Math.floor(random() * 4), () => words(8)),
    pricing: {
      model: perToken ? 'per_token' : 'per_task',
      rate: random() < 0.2 ? '0.00' : (random() * (perToken ? 0.001 : 2)).toFixed(6),
      currency: random() < 0.85 ? 'USD' : 'CNY',
    },
    visibility: random() < 0.95 ? 'public' : 'private',
    reputation: Number((1 + 4 * random()).toFixed(4)),
  };
}

/** Writes the listings as rows, since registration is not what is measured. The hub indexes them itself. */
async function fill({ hub }: TestHub, size: number) {
  for (let start = 0; start < size; start += 1000) {
    const agents = Array.from({ length: Math.min(1000, size - start) }, (_, offset) => agentOf(start + offset));
    await hub.pool.query(
      `WITH given AS (
         SELECT * FROM json_to_recordset($1) AS g(id text, name text, description jsonb, skill_tags text[],
           examples text[], pricing jsonb, visibility text, reputation float8)),
       versions AS (
         INSERT INTO agent_versions (id, agent_id, description, skill_tags, skills, examples, pricing, connection, created_at)
         SELECT id, id, description, skill_tags, '[]', examples, pricing, '{"kind": "pull"}', now() FROM given),
       standings AS (
         INSERT INTO agent_standings (agent_id, reputation, totals, scored_at) SELECT id, reputation, '{}', now() FROM given)
       INSERT INTO agents (id, tenant_id, name, visibility, shared_with, version_id, signing_secret, created_at, updated_at)
       SELECT id, 'ten_' || right(id, 3), name, visibility, '{}', id, '', now(), now() FROM given`,
      [JSON.stringify(agents)],
    );
    await catchUpIndex(hub);
    if (start % 10_000 === 0) await hub.pool.query('ANALYZE');
  }
  await hub.pool.query('VACUUM ANALYZE');
}

/** Each kind of search is made from one listed agent's own words. */
function searchesFor(agent: ReturnType<typeof agentOf>, random: Random) {
  const own = agent.description.en.split(' ');
  const typed = own.slice(0, 3).join(' ');
  return {
    'three words': { q: typed },
    sentence: { q: [...own.slice(0, 10), ...several(8, () => wordOf(zipf(random, 200_000)))].join(' ') },
    'typing error': { q: typed.slice(0, 3) + typed.slice(4) },
    chinese: { q: agent.description['zh-CN']?.slice(5, 15) },
    'words and filters': { q: typed, skills: agent.skill_tags[0], min_reputation: Math.floor(agent.reputation) },
    'skill by price': { skills: agent.skill_tags[0], sort: 'price', max_price: '1.00' },
    everything: { sort: 'reputation' },
  };
}

const p95 = (times: number[]) => times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)]!;

const sizes = [Number(flags.small), Number(flags.large)];
const markets: TestHub[] = [];
try {
  for (const size of sizes) {
    markets.push(await startTestHub({ HUB_ANONYMOUS_RATE_LIMIT: '0' }, { worker: false }));
    const started = performance.now();
    await fill(markets.at(-1)!, size);
    console.log(`Listed and indexed ${size} agents in ${((performance.now() - started) / 1000).toFixed(0)} s.`);
  }

  const random = randomFrom(7);
  const runs: { kind: string; market: number; ms: number; found: boolean }[] = [];
  const WARM_UP = 100;
  // The two hubs take turns, so that whatever else the machine does slows both alike.
  while (runs.length < 2 * (WARM_UP + Number(flags.searches))) {
    const agent = agentOf(Math.floor(random() * sizes[0]!));
    if (agent.visibility !== 'public') continue;
    for (const [kind, query] of Object.entries(searchesFor(agent, random))) {
      if (kind === 'chinese' && !agent.description['zh-CN']) continue;
      for (const [market, { anonymous }] of markets.entries()) {
        const started = performance.now();
        const { items } = await discover(anonymous, query);
        const found = items.some((item: { agent_id: string }) => item.agent_id === agent.id);
        runs.push({ kind, market, ms: performance.now() - started, found });
      }
    }
  }

  const measured = runs.slice(2 * WARM_UP);
  const rowFor = (kind?: string) => {
    const [small, large] = [0, 1].map((market) =>
      measured.filter((run) => run.market === market && (!kind || run.kind === kind)),
    );
    const [smallMs, largeMs] = [small!, large!].map((some) => p95(some.map(({ ms }) => ms)));
    const share = (some: typeof runs) =>
      `${Math.round((100 * some.filter(({ found }) => found).length) / some.length)}%`;
    return {
      [`p95 ms, ${sizes[0]}`]: Math.round(smallMs!),
      [`p95 ms, ${sizes[1]}`]: Math.round(largeMs!),
      ratio: Number((largeMs! / smallMs!).toFixed(2)),
      'its agent on page 1': `${share(small!)}, ${share(large!)}`,
    };
  };
  const kinds = [...new Set(measured.map(({ kind }) => kind))];
  console.table({ ...Object.fromEntries(kinds.map((kind) => [kind, rowFor(kind)])), all: rowFor() });
  if (rowFor().ratio > MAX_RATIO) {
    console.error(`The p95 grew more than ${MAX_RATIO} times.`);
    process.exitCode = 1;
  }
} finally {
  for (const market of markets) await market.close();
}
