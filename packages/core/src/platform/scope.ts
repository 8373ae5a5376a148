import { AsyncLocalStorage } from 'node:async_hooks';
import type { Span } from '@opentelemetry/api';

/**
 * The request or the call that the running code belongs to. Entering it slows every promise of the process, so it is
 * entered only while traces or debug logs are on.
 */
export const scope = new AsyncLocalStorage<{ requestId?: string; span?: Span | undefined }>();

export const TASK_ID_ATTRIBUTE = 'a2a_hub.task.id';

/** The fields that tie a log line to its request and its trace. */
export function scopeIds(): { request_id: string | undefined; trace_id: string | undefined } {
  const { requestId, span } = scope.getStore() ?? {};
  return { request_id: requestId, trace_id: span?.spanContext().traceId };
}
