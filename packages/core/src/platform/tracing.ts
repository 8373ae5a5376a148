// Loaded only when traces are on. Nothing here is global, so the hub can share a process with other traced code.
import {
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  type Span,
  type SpanOptions,
  trace,
} from '@opentelemetry/api';
import { parseKeyPairsIntoRecord, W3CTraceContextPropagator } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, resourceFromAttributes } from '@opentelemetry/resources';
import {
  BatchSpanProcessor,
  ParentBasedSampler,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from '@opentelemetry/sdk-trace';
import type { Logger } from 'pino';
import { SECOND_MS } from './clock.ts';
import { scope, TASK_ID_ATTRIBUTE } from './scope.ts';
import type { Settings } from './settings.ts';

export interface Tracing {
  /** Starts a span under a W3C `traceparent`, or a new trace when that is missing or malformed. */
  startSpan(name: string, traceparent: unknown, options?: SpanOptions): Span;
  /** The header that carries the current span to an agent. Empty outside a span. */
  headers(): Record<string, string>;
  /** Names the task on the current span, and returns the `traceparent` for its later work, in whichever process. */
  beginTask(taskId: string): string | null;
  close(): Promise<void>;
}

export function openTracing(settings: Settings, log: Logger): Tracing {
  const exporter = new OTLPTraceExporter({
    url: `${settings.OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces`,
    headers: parseKeyPairsIntoRecord(settings.OTEL_EXPORTER_OTLP_HEADERS),
    timeoutMillis: 3 * SECOND_MS,
  });
  // A caller can ask that its request is not traced, but cannot raise the ratio.
  const ratio = new TraceIdRatioBasedSampler(settings.HUB_TRACE_RATIO);
  const provider = new TracerProvider({
    resource: defaultResource().merge(resourceFromAttributes({ 'service.name': settings.OTEL_SERVICE_NAME })),
    sampler: new ParentBasedSampler({ root: ratio, remoteParentSampled: ratio }),
    spanProcessors: [new BatchSpanProcessor({ exporter })],
  });
  const tracer = provider.getTracer('a2a-hub');
  const propagator = new W3CTraceContextPropagator();

  function headersOf(span: Span | undefined): Record<string, string> {
    const headers = {};
    if (span) propagator.inject(trace.setSpan(ROOT_CONTEXT, span), headers, defaultTextMapSetter);
    return headers;
  }

  return {
    startSpan: (name, traceparent, options) =>
      tracer.startSpan(name, options, propagator.extract(ROOT_CONTEXT, { traceparent }, defaultTextMapGetter)),
    headers: () => headersOf(scope.getStore()?.span),
    beginTask(taskId) {
      const current = scope.getStore()?.span;
      const span = (current ?? tracer.startSpan('open task', {}, ROOT_CONTEXT)).setAttribute(TASK_ID_ATTRIBUTE, taskId);
      if (!current) span.end();
      return headersOf(span)['traceparent'] ?? null;
    },
    close: () => provider.shutdown().catch((error: Error) => log.warn({ reason: error.message }, 'lost some traces')),
  };
}
