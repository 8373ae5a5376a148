import type { Page } from '@a2a-hub/contracts/common';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { hasEnded, type ListTasks, type Task } from '@a2a-hub/contracts/tasks';
import { z } from 'zod';
import { type Actor, hasScope, readableTenant } from '../platform/actor.ts';
import type { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { decodeCursor, toPage } from '../platform/pages.ts';
import { loadRecords } from './record.ts';
import { taskView } from './view.ts';

export const SIZE_COLUMNS = { id: true, input_bytes: true, content_bytes: true, last_seq: true } as const;
type Sized = Prisma.TaskGetPayload<{ select: typeof SIZE_COLUMNS }>;

const BYTES_PER_EVENT = 300;

/** How many of the tasks fit on one page. A page of large tasks is cut short, and its cursor goes on from there. */
export function fittingCount(rows: Sized[], limit: number): number {
  let bytes = 0;
  const over = rows.findIndex((row, index) => {
    bytes += row.input_bytes + row.content_bytes + row.last_seq * BYTES_PER_EVENT;
    return index > 0 && bytes > LIMITS.bodyBytes;
  });
  return over === -1 ? limit : Math.min(over, limit);
}

export async function taskViews(hub: Hub, actor: Actor, taskIds: string[]): Promise<Task[]> {
  return (await loadRecords(hub, taskIds)).map((record) => taskView(actor, record));
}

/** Each side is read by its own index. An executor is not told whose subcontract a task is. */
function sidesOf(actor: Actor, { role, parent_task_id }: ListTasks): Prisma.TaskWhereInput[] {
  const tenantId = readableTenant(actor, 'read', 'tasks:send', 'tasks:execute');
  if (tenantId === undefined) return [{}];
  const may = (scope: 'tasks:send' | 'tasks:execute'): boolean => hasScope(actor, 'read') || hasScope(actor, scope);
  return [
    ...(role !== 'executor' && may('tasks:send') ? [{ requester_id: tenantId }] : []),
    ...(role !== 'requester' && may('tasks:execute') && !parent_task_id ? [{ executor_tenant_id: tenantId }] : []),
  ];
}

/** The tasks that the actor sent or executes, newest first. */
export async function listTasks(hub: Hub, actor: Actor, query: ListTasks): Promise<Page<Task>> {
  const { status, limit } = query;
  const filter: Prisma.TaskWhereInput = {
    id: { lt: decodeCursor(query.cursor, z.string()) },
    status: { in: status },
    completed_at: status?.some(hasEnded) === false ? null : undefined,
    type: query.type,
    executor_id: query.agent_id,
    requester_id: query.requester_id,
    context_id: query.context_id,
    parent_task_id: query.parent_task_id,
    created_at: { gte: query.created_after, lt: query.created_before },
  };
  const found = await Promise.all(
    sidesOf(actor, query).map((side) =>
      hub.db.task.findMany({
        where: { AND: [side, filter] },
        select: SIZE_COLUMNS,
        orderBy: { id: 'desc' },
        take: limit + 1,
      }),
    ),
  );
  const rows = [...new Map(found.flat().map((row) => [row.id, row])).values()].sort((a, b) => (a.id < b.id ? 1 : -1));
  const page = toPage(rows, fittingCount(rows, limit), (row) => row.id);
  return {
    ...page,
    items: await taskViews(
      hub,
      actor,
      page.items.map((row) => row.id),
    ),
  };
}
