import { recordAudit } from '../events/index.ts';
import type { Actor } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';

/** Records that whoever founds or joins the tenant has accepted the hub's terms, if it has any. */
export async function recordAcceptance(hub: Hub, tx: Transaction, actor: Actor, tenantId: string): Promise<void> {
  const url = hub.settings.HUB_TERMS_URL;
  if (!url) return;
  await recordAudit(hub, tx, actor, {
    action: 'terms.accepted',
    subject_id: actor.kind === 'system' ? tenantId : actor.id,
    tenant_id: tenantId,
    details: { terms_url: url },
  });
}
