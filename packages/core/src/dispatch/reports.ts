import { interruptMarks } from '@a2a-hub/a2a/replies/interrupts';
import type { ArtifactChunk, MessageContent } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { saidOf } from '@a2a-hub/contracts/reasons';
import { getVersion, namesItsOutput } from '../agents/index.ts';
import type { ReceiveOffer, TryFailover } from '../hiring/index.ts';
import { later } from '../platform/clock.ts';
import type { Hub } from '../platform/hub.ts';
import { storableText } from '../platform/json.ts';
import {
  appendOutput,
  ask,
  chunksSoFar,
  deliver,
  type Draft,
  hasHadVerdict,
  loadMessage,
  noteProgress,
  releaseLease,
  resumeWork,
  withoutSecrets,
} from '../tasks/index.ts';
import type { Report } from '../connectors/index.ts';
import { giveUp, meetFault } from './faults.ts';
import { withStoredFiles } from './report-files.ts';
import { missingChunks } from './snapshots.ts';

/** One call to an agent, as its reports are read. */
export interface Exchange {
  step: 'send' | 'answer' | 'follow';
  /** The number of the answer that the call carries. */
  answerSeq: number | null;
  /** The agent still asks its question. */
  asked: boolean;
  pollAfterMs?: number | undefined;
}

/** The changes to a task's terms that a report can lead to. */
export interface Market {
  tryFailover: TryFailover;
  receiveOffer: ReceiveOffer;
}

/** A poll shows the agent's last words again. */
async function isRepeat(hub: Hub, { task }: Draft, { step }: Exchange, message: MessageContent): Promise<boolean> {
  if (step !== 'follow' || task.status_message_seq === null) return false;
  const last = await loadMessage(hub, task.id, task.status_message_seq);
  return last !== null && last.messageId === message.messageId;
}

/** The chunks that mark an A2A agent's artifacts which only carry its question. */
async function interruptsBefore(hub: Hub, draft: Draft, question: MessageContent): Promise<ArtifactChunk[]> {
  const { has_output, agent_version_id } = draft.attempt;
  if (!has_output || namesItsOutput((await getVersion(hub, agent_version_id)).connection)) return [];
  return interruptMarks(await chunksSoFar(hub, draft), question.parts);
}

/** Only the agent's words change. A requester chooses its credentials, and so must not reach a kind, a code or an id. */
function redacted(hub: Hub, draft: Draft, report: Report): Report {
  if (draft.task.credentials === null || report.kind === 'accepted') return report;
  if ('reason' in report) return { ...report, reason: withoutSecrets(hub, draft, saidOf(report.reason)) };
  return { ...withoutSecrets(hub, draft, report), kind: report.kind } as Report;
}

/** Turns what the agent said into transitions of the draft. */
export async function applyReport(
  hub: Hub,
  draft: Draft,
  exchange: Exchange,
  given: Report,
  { tryFailover, receiveOffer }: Market,
): Promise<void> {
  const report = await withStoredFiles(hub, draft, redacted(hub, draft, given));
  const { attempt, task } = draft;
  if (report.kind === 'unavailable') return meetFault(draft, tryFailover, report);
  if (attempt.answer_seq === exchange.answerSeq) attempt.answer_seq = null;
  // `accepted` also opens a stream that is cut at once, so only real news forgives earlier faults.
  if (report.kind !== 'accepted' && report.kind !== 'snapshot') attempt.retries = 0;

  switch (report.kind) {
    case 'accepted':
      attempt.upstream_task_id = report.upstreamTaskId ?? attempt.upstream_task_id;
      attempt.upstream_context_id = report.upstreamContextId ?? attempt.upstream_context_id;
      if (report.acted) task.heard = true;
      return;
    case 'progress':
      // An A2A agent may stream its answer as notes.
      if (attempt.withholds_output && !namesItsOutput((await getVersion(hub, attempt.agent_version_id)).connection))
        return;
      if (!(await isRepeat(hub, draft, exchange, report.message))) noteProgress(draft, report.message);
      return;
    case 'chunk':
      return appendOutput(draft, report.chunk);
    case 'snapshot':
      for (const chunk of missingChunks(await chunksSoFar(hub, draft), report.artifacts)) appendOutput(draft, chunk);
      return;
    case 'offer': {
      const { terms, question } = report;
      // An A2A task keeps its metadata, so its next question can come with an offer that was answered long ago.
      if (question && hasHadVerdict(draft, terms)) {
        return applyReport(
          hub,
          draft,
          exchange,
          { kind: 'input_required', message: question },
          { tryFailover, receiveOffer },
        );
      }
      exchange.asked = true;
      if (attempt.answer_seq === null) await receiveOffer(draft, terms);
      return;
    }
    case 'input_required':
    case 'auth_required':
      exchange.asked = true;
      // The requester may have answered it already.
      if (attempt.answer_seq !== null || task.status === report.kind) return;
      for (const mark of await interruptsBefore(hub, draft, report.message)) appendOutput(draft, mark);
      return ask(draft, report.kind, report.message);
    case 'completed': {
      const { message, lone, cut, usage, acceptanceNote } = report;
      return deliver(hub, draft, { message, lone, cut, ...usage, acceptanceNote });
    }
    case 'failed':
    case 'rejected': {
      const error = {
        code: report.code,
        ...saidOf(report.reason),
        message: storableText(report.reason.message, LIMITS.noteCharacters),
      };
      return giveUp(draft, tryFailover, report.kind, error);
    }
    case 'waiting':
      exchange.pollAfterMs = report.pollAfterMs;
  }
}

/** Ends a call that left the attempt open. `cut` means that the hub stopped it before the agent had finished. */
export function endExchange(draft: Draft, { step, asked, pollAfterMs }: Exchange, cut: boolean): void {
  const { task, attempt, now } = draft;
  if (step === 'follow' && !cut && !asked && task.status === 'auth_required') resumeWork(draft);
  if (cut || attempt.answer_seq !== null) return releaseLease(draft, now);
  releaseLease(draft, pollAfterMs === undefined ? null : later(now, pollAfterMs));
}
