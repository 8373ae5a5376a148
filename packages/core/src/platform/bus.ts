import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Logger } from 'pino';

/**
 * Tells every hub process that a topic changed. A signal carries no data and can be lost, so a listener reads
 * Postgres when woken, and does not rely on signals alone. After a lost connection every listener is woken.
 */
export interface Bus {
  /** Call it after the commit. This process hears it at once; the promise settles when the others have been told. */
  publish(topic: string): Promise<void>;
  /** Returns the function that stops listening. */
  subscribe(topic: string, listener: () => void): () => void;
  close(): Promise<void>;
}

const CHANNEL = 'a2a_hub';
/** Signals within this time share one statement. */
const GATHER_MS = 5;
/** A busy process signals no more often than this. */
const SPACING_MS = 25;
/** Keeps a notification under Postgres's 8,000 bytes. */
const TOPICS_PER_NOTIFICATION = 50;
const RECONNECT_MS = 500;

export async function openBus(databaseUrl: string, pool: pg.Pool, log: Logger): Promise<Bus> {
  const origin = randomUUID();
  const listeners = new Map<string, Set<() => void>>();
  const unsent = new Set<string>();
  let sending: Promise<void> | undefined;
  let sentAtMs = -Infinity;
  let client: pg.Client | undefined;
  let closed = false;

  function wake(topic: string): void {
    for (const listener of listeners.get(topic) ?? []) listener();
  }

  async function listen(): Promise<void> {
    client = new pg.Client({ connectionString: databaseUrl, keepAlive: true, connectionTimeoutMillis: 10_000 });
    client.on('error', (error) => log.debug({ reason: error.message }, 'lost the connection for signals'));
    client.on('notification', ({ payload = '' }) => {
      const [sender, ...topics] = payload.split(' ');
      if (sender !== origin) topics.forEach(wake);
    });
    await client.connect();
    await client.query(`LISTEN ${CHANNEL}`);
    client.once('end', () => void reconnect());
  }

  async function reconnect(): Promise<void> {
    while (!closed) {
      try {
        await listen();
        return [...listeners.keys()].forEach(wake);
      } catch {
        await sleep(RECONNECT_MS);
      }
    }
  }

  async function send(): Promise<void> {
    await sleep(Math.max(GATHER_MS, sentAtMs + SPACING_MS - performance.now()));
    sentAtMs = performance.now();
    const topics = [...unsent];
    unsent.clear();
    sending = undefined;
    const payloads: string[] = [];
    while (topics.length > 0) payloads.push([origin, ...topics.splice(0, TOPICS_PER_NOTIFICATION)].join(' '));
    await pool
      .query({ name: 'signal', text: `SELECT pg_notify('${CHANNEL}', unnest($1::text[]))`, values: [payloads] })
      .catch((error: Error) => log.debug({ reason: error.message }, 'could not send signals'));
  }

  await listen();
  return {
    publish(topic) {
      wake(topic);
      unsent.add(topic);
      return (sending ??= send());
    },
    subscribe(topic, listener) {
      const group = listeners.get(topic) ?? new Set();
      listeners.set(topic, group.add(listener));
      return () => {
        if (group.delete(listener) && group.size === 0) listeners.delete(topic);
      };
    },
    async close() {
      closed = true;
      await sending;
      await client?.end();
    },
  };
}
