import { PageQuery, pageOf } from '@a2a-hub/contracts/common';
import {
  Invitation,
  InvitationAcceptance,
  InvitationInput,
  InvitationParams,
  InvitationPreview,
  InvitationQuery,
  JoinedTenant,
  Member,
  MemberChange,
  MemberParams,
  NewInvitation,
} from '@a2a-hub/contracts/identity';
import { Tenant, TenantInput } from '@a2a-hub/contracts/tenants';
import { signUpTenant } from '@a2a-hub/core/ledger';
import type { Actor } from '@a2a-hub/core/platform/actor';
import {
  acceptInvitation,
  changeRole,
  countRequest,
  invite,
  listInvitations,
  listMembers,
  previewInvitation,
  removeMember,
  switchTenant,
  withdrawInvitation,
} from '@a2a-hub/core/tenants';
import { languageOf } from '../http/language.ts';
import { type Call, type Route, route } from '../http/route.ts';
import { sessionToken } from '../http/session-cookie.ts';

const tag = 'Teams';

async function enter<Entered extends Tenant>(tenant: Entered, { hub, actor, request }: Call<Actor>): Promise<Entered> {
  await switchTenant(hub, actor, sessionToken(hub, request)!, tenant.tenant_id);
  return tenant;
}

export const routes: Route[] = [
  route({
    method: 'POST',
    path: '/me/tenants',
    summary: 'Create a tenant as a person, and switch to it',
    description: "Needs open sign-up. A person's first tenant gets the starting credit.",
    tag,
    access: 'newcomer',
    body: TenantInput,
    status: 201,
    response: Tenant,
    run: ({ hub, actor, body }) => signUpTenant(hub, actor, body),
    after: enter,
  }),
  route({
    method: 'GET',
    path: '/members',
    summary: "List the tenant's people",
    tag,
    access: { scopes: ['read', 'admin'] },
    query: PageQuery,
    response: pageOf(Member),
    run: ({ hub, actor, query }) => listMembers(hub, actor, query),
  }),
  route({
    method: 'PATCH',
    path: '/members/{user_id}',
    summary: "Change a person's role",
    tag,
    access: { scopes: ['admin'] },
    params: MemberParams,
    body: MemberChange,
    response: Member,
    run: ({ hub, actor, params, body }) => changeRole(hub, actor, params.user_id, body.role),
  }),
  route({
    method: 'DELETE',
    path: '/members/{user_id}',
    summary: 'Remove a person, or leave',
    description: 'Removing anyone but oneself takes `admin`.',
    tag,
    access: { scopes: ['admin', 'read'] },
    params: MemberParams,
    response: Member,
    run: ({ hub, actor, params }) => removeMember(hub, actor, params.user_id),
  }),
  route({
    method: 'POST',
    path: '/invitations',
    summary: 'Invite a person',
    description: 'The link works once, within 7 days. A hub with mail sends it to `email`.',
    tag,
    access: { scopes: ['admin'], operator: true },
    body: InvitationInput,
    status: 201,
    response: NewInvitation,
    run: ({ hub, actor, request, body }) => invite(hub, actor, { language: languageOf(request), ...body }),
  }),
  route({
    method: 'GET',
    path: '/invitations',
    summary: 'List open invitations',
    tag,
    access: { scopes: ['admin'], operator: true },
    query: InvitationQuery,
    response: pageOf(Invitation),
    run: ({ hub, actor, query }) => listInvitations(hub, actor, query),
  }),
  route({
    method: 'DELETE',
    path: '/invitations/{invitation_id}',
    summary: 'Withdraw an invitation',
    tag,
    access: { scopes: ['admin'], operator: true },
    params: InvitationParams,
    response: Invitation,
    run: ({ hub, actor, params }) => withdrawInvitation(hub, actor, params.invitation_id),
  }),
  route({
    method: 'POST',
    path: '/invitations/preview',
    summary: 'Read which tenant and role an invitation is for',
    tag,
    access: 'open',
    strict: true,
    body: InvitationAcceptance,
    maxBodyBytes: 4096,
    response: InvitationPreview,
    async run({ hub, request, body }) {
      await countRequest(hub, null, request.ip);
      return previewInvitation(hub, body.token);
    },
  }),
  route({
    method: 'POST',
    path: '/invitations/accept',
    summary: 'Join a tenant by invitation, and switch to it',
    tag,
    access: 'newcomer',
    body: InvitationAcceptance,
    response: JoinedTenant,
    run: ({ hub, actor, body }) => acceptInvitation(hub, actor, body.token),
    after: enter,
  }),
];
