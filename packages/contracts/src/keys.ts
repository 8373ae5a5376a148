import { z } from 'zod';
import { CardWarning } from './agents.ts';
import { choice, Flag, Id, PageQuery, SkillTag, Timestamp } from './common.ts';
import { Amount, AmountInput, BudgetInput, Currency, Money } from './money.ts';
import { SCOPES } from './scopes.ts';
import { DisplayName } from './tenants.ts';

export const KeyParams = z.object({ key_id: Id });

/** Strict, since a misspelt limit would otherwise leave the key without one. */
const LimitsInput = z
  .strictObject({
    currency: Currency.optional().describe("Of the amounts. At first that of the key's default budget."),
    per_task: AmountInput.nullish(),
    per_day: AmountInput.nullish(),
    per_month: AmountInput.nullish(),
    approve_above: AmountInput.nullish().describe('A task or a batch that can cost more waits for approval.'),
    allowed_agents: z.array(Id).max(200).nullish().describe('The ids of the only agents that the key may hire.'),
    allowed_skills: z.array(SkillTag).max(200).nullish().describe('The only skills that the key may hire for.'),
  })
  .describe('A limit that is left out stays as it is, and null lifts it.');

export const KeyInput = z.strictObject({
  name: DisplayName,
  scopes: z
    .array(choice([...SCOPES, '*']))
    .min(1)
    .max(20)
    .optional()
    .describe('By default all but `admin`, so that the key cannot lift its own limits. `*` is every scope.'),
  default_budget: BudgetInput.optional().describe('The budget of a task that names none. At first 1.00.'),
  limits: LimitsInput.nullish(),
});
export type KeyInput = z.output<typeof KeyInput>;

export const KeyChange = KeyInput.partial();
export type KeyChange = z.output<typeof KeyChange>;

export const IssueKeyInput = z.object({ name: DisplayName.default('Issued by the operator') });
export type IssueKeyInput = z.output<typeof IssueKeyInput>;

export const KeyRotation = z.object({
  overlap_seconds: z.int().min(0).max(604_800).default(0).describe('How long the old secret keeps working.'),
});
export type KeyRotation = z.output<typeof KeyRotation>;

export const KeyQuery = PageQuery.extend({ include_revoked: Flag.default(false) });
export type KeyQuery = z.output<typeof KeyQuery>;

export const ApiKey = z
  .object({
    key_id: z.string(),
    tenant_id: z.string(),
    name: z.string(),
    hint: z.string().describe('The last characters of the secret, to tell keys apart.'),
    scopes: z.array(z.enum(SCOPES)),
    project_id: z.string().optional().describe('The only project that the key reaches.'),
    default_budget: Money,
    limits: z.object({
      currency: z.string(),
      per_task: Amount.nullable(),
      per_day: Amount.nullable(),
      per_month: Amount.nullable(),
      approve_above: Amount.nullable(),
      allowed_agents: z.array(z.string()).nullable(),
      allowed_skills: z.array(z.string()).nullable(),
    }),
    created_at: Timestamp,
    client: z
      .object({ client_id: z.string(), returns_to: z.string().describe('The host that the sign-in returned to.') })
      .optional()
      .describe('Set when the key was granted to an app that signed in. Nobody has its secret.'),
    rotated_at: Timestamp.nullable(),
    revoked_at: Timestamp.nullable(),
  })
  .meta({ id: 'ApiKey' });
export type ApiKey = z.infer<typeof ApiKey>;

export const NewApiKey = ApiKey.extend({ api_key: z.string().describe('Shown only once.') }).meta({ id: 'NewApiKey' });
export type NewApiKey = z.infer<typeof NewApiKey>;

const Warned = { warnings: z.array(CardWarning).optional().describe('Names each allowed agent that is unknown.') };

export const CreatedApiKey = NewApiKey.extend(Warned).meta({ id: 'CreatedApiKey' });
export type CreatedApiKey = z.infer<typeof CreatedApiKey>;

export const ChangedApiKey = ApiKey.extend(Warned).meta({ id: 'ChangedApiKey' });
export type ChangedApiKey = z.infer<typeof ChangedApiKey>;

export const TokenRequest = z.object({
  grant_type: z.string().trim().optional().describe('`client_credentials`, `authorization_code` or `refresh_token`.'),
  client_id: z
    .string()
    .trim()
    .optional()
    .describe("A key's `key_id`, or an app's id. It may come by HTTP Basic instead."),
  client_secret: z.string().trim().optional().describe("That key's `api_key`, or the app's secret if it has one."),
  scope: z.string().max(256).optional().describe("Some of the key's scopes, separated by spaces."),
  code: z.string().trim().optional(),
  code_verifier: z.string().optional(),
  redirect_uri: z.string().optional(),
  refresh_token: z.string().trim().optional(),
  resource: z.string().optional().describe('With a code or a refresh token: the resource that was granted.'),
});
export type TokenRequest = z.output<typeof TokenRequest>;

export const AccessToken = z
  .object({
    access_token: z.string(),
    token_type: z.literal('Bearer'),
    expires_in: z.int(),
    scope: z.string(),
    refresh_token: z.string().optional().describe('For an app that signed in. It works once.'),
  })
  .meta({ id: 'AccessToken' });
export type AccessToken = z.infer<typeof AccessToken>;

export const SIGNING_PURPOSES = ['token', 'card', 'receipt', 'caller'] as const;
export type SigningPurpose = (typeof SIGNING_PURPOSES)[number];

export const SigningKeyRotation = z.object({ purpose: choice(SIGNING_PURPOSES) });

export const SigningKeyRecord = z
  .object({
    kid: z.string(),
    purpose: z.enum(SIGNING_PURPOSES),
    created_at: Timestamp,
    retired_at: Timestamp.nullable(),
  })
  .meta({ id: 'SigningKey' });
export type SigningKeyRecord = z.infer<typeof SigningKeyRecord>;

export const PublicJwk = z.object({
  kty: z.literal('EC'),
  crv: z.literal('P-256'),
  x: z.string(),
  y: z.string(),
  kid: z.string().describe('Begins with the purpose of the key: `token_`, `card_`, `receipt_` or `caller_`.'),
  alg: z.literal('ES256'),
  use: z.literal('sig'),
});
export type PublicJwk = z.infer<typeof PublicJwk>;

export const KeySet = z.object({ keys: z.array(PublicJwk) }).meta({ id: 'KeySet' });
export type KeySet = z.infer<typeof KeySet>;
