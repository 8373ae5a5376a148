/** The tasks that wait for a person. Each query walks one stage of an index, which holds no finished task. */
import type { Transaction } from '../../platform/database.ts';
import { Prisma } from '../../platform/generated/client.ts';
import { toUuid } from '../../platform/ids.ts';
import { IS_UNUSUAL } from './stages.ts';

const IS_DISPUTED = Prisma.sql`status IN ('completed', 'canceled') AND settlement_status = 'disputed' AND ${IS_UNUSUAL}`;
const IS_ANSWERED = Prisma.sql`dispute -> 'statements' @> '[{"party": "executor"}]'`;

export interface OpenDispute {
  settlement_id: string;
  micros: bigint;
  currency: string;
  is_answered: boolean;
  ends_at: Date;
}

/** The disputes that the tenant would lose if they ended now, or without a tenant all, the soonest first. */
export function disputesAgainst(db: Transaction, tenantId: string | null, most: number): Promise<OpenDispute[]> {
  const uuid = tenantId && toUuid('ten', tenantId);
  const against = Prisma.sql`(executor_tenant_id = ${uuid}::uuid AND NOT ${IS_ANSWERED} OR requester_id = ${uuid}::uuid AND ${IS_ANSWERED})`;
  return db.$queryRaw`
    SELECT id_of('stl', coalesce(settlement_id, id)) AS settlement_id, amount_micros AS micros, price_currency AS currency,
      ${IS_ANSWERED} AS is_answered, (dispute ->> 'ends_at')::timestamptz AS ends_at
    FROM tasks WHERE ${IS_DISPUTED} AND ${tenantId ? against : Prisma.sql`true`} ORDER BY ends_at, id LIMIT ${most}`;
}

export async function partiesToDisputes(db: Transaction): Promise<string[]> {
  const rows = await db.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT id_of('ten', party) AS id FROM tasks, unnest(ARRAY[requester_id, executor_tenant_id]) AS party
    WHERE ${IS_DISPUTED}`;
  return rows.map(({ id }) => id);
}

interface Asking {
  task_id: string;
  deadline: Date;
  currency: string;
}

export function pendingApprovals(
  db: Transaction,
  tenantId: string,
  most: number,
): Promise<(Asking & { micros: bigint; asked_at: Date })[]> {
  return db.$queryRaw`
    SELECT id_of('task', id) AS task_id, deadline, coalesce(offer ->> 'currency', currency) AS currency,
      (approval ->> 'micros')::bigint AS micros, status_at AS asked_at
    FROM tasks WHERE requester_id = ${toUuid('ten', tenantId)}::uuid AND status = 'auth_required' AND settlement_status = 'held'
      AND approval ->> 'status' = 'pending' ORDER BY id LIMIT ${most}`;
}

export function openOffers(
  db: Transaction,
  tenantId: string,
  most: number,
): Promise<(Asking & { offer_id: string; amount: string | null })[]> {
  return db.$queryRaw`
    SELECT id_of('task', id) AS task_id, deadline, offer ->> 'currency' AS currency, offer ->> 'offer_id' AS offer_id,
      offer ->> 'amount' AS amount
    FROM tasks WHERE requester_id = ${toUuid('ten', tenantId)}::uuid AND status = 'input_required' AND settlement_status = 'held'
      AND offer ->> 'status' = 'open' ORDER BY id LIMIT ${most}`;
}
