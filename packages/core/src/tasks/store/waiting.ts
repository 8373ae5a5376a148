/** Reads and wakes the tasks that wait for an agent to begin them. */
import { REDELIVERY_MS } from '../../events/index.ts';
import { later } from '../../platform/clock.ts';
import { prepared } from '../../platform/database.ts';
import type { Hub } from '../../platform/hub.ts';
import { fromUuid, toUuid } from '../../platform/ids.ts';
import { TEND_JOB } from '../machine/timers.ts';
import { taskIdOf, taskUuids } from './by-id.ts';
import { uuidOf } from './columns.ts';

const WAITING = `tasks WHERE executor_id = $1 AND started_at IS NULL AND ended_at IS NULL`;
const SKILL = `matching ->> 'skill'`;
const TASKS_PER_STATEMENT = 500;
const MOST_SKILLS = 20;
const [FIRST_UUID, LAST_UUID] = ['0'.repeat(32), 'f'.repeat(32)];

export interface WaitingTask {
  taskId: string;
  requesterId: string;
}

interface WaitingRow {
  id: string;
  requester_id: string;
}

function waitingTask(row: WaitingRow): WaitingTask {
  return { taskId: taskIdOf(row), requesterId: fromUuid('ten', row.requester_id) };
}

const selectSkills = prepared<{ skill: string }>(
  'waiting_skills',
  `SELECT DISTINCT skill FROM (SELECT ${SKILL} AS skill FROM ${WAITING} AND requester_id = $2 LIMIT 5000) AS oldest
   WHERE skill IS NOT NULL LIMIT ${MOST_SKILLS}`,
);

/** Some of the skills for which the hub chose this agent, among the requester's tasks that wait for it. */
export async function waitingSkills(hub: Hub, agentId: string, requesterId: string): Promise<string[]> {
  return (await selectSkills(hub, toUuid('agt', agentId), toUuid('ten', requesterId))).map(({ skill }) => skill);
}

/** A job that a commit has locked is passed over: its task is changing anyway, and waiting could deadlock. */
const wakePage = prepared<WaitingRow>(
  'wake_waiting',
  `WITH page AS (
     SELECT requester_id, id, ${SKILL} AS skill FROM ${WAITING} AND (requester_id, id) > ($2, $3) AND requester_id <= $4
     ORDER BY requester_id, id LIMIT ${TASKS_PER_STATEMENT}),
   woken AS (
     UPDATE outbox SET due_at = $6, revision = DEFAULT WHERE kind = '${TEND_JOB}' AND subject_id = ANY (ARRAY(
       SELECT job.subject_id FROM page, LATERAL (
         SELECT subject_id FROM outbox WHERE kind = '${TEND_JOB}' AND subject_id = id_of('task', page.id) AND due_at > $7
           AND ($5::text IS NULL OR $5 = skill) FOR UPDATE SKIP LOCKED) AS job)))
   SELECT requester_id, id FROM page ORDER BY requester_id, id OFFSET ${TASKS_PER_STATEMENT - 1}`,
);

/** Makes the jobs of the agent's waiting tasks due. Each then runs in its own requester's turn. */
export async function wakeWaiting(
  hub: Hub,
  agentId: string,
  only?: { requesterId: string; skill: string },
): Promise<void> {
  const [requester, now] = [only && uuidOf('ten', only.requesterId), hub.clock.now()];
  let after: WaitingRow | undefined = { requester_id: requester ?? FIRST_UUID, id: FIRST_UUID };
  while (after) {
    const place: string[] = [after.requester_id, after.id, requester ?? LAST_UUID];
    [after] = await wakePage(hub, toUuid('agt', agentId), ...place, only?.skill, now, later(now, REDELIVERY_MS));
  }
}

/** A task that waits for its requester has no work for a new copy until the answer comes. */
const PULLABLE = `SELECT id, requester_id FROM ${WAITING} AND pull AND status::text IN ('submitted', 'working') AND id <> ALL ($3)`;

const selectNextToPull = prepared<WaitingRow>(
  'next_pull_task',
  `(${PULLABLE} AND requester_id > $2 ORDER BY requester_id, id LIMIT 1) UNION ALL
   (${PULLABLE} ORDER BY requester_id, id LIMIT 1) LIMIT 1`,
);

/** The oldest task of the requester after that one, so that one requester's backlog does not hold up the others. */
export async function nextToPull(
  hub: Hub,
  agentId: string,
  lastRequesterId: string | undefined,
  exceptIds: string[],
): Promise<WaitingTask | undefined> {
  const after = lastRequesterId ? uuidOf('ten', lastRequesterId) : FIRST_UUID;
  return (await selectNextToPull(hub, toUuid('agt', agentId), after, taskUuids(exceptIds))).map(waitingTask)[0];
}

const PER_REQUESTER = 32;
const PER_TURN = 256;

const selectDue = prepared<WaitingRow>(
  'waiting_attempts',
  `WITH RECURSIVE requesters(requester) AS (
     (SELECT requester_id FROM ${WAITING} ORDER BY requester_id LIMIT 1)
     UNION ALL
     SELECT (SELECT requester_id FROM ${WAITING} AND requester_id > requester ORDER BY requester_id LIMIT 1)
     FROM requesters WHERE requester IS NOT NULL)
   SELECT id, requester_id FROM requesters, LATERAL (
     SELECT id, requester_id, row_number() OVER (ORDER BY id) AS place
     FROM ${WAITING} AND requester_id = requester AND NOT pull AND due_at <= $2
     ORDER BY id LIMIT ${PER_REQUESTER}) AS waiting
   ORDER BY place, requester_id = $3, random() LIMIT ${PER_TURN}`,
);

/**
 * The oldest tasks of each requester that the hub may send now, interleaved, so that one tenant's flood does not hold
 * up the rest. The requester that was served last comes last in each round.
 */
export async function dueToStart(hub: Hub, agentId: string, lastRequesterId?: string): Promise<WaitingTask[]> {
  const last = lastRequesterId ? uuidOf('ten', lastRequesterId) : FIRST_UUID;
  return (await selectDue(hub, toUuid('agt', agentId), hub.clock.now(), last)).map(waitingTask);
}
