import type { EventConsumer, FedEvent } from '../events/index.ts';
import type { Transaction } from '../platform/database.ts';
import { rowsJson } from '../platform/json.ts';
import { loadWeightyEndings, taskEventsIn } from '../tasks/index.ts';
import { unpaidAmong } from '../tenants/index.ts';
import { isSelfDealt, type Observation, recordObservations } from './standings.ts';

type Owned = Observation & { agentTenantId: string };

function work(events: FedEvent[]): Owned[] {
  return taskEventsIn(events).flatMap(({ data, parties, created_at: at }): Owned | [] => {
    if (!data.outcome) return [];
    const seen = { agentId: data.agent_id, tenantId: parties.requesterId, agentTenantId: parties.agentTenantId, at };
    if (data.outcome === 'let_down') return { ...seen, kind: 'failed' };
    return { kind: 'completed', durationMs: data.outcome === 'delivered' ? data.duration_ms : undefined, ...seen };
  });
}

function checks(events: FedEvent[]): Owned[] {
  return taskEventsIn(events).flatMap(
    ({ data: { verdict, agent_id: agentId }, parties, created_at: at }): Owned | [] => {
      const { requesterId: tenantId, agentTenantId } = parties;
      return verdict ? { kind: 'check', verdict, agentId, tenantId, agentTenantId, at } : [];
    },
  );
}

/** An agent fails nothing while its owner is locked out. */
async function withoutExcused(tx: Transaction, seen: Owned[]): Promise<Owned[]> {
  const ownerIds = seen.filter(({ kind }) => kind === 'failed').map(({ agentTenantId }) => agentTenantId);
  if (ownerIds.length === 0) return seen;
  const where = { id: { in: [...new Set(ownerIds)] }, suspended_at: { not: null } };
  const suspended = await tx.tenant.findMany({ where, select: { id: true, suspended_at: true } });
  const isExcused = ({ kind, agentTenantId, at }: Owned): boolean =>
    kind === 'failed' && suspended.some(({ id, suspended_at }) => id === agentTenantId && suspended_at! <= at);
  return seen.filter((each) => !isExcused(each));
}

/** Adds up the fees that were paid with real money, and returns them together with the disputes that ended. */
async function settlements(tx: Transaction, events: FedEvent[]): Promise<Owned[]> {
  const closed = events.filter(({ type }) => type === 'settlement.settled' || type === 'settlement.refunded');
  if (closed.length === 0) return [];
  const taskIds = taskEventsIn(closed).map(({ subject_id }) => subject_id);
  const periodIds = closed
    .filter(({ data }) => 'subscription_id' in data)
    .map(({ data }) => (data['settlement'] as { settlement_id: string }).settlement_id);
  const ended = await loadWeightyEndings(tx, taskIds, periodIds);
  const fees = ended
    .filter(({ cash_fee_micros }) => cash_fee_micros > 0n)
    .map(({ payer_id, currency, cash_fee_micros }) => ({
      tenant_id: payer_id,
      currency,
      amount_micros: cash_fee_micros,
    }));
  if (fees.length > 0) {
    await tx.$executeRaw`
      INSERT INTO fees_paid AS f
      SELECT tenant_id, currency, sum(amount_micros) FROM json_populate_recordset(NULL::fees_paid, ${rowsJson(fees)}::json) GROUP BY 1, 2
      ON CONFLICT (tenant_id, currency) DO UPDATE SET amount_micros = f.amount_micros + excluded.amount_micros`;
  }
  return ended.map(({ agent_id, payer_id, payee_id, settled_at, executor_share }) => {
    const seen = { agentId: agent_id, tenantId: payer_id, agentTenantId: payee_id, at: settled_at };
    return executor_share === null
      ? { kind: 'fee', ...seen }
      : { ...seen, kind: 'dispute', lostShare: 1 - executor_share };
  });
}

/** Writes each agent's row once for a whole batch of events, so that no task waits for another to be counted. */
export const countOutcomes: EventConsumer = async (hub, tx, events) => {
  const seen = [...(await withoutExcused(tx, work(events))), ...checks(events), ...(await settlements(tx, events))];
  const unpaid = await unpaidAmong(
    hub,
    tx,
    seen.map(({ tenantId }) => tenantId),
  );
  const counted = seen.filter(
    ({ tenantId, agentTenantId }) => !unpaid.has(tenantId) && !isSelfDealt(hub, tenantId, agentTenantId),
  );
  await recordObservations(hub, tx, counted);
};
