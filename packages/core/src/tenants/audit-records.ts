import type { Page } from '@a2a-hub/contracts/common';
import type { AuditRecord, AuditTrailQuery } from '@a2a-hub/contracts/tenants';
import { type Actor, readableTenant } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { newestFirst } from '../platform/pages.ts';

/** Who changed what, newest first: a tenant's own trail, or any for the operator. */
export async function listAuditRecords(hub: Hub, actor: Actor, query: AuditTrailQuery): Promise<Page<AuditRecord>> {
  const { action } = query;
  const filter = {
    tenant_id: readableTenant(actor, 'admin') ?? query.tenant_id,
    subject_id: query.subject_id,
    OR: action ? [{ action }, { action: { startsWith: `${action.replace(/[\\%_]/g, '\\$&')}.` } }] : undefined,
  };
  return newestFirst(
    query,
    (page) => hub.db.auditRecord.findMany({ ...page, where: { ...page.where, ...filter } }),
    ({ id, details, created_at, ...record }) => ({
      audit_id: id,
      ...record,
      details: details as AuditRecord['details'],
      created_at: created_at.toISOString(),
    }),
  );
}
