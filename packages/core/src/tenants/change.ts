import type { TenantChange } from '@a2a-hub/contracts/tenants';
import { recordAudit } from '../events/index.ts';
import { type Actor, isOperator, readableTenant, requireOperator } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { afterCommit } from '../platform/transaction.ts';
import { changeContact } from './contact.ts';
import { refuseReservedName } from './reserved-names.ts';
import { tenantRows } from './tenant-state.ts';
import { tenantDetails, visibleTenant } from './tenants.ts';

/** Stores a change of a tenant within a larger commit, which then fills its wallet if that is due. */
export async function reviseTenant(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  tenantId: string,
  change: TenantChange,
): Promise<void> {
  const { id, name: formerName } = await visibleTenant(tx, tenantId, readableTenant(actor, 'admin'));
  const { name, billing_profile: profile, monthly_allowance: allowance } = change;
  const audit = (action: string, details = {}): Promise<unknown> =>
    recordAudit(hub, tx, actor, { action, subject_id: id, tenant_id: id, details });

  if (name !== undefined) {
    if (name !== formerName && !isOperator(actor)) refuseReservedName(hub, 'name', name, id);
    await tx.tenant.update({ where: { id }, data: { name } });
    await audit('tenant.renamed', { name });
  }
  await changeContact(hub, tx, actor, id, change);
  if (profile !== undefined) {
    await tx.tenant.update({ where: { id }, data: { billing_profile: profile ?? Prisma.DbNull } });
    // The trail cannot be erased, so it does not repeat the address.
    await audit('tenant.billing_profile_changed');
  }
  if (allowance !== undefined) {
    requireOperator(actor);
    const data = allowance?.micros
      ? { allowance_micros: allowance.micros, allowance_currency: allowance.currency ?? hub.settings.HUB_CURRENCY }
      : { allowance_micros: null, allowance_currency: null };
    const { monthly_allowance } = tenantDetails(await tx.tenant.update({ where: { id }, data }));
    await audit('tenant.allowance_changed', { ...monthly_allowance });
  }
  afterCommit(tx, () => tenantRows.forget(hub, id));
}
