/** Reads of settlements, whether of a task or of a subscription's period. */
import type { SettlementStatus } from '@a2a-hub/contracts/settlements';
import { cashFeeOf } from '../../ledger/index.ts';
import { allOf, given } from '../../platform/conditions.ts';
import { prepared, type Transaction } from '../../platform/database.ts';
import { type PeriodSettlement, Prisma } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { toUuid } from '../../platform/ids.ts';
import type { SettlementRow } from '../machine/state.ts';
import { taskIdOf, taskUuids } from './by-id.ts';
import { newestFirst, searchTasks, stagesWith, withId } from './stages.ts';
import { readSettlement, SETTLEMENT_COLUMNS, type StoredRow } from './task-rows.ts';

export interface AnySettlement extends Omit<SettlementRow, 'task_id'> {
  /** Null for a period. */
  task_id: string | null;
  /** Of a period that has ended: the days on which the subscriber had no access. */
  refunded_days?: number | null;
}

const NOT_OF_A_PERIOD = {
  task_id: null,
  usage: null,
  agreed_micros: null,
  trial: null,
  dispute: null,
  mandate: null,
  input_sha256: null,
  output_sha256: null,
  accept_by: null,
  locked_out: null,
};

function ofPeriod(period: PeriodSettlement): AnySettlement {
  return { ...period, ...NOT_OF_A_PERIOD, status: period.status as SettlementStatus };
}

const SETTLEMENTS = `SELECT ${SETTLEMENT_COLUMNS.join()} FROM tasks`;

const selectById = prepared<{ row: StoredRow }>(
  'settlement',
  `SELECT to_json(s) AS row FROM (
     ${SETTLEMENTS} WHERE id = $1 AND settlement_id IS NULL UNION ALL ${SETTLEMENTS} WHERE settlement_id = $1) AS s LIMIT 1`,
);

export async function loadSettlement(hub: Hub, id: string): Promise<AnySettlement | null> {
  const [found] = await selectById(hub, toUuid('stl', id));
  if (found) return readSettlement(found.row);
  const period = await hub.db.periodSettlement.findUnique({ where: { id } });
  return period && ofPeriod(period);
}

const selectOfTasks = prepared<{ row: StoredRow }>(
  'settlements_of_tasks',
  `SELECT to_json(s) AS row FROM unnest($1::uuid[]) AS wanted(uuid), LATERAL (${SETTLEMENTS} WHERE id = uuid OFFSET 0) AS s`,
);

export async function loadSettlements(hub: Hub, taskIds: string[], periodIds: string[]): Promise<AnySettlement[]> {
  const ofTasks = taskIds.length > 0 ? await selectOfTasks(hub, taskUuids(taskIds)) : [];
  const periods =
    periodIds.length > 0 ? await hub.db.periodSettlement.findMany({ where: { id: { in: periodIds } } }) : [];
  return [...ofTasks.map(({ row }) => readSettlement(row)), ...periods.map(ofPeriod)];
}

export interface EndedSettlement {
  payer_id: string;
  payee_id: string;
  agent_id: string;
  currency: string;
  settled_at: Date;
  /** Null unless a dispute ended it. One that a check opened counts only by a ruling, since the check may be impossible. */
  executor_share: number | null;
  /** The part of the fee that was paid with real money. */
  cash_fee_micros: bigint;
}

/** Those of the settlements that earned the hub real money, or that a dispute ended. */
export function loadWeightyEndings(
  tx: Transaction,
  taskIds: string[],
  periodIds: string[],
): Promise<EndedSettlement[]> {
  return tx.$queryRaw`
    SELECT payer_id, payee_id, agent_id, currency, settled_at, executor_share, coalesce(cash, 0)::bigint AS cash_fee_micros FROM (
      SELECT s.*, ${cashFeeOf(Prisma.sql`s.cause`)} AS cash FROM (
        SELECT t.* FROM unnest(${taskUuids(taskIds)}::uuid[]) AS wanted(uuid), LATERAL (
          SELECT id AS cause, id_of('ten', requester_id) AS payer_id, id_of('ten', executor_tenant_id) AS payee_id,
            id_of('agt', executor_id) AS agent_id, price_currency COLLATE "default" AS currency, settled_at,
            CASE WHEN NOT dispute ? 'by_check' OR dispute #>> '{resolution,by}' = 'operator'
              THEN (dispute #>> '{resolution,executor_share}')::float8 END AS executor_share
          FROM tasks WHERE id = uuid OFFSET 0) AS t
        UNION ALL
        SELECT uuid_of(id), payer_id, payee_id, agent_id, currency, settled_at, NULL FROM period_settlements
        WHERE id = ANY (${periodIds}::text[])) AS s OFFSET 0) AS ended
    WHERE cash > 0 OR executor_share IS NOT NULL`;
}

/** The oldest tasks after that one whose timers can run against the tenant: those it has to accept, and its disputes. */
export async function findTimedTasks(hub: Hub, tenantId: string, afterId: string, count: number): Promise<string[]> {
  const search = (column: string, moneys: SettlementStatus[]): Promise<string[]> => {
    const filter: Prisma.Sql = allOf(
      withId(column, 'ten', tenantId),
      given('t.id >', toUuid('task', afterId) ?? undefined),
    );
    return searchTasks(hub.db, {
      stages: stagesWith(undefined, moneys),
      filter,
      narrowsTo: 'party',
      oldestFirst: true,
      count,
    });
  };
  const found = [
    await search('t.requester_id', ['awaiting_acceptance', 'disputed']),
    await search('t.executor_tenant_id', ['disputed']),
  ];
  return newestFirst(found)
    .reverse()
    .slice(0, count)
    .map((id) => taskIdOf({ id }));
}
