/** A tool or an operation knows no task id, so it cannot tell a repeated call from a new one. The hub has to. */
import { isObject, type JsonObject } from '@a2a-hub/a2a/cards/model';
import { InputFault } from '@a2a-hub/a2a/tools/http-target';
import { fromParts, type Part } from '@a2a-hub/contracts/content';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import {
  type AgentVersion,
  type Contact,
  contactOf,
  getVersion,
  type ToolConnection,
  toolInput,
  toolOf,
} from '../agents/index.ts';
import { DAY_MS, HOUR_MS, later, MINUTE_MS } from '../platform/clock.ts';
import { CallFailure, type ReplyHead } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { releaseReservation, tryReserve } from '../platform/reservations.ts';
import { type AgentFault, faultReport, lastingFault } from './agent-fault.ts';
import type { Assignment, Report, Step } from './connector.ts';

export interface ToolCall {
  hub: Hub;
  assignment: Assignment;
  signal: AbortSignal;
  auth: Contact['auth'];
  /** The version that the attempt was matched on. */
  version: AgentVersion;
  /** That version's tool, at the agent's current address. */
  tool: ToolConnection;
  /** The same whenever this message is sent to this agent. */
  id: string;
  timeoutMs: number;
  /** Await it just before the request goes out. It throws when the request may have gone out before. */
  begin(request?: { hasIdempotencyKey: boolean }): Promise<void>;
  /** Says that the request had no effect. */
  turnedAway(): void;
}

/** A timer cannot wait much longer. */
const LONGEST_CALL_MS = 24 * DAY_MS;

/** When nothing that is kept for a call can be needed any more. */
export function keptUntil({ deadline }: Assignment): Date {
  return later(deadline, HOUR_MS);
}

export function outcomeUnknown(cause: Said = say('call_was_cut')): AgentFault {
  return lastingFault('outcome_unknown', say('outcome_unknown', { cause }));
}

export function wasNeverSent(error: unknown): boolean {
  return error instanceof CallFailure && (error.unsent || ['address_not_allowed', 'bad_request'].includes(error.kind));
}

/** A 4xx says that the request was not carried out. After a timeout, a proxy cannot know that. */
export function turnsAway({ status }: Pick<ReplyHead, 'status'>): boolean {
  return status >= 400 && status < 500 && status !== 408;
}

export function argumentsIn(parts: Part[]): JsonObject {
  const input = toolInput(fromParts(parts));
  if (!isObject(input)) throw new InputFault('', say('arguments_expected'));
  return input;
}

export function delivery(parts: Part[], beside: Part[] = []): Report[] {
  return [
    { kind: 'chunk', chunk: { artifact: { artifactId: 'output', parts }, lastChunk: true } },
    { kind: 'completed', message: beside.length > 0 ? { parts: beside } : undefined },
  ];
}

function reportOf(error: unknown, mayHaveActed: boolean): Report {
  if (error instanceof InputFault) {
    return {
      kind: 'rejected',
      code: 'agent_rejected',
      reason: say('at_field', { path: error.field.path, cause: error.field }),
    };
  }
  const report = faultReport(error);
  return mayHaveActed && report.kind === 'unavailable' ? outcomeUnknown(report.reason).report : report;
}

/**
 * A step that makes a call at most once, unless the tool is repeatable. The call takes a key in Postgres before it goes
 * out, so a worker that takes over after a crash or a lost lease finds it, and fails the attempt instead.
 */
export function toolStep(work: (call: ToolCall) => AsyncIterable<Report>): Step {
  return async function* (hub, assignment, signal) {
    const contact = await contactOf(hub, assignment);
    const { versionId, taskId, agentId, message, deadline } = assignment;
    const version = contact.version.id === versionId ? contact.version : await getVersion(hub, versionId);
    const [matched, current] = [toolOf(version.connection), toolOf(contact.version.connection)];
    if (!matched || !current) throw new Error(`version ${version.id} is not of a tool`);
    const tool = { ...matched, endpoint: current.endpoint };
    const id = `tool-call:${taskId}:${agentId}:${message.messageId}`;
    const effect = { possible: false, denied: false };
    const call: ToolCall = {
      hub,
      assignment,
      signal,
      auth: contact.auth,
      version,
      tool,
      id,
      // The runner ends the call at the deadline.
      timeoutMs: Math.min(Math.max(deadline.getTime() - hub.clock.now().getTime(), 0) + MINUTE_MS, LONGEST_CALL_MS),
      async begin(request) {
        signal.throwIfAborted();
        // An idempotency key covers a lost answer, and not a second answer that is meant to differ.
        const isHarmless = tool.repeatable && !request?.hasIdempotencyKey;
        if (assignment.redo && !isHarmless) {
          effect.possible = true;
          throw lastingFault('check_failed', say('check_failed'));
        }
        if (tool.repeatable) return;
        effect.possible = true;
        if (!(await tryReserve(hub, id, keptUntil(assignment)))) throw outcomeUnknown();
      },
      turnedAway: () => void (effect.denied = true),
    };
    try {
      for await (const report of work(call)) {
        if (report.kind === 'chunk' && effect.possible) yield { kind: 'accepted', acted: true };
        yield report;
      }
    } catch (error) {
      if (effect.possible && effect.denied) await releaseReservation(hub, id);
      if (signal.aborted) return;
      const acted = effect.possible && !effect.denied;
      if (acted) yield { kind: 'accepted', acted };
      yield reportOf(error, acted);
    }
  };
}

/** A tool has no task of its own to follow. */
export async function* nothingToFollow(): AsyncIterable<Report> {
  yield { kind: 'waiting' };
}
