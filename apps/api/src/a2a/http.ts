/** What JSON-RPC and HTTP+JSON share. */
import { ProtocolError } from '@a2a-hub/a2a/errors';
import type { Operation } from '@a2a-hub/a2a/requests';
import type { ProtocolVersion } from '@a2a-hub/a2a/wire';
import type { Actor } from '@a2a-hub/core/platform/actor';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { derivedItems, ENDED } from '@a2a-hub/core/platform/iterators';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { admit } from '../http/callers.ts';
import { sendEvents, type ServerEvent } from '../http/event-stream.ts';
import { paymentHeaders } from '../http/payment-headers.ts';
import { markRefused } from '../http/problems.ts';
import { waitSignal } from '../http/waiting.ts';
import { serviceParameters } from './call.ts';
import { type Fault, faultOf } from './faults.ts';
import { type Arrival, isStreaming, perform } from './operations.ts';
import type { NumberedEvent } from './streams.ts';

/** How one request's answers are spelled. */
export interface Speech {
  result(result: unknown): unknown;
  event(event: NumberedEvent): unknown;
}

export interface HttpBinding {
  path: string;
  versions: ProtocolVersion[];
  read(request: FastifyRequest, version: ProtocolVersion): { operation: Operation; given: unknown; speech: Speech };
  mediaType(request: FastifyRequest): string;
  /** The HTTP status of an error that A2A names. */
  statusOf(fault: Fault): number;
  errorBody(fault: Fault, request: FastifyRequest): unknown;
}

/** A bare `curl -d` calls its JSON a form. */
const JSON_BODY = /^application\/(json|[\w.-]+\+json|x-www-form-urlencoded)$/;

function requireJson({ method, mediaType }: FastifyRequest): void {
  if (method !== 'POST' || !mediaType || JSON_BODY.test(mediaType)) return;
  throw new ProtocolError('ContentTypeNotSupported', 'Send the body as application/json or application/a2a+json.');
}

function arrivalOf(hub: Hub, binding: HttpBinding, request: FastifyRequest, reply: FastifyReply): Arrival {
  const { 'A2A-Version': queryVersion } = request.query as Record<string, string | string[] | undefined>;
  return {
    hub,
    actor: request.getDecorator<Actor>('a2aActor'),
    agentId: (request.params as { agent_id?: string }).agent_id,
    signal: waitSignal(hub, reply),
    payments: () => paymentHeaders(hub, reply),
    ...serviceParameters(request.headers, binding.versions, queryVersion?.toString()),
  };
}

function announce(reply: FastifyReply, { version }: Arrival, activated: string[]): void {
  if (activated.length > 0)
    reply.header(version === '0.3' ? 'x-a2a-extensions' : 'a2a-extensions', activated.join(', '));
}

function serverEvents(
  events: AsyncIterable<NumberedEvent>,
  speech: Speech,
  errorBody: (error: unknown) => unknown,
): AsyncIterable<ServerEvent> {
  let failed = false;
  return derivedItems(events, async (pull): Promise<IteratorResult<ServerEvent>> => {
    try {
      const next = failed ? ENDED : await pull();
      return next.done ? ENDED : { value: { id: next.value.id, data: speech.event(next.value) } };
    } catch (error) {
      failed = true;
      return { value: { event: 'error', data: errorBody(error) } };
    }
  });
}

async function answer(hub: Hub, binding: HttpBinding, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
  const arrival = arrivalOf(hub, binding, request, reply);
  const { operation, given, speech } = binding.read(request, arrival.version);
  if (!isStreaming(operation)) {
    const { result, activated } = await perform(operation, arrival, given);
    announce(reply, arrival, activated);
    return reply.type(binding.mediaType(request)).send(speech.result(result));
  }
  const errorBody = (error: unknown): unknown => binding.errorBody(faultOf(error, request.id, request.log), request);
  return sendEvents({ hub, actor: arrival.actor, request, reply }, async () => {
    const { result, activated } = await perform(operation, arrival, given);
    announce(reply, arrival, activated);
    return serverEvents(result, speech, errorBody);
  });
}

/** Serves the binding for the hub itself and for each agent. The caller is admitted before its body is read. */
export function mountBinding(app: FastifyInstance, hub: Hub, binding: HttpBinding): void {
  for (const base of ['', '/agents/:agent_id']) {
    app.route({
      method: ['GET', 'POST', 'DELETE'],
      url: base + binding.path,
      exposeHeadRoute: false,
      async onRequest(request) {
        request.setDecorator('a2aActor', await admit(hub, request, 'signed_in'));
        requireJson(request);
      },
      handler: (request, reply) => answer(hub, binding, request, reply),
      errorHandler(error, request, reply) {
        const fault = faultOf(error, request.id, request.log);
        const refused = fault.refusal ? markRefused(reply, fault.refusal) : reply.code(binding.statusOf(fault));
        void refused.type(binding.mediaType(request)).send(binding.errorBody(fault, request));
      },
    });
  }
}
