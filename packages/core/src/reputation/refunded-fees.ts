/** A fee that was refunded no longer backs its tenant's votes. */
import { amountMicros } from '@a2a-hub/contracts/decimal';
import { type EventConsumer, scheduleJobs } from '../events/index.ts';
import { SYSTEM } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { backings, recordObservations } from './standings.ts';

/** Its subject is the tenant whose votes have lost backing. */
export const REWEIGH_JOB = 'reputation.reweigh';
const AGENTS_PER_RUN = 200;

export const takeBackFees: EventConsumer = async (hub, tx, events) => {
  for (const { type, data } of events) {
    if (type !== 'refund.created') continue;
    const {
      requester_id: tenant_id,
      currency,
      cash_fee,
    } = data as Record<'requester_id' | 'currency' | 'cash_fee', string>;
    // Rounding can move a millionth of a fee from gifts to cash, and then the amount has a sign.
    const micros = cash_fee.startsWith('-') ? -amountMicros(cash_fee.slice(1)) : amountMicros(cash_fee);
    if (micros === 0n) continue;
    await tx.$executeRaw`
      INSERT INTO fees_paid AS f VALUES (${tenant_id}, ${currency}, ${-micros})
      ON CONFLICT (tenant_id, currency) DO UPDATE SET amount_micros = f.amount_micros + excluded.amount_micros`;
    await scheduleJobs(hub, tx, [{ kind: REWEIGH_JOB, subject_id: tenant_id, tenant_id, due_at: hub.clock.now() }]);
  }
};

/** Lowers some of the tenant's votes to the backing that it has now, and comes back for the rest. */
export function reweighVotes(hub: Hub, tenantId: string): Promise<Date | null> {
  return transact(hub, SYSTEM, async (tx) => {
    const backing = (await backings(hub, tx, [tenantId]))(tenantId);
    const votes = await tx.$queryRaw<{ agent_id: string }[]>`
      SELECT DISTINCT agent_id FROM votes WHERE tenant_id = ${tenantId} AND backing > ${backing}::float8 + 1e-12
      LIMIT ${AGENTS_PER_RUN}`;
    const at = hub.clock.now();
    await recordObservations(
      hub,
      tx,
      votes.map(({ agent_id }) => ({ kind: 'fee', agentId: agent_id, tenantId, at })),
    );
    return votes.length === AGENTS_PER_RUN ? at : null;
  });
}
