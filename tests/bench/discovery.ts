import { catchUpIndex } from '@a2a-hub/core/discovery';
import { startTestHub, type TestHub } from '../support/hub.ts';
import { startThrowawayPostgres } from '../support/processes.ts';
import { discover } from '../support/search.ts';
import { atMost, type Finding, whole } from './findings.ts';

const MAX_RATIO = 3;
const SEARCHES = { warmUp: 100, measured: 1200 };

/** Evenly spread over [0, 1), and the same in every run. */
export function randomFrom(seed: number) {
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
export function agentOf(index: number) {
  const random = randomFrom(1_000_000 + index);
  const trade = zipf(random, 2000);
  const rank = () => (random() < 0.5 ? zipf(random, 200_000) : 1000 + trade * 60 + zipf(random, 60));
  const words = (count: number) => several(count, () => wordOf(rank())).join(' ');
  const chinese = several(30, () => String.fromCodePoint(0x4e00 + zipf(random, 3000))).join('');
  const perToken = random() < 0.2;
  return {
    id: `agt_${index.toString().padStart(32, '0')}`,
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

export type Listed = ReturnType<typeof agentOf>;

/**
 * Writes the listings as rows, since registration is not what is measured. The hub indexes them itself. `complete` works
 * on each indexed thousand while the next is written.
 */
export async function fill({ hub }: TestHub, size: number, complete?: (agents: Listed[]) => Promise<void>) {
  let indexed: Listed[] = [];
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
    await Promise.all([catchUpIndex(hub), complete?.(indexed)]);
    indexed = agents;
    if (start % 10_000 === 0) await hub.pool.query('ANALYZE');
  }
  await complete?.(indexed);
  await hub.pool.query('VACUUM ANALYZE');
}

/** Each kind of search is made from one listed agent's own words. */
function searchesFor(agent: Listed, random: Random) {
  const own = agent.description.en.split(' ');
  const typed = own.slice(0, 3).join(' ');
  return {
    'three words': { q: typed },
    sentence: { q: [...own.slice(0, 10), ...several(8, () => wordOf(zipf(random, 200_000)))].join(' ') },
    'typing error': { q: typed.slice(0, 3) + typed.slice(4) },
    Chinese: { q: agent.description['zh-CN']?.slice(5, 15) },
    'words and filters': { q: typed, skills: agent.skill_tags[0], min_reputation: Math.floor(agent.reputation) },
    'skill by price': { skills: agent.skill_tags[0], sort: 'price', max_price: '1.00' },
    'no filter': { sort: 'reputation' },
  };
}

export const p95 = (times: number[]) => times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)]!;

/** Every search goes to both hubs in turn, so that whatever else the machine does slows both alike. */
async function timeSearches(markets: TestHub[], sharedAgents: number) {
  const random = randomFrom(7);
  const runs: { kind: string; ms: number[] }[] = [];
  while (runs.length < SEARCHES.warmUp + SEARCHES.measured) {
    const agent = agentOf(Math.floor(random() * sharedAgents));
    if (agent.visibility !== 'public') continue;
    for (const [kind, query] of Object.entries(searchesFor(agent, random))) {
      if (kind === 'Chinese' && !agent.description['zh-CN']) continue;
      const ms = [];
      for (const { anonymous } of markets) {
        const started = performance.now();
        const { items } = await discover(anonymous, query);
        ms.push(performance.now() - started);
        if (items.length === 0 && 'q' in query && kind !== 'typing error') throw new Error(`Nothing found: ${query.q}`);
      }
      runs.push({ kind, ms });
    }
  }
  return runs.slice(SEARCHES.warmUp);
}

/** The p95 of the discovery route with this many agents, against its p95 with a tenth of them. */
export async function* benchDiscovery(agents = 100_000): AsyncGenerator<Finding> {
  const sizes = [Math.ceil(agents / 10), agents] as const;
  const postgres = await startThrowawayPostgres();
  const markets: TestHub[] = [];
  try {
    process.env.TEST_DATABASE_URL = postgres.url;
    for (const size of sizes) {
      markets.push(await startTestHub({}, { worker: false }));
      await fill(markets.at(-1)!, size);
    }
    const runs = await timeSearches(markets, sizes[0]);
    for (const kind of [...new Set(runs.map((run) => run.kind)), 'all searches']) {
      const some = runs.filter((run) => run.kind === kind || kind === 'all searches');
      const [smallMs, largeMs] = [p95(some.map(({ ms }) => ms[0]!)), p95(some.map(({ ms }) => ms[1]!))];
      yield {
        measure: `Discovery's p95, ${kind}`,
        figures: `${whole(largeMs)} ms with ${whole(sizes[1])} agents, ${whole(smallMs)} ms with ${whole(sizes[0])}`,
        ...atMost(MAX_RATIO, largeMs / smallMs),
      };
    }
  } finally {
    for (const market of markets) await market.close();
    await postgres.remove();
  }
}
