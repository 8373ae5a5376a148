/** Shares out the process's one thread, where content is large or an agent talks without a pause. */
import { createTurns, type Release } from './turns.ts';

/** Parsing, hashing or writing out this much takes about a millisecond. */
export const TURN_BYTES = 256 * 1024;
/** Handling a piece of any size costs as much as this many bytes. */
const PIECE_BYTES = 8 * 1024;
/** Long steps get a quarter of the thread at most, since a request needs it some twenty times before it is answered. */
const REST_PER_MS = 3;
/** A step that seems to take longer than any does was caught by a pause of the whole process. */
const LONGEST_REST_MS = 1000;

const turns = createTurns({ total: 1, each: 1 });
const fetches = createTurns({ total: Infinity, each: 1 });

function releaseAfterRest(release: Release, startMs: number): void {
  const restMs = Math.min(REST_PER_MS * (performance.now() - startMs), LONGEST_REST_MS);
  if (restMs < 1) setImmediate(release);
  else setTimeout(release, restMs);
}

/** Await it just before a long step. The turn lasts until the caller next waits for anything, and a rest follows it. */
export async function takeThreadTurn(party: string): Promise<void> {
  const release = await turns.take(party);
  const startMs = performance.now();
  process.nextTick(releaseAfterRest, release, startMs);
}

/** The same, for a step that is long only when its content is large. */
export function threadTurnFor(party: string, bytes: number): Promise<void> | undefined {
  return bytes >= TURN_BYTES ? takeThreadTurn(party) : undefined;
}

/** A driver parses what it fetches outside any turn. So a party makes one large fetch at a time, and rests after it. */
export async function pacedFetch<Result>(party: string, bytes: number, fetch: () => Promise<Result>): Promise<Result> {
  if (bytes < TURN_BYTES) return fetch();
  const release = await fetches.take(party);
  const startMs = performance.now();
  try {
    return await fetch();
  } finally {
    releaseAfterRest(release, startMs);
  }
}

/** For a step that repeats: await the returned function before each piece. Many small pieces share one turn. */
export function pieceByPiece(party: string): (bytes?: number) => Promise<void> | undefined {
  let spent = 0;
  return (bytes = 0) => {
    spent += PIECE_BYTES + bytes;
    if (spent < TURN_BYTES) return undefined;
    spent = 0;
    return takeThreadTurn(party);
  };
}
