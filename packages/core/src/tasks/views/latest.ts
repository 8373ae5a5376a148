import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import type { Task, TaskStatus } from '@a2a-hub/contracts/tasks';
import { z } from 'zod';
import { type Actor, readingHirer } from '../../platform/actor.ts';
import type { Hub } from '../../platform/hub.ts';
import { decodeCursor } from '../../platform/pages.ts';
import { pageOfTasks } from './listing.ts';
import { countLatest, findLatest } from '../store/latest-search.ts';

export interface LatestTasksQuery extends PageQuery {
  agentId?: string;
  contextId?: string;
  status?: TaskStatus;
  changedSince?: Date;
}

const Position = z.tuple([z.iso.datetime(), z.string()]);

/** The tasks that the actor's tenant sent, in A2A's order: the one whose status changed last comes first. */
export async function latestTasks(
  hub: Hub,
  actor: Actor,
  query: LatestTasksQuery,
): Promise<Page<Task> & { total: number }> {
  const filter = { ...query, requesterId: readingHirer(actor, 'read', 'tasks:send'), projectId: actor.projectId };
  const position = decodeCursor(query.cursor, Position);
  const after = position && { status_at: new Date(position[0]), id: position[1] };
  const [rows, total] = await Promise.all([findLatest(hub, filter, after, query.limit + 1), countLatest(hub, filter)]);
  return { ...(await pageOfTasks(hub, actor, rows, query.limit, (row) => [row.status_at, row.id])), total };
}
