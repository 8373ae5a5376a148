import type { AttemptRow } from '../tasks/state.ts';

/** Calls that one process has open: in all, to one agent, for one requester, and for one requester to one agent. */
export const SEATS = { total: 8192, agent: 2048, requester: 2048, pair: 512 } as const;

type Parties = Pick<AttemptRow, 'agent_id' | 'requester_id'>;

export interface Seats {
  /** Returns the function that frees the seat, or null when a limit is reached. */
  take(parties: Parties): (() => void) | null;
}

/** No agent and no tenant can take all of a worker, however slow or busy it is. */
export function createSeats(): Seats {
  const taken = new Map<string, number>();
  const add = (key: string, delta: number): void => {
    const count = (taken.get(key) ?? 0) + delta;
    if (count === 0) taken.delete(key);
    else taken.set(key, count);
  };
  return {
    take({ agent_id, requester_id }) {
      const limits: [key: string, most: number][] = [
        ['', SEATS.total],
        [agent_id, SEATS.agent],
        [requester_id, SEATS.requester],
        [agent_id + requester_id, SEATS.pair],
      ];
      if (limits.some(([key, most]) => (taken.get(key) ?? 0) >= most)) return null;
      for (const [key] of limits) add(key, 1);
      return () => limits.forEach(([key]) => add(key, -1));
    },
  };
}
