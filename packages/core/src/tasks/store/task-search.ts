import type { ListTasks, TaskStatus } from '@a2a-hub/contracts/tasks';
import { type Actor, hasScope, readingHirer } from '../../platform/actor.ts';
import { allOf, among, type Condition, given } from '../../platform/conditions.ts';
import { Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { toUuid } from '../../platform/ids.ts';
import { readOwnContextId } from '../machine/contexts.ts';
import { taskIdOf } from './by-id.ts';
import { inStages, newestFirst, type Search, searchTasks, stagesWith, withId } from './stages.ts';

/** The ways in which the task `t` can be in the context: it was given it, or the hub made it for the task. */
export function waysInContext(contextId: string): Prisma.Sql[] {
  const own = readOwnContextId(contextId);
  const wasGiven = Prisma.sql`t.context_id = ${contextId}`;
  if (!own) return [wasGiven];
  const mark = Prisma.sql`left(encode(sha256(convert_to(id_of('ten', t.requester_id), 'UTF8')), 'hex'), 16)`;
  return [
    wasGiven,
    allOf(withId('t.id', 'task', own.taskId), Prisma.sql`t.context_id IS NULL AND ${mark} = ${own.requesterMark}`),
  ];
}

/**
 * To a tenant whose agent passed the task on, and that is no longer party to it, the task ended with its last attempt
 * and has no settlement, which is also how `taskView` shows it.
 */
function asSeenBy(readerId: string, { status, settlement_status: money }: ListTasks): Prisma.Sql {
  const reader = Prisma.sql`${toUuid('ten', readerId)}::uuid`;
  const ownEnd = `(SELECT attempt_status::text FROM past_attempts WHERE id = t.id AND executor_tenant_id = reader.id ORDER BY attempt DESC LIMIT 1)`;
  const asReplaced = money ? Prisma.sql`false` : allOf(among(ownEnd, status as TaskStatus[] | undefined));
  return Prisma.sql`(
    SELECT CASE WHEN reader.id IN (t.requester_id, t.executor_tenant_id) THEN ${inStages(stagesWith(status, money))} ELSE ${asReplaced} END
    FROM (VALUES (${reader})) AS reader (id))`;
}

/** The tasks that passed from the owner's agents to another. */
async function passedOn(
  hub: Hub,
  owner: Prisma.Sql,
  query: ListTasks,
  before: Condition,
  filter: Prisma.Sql,
): Promise<string[]> {
  const gaveUp = allOf(
    Prisma.sql`passed_on AND executor_tenant_id = ${owner}`,
    withId('executor_id', 'agt', query.agent_id),
    before,
  );
  const rows = await hub.db.$queryRaw<{ id: string }[]>`
    SELECT past.id FROM (SELECT DISTINCT id FROM past_attempts t WHERE ${gaveUp} ORDER BY id DESC) AS past
    WHERE EXISTS (SELECT FROM tasks t WHERE t.id = past.id AND ${filter} OFFSET 0)
    ORDER BY past.id DESC LIMIT ${query.limit + 1}`;
  return rows.map(({ id }) => id.replaceAll('-', ''));
}

/** The ids of the newest of the actor's tasks that pass the filters and are older than `beforeId`: more than a page, if there are. */
export async function findTasks(hub: Hub, actor: Actor, query: ListTasks, beforeId?: string): Promise<string[]> {
  const { role, agent_id: agentId, parent_task_id: parentId, context_id: contextId } = query;
  const tenantId = readingHirer(actor, 'read', 'tasks:send', 'tasks:execute');
  const stages = stagesWith(query.status, query.settlement_status).filter(
    ([status]) => !query.approval || status === 'auth_required',
  );
  // An executor is not told whose subcontract a task is, nor of its project or its approval.
  const ofRequester = parentId ?? actor.projectId ?? query.project_id ?? query.batch_id ?? query.approval;
  const period = { column: 'created_at', from: query.created_after, to: query.created_before } as const;
  const before = beforeId !== undefined && Prisma.sql`t.id < ${toUuid('task', beforeId)}::uuid`;
  const contexts = contextId === undefined ? [undefined] : waysInContext(contextId);
  const common = allOf(
    given('t.type =', query.type),
    withId('t.requester_id', 'ten', query.requester_id),
    withId('t.parent_task_id', 'task', parentId),
    withId('t.project_id', 'prj', actor.projectId),
    withId('t.project_id', 'prj', query.project_id),
    withId('t.batch_id', 'bat', query.batch_id),
    query.approval && Prisma.sql`t.approval ->> 'status' = 'pending'`,
  );

  const current = (party: Condition): Promise<string[]>[] =>
    contexts.map((context) => {
      const hasParty = party || (agentId ?? query.requester_id ?? query.project_id ?? query.batch_id) !== undefined;
      const narrowsTo: Search['narrowsTo'] = context || parentId ? 'few' : hasParty ? 'party' : 'all';
      const filter = allOf(party, withId('t.executor_id', 'agt', agentId), common, context, before);
      return searchTasks(hub.db, { stages, filter, narrowsTo, period, count: query.limit + 1 });
    });
  const former = (owner: Prisma.Sql, seen: Prisma.Sql): Promise<string[]> => {
    const inContext = contextId !== undefined && Prisma.join(waysInContext(contextId), ' OR ', '(', ')');
    const inPeriod = allOf(given('t.created_at >=', period.from), given('t.created_at <', period.to));
    return passedOn(hub, owner, query, before, allOf(seen, common, inContext, inPeriod));
  };

  const sides: Promise<string[]>[] = [];
  if (tenantId === undefined) {
    sides.push(...current(undefined));
    const owner = Prisma.sql`(SELECT uuid_of(tenant_id) FROM agents WHERE id = ${agentId})`;
    if (role === 'executor' && agentId !== undefined) sides.push(former(owner, inStages(stages)));
  } else {
    const may = (scope: 'tasks:send' | 'tasks:execute'): boolean => hasScope(actor, 'read') || hasScope(actor, scope);
    if (role !== 'executor' && may('tasks:send')) sides.push(...current(withId('t.requester_id', 'ten', tenantId)));
    if (role !== 'requester' && may('tasks:execute') && !ofRequester) {
      sides.push(...current(withId('t.executor_tenant_id', 'ten', tenantId)));
      sides.push(former(Prisma.sql`${toUuid('ten', tenantId)}::uuid`, asSeenBy(tenantId, query)));
    }
  }
  return newestFirst(await Promise.all(sides)).map((id) => taskIdOf({ id }));
}
