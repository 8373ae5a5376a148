import { payable, type PaymentChannel } from '@a2a-hub/core/payments';
import type { Actor } from '@a2a-hub/core/platform/actor';
import { invalidField, parseOrRefuse } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { runOnce, withIdempotencyKey, withMaskedCredentials } from '@a2a-hub/core/platform/idempotency';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { checkForIgnoredFields, withWarnings } from './ignored-fields.ts';
import { paymentHeaders } from './payment-headers.ts';
import { type Call, type Fields, RawAnswer, type Route, type Sent } from './route.ts';
import { waitSignal } from './waiting.ts';

/** One admitted request. */
export interface Exchange {
  hub: Hub;
  actor: Actor | null;
  request: FastifyRequest;
  reply: FastifyReply;
  /** Fails an answer that does not fit its schema. Too costly outside tests. */
  checkResponses: boolean;
}

export interface Outcome {
  status: number;
  answer: unknown;
}

const MAX_KEY_LENGTH = 255;

export function idempotencyKeyOf({ headers }: Pick<FastifyRequest, 'headers'>): string | undefined {
  const key = headers['idempotency-key']?.toString() || undefined;
  if (key && key.length > MAX_KEY_LENGTH) {
    throw invalidField('Idempotency-Key', `Use at most ${MAX_KEY_LENGTH} characters, such as a UUID.`);
  }
  return key;
}

function callingActor({ hub, actor, request }: Exchange, route: Route, given: Sent): Actor | null {
  if (!actor || !given.idempotencyKey || route.method !== 'POST') return actor;
  // How long the caller waits for the result does not make it another call.
  const query = { ...given.query, wait: undefined };
  const call = [request.routeOptions.url, route.path, given.params, query, withMaskedCredentials(hub, given.body)];
  return withIdempotencyKey(actor, given.idempotencyKey, call);
}

/** A blank field of a form or a URL template means that nothing was given. */
function withoutBlanks(query: Fields): Fields {
  return Object.fromEntries(Object.entries(query).filter(([, value]) => value !== ''));
}

function checkResponse(route: Route, call: Call, answer: unknown): void {
  const schema = route.briefResponse?.when(call) ? route.briefResponse.schema : route.response;
  const { error } = schema?.safeParse(JSON.parse(JSON.stringify(answer ?? null))) ?? {};
  if (error) throw new Error(`${route.method} ${route.path} broke its response schema:\n${z.prettifyError(error)}`);
}

class RouteCall implements Call {
  hub: Hub;
  actor: Actor | null;
  params: unknown;
  query: unknown;
  body: unknown;
  request: FastifyRequest;
  reply: FastifyReply;

  constructor(exchange: Exchange, route: Route, given: Sent) {
    this.hub = exchange.hub;
    this.request = exchange.request;
    this.reply = exchange.reply;
    this.actor = callingActor(exchange, route, given);
    this.params = route.params && parseOrRefuse(route.params, given.params);
    this.query = route.query && parseOrRefuse(route.query, withoutBlanks(given.query));
    this.body = route.body && parseOrRefuse(route.body, given.body);
  }

  /** Made on first use, since few calls wait. */
  get signal(): AbortSignal {
    return waitSignal(this.hub, this.reply);
  }
}

function runAs(actor: Actor, { hub, request, reply }: Call, run: () => Promise<unknown>): Promise<unknown> {
  // A JSON-RPC batch has one set of headers for all its calls, so it cannot be paid for.
  const channel = Array.isArray(request.body) ? undefined : (): PaymentChannel => paymentHeaders(hub, reply);
  return payable(hub, actor, channel, () => runOnce(hub, actor, run));
}

/** Runs a route for REST or JSON-RPC. A raw answer is sent here; any other is returned. */
export async function runRoute(exchange: Exchange, route: Route, sent: Sent): Promise<Outcome | null> {
  const given = route.adapt?.(sent) ?? sent;
  const warnings = checkForIgnoredFields(exchange.request, route, given);
  const call = new RouteCall(exchange, route, given);
  const run = async (): Promise<unknown> => route.run(call);
  const result = await (call.actor ? runAs(call.actor, call, run) : run());
  const answer = route.after ? await route.after(result, call) : result;
  if (answer instanceof RawAnswer) {
    await answer.send(call);
    return null;
  }
  if (exchange.checkResponses) checkResponse(route, call, answer);
  const { otherStatus, status = 200 } = route;
  return {
    status: otherStatus?.when(result, call) ? otherStatus.status : status,
    answer: withWarnings(answer, warnings),
  };
}
