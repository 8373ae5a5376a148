import type { Tenant, TenantChange } from '@a2a-hub/contracts/tenants';
import { type JobHandler, scheduleJobs } from '../events/index.ts';
import { type Actor, SYSTEM } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { reviseTenant, tenantDetails } from '../tenants/index.ts';
import { startOf } from './spans.ts';
import { lockWallet, postAndTell } from './wallets.ts';

/** Its subject is the tenant, and it exists while the tenant has an allowance. */
export const ALLOWANCE_JOB = 'wallet.allowance';

/** A month's turn is used even when the wallet needs nothing. Returns when the next is due. */
async function fillIfDue(hub: Hub, tx: Transaction, id: string): Promise<Date | null> {
  await tx.$executeRaw`SELECT FROM tenants WHERE id = ${id} FOR NO KEY UPDATE`;
  const { allowance_micros, allowance_currency, allowance_month } = await tx.tenant.findUniqueOrThrow({
    where: { id },
  });
  if (allowance_micros === null || allowance_currency === null) return null;
  const month = startOf('month', hub.clock.now());
  if (allowance_month && allowance_month >= month) return startOf('month', allowance_month, 1);

  await tx.tenant.update({ where: { id }, data: { allowance_month: month } });
  const wallet = await lockWallet(hub, tx, id, allowance_currency);
  const short =
    allowance_micros - (wallet.promotional_micros + wallet.paid_in_micros + wallet.earned_micros + wallet.held_micros);
  if (short > 0n) {
    const reference = `allowance:${id}:${month.toISOString().slice(0, 7)}`;
    const cause = { kind: 'credit', reference, note: 'Monthly allowance' } as const;
    await postAndTell(hub, tx, SYSTEM, wallet, cause, { promotions: -short, promotional: short });
  }
  return startOf('month', month, 1);
}

export const fillAllowance: JobHandler = (hub, tenantId) => transact(hub, SYSTEM, (tx) => fillIfDue(hub, tx, tenantId));

/** A first allowance fills the wallet in the same commit. */
export function changeTenant(hub: Hub, actor: Actor, id: string, change: TenantChange): Promise<Tenant> {
  return transact(hub, actor, async (tx) => {
    await reviseTenant(hub, tx, actor, id, change);
    if (change.monthly_allowance !== undefined) {
      const due_at = await fillIfDue(hub, tx, id);
      await scheduleJobs(hub, tx, [{ kind: ALLOWANCE_JOB, subject_id: id, tenant_id: id, due_at }]);
    }
    return tenantDetails(await tx.tenant.findUniqueOrThrow({ where: { id } }));
  });
}
