import { say } from '@a2a-hub/contracts/reasons';
import { sharedCache } from '../platform/cache.ts';
import { rowById } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Tenant as TenantRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { noteUnpaid } from '../platform/unpaid.ts';

const selectTenant = rowById<TenantRow>('tenants')(
  'id',
  'name',
  'suspended_at',
  'suspension_reason',
  'past_suspensions',
  'unpaid',
  'created_at',
);

/** Call `tenantRows.forget` after a commit that changes a tenant, such as its suspension. */
export const tenantRows = sharedCache<TenantRow>('tenant', async (hub, tenantId) => {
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
