import type { SettlementQuery } from '@a2a-hub/contracts/receipts';
import { z } from 'zod';
import { allOf, among, type Condition, given } from '../../platform/conditions.ts';
import { Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { type AnySettlement, loadSettlements } from './settlements.ts';
import { newestFirst, type Search, searchTasks, stagesWith, withId } from './stages.ts';

/** Whose settlements are read. Undefined is the operator, who reads everyone's. */
type ReaderId = string | undefined;

export interface Window {
  /** A position that `positionOf` gave. */
  before?: string | undefined;
  count: number;
}

export const Position = z.string().regex(/^[a-z]+_[\da-f]{32}$/);

/** Settlements are listed in the order of the tasks and periods that they are for. */
export function positionOf({ id, task_id }: AnySettlement): string {
  return task_id ?? id;
}

const digitsOf = (id: string): string => id.slice(id.indexOf('_') + 1);

/** With its prefix, where the table leaves that out. */
type IdColumn = [column: string, prefix?: string];

/** Where a table keeps the ids of a settlement. */
interface IdColumns extends Record<'agent' | 'payer' | 'payee', IdColumn> {
  /** Of the settlement itself, and of what it is for. */
  own: IdColumn[];
  /** The settlement's, where none is stored. */
  derived?: IdColumn;
}

const TASK_IDS: IdColumns = {
  own: [
    ['t.settlement_id', 'stl'],
    ['t.id', 'task'],
    ['t.subscription_id', 'sub'],
  ],
  derived: ['t.id', 'stl'],
  agent: ['t.executor_id', 'agt'],
  payer: ['t.requester_id', 'ten'],
  payee: ['t.executor_tenant_id', 'ten'],
};
const PERIOD_IDS: IdColumns = {
  own: [['id'], ['subscription_id']],
  agent: ['agent_id'],
  payer: ['payer_id'],
  payee: ['payee_id'],
};

/** What the words of a search can stand for. */
interface Sought {
  agentIds: string[];
  payerIds: string[];
  payeeIds: string[];
  /** For `LIKE`. Null when no id can end like that. */
  idPattern: string | null;
  /** The tasks whose own, settlement's or subscription's id may end so. Undefined when there are too many to list. */
  taskUuids: string[] | undefined;
}

/** As many as the indexes of ids' ends hold. */
const INDEXED_DIGITS = 7;
const MOST_CANDIDATES = 1000;

async function tasksEndingIn(hub: Hub, ending: string): Promise<string[] | undefined> {
  const start = ending.slice(-INDEXED_DIGITS).split('').reverse().join('');
  const startsSo = (column: string): Prisma.Sql =>
    Prisma.sql`id_backwards(${Prisma.raw(column)}) COLLATE "C" BETWEEN ${start} AND ${`${start}g`}`;
  const rows = await hub.db.$queryRaw<{ id: string }[]>`
    SELECT id FROM tasks WHERE ${startsSo('id')}
    UNION ALL SELECT id FROM tasks WHERE settlement_id IS NOT NULL AND ${startsSo('settlement_id')}
    UNION ALL SELECT id FROM tasks
    WHERE subscription_id = ANY (ARRAY(SELECT uuid_of(id) FROM subscriptions WHERE id LIKE ${`%${ending}`}))
    LIMIT ${MOST_CANDIDATES}`;
  return rows.length < MOST_CANDIDATES ? rows.map(({ id }) => id) : undefined;
}

/** An id may be given by its end, as the console shortens it. Only the operator may read a payee's name. */
async function soughtBy(hub: Hub, text: string, readerId: ReaderId): Promise<Sought> {
  const literal = (words: string): string => words.replace(/[\\%_]/g, '\\$&');
  const parts = text.toLowerCase().split(/…|\.{3}/);
  const ending = /^(?:[a-z]*_)?([\da-f]*)$/.exec(parts.at(-1)!)?.[1];
  const idPattern = ending === undefined ? null : `%${parts.map(literal).join('%')}`;
  const idsIn = async (table: string): Promise<string[]> => {
    const rows = await hub.db.$queryRaw<{ id: string }[]>`
      SELECT id FROM ${Prisma.raw(table)} WHERE id LIKE ${idPattern} OR id <> ${readerId ?? ''} AND name ILIKE ${`%${literal(text)}%`}`;
    return rows.map(({ id }) => id);
  };
  const [agentIds, payerIds] = await Promise.all([idsIn('agents'), idsIn('tenants')]);
  const payeeIds = readerId === undefined ? payerIds : [];
  const taskUuids = ending ? await tasksEndingIn(hub, ending) : undefined;
  return { agentIds, payerIds, payeeIds, idPattern, taskUuids };
}

function matching({ agentIds, payerIds, payeeIds, idPattern, taskUuids }: Sought, columns: IdColumns): Prisma.Sql {
  const isAmong = ([column, prefix]: IdColumn, ids: string[]): Condition =>
    ids.length > 0 && Prisma.sql`${Prisma.raw(column)} = ANY (${prefix ? ids.map(digitsOf) : ids})`;
  const endsSo = ([column, prefix]: IdColumn): Condition => {
    if (idPattern === null) return false;
    if (!prefix) return given(`${column} LIKE`, idPattern);
    if (taskUuids?.length === 0) return false;
    const isCandidate = taskUuids && Prisma.sql`t.id = ANY (${taskUuids}::uuid[])`;
    return allOf(isCandidate, given(`id_of('${prefix}', ${column}) LIKE`, idPattern));
  };
  const derived = columns.derived && endsSo(columns.derived);
  const ways = [
    isAmong(columns.agent, agentIds),
    isAmong(columns.payer, payerIds),
    isAmong(columns.payee, payeeIds),
    ...columns.own.map(endsSo),
    derived && allOf(Prisma.sql`t.settlement_id IS NULL`, derived),
  ];
  return Prisma.join([Prisma.sql`false`, ...ways.filter(Boolean)], ' OR ', '(', ')');
}

/** The digits of the ids of the newest tasks, and of the newest periods, whose settlements pass the filters. */
async function findPositions(
  hub: Hub,
  readerId: ReaderId,
  query: SettlementQuery,
  { before, count }: Window,
): Promise<{ tasks: string[]; periods: string[] }> {
  const sought = query.q ? await soughtBy(hub, query.q, readerId) : undefined;
  const tenantId = readerId ?? query.tenant_id;
  // An executor is not told of a task's project.
  if (query.project_id !== undefined && query.role === 'executor') return { tasks: [], periods: [] };
  const role = query.project_id === undefined ? query.role : 'requester';
  const roles = role ? [role] : (['requester', 'executor'] as const);
  // Each side that the tenant may be on walks its own index.
  const sides = tenantId === undefined ? [undefined] : roles.map((role) => (role === 'requester' ? 'payer' : 'payee'));
  const period = {
    column: query.date === 'settled' ? 'settled_at' : 'created_at',
    from: query.from,
    to: query.to,
  } as const;

  // Only a running timer can be paused.
  const moneys = query.locked_out ? (['awaiting_acceptance', 'disputed'] as const) : undefined;
  const stages = stagesWith(undefined, moneys).filter(([, money]) => query.status?.includes(money) ?? true);
  const ofTasks = allOf(
    given('t.price_currency =', query.currency),
    withId('t.executor_id', 'agt', query.agent_id),
    withId('t.id', 'task', query.task_id),
    withId('t.subscription_id', 'sub', query.subscription_id),
    withId('t.project_id', 'prj', query.project_id),
    query.batch_id === 'none' ? Prisma.sql`t.batch_id IS NULL` : withId('t.batch_id', 'bat', query.batch_id),
    query.locked_out && Prisma.sql`t.locked_out IS NOT NULL`,
    sought && matching(sought, TASK_IDS),
    given('t.id <', before && digitsOf(before)),
  );
  const batchId = query.batch_id === 'none' ? undefined : query.batch_id;
  const hasParty = (tenantId ?? query.agent_id ?? query.project_id ?? batchId) !== undefined;
  const narrowsTo: Search['narrowsTo'] = (query.task_id ?? query.subscription_id) ? 'few' : hasParty ? 'party' : 'all';
  const tasks = sides.map((side) => {
    const filter = allOf(side && withId(TASK_IDS[side][0], 'ten', tenantId), ofTasks);
    return searchTasks(hub.db, { stages, filter, narrowsTo, period, count });
  });

  const ofPeriods = allOf(
    Prisma.join(
      sides.map((side) => allOf(side && given(`${PERIOD_IDS[side][0]} =`, tenantId))),
      ' OR ',
      '(',
      ')',
    ),
    given('currency =', query.currency),
    given('agent_id =', query.agent_id),
    given('subscription_id =', query.subscription_id),
    given(`${period.column} >=`, period.from),
    given(`${period.column} <`, period.to),
    among('status', query.status),
    sought && matching(sought, PERIOD_IDS),
    given('id <', before && `stl_${digitsOf(before)}`),
  );
  const periods =
    (query.task_id ?? query.project_id ?? batchId) !== undefined || query.locked_out
      ? []
      : hub.db.$queryRaw<
          { id: string }[]
        >`SELECT id FROM period_settlements WHERE ${ofPeriods} ORDER BY id DESC LIMIT ${count}`;
  const [foundPeriods, ...foundTasks] = await Promise.all([periods, ...tasks]);
  return { tasks: newestFirst(foundTasks), periods: foundPeriods.map(({ id }) => digitsOf(id)) };
}

/** The newest settlements in the window that pass the filters. */
export async function findSettlements(
  hub: Hub,
  readerId: ReaderId,
  query: SettlementQuery,
  window: Window,
): Promise<AnySettlement[]> {
  const { tasks, periods } = await findPositions(hub, readerId, query, window);
  const places = new Map(
    newestFirst([tasks, periods])
      .slice(0, window.count)
      .map((digits, place) => [digits, place]),
  );
  const idsOf = (prefix: string, found: string[]): string[] =>
    found.filter((digits) => places.has(digits)).map((digits) => `${prefix}_${digits}`);
  const placeOf = (settlement: AnySettlement): number => places.get(digitsOf(positionOf(settlement)))!;
  return (await loadSettlements(hub, idsOf('task', tasks), idsOf('stl', periods))).sort(
    (a, b) => placeOf(a) - placeOf(b),
  );
}

/** Stops counting at `most`. */
export async function countSettlements(
  hub: Hub,
  readerId: ReaderId,
  query: SettlementQuery,
  most: number,
): Promise<number> {
  const { tasks, periods } = await findPositions(hub, readerId, query, { count: most });
  return Math.min(tasks.length + periods.length, most);
}
