/** Reads of tasks without their content. */
import type { TaskStatus } from '@a2a-hub/contracts/tasks';
import { prepared, type Transaction } from '../../platform/database.ts';
import type { Hub } from '../../platform/hub.ts';
import { fromUuid, toUuid } from '../../platform/ids.ts';
import type { Payer } from '../../pricing/index.ts';
import { ownContextId, readOwnContextId, scopedContextId } from '../machine/contexts.ts';
import type { AttemptRow, TaskState } from '../machine/state.ts';
import { aboutTask, THE_TASK, taskIdOf, taskUuids } from './by-id.ts';
import { uuidOf } from './columns.ts';
import { readAttempt, readState, type StoredRow } from './task-rows.ts';

const selectState = aboutTask<{ row: StoredRow }>(
  'task_state',
  `SELECT to_json(t) AS row FROM tasks t WHERE id = ${THE_TASK}`,
);

export async function loadState(hub: Hub, taskId: string): Promise<TaskState | null> {
  const [found] = await selectState(hub, taskId);
  return found ? readState(found.row) : null;
}

export async function loadStates(db: Transaction, taskIds: string[]): Promise<TaskState[]> {
  const found = await db.$queryRaw<{ row: string }[]>`
    SELECT to_json(t)::text AS row FROM tasks t WHERE id = ANY (${taskUuids(taskIds)}::uuid[])`;
  return found.map(({ row }) => readState(JSON.parse(row) as StoredRow));
}

const selectAttempts = aboutTask<{ row: StoredRow }>(
  'task_attempts',
  `SELECT to_json(a) AS row, attempt FROM past_attempts a WHERE id = ${THE_TASK}
   UNION ALL SELECT to_json(t), attempt FROM tasks t WHERE id = ${THE_TASK} ORDER BY attempt`,
);

/** The first comes first. */
export async function loadAttempts(hub: Hub, taskId: string): Promise<AttemptRow[]> {
  return (await selectAttempts(hub, taskId)).map(({ row }) => readAttempt(row));
}

const selectStatus = aboutTask<{ status: TaskStatus }>(
  'task_status',
  `SELECT status FROM tasks WHERE id = ${THE_TASK}`,
);

export async function loadStatus(hub: Hub, taskId: string): Promise<TaskStatus | null> {
  return (await selectStatus(hub, taskId))[0]?.status ?? null;
}

/** Where the tasks' callbacks go, and whose they are. */
export async function loadCallbacks(
  tx: Transaction,
  taskIds: string[],
): Promise<{ taskId: string; requesterId: string; url: string }[]> {
  return tx.$queryRaw`
    SELECT id_of('task', id) AS "taskId", id_of('ten', requester_id) AS "requesterId", callback_url AS url FROM tasks
    WHERE id = ANY (${taskUuids(taskIds)}::uuid[]) AND callback_url IS NOT NULL`;
}

const selectAncestors = aboutTask<{ executor_id: string }>(
  'task_ancestors',
  `WITH RECURSIVE line AS (
     SELECT executor_id, parent_task_id FROM tasks WHERE id = ${THE_TASK}
     UNION ALL SELECT t.* FROM line, LATERAL (
       SELECT executor_id, parent_task_id FROM tasks WHERE id = line.parent_task_id OFFSET 0) AS t)
   SELECT executor_id FROM line`,
);

/** The agent of this task, and those of the tasks above it. */
export async function agentsAbove(hub: Hub, taskId: string): Promise<string[]> {
  return (await selectAncestors(hub, taskId)).map(({ executor_id }) => fromUuid('agt', executor_id));
}

/** The open children of these tasks that were hired by an assignment that has ended. */
export async function findOrphansOf(
  tx: Transaction,
  parentIds: string[],
): Promise<{ id: string; requesterId: string }[]> {
  const rows = await tx.$queryRaw<{ id: string; requester_id: string }[]>`
    SELECT id, requester_id FROM (
      SELECT id, requester_id, parent_task_id, parent_assignment, completed_at FROM tasks
      WHERE parent_task_id = ANY (${taskUuids(parentIds)}::uuid[]) AND parent_task_id IS NOT NULL OFFSET 0) AS child
    WHERE completed_at IS NULL AND NOT EXISTS (
      SELECT FROM tasks WHERE id = child.parent_task_id AND completed_at IS NULL AND assignment = child.parent_assignment OFFSET 0)`;
  return rows.map((row) => ({ id: taskIdOf(row), requesterId: fromUuid('ten', row.requester_id) }));
}

/** The agent's own ids for those of `taskIds` that it did for the requester of the task `forTaskId`. */
export async function upstreamTaskIds(
  hub: Hub,
  agentId: string,
  taskIds: string[],
  forTaskId: string,
): Promise<string[]> {
  const uuids = taskUuids(taskIds);
  const rows = await hub.db.$queryRaw<{ upstream_task_id: string }[]>`
    SELECT DISTINCT ON (id) upstream_task_id FROM (
      SELECT id, attempt, requester_id, executor_id, upstream_task_id FROM tasks
      UNION ALL SELECT id, attempt, requester_id, executor_id, upstream_task_id FROM past_attempts) AS tries
    WHERE id = ANY (${uuids}::uuid[]) AND executor_id = ${toUuid('agt', agentId)}::uuid AND upstream_task_id IS NOT NULL
      AND requester_id = (SELECT requester_id FROM tasks WHERE id = ${toUuid('task', forTaskId)}::uuid)
    ORDER BY id, attempt DESC`;
  return rows.map((row) => row.upstream_task_id);
}

export interface EarlierTurn {
  agent_id: string;
  upstream_context_id: string | null;
}

const TURNS = 'SELECT id, executor_id, upstream_context_id, attempt_status, requester_id, project_id FROM tasks';
const selectTurns = prepared<{ executor_id: string; upstream_context_id: string | null; attempt_status: string }>(
  'earlier_turns',
  `SELECT * FROM (${TURNS} WHERE context_id = $2 UNION ALL ${TURNS} WHERE id = $3 AND context_id IS NULL) AS turns
   WHERE requester_id = $1 AND project_id IS NOT DISTINCT FROM $4::uuid ORDER BY id DESC LIMIT 50`,
);

/**
 * Who answered the requester's latest tasks in this context, newest first. An agent that completed a task for which no
 * context is stored knows the conversation by its scoped id.
 */
export async function earlierTurns(hub: Hub, payer: Payer, context_id: string): Promise<EarlierTurn[]> {
  const { tenantId: requester_id, projectId: project_id } = payer;
  const scoped = scopedContextId({ context_id, requester_id, project_id });
  const id = readOwnContextId(context_id)?.taskId;
  const first = id && ownContextId({ id, requester_id }) === context_id ? uuidOf('task', id) : null;
  const project = project_id && uuidOf('prj', project_id);
  return (await selectTurns(hub, uuidOf('ten', requester_id), context_id, first, project)).map((turn) => ({
    agent_id: fromUuid('agt', turn.executor_id),
    upstream_context_id: turn.upstream_context_id ?? (turn.attempt_status === 'completed' ? scoped : null),
  }));
}
