import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import type { Hub } from '../platform/hub.ts';
import { scope, TASK_ID_ATTRIBUTE } from '../platform/scope.ts';
import type { Tracing } from '../platform/tracing.ts';
import type { Run } from './exchange.ts';

async function traced(tracing: Tracing, run: Run, call: () => Promise<void>): Promise<void> {
  const { task, attempt } = run.state;
  const attributes = {
    [TASK_ID_ATTRIBUTE]: task.id,
    'a2a_hub.agent.id': attempt.agent_id,
    'a2a_hub.attempt.number': attempt.number,
  };
  const { created_at: queuedAt, started_at: startedAt } = attempt;
  if (startedAt && attempt.answer_seq === null && attempt.upstream_task_id === null) {
    const options = { kind: SpanKind.CONSUMER, attributes, startTime: queuedAt };
    tracing.startSpan('wait for worker', task.traceparent, options).end(startedAt);
  }
  const span = tracing.startSpan('call agent', task.traceparent, { kind: SpanKind.CLIENT, attributes });
  try {
    await scope.run({ span }, call);
    const after = run.state;
    span.setAttribute('a2a_hub.task.status', after.task.status);
    if (after.attempt.number !== attempt.number || after.attempt.error) span.setStatus({ code: SpanStatusCode.ERROR });
  } catch (error) {
    span.setStatus({ code: SpanStatusCode.ERROR });
    throw error;
  } finally {
    span.end();
  }
}

/** Puts an attempt's wait and its call to the agent in the trace of the request that made the task. */
export function traceCall({ tracing }: Hub, run: Run, call: () => Promise<void>): Promise<void> {
  return tracing ? traced(tracing, run, call) : call();
}
