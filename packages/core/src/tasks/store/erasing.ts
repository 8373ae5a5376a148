/** Erases what users wrote in tasks. It leaves their money alone. */
import { say } from '@a2a-hub/contracts/reasons';
import type { Dispute } from '@a2a-hub/contracts/settlements';
import { allOf, given } from '../../platform/conditions.ts';
import type { Transaction } from '../../platform/database.ts';
import { Prisma } from '../../platform/generated/client.ts';
import { firstUuidAt, toUuid } from '../../platform/ids.ts';
import { taskIdOf, taskUuids } from './by-id.ts';
import { uuidOf } from './columns.ts';
import { REQUEST_SEQ } from './content.ts';
import { compactEvent, EVENT_COLUMNS, isEnding, type LogRow, readLog } from './log-rows.ts';
import { searchTasks, stagesWith } from './stages.ts';

export const ERASED_TEXT = say('erased').message;

/** Of the tasks that were sent by `sentBy`, and by this requester if one is given, those that were settled by `settledBy`. */
export interface Erasable {
  requesterId?: string;
  sentBy: Date;
  settledBy: Date;
  /** A further condition, given SQL for the task's id. */
  isReady: (taskId: Prisma.Sql) => Prisma.Sql;
}

const leftBy = (requesterId: string, until: Date): Prisma.Sql =>
  Prisma.sql`t.requester_id = ${uuidOf('ten', requesterId)}::uuid AND t.erased_at IS NULL AND t.created_at <= ${until}`;

/** The oldest such tasks after `afterId` that still have content, with the number of events of each. */
export async function findErasable(
  db: Transaction,
  { requesterId, sentBy, settledBy, isReady }: Erasable,
  afterId: string,
  count: number,
): Promise<{ id: string; events: number }[]> {
  const filter = allOf(
    given('t.id >', toUuid('task', afterId) ?? undefined),
    given('t.settled_at <=', settledBy),
    isReady(Prisma.sql`id_of('task', t.id)`),
  );
  const stages = stagesWith(undefined, ['settled', 'refunded']);
  const search = { stages, narrowsTo: 'party', oldestFirst: true, count } as const;
  const candidates = requesterId
    ? Prisma.sql`SELECT unnest(${await searchTasks(db, { ...search, filter: allOf(filter, leftBy(requesterId, sentBy)) })}::uuid[]) AS id`
    : Prisma.sql`
      SELECT * FROM (SELECT task_id AS id FROM task_log WHERE first_seq = ${Prisma.raw(String(REQUEST_SEQ))}) AS t
      WHERE ${allOf(given('id >', toUuid('task', afterId) ?? undefined), given('id <', firstUuidAt(new Date(sentBy.getTime() + 1))))}`;
  const rows = await db.$queryRaw<{ id: string; events: number }[]>`
    SELECT old.id, events FROM (${candidates}) AS old, LATERAL (
      SELECT last_seq AS events FROM tasks t WHERE t.id = old.id AND ${filter} OFFSET 0) AS task
    ORDER BY old.id LIMIT ${count}`;
  return rows.map((row) => ({ id: taskIdOf(row), events: row.events }));
}

export async function countUnerased(db: Transaction, requesterId: string, until: Date): Promise<number> {
  const [{ count }] = await db.$queryRaw<[{ count: number }]>`
    SELECT count(*)::int AS count FROM tasks t WHERE ${leftBy(requesterId, until)}`;
  return count;
}

/** An error keeps its code. Its message and the values of its reason can quote the agent. */
const erasedError = (column: string): Prisma.Sql =>
  Prisma.sql`(${Prisma.raw(column)} || ${JSON.stringify(say('erased'))}::jsonb)`;

function endingAlone(row: LogRow): object {
  const event = readLog([row]).events.find(isEnding)!;
  if (event.data.error) event.data.error = { ...event.data.error, ...say('erased') };
  return { id: row.task_id, seq: event.seq, alone: JSON.stringify([compactEvent(event, 'none')]) };
}

/** The event that ended each task stays, to end its streams. */
export async function eraseContent(tx: Transaction, taskIds: string[], now: Date): Promise<void> {
  const uuids = Prisma.sql`${taskUuids(taskIds)}::uuid[]`;
  await tx.$executeRaw`SELECT FROM tasks WHERE id = ANY (${uuids}) ORDER BY id FOR NO KEY UPDATE`;
  await tx.$executeRaw`
    WITH erased AS (
      UPDATE tasks SET erased_at = ${now}, version = version + 1, metadata = NULL, callback_url = NULL, acceptance_note = NULL,
        on_behalf_of = NULL, status_message_seq = NULL, error = ${erasedError('error')}, attempt_error = ${erasedError('attempt_error')},
        check_terms = NULL, check_state = check_state || '{"reason": null}',
        offer = offer || '{"note": null}', input_bytes = 0, content_bytes = 0
      WHERE id = ANY (${uuids})),
    past AS (
      UPDATE past_attempts SET attempt_error = ${erasedError('attempt_error')} WHERE id = ANY (${uuids}) AND attempt_error IS NOT NULL)
    DELETE FROM task_log WHERE task_id = ANY (${uuids}) AND NOT ends`;
  const endings = await tx.$queryRaw<
    LogRow[]
  >`SELECT ${Prisma.raw(EVENT_COLUMNS)} FROM task_log WHERE task_id = ANY (${uuids})`;
  await tx.$executeRaw`
    UPDATE task_log SET first_seq = seq, last_seq = seq, events = alone, answers = false, messages = NULL, chunks = NULL
    FROM json_to_recordset(${JSON.stringify(endings.map(endingAlone))}::json) AS ending(id uuid, seq integer, alone text)
    WHERE task_id = ending.id AND task_id = ANY (${uuids})`;
}

export interface DisputedTask {
  id: string;
  isRequester: boolean;
  isSettled: boolean;
  dispute: Dispute;
}

/** The disputes over the tasks that the tenant had sent or been given by then. */
export function findDisputes(db: Transaction, tenantId: string, until: Date): Promise<DisputedTask[]> {
  const tenant = Prisma.sql`${uuidOf('ten', tenantId)}::uuid`;
  return db.$queryRaw`
    SELECT id_of('task', id) AS id, requester_id = ${tenant} AS "isRequester", settled_at IS NOT NULL AS "isSettled", dispute
    FROM tasks WHERE (requester_id = ${tenant} OR executor_tenant_id = ${tenant}) AND dispute IS NOT NULL AND created_at <= ${until}`;
}

/** For a dispute that has ended, and that no commit changes any more. False when it is no longer as it was read. */
export async function rewordDispute(
  db: Transaction,
  { id, dispute }: DisputedTask,
  reworded: Dispute,
): Promise<boolean> {
  const count = await db.$executeRaw`
    UPDATE tasks SET dispute = ${JSON.stringify(reworded)}::jsonb
    WHERE id = ${uuidOf('task', id)}::uuid AND dispute = ${JSON.stringify(dispute)}::jsonb`;
  return count > 0;
}
