import { formatReputation } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import { NEW_AGENT_REPUTATION } from '@a2a-hub/contracts/reviews';
import { prepared } from '../platform/database.ts';
import { invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import type { Standards } from '../tasks/index.ts';

/** Undefined when the terms rule nobody out. */
export function standardsOf({ min_reputation, verified_only }: Standards): Standards | undefined {
  return min_reputation || verified_only ? { min_reputation, verified_only } : undefined;
}

const selectStanding = prepared<{ verified: boolean; reputation: number | null }>(
  'agent_standards',
  `SELECT verified_domain IS NOT NULL AS verified, (SELECT reputation FROM agent_standings WHERE agent_id = $1) AS reputation
   FROM agents WHERE id = $1`,
);

/** Reads the agent as it is now, since the search index can be a moment behind. */
export async function requireStandards(hub: Hub, agentId: string, standards: Standards): Promise<void> {
  const { min_reputation: least = 0, verified_only } = standards;
  const [standing] = await selectStanding(hub, agentId);
  if (verified_only && !standing?.verified) {
    throw invalidField('verified_only', say('agent_not_verified'), 'no_matching_agent');
  }
  const reputation = standing?.reputation ?? NEW_AGENT_REPUTATION;
  if (reputation >= least) return;
  const said = say('reputation_too_low', { reputation: formatReputation(reputation, 2), least });
  throw invalidField('min_reputation', said, 'no_matching_agent');
}

/** How a refusal says what was asked of the agents, as in "has a reputation of at least 4". */
export function standardsInWords({ min_reputation, verified_only }: Standards = {}): string[] {
  const reputed = min_reputation ? [`has a reputation of at least ${min_reputation}`] : [];
  return verified_only ? [...reputed, 'has a verified domain'] : reputed;
}
