/** What an agent learns of whoever hired it. */
import { z } from 'zod';
import { HeaderName, HeaderValue } from './agent-auth.ts';
import { LIMITS } from './limits.ts';
import { asIssue, say } from './reasons.ts';

/** Beyond those that no listing may set: what the hub's connectors send, or what changes how a call is read. */
const OWN_HEADER =
  /^(accept(-encoding)?|user-agent|idempotency-key|last-event-id|trailer|traceparent|tracestate|baggage|(x-a2a|mcp|grpc|proxy)-.*)$/;

/** The spelling in which names are compared. Some servers read `_` and `-` alike. */
export function headerKey(name: string): string {
  return name.trim().toLowerCase().replaceAll('_', '-');
}

function isDistinct(names: string[]): boolean {
  return new Set(names.map(headerKey)).size === names.length;
}

const ForwardedName = HeaderName.pipe(
  z
    .string()
    .refine(
      (name) => HeaderName.safeParse(headerKey(name)).success && !OWN_HEADER.test(headerKey(name)),
      asIssue(say('header_reserved')),
    ),
);

export const ForwardHeaders = z
  .array(ForwardedName)
  .max(LIMITS.forwardedHeaders)
  .refine(isDistinct, asIssue(say('items_repeated')))
  .describe('The headers that the agent wants from requesters, who give their values in `credentials`.');

export const Credentials = z
  .record(z.string().trim().max(100), HeaderValue)
  .refine(
    (given) => Object.keys(given).length <= LIMITS.forwardedHeaders,
    asIssue(say('too_many', { limit: LIMITS.forwardedHeaders })),
  )
  .refine((given) => isDistinct(Object.keys(given)), asIssue(say('items_repeated')))
  .describe(
    "Values for the listing's `forward_headers`. Only that agent gets them, and they are erased when the task ends.",
  );
export type Credentials = Record<string, string>;

export const OnBehalfOf = z
  .string()
  .trim()
  .min(1)
  .max(LIMITS.onBehalfOfCharacters)
  .describe("Whom the requester acts for, such as a user's id. The agent is told, and the hub does not check it.");
