import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import { type Member, type Role, ROLES } from '@a2a-hub/contracts/identity';
import { say } from '@a2a-hub/contracts/reasons';
import type { GrantedScope } from '@a2a-hub/contracts/scopes';
import { recordAudit } from '../events/index.ts';
import { lookSoon } from '../mail/index.ts';
import { type Actor, requireTenant } from '../platform/actor.ts';
import { sharedCache } from '../platform/cache.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { Membership, User } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { newestFirst } from '../platform/pages.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { withdrawInvitationsBy } from './inviters.ts';

export const ROLE_SCOPES: Record<Role, GrantedScope[]> = {
  owner: ['*'],
  member: ['read', 'tasks:send', 'tasks:execute', 'agents:write'],
  viewer: ['read'],
};

const roles = sharedCache<Role>('role', async (hub, pair) => {
  const [tenant_id, user_id] = pair.split('/');
  return ((await hub.db.membership.findFirst({ where: { tenant_id, user_id } }))?.role as Role | undefined) ?? null;
});

export function roleIn(hub: Hub, tenantId: string, userId: string): Promise<Role | null> {
  return roles.get(hub, `${tenantId}/${userId}`);
}

/** The person behind the actor, who may be acting as the operator. Null for a key. */
export function userIdOf(actor: Actor): string | null {
  return actor.id.startsWith('usr_') ? actor.id : null;
}

export function requirePerson(actor: Actor): string {
  const userId = userIdOf(actor);
  if (!userId) throw new HubError('forbidden', say('person_only'));
  return userId;
}

/** Keeps the account from being deleted until the commit. */
export async function lockUser(tx: Transaction, userId: string): Promise<User> {
  const [user] = await tx.$queryRaw<User[]>`SELECT * FROM users WHERE id = ${userId} FOR NO KEY UPDATE`;
  if (!user) throw notFound('account');
  return user;
}

function memberView({ user, role, created_at }: Membership & { user: User }): Member {
  return {
    user_id: user.id,
    name: user.name,
    email: user.email,
    role: role as Role,
    joined_at: created_at.toISOString(),
  };
}

async function announce(hub: Hub, tx: Transaction, actor: Actor, action: string, member: Membership): Promise<void> {
  const { tenant_id, user_id, role } = member;
  await recordAudit(hub, tx, actor, { action, subject_id: user_id, tenant_id, details: { role } });
  afterCommit(tx, () => roles.forget(hub, `${tenant_id}/${user_id}`));
}

/** Gives the person who acts at least this role. False when they had it, or a higher one. */
export async function join(hub: Hub, tx: Transaction, actor: Actor, tenantId: string, role: Role): Promise<boolean> {
  const person = { tenant_id: tenantId, user_id: actor.id };
  const data = { id: newId('mem'), ...person, role, created_at: hub.clock.now() };
  const joined = (await tx.membership.createMany({ data, skipDuplicates: true })).count > 0;
  const lower = { ...person, role: { in: ROLES.slice(ROLES.indexOf(role) + 1) } };
  if (!joined && (await tx.membership.updateMany({ where: lower, data: { role } })).count === 0) return false;
  await announce(hub, tx, actor, joined ? 'member.joined' : 'member.changed', data);
  await lookSoon(hub, tx, [tenantId]);
  return true;
}

export async function listMembers(hub: Hub, actor: Actor, query: PageQuery): Promise<Page<Member>> {
  const tenant_id = requireTenant(actor, 'read', 'admin');
  return newestFirst(
    query,
    (page) => hub.db.membership.findMany({ ...page, where: { ...page.where, tenant_id }, include: { user: true } }),
    memberView,
  );
}

/** The member, once it is sure that the tenant keeps an owner when they have `nextRole`. */
async function lockMember(
  tx: Transaction,
  actor: Actor,
  tenantId: string,
  userId: string,
  nextRole: Role | null,
): Promise<Membership & { user: User }> {
  await tx.$executeRaw`SELECT FROM tenants WHERE id = ${tenantId} FOR NO KEY UPDATE`;
  const member = await tx.membership.findFirst({
    where: { tenant_id: tenantId, user_id: userId },
    include: { user: true },
  });
  if (!member) throw notFound('member');
  const others = { tenant_id: tenantId, id: { not: member.id } };
  // A key can run a tenant that has no members.
  if (actor.kind === 'key' && nextRole === null && (await tx.membership.count({ where: others })) === 0) return member;
  const stepsDown = member.role === 'owner' && nextRole !== 'owner';
  if (stepsDown && (await tx.membership.count({ where: { ...others, role: 'owner' } })) === 0) {
    throw new HubError('conflict', say('last_owner'));
  }
  return member;
}

export async function changeRole(hub: Hub, actor: Actor, userId: string, role: Role): Promise<Member> {
  const tenantId = requireTenant(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    const member = { ...(await lockMember(tx, actor, tenantId, userId, role)), role };
    await tx.membership.update({ where: { id: member.id }, data: { role } });
    await announce(hub, tx, actor, 'member.changed', member);
    if (role !== 'owner') await withdrawInvitationsBy(hub, tx, actor, tenantId, `user:${userId}`);
    return memberView(member);
  });
}

export async function endMembership(hub: Hub, tx: Transaction, actor: Actor, member: Membership): Promise<void> {
  await tx.membership.delete({ where: { id: member.id } });
  await announce(hub, tx, actor, 'member.removed', member);
  await withdrawInvitationsBy(hub, tx, actor, member.tenant_id, `user:${member.user_id}`);
}

/** An owner removes a member, or a member leaves. */
export async function removeMember(hub: Hub, actor: Actor, userId: string): Promise<Member> {
  const tenantId = requireTenant(actor, actor.id === userId ? 'read' : 'admin');
  return transact(hub, actor, async (tx) => {
    const member = await lockMember(tx, actor, tenantId, userId, null);
    await endMembership(hub, tx, actor, member);
    return memberView(member);
  });
}
