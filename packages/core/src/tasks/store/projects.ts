/** Reads of a project's tasks, through the index of projects. */
import type { TaskStatus } from '@a2a-hub/contracts/tasks';
import { allOf, given } from '../../platform/conditions.ts';
import type { Transaction } from '../../platform/database.ts';
import { Prisma } from '../../platform/generated/client.ts';
import { taskIdOf } from './by-id.ts';
import { newestFirst, searchTasks, stagesWith, withId } from './stages.ts';

/** The tasks of one project that have one agent and one status. */
export interface ProjectTally {
  project_id: string;
  agent_id: string;
  status: TaskStatus;
  tasks: number;
  awaiting_acceptance: number;
  spent: bigint;
  held: bigint;
}

/** What the project keeps for the judges that a task has yet to hire. A task that awaits approval has reserved nothing. */
const JUDGES_RESERVE = Prisma.sql`CASE WHEN check_state -> 'counter_keys' <> '[]' THEN (check_state ->> 'reserved_micros')::bigint ELSE 0 END`;

export function tallyProjects(db: Transaction, projectIds: string[]): Promise<ProjectTally[]> {
  return db.$queryRaw`
    SELECT project.id AS project_id, tally.* FROM unnest(${projectIds}::text[]) AS project(id), LATERAL (
      SELECT id_of('agt', executor_id) AS agent_id, status::text, count(*)::int AS tasks,
        count(*) FILTER (WHERE settlement_status = 'awaiting_acceptance')::int AS awaiting_acceptance,
        coalesce(sum(amount_micros - coalesce(refunded_micros, 0)) FILTER (WHERE settled_at IS NOT NULL), 0)::bigint AS spent,
        coalesce(sum(amount_micros + ${JUDGES_RESERVE}) FILTER (WHERE settled_at IS NULL), 0)::bigint AS held
      FROM tasks WHERE project_id = uuid_of(project.id) GROUP BY executor_id, tasks.status) AS tally`;
}

/** Some of the tasks of a project, or of one of its batches, that are open, or whose deliveries by then await acceptance. */
export async function findProjectTasks(
  db: Transaction,
  { projectId, batchId }: { projectId?: string; batchId?: string },
  which: 'open' | { deliveredBy: Date },
  count: number,
): Promise<string[]> {
  const filter = allOf(
    withId('t.project_id', 'prj', projectId),
    withId('t.batch_id', 'bat', batchId),
    // A judge's task ends with the task that it judges.
    which === 'open' ? Prisma.sql`t.judging IS NULL` : given('t.completed_at <=', which.deliveredBy),
  );
  const stages = stagesWith(undefined, [which === 'open' ? 'held' : 'awaiting_acceptance']);
  return newestFirst([await searchTasks(db, { stages, filter, narrowsTo: 'party', count })]).map((id) =>
    taskIdOf({ id }),
  );
}

/** A subquery that counts a batch's open tasks, given SQL for its id. Open statuses come first in their type. */
export function openTasksOfBatch(batchId: string): string {
  return `(SELECT count(*)::int FROM tasks WHERE batch_id = uuid_of(${batchId}) AND status < 'completed')`;
}

export interface BatchTally {
  completed: number;
  running: number;
  needs_input: number;
  micros: bigint;
}

/** What a task holds or was charged, and what its judge has charged. */
const COST = `amount_micros + coalesce((check_state ->> 'spent_micros')::bigint, 0)`;

/** A subquery for a `BatchTally`. */
export function tallyOfBatch(batchId: string): string {
  return `(SELECT count(*) FILTER (WHERE status = 'completed')::int AS completed, count(*) FILTER (WHERE status < 'completed')::int AS running,
    count(*) FILTER (WHERE status IN ('input_required', 'auth_required') AND approval ->> 'status' IS DISTINCT FROM 'pending')::int AS needs_input,
    coalesce(sum(${COST}), 0)::bigint AS micros
    FROM tasks WHERE batch_id = uuid_of(${batchId}))`;
}

/** A subquery for every task that was made of a batch's rows. */
export const BATCH_TASKS = `(SELECT id, batch_id, batch_row, status, ${COST} AS cost_micros FROM tasks WHERE batch_id IS NOT NULL)`;
