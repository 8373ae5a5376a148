import type { AgentInterface } from '@a2a-hub/a2a/cards/model';
import { CONTENT_REFUSED, type ErrorName } from '@a2a-hub/a2a/errors';
import { LegacyEvent, LegacyTask } from '@a2a-hub/a2a/legacy';
import type { SendMessageRequest } from '@a2a-hub/a2a/requests';
import { type ProtocolVersion, StreamEvent, WireTask } from '@a2a-hub/a2a/wire';
import type { AgentAuth } from '@a2a-hub/contracts/agents';
import { MINUTE_MS, SECOND_MS } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { quoteAgent } from '../../tasks/quote-agent.ts';
import { AgentFault, type FaultReport, invalidReply } from '../agent-fault.ts';

export type Request =
  | { operation: 'SendMessage' | 'SendStreamingMessage'; params: SendMessageRequest }
  | { operation: 'GetTask' | 'SubscribeToTask' | 'CancelTask'; params: { id: string; historyLength?: number } };

export interface Caller {
  hub: Hub;
  auth: AgentAuth;
  extensions: string[];
  signal: AbortSignal;
}

/** Makes one call, and yields its result or its events in 1.0's form. It throws `AgentFault` or `CallFailure`. */
export type Binding = (caller: Caller, target: AgentInterface, request: Request) => AsyncIterable<StreamEvent>;

/** How long an agent may think: one that answers with a lone message says nothing until it is done. */
export const SILENCE_MS = 5 * MINUTE_MS;

export function timeoutOf({ operation }: Request): number {
  return operation.startsWith('Send') ? SILENCE_MS : 30 * SECOND_MS;
}

export function isStreaming({ operation }: Request): boolean {
  return operation === 'SendStreamingMessage' || operation === 'SubscribeToTask';
}

export function protocolHeaders({ extensions }: Caller, version: ProtocolVersion): Record<string, string> {
  return { 'a2a-version': version, [version === '0.3' ? 'x-a2a-extensions' : 'a2a-extensions']: extensions.join() };
}

/** The agent answered with an error. `error` is its name in the specification, if it has one. */
export class AgentRefusal extends AgentFault {
  readonly error: ErrorName | undefined;

  constructor(error: ErrorName | undefined, report: FaultReport) {
    super(report);
    this.error = error;
  }
}

export function refusal(error: ErrorName | undefined, words: unknown): AgentRefusal {
  if (error === 'TaskNotFound') {
    const reason = 'The agent no longer knows the task, so the work cannot be resumed.';
    return new AgentRefusal(error, { kind: 'failed', code: 'agent_lost_task', reason });
  }
  const reason = `The agent answered with an error: ${quoteAgent(words, error ?? 'It gave no reason.')}`;
  if (error === 'ContentTypeNotSupported')
    return new AgentRefusal(error, { kind: 'rejected', code: CONTENT_REFUSED, reason });
  return new AgentRefusal(error, { kind: 'failed', code: 'agent_error', reason });
}

export function isRefusal(error: unknown, ...names: ErrorName[]): boolean {
  return error instanceof AgentRefusal && names.some((name) => name === error.error);
}

const SCHEMAS = { '1.0': { task: WireTask, event: StreamEvent }, '0.3': { task: LegacyTask, event: LegacyEvent } };

/** Checks the result of a call, or one event of its stream. */
export function readResult(result: unknown, { operation }: Request, version: ProtocolVersion): StreamEvent {
  const bare = operation === 'GetTask' || operation === 'CancelTask';
  const parsed = SCHEMAS[version][bare ? 'task' : 'event'].safeParse(result);
  if (parsed.success) return 'id' in parsed.data ? { task: parsed.data } : parsed.data;
  const { path = [], message = '' } = parsed.error.issues[0] ?? {};
  throw invalidReply(`it is not A2A ${version}. ${path.length > 0 ? `${path.join('.')}: ` : ''}${message}`);
}
