import { sizeText } from '@a2a-hub/contracts/file-parts';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import type { Transaction } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { isUnpaid, UNPAID_FILE_BYTES } from '../tenants/index.ts';

/** The most that all of a tenant's files may hold, before it has paid and after. */
export function fileQuotas({ settings: { HUB_TENANT_FILE_BYTES: paid } }: Hub): { unpaid: number; paid: number } {
  return { unpaid: Math.min(paid, UNPAID_FILE_BYTES), paid };
}

export async function fileQuota(hub: Hub, tenantId: string): Promise<number> {
  return fileQuotas(hub)[(await isUnpaid(hub, tenantId)) ? 'unpaid' : 'paid'];
}

export function requireFileSize({ settings: { HUB_FILE_MAX_BYTES: most } }: Hub, size: number): void {
  if (size <= most) return;
  throw new HubError('too_large', say('file_too_large', { size: sizeText(most) }), { limit_bytes: most });
}

/** Call it after the change of a file, whose trigger has locked the tenant's sums. Returns the bytes that are left. */
export async function requireWithinQuota(tx: Transaction, tenantId: string, quota: number): Promise<number> {
  const { bytes, files } = await tx.fileUsage.findUniqueOrThrow({ where: { tenant_id: tenantId } });
  if (bytes > quota) {
    throw new HubError('too_large', say('file_quota_reached', { size: sizeText(quota) }), { limit_bytes: quota });
  }
  if (files > LIMITS.filesPerTenant)
    throw new HubError('too_large', say('too_many_files', { limit: LIMITS.filesPerTenant }));
  return quota - Number(bytes);
}
