/** Finds a page of tasks at a cost that does not grow with their number. */
import { SETTLEMENT_STATUSES, type SettlementStatus } from '@a2a-hub/contracts/settlements';
import { hasEnded, TASK_STATUSES, type TaskStatus } from '@a2a-hub/contracts/tasks';
import { later, SECOND_MS } from '../../platform/clock.ts';
import { allOf, type Condition, given } from '../../platform/conditions.ts';
import type { Transaction } from '../../platform/database.ts';
import { Prisma } from '../../platform/generated/client.ts';
import { firstUuidAt, toUuid } from '../../platform/ids.ts';

/** The two statuses of a task. The indexes of parties hold each stage's tasks in the order of their ids. */
export type Stage = [TaskStatus, SettlementStatus];

/** Postgres enforces that a task's money is `held` just as long as the task is open. */
const STAGES = TASK_STATUSES.flatMap((status) =>
  SETTLEMENT_STATUSES.filter((money) => (money === 'held') !== hasEnded(status)).map((money): Stage => [status, money]),
);

export function stagesWith(statuses?: readonly TaskStatus[], moneys?: readonly SettlementStatus[]): Stage[] {
  return STAGES.filter(([status, money]) => (statuses?.includes(status) ?? true) && (moneys?.includes(money) ?? true));
}

export function inStages(stages: Stage[]): Prisma.Sql {
  if (stages.length === STAGES.length) return Prisma.sql`true`;
  return Prisma.sql`(t.status || ' ' || t.settlement_status) = ANY (${stages.map((stage) => stage.join(' '))}::text[])`;
}

/** These two repeat the predicates of indexes, which Postgres uses only for a query that holds them. */
export const IS_UNUSUAL = Prisma.sql`(status <> 'completed' OR settlement_status <> 'settled')`;
const IS_OFF_CLOCK = Prisma.sql`(least(created_at, settled_at) - id_time(id) < interval '-5 seconds'
  OR created_at - id_time(id) > interval '5 seconds')`;
const CLOCK_SLACK_MS = 5 * SECOND_MS + 1;

/** Compares a column with an id, if one was given. Text that is no such id matches nothing. */
export function withId(column: string, prefix: string, id: string | undefined): Condition {
  return id !== undefined && Prisma.sql`${Prisma.raw(column)} = ${toUuid(prefix, id)}::uuid`;
}

export interface Search {
  stages: Stage[];
  /** On the task `t`. */
  filter: Prisma.Sql;
  /** What the filter narrows the search to: a party or an agent, a few tasks that an index finds, or nothing. */
  narrowsTo: 'party' | 'few' | 'all';
  period?: { column: 'created_at' | 'settled_at'; from: Date | undefined; to: Date | undefined };
  oldestFirst?: boolean;
  count: number;
}

/**
 * The range adds nothing, except that Postgres takes it to be narrow. Where nearly all tasks are in one stage, it would
 * otherwise expect each stage to be full, and look for the empty ones by reading every task in the order of its id.
 */
const IS_IN_STAGE = Prisma.sql`t.status = work AND t.settlement_status = money AND t.status BETWEEN work AND work`;

function selectIds({ stages, narrowsTo, oldestFirst, count }: Search, filter: Prisma.Sql): Prisma.Sql {
  const page = Prisma.sql`ORDER BY id ${Prisma.raw(oldestFirst ? 'ASC' : 'DESC')} LIMIT ${count}`;
  if (narrowsTo === 'few') return Prisma.sql`SELECT id FROM tasks t WHERE ${filter} AND ${inStages(stages)} ${page}`;
  const [statuses, moneys] = [stages.map(([status]) => status), stages.map(([, money]) => money)];
  const inEachStage = (condition: Prisma.Sql): Prisma.Sql => Prisma.sql`
    SELECT id FROM unnest(${statuses}::text[]::task_status[], ${moneys}::text[]::settlement_status[]) AS stage(work, money),
      LATERAL (SELECT id FROM tasks t WHERE ${IS_IN_STAGE} AND ${condition} ${page}) AS found`;
  if (narrowsTo === 'party') return Prisma.sql`${inEachStage(filter)} ${page}`;
  const wantsUsual = stages.some(([status, money]) => status === 'completed' && money === 'settled');
  return Prisma.sql`${inEachStage(allOf(filter, IS_UNUSUAL))}
    UNION ALL (SELECT id FROM tasks t WHERE ${wantsUsual} AND NOT ${IS_UNUSUAL} AND ${filter} ${page}) ${page}`;
}

const FEW_TASKS = 200;

/** The digits of the ids of the first tasks that the search finds, in no order: at least `count`, if there are. */
export async function searchTasks(db: Transaction, search: Search): Promise<string[]> {
  if (search.stages.length === 0) return [];
  const read = async (select: Prisma.Sql): Promise<string[]> =>
    (await db.$queryRaw<{ id: string }[]>(select)).map(({ id }) => id.replaceAll('-', ''));
  const { column, from, to } = search.period ?? {};
  const filter = allOf(search.filter, given(`t.${column} >=`, from), given(`t.${column} <`, to));
  if ((!from && !to) || search.narrowsTo === 'few') return read(selectIds(search, filter));

  // Ids begin with their time, so a period is a range of ids, and all that lies outside it is found by other indexes.
  const first = from && firstUuidAt(later(from, -CLOCK_SLACK_MS));
  const last = to && firstUuidAt(later(to, CLOCK_SLACK_MS));
  const outside = (indexed: Prisma.Sql): Prisma.Sql => Prisma.sql`
    SELECT id FROM (SELECT * FROM tasks t WHERE ${indexed} OFFSET 0) AS t
    WHERE ${filter} AND ${inStages(search.stages)} ORDER BY id DESC LIMIT ${search.count}`;
  const [inRange, offClock] = await Promise.all([
    read(selectIds(search, allOf(filter, given('t.id >=', first), given('t.id <', last)))),
    read(outside(IS_OFF_CLOCK)),
  ]);
  if (column !== 'settled_at' || !first || inRange.length === search.count) return [...inRange, ...offClock];

  // The index of `settled_at` holds everyone's tasks, so a party with few earlier ones is spared the walk through it.
  const isEarlier = given('t.id <', first);
  const own =
    search.narrowsTo === 'party' &&
    (await read(selectIds({ ...search, count: FEW_TASKS }, allOf(search.filter, isEarlier))));
  const settledLate =
    own && own.length < FEW_TASKS
      ? Prisma.sql`t.id = ANY (${own}::uuid[])`
      : allOf(isEarlier, given('t.settled_at >=', from), given('t.settled_at <', to));
  return [...inRange, ...offClock, ...(await read(outside(settledLate)))];
}

/** What several searches found, each once. */
export function newestFirst(found: string[][]): string[] {
  return [...new Set(found.flat())].sort().reverse();
}
