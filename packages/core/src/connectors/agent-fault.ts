import { isUtf8 } from 'node:buffer';
import { apparentAside, markedAside } from '@a2a-hub/a2a/replies/markers';
import type { Part } from '@a2a-hub/contracts/content';
import { inexactNumbers } from '@a2a-hub/contracts/exact-numbers';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { ExplainedError, HubError } from '../platform/errors.ts';
import { CallFailure, type ReplyHead, retryAfterMs } from '../platform/http.ts';
import { decodeText, parseJson, storableText } from '../platform/json.ts';
import type { Report } from './connector.ts';

export type FaultReport = Extract<Report, { reason: Said }>;

/** Ends a connector's step from any depth, with the report that it carries. */
export class AgentFault extends ExplainedError {
  readonly report: FaultReport;

  constructor(report: FaultReport) {
    super(report.reason);
    this.name = 'AgentFault';
    this.report = report;
  }
}

export function passingFault(reason: Said, retryAfter?: number): AgentFault {
  return new AgentFault({ kind: 'unavailable', reason, retryAfterMs: retryAfter });
}

export function lastingFault(code: string, reason: Said): AgentFault {
  return new AgentFault({ kind: 'failed', code, reason });
}

export function invalidReply(problem: Said): AgentFault {
  return lastingFault('agent_reply_invalid', say('reply_unusable', { cause: problem }));
}

export function credentialsRefused(): AgentFault {
  return lastingFault('agent_auth_failed', say('credentials_refused'));
}

export function isSuccess({ status }: Pick<ReplyHead, 'status'>): boolean {
  return status >= 200 && status < 300;
}

export function mayPass({ status }: Pick<ReplyHead, 'status'>): boolean {
  return status === 408 || status === 429 || status >= 500;
}

/** What a status other than 2xx means for the attempt. */
export function statusFault(reply: ReplyHead, now: Date): AgentFault {
  const answered = say('agent_answered', { http: reply.status });
  if (mayPass(reply)) return passingFault(answered, retryAfterMs(reply, now));
  if (reply.status === 401 || reply.status === 403) return credentialsRefused();
  if (reply.status === 413) return lastingFault('agent_error', say('input_too_large_for_agent'));
  return lastingFault('agent_error', reply.status < 400 ? say('agent_redirected', { http: reply.status }) : answered);
}

function readJson(body: Buffer | string): { text: string; value: unknown } {
  try {
    const text = typeof body === 'string' ? body : decodeText(body);
    return { text, value: parseJson(text) };
  } catch (error) {
    if (typeof body !== 'string' && !isUtf8(body)) throw invalidReply(say('reply_not_utf8'));
    if (error instanceof HubError && error.code === 'nested_too_deeply') throw invalidReply(say('reply_too_deep'));
    if (error instanceof HubError && error.code === 'too_large') throw invalidReply(say('reply_too_wide'));
    const start = body.slice(0, 64).toString().trim();
    if (start === '') throw invalidReply(say('reply_empty'));
    throw invalidReply(start.startsWith('<') ? say('reply_is_markup') : say('reply_not_json'));
  }
}

/** Whether the path leads into a hub-card agent's output or question, or into a data part that can be an answer. */
function leadsToAnswer(reply: unknown, path: string[]): boolean {
  if (path[0] === 'result' && (path[1] === 'output' || (path[1] === 'message' && path[2] !== 'metadata'))) {
    if (!path.includes('parts') || path[1] === 'output') return true;
  }
  const at = path.findIndex((key, index) => key === 'data' && /^(parts|content)$/.test(path[index - 2] ?? ''));
  if (at === -1 || path.slice(0, at).includes('metadata')) return false;
  const valueAt = (depth: number): Part =>
    path.slice(0, depth).reduce((value, key) => (value as Record<string, unknown>)[key] ?? {}, reply) as Part;
  const part = valueAt(at);
  return !(markedAside(part, valueAt(at - 2).metadata) ?? apparentAside(part));
}

function inexactAt(path: string[]): AgentFault {
  return invalidReply(say('at_field', { path: storableText(path.join('.'), 300), cause: say('inexact_number') }));
}

/** Refuses a number that would change, where `isAnswer` says that it is a part of the answer. */
export function parseExactly(body: Buffer | string, isAnswer: (path: string[]) => boolean): unknown {
  const { text, value } = readJson(body);
  for (const { path } of inexactNumbers(text)) if (isAnswer(path)) throw inexactAt(path);
  return value;
}

/** An answer with a number that would change is refused. Anywhere else, such a number is kept as a string of its digits. */
export function parseReply(body: Buffer | string): unknown {
  const { text, value } = readJson(body);
  let [quoted, position] = ['', 0];
  for (const { path, start, end } of inexactNumbers(text)) {
    if (leadsToAnswer(value, path)) throw inexactAt(path);
    quoted += `${text.slice(position, start)}"${text.slice(start, end)}"`;
    position = end;
  }
  return position === 0 ? value : JSON.parse(quoted + text.slice(position));
}

/** The report for an error that a call to an agent threw. Any other error is the hub's own, and is thrown on. */
export function faultReport(error: unknown): FaultReport {
  if (error instanceof AgentFault) return error.report;
  if (!(error instanceof CallFailure)) throw error;
  switch (error.kind) {
    case 'timeout':
    case 'unreachable':
      return { kind: 'unavailable', reason: say('agent_unreachable', { cause: error }) };
    case 'too_large':
      return { kind: 'failed', code: 'agent_reply_too_large', reason: say('agent_sent_too_much', { cause: error }) };
    case 'address_not_allowed':
      return { kind: 'failed', code: error.kind, reason: say('agent_address_refused') };
    case 'bad_request':
      return { kind: 'failed', code: 'agent_error', reason: say('agent_uncallable', { cause: error }) };
  }
}
