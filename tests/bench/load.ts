import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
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

export const TEXT = 'The quick brown fox jumps over the lazy dog.';

export interface Sending {
  acceptance?: 'instant' | 'review';
  method?: 'SendMessage' | 'SendStreamingMessage';
  text?: string;
}

/** An A2A call that counts when the answer echoes it. */
export function sendMessage(path: string, sending: Sending = {}): Call {
  const { acceptance = 'instant', method = 'SendMessage', text = TEXT } = sending;
  const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] };
  const params = { message, metadata: { [MARKET_EXTENSION]: { acceptance } } };
  return {
    path,
    headers: { 'content-type': 'application/json', 'a2a-version': '1.0' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    expects: text,
  };
}

export function withKey(call: Call, apiKey: string): Call {
  return { ...call, headers: { ...call.headers, authorization: `Bearer ${apiKey}` } };
}

/** The same call to the hub. It counts only if the answer says that the task is settled, or awaits its review. */
export function paidMessage(path: string, apiKey: string, sending: Sending = {}): Call {
  const status = sending.acceptance === 'review' ? 'awaiting_acceptance' : 'settled';
  return { ...withKey(sendMessage(path, sending), apiKey), expects: `"status":"${status}"` };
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
/** Lets a server finish its background work before the next one's turn. */
const REST_MS = 500;

/** The median of each workload's rounds. The workloads take turns, so that a slow moment of the machine meets all. */
export async function compare(workloads: Workload[], connections: number, seconds: number) {
  const rounds = workloads.map(() => [] as Awaited<ReturnType<typeof drive>>[]);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, workload] of workloads.entries()) {
      rounds[index]!.push(await drive(workload, connections, seconds));
      await sleep(REST_MS);
    }
  }
  return rounds.map((results) => ({
    calls: results.reduce((sum, result) => sum + result.calls, 0),
    perSecond: median(results.map((result) => result.perSecond)),
    medianMs: median(results.map((result) => result.medianMs)),
  }));
}
