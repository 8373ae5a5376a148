import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_MODEL } from '@a2a-hub/core/platform/settings';
import { directionOf, meaningOf, NO_BACKDROP, packed, unitLength } from '../../packages/core/src/discovery/geometry.ts';
import { indexVectors, signsOf } from '../../packages/core/src/discovery/vectors.ts';
import paraphrases from '../reference/paraphrases.json' with { type: 'json' };
import { eventually, startTestHub, type TestHub } from '../support/hub.ts';
import { startThrowawayPostgres } from '../support/processes.ts';
import { discover } from '../support/search.ts';
import { agentOf, fill, type Listed, p95, randomFrom } from './discovery.ts';
import { atLeast, atMost, type Finding, whole } from './findings.ts';
import { compare } from './load.ts';
import { CONNECTIONS, withRigs } from './rig.ts';

const DIMENSIONS = 384;
const SEARCHES = { warmUp: 20, measured: 200 };
const READY_MS = 600_000;

const untilReady = (client: TestHub['anonymous']) =>
  eventually(async () => (await sleep(500), (await discover(client, { q: 'ready' })).semantic), READY_MS);

/**
 * Gives each listing random vectors of the real size, one to four of them. Embedding them all would take hours, and a
 * search does the same work whatever the numbers are.
 */
function vectorInventor({ hub }: TestHub) {
  const random = randomFrom(3);
  const invented = () => unitLength(Array.from({ length: DIMENSIONS }, () => random() - 0.5));
  return async (agents: Listed[]) => {
    const rows = agents.map(({ id, examples }) => {
      const kinds = ['description' as const, ...examples.map(() => 'example' as const)];
      const passages = kinds.map((kind) => ({ kind, unspaced: false, vector: invented() }));
      const direction = directionOf(meaningOf(passages, NO_BACKDROP), NO_BACKDROP);
      const vector = direction.map((value) => Math.round(value * 1000) / 1000);
      return { id, vector, signs: signsOf(vector), passages: `\\x${packed(passages).toString('hex')}` };
    });
    await hub.pool.query(
      `UPDATE search_embeddings e SET model = $2, vector = made.vector, signs = made.signs, passages = made.passages
       FROM json_to_recordset($1) AS made(id text, vector real[], signs varbit, passages bytea)
       WHERE e.document_id = (SELECT d.id FROM search_documents d WHERE d.agent_id = made.id)`,
      [JSON.stringify(rows), DEFAULT_MODEL],
    );
  };
}

/** Every request is new to the model. It is a real sentence, with some words of a listing so that words find many. */
async function timeSearches(byWords: TestHub['anonymous'], withModel: TestHub['anonymous'], size: number) {
  const markets = [byWords, withModel];
  const random = randomFrom(11);
  const times = markets.map((): number[] => []);
  for (let done = 0; done < SEARCHES.warmUp + SEARCHES.measured; done++) {
    const { english, chinese } = paraphrases.agents[done % paraphrases.agents.length]!;
    const own = agentOf(Math.floor(random() * size)).description.en.split(' ');
    const q = [done % 5 === 0 ? chinese : english, ...own.slice(0, 3 + (done % 6))].join(' ');
    for (const [place, client] of markets.entries()) {
      const started = performance.now();
      const { semantic } = await discover(client, { q });
      if (semantic !== (client === withModel)) throw new Error(`The model's part in this search is not as set: ${q}`);
      if (done >= SEARCHES.warmUp) times[place]!.push(performance.now() - started);
    }
  }
  return times.map(p95);
}

/** The p95 of a search with the default model, against the same search by words alone. */
export async function* benchMeaning(agents: number): AsyncGenerator<Finding> {
  const postgres = await startThrowawayPostgres();
  process.env.TEST_DATABASE_URL = postgres.url;
  const market = await startTestHub({}, { worker: false });
  try {
    await fill(market, agents, vectorInventor(market));
    await indexVectors(market.hub, DIMENSIONS);
    const semantic = await market.startAnother({
      HUB_EMBEDDINGS_MODEL: DEFAULT_MODEL,
      HUB_MODELS_DIR: process.env.HUB_MODELS_DIR,
    });
    await untilReady(semantic.anonymous);
    const [wordsMs, modelMs] = await timeSearches(market.anonymous, semantic.anonymous, agents);
    const { rowCount } = await market.hub.pool.query(`SELECT FROM pg_extension WHERE extname = 'vector'`);
    yield {
      measure: `Discovery's p95 with the model, ${whole(agents)} agents, ${rowCount ? 'with' : 'without'} pgvector`,
      figures: `${whole(modelMs!)} ms against ${whole(wordsMs!)} ms by words alone`,
      ...atMost(2, modelMs! / wordsMs!),
    };
  } finally {
    await market.close();
    await postgres.remove();
  }
}

/** The memory of a hub that runs the default model, and its rate of paid tasks, against a hub that does not. */
export async function* benchModel(seconds: number): AsyncGenerator<Finding> {
  // The hub's process gets no other variables, and may need these to download the model.
  const passed = Object.entries(process.env).filter(([name]) =>
    /^(HUB_MODELS_DIR|HF_ENDPOINT|NODE_EXTRA_CA_CERTS|HTTPS_PROXY)$/i.test(name),
  );
  const settings = { ...(Object.fromEntries(passed) as Record<string, string>), HUB_EMBEDDINGS_MODEL: DEFAULT_MODEL };
  yield* await withRigs({ settings }, {}, async (withModel, without) => {
    await untilReady(withModel.anonymous);
    const [loaded, unloaded] = await compare([withModel.manyPairs, without.manyPairs], CONNECTIONS, seconds);
    const [mine, plain] = [withModel.residentBytes() / 1e6, without.residentBytes() / 1e6];
    return [
      {
        measure: 'Paid tasks with the model loaded',
        figures: `${whole(loaded!.perSecond)} a second against ${whole(unloaded!.perSecond)} without it`,
        ...atLeast(0.9, loaded!.perSecond / unloaded!.perSecond),
      },
      {
        measure: "The model's memory",
        figures: `${whole(mine)} MB against ${whole(plain)} MB without it`,
        ...atMost(600, mine - plain, ' MB'),
      },
    ];
  });
}
