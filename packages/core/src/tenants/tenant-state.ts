import { say } from '@a2a-hub/contracts/reasons';
import { sharedCache } from '../platform/cache.ts';
import { rowById } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Tenant as TenantRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { noteUnpaid } from '../platform/unpaid.ts';

/** What every request needs to know of its tenant. */
export type TenantState = Omit<TenantRow, 'billing_profile' | `contact_${string}` | `allowance_${string}`>;

const selectTenant = rowById<TenantState>('tenants')(
  'id',
  'name',
  'suspended_at',
  'suspension_reason',
  'past_suspensions',
  'terms_url',
  'terms_accepted_at',
  'unpaid',
  'created_at',
);

/** Call `tenantRows.forget` after a commit that changes a tenant, such as its suspension. */
export const tenantRows = sharedCache<TenantState>('tenant', async (hub, tenantId) => {
  const tenant = await selectTenant(hub, tenantId);
  noteUnpaid(tenantId, tenant?.unpaid ?? false);
  return tenant;
});

export function tenantSuspended(): HubError {
  return new HubError('tenant_suspended', say('tenant_suspended'));
}

export async function refuseSuspended(hub: Hub, tenantId: string): Promise<void> {
  if ((await tenantRows.get(hub, tenantId))?.suspended_at) throw tenantSuspended();
}
