import { randomBytes } from 'node:crypto';
import type { Page } from '@a2a-hub/contracts/common';
import type {
  Invitation,
  InvitationInput,
  InvitationPreview,
  InvitationQuery,
  JoinedTenant,
  NewInvitation,
  Role,
} from '@a2a-hub/contracts/identity';
import { say } from '@a2a-hub/contracts/reasons';
import { recordAudit } from '../events/index.ts';
import { readLinkToken, signLinkToken } from '../mail/index.ts';
import { type Actor, actorLabel, readableTenant } from '../platform/actor.ts';
import { DAY_MS, later } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, invalidField, notFound } from '../platform/errors.ts';
import type { Invitation as InvitationRow, Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { sha256Hex } from '../platform/json.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { mailInvitation } from './invitation-mail.ts';
import { lockInviter } from './inviters.ts';
import { join, lockUser, requirePerson } from './members.ts';
import { isOperatorUser } from './sessions.ts';
import { tenantView, visibleTenant } from './tenants.ts';
import { recordAcceptance } from './terms.ts';

const LIFETIME_MS = 7 * DAY_MS;

function invitationView(row: InvitationRow): Invitation {
  return {
    invitation_id: row.id,
    tenant_id: row.tenant_id,
    role: row.role as Role,
    email: row.email,
    created_by: row.created_by,
    created_at: row.created_at.toISOString(),
    expires_at: row.expires_at.toISOString(),
  };
}

export async function invite(hub: Hub, actor: Actor, input: InvitationInput): Promise<NewInvitation> {
  const own = readableTenant(actor, 'admin');
  const tenant_id = input.tenant_id ?? own;
  if (!tenant_id) throw invalidField('tenant_id', 'Name the tenant to invite to.');
  return transact(hub, actor, async (tx) => {
    const { name } = await visibleTenant(tx, tenant_id, own);
    await lockInviter(tx, actor);
    const { role, email } = input;
    const token = randomBytes(32).toString('base64url');
    const now = hub.clock.now();
    const times = { created_at: now, expires_at: later(now, LIFETIME_MS) };
    const row = await tx.invitation.create({
      data: {
        id: newId('inv'),
        tenant_id,
        role,
        email,
        token_hash: sha256Hex(token),
        created_by: actorLabel(actor),
        ...times,
      },
    });
    await recordAudit(hub, tx, actor, {
      action: 'invitation.created',
      subject_id: row.id,
      tenant_id,
      details: { role },
    });
    // In the fragment, which a browser sends to no server.
    const url = `${hub.settings.HUB_PUBLIC_URL}/join#${token}`;
    const mailed = await mailInvitation(hub, tx, actor, row, { name, url, language: input.language });
    return { ...invitationView(row), token, url, mailed };
  });
}

/** Those that can still be accepted. */
export async function listInvitations(hub: Hub, actor: Actor, query: InvitationQuery): Promise<Page<Invitation>> {
  const filter = { tenant_id: readableTenant(actor, 'admin') ?? query.tenant_id, expires_at: { gt: hub.clock.now() } };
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

/** An operator's address can be taken off the list between two starts, which no command sees. */
async function isFromFormerOperator(hub: Hub, db: Transaction, { created_by }: InvitationRow): Promise<boolean> {
  const id = /^operator:(usr_\w+)$/.exec(created_by ?? '')?.[1];
  return id !== undefined && !isOperatorUser(hub, await db.user.findUniqueOrThrow({ where: { id } }));
}

function invitationGone(): HubError {
  return new HubError('not_found', say('invitation_gone'));
}

/** A second token, for the person whose address the invitation names. The hub keeps only a hash of the first. */
export function addresseeToken(hub: Hub, id: string): string {
  return signLinkToken(hub, 'invitation', { id });
}

async function openInvitation(hub: Hub, db: Transaction, token: string): Promise<InvitationRow> {
  const named = readLinkToken<{ id: string }>(hub, 'invitation', token) ?? { token_hash: sha256Hex(token) };
  const where = { ...named, expires_at: { gt: hub.clock.now() } };
  const row = await db.invitation.findFirst({ where });
  if (!row || (await isFromFormerOperator(hub, db, row))) throw invitationGone();
  return row;
}

/** What whoever has the link may know before accepting. */
export async function previewInvitation(hub: Hub, token: string): Promise<InvitationPreview> {
  const { tenant_id, role, email, expires_at } = invitationView(await openInvitation(hub, hub.db, token));
  const { name } = await visibleTenant(hub.db, tenant_id, undefined);
  return { tenant_id, tenant_name: name, role, addressed: email !== null, expires_at };
}

/** A member's role rises to the invitation's. One that would change nothing is kept for whom it was meant. */
export async function acceptInvitation(hub: Hub, actor: Actor, token: string): Promise<JoinedTenant> {
  const user_id = requirePerson(actor);
  return transact(hub, actor, async (tx) => {
    const user = await lockUser(tx, user_id);
    const { id, tenant_id, email, role } = await openInvitation(hub, tx, token);
    if (email && email !== user.email) {
      const detail = user.email ? say('invitation_for_other') : say('email_unverified');
      throw new HubError('forbidden', detail, { reason: user.email ? 'other_address' : 'address_unverified' });
    }
    const invitation_used = await join(hub, tx, actor, tenant_id, role as Role);
    if (invitation_used && !(await take(tx, { id }))) throw invitationGone();
    if (invitation_used) await recordAcceptance(hub, tx, actor, tenant_id);
    const member = await tx.membership.findFirstOrThrow({ where: { tenant_id, user_id }, include: { tenant: true } });
    return { ...tenantView(member.tenant), role: member.role as Role, invitation_used };
  });
}
