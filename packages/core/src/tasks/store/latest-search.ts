import type { TaskStatus } from '@a2a-hub/contracts/tasks';
import { LRUCache } from 'lru-cache';
import { HOUR_MS, later } from '../../platform/clock.ts';
import { allOf, type Condition, given } from '../../platform/conditions.ts';
import { Prisma } from '../../platform/generated/client.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import { toUuid } from '../../platform/ids.ts';
import { IS_UNUSUAL, withId } from './stages.ts';
import { waysInContext } from './task-search.ts';

export interface LatestFilter {
  /** Undefined for the operator, who reads everyone's. */
  requesterId: string | undefined;
  projectId?: string | undefined;
  agentId?: string | undefined;
  contextId?: string | undefined;
  status?: TaskStatus | undefined;
  changedSince?: Date | undefined;
}

export interface LatestTask {
  id: string;
  status_at: Date;
}

function conditionOf(filter: LatestFilter): Prisma.Sql {
  const { requesterId, projectId, agentId, contextId, status, changedSince } = filter;
  return allOf(
    withId('t.requester_id', 'ten', requesterId),
    withId('t.project_id', 'prj', projectId),
    withId('t.executor_id', 'agt', agentId),
    contextId !== undefined && Prisma.join(waysInContext(contextId), ' OR ', '(', ')'),
    given('t.status =', status),
    given('t.status_at >=', changedSince),
  );
}

/** The task whose status changed last comes first. */
export function findLatest(
  hub: Hub,
  filter: LatestFilter,
  after: LatestTask | undefined,
  count: number,
): Promise<LatestTask[]> {
  const earlier =
    after &&
    Prisma.sql`t.status_at <= ${after.status_at} AND (t.status_at < ${after.status_at} OR t.id < ${toUuid('task', after.id)}::uuid)`;
  return hub.db.$queryRaw`
    SELECT id_of('task', t.id) AS id, status_at FROM tasks t WHERE ${allOf(conditionOf(filter), earlier)}
    ORDER BY t.status_at DESC, t.id DESC LIMIT ${count}`;
}

async function countWhere(hub: Hub, ...conditions: Condition[]): Promise<number> {
  const [{ count }] = await hub.db.$queryRaw<
    [{ count: bigint }]
  >`SELECT count(*) AS count FROM tasks t WHERE ${allOf(...conditions)}`;
  return Number(count);
}

/** Fewer tasks than this are counted anew each time. */
const WORTH_REMEMBERING = 1000;

/** A task that has ended keeps its status, its agent and its time, so a count of those that ended an hour ago stays true. */
const endedCountsOf = perHub(() => new LRUCache<string, { until: Date; count: number }>({ max: 10_000, ttl: HOUR_MS }));

export async function countLatest(hub: Hub, filter: LatestFilter): Promise<number> {
  const condition = conditionOf(filter);
  if (filter.contextId !== undefined || filter.changedSince) return countWhere(hub, condition);
  const [key, until] = [
    JSON.stringify([filter.requesterId, filter.projectId, filter.agentId, filter.status]),
    later(hub.clock.now(), -HOUR_MS),
  ];
  const known = endedCountsOf(hub).get(key);
  const ended =
    known && known.until <= until
      ? known
      : { until, count: await countWhere(hub, condition, given('t.completed_at <', until)) };
  if (ended !== known && ended.count >= WORTH_REMEMBERING) endedCountsOf(hub).set(key, ended);
  const [{ count }] = await hub.db.$queryRaw<[{ count: bigint }]>`
    SELECT (SELECT count(*) FROM tasks t WHERE ${condition} AND t.status < 'completed' AND ${IS_UNUSUAL})
      + (SELECT count(*) FROM tasks t WHERE ${condition} AND t.completed_at >= ${ended.until} AND t.status_at >= ${ended.until}) AS count`;
  return ended.count + Number(count);
}
