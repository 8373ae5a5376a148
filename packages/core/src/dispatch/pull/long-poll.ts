import { SECOND_MS } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';

export interface Wait {
  seconds: number;
  signal: AbortSignal;
}

/** A signal can be lost, so a waiter also looks by itself this often. */
const SLOW_POLL_MS = 10 * SECOND_MS;

/** Looks now and whenever the topic fires, until something is found. Between looks it holds no connection. */
export async function longPoll<Found>(
  hub: Hub,
  topic: string,
  { seconds, signal }: Wait,
  look: () => Promise<Found | null>,
): Promise<Found | null> {
  const endMs = performance.now() + seconds * SECOND_MS;
  // A hundred copies of an agent are woken for each task, so this makes no `AbortSignal` and throws nothing.
  let endWait = (): void => {};
  const wake = (): void => endWait();
  const unsubscribe = hub.bus.subscribe(topic, wake);
  signal.addEventListener('abort', wake);
  try {
    while (!signal.aborted) {
      const woken = new Promise<void>((resolve) => (endWait = resolve));
      const found = await look();
      const remainingMs = endMs - performance.now();
      if (found !== null || remainingMs <= 0) return found;
      const timer = setTimeout(wake, Math.min(remainingMs + 1, SLOW_POLL_MS));
      await woken;
      clearTimeout(timer);
    }
    return null;
  } finally {
    unsubscribe();
    signal.removeEventListener('abort', wake);
  }
}
