import { ITEMS_PER_KIND } from '@a2a-hub/contracts/attention';
import { say } from '@a2a-hub/contracts/reasons';
import type { Source } from './need.ts';

export const agentsDown: Source<string> = async (hub, tenantId) => {
  const down = await hub.db.agent.findMany({
    where: { tenant_id: tenantId, status: 'unreachable' },
    select: { id: true, name: true },
    orderBy: { id: 'asc' },
    take: ITEMS_PER_KIND,
  });
  return {
    needs: down.map(({ id, name }) => ({
      kind: 'agent_down',
      subject_id: id,
      said: say('needs_agent_restart', { name }),
      path: `/listings/${id}`,
      scope: 'agents:write',
    })),
  };
};
