import { say } from '@a2a-hub/contracts/reasons';
import type { Listing } from '../agents/index.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { isUnpaid } from '../tenants/index.ts';

const MOST_RACES = 5;

/** The counter of the free tasks that a tenant has used or reserved with an agent. */
export function trialKey(agentId: string, tenantId: string): string {
  return `trial:${agentId}:${tenantId}`;
}

/**
 * How many of the agent's free tasks the tenant has yet to use. Only a task's own commit can promise one. A tenant that
 * signed itself up gets none until it has paid, since it could sign up again for more.
 */
export async function trialsLeft(hub: Hub, tenantId: string, { id, version }: Listing): Promise<number> {
  const { free_tasks: given } = version.pricing;
  if (!given || (await isUnpaid(hub, tenantId))) return 0;
  const used = await hub.db.counter.findUnique({ where: { key: trialKey(id, tenantId) } });
  return Math.max(0, given - Number(used?.value ?? 0n));
}

/** A commit found that another task had taken the last free one. */
export class TrialTaken extends HubError {
  constructor() {
    super('conflict', say('trial_taken'));
  }
}

/** Runs a hire again when it loses the race for a free task, so that it goes ahead at the usual price. */
export async function withTrialRaces<Result>(hire: () => Promise<Result>): Promise<Result> {
  for (let lost = 0; ; lost++) {
    try {
      return await hire();
    } catch (error) {
      if (!(error instanceof TrialTaken) || lost === MOST_RACES) throw error;
    }
  }
}
