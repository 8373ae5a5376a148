import { trialKey, TrialTaken } from '../../pricing/index.ts';
import type { Draft } from './draft.ts';

/** Takes one of the requester's free tasks with the settlement's agent. The commit throws `TrialTaken` if none is left. */
export function reserveTrial({ settlement, counters, refusals }: Draft, freeTasks: number): void {
  const key = trialKey(settlement.agent_id, settlement.payer_id);
  settlement.trial = 'reserved';
  counters.push({ key, delta: 1n, cap: BigInt(freeTasks) });
  refusals.set(key, () => new TrialTaken());
}

/** For a task that has shown output, or has been delivered. */
export function useTrial({ settlement }: Draft): void {
  if (settlement.trial === 'reserved') settlement.trial = 'used';
}

/** Gives back a free task that was not used. */
export function returnTrial({ settlement, counters }: Draft): void {
  if (settlement.trial !== 'reserved') return;
  settlement.trial = 'returned';
  counters.push({ key: trialKey(settlement.agent_id, settlement.payer_id), delta: -1n });
}
