import { withAssignmentTerms } from '@a2a-hub/a2a/market';
import type { SendMessageRequest } from '@a2a-hub/a2a/requests';
import { toWireMessage } from '@a2a-hub/a2a/wire';
import type { Hub } from '../../platform/hub.ts';
import type { Assignment } from '../connector.ts';

/** The agent's own ids for the tasks that it did for the same requester. It is told of no others. */
async function upstreamReferences(hub: Hub, { taskId, agentId }: Assignment, ids: string[]): Promise<string[]> {
  const rows = await hub.db.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT ON (task_id) upstream_task_id AS id FROM attempts
    WHERE task_id = ANY (${ids}) AND agent_id = ${agentId} AND upstream_task_id IS NOT NULL
      AND requester_id = (SELECT requester_id FROM tasks WHERE id = ${taskId})
    ORDER BY task_id, number DESC`;
  return rows.map(({ id }) => id);
}

/** The assignment's message, addressed in the agent's own ids and carrying the market's terms. */
export async function sendRequest(hub: Hub, assignment: Assignment): Promise<SendMessageRequest> {
  const { message, upstream, type, budget, deadline, attempt } = assignment;
  const references = message.referenceTaskIds?.filter((id) => /^\w+$/.test(id));
  const referenceTaskIds = references?.length ? await upstreamReferences(hub, assignment, references) : undefined;
  const taskId = upstream.taskId ?? undefined;
  const contextId = upstream.contextId ?? (taskId ? undefined : assignment.contextId);
  const terms = { task_id: assignment.taskId, type, budget, max_payout: assignment.maxPayout, deadline, attempt };
  return {
    message: toWireMessage({ role: 'user', ...message, referenceTaskIds }, { taskId, contextId }),
    configuration: { historyLength: 0 },
    metadata: withAssignmentTerms(assignment.metadata, terms),
  };
}
