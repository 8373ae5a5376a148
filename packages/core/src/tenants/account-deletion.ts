import { say } from '@a2a-hub/contracts/reasons';
import { recordAudit } from '../events/index.ts';
import type { Actor } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { User } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { forgetAddress } from './contact.ts';
import { endMembership, lockUser, requirePerson } from './members.ts';
import { endSessionsOf } from './sessions.ts';

function identityTag(hub: Hub, { issuer, subject }: User): string {
  return hub.vault.mac('former_founder', JSON.stringify([issuer, subject]));
}

/** Whether the same person founded a tenant with an account that they have since deleted. */
export async function foundedBefore(hub: Hub, tx: Transaction, user: User): Promise<boolean> {
  return (await tx.formerFounder.count({ where: { identity_tag: identityTag(hub, user) } })) > 0;
}

/** A team is never left with members and no owner. A tenant with no members is left to its keys. */
async function leaveEveryTenant(hub: Hub, tx: Transaction, actor: Actor, user_id: string): Promise<void> {
  await tx.$executeRaw`
    SELECT FROM tenants WHERE id IN (SELECT tenant_id FROM memberships WHERE user_id = ${user_id})
    ORDER BY id FOR NO KEY UPDATE`;
  for (const member of await tx.membership.findMany({ where: { user_id }, include: { tenant: true } })) {
    const others = { tenant_id: member.tenant_id, id: { not: member.id } };
    const isLastOwner =
      member.role === 'owner' && !(await tx.membership.count({ where: { ...others, role: 'owner' } }));
    if (isLastOwner && (await tx.membership.count({ where: others })) > 0) {
      throw new HubError('conflict', say('owns_team_alone', { name: member.tenant.name }));
    }
    await endMembership(hub, tx, actor, member);
  }
}

/** Deletes the person who acts, with their name and address. What they did stays on record under a bare id. */
export async function deleteAccount(hub: Hub, actor: Actor): Promise<void> {
  const id = requirePerson(actor);
  await transact(hub, actor, async (tx) => {
    const user = await lockUser(tx, id);
    await leaveEveryTenant(hub, tx, actor, id);
    const OR = [{ created_by: `operator:${id}` }, ...(user.email ? [{ email: user.email }] : [])];
    await tx.invitation.deleteMany({ where: { OR } });
    if (user.founded_at && hub.settings.HUB_STARTING_CREDIT > 0n) {
      await tx.formerFounder.createMany({ data: { identity_tag: identityTag(hub, user) }, skipDuplicates: true });
    }
    await endSessionsOf(hub, tx, id);
    await tx.user.delete({ where: { id } });
    if (user.email) await forgetAddress(hub, tx, actor, user.email);
    await recordAudit(hub, tx, actor, { action: 'account.deleted', subject_id: id, tenant_id: null });
  });
}
