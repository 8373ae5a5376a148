import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { SettlementWithReceipt, SettlementQuery } from '@a2a-hub/contracts/receipts';
import { isOpen, type Settlement } from '@a2a-hub/contracts/settlements';
import { type Actor, reaches, readingHirer } from '../platform/actor.ts';
import { notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { decodeCursor, toPage } from '../platform/pages.ts';
import {
  countSettlements,
  findSettlements,
  loadSettlement,
  Position,
  positionOf,
  reachesTask,
  settlementView,
} from '../tasks/index.ts';
import { exportPages } from '../platform/csv.ts';
import { receiptsOf } from '../payments/index.ts';
import { requireInOrder } from './statements.ts';

function readerOf(actor: Actor): string | undefined {
  return readingHirer(actor, 'read', 'billing', 'tasks:send', 'tasks:execute');
}

/** A project's key sees only the settlements of its project. */
function withinReach(actor: Actor, query: SettlementQuery): SettlementQuery {
  if (actor.projectId === undefined) return query;
  return { ...query, project_id: reaches(actor, query.project_id ?? actor.projectId) ? actor.projectId : '' };
}

/** Names each requester but the reader itself. */
async function withCustomers(hub: Hub, readerId: string | undefined, settlements: Settlement[]): Promise<Settlement[]> {
  const ids = [...new Set(settlements.map((each) => each.requester_id))].filter((id) => id !== readerId);
  if (ids.length === 0) return settlements;
  const tenants = await hub.db.tenant.findMany({ where: { id: { in: ids } }, select: { id: true, name: true } });
  const names = new Map(tenants.map(({ id, name }) => [id, name]));
  return settlements.map((each) => ({ ...each, requester_name: names.get(each.requester_id) }));
}

export async function getSettlement(hub: Hub, actor: Actor, id: string): Promise<SettlementWithReceipt> {
  const tenantId = readerOf(actor);
  const row = await loadSettlement(hub, id);
  const seesMandate = tenantId === undefined || tenantId === row?.payer_id;
  if (!row || !(seesMandate || tenantId === row.payee_id) || !(await reachesTask(hub, actor, row.task_id)))
    throw notFound('settlement');
  const signed = await receiptsOf(hub, row);
  const [settlement] = await withCustomers(hub, tenantId, [settlementView(row)]);
  return {
    ...settlement!,
    receipt: signed?.receipt ?? null,
    payment_receipt: seesMandate ? (signed?.payment_receipt ?? null) : null,
    mandate: seesMandate ? row.mandate : null,
  };
}

export async function listSettlements(hub: Hub, actor: Actor, query: SettlementQuery): Promise<Page<Settlement>> {
  const readerId = readerOf(actor);
  requireInOrder(query);
  const window = { before: decodeCursor(query.cursor, Position), count: query.limit + 1 };
  const page = toPage(await findSettlements(hub, readerId, withinReach(actor, query), window), query.limit, positionOf);
  return { ...page, items: await withCustomers(hub, readerId, page.items.map(settlementView)) };
}

/** A spreadsheet adds up whole columns, so money that is only held is kept out of `charged` and `fee`. */
function sumsOf({ status, amount, fee }: Settlement): Record<'charged' | 'held' | 'fee', string> {
  const nothing = formatAmount(0n);
  return isOpen(status) ? { charged: nothing, held: amount, fee: nothing } : { charged: amount, held: nothing, fee };
}

export async function exportSettlements(hub: Hub, actor: Actor, query: SettlementQuery): Promise<string> {
  const readerId = readerOf(actor);
  return exportPages(
    (most) => countSettlements(hub, readerId, withinReach(actor, query), most),
    async (window) => {
      const page = await listSettlements(hub, actor, { ...query, ...window });
      const ids = [...new Set(page.items.map((item) => item.executor_id))];
      const agents = await hub.db.agent.findMany({ where: { id: { in: ids } }, select: { id: true, name: true } });
      const names = new Map(agents.map(({ id, name }) => [id, name]));
      const items = page.items.map((item) => ({ ...item, ...sumsOf(item), agent_name: names.get(item.executor_id) }));
      return { ...page, items };
    },
    [
      'settlement_id',
      'created_at',
      'settled_at',
      'status',
      'amount',
      'fee',
      'currency',
      'requester_id',
      'executor_id',
      'agent_name',
      'task_id',
      'subscription_id',
      'from_wallet',
      'to_wallet',
      'charged',
      'held',
      'refunded_days',
      'refunded_amount',
      'requester_name',
    ],
  );
}
