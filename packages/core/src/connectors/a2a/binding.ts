import type { AgentInterface } from '@a2a-hub/a2a/cards/model';
import { CONTENT_REFUSED, type ErrorName } from '@a2a-hub/a2a/errors';
import { type AgentEvent, readAgentEvent } from '@a2a-hub/a2a/replies/events';
import type { SendMessageRequest } from '@a2a-hub/a2a/requests';
import type { ProtocolVersion } from '@a2a-hub/a2a/wire';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import type { CallAuth } from '../../agents/index.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { failureReason } from '../../tasks/index.ts';
import { AgentFault, type FaultReport, invalidReply } from '../agent-fault.ts';

export type Request =
  | { operation: 'SendMessage' | 'SendStreamingMessage'; params: SendMessageRequest }
  | { operation: 'GetTask' | 'SubscribeToTask' | 'CancelTask'; params: { id: string; historyLength?: number } };

export interface Caller {
  hub: Hub;
  auth: CallAuth;
  extensions: string[];
  signal: AbortSignal;
}

/** Makes one call, and yields its result or its events in 1.0's form. It throws `AgentFault` or `CallFailure`. */
export type Binding = (caller: Caller, target: AgentInterface, request: Request) => AsyncIterable<AgentEvent>;

/** How long an agent may think: one that answers with a lone message says nothing until it is done. */
export const SILENCE_MS = 5 * MINUTE_MS;

export function timeoutOf({ operation, params }: Request): number {
  // A send that waits for the work is ended by the task's deadline, since sending it again would repeat the work.
  if (operation === 'SendMessage' && !params.configuration?.returnImmediately) return DAY_MS;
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
    const reason = say('agent_forgot_task');
    return new AgentRefusal(error, { kind: 'failed', code: 'agent_lost_task', reason });
  }
  const reason = say('agent_error', {
    words: failureReason(words, error ? { message: error } : say('no_reason_given')),
  });
  if (error === 'ContentTypeNotSupported')
    return new AgentRefusal(error, { kind: 'rejected', code: CONTENT_REFUSED, reason });
  return new AgentRefusal(error, { kind: 'failed', code: 'agent_error', reason });
}

export function isRefusal(error: unknown, ...names: ErrorName[]): boolean {
  return error instanceof AgentRefusal && names.some((name) => name === error.error);
}

/** A reply that is no A2A. It is `blank` when nothing in it shows that the agent began any work. */
export class UnreadableReply extends AgentFault {
  readonly blank: boolean;

  constructor(report: FaultReport, blank = false) {
    super(report);
    this.blank = blank;
  }
}

/** HTTP 500 with no A2A error in it, which is also how some servers meet a method that they do not know. */
export class ServerCrash extends AgentFault {}

export function unreadable(problem: Said, blank?: boolean): UnreadableReply {
  return new UnreadableReply(invalidReply(problem).report, blank);
}

export const NOT_A2A = say('reply_without_event');

/** Reads the result of a call, or one event of its stream, in whichever version it is. Null for anything else. */
export function readResult(result: unknown): AgentEvent | null {
  const event = readAgentEvent(result);
  if (event && 'problem' in event) throw unreadable(say('reply_not_a2a', { problem: event.problem }));
  return event;
}
