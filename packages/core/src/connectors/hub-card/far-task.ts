import { Message, textOf, toParts } from '@a2a-hub/contracts/content';
import { say } from '@a2a-hub/contracts/reasons';
import { TASK_STATUSES } from '@a2a-hub/contracts/tasks';
import { z } from 'zod';
import { failureReason } from '../../tasks/index.ts';
import type { Report } from '../connector.ts';

/** What is read of a task of another hub, which answers with its own task and never calls back. */
const FarTask = z.object({
  task_id: z.string().regex(/^[\w-]{1,128}$/),
  requester_id: z.string(),
  attempts: z.array(z.unknown()),
  status: z.enum(TASK_STATUSES),
  output: z.unknown(),
  status_message: Message.omit({ role: true }).nullable(),
  error: z.object({ message: z.string() }).nullable(),
  settlement: z
    .object({
      usage: z.object({ tokens: z.int().min(0) }).nullish(),
      unit_usage: z
        .object({ units: z.int().min(0) })
        .nullish()
        .catch(null),
    })
    .nullable(),
});

/** The far hub holds each call until there is news, so this only paces one that does not. */
const POLL_AFTER_MS = 100;

function stateReports({ status, output, status_message, error, settlement }: z.infer<typeof FarTask>): Report[] {
  switch (status) {
    case 'submitted':
    case 'working':
      return [{ kind: 'waiting', pollAfterMs: POLL_AFTER_MS }];
    case 'input_required':
    case 'auth_required':
      return [{ kind: status, message: status_message ?? { parts: [{ text: 'The agent needs more input.' }] } }];
    case 'completed':
      return [
        { kind: 'chunk', chunk: { artifact: { artifactId: 'output', parts: toParts(output) }, lastChunk: true } },
        { kind: 'completed', usage: settlement?.usage ?? settlement?.unit_usage ?? undefined },
      ];
    case 'rejected':
    case 'failed':
    case 'canceled': {
      const kind = status === 'rejected' ? status : 'failed';
      const reason = failureReason(
        error?.message ?? textOf(status_message?.parts ?? []),
        say('far_task_ended', { status }),
      );
      return [{ kind, code: `agent_${kind}`, reason }];
    }
  }
}

/** Null when the result is not another hub's task. */
export function farTaskReports(result: unknown): Report[] | null {
  if (typeof result !== 'object' || result === null || !('requester_id' in result)) return null;
  const { data: task } = FarTask.safeParse(result);
  return task ? [{ kind: 'accepted', upstreamTaskId: task.task_id }, ...stateReports(task)] : null;
}
