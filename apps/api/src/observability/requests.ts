import type { Hub } from '@a2a-hub/core/platform/hub';
import { scope, TASK_ID_ATTRIBUTE } from '@a2a-hub/core/platform/scope';
import { type Span, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';

const PROBES = new Set(['/healthz', '/readyz', '/metrics']);
/** As nginx logs it. */
const CALLER_HUNG_UP = 499;

/** The route's pattern. The address itself can hold a sign-in code, and would make a series for every id. */
export function routeOf(request: FastifyRequest): string {
  return request.routeOptions.url ?? 'unknown';
}

export function statusOf({ raw }: FastifyReply): number {
  return raw.headersSent ? raw.statusCode : CALLER_HUNG_UP;
}

/** Gives each request a debug line and a span, and lets the code that it runs find them. */
export function describeRequests(app: FastifyInstance, hub: Hub): void {
  const spans = new WeakMap<FastifyRequest, Span>();
  app.addHook('onRequest', (request, reply, done) => {
    const { method, headers } = request;
    const route = routeOf(request);
    if (PROBES.has(route)) return done();
    const startedMs = performance.now();
    const taskId = /\btask_[0-9a-f]{32}\b/.exec(request.url)?.[0];
    const span = hub.tracing?.startSpan(`${method} ${route}`, headers['traceparent'], {
      kind: SpanKind.SERVER,
      attributes: {
        'http.request.method': method,
        'http.route': route,
        'a2a_hub.request.id': request.id,
        [TASK_ID_ATTRIBUTE]: taskId,
      },
    });
    if (span) spans.set(request, span);
    request.log = request.log.child({ task_id: taskId, trace_id: span?.spanContext().traceId });
    reply.raw.once('close', () => {
      const status = statusOf(reply);
      request.log.debug({ method, route, status, duration_ms: Math.round(performance.now() - startedMs) }, 'request');
      if (status >= 500) span?.setStatus({ code: SpanStatusCode.ERROR });
      span?.setAttribute('http.response.status_code', status).end();
    });
    done();
  });
  // Entered last, since reading the body leaves the scope.
  app.addHook('preHandler', (request, _reply, done) =>
    scope.run({ requestId: request.id, span: spans.get(request) }, done),
  );
}
