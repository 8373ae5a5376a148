import { say } from '@a2a-hub/contracts/reasons';
import { invalidField } from '../platform/errors.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { PRODUCT_NAME } from '../platform/settings.ts';
import { lookalikeFinder } from './lookalikes.ts';

const finderOf = perHub(({ settings }) =>
  lookalikeFinder([...new Set([settings.HUB_NAME, PRODUCT_NAME, ...settings.HUB_RESERVED_NAMES])]),
);

/**
 * Refuses a name that would pass for the operator's. The code is `name_taken`, on which the SDKs look for their own
 * listing of that name, so an agent that had the name before it was reserved can still be sold.
 */
export function refuseReservedName(hub: Hub, field: string, name: string, tenantId?: string): void {
  if (tenantId && hub.settings.HUB_OFFICIAL_TENANTS.includes(tenantId)) return;
  const reserved = finderOf(hub)(name);
  if (reserved) throw invalidField(field, say('name_reserved', { reserved }), 'name_taken');
}
