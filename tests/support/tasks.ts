import { createParser } from 'eventsource-parser';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { type Script, startAgent } from './agents.ts';
import { type ApiClient, bodyOf, startTestHub, type TestHub } from './hub.ts';
import { becomes, expectSoundBooks } from './money.ts';

/** One hub for a test file. Its books are audited after every test, and its agents are closed at the end. */
export function useMarket(environment: Record<string, string> = {}) {
  const peers: { close(): Promise<unknown> }[] = [];
  const market = {
    hub: undefined as unknown as TestHub,
    buyer: (credit: string | number = 10) => market.hub.newTenant({ credit }),
    /** Closes a server with the hub. Unlike `onTestFinished`, it works in tests that run at once. */
    keep<Peer extends (typeof peers)[number]>(peer: Peer) {
      peers.push(peer);
      return peer;
    },
    /** A listed agent of a new tenant. */
    async seller(script?: Script, card: Record<string, unknown> = {}) {
      const [agent, owner] = await Promise.all([startAgent(script), market.hub.newTenant()]);
      peers.push(agent);
      const listed = bodyOf(await owner.post('/agents', agent.card(card)));
      return Object.assign(agent, { owner, id: listed.agent_id as string, secret: listed.signing_secret as string });
    },
  };
  beforeAll(async () => void (market.hub = await startTestHub(environment)));
  afterEach(() => expectSoundBooks(market.hub));
  afterAll(async () => {
    await Promise.all(peers.map((peer) => peer.close()));
    await market.hub.close();
  });
  return market;
}

export function perTask(rate: string) {
  return { pricing: { model: 'per_task', rate, currency: 'USD' } };
}

/** Sends a task that must be taken. Without `wait` it answers at once. */
export async function send(buyer: ApiClient, terms: Record<string, unknown>, wait = 0) {
  return bodyOf(await buyer.post(`/tasks/send?wait=${wait}`, { type: 'echo', input: 'hello', ...terms }));
}

export function taskBecomes(client: ApiClient, task: { task_id: string }, fields: object) {
  return becomes(client, `/tasks/${task.task_id}`, fields);
}

/** A task's server-sent events, as they arrive. Leaving the loop closes the stream. */
export async function* eventsOf(url: string, client: ApiClient, taskId: string, headers = {}) {
  const response = await fetch(`${url}/a2a/v1/tasks/${taskId}/events`, { headers: { ...client.headers, ...headers } });
  if (!response.ok) throw new Error(`The stream was refused: ${await response.text()}`);
  const parsed: { id: string | undefined; event: string | undefined; data: any }[] = [];
  const parser = createParser({ onEvent: ({ id, event, data }) => parsed.push({ id, event, data: JSON.parse(data) }) });
  for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
    parser.feed(text);
    yield* parsed.splice(0);
  }
}

export async function collect<Item>(items: AsyncIterable<Item>) {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
