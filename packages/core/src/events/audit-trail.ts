import { type Actor, actorLabel } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';

export interface AuditedChange {
  /** Such as `key.revoked`. */
  action: string;
  subject_id: string;
  /** The tenant whose things changed, who may read the record. */
  tenant_id: string | null;
  /** Never a credential or a task's content: the trail is kept for good. */
  details?: Record<string, string | number | boolean | null | string[]>;
}

export interface AuditRow extends Required<AuditedChange> {
  id: string;
  actor: string;
  created_at: Date;
}

export function auditRow(actor: Actor, change: AuditedChange, now: Date): AuditRow {
  return { details: {}, ...change, id: newId('aud'), actor: actorLabel(actor), created_at: now };
}

/** Records who made a change, in the commit that makes it. */
export async function recordAudit(hub: Hub, tx: Transaction, actor: Actor, change: AuditedChange): Promise<void> {
  await tx.auditRecord.create({ data: auditRow(actor, change, hub.clock.now()), select: { id: true } });
}
