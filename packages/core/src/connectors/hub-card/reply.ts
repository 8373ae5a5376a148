import { choice } from '@a2a-hub/contracts/common';
import { textOf, toParts } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { MakeOffer } from '@a2a-hub/contracts/offers';
import { say } from '@a2a-hub/contracts/reasons';
import { z } from 'zod';
import { HubError, parseOrRefuse } from '../../platform/errors.ts';
import { storableText } from '../../platform/json.ts';
import { failureReason } from '../../tasks/index.ts';
import { invalidReply, lastingFault, parseReply } from '../agent-fault.ts';
import type { Report } from '../connector.ts';
import { farTaskReports } from './far-task.ts';

const STATUSES = ['completed', 'working', 'input_required', 'offer', 'rejected', 'failed'] as const;

const Count = z
  .union([z.number(), z.string().regex(/^\d+$/).transform(Number)])
  .pipe(z.int().min(0))
  .optional()
  .catch(undefined);

/** Usage or a note that cannot be read is left out, since the work itself is still good. */
const Result = z.object({
  status: choice(STATUSES),
  output: z.unknown().optional(),
  message: z.unknown().optional(),
  usage: z.object({ tokens: Count, units: Count }).optional().catch(undefined),
  acceptance_request: z.object({ note: z.string() }).optional().catch(undefined),
});

const WORKING: Report[] = [{ kind: 'accepted' }, { kind: 'waiting' }];

function offerReport(result: unknown): Report {
  try {
    return { kind: 'offer', terms: parseOrRefuse(MakeOffer, result) };
  } catch (error) {
    if (!(error instanceof HubError)) throw error;
    throw lastingFault('offer_invalid', say('offer_unusable', { cause: error }));
  }
}

function resultReports(
  { status, output, message, usage, acceptance_request }: z.infer<typeof Result>,
  result: unknown,
): Report[] {
  const words = message == null ? undefined : textOf(toParts(message));
  switch (status) {
    case 'completed': {
      if (output === undefined) throw invalidReply(say('reply_without_output'));
      const acceptanceNote = acceptance_request && storableText(acceptance_request.note, LIMITS.noteCharacters);
      const artifact = { artifactId: 'output', parts: toParts(output) };
      return [
        { kind: 'chunk', chunk: { artifact, lastChunk: true } },
        { kind: 'completed', usage, acceptanceNote },
      ];
    }
    case 'working':
      if (!words) return WORKING;
      return WORKING.toSpliced(1, 0, { kind: 'progress', message: { parts: toParts(message) } });
    case 'input_required': {
      const parts = toParts(message ?? 'The agent needs more input.');
      return [{ kind: 'accepted' }, { kind: 'input_required', message: { parts } }];
    }
    case 'offer':
      return [{ kind: 'accepted' }, offerReport(result)];
    case 'rejected':
      return [{ kind: status, code: 'agent_rejected', reason: failureReason(words, say('agent_rejected')) }];
    case 'failed':
      return [{ kind: status, code: 'agent_failed', reason: failureReason(words, say('agent_failed')) }];
  }
}

/** What the body of a hub-card agent's 2xx says. It throws nothing but `AgentFault`. */
export function replyReports(body: Buffer): Report[] {
  if (body.length < 64 && body.toString().trim() === '') return WORKING;
  const { result, error } = (parseReply(body) ?? {}) as { result?: unknown; error?: { message?: unknown } | null };
  if (error != null) {
    const words = failureReason(error.message ?? error, say('no_reason_given'));
    throw lastingFault('agent_error', say('agent_error', { words }));
  }
  if (result == null) return WORKING;
  const farTask = farTaskReports(result);
  if (farTask) return farTask;
  const parsed = Result.safeParse(result);
  if (!parsed.success) throw invalidReply(say('reply_status_unknown', { choices: STATUSES.join(', ') }));
  return resultReports(parsed.data, result);
}
