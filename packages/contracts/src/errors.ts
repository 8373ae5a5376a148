import { z } from 'zod';
import { Reason } from './reasons.ts';

/** Every stable error code, with its HTTP status. */
export const ERROR_STATUS = {
  invalid_json: 400,
  nested_too_deeply: 400,
  bad_request: 400,
  unauthenticated: 401,
  insufficient_funds: 402,
  spend_limit_reached: 402,
  subscription_required: 402,
  mandate_refused: 402,
  forbidden: 403,
  insufficient_scope: 403,
  tenant_suspended: 403,
  not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  invalid_state: 409,
  name_taken: 409,
  already_reviewed: 409,
  agent_unavailable: 409,
  not_configured: 409,
  lease_lost: 409,
  dispute_open: 409,
  offer_open: 409,
  charge_changed: 409,
  statement_unseen: 409,
  session_changed: 409,
  content_erased: 410,
  too_large: 413,
  unsupported_media_type: 415,
  range_not_satisfiable: 416,
  validation_failed: 422,
  idempotency_key_reused: 422,
  agent_id_expected: 422,
  input_invalid: 422,
  output_invalid: 422,
  output_empty: 422,
  budget_too_low: 422,
  no_matching_agent: 422,
  address_not_allowed: 422,
  card_unreachable: 422,
  card_invalid: 422,
  choice_required: 422,
  ownership_not_proven: 422,
  loop_detected: 422,
  limit_reached: 422,
  rate_limited: 429,
  internal_error: 500,
  provider_unavailable: 503,
  database_unavailable: 503,
  overloaded: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

export const FieldError = z.object({ path: z.string(), message: z.string(), why: Reason.optional() });
export type FieldError = z.infer<typeof FieldError>;

export const ToolChoice = z
  .object({ name: z.string(), description: z.string() })
  .meta({ id: 'ToolChoice', description: 'A tool of an MCP server, or an operation of an OpenAPI document.' });
export type ToolChoice = z.infer<typeof ToolChoice>;

export const NearAgent = z
  .object({ agent_id: z.string(), name: z.string(), description: z.string(), confidence: z.number() })
  .meta({ id: 'NearAgent', description: 'An agent that comes near to a request, for the caller to choose.' });
export type NearAgent = z.infer<typeof NearAgent>;

export const Problem = z
  .looseObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string().describe('What went wrong, and what to do next.'),
    code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]),
    why: Reason.optional(),
    request_id: z.string(),
    errors: z.array(FieldError).optional(),
    candidates: z.array(NearAgent).optional().describe('With `no_matching_agent`, when matching went by text.'),
    choices: z.array(ToolChoice).optional().describe('With `choice_required`.'),
  })
  .meta({ id: 'Problem', description: 'An RFC 9457 problem document.' });
export type Problem = z.infer<typeof Problem>;
