import { fromParts, toParts } from '@a2a-hub/contracts/content';
import type { CompleteTask, ReportProgress, Task } from '@a2a-hub/contracts/tasks';
import { getVersion } from '../../agents/index.ts';
import type { Actor } from '../../platform/actor.ts';
import { DAY_MS, later } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { findReservation } from '../../platform/reservations.ts';
import { attachOutput } from './attachments.ts';
import { commandTask, commandTaskQuietly, type Decision } from './command.ts';
import { withoutSecrets } from './credentials.ts';
import { deliver } from './delivery.ts';
import { checkTermsOf } from '../machine/checks.ts';
import { type Draft, invalidState } from '../machine/draft.ts';
import { measure } from '../machine/measure.ts';
import { readAnswer } from './output.ts';
import { requireExecutor } from './parties.ts';
import { appendOutput, ask, noteProgress } from '../machine/work.ts';

/** The one artifact of an agent that delivers an `output` instead of artifacts. */
export const OUTPUT_ARTIFACT_ID = 'output';

/** Once a task has ended, its credentials are gone, so only this tells that an output which quotes one is a repeat. */
function redactedKey(hub: Hub, { task, attempt }: Draft, output: unknown): string {
  return `redacted:${task.id}.${attempt.number}:${hub.vault.mac('delivery', measure(output).sha256)}`;
}

/** Output that fails the schema is refused and leaves the task open. The same delivery again changes nothing. */
export function completeTask(hub: Hub, actor: Actor, taskId: string, delivery: CompleteTask): Promise<Task> {
  return commandTask(hub, actor, taskId, async (draft) => {
    await requireExecutor(hub, actor, draft);
    const { output, usage, acceptance_request } = withoutSecrets(hub, draft, delivery);
    const parts = await attachOutput(hub, draft, toParts(output));
    const chunk = { artifact: { artifactId: OUTPUT_ARTIFACT_ID, parts }, lastChunk: true };
    const held = draft.task.check_state?.held;
    if (draft.task.status === 'completed' || held) {
      const version = await getVersion(hub, draft.attempt.agent_version_id);
      const again = readAnswer(version, { chunks: [chunk], explicit: true }, checkTermsOf(draft.task).schema);
      const delivered = held?.sha256 ?? draft.settlement.output_sha256;
      if ([fromParts(parts), again.output].some((value) => measure(value).sha256 === delivered)) return;
      if (await findReservation(hub, redactedKey(hub, draft, delivery.output))) return;
      throw invalidState('The task was already completed with another output. A delivery cannot be changed.');
    }
    if (output !== delivery.output) {
      draft.reservations.push({ key: redactedKey(hub, draft, delivery.output), expires_at: later(draft.now, DAY_MS) });
    }
    appendOutput(draft, chunk);
    await deliver(hub, draft, { explicit: true, ...usage, acceptanceNote: acceptance_request?.note });
  });
}

function progress(hub: Hub, actor: Actor, report: ReportProgress): Decision {
  return async (draft) => {
    await requireExecutor(hub, actor, draft);
    const { message, input_required, partial_output } = withoutSecrets(hub, draft, report);
    if (partial_output) {
      const artifact = { artifactId: OUTPUT_ARTIFACT_ID, parts: [{ text: partial_output }] };
      appendOutput(draft, { artifact, append: draft.attempt.has_output });
    }
    if (message && input_required) ask(draft, 'input_required', { parts: [{ text: message }] });
    else if (message) noteProgress(draft, { parts: [{ text: message }] });
  };
}

export function reportProgress(hub: Hub, actor: Actor, taskId: string, report: ReportProgress): Promise<Task> {
  return commandTask(hub, actor, taskId, progress(hub, actor, report));
}

/** For an agent that streams, and has no use for the whole task after every piece. */
export function reportProgressQuietly(hub: Hub, actor: Actor, taskId: string, report: ReportProgress): Promise<null> {
  return commandTaskQuietly(hub, actor, taskId, progress(hub, actor, report));
}
