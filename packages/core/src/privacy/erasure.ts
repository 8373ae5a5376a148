import type { EraseInput, Erasure } from '@a2a-hub/contracts/operations';
import { say } from '@a2a-hub/contracts/reasons';
import type { Dispute } from '@a2a-hub/contracts/settlements';
import { recordAudit, scheduleJobs } from '../events/index.ts';
import { eraseFiles } from '../files/index.ts';
import { eraseReports } from '../moderation/index.ts';
import { type Actor, readableTenant } from '../platform/actor.ts';
import { later, MINUTE_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { invalidField, notFound } from '../platform/errors.ts';
import { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { eraseBatches } from '../projects/index.ts';
import { visibleTenant } from '../tenants/index.ts';
import { eraseRetiredAgents } from './erase-agents.ts';
import { eraseTasks, TURN_MS } from './erase-tasks.ts';
import { deleteInBatches } from './retention.ts';
import { countUnerased, ERASED_TEXT, findDisputes, rewordDispute } from '../tasks/index.ts';

/** Its subject is the tenant, and it exists until the erasure is done. */
export const ERASE_JOB = 'tenant.erase';
const REQUESTED = 'tenant.erasure_requested';
const LOOK_AGAIN_MS = 10 * MINUTE_MS;

/** The audit trail is the record of a request. */
async function requestedAt(db: Transaction, tenantId: string): Promise<Date | undefined> {
  const where = { subject_id: tenantId, action: REQUESTED };
  return (await db.auditRecord.findFirst({ where, orderBy: { id: 'desc' } }))?.created_at;
}

async function erasureView(db: Transaction, tenantId: string): Promise<Erasure> {
  const until = await requestedAt(db, tenantId);
  if (!until) throw notFound('erasure');
  const isPending = (await db.outbox.count({ where: { kind: ERASE_JOB, subject_id: tenantId } })) > 0;
  return {
    tenant_id: tenantId,
    status: isPending ? 'pending' : 'done',
    tasks_left: isPending ? await countUnerased(db, tenantId, until) : 0,
    requested_at: until.toISOString(),
  };
}

/** Starts to erase all that the tenant has written so far. Its money, keys, members and listed agents stay. */
export async function requestErasure(hub: Hub, actor: Actor, tenantId: string, input: EraseInput): Promise<Erasure> {
  const own = readableTenant(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    await visibleTenant(tx, tenantId, own);
    if (input.confirm !== tenantId) {
      throw invalidField('confirm', say('erasure_unconfirmed'));
    }
    await recordAudit(hub, tx, actor, { action: REQUESTED, subject_id: tenantId, tenant_id: tenantId });
    await scheduleJobs(hub, tx, [
      { kind: ERASE_JOB, subject_id: tenantId, tenant_id: tenantId, due_at: hub.clock.now() },
    ]);
    return erasureView(tx, tenantId);
  });
}

export async function getErasure(hub: Hub, actor: Actor, tenantId: string): Promise<Erasure> {
  await visibleTenant(hub.db, tenantId, readableTenant(actor, 'read', 'admin'));
  return erasureView(hub.db, tenantId);
}

/** A requester erases every word about its task, and an executor its own. The amounts and the ruling stay. */
function withoutWords(dispute: Dispute, isRequester: boolean): Dispute {
  const { reason, statements, resolution } = dispute;
  const erasesNote = resolution?.note && (isRequester || resolution.by === 'concession');
  return {
    ...dispute,
    reason: isRequester ? ERASED_TEXT : reason,
    statements: statements.map((said) =>
      isRequester || said.party === 'executor' ? { ...said, message: ERASED_TEXT } : said,
    ),
    resolution: erasesNote ? { ...resolution, note: ERASED_TEXT } : resolution,
  };
}

/** False while one of the disputes is open. */
async function eraseDisputes(hub: Hub, tenantId: string, until: Date): Promise<boolean> {
  const disputed = await findDisputes(hub.db, tenantId, until);
  for (const task of disputed.filter(({ isSettled }) => isSettled)) {
    // The other party may have erased its words meanwhile.
    if (!(await rewordDispute(hub.db, task, withoutWords(task.dispute, task.isRequester)))) return false;
  }
  return disputed.every(({ isSettled }) => isSettled);
}

/** Ratings stay, so that nobody can rewrite a reputation by erasing. */
async function eraseReviews(hub: Hub, tenantId: string, until: Date): Promise<void> {
  await hub.db.review.updateMany({
    where: { reviewer_id: tenantId, comment: { not: null }, created_at: { lte: until } },
    data: { comment: null },
  });
  await hub.db.review.updateMany({
    where: { agent_tenant_id: tenantId, replied_at: { lte: until } },
    data: { reply: null, replied_at: null },
  });
}

/** As with disputes, a requester erases every word about its tasks, and an executor its own. */
async function eraseRefundReasons(hub: Hub, tenantId: string, until: Date): Promise<void> {
  await hub.db.refund.updateMany({
    where: { OR: [{ payer_id: tenantId }, { payee_id: tenantId, by_operator: false }], created_at: { lte: until } },
    data: { reason: ERASED_TEXT },
  });
}

/** Erases what can be erased now, and comes back for what is still in use. */
export async function eraseTenant(hub: Hub, tenantId: string): Promise<Date | null> {
  const until = await requestedAt(hub.db, tenantId);
  if (!until) return null;
  const tasks = { requesterId: tenantId, sentBy: until, settledBy: hub.clock.now() };
  if (!(await eraseTasks(hub, tasks))) return hub.clock.now();
  await eraseReviews(hub, tenantId, until);
  await eraseReports(hub, tenantId, until);
  await eraseRefundReasons(hub, tenantId, until);
  const deliveries = Prisma.sql`tenant_id = ${tenantId} AND status <> 'pending' AND created_at <= ${until}`;
  if (!(await deleteInBatches(hub, 'deliveries', deliveries))) return hub.clock.now();
  const files = await eraseFiles(hub, tenantId, until, performance.now() + TURN_MS);
  if (files === 'more') return hub.clock.now();
  const finished = [
    files === 'done',
    (await countUnerased(hub.db, tenantId, until)) === 0,
    await eraseDisputes(hub, tenantId, until),
    await eraseBatches(hub, tenantId, until),
    await eraseRetiredAgents(hub, tenantId),
  ];
  return finished.every(Boolean) ? null : later(hub.clock.now(), LOOK_AGAIN_MS);
}
