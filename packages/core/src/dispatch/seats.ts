import { getHeapStatistics } from 'node:v8';
import { turnOf } from '../platform/unpaid.ts';
import type { AttemptRow } from '../tasks/index.ts';

/** Calls that one process has open: in all, to one agent, for one requester, and for one requester to one agent. */
export const SEATS = { total: 8192, agent: 2048, requester: 2048, pair: 512 } as const;
/** The last eighth of all seats, and of an agent's, is kept for requesters that hold only a few of them. */
const RESERVE = { share: 1 / 8, few: 8 };
/** A call keeps its input in memory, several times over. Larger inputs than this also count by their bytes. */
const SMALL_INPUT_BYTES = 16 * 1024;

type Parties = Pick<AttemptRow, 'agent_id' | 'requester_id'>;

export interface Seats {
  /** Returns the function that frees the seat, or null when a limit is reached. */
  take(parties: Parties, inputBytes?: number): (() => void) | null;
}

/** No agent and no tenant can take all of a worker, however slow or busy it is. */
export function createSeats(mostBytes = getHeapStatistics().heap_size_limit / 16): Seats {
  const taken = new Map<string, number>();
  const used = (key: string): number => taken.get(key) ?? 0;
  const add = (key: string, delta: number): void => {
    const count = used(key) + delta;
    if (count === 0) taken.delete(key);
    else taken.set(key, count);
  };
  const openTo = (holder: string, seats: number): number =>
    used(holder) < RESERVE.few ? seats : seats * (1 - RESERVE.share);
  return {
    take({ agent_id, requester_id: tenantId }, inputBytes = 0) {
      const requester_id = turnOf(tenantId);
      const pair = agent_id + requester_id;
      const limits: [key: string, amount: number, most: number][] = [
        ['', 1, openTo(requester_id, SEATS.total)],
        [agent_id, 1, openTo(pair, SEATS.agent)],
        [requester_id, 1, SEATS.requester],
        [pair, 1, SEATS.pair],
      ];
      if (inputBytes > SMALL_INPUT_BYTES) {
        limits.push(
          ['bytes', inputBytes, used(`bytes ${requester_id}`) > 0 ? mostBytes * (3 / 4) : mostBytes],
          [`bytes ${agent_id}`, inputBytes, mostBytes / 2],
          [`bytes ${requester_id}`, inputBytes, mostBytes / 2],
          [`bytes ${pair}`, inputBytes, mostBytes / 4],
        );
      }
      if (limits.some(([key, amount, most]) => used(key) > 0 && used(key) + amount > most)) return null;
      for (const [key, amount] of limits) add(key, amount);
      return () => limits.forEach(([key, amount]) => add(key, -amount));
    },
  };
}
