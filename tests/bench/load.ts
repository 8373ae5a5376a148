import { randomUUID } from 'node:crypto';
import { MARKET_EXTENSION } from '@a2a-hub/a2a/market';
import { Client } from 'undici';

export interface Call {
  path: string;
  headers: Record<string, string>;
  body?: string;
  /** Text that the answer must hold for the call to count. */
  expects: string;
}

/** A server, and the call that each connection makes next. */
export interface Workload {
  origin: string;
  next: (connection: number) => Call;
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
}

const TEXT = 'The quick brown fox jumps over the lazy dog.';

/** The same A2A call goes to the agent and to the hub. The hub's answer counts only if it says that the task is settled. */
export function sendMessage(path: string, apiKey?: string): Call {
  const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: TEXT }] };
  const params = { message, metadata: { [MARKET_EXTENSION]: { acceptance: 'instant' } } };
  return {
    path,
    headers: {
      'content-type': 'application/json',
      'a2a-version': '1.0',
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SendMessage', params }),
    expects: apiKey ? '"status":"settled"' : TEXT,
  };
}

/** Keeps each connection busy with one call after another. Any wrong answer ends the benchmark. */
export async function drive({ origin, next }: Workload, connections: number, seconds: number) {
  const latenciesMs: number[] = [];
  const startMs = performance.now();
  async function keepBusy(connection: number) {
    const client = new Client(origin);
    for (let sentMs = startMs; sentMs < startMs + seconds * 1000; sentMs = performance.now()) {
      const { path, headers, body, expects } = next(connection);
      const reply = await client.request({ method: body ? 'POST' : 'GET', path, headers, body });
      const text = await reply.body.text();
      if (!text.includes(expects)) throw new Error(`${path} answered ${reply.statusCode}: ${text}`);
      latenciesMs.push(performance.now() - sentMs);
    }
    await client.close();
  }
  await Promise.all(Array.from({ length: connections }, (_, connection) => keepBusy(connection)));
  const calls = latenciesMs.length;
  return { calls, perSecond: calls / ((performance.now() - startMs) / 1000), medianMs: median(latenciesMs) };
}

const ROUNDS = 3;

/** The median of each workload's rounds. The workloads take turns, so that a slow moment of the machine meets all. */
export async function compare(workloads: Workload[], connections: number, seconds: number) {
  const rounds = workloads.map(() => [] as Awaited<ReturnType<typeof drive>>[]);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, workload] of workloads.entries()) {
      rounds[index]!.push(await drive(workload, connections, seconds));
    }
  }
  return rounds.map((results) => ({
    perSecond: median(results.map((result) => result.perSecond)),
    medianMs: median(results.map((result) => result.medianMs)),
  }));
}
