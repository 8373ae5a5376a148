import { z } from 'zod';
import { AgentAuth, AuthChange, ShownAuth } from './agent-auth.ts';
import { AgentHabits, AgentSkill, CardSignature, CardWarning, HealthCheck } from './agent-findings.ts';
import { ForwardHeaders } from './caller.ts';
import { Guarantee, GuaranteeInput } from './checks.ts';
import { choice, Flag, Id, Note, PageQuery, SkillTag, Timestamp } from './common.ts';
import { DescriptionInput } from './description.ts';
import { JsonSchema } from './json-schema.ts';
import { LIMITS } from './limits.ts';
import { ListingReview } from './moderation.ts';
import { Amount, Pricing, PricingInput } from './money.ts';
import { asIssue, Reason, type Said, say } from './reasons.ts';
import { alsoSpelled, CommaSeparated, wholeNumber } from './spellings.ts';
import type { ToolField } from './tool-kinds.ts';
import { WebUrl } from './web-url.ts';

export { AgentAuth, AgentHabits, AgentSkill, CardSignature, CardWarning, HealthCheck, JsonSchema, WebUrl };

export const AGENT_STATUSES = [
  'active',
  'unreachable',
  'paused',
  'suspended',
  'retired',
  'pending_review',
  'rejected',
] as const;
export type AgentStatus = (typeof AGENT_STATUSES)[number];

export const VISIBILITIES = ['public', 'private'] as const;
export type Visibility = (typeof VISIBILITIES)[number];

export const NAME_LENGTH = { min: 3, max: 64 } as const;

/** The spelling in which names are compared: no case, no invisible characters, one Unicode form. */
export function nameKey(name: string): string {
  const visible = name.normalize('NFKC').replace(/[\p{Default_Ignorable_Code_Point}\p{Cf}\u2800]/gu, '');
  return visible.toLowerCase().toUpperCase().toLowerCase().normalize('NFKC').replace(/\s+/g, ' ').trim();
}

export const AgentName = z
  .string()
  .transform((name) => name.normalize('NFC').replace(/\s+/g, ' ').trim())
  .refine((name) => !/[\p{Cc}\p{Bidi_Control}]/u.test(name), asIssue(say('control_characters')))
  .refine(
    (name) => Array.from(name).length <= NAME_LENGTH.max && Array.from(nameKey(name)).length >= NAME_LENGTH.min,
    asIssue(say('name_length', { least: NAME_LENGTH.min, most: NAME_LENGTH.max })),
  )
  .describe('Unique within the tenant and among public agents, ignoring case, Unicode form and invisible characters.');

const SkillsInput = alsoSpelled(
  CommaSeparated,
  (given: string | string[]) =>
    typeof given === 'string' ? given.split(/[,，、;；]/).filter((tag) => tag.trim()) : given,
  z.array(SkillTag).min(1, 'Name at least one skill.').max(LIMITS.skillsPerCard),
)
  .transform((tags) => [...new Set(tags)])
  .describe('Tags, matched ignoring case and outer spaces. The first is the default `type` of a task.');

export const TestTask = z
  .object({
    type: SkillTag.optional(),
    input: z.unknown().refine((input) => input !== undefined, 'Give the input to send.'),
    expect: z.string().max(1000).optional().describe('Text that the output must contain.'),
  })
  .describe('A task that the hub sends, unpaid, to see that the agent really works.');
export type TestTask = z.output<typeof TestTask>;

/** The eight fields of a hub card. */
export const HubCardFields = z.object({
  agent_name: AgentName,
  description: DescriptionInput,
  skills: SkillsInput,
  endpoint: WebUrl,
  auth: AgentAuth,
  input_schema: JsonSchema,
  output_schema: JsonSchema,
  pricing: PricingInput,
});

const FILE_FORMS = ['url', 'inline'] as const;

/** Everything that an owner can set. Null removes an optional setting. */
export const AgentTerms = HubCardFields.partial().extend({
  examples: z.array(z.string().trim().min(1).max(2000)).max(200).nullish().describe('Sample requests, for search.'),
  visibility: choice(VISIBILITIES).optional(),
  shared_with: z
    .array(Id)
    .max(1000)
    .optional()
    .describe('The ids of the tenants that may see and hire a private agent.'),
  guarantee: GuaranteeInput.nullish(),
  max_concurrency: wholeNumber(1, 1_000_000).nullish(),
  max_duration_seconds: wholeNumber(1, LIMITS.deadlineDays * 86_400).nullish(),
  partial_output: Flag.nullish().describe('False shows the requester no output before delivery.'),
  forward_headers: ForwardHeaders.nullish(),
  auto_match: Flag.nullish().describe('False keeps the hub from choosing the agent, so it is hired only by its id.'),
  files: choice(FILE_FORMS).nullish().describe('`inline` gets the bytes of files that fit, in place of addresses.'),
  delivery: choice(['push', 'pull']).optional().describe('A `pull` agent fetches its tasks, and needs no address.'),
  test_task: TestTask.nullish(),
});
export type AgentTerms = z.output<typeof AgentTerms>;

const CardDocument = z.record(z.string(), z.unknown(), { error: 'Give the card as a JSON object.' });

const ProtocolVersion = z.unknown().optional().describe('Hub cards carry it. It changes nothing.');

export const ToolName = z.string().trim().min(1).max(2048);

/** Where a listing is taken from when its agent is one tool or one operation. */
export const ToolFields = z
  .object({
    mcp_url: WebUrl.describe('The Streamable HTTP address of an MCP server.'),
    tool: ToolName.describe("One of that server's tools. Needless when it has only one."),
    openapi_url: WebUrl.describe('The URL of an OpenAPI 3.0 or 3.1 document, in JSON or YAML.'),
    operation: ToolName.describe('An `operationId`, or such as "POST /path". Needless when there is only one.'),
  } satisfies Record<ToolField<'url' | 'one'>, z.ZodType>)
  .partial();
export type ToolFields = z.output<typeof ToolFields>;

/** A whole hub card that names no tool or operation is a hub card, whatever addresses it mentions. */
export function listsTool(body: Record<string, unknown>): boolean {
  const isWholeCard = Object.keys(HubCardFields.shape).every((field) => body[field] !== undefined);
  return Boolean(body.mcp_url ?? body.openapi_url) && (!isWholeCard || Boolean(body.tool ?? body.operation));
}

export const AgentRegistration = AgentTerms.extend({
  ...ToolFields.shape,
  protocol_version: ProtocolVersion,
  card_url: WebUrl.optional().describe("The agent's base URL, or the URL of its card."),
  card: CardDocument.optional().describe('An A2A card of any version, or a hub card.'),
})
  .loose()
  .superRefine(
    (body, context) => {
      const refuse = (path: string, said: Said): void =>
        context.addIssue({ code: 'custom', path: [path], ...asIssue(said) });
      if (body.card && body.card_url) return refuse('card', say('card_given_twice'));
      if (body.card || body.card_url || listsTool(body)) return;
      if (!body.agent_name && (body.tool ?? body.operation))
        return refuse(body.tool ? 'mcp_url' : 'openapi_url', say('required'));
      if (!body.agent_name && ('url' in body || 'supportedInterfaces' in body)) {
        return refuse('card', { message: 'This looks like an A2A card. Send it as {"card": …}.' });
      }
      const needless = body.delivery === 'pull' ? ['endpoint', 'auth'] : [];
      for (const field of Object.keys(HubCardFields.shape)) {
        if (body[field] === undefined && !needless.includes(field)) refuse(field, say('required'));
      }
    },
    { when: ({ value }) => typeof value === 'object' && value !== null && !Array.isArray(value) },
  )
  .describe(
    'A hub card with its eight fields; or `card_url`, `card`, `mcp_url` or `openapi_url`, where any other field overrides what is imported.',
  );
export type AgentRegistration = z.output<typeof AgentRegistration>;

export const RegistrationQuery = z.object({
  dry_run: Flag.default(false).describe('Check the card and list nothing.'),
  trial: Flag.default(false).describe(
    'A dry run that also sends the agent one unpaid task: `test_task`, or an example.',
  ),
});

export const AgentChange = AgentTerms.extend({
  ...ToolFields.shape,
  protocol_version: ProtocolVersion,
  status: choice(['active', 'paused']).optional().describe('Pauses the agent, or ends a pause.'),
  auth: AuthChange.optional(),
  card_url: WebUrl.optional().describe('Where the card is from here on. The hub reads it there at once.'),
  card: CardDocument.optional().describe('Replaces a card that was pasted.'),
  confirm_endpoint: WebUrl.optional().describe('Accepts the `pending_endpoint` that a refreshed card named.'),
}).loose();
export type AgentChange = z.output<typeof AgentChange>;

export const AgentListQuery = PageQuery.extend({
  status: choice(AGENT_STATUSES).optional(),
  tenant_id: Id.optional().describe("For the operator, who otherwise lists every tenant's agents."),
});
export type AgentListQuery = z.output<typeof AgentListQuery>;

export const AgentParams = z.object({ agent_id: Id });

const forOwner = 'Only for the owner and the operator.';

export const Agent = z
  .object({
    agent_id: z.string(),
    tenant_id: z.string(),
    name: z.string(),
    description: z.record(z.string(), z.string()),
    skills: z.array(z.string()),
    skill_details: z.array(AgentSkill),
    examples: z.array(z.string()),
    kind: z.enum(['hub_card', 'a2a', 'pull', 'mcp', 'openapi']),
    endpoint: z
      .string()
      .describe('The real address for the owner and the operator; the address on the hub for others.'),
    agent_card_url: z.string().describe('The A2A card that the hub serves for this agent.'),
    pricing: Pricing,
    input_schema: JsonSchema,
    output_schema: JsonSchema,
    max_concurrency: z.int().nullable(),
    max_duration_seconds: z.int().nullable(),
    partial_output: z.boolean().describe('Whether output is shown as it arrives.'),
    forward_headers: z.array(z.string()).describe('The headers that a requester may give in `credentials`.'),
    auto_match: z.boolean().describe('False when it is hired only by its id.'),
    files: z.enum(FILE_FORMS).describe('How the agent gets files: as addresses, or as bytes where they fit.'),
    typical_cost: Amount.describe(
      'What one task is expected to cost. For a subscription it is one period. For `offer` it is unknown, and shown as 0.',
    ),
    reputation: z.number().describe("The hub's score from 0 to 5, which starts at 2.5. It is not a rating."),
    is_new: z.boolean().describe('It has completed or failed fewer than five tasks, so its reputation says little.'),
    review_count: z.int(),
    mean_rating: z.number().nullable().describe('The stars that its reviews give, from 1 to 5. Null without any.'),
    completed_tasks: z.int(),
    guarantee: Guarantee.nullable().describe('The checks that it stands behind.'),
    pass_rate: z
      .number()
      .nullable()
      .describe("The share of its tasks that pass their requesters' checks, from 0 to 1."),
    checked_tasks: z.int().describe('The tasks that `pass_rate` rests on.'),
    health: z.object({
      uptime: z.number().nullable().describe('The share of the last 30 days in which it was reachable, from 0 to 1.'),
      success_rate: z.number().nullable(),
      latency_ms: z.number().nullable(),
      last_worked_at: Timestamp.nullable().describe('When it last completed a real task or its test task.'),
      checked_at: Timestamp.nullable(),
    }),
    verified_domain: z.string().nullable().describe('The domain that its owner proved to control.'),
    signature: CardSignature,
    status: z.enum(AGENT_STATUSES),
    visibility: z.enum(VISIBILITIES),
    version: z.int(),
    created_at: Timestamp,
    updated_at: Timestamp,
    shared_with: z.array(z.string()).optional().describe(forOwner),
    subscribers: z.int().optional().describe(`Its running subscriptions. ${forOwner}`),
    auth: ShownAuth.optional().describe(`Without its secrets. ${forOwner}`),
    status_reason: z.string().nullable().optional().describe(`Why it is not active. ${forOwner}`),
    status_why: Reason.optional().describe(forOwner),
    suspended: z
      .object({ agent: z.boolean(), tenant: z.boolean() })
      .optional()
      .describe(`Which the operator suspended. Each is lifted by itself. ${forOwner}`),
    listing_review: ListingReview.optional().describe(forOwner),
    card_url: z.string().nullable().optional().describe(forOwner),
    mcp_url: z.string().optional().describe(forOwner),
    tool: z.string().optional().describe(forOwner),
    openapi_url: z.string().optional().describe(forOwner),
    operation: z.string().optional().describe(forOwner),
    repeatable: z
      .boolean()
      .optional()
      .describe(`Whether a call to the tool or operation is made again when its answer was lost. ${forOwner}`),
    refreshed_at: Timestamp.nullable().optional().describe(forOwner),
    refresh_error: z.string().nullable().optional().describe(forOwner),
    refresh_why: Reason.optional().describe(forOwner),
    pending_endpoint: z.string().nullable().optional().describe(`A new address that awaits confirmation. ${forOwner}`),
    test_task: z
      .object({ type: z.string(), input: z.unknown(), expect: z.string() })
      .partial()
      .nullish()
      .describe(forOwner),
    last_check: HealthCheck.nullable().optional().describe(forOwner),
    habits: AgentHabits.optional().describe(forOwner),
  })
  .meta({ id: 'Agent' });
export type Agent = z.infer<typeof Agent>;

export const ChangedAgent = Agent.extend({ warnings: z.array(CardWarning) }).meta({ id: 'ChangedAgent' });
export type ChangedAgent = z.infer<typeof ChangedAgent>;

export const Trial = z
  .object({
    ok: z.boolean(),
    input: z.unknown().describe('What the agent was sent.'),
    output: z.unknown().optional().describe('As a requester would get it. Also given when it fails the schema.'),
    error: z
      .object({ code: z.string(), message: z.string(), why: Reason.optional(), advice: z.string(), advice_why: Reason })
      .nullable(),
    duration_ms: z.int(),
  })
  .meta({ id: 'Trial', description: 'What came of one unpaid task.' });
export type Trial = z.infer<typeof Trial>;

export const RegisteredAgent = ChangedAgent.extend({
  trial: Trial.optional().describe('With `trial=true`.'),
  signing_secret: z.string().optional().describe('Verifies what the hub sends. Shown once, and not on a dry run.'),
}).meta({ id: 'RegisteredAgent' });
export type RegisteredAgent = z.infer<typeof RegisteredAgent>;

export const SigningSecret = z
  .object({ agent_id: z.string(), signing_secret: z.string() })
  .meta({ id: 'SigningSecret' });
export type SigningSecret = z.infer<typeof SigningSecret>;

export const AgentVersionRecord = Agent.pick({
  version: true,
  description: true,
  skills: true,
  endpoint: true,
  pricing: true,
  input_schema: true,
  output_schema: true,
  signature: true,
  created_at: true,
})
  .extend({
    version_id: z.string(),
    current: z.boolean(),
    cause: z.enum(['registration', 'change', 'refresh']),
    card: CardDocument.nullable().describe('The imported card, with its unknown keys.'),
    warnings: z.array(CardWarning),
  })
  .meta({ id: 'AgentVersion' });
export type AgentVersionRecord = z.infer<typeof AgentVersionRecord>;

export const StatusChange = z
  .object({
    status: z.enum(AGENT_STATUSES),
    reason: z.string().nullable(),
    why: Reason.optional(),
    changed_at: Timestamp,
  })
  .meta({ id: 'AgentStatusChange' });
export type StatusChange = z.infer<typeof StatusChange>;

export const CheckResult = HealthCheck.extend({ status: z.enum(AGENT_STATUSES) }).meta({ id: 'CheckResult' });
export type CheckResult = z.infer<typeof CheckResult>;

export const Ownership = z
  .object({
    agent_id: z.string(),
    domain: z.string(),
    token: z.string().describe('Publish it at `file_url`, or as a TXT record at `dns_name`.'),
    file_url: z.string(),
    dns_name: z.string().nullable(),
    verified_at: Timestamp.nullable(),
    other_listings: z
      .array(z.object({ agent_id: z.string(), name: z.string() }))
      .describe("Other tenants' public listings on this domain, once it is proven."),
  })
  .meta({ id: 'Ownership' });
export type Ownership = z.infer<typeof Ownership>;

export const ListingClaim = z.object({
  agent_id: Id.describe("Another tenant's listing for the same endpoint, which is retired."),
  take_name: z.boolean().default(false).describe("Also gives that listing's name to your own."),
});
export type ListingClaim = z.output<typeof ListingClaim>;

export const Suspension = z.object({ reason: Note.min(1).describe('Shown to the owner.') });
export type Suspension = z.output<typeof Suspension>;

export const TenantSuspension = z
  .object({ tenant_id: z.string(), suspended_at: Timestamp.nullable(), agents_changed: z.int() })
  .meta({ id: 'TenantSuspension' });
export type TenantSuspension = z.infer<typeof TenantSuspension>;

export const ServedHubCard = z
  .object({
    protocol_version: z.literal('1.0.0'),
    agent_name: z.string(),
    description: z.record(z.string(), z.string()),
    skills: z.array(z.string()),
    endpoint: z.string(),
    auth: z.object({ type: z.literal('oauth2'), credentials: z.object({ token_url: z.string() }) }),
    input_schema: JsonSchema,
    output_schema: JsonSchema,
    pricing: Pricing,
    examples: z.array(z.string()).optional(),
  })
  .meta({ id: 'HubCard' });
export type ServedHubCard = z.infer<typeof ServedHubCard>;

const unused = z.unknown().optional().describe('Taken as a real task takes it, and not used.');

export const TestCallback = z
  .object({
    output: z.unknown().optional(),
    message: Note.optional(),
    input_required: z.boolean().optional(),
    partial_output: unused,
    usage: unused,
    acceptance_request: unused,
    rejected: unused,
    amount: unused,
    currency: unused,
    deadline: unused,
    note: unused,
  })
  .describe("The body of a real task's `/complete`, `/progress`, `/offer` or `/fail`.");
export type TestCallback = z.output<typeof TestCallback>;
