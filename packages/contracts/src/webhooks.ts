import { z } from 'zod';
import { choice, DateOrTimeInput, Id, PageQuery, Timestamp } from './common.ts';
import { EVENT_TYPES } from './events.ts';
import { Reason } from './reasons.ts';
import { alsoSpelled, CommaSeparated } from './spellings.ts';

export const WEBHOOK_LIMITS = {
  webhooksPerTenant: 16,
  pushConfigsPerTask: 10,
  /** A larger output or message is left out of a webhook, and is read from the task. */
  inlineContentBytes: 256 * 1024,
} as const;

/** An event type, a family of them such as `task.*`, or `*`. */
export const EVENT_FILTERS = ['*', ...new Set(EVENT_TYPES.map((type) => type.replace(/\..*/, '.*'))), ...EVENT_TYPES];

/** The operator's webhook can hear any tenant's events. Unless it names others, it hears those that call for an operator. */
export const OPERATOR_EVENTS = [
  'settlement.disputed',
  'settlement.statement_added',
  'payout.failed',
  'agent.status_changed',
  'agent.review_requested',
  'report.created',
  'webhook.disabled',
];

const EventFilters = alsoSpelled(
  CommaSeparated,
  (given: string | string[]) => (typeof given === 'string' ? given.split(',') : given),
  z.array(choice(EVENT_FILTERS)).max(100),
)
  .transform((filters) => (filters.length > 0 ? [...new Set(filters)] : ['*']))
  .describe(
    'Event types, or families such as `task.*`. A tenant gets all by default. `task.artifact` is sent only when named.',
  );

export const CreateWebhook = z.object({
  url: z.string().trim().max(2048),
  events: EventFilters.nullish(),
  description: z.string().trim().max(200).nullish(),
});
export type CreateWebhook = z.output<typeof CreateWebhook>;

export const ChangeWebhook = CreateWebhook.partial().extend({
  enabled: z.boolean().optional().describe('True brings a disabled webhook back.'),
});
export type ChangeWebhook = z.output<typeof ChangeWebhook>;

export const Webhook = z
  .object({
    webhook_id: z.string(),
    url: z.string(),
    events: z.array(z.string()),
    description: z.string().nullable(),
    enabled: z.boolean(),
    disabled_reason: z
      .enum(['owner', 'gone', 'failing'])
      .nullable()
      .describe('`gone`: it answered 410. `failing`: nothing got through for five days.'),
    failing: z.boolean().optional().describe('A delivery or a test has failed, and no delivery has got through since.'),
    failing_since: Timestamp.nullable().describe('The first failure since the last success. Tests do not count.'),
    created_at: Timestamp,
  })
  .meta({ id: 'Webhook' });
export type Webhook = z.infer<typeof Webhook>;

const Secret = z.string().describe('The Standard Webhooks secret, `whsec_…`.');

export const CreatedWebhook = Webhook.extend({ secret: Secret }).meta({ id: 'CreatedWebhook' });
export type CreatedWebhook = z.infer<typeof CreatedWebhook>;

export const RotateWebhookSecret = z.object({
  overlap_seconds: z
    .int()
    .min(0)
    .max(7 * 86_400)
    .default(86_400)
    .describe('How long deliveries are also signed with the old secret.'),
});
export type RotateWebhookSecret = z.output<typeof RotateWebhookSecret>;

export const WebhookSecret = z
  .object({ secret: Secret, previous_expires_at: Timestamp.nullable().describe('When the old secret stops signing.') })
  .meta({ id: 'WebhookSecret' });
export type WebhookSecret = z.infer<typeof WebhookSecret>;

export const WebhookEvent = z
  .object({
    type: z.enum(EVENT_TYPES),
    timestamp: Timestamp.describe('When the event happened.'),
    data: z.record(z.string(), z.unknown()),
  })
  .meta({ id: 'WebhookEvent', description: 'The body of a webhook.' });
export type WebhookEvent = z.infer<typeof WebhookEvent>;

export const DELIVERY_KINDS = ['webhook', 'callback', 'push'] as const;
export const DELIVERY_STATUSES = ['pending', 'delivered', 'failed'] as const;

export const DeliveryAttempt = z.object({
  at: Timestamp,
  status_code: z.int().nullable().describe('Null when no answer came.'),
  error: z.string().nullable(),
  why: Reason.optional(),
  duration_ms: z.int(),
});
export type DeliveryAttempt = z.infer<typeof DeliveryAttempt>;

export const WebhookDelivery = z
  .object({
    delivery_id: z.string().describe('Sent as `webhook-id`, the same on every attempt and replay.'),
    kind: z.enum(DELIVERY_KINDS).describe("To a webhook, to a task's `callback_url`, or to an A2A push config."),
    webhook_id: z.string().nullable(),
    url: z.string(),
    type: z.enum(EVENT_TYPES),
    subject_id: z.string().describe('The task, or whatever else the event is about.'),
    status: z.enum(DELIVERY_STATUSES),
    attempts: z.array(DeliveryAttempt).describe('The latest 24, oldest first.'),
    next_attempt_at: Timestamp.nullable(),
    created_at: Timestamp.describe('When the event happened.'),
  })
  .meta({ id: 'WebhookDelivery' });
export type WebhookDelivery = z.infer<typeof WebhookDelivery>;

export const WebhookDeliveryDetail = WebhookDelivery.extend({
  payload: z.unknown().describe('The body, as it would be sent now. Null when there is nothing left to send.'),
}).meta({ id: 'WebhookDeliveryDetail' });
export type WebhookDeliveryDetail = z.infer<typeof WebhookDeliveryDetail>;

export const ListDeliveries = PageQuery.extend({
  webhook_id: Id.optional(),
  subject_id: Id.optional().describe("A task's id, for instance."),
  kind: choice(DELIVERY_KINDS).optional(),
  status: choice(DELIVERY_STATUSES).optional(),
});
export type ListDeliveries = z.output<typeof ListDeliveries>;

export const ReplayFailed = z.object({
  since: DateOrTimeInput.optional().describe('Leaves out events before this time.'),
});
export type ReplayFailed = z.output<typeof ReplayFailed>;

export const Replayed = z.object({ replayed: z.int() });
export type Replayed = z.infer<typeof Replayed>;
