import { catchUpIndex } from '@a2a-hub/core/discovery';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { type ApiClient, bodyOf, eventually } from './hub.ts';

type Query = Record<string, string | number | undefined>;

/** Lists a free agent that pulls its tasks, so that the hub has no address to call. */
export async function listAgent(
  owner: ApiClient,
  name: string,
  description: unknown,
  more: object = {},
): Promise<string> {
  const card = {
    agent_name: name,
    description,
    skills: ['general'],
    delivery: 'pull',
    input_schema: {},
    output_schema: {},
    pricing: { model: 'per_task', rate: '0', currency: 'USD' },
    ...more,
  };
  return bodyOf(await owner.post('/agents', card)).agent_id;
}

export async function discover(client: ApiClient, query: Query) {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return bodyOf(await client.get(`/agents/discover?${new URLSearchParams(given).toString()}`));
}

export async function namesFound(client: ApiClient, query: Query): Promise<string[]> {
  return (await discover(client, query)).items.map((agent: { name: string }) => agent.name);
}

/** nDCG@5 for requests that each have one right agent. */
export async function searchQuality(client: ApiClient, requests: { query: string; agentId: string }[]) {
  let gain = 0;
  const waiting = requests.values();
  async function searcher() {
    for (const { query, agentId } of waiting) {
      const { items } = await discover(client, { q: query, limit: 5 });
      const place = items.findIndex((agent: { agent_id: string }) => agent.agent_id === agentId);
      if (place >= 0) gain += 1 / Math.log2(place + 2);
    }
  }
  await Promise.all(Array.from({ length: 4 }, searcher));
  return gain / requests.length;
}

/** Waits until the hub's model has embedded every listing as it now is. */
export async function untilEmbedded(hub: Hub, timeoutMs = 50_000) {
  await catchUpIndex(hub);
  const where = { model: { not: hub.settings.HUB_EMBEDDINGS_MODEL } };
  await eventually(async () => (await hub.db.searchEmbedding.count({ where })) === 0, timeoutMs);
}
