import { ProtocolError } from '@a2a-hub/a2a/errors';
import { MARKET_EXTENSION, missingExtension, relayedTerms, withoutTerms } from '@a2a-hub/a2a/market';
import { isObject } from '@a2a-hub/a2a/proto-json';
import type { SendMessageRequest } from '@a2a-hub/a2a/requests';
import { contentOf, type WireMessage } from '@a2a-hub/a2a/wire';
import { Credentials } from '@a2a-hub/contracts/caller';
import { Id } from '@a2a-hub/contracts/common';
import type { MessageContent, Metadata } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { MarketTerms, type Task } from '@a2a-hub/contracts/tasks';
import type { Listing } from '@a2a-hub/core/agents';
import { acceptOffer, declineOffer } from '@a2a-hub/core/hiring';
import { placeOrder } from '@a2a-hub/core/orders';
import { setPushConfig } from '@a2a-hub/core/notifications';
import { payable } from '@a2a-hub/core/payments';
import { invalidField, parseOrRefuse } from '@a2a-hub/core/platform/errors';
import { vetUrl } from '@a2a-hub/core/platform/http';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { runOnce, withMaskedCredentials } from '@a2a-hub/core/platform/idempotency';
import { requireStorable } from '@a2a-hub/core/platform/json';
import { answerTask } from '@a2a-hub/core/tasks';
import { z } from 'zod';
import { type A2aCall, glanceAtAddressed } from './call.ts';

const Terms = MarketTerms.extend({ credentials: Credentials.optional() });
type Terms = z.output<typeof Terms>;

/** Strict, because a misspelled `budget` must not leave the client paying more than it meant to. */
const TermsCarrier = z.object({ metadata: z.object({ [MARKET_EXTENSION]: Terms.strict().nullish() }) });
/** An answer's other terms change nothing, so they are not read. */
const AnswerCarrier = z.object({
  metadata: z.object({
    [MARKET_EXTENSION]: z.preprocess(
      (given) => (isObject(given) ? given : null),
      Terms.pick({ credentials: true }).nullable(),
    ),
  }),
});

/** The terms may be in the message's metadata or the request's, which wins. */
function termsOf(
  { message, metadata }: SendMessageRequest,
  carrier: z.ZodType<z.output<typeof TermsCarrier>> = TermsCarrier,
): Terms {
  const terms: Terms = {};
  for (const given of [message.metadata, metadata]) {
    if (given) Object.assign(terms, parseOrRefuse(carrier, { metadata: given }).metadata[MARKET_EXTENSION]);
  }
  return terms;
}

/** A request as its idempotency key knows it. */
export function maskedRequest(hub: Hub, request: object): object {
  const masked = <Holder extends { metadata?: Metadata | null }>(holder: Holder): Holder => {
    const terms = holder.metadata?.[MARKET_EXTENSION];
    if (!terms) return holder;
    return { ...holder, metadata: { ...holder.metadata, [MARKET_EXTENSION]: withMaskedCredentials(hub, terms) } };
  };
  if (!('message' in request)) return request;
  const send = request as SendMessageRequest;
  return masked({ ...send, message: masked(send.message) });
}

/** The terms are between the client and the hub, and can hold a mandate or credentials, so the agent is not shown them. */
function contentForAgent(message: WireMessage): MessageContent {
  return contentOf(message.metadata ? { ...message, metadata: withoutTerms(message.metadata) } : message);
}

function requireExtensions({ version }: Listing, requested: string[]): void {
  const missing = missingExtension(version.profile, requested);
  if (!missing) return;
  const detail = `This agent requires the extension ${missing}. Name it in the A2A-Extensions header.`;
  throw new ProtocolError('ExtensionSupportRequired', detail);
}

function outputModesOf({ configuration }: SendMessageRequest): string[] | undefined {
  const modes = configuration?.acceptedOutputModes;
  requireStorable({ configuration: { acceptedOutputModes: modes } });
  if (!modes || modes.join().length <= LIMITS.noteCharacters) return modes;
  const detail = `The modes hold at most ${LIMITS.noteCharacters} characters together. Name fewer.`;
  throw invalidField('configuration.acceptedOutputModes', detail, 'too_large');
}

async function startTask({ hub, actor, listing, extensions }: A2aCall, request: SendMessageRequest): Promise<Task> {
  const relayed = relayedTerms(request.metadata?.[MARKET_EXTENSION]);
  const metadata = withoutTerms(request.metadata);
  const { task } = await placeOrder(hub, actor, {
    message: contentForAgent(request.message),
    agent_id: listing?.id,
    context_id: request.message.contextId,
    metadata: relayed ? { ...metadata, ...relayed.metadata } : metadata,
    extensions,
    ...termsOf(relayed ? { ...request, metadata: { [MARKET_EXTENSION]: relayed.terms } } : request),
    output_modes: outputModesOf(request),
  });
  return task;
}

const VerdictCarrier = z.object({
  metadata: z.object({
    [MARKET_EXTENSION]: z
      .object({ accept_offer: Id.optional(), decline_offer: Id.optional() })
      .refine((given) => !given.accept_offer || !given.decline_offer, 'Accept the offer or decline it, and not both.')
      .nullish(),
  }),
});

/** Undefined for a message that answers no offer. */
function answerOffer({ hub, actor }: A2aCall, taskId: string, request: SendMessageRequest): Promise<Task> | undefined {
  const given = [request.message.metadata, request.metadata].map(
    (metadata) => metadata && parseOrRefuse(VerdictCarrier, { metadata }).metadata[MARKET_EXTENSION],
  );
  const { accept_offer, decline_offer } = given.findLast((terms) => terms?.accept_offer ?? terms?.decline_offer) ?? {};
  if (accept_offer) return acceptOffer(hub, actor, taskId, { offer_id: accept_offer });
  return decline_offer ? declineOffer(hub, actor, taskId, { offer_id: decline_offer }) : undefined;
}

async function continueTask(call: A2aCall, taskId: string, request: SendMessageRequest): Promise<Task> {
  const { message } = request;
  const task = await glanceAtAddressed(call, taskId);
  if (message.contextId && message.contextId !== task.context_id) {
    throw invalidField('message.contextId', 'The task belongs to another context. Leave contextId out.');
  }
  return (
    answerOffer(call, taskId, request) ??
    answerTask(call.hub, call.actor, taskId, contentForAgent(message), termsOf(request, AnswerCarrier).credentials)
  );
}

/** Commits the message, as a new task or as an answer, and then its push config. All checks come before both. */
export async function acceptMessage(call: A2aCall, request: SendMessageRequest): Promise<Task> {
  const { hub, actor, listing, version } = call;
  const { message, configuration } = request;
  const push = configuration?.taskPushNotificationConfig;
  if (push) vetUrl(hub, push.url, 'configuration.taskPushNotificationConfig.url');
  if (listing) requireExtensions(listing, call.extensions);
  const accept = (): Promise<Task> =>
    message.taskId ? continueTask(call, message.taskId, request) : startTask(call, request);
  const task = await payable(hub, actor, call.payments, () => runOnce(hub, actor, accept));
  // A config with no id goes by its task's, so that a resend replaces it.
  if (push) await setPushConfig(hub, actor, task.task_id, { id: task.task_id, ...push }, version);
  return task;
}
