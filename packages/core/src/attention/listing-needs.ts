import { ITEMS_PER_KIND } from '@a2a-hub/contracts/attention';
import { say } from '@a2a-hub/contracts/reasons';
import { DAY_MS, later } from '../platform/clock.ts';
import type { Source } from './need.ts';

/** An approval asks for nothing, so it is on the list only as news. */
const APPROVAL_NEWS_MS = DAY_MS;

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

/** The operator's rejections that stand, and recent approvals. A listing can also count as approved with no verdict. */
export const verdicts: Source<string> = async (hub, tenantId) => {
  const decided = await hub.db.$queryRaw<{ id: string; name: string; reason: string | null; decided_at: Date }[]>`
    SELECT id, name, review_reason AS reason, review_changed_at AS decided_at FROM agents
    WHERE tenant_id = ${tenantId} AND (status = 'rejected' OR (
      review = 'approved' AND owner_state <> 'retired' AND review_changed_at > ${later(hub.clock.now(), -APPROVAL_NEWS_MS)}
      AND EXISTS (SELECT FROM events
        WHERE subject_id = agents.id AND type = 'agent.approved' AND events.created_at >= review_changed_at)))
    ORDER BY review_changed_at DESC, id LIMIT ${ITEMS_PER_KIND}`;
  return {
    needs: decided.map(({ id, name, reason, decided_at }) => ({
      kind: 'listing_review',
      subject_id: id,
      occasion: `${reason === null ? 'approved' : 'rejected'}:${decided_at.toISOString()}`,
      said: reason === null ? say('needs_listing_news', { name }) : say('needs_listing_change', { name, reason }),
      path: `/listings/${id}`,
      scope: 'agents:write',
    })),
  };
};

/** The newest, so that what arrives behind a long queue is still mailed. */
export const waitingListings: Source<null> = async (hub) => {
  const waiting = await hub.db.agent.findMany({
    where: { status: 'pending_review' },
    select: { id: true, name: true, review_changed_at: true },
    orderBy: [{ review_changed_at: 'desc' }, { id: 'asc' }],
    take: ITEMS_PER_KIND,
  });
  return {
    needs: waiting.map(({ id, name, review_changed_at }) => ({
      kind: 'listing_review',
      subject_id: id,
      occasion: review_changed_at!.toISOString(),
      said: say('needs_listing_verdict', { name }),
      path: `/listings/${id}`,
      scope: 'admin',
    })),
  };
};

export const openReports: Source<null> = async (hub) => {
  const open = await hub.db.agentReport.findMany({
    where: { status: 'open' },
    select: { id: true, agent_name: true },
    orderBy: { id: 'desc' },
    take: ITEMS_PER_KIND,
  });
  return {
    needs: open.map(({ id, agent_name: name }) => ({
      kind: 'report',
      subject_id: id,
      said: say('needs_report_verdict', { name }),
      path: '/moderation',
      scope: 'admin',
    })),
  };
};
