import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import { listAgents } from '../agents/index.ts';
import { recordAudit } from '../events/index.ts';
import { listFiles } from '../files/index.ts';
import { listWallets } from '../ledger/index.ts';
import { listOwnReports } from '../moderation/index.ts';
import { listWebhooks } from '../notifications/index.ts';
import { listPayouts, listRefunds, listTopUps } from '../payments/index.ts';
import { eachInvoice, listSettlements } from '../books/index.ts';
import { type Actor, readableTenant } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { listMandateKeys, listSubscriptions } from '../pricing/index.ts';
import { listBatches, listProjects, unsentRows } from '../projects/index.ts';
import { listReviews } from '../reputation/index.ts';
import { listTasks } from '../tasks/index.ts';
import { listAuditRecords, listKeys, listMembers, tenantDetails, visibleTenant } from '../tenants/index.ts';

/** The API's own lists, so that an export shows a tenant exactly what it may see. */
const LISTS: Record<string, (hub: Hub, actor: Actor, page: PageQuery) => Promise<Page<unknown>>> = {
  member: listMembers,
  key: (hub, actor, page) => listKeys(hub, actor, { ...page, include_revoked: true }),
  mandate_key: listMandateKeys,
  webhook: listWebhooks,
  agent: listAgents,
  project: listProjects,
  batch: listBatches,
  task: listTasks,
  file: listFiles,
  review: listReviews,
  report: listOwnReports,
  wallet: listWallets,
  settlement: (hub, actor, page) => listSettlements(hub, actor, { ...page, format: 'json' }),
  refund: listRefunds,
  subscription: listSubscriptions,
  top_up: listTopUps,
  payout: listPayouts,
  audit_record: listAuditRecords,
};

const line = (type: string, data: unknown): string => `${JSON.stringify({ type, data })}\n`;

/** Lines of JSON, read a page at a time as they are sent. Access is checked before this returns. */
export async function exportTenant(hub: Hub, actor: Actor, tenantId: string): Promise<AsyncIterable<string>> {
  const tenant = await visibleTenant(hub.db, tenantId, readableTenant(actor, 'admin'));
  await recordAudit(hub, hub.db, actor, { action: 'tenant.exported', subject_id: tenantId, tenant_id: tenantId });
  const reader: Actor = { kind: 'user', id: actor.id, tenantId, scopes: ['*'], answerMemory: actor.answerMemory };

  async function* lines(): AsyncGenerator<string> {
    yield line('tenant', tenantDetails(tenant));
    for (const [type, list] of Object.entries(LISTS)) {
      let cursor: string | undefined;
      do {
        const page = await list(hub, reader, { limit: 100, cursor });
        for (const item of page.items) yield line(type, item);
        cursor = page.next_cursor ?? undefined;
      } while (cursor);
    }
    for await (const invoice of eachInvoice(hub, reader)) yield line('invoice', invoice);
    for await (const row of unsentRows(hub, tenantId)) yield line('batch_row', row);
    yield line('end', { exported_at: hub.clock.now() });
  }
  return lines();
}
