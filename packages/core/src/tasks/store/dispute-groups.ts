/** Reads the open disputes of batches. */
import type { DisputeStatement } from '@a2a-hub/contracts/settlements';
import { allOf, type Condition } from '../../platform/conditions.ts';
import type { Transaction } from '../../platform/database.ts';
import { Prisma } from '../../platform/generated/client.ts';
import { toUuid } from '../../platform/ids.ts';
import { taskIdOf } from './by-id.ts';
import { IS_UNUSUAL, withId } from './stages.ts';

const SAMPLES = 3;

/** Only a task that has shown output has a charge to dispute. */
const IS_DISPUTED = Prisma.sql`t.status IN ('completed', 'canceled') AND t.settlement_status = 'disputed' AND ${IS_UNUSUAL}`;

/** Whose tasks count. With neither side, they are everyone's. */
export interface Sides {
  requesterId?: string | undefined;
  executorId?: string | undefined;
}

function onEitherSide({ requesterId, executorId }: Sides): Condition {
  const ways = [withId('t.requester_id', 'ten', requesterId), withId('t.executor_tenant_id', 'ten', executorId)];
  return ways.some(Boolean) && Prisma.join(ways.filter(Boolean), ' OR ', '(', ')');
}

export interface GroupRow {
  batch_id: string;
  agent_id: string;
  requester_id: string;
  currency: string;
  count: number;
  answered: number;
  amount_micros: bigint;
  opened_at: string;
  ends_at: string;
  samples: { task_id: string; reason: string }[];
}

/** The newest batch comes first. `before` is the last group of the page before. */
export function findDisputeGroups(
  db: Transaction,
  sides: Sides,
  before: [batchId: string, agentId: string] | undefined,
  count: number,
): Promise<GroupRow[]> {
  const isOlder =
    before &&
    Prisma.sql`(t.batch_id, t.executor_id) < (${toUuid('bat', before[0])}::uuid, ${toUuid('agt', before[1])}::uuid)`;
  return db.$queryRaw`
    SELECT id_of('bat', batch_id) AS batch_id, id_of('agt', executor_id) AS agent_id, id_of('ten', requester_id) AS requester_id,
      currency, count, answered, amount_micros, opened_at, ends_at, (
        SELECT json_agg(sample) FROM (
          SELECT id_of('task', id) AS task_id, dispute ->> 'reason' AS reason FROM tasks t
          WHERE ${IS_DISPUTED} AND (t.batch_id, t.executor_id) = (g.batch_id, g.executor_id) ORDER BY id LIMIT ${SAMPLES}) AS sample
      ) AS samples
    FROM (
      SELECT batch_id, executor_id, requester_id, max(price_currency) AS currency, count(*)::int, sum(amount_micros)::bigint AS amount_micros,
        count(*) FILTER (WHERE dispute -> 'statements' @> '[{"party": "executor"}]')::int AS answered,
        min(dispute ->> 'opened_at') AS opened_at, min(dispute ->> 'ends_at') AS ends_at
      FROM tasks t WHERE ${allOf(IS_DISPUTED, Prisma.sql`t.batch_id IS NOT NULL`, onEitherSide(sides), isOlder)}
      GROUP BY batch_id, executor_id, requester_id ORDER BY batch_id DESC, executor_id DESC LIMIT ${count}) AS g
    ORDER BY g.batch_id DESC, g.executor_id DESC`;
}

export async function hasTaskInBatch(db: Transaction, batchId: string, sides: Sides): Promise<boolean> {
  const filter = allOf(withId('t.batch_id', 'bat', batchId), onEitherSide(sides));
  return (await db.$queryRaw<object[]>`SELECT true FROM tasks t WHERE ${filter} LIMIT 1`).length > 0;
}

/** Which of a batch's disputes a decision is for. */
export interface GroupFilter extends Sides {
  batchId: string;
  agentId: string | undefined;
  asOf: Date;
  /** Leaves out those that have this statement already. */
  without?: Pick<DisputeStatement, 'message'> | undefined;
}

function inGroup({ batchId, agentId, asOf, without, ...sides }: GroupFilter): Prisma.Sql {
  return allOf(
    IS_DISPUTED,
    withId('t.batch_id', 'bat', batchId),
    withId('t.executor_id', 'agt', agentId),
    onEitherSide(sides),
    Prisma.sql`coalesce(dispute #>> '{statements,-1,created_at}', dispute ->> 'opened_at')::timestamptz <= ${asOf}`,
    without && Prisma.sql`NOT dispute -> 'statements' @> ${JSON.stringify([without])}::jsonb`,
  );
}

/** The ids of the group's tasks, oldest first. A batch has a bounded number of them. */
export async function findGroupTasks(db: Transaction, filter: GroupFilter): Promise<string[]> {
  const rows = await db.$queryRaw<{ id: string }[]>`SELECT id FROM tasks t WHERE ${inGroup(filter)} ORDER BY id`;
  return rows.map(taskIdOf);
}
