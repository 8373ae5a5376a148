import type { BillingProfile } from '@a2a-hub/contracts/billing-profile';
import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { IssueKeyInput, NewApiKey } from '@a2a-hub/contracts/keys';
import type { NewTenant, Tenant, TenantInput, TenantQuery } from '@a2a-hub/contracts/tenants';
import { recordAudit } from '../events/index.ts';
import { type Actor, readableTenant, requireOperator } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { notFound } from '../platform/errors.ts';
import type { Tenant as TenantRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { addKey } from './keys.ts';
import { refuseReservedName } from './reserved-names.ts';
import type { TenantState } from './tenant-state.ts';
import { recordAcceptance } from './terms.ts';

export function tenantView(tenant: TenantState): Tenant {
  return {
    tenant_id: tenant.id,
    name: tenant.name,
    status: tenant.suspended_at ? 'suspended' : 'active',
    suspension_reason: tenant.suspension_reason,
    ...(tenant.terms_url && { terms: { url: tenant.terms_url, accepted_at: tenant.terms_accepted_at!.toISOString() } }),
    ...(tenant.unpaid && { unpaid: true }),
    created_at: tenant.created_at.toISOString(),
  };
}

/** With what only the operator, and those who may read the whole tenant, are shown. */
export function tenantDetails(tenant: TenantRow): Tenant {
  const { allowance_micros: micros, allowance_currency: currency } = tenant;
  return {
    ...tenantView(tenant),
    contact_email: tenant.contact_email,
    contact_email_confirmed: tenant.contact_confirmed,
    contact_language: tenant.contact_language as Tenant['contact_language'],
    billing_profile: tenant.billing_profile as BillingProfile | null,
    monthly_allowance: micros && currency ? { amount: formatAmount(micros), currency } : null,
  };
}

async function addTenant(hub: Hub, tx: Transaction, actor: Actor, { name }: TenantInput): Promise<Tenant> {
  const id = newId('ten');
  await recordAudit(hub, tx, actor, { action: 'tenant.created', subject_id: id, tenant_id: id, details: { name } });
  return tenantView(await tx.tenant.create({ data: { id, name, created_at: hub.clock.now() } }));
}

/** Adds a tenant that a person or an agent makes for itself, and so under the hub's terms. */
export async function addOwnTenant(hub: Hub, tx: Transaction, actor: Actor, input: TenantInput): Promise<Tenant> {
  if (actor.kind !== 'operator') refuseReservedName(hub, 'name', input.name);
  const tenant = await addTenant(hub, tx, actor, input);
  const terms_url = hub.settings.HUB_TERMS_URL;
  if (!terms_url) return tenant;
  await recordAcceptance(hub, tx, actor, tenant.tenant_id);
  const data = { terms_url, terms_accepted_at: hub.clock.now() };
  return tenantView(await tx.tenant.update({ where: { id: tenant.tenant_id }, data }));
}

export async function createTenant(hub: Hub, actor: Actor, input: TenantInput): Promise<NewTenant> {
  requireOperator(actor);
  return transact(hub, actor, async (tx) => {
    const tenant = await addTenant(hub, tx, actor, input);
    const { key_id, api_key } = await addKey(hub, tx, actor, tenant.tenant_id, { name: 'First key', scopes: ['*'] });
    return { ...tenant, key_id, api_key };
  });
}

export async function listTenants(hub: Hub, actor: Actor, query: TenantQuery): Promise<Page<Tenant>> {
  requireOperator(actor);
  // Prisma passes the wildcards of LIKE through.
  const name = { contains: query.q?.replace(/[\\%_]/g, '\\$&'), mode: 'insensitive' } as const;
  const filter = query.q ? { OR: [{ id: query.q }, { name }] } : {};
  return newestFirst(
    query,
    (page) => hub.db.tenant.findMany({ ...page, where: { ...page.where, ...filter } }),
    tenantDetails,
  );
}

/** The tenant with this id, when it is `own` or `own` is undefined, as it is for the operator. */
export async function visibleTenant(db: Transaction, tenantId: string, own: string | undefined): Promise<TenantRow> {
  const tenant = (own ?? tenantId) === tenantId && (await db.tenant.findUnique({ where: { id: tenantId } }));
  if (!tenant) throw notFound('tenant');
  return tenant;
}

export async function getTenant(hub: Hub, actor: Actor, tenantId: string): Promise<Tenant> {
  return tenantDetails(await visibleTenant(hub.db, tenantId, readableTenant(actor, 'read', 'admin')));
}

/** The way back in for a tenant that has lost its keys. */
export async function issueKey(hub: Hub, actor: Actor, tenantId: string, { name }: IssueKeyInput): Promise<NewApiKey> {
  requireOperator(actor);
  return transact(hub, actor, async (tx) => {
    await visibleTenant(tx, tenantId, undefined);
    return addKey(hub, tx, actor, tenantId, { name, scopes: ['*'] });
  });
}
