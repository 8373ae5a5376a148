import { pageOf } from '@a2a-hub/contracts/common';
import { ApiKey, IssueKeyInput, KeyQuery, NewApiKey } from '@a2a-hub/contracts/keys';
import {
  AuditRecord,
  AuditTrailQuery,
  NewTenant,
  Tenant,
  TenantInput,
  TenantParams,
  TenantQuery,
} from '@a2a-hub/contracts/tenants';
import { listAuditRecords } from '@a2a-hub/core/tenants/audit-records';
import { listKeys } from '@a2a-hub/core/tenants/keys';
import { createTenant, getTenant, issueKey, listTenants, renameTenant } from '@a2a-hub/core/tenants/tenants';
import { type Route, route } from '../http/route.ts';

const tag = 'Tenants';

export const routes: Route[] = [
  route({
    method: 'POST',
    path: '/tenants',
    summary: 'Create a tenant, with its first key',
    tag,
    access: 'operator',
    body: TenantInput,
    status: 201,
    response: NewTenant,
    run: ({ hub, actor, body }) => createTenant(hub, actor, body),
  }),
  route({
    method: 'GET',
    path: '/tenants',
    summary: 'List tenants',
    tag,
    access: 'operator',
    query: TenantQuery,
    response: pageOf(Tenant),
    run: ({ hub, actor, query }) => listTenants(hub, actor, query),
  }),
  route({
    method: 'GET',
    path: '/tenants/{tenant_id}',
    summary: 'Read a tenant',
    tag,
    access: { scopes: ['read', 'admin'], operator: true },
    params: TenantParams,
    response: Tenant,
    run: ({ hub, actor, params }) => getTenant(hub, actor, params.tenant_id),
  }),
  route({
    method: 'PATCH',
    path: '/tenants/{tenant_id}',
    summary: 'Rename a tenant',
    tag,
    access: { scopes: ['admin'], operator: true },
    params: TenantParams,
    body: TenantInput,
    response: Tenant,
    run: ({ hub, actor, params, body }) => renameTenant(hub, actor, params.tenant_id, body),
  }),
  route({
    method: 'POST',
    path: '/tenants/{tenant_id}/keys',
    summary: 'Issue a tenant a new key with every scope',
    tag,
    access: 'operator',
    params: TenantParams,
    body: IssueKeyInput,
    status: 201,
    response: NewApiKey,
    run: ({ hub, actor, params, body }) => issueKey(hub, actor, params.tenant_id, body),
  }),
  route({
    method: 'GET',
    path: '/tenants/{tenant_id}/keys',
    summary: "List a tenant's keys",
    tag,
    access: 'operator',
    params: TenantParams,
    query: KeyQuery,
    response: pageOf(ApiKey),
    run: ({ hub, actor, params, query }) => listKeys(hub, actor, query, params.tenant_id),
  }),
  route({
    method: 'GET',
    path: '/audit-trail',
    summary: 'List who changed keys, agents, credits and disputes',
    tag,
    access: { scopes: ['admin'], operator: true },
    query: AuditTrailQuery,
    response: pageOf(AuditRecord),
    run: ({ hub, actor, query }) => listAuditRecords(hub, actor, query),
  }),
];
