import { setTimeout as sleep } from 'node:timers/promises';
import { hasEnded, type Task, type TaskEvent } from '@a2a-hub/contracts/tasks';
import { createParser } from 'eventsource-parser';
import { API_PREFIX, backoffMs, type Connection, path, PATIENT_RETRIES } from './connection.ts';

export interface EventOptions {
  /** The id of the last event that you have. */
  after?: number;
  signal?: AbortSignal;
}

/** The hub sends a heartbeat well within this time, so longer silence means a dead connection. */
const SILENCE_MS = 60_000;

/** Ends quietly when the stream is cut, for whatever reason. */
async function* eventsIn(body: ReadableStream<Uint8Array>): AsyncGenerator<TaskEvent, void> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const hangUp = (): void => void reader.cancel().catch(() => {});
  const arrived: string[] = [];
  const parser = createParser({ onEvent: ({ id, data }) => id && arrived.push(data) });
  try {
    for (;;) {
      const silence = setTimeout(hangUp, SILENCE_MS);
      const piece = await reader.read().catch(() => undefined);
      clearTimeout(silence);
      if (!piece || piece.done) return;
      parser.feed(piece.value);
      for (const data of arrived.splice(0)) yield JSON.parse(data) as TaskEvent;
    }
  } finally {
    hangUp();
  }
}

/** Every event of a task, once and in order, through cut connections and restarts of the hub. */
export async function* taskEvents(
  connection: Connection,
  taskId: string,
  { after = 0, signal }: EventOptions = {},
): AsyncGenerator<TaskEvent, void> {
  const route = path`/tasks/${taskId}`;
  let endSeen = false;
  for (let emptyStreams = 0; ; emptyStreams++) {
    const patiently = { signal, maxRetries: PATIENT_RETRIES };
    const headers = { accept: 'text/event-stream', ...(after > 0 && { 'last-event-id': String(after) }) };
    const stream = `${API_PREFIX}${route}/events`;
    const body = await connection.exchange('GET', stream, { ...patiently, headers }, async (reply) => reply.body);
    for await (const event of body ? eventsIn(body) : []) {
      after = event.id;
      emptyStreams = 0;
      endSeen = hasEnded(event.status);
      yield event;
    }
    signal?.throwIfAborted();
    if (endSeen || emptyStreams > 0 || !body) {
      const task = await connection.request<Task>('GET', route, patiently);
      if (hasEnded(task.status) && task.events.every(({ id }) => id <= after)) return;
    }
    await sleep(backoffMs(emptyStreams), undefined, { signal });
  }
}
