import { z } from 'zod';
import { BillingProfile, BillingProfileInput } from './billing-profile.ts';
import { Id, PageQuery, Timestamp } from './common.ts';
import { MAIL_LANGUAGES, MailAddress, MailLanguage } from './mail.ts';
import { BudgetInput, Money } from './money.ts';

/** What people call a tenant or a key. */
export const DisplayName = z.string().trim().min(1, 'Give a name.').max(100);

export const TenantParams = z.object({ tenant_id: Id });

export const TenantInput = z.object({ name: DisplayName });
export type TenantInput = z.output<typeof TenantInput>;

/** What is left out stays as it is, and null removes a setting. */
export const TenantChange = z.object({
  name: DisplayName.optional(),
  contact_email: MailAddress.nullish().describe(
    'Is mailed what needs the tenant, once it is confirmed. One that the operator sets counts as confirmed.',
  ),
  contact_language: MailLanguage.nullish().describe("Of the tenant's mail, unless its reader has chosen one."),
  billing_profile: BillingProfileInput.nullish().describe('How invoices name the tenant. It is replaced as a whole.'),
  monthly_allowance: BudgetInput.nullish().describe(
    'Only from the operator. Once in each UTC month, promotional credit fills the wallet to this, held money included.',
  ),
});
export type TenantChange = z.output<typeof TenantChange>;

export const TenantQuery = PageQuery.extend({
  q: z.string().trim().max(128).optional().describe('Part of a name, or a whole id.'),
});
export type TenantQuery = z.output<typeof TenantQuery>;

export const Tenant = z
  .object({
    tenant_id: z.string(),
    name: z.string(),
    status: z.enum(['active', 'suspended']),
    suspension_reason: z.string().nullish(),
    terms: z.object({ url: z.string(), accepted_at: Timestamp }).optional().describe('What it accepted by signing up.'),
    unpaid: z.boolean().optional().describe('Set while a tenant that signed itself up has not paid any money in.'),
    contact_email: z.string().nullish(),
    contact_email_confirmed: z.boolean().optional(),
    contact_language: z.enum(MAIL_LANGUAGES).nullish(),
    billing_profile: BillingProfile.nullish(),
    monthly_allowance: Money.nullish(),
    created_at: Timestamp,
  })
  .meta({ id: 'Tenant' });
export type Tenant = z.infer<typeof Tenant>;

export const NewTenant = Tenant.extend({
  key_id: z.string(),
  api_key: z.string().describe('Has every scope of a tenant, and is shown only once.'),
}).meta({ id: 'NewTenant' });
export type NewTenant = z.infer<typeof NewTenant>;

export const AuditTrailQuery = PageQuery.extend({
  tenant_id: Id.optional().describe('For the operator; a tenant always reads its own trail.'),
  subject_id: Id.optional().describe('The key, agent, settlement or other thing that changed.'),
  action: z
    .string()
    .trim()
    .toLowerCase()
    .max(2000)
    .optional()
    .describe('Such as `key.revoked`, `key` for all of them, or `revoked` for whatever was. Commas separate several.'),
});
export type AuditTrailQuery = z.output<typeof AuditTrailQuery>;

export const AuditRecord = z
  .object({
    audit_id: z.string(),
    tenant_id: z.string().nullable(),
    actor: z.string().describe('Who made the change, as `<kind>:<id>`. The other party of a dispute is `tenant:<id>`.'),
    actor_name: z.string().nullable().describe("Of a person or a key, unless it is another tenant's."),
    action: z.string(),
    subject_id: z.string(),
    subject_name: z.string().nullable().describe('Of a person, a key, a tenant or an agent.'),
    details: z.record(z.string(), z.unknown()),
    created_at: Timestamp,
  })
  .meta({ id: 'AuditRecord' });
export type AuditRecord = z.infer<typeof AuditRecord>;
