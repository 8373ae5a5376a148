import { SECOND_MS } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { taskTopic } from './commit.ts';

/** A signal can be lost, so a waiter also looks by itself this often. */
const SLOW_POLL_MS = 10 * SECOND_MS;

export interface Watch {
  /**
   * Settles once the task may have changed since the watch began or last woke, or the watch is over.
   * It gives the number of times that it was told so.
   */
  changed(atMostMs?: number): Promise<number>;
  /** The signal has fired, or the time is up. */
  isOver(): boolean;
  stop(): void;
}

/** Begin it before the first read, so that no change falls in between. It holds no database connection. */
export function watchTask(hub: Hub, taskId: string, signal: AbortSignal, timeoutMs?: number): Watch {
  return watchTopic(hub, taskTopic(taskId), signal, timeoutMs);
}

export function watchTopic(hub: Hub, topic: string, signal: AbortSignal, timeoutMs?: number): Watch {
  let timeIsUp = false;
  let signals = 0;
  let wake: (() => void) | undefined;
  const notify = (): void => {
    signals++;
    wake?.();
  };
  const unsubscribe = hub.bus.subscribe(topic, notify);
  const poll = setInterval(notify, SLOW_POLL_MS * (1 + Math.random()));
  signal.addEventListener('abort', notify);
  const timeout =
    timeoutMs &&
    setTimeout(() => {
      timeIsUp = true;
      notify();
    }, timeoutMs);
  const isOver = (): boolean => timeIsUp || signal.aborted;
  return {
    isOver,
    async changed(atMostMs) {
      const patience = atMostMs && setTimeout(notify, atMostMs);
      if (signals === 0 && !isOver()) await new Promise<void>((resolve) => (wake = resolve));
      clearTimeout(patience);
      const told = signals;
      signals = 0;
      return told;
    },
    stop() {
      unsubscribe();
      clearInterval(poll);
      clearTimeout(timeout);
      signal.removeEventListener('abort', notify);
    },
  };
}
