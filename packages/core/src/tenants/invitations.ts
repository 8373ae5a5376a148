import { randomBytes } from 'node:crypto';
import type { Page, PageQuery } from '@a2a-hub/contracts/common';
import type { Invitation, InvitationInput, NewInvitation, Role } from '@a2a-hub/contracts/identity';
import type { Tenant } from '@a2a-hub/contracts/tenants';
import { recordAudit } from '../events/audit-trail.ts';
import { type Actor, readableTenant } from '../platform/actor.ts';
import { DAY_MS, later } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, invalidField, notFound } from '../platform/errors.ts';
import type { Invitation as InvitationRow, Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { sha256Hex } from '../platform/json.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { join, requirePerson } from './members.ts';
import { tenantView, visibleTenant } from './tenants.ts';

const LIFETIME_MS = 7 * DAY_MS;

function invitationView(row: InvitationRow): Invitation {
  return {
    invitation_id: row.id,
    tenant_id: row.tenant_id,
    role: row.role as Role,
    email: row.email,
    created_at: row.created_at.toISOString(),
    expires_at: row.expires_at.toISOString(),
  };
}

export async function invite(hub: Hub, actor: Actor, input: InvitationInput): Promise<NewInvitation> {
  const own = readableTenant(actor, 'admin');
  const tenant_id = input.tenant_id ?? own;
  if (!tenant_id) throw invalidField('tenant_id', 'Name the tenant to invite to.');
  return transact(hub, actor, async (tx) => {
    await visibleTenant(tx, tenant_id, own);
    const { role, email } = input;
    const token = randomBytes(32).toString('base64url');
    const now = hub.clock.now();
    const times = { created_at: now, expires_at: later(now, LIFETIME_MS) };
    const row = await tx.invitation.create({
      data: { id: newId('inv'), tenant_id, role, email, token_hash: sha256Hex(token), ...times },
    });
    await recordAudit(hub, tx, actor, {
      action: 'invitation.created',
      subject_id: row.id,
      tenant_id,
      details: { role },
    });
    // In the fragment, which a browser sends to no server.
    return { ...invitationView(row), token, url: `${hub.settings.HUB_PUBLIC_URL}/join#${token}` };
  });
}

/** Those that can still be accepted. */
export async function listInvitations(hub: Hub, actor: Actor, query: PageQuery): Promise<Page<Invitation>> {
  const filter = { tenant_id: readableTenant(actor, 'admin'), expires_at: { gt: hub.clock.now() } };
  return newestFirst(
    query,
    (page) => hub.db.invitation.findMany({ ...page, where: { ...page.where, ...filter } }),
    invitationView,
  );
}

/** Deletes the invitation. Of two commits that try, one gets null. */
async function take(tx: Transaction, where: Prisma.InvitationWhereInput): Promise<InvitationRow | null> {
  const row = await tx.invitation.findFirst({ where });
  return row && (await tx.invitation.deleteMany({ where: { id: row.id } })).count > 0 ? row : null;
}

export async function withdrawInvitation(hub: Hub, actor: Actor, id: string): Promise<Invitation> {
  const own = readableTenant(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    const row = await take(tx, { id, tenant_id: own });
    if (!row) throw notFound('invitation');
    await recordAudit(hub, tx, actor, { action: 'invitation.withdrawn', subject_id: id, tenant_id: row.tenant_id });
    return invitationView(row);
  });
}

export async function acceptInvitation(hub: Hub, actor: Actor, token: string): Promise<Tenant> {
  const userId = requirePerson(actor);
  return transact(hub, actor, async (tx) => {
    const row = await take(tx, { token_hash: sha256Hex(token), expires_at: { gt: hub.clock.now() } });
    if (!row) throw new HubError('not_found', 'This invitation is used, withdrawn or expired. Ask for a new one.');
    const user = await tx.user.findUniqueOrThrow({ where: { id: userId } });
    if (row.email && row.email !== user.email) {
      throw new HubError('forbidden', 'This invitation is for another address. Sign in with the account that has it.');
    }
    await join(hub, tx, actor, row.tenant_id, row.role);
    return tenantView(await visibleTenant(tx, row.tenant_id, undefined));
  });
}
