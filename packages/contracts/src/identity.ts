import { z } from 'zod';
import { choice, Id, PageQuery, Timestamp } from './common.ts';
import { ApiKey } from './keys.ts';
import { MailLanguage } from './mail.ts';
import { Amount, Money } from './money.ts';
import { SCOPES } from './scopes.ts';
import { Tenant } from './tenants.ts';
import { X402Terms } from './x402.ts';

/** From the most rights to the fewest. */
export const ROLES = ['owner', 'member', 'viewer'] as const;
export type Role = (typeof ROLES)[number];

const RoleInput = choice(ROLES).describe(
  'An owner has every scope; a member all but `billing` and `admin`; a viewer only `read`.',
);

export const PROVIDERS = ['oidc', 'github'] as const;
export type ProviderName = (typeof PROVIDERS)[number];

export const HubInfo = z
  .object({
    name: z.string(),
    logo_url: z.string().optional(),
    terms_url: z.string().optional().describe('Signing up accepts these terms.'),
    listing_review: z.boolean().describe("Whether a public listing waits for the operator's review."),
    url: z.string(),
    currency: z.string(),
    fee_bps: z.int().describe('The fee, in hundredths of a percent of each charge.'),
    file_max_bytes: z.int().describe('The most that one file may hold.'),
    public_catalog: z.boolean(),
    stripe: z.boolean().describe('Whether tenants can top up and be paid out through Stripe.'),
    top_up: z
      .object({ minimum: Amount, fee_bps: z.int(), fee_fixed: Amount })
      .optional()
      .describe("The terms of a top-up through Stripe. The two amounts apply only in the hub's currency."),
    sign_up: z.enum(['open', 'invited']),
    starting_credit: Money.nullable(),
    sign_up_url: z.string().optional().describe('Where an agent with no credential signs up, if the hub allows that.'),
    x402: X402Terms.optional(),
    mail: z.boolean().optional().describe('Whether the hub sends mail.'),
    mail_sign_in: z.boolean().optional().describe('Whether people can sign in by a mailed link.'),
    providers: z.array(
      z.object({
        provider: z.enum(PROVIDERS),
        name: z.string().describe('For the button.'),
        url: z.string().describe('Send the browser here. `?next=/path` is where it returns.'),
      }),
    ),
  })
  .meta({ id: 'HubInfo' });
export type HubInfo = z.infer<typeof HubInfo>;

const Person = z.object({ user_id: z.string(), name: z.string(), email: z.string().nullable() });

export const Me = z
  .object({
    kind: z.enum(['key', 'user', 'operator']),
    id: z.string(),
    scopes: z.array(z.enum(SCOPES)),
    tenant: Tenant.nullable().describe('The tenant acted for. Null for the operator, and for a person in none.'),
    suspended_tenant: Tenant.nullable().describe('The tenant that a person would act for, were it not suspended.'),
    key: ApiKey.nullable().describe('The key in use, with its limits.'),
    user: Person.extend({ is_operator: z.boolean() }).nullable().describe('Set when a person has signed in.'),
    role: z.enum(ROLES).nullable(),
    memberships: z.array(Tenant.extend({ role: z.enum(ROLES) })),
  })
  .meta({ id: 'Me' });
export type Me = z.infer<typeof Me>;

export const KeySignIn = z.object({
  api_key: z.string().trim().min(1).max(1024).describe("A tenant's API key, or the operator's key."),
});

export const SessionChange = z.object({
  tenant_id: Id.nullable().describe("One of the person's tenants. With null, a person who is an operator acts as one."),
});

export const SIGN_IN_ERRORS = ['denied', 'failed', 'provider_unavailable', 'link_expired'] as const;
/** A browser whose sign-in fails is sent to `/sign-in?error=` with one of these. */
export type SignInError = (typeof SIGN_IN_ERRORS)[number];

export const Member = Person.extend({ role: z.enum(ROLES), joined_at: Timestamp }).meta({ id: 'Member' });
export type Member = z.infer<typeof Member>;

export const MemberParams = z.object({ user_id: Id });
export const MemberChange = z.object({ role: RoleInput });

export const InvitationParams = z.object({ invitation_id: Id });

export const InvitationQuery = PageQuery.extend({
  tenant_id: Id.optional().describe("For the operator, who otherwise reads every tenant's."),
});
export type InvitationQuery = z.output<typeof InvitationQuery>;

export const InvitationInput = z.object({
  role: RoleInput.default('member'),
  email: z
    .string()
    .trim()
    .toLowerCase()
    .max(254)
    .pipe(z.email({ pattern: z.regexes.unicodeEmail }))
    .nullish()
    .describe('Only a person with this verified address can accept. Without it, whoever has the link can.'),
  language: MailLanguage.optional().describe('Of the mail, unless its reader has chosen one.'),
  tenant_id: Id.optional().describe('For the operator, who names the tenant.'),
});
export type InvitationInput = z.output<typeof InvitationInput>;

export const Invitation = z
  .object({
    invitation_id: z.string(),
    tenant_id: z.string(),
    role: z.enum(ROLES),
    email: z.string().nullable(),
    created_by: z.string().nullish().describe('As `<kind>:<id>`. The invitation ends when they can invite no more.'),
    created_at: Timestamp,
    expires_at: Timestamp,
  })
  .meta({ id: 'Invitation' });
export type Invitation = z.infer<typeof Invitation>;

export const NewInvitation = Invitation.extend({
  token: z.string(),
  url: z.string().describe('`/join#<token>` in the console. Shown only once. Pass it on, unless it was mailed.'),
  mailed: z.boolean().optional().describe('Whether the hub is mailing the link to `email`.'),
}).meta({ id: 'NewInvitation' });
export type NewInvitation = z.infer<typeof NewInvitation>;

export const InvitationAcceptance = z.object({ token: z.string().trim().min(1).max(256) });

export const InvitationPreview = z
  .object({
    tenant_id: z.string(),
    tenant_name: z.string(),
    role: z.enum(ROLES),
    addressed: z.boolean().describe('Whether only a person with a certain address can accept.'),
    expires_at: Timestamp,
  })
  .meta({ id: 'InvitationPreview' });
export type InvitationPreview = z.infer<typeof InvitationPreview>;

export const JoinedTenant = Tenant.extend({
  role: z.enum(ROLES).describe("The person's role from now on."),
  invitation_used: z.boolean().describe('False for a member who had that role or a higher one. The link still works.'),
}).meta({ id: 'JoinedTenant' });
export type JoinedTenant = z.infer<typeof JoinedTenant>;
