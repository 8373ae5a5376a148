import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, startTestHub } from '../support/hub.ts';
import { listAgent, searchQuality } from '../support/search.ts';

function readLines(file: string) {
  const path = join(process.env.HUB_REFERENCE_DATA ?? '../shared', 'toole', file);
  return readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

// With these set, it measures semantic search as well.
const { HUB_EMBEDDINGS_URL, HUB_EMBEDDINGS_MODEL, HUB_EMBEDDINGS_KEY } = process.env;

test.each([
  { cards: 'descriptions alone', withExamples: false, target: 0.53 },
  { cards: 'descriptions and examples', withExamples: true, target: 0.72 },
])(
  'nDCG@5 on ToolE from $cards is at least $target',
  { timeout: 1_200_000 },
  async ({ cards, withExamples, target }) => {
    const { hub, anonymous, newTenant, close } = await startTestHub({
      HUB_EMBEDDINGS_URL,
      HUB_EMBEDDINGS_MODEL,
      HUB_EMBEDDINGS_KEY,
    });
    onTestFinished(close);
    const owner = await newTenant();
    const ids = new Map<string, string>();
    for (const { name, description, examples } of readLines('agents.jsonl')) {
      // A name has at least three characters.
      ids.set(name, await listAgent(owner, name.padEnd(3, '_'), description, withExamples ? { examples } : {}));
    }
    if (HUB_EMBEDDINGS_URL) {
      await eventually(
        async () => (await hub.db.searchEmbedding.count({ where: { model: { not: '' } } })) === ids.size,
        300_000,
      );
    }

    const requests = readLines('queries.jsonl').map(({ query, agent }) => ({ query, agentId: ids.get(agent)! }));
    // The ranking's constants were chosen on the first, third, fifth… request. The others only check a chosen method.
    const tuned = await searchQuality(
      anonymous,
      requests.filter((_, line) => line % 2 === 0),
    );
    const heldOut = await searchQuality(
      anonymous,
      requests.filter((_, line) => line % 2 === 1),
    );
    const all = (tuned + heldOut) / 2;
    console.log(`${cards}: tuned half ${tuned.toFixed(3)}, held-out half ${heldOut.toFixed(3)}, all ${all.toFixed(3)}`);
    expect(all).toBeGreaterThanOrEqual(target);
  },
);
