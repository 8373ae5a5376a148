/** How many tasks there are of one kind or another. */
import { LIMITS } from '@a2a-hub/contracts/limits';
import type { Transaction } from '../../platform/database.ts';
import { Prisma } from '../../platform/generated/client.ts';
import { toUuid } from '../../platform/ids.ts';
import { STOP_JOB } from '../machine/timers.ts';
import { IS_UNUSUAL } from './stages.ts';

/** The open statuses come first in their type. */
const IS_OPEN = `status < 'completed'`;

/**
 * A subquery that counts an agent's open tasks, given SQL for its id and for where to stop counting. It leaves out
 * those that wait to be authorised, and those that are past any deadline, and so reads only the latest partitions.
 */
export function openTasksOf(agentId: string, most: string): string {
  return `(SELECT count(*)::integer FROM (
    SELECT FROM tasks WHERE executor_id = uuid_of(${agentId}) AND status < 'auth_required'
      AND id >= first_id_at(now() - interval '${LIMITS.deadlineDays + 1} days') LIMIT ${most}) open)`;
}

export async function hasOpenTasks(db: Transaction, agentId: string): Promise<boolean> {
  const open = await db.$queryRaw<unknown[]>`
    SELECT id FROM tasks WHERE executor_id = ${toUuid('agt', agentId)}::uuid AND ${Prisma.raw(IS_OPEN)} LIMIT 1`;
  return open.length > 0;
}

/** The hub has yet to tell the agent to stop a task that it had. */
export async function hasTasksToStop(db: Transaction, agentId: string): Promise<boolean> {
  const toStop = await db.$queryRaw<unknown[]>`
    SELECT id FROM (SELECT uuid_of(split_part(subject_id, '.', 1)) AS id FROM outbox WHERE kind = ${STOP_JOB} OFFSET 0) AS job
    WHERE ${toUuid('agt', agentId)}::uuid IN (
      SELECT executor_id FROM tasks WHERE id = job.id UNION ALL SELECT executor_id FROM past_attempts WHERE id = job.id OFFSET 0)
    LIMIT 1`;
  return toStop.length > 0;
}

export async function hasCompletedTask(db: Transaction): Promise<boolean> {
  return (await db.$queryRaw<unknown[]>`SELECT id FROM tasks WHERE status = 'completed' LIMIT 1`).length > 0;
}

export interface TaskBacklog {
  open: number;
  waiting: number;
  oldestWaiting: Date | null;
}

/** Each count reads an index of unfinished rows, so its cost does not grow with the hub's history. */
export async function countBacklog(db: Transaction): Promise<TaskBacklog> {
  const [backlog] = await db.$queryRaw<[TaskBacklog]>`
    SELECT * FROM
      (SELECT count(*)::int AS open FROM tasks WHERE ${Prisma.raw(IS_OPEN)} AND ${IS_UNUSUAL}) AS open,
      (SELECT count(*)::int AS waiting, min(attempt_created_at) AS "oldestWaiting" FROM tasks
        WHERE started_at IS NULL AND ended_at IS NULL AND status <> 'auth_required') AS waiting`;
  return backlog;
}

export async function countDisputes(db: Transaction): Promise<number> {
  const [{ count }] = await db.$queryRaw<[{ count: number }]>`
    SELECT count(*)::int AS count FROM tasks
    WHERE status IN ('completed', 'canceled') AND settlement_status = 'disputed' AND ${IS_UNUSUAL}`;
  return count;
}

export async function countTasks(db: Transaction): Promise<number> {
  const [{ count }] = await db.$queryRaw<[{ count: bigint }]>`SELECT count(*) AS count FROM tasks`;
  return Number(count);
}
